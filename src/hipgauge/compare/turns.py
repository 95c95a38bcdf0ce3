"""Measuring set-ups in turns, until every row is precise enough or the time is spent."""

import math
import random
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from hipgauge import units
from hipgauge.compare.comparison import DiffOptions
from hipgauge.compare.judge import require_one_kind_of_device
from hipgauge.compare.rows import Sides
from hipgauge.errors import CannotVouchError, HipgaugeError
from hipgauge.figures.figure import Figures
from hipgauge.measure.bench import ProcessError
from hipgauge.measure.folder import RunFolder, guarded
from hipgauge.measure.progress import progress
from hipgauge.measure.record import FAILURES_IN_A_ROW
from hipgauge.measure.setups import Setups, Side, sameness
from hipgauge.model import Process, Run, is_control
from hipgauge.stats.stopping import precise_enough

_HUNG = 3
"""A process that the deadline stops has hung if it had by then taken this many times the longest."""
_PATIENCE, _LEAST_PATIENCE = 10, 30.0
"""Nor may a hang spend the whole budget: a process gets this many times the longest, or these seconds."""


@dataclass(frozen=True, slots=True)
class Goal:
    precision: float
    deadline: float
    """On the monotonic clock."""
    allow_same: bool = False


class _StopError(Exception):
    """No further turn can help."""


def balanced_rounds(names: Sequence[str], rng: random.Random) -> Iterator[list[list[str]]]:
    """Rounds of turns. Within a round, each set-up takes each place in the order once."""
    while True:
        order = rng.sample(names, len(names))
        yield rng.sample([order[shift:] + order[:shift] for shift in range(len(order))], len(order))


def undecided(names: Sequence[str], runs: Sequence[Run], options: DiffOptions, precision: float) -> list[str]:
    """The rows whose interval against the first run is still too wide, and that more turns can narrow."""
    first, *others = map(Figures, runs)

    def is_open(name: str, sides: Sides) -> bool:
        subject = sides.subject(name, sides.metric(name))
        differences = subject.differences if subject else []
        return bool(differences) and not precise_enough(differences, math.log1p(precision))

    pairs = [Sides(first, other, options) for other in others]
    return [name for name in names if not is_control(name) and any(is_open(name, one) for one in pairs)]


class Turns:
    """One `ab` measurement. Each side's folder is a whole run only once it has ended as planned."""

    def __init__(self, setups: Setups, path: Path, goal: Goal, options: DiffOptions) -> None:
        self._setups, self._goal, self._options = setups, goal, options
        self._folders = {name: RunFolder(path / name, bench, 1) for name, bench in setups.items()}
        self._processes: dict[str, list[Process]] = {name: [] for name in setups}
        self._only: list[str] | None = None
        self._longest_process = 0.0
        self._failed_in_a_row = 0
        self.count = 0
        self.open_rows: list[str] = []

    def take(self, rng: random.Random, log: TextIO) -> None:
        try:
            with guarded(*self._folders.values()):
                self._take_rounds(rng, log)
        except (_StopError, KeyboardInterrupt):
            pass  # the folders say what happened, and the finished turns still deserve a report
        if not self.count:
            causes = dict.fromkeys(cause for folder in self._folders.values() for cause in folder.failures)
            raise CannotVouchError(f"no turn finished: {'; '.join(causes) or 'interrupted'}")
        for folder in self._folders.values():
            folder.amend(processes=self.count)

    def sides(self) -> list[Side]:
        return [Side(name, bench, self._processes[name][0].context) for name, bench in self._setups.items()]

    def _take_rounds(self, rng: random.Random, log: TextIO) -> None:
        start = time.monotonic()
        with progress(log) as advance:
            for turns in balanced_rounds(list(self._setups), rng):
                began = time.monotonic()
                rows = f", {units.count(len(self.open_rows), 'benchmark')} undecided" if self.count else ""
                step = f"turn {self.count + 1}{rows}, {max(self._goal.deadline - began, 0):.0f} s left"
                advance((began - start) / max(self._goal.deadline - start, 1), step)
                for order in turns:
                    self._turn(order)
                self._narrow()
                now = time.monotonic()
                if not self.open_rows or now + (now - began) > self._goal.deadline:
                    return

    def _turn(self, order: Sequence[str]) -> None:
        """A turn counts on every side or on none, so the stored runs stay paired."""
        number, measured = self.count + 1, {}
        try:
            for name in order:
                measured[name] = self._measure(name, number)
        except ProcessError as error:
            self._folders[name].fail_process(number, error, label=f"{name}, turn {number}")
            self._failed_in_a_row += 1
            if self._failed_in_a_row == FAILURES_IN_A_ROW or time.monotonic() >= self._goal.deadline:
                raise _StopError from error
            return
        for name, process in measured.items():
            self._processes[name].append(process)
            # The plan stays one ahead, so that a side whose `ab` was killed never passes as whole.
            self._folders[name].amend(processes=number + 1)
            self._folders[name].keep(number)
        self.count, self._failed_in_a_row = number, 0
        if number == 1:
            self._inspect_first_turn()

    def _measure(self, name: str, number: int) -> Process:
        began, draft = time.monotonic(), self._folders[name].draft(number)
        patience = max(_PATIENCE * self._longest_process, _LEAST_PATIENCE) if self.count else math.inf
        try:
            time_left = min(self._goal.deadline - began, patience)
            process = self._setups[name].measure(draft, self._only, time_left=time_left)
        except ProcessError as error:
            now = time.monotonic()
            if now < self._goal.deadline:
                raise
            if not self.count:
                raise ProcessError("--time ended within the first turn", error.log) from error
            if now - began > _HUNG * self._longest_process:
                raise
            for folder in self._folders.values():
                folder.draft(number).unlink(missing_ok=True)
            raise _StopError from error
        except HipgaugeError as error:  # such as no GPU, under one side's libraries only
            raise type(error)(f"set-up {name}: {error}") from error
        self._longest_process = max(self._longest_process, time.monotonic() - began)
        return process

    def _inspect_first_turn(self) -> None:
        first, *others = self._runs()
        self.open_rows = [name for name in first.benchmarks if not is_control(name)]
        for other in others:
            require_one_kind_of_device(first, other, self._options)
        if not self._goal.allow_same and (cause := sameness(self.sides())):
            for folder in self._folders.values():
                folder.fail(cause)
            raise _StopError

    def _narrow(self) -> None:
        remaining = undecided(self.open_rows, self._runs(), self._options, self._goal.precision)
        if remaining != self.open_rows:
            self.open_rows = self._only = remaining

    def _runs(self) -> list[Run]:
        return [Run(self._folders[name].path, tuple(found)) for name, found in self._processes.items()]
