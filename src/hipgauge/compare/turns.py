"""Measuring set-ups in turns, until every benchmark is precise enough or the time is spent."""

import math
import random
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from hipgauge import units
from hipgauge.compare.comparison import compare, require_one_kind_of_device
from hipgauge.compare.estimators import Sides
from hipgauge.errors import CannotVouchError
from hipgauge.judge.evidence import pairings
from hipgauge.judge.options import Options
from hipgauge.measure.bench import ProcessError
from hipgauge.measure.child import DeadlineError
from hipgauge.measure.folder import FAILURES_IN_A_ROW, guarded, side_folders
from hipgauge.measure.fresh import FreshProcesses
from hipgauge.measure.lockstep import Lockstep, NoLockstepError, crowded_out, why_no_lockstep
from hipgauge.measure.progress import progress
from hipgauge.measure.setups import Setups, Side, SideError, sameness
from hipgauge.measure.work import count_work
from hipgauge.model import Plan, Process, Run, is_control
from hipgauge.read import load_run
from hipgauge.stats.constants import LARGEST_FLICKER, RECOUNTS
from hipgauge.stats.stopping import precise_enough
from hipgauge.summary.summaries import Summaries

NOT_ASKED = "not asked for"
_TURNS_BEFORE_COUNTING = 3
"""Counting comes out of the budget, and must not leave a short one with too few turns to judge time."""


@dataclass(frozen=True, slots=True)
class Goal:
    precision: float
    seconds: float
    allow_same: bool = False
    lockstep: bool = True
    work: bool = True
    seed: int | None = None
    only: Collection[str] | None = None
    """The benchmarks, if not all that the request chooses."""


class _StopError(Exception):
    """No further turn can help."""


def balanced_rounds(names: Sequence[str], rng: random.Random) -> Iterator[list[list[str]]]:
    """Rounds of turns. Within a round, each set-up takes each place in the order once."""
    while True:
        order = rng.sample(names, len(names))
        yield rng.sample([order[shift:] + order[:shift] for shift in range(len(order))], len(order))


def undecided(names: Sequence[str], runs: Sequence[Run], options: Options, precision: float) -> list[str]:
    """The benchmarks whose interval against the first run is too wide, and that more turns can narrow."""
    first, *others = map(Summaries, runs)
    too_wide = set()
    for other in others:
        for name, pairing in pairings(first.coverage, other.coverage, options).items():
            subject = (
                Sides(first, other).subject(name, pairing.main) if pairing.main and name in names else None
            )
            if (
                subject
                and subject.differences
                and not precise_enough(subject.differences, math.log1p(precision))
            ):
                too_wide.add(name)
    return [name for name in names if name in too_wide and not is_control(name)]


def flickering(runs: Sequence[Run], options: Options) -> list[str]:
    """The benchmarks whose counts moved by no more than chance can move them, while their time stayed."""
    first, *others = runs
    names = set()
    for result in (result for other in others for result in compare(first, other, options).results):
        counts = [change for change in result.changes if change.metric.counted and change.moved]
        is_proven = (result.main and result.main.moved) or any(
            change.is_work and abs(change.size) > LARGEST_FLICKER for change in counts
        )
        if counts and not is_proven:
            names.add(result.name)
    return sorted(names)


