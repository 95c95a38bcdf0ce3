"""The runtime calls that a program made, whichever profiler saw them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

MAX_KINDS = 100_000
"""Of calls that differ in name, size or direction."""

MAX_NAME = 100
"""Longer names are cut. None of a runtime's is as long."""

LARGEST = 1e18
"""No count, size or number of nanoseconds in a profile reaches this."""


API_NAME = re.compile(r"(?:hip|cuda|cu)[A-Z]\w*")


class Captured(Enum):
    """What a call was to the graph that was being captured."""

    NODE = auto()
    EDGE = auto()
    BOUND = auto()
    """It began or ended the capture."""


class Call(NamedTuple):
    """As the profile spells it. What the profile does not say is empty."""

    name: str
    size: int | None = None
    """Bytes, or the nodes of a graph."""
    direction: str = ""
    """`h2d`, `d2h`, `d2d` or `h2h`."""
    host_memory: str = ""
    """`pinned` or `pageable`."""
    captured: Captured | None = None
    """If so, its size is the nodes of that graph."""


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
