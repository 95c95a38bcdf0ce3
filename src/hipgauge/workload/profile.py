"""The runtime calls that a program made, whichever profiler saw them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

MAX_KINDS = 100_000
"""Of calls that differ in name, size or direction."""

LARGEST = 1e18
"""No count, size or number of nanoseconds in a profile reaches this."""

_API_NAME = re.compile(r"_*(hip|cuda|cu)[A-Z]\w{0,99}", re.ASCII)


class Call(NamedTuple):
    """As the profile spells it. What the profile does not say is empty."""

    name: str
    size: int | None = None
    """Bytes, or the nodes of a graph."""
    direction: str = ""
    """`h2d`, `d2h`, `d2d` or `h2h`."""
    host_memory: str = ""
    """`pinned` or `pageable`."""


@dataclass(slots=True)
class Tally:
    count: int = 0
    time_ns: float = 0.0

    def add(self, count: int, time_ns: float) -> None:
        self.count += count
        self.time_ns += time_ns


@dataclass(frozen=True, slots=True)
class Profile:
    path: Path
    calls: Mapping[Call, Tally]

    @property
    def time_ns(self) -> float:
        return sum(tally.time_ns for tally in self.calls.values())


def is_api_name(name: str) -> bool:
    return _API_NAME.fullmatch(name) is not None
