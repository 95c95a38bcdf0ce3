"""What the dashboard of `trend` shows. A run is given by its index among its board's runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hipgauge.render.report import Block, Command, Finding, Tone
from hipgauge.stats.arrays import Floats


class Link(NamedTuple):
    text: str
    url: str = ""
    """Only a web address is linked."""


class BoardRun(NamedTuple):
    number: int
    """As in `history list`."""
    date: str
    tags: Sequence[Link] = ()
    notes: Sequence[str] = ()
    new_software: str = ""
    """The driver, runtime or firmware that came with it."""
    excluded: str = ""
    """The reason, if it is."""


class Mark(NamedTuple):
    """A step or a drift, over the runs `first` to `last`."""

    first: int
    last: int
    change: str
    status: str
    tone: Tone = Tone.PLAIN


@dataclass(frozen=True, slots=True)
class MetricHistory:
    """One metric of one benchmark, with a value for each run and NaN where there is none."""

    benchmark: str
    metric: str
    unit: str
    """`ns`, `bytes` or `bytes/s`, or else what is counted."""
    measured: Sequence[float] | Floats
    adjusted: Sequence[float] | Floats = ()
    level: Sequence[float] | Floats = ()
    band: float = 0
    """How far a run may stray from the level, as a fraction."""
    outliers: Sequence[int] = ()
    marks: Sequence[Mark] = ()
    offset: float = 0
    """The band is a fraction of the level plus this."""


@dataclass(frozen=True, slots=True)
class Board:
    """The runs of one device, or of one GPU of a node. A benchmark's first history is its main one."""

    name: str
    runs: Sequence[BoardRun]
    histories: Sequence[MetricHistory]


class Member(NamedTuple):
    benchmark: str
    metric: str
    change: str
    tone: Tone = Tone.PLAIN


@dataclass(frozen=True, slots=True)
class EventCard:
    """Changes that came together. The chart shows the first member."""

    board: str
    run: int
    title: str
    status: str
    tone: Tone
    came_with: Sequence[Link]
    findings: Sequence[Finding]
    members: Sequence[Member]
    commands: Sequence[Command] = ()


@dataclass(frozen=True, slots=True)
class Dashboard:
    """Only HTML draws it, and then folds the report's blocks away below it."""

    compare: Sequence[str]
    """The command that compares two runs, but for their numbers."""
    open_events: Sequence[EventCard]
    other_events: Sequence[EventCard]
    boards: Sequence[Board]
    doubts: Sequence[Block] = ()
    """Why there is no verdict, and what to do about it."""