class Turns:
    """One `ab` measurement. Each side's folder is a complete run only once it has ended as planned."""

    def __init__(
        self, setups: Setups, path: Path, goal: Goal, options: Options, began: float | None = None
    ) -> None:
        """`began` is when the goal's seconds began to run, on the monotonic clock, if not now."""
        self._deadline = (time.monotonic() if began is None else began) + goal.seconds
        self._setups, self._goal, self._options = setups, goal, options
        self._folders = side_folders(path, setups)
        self._processes: dict[str, list[Process]] = {name: [] for name in setups}
        self._only = goal.only
        self._rng = random.Random(goal.seed)
        self._lockstep = Lockstep(setups, self._deadline, self._rng)
        self._fresh = FreshProcesses(setups, self._deadline)
        self._failing_alone: set[tuple[str, str]] = set()
        self._failed_in_a_row = 0
        self._owes_work = goal.work
        self.count = 0
        self.undecided: list[str] = []
        self.interrupted = False
        self.failures: dict[str, str] = {}
        """The first process of each side that left no result."""
        self.why_no_lockstep = why_no_lockstep(setups) if goal.lockstep else NOT_ASKED
        self.why_no_work = "" if goal.work else NOT_ASKED

    def take(self, log: TextIO) -> None:
        try:
            with guarded(*self._folders.values()):
                with suppress(DeadlineError):
                    self._take_rounds(log)
                self._count_work(log)
                if not self.why_no_work:
                    self._count_again(log)
        except KeyboardInterrupt:  # the folders say so, and the finished turns still deserve a report
            self.interrupted = True
        except _StopError:
            pass
        if not self.count:
            causes = dict.fromkeys(cause for folder in self._folders.values() for cause in folder.failures)
            raise CannotVouchError(f"no turn finished: {'; '.join(causes) or 'interrupted'}")
        for folder in self._folders.values():
            folder.amend(processes=self.count, lockstep=self.in_lockstep)

    def sides(self) -> list[Side]:
        return [Side(name, bench, self._processes[name][0].context) for name, bench in self._setups.items()]

    @property
    def alone(self) -> list[str]:
        """The benchmarks that had fresh processes, though the set-ups could take turns while alive."""
        return [] if self.why_no_lockstep else sorted(self._lockstep.alone)

    @property
    def in_lockstep(self) -> bool:
        rows = {name for run in self._runs() for name in run.benchmarks if not is_control(name)}
        return not self.why_no_lockstep and not (rows and rows <= self._lockstep.alone)

    def _take_rounds(self, log: TextIO) -> None:
        start = time.monotonic()
        with progress(log) as advance:
            for orders in self._rounds():
                began = time.monotonic()
                rows = f", {units.count(len(self.undecided), 'benchmark')} undecided" if self.count else ""
                step = f"turn {self.count + 1}{rows}, {max(self._deadline - began, 0):.0f} s left"
                advance((began - start) / max(self._deadline - start, 1), step)
                for order in orders:
                    self._turn(order)
                if not self.count:
                    continue
                self._narrow()
                length = time.monotonic() - began
                if self.count >= _TURNS_BEFORE_COUNTING:
                    self._count_work(log)
                if not self.undecided or time.monotonic() + length > self._deadline:
                    return

    def _rounds(self) -> Iterator[list[list[str]]]:
        """The turns after which the measurement may end. In lockstep, each is balanced in itself."""
        for orders in balanced_rounds(list(self._setups), self._rng):
            yield from [[order] for order in orders] if self.in_lockstep else [orders]

    def _turn(self, order: Sequence[str]) -> None:
        """A turn counts on every side or on none, so the stored runs stay paired."""
        number = self.count + 1
        drafts = {name: self._folders[name].draft(number) for name in order}
        try:
            measured = self._measure(drafts)
        except SideError as failure:
            self._fail(failure.side, failure.error, number)
            return
        except DeadlineError as error:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)
            if self.count:
                raise
            self._fail_all("--time ended within the first turn")
            raise _StopError from error
        for folder in self._folders.values():
            # The plan stays one ahead, so that a side whose `ab` was killed never passes as complete.
            folder.amend(processes=number + 1)
        for name, process in measured.items():
            self._processes[name].append(process)
            self._folders[name].keep(number)
        self.count, self._failed_in_a_row = number, 0
        if number == 1:
            self._inspect_first_turn()

    def _fail(self, side: str, error: ProcessError, number: int) -> None:
        self._folders[side].fail_process(number, error, label=f"{side}, turn {number}")
        self.failures.setdefault(side, str(error))
        if not self._setups[side].losses.add(error.loss):
            self._failed_in_a_row += 1
        if self._failed_in_a_row == FAILURES_IN_A_ROW or time.monotonic() >= self._deadline:
            raise _StopError from error

    def _fail_all(self, cause: str) -> None:
        for folder in self._folders.values():
            folder.fail(cause)

    def _measure(self, drafts: Mapping[str, Path]) -> dict[str, Process]:
        """Lockstep ends for good once a benchmark works alone that had no room beside the others."""
        if self.why_no_lockstep:
            return self._fresh.turn(drafts, self._only)
        try:
            measured = self._lockstep.turn(drafts, self._only)
        except NoLockstepError as error:
            self.why_no_lockstep = str(error)
            return self._fresh.turn(drafts, self._only)
        causes = crowded_out(measured)
        if causes.keys() - self._failing_alone:
            measured = self._fresh.turn(drafts, self._only)
            self._failing_alone.update(crowded_out(measured))
            self.why_no_lockstep = next((causes[row] for row in causes if row not in self._failing_alone), "")
        return measured

    def _inspect_first_turn(self) -> None:
        first, *others = self._runs()
        self.undecided = [name for name in first.benchmarks if not is_control(name)]
        for other in others:
            require_one_kind_of_device(first, other, self._options)
        if not self._goal.allow_same and (cause := sameness(self.sides())):
            self._fail_all(cause)
            raise _StopError

    def _count_work(self, log: TextIO) -> None:
        """Once, however long it takes: a pass without the counts could turn the nightly gate red."""
        if not self._owes_work:
            return
        self._owes_work = False
        if cause := next(filter(None, (bench.why_not_counting for bench in self._setups.values())), ""):
            self.why_no_work = cause
            return
        self._count(self._goal.only, log)

    def _count(self, only: Collection[str] | None, log: TextIO) -> None:
        for side in self.sides():
            count_work(self._folders[side.name], side.bench, log, only=only, context=side.context)

    def _count_again(self, log: TextIO) -> None:
        """Each side keeps its least count, so a change that came from one odd process goes away."""
        for _ in range(RECOUNTS):
            runs = [load_run(folder.path) for folder in self._folders.values()]
            if not (names := flickering(runs, self._options)):
                return
            self._count(names, log)

    def _narrow(self) -> None:
        remaining = undecided(self.undecided, self._runs(), self._options, self._goal.precision)
        if remaining != self.undecided:
            self.undecided = self._only = remaining

    def _runs(self) -> list[Run]:
        plan = Plan(self.count, alternated=True, lockstep=not self.why_no_lockstep)
        return [Run(self._folders[name].path, tuple(found), plan) for name, found in self._processes.items()]
