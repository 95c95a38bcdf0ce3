"""The set-ups of `ab`: reading them from the command line, and telling whether they really differ."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from hipgauge.errors import InputError
from hipgauge.fingerprint import Context
from hipgauge.measure.bench import Bench, Request
from hipgauge.measure.libraries import library_identities
from hipgauge.measure.locate import find_executable

_NAME = re.compile(r"\w[\w.+-]{0,99}")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
SEARCH_PATH = "LD_LIBRARY_PATH"

Setups = Mapping[str, Bench]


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
