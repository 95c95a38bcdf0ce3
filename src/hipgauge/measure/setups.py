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
from hipgauge.measure.libraries import library_identities, require_loaded
from hipgauge.measure.locate import find_executable
from hipgauge.measure.request import Request

_NAME = re.compile(r"\w[\w.+-]{0,99}")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
SEARCH_PATH = "LD_LIBRARY_PATH"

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
    given: Sequence[Sequence[str]], executable: str | None, request: Request
) -> dict[str, Bench]:
    """Each is a name, then what `env` would take: variables, and perhaps an executable."""
    setups: dict[str, Bench] = {}
    for name, *words in given:
        if not _NAME.fullmatch(name):
            raise InputError(f"--setup {name}: begin with a name of letters, digits and . _ + -")
        if name in setups:
            raise InputError(f"two set-ups are named {name}")
        variables = {found[1]: found[2] for word in words if (found := _ASSIGNMENT.fullmatch(word))}
        programs = [word for word in words if not _ASSIGNMENT.fullmatch(word)]
        if len(programs) > 1:
            raise InputError(f"--setup {name}: {' and '.join(programs)} cannot both be its executable")
        setups[name] = Bench(find_executable(programs[0] if programs else executable), request, variables)
    if len(setups) < 2:
        raise InputError(
            "name two or more set-ups, as in: --setup old --setup new LD_LIBRARY_PATH=/opt/new/lib"
        )
    return setups


def require_times(name: str, bench: Bench) -> None:
    if bench.emulator:
        raise InputError(
            f"{name}: the GPU is emulated ({bench.emulator}), so it has no times to compare. "
            "Count each side's work with hipgauge run, then use diff"
        )


def for_builds(folders: Sequence[Path]) -> list[list[str]]:
    """The words of a set-up for each folder. Its name is the part of its path that tells it from the rest."""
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
        [name, f"{SEARCH_PATH}={':'.join([str(path), *inherited])}"]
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
        inherited = os.environ.get(SEARCH_PATH, "").split(":")
        first, *rest = self.bench.environment.get(SEARCH_PATH, "").split(":")
        return [Path(folder) for folder in (first, *(f for f in rest if f not in inherited)) if folder]

    def require_own_libraries(self) -> None:
        """The loader passes over a folder that lacks the library, and finds the installed one instead."""
        if self.own_folders:
            require_loaded(self.own_folders, self.context)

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
