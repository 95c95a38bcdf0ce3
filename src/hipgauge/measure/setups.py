"""The set-ups of `ab`: reading them from the command line, and telling whether they really differ."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from hipgauge.errors import HipgaugeError, InputError
from hipgauge.fingerprint import Context
from hipgauge.measure.bench import Bench, ProcessError
from hipgauge.measure.installations import library_folders
from hipgauge.measure.libraries import library_identities, require_loaded, require_unmixed
from hipgauge.measure.locate import SEARCH_PATH, find_program, search_path, supplied_folders
from hipgauge.measure.request import Request
from hipgauge.variables import shown

_NAME = re.compile(r"\w[\w.+-]{0,99}")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)

Setups = Mapping[str, Bench]


class SideError(Exception):
    """A set-up's process left no whole result."""

    def __init__(self, side: str, error: ProcessError) -> None:
        self.side, self.error = side, error


@contextmanager
def blaming(side: str) -> Iterator[None]:
    try:
        yield
    except ProcessError as error:
        raise SideError(side, error) from error
    except HipgaugeError as error:  # such as no GPU, under one side's libraries only
        raise type(error)(f"set-up {side}: {error}") from error


def parse_setups(
    given: Sequence[Sequence[str]], executable: str | None, platform: str | None, request: Request
) -> dict[str, Bench]:
    """Each is a name, then what `env` would take: variables, and perhaps an executable."""
    setups: dict[str, Bench] = {}
    for name, *words in given:
        if not _NAME.fullmatch(name):
            word = name.partition("=")[0]  # since a variable's value may be a secret
            raise InputError(f"--setup {word}: begin with a name of letters, digits and . _ + -")
        if name in setups:
            raise InputError(f"two set-ups are named {name}")
        variables = {found[1]: found[2] for word in words if (found := _ASSIGNMENT.fullmatch(word))}
        programs = [word for word in words if not _ASSIGNMENT.fullmatch(word)]
        if len(programs) > 1:
            both = " and ".join(shown("", word) for word in programs)
            raise InputError(f"--setup {name}: {both} cannot both be its executable")
        _require_folders(name, variables)
        program = find_program(programs[0] if programs else executable, platform, variables)
        setups[name] = Bench(program.path, request, program.variables)
    if len(setups) < 2:
        raise InputError(
            "name two or more set-ups, as in: --setup old --setup new LD_LIBRARY_PATH=/opt/new/lib"
        )
    return setups


def _require_folders(name: str, variables: Mapping[str, str]) -> None:
    """The loader passes over a folder that is not there. It alone can expand $ORIGIN and the like."""
    inherited = search_path({})
    for folder in search_path(variables):
        if folder not in inherited and "$" not in str(folder) and not folder.is_dir():
            raise InputError(f"--setup {name}: {shown('', str(folder))} in its {SEARCH_PATH} is not a folder")


def require_times(name: str, bench: Bench) -> None:
    if bench.emulator:
        raise InputError(
            f"{name}: the GPU is emulated ({bench.emulator}), so it has no times to compare. "
            "Compare the builds' work with hipgauge ab"
        )


def for_builds(folders: Sequence[Path]) -> list[list[str]]:
    """The words of a set-up for each folder or installation, named by what tells its path from the rest."""
    paths = [Path(os.path.abspath(folder)) for folder in folders]  # noqa: PTH100 (links keep their names)
    for folder, path in zip(folders, paths, strict=True):
        if not path.is_dir():
            raise InputError(f"--builds: {folder} is not a folder")
        if re.search(r"[:;]", str(path)):
            raise InputError(f"--builds: {SEARCH_PATH} cannot hold {path}, for its : or ;")
        if paths.count(path) > 1:
            raise InputError(f"--builds: {folder} is given twice")
    inherited = [os.environ[SEARCH_PATH]] if os.environ.get(SEARCH_PATH) else []
    return [
        [name, f"{SEARCH_PATH}={':'.join([*map(str, library_folders(path)), *inherited])}"]
        for name, path in zip(_names(paths), paths, strict=True)
    ]


def _names(paths: Sequence[Path]) -> list[str]:
    for level in range(1, min(len(path.parts) for path in paths)):
        names = [re.sub(r"^\W|[^\w.+-]", "_", path.parts[-level])[:100] for path in paths]
        if len(set(names)) == len(paths):
            return names
    return [f"build-{number}" for number in range(1, len(paths) + 1)]


@dataclass(frozen=True, slots=True)
class Side:
    """A set-up, and what a process under it turned out to be."""

    name: str
    bench: Bench
    context: Context

    @property
    def variables(self) -> dict[str, str]:
        return {**os.environ, **self.bench.environment}

    @property
    def own_folders(self) -> list[Path]:
        """Those that it adds to the search path."""
        folders, inherited = search_path(self.bench.environment), search_path({})
        if folders[: len(inherited)] == inherited:
            folders = folders[len(inherited) :]
        others = [*inherited, *supplied_folders()]
        return [*folders[:1], *(folder for folder in folders[1:] if folder not in others)]

    def require_own_libraries(self) -> None:
        """The loader passes over a folder that lacks the library, and finds the installed one instead."""
        if self.own_folders:
            require_loaded(self.own_folders, self.context)

    def require_unmixed(self) -> None:
        require_unmixed(self.own_folders, self.context)

    @property
    def essence(self) -> object:
        """What could make it behave differently. A search path counts only by what it made load."""
        variables, libraries = self.variables, library_identities(self.context)
        if libraries:
            variables.pop(SEARCH_PATH, None)
        return self.bench.path.resolve(), libraries, variables


def sameness(sides: Sequence[Side]) -> str | None:
    """Why two of the sides are no comparison, if so."""
    for one, other in combinations(sides, 2):
        if one.essence == other.essence:
            return (
                f"{one.name} and {other.name} are the same: one executable, the same libraries and the same "
                "variables (--allow-same compares them anyway)"
            )
    return None
