"""Measuring set-ups in turns, until every benchmark is precise enough or the time is spent."""

import random
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO

from hipgauge import units
from hipgauge.compare.comparison import Comparison, compare_all, require_one_kind_of_device
from hipgauge.compare.focus import is_widespread, most_in_doubt, suspects, to_count_again, undecided
from hipgauge.errors import CannotVouchError
from hipgauge.judge.options import Options
from hipgauge.measure.bench import ProcessError
from hipgauge.measure.child import DeadlineError
from hipgauge.measure.folder import FAILURES_IN_A_ROW, guarded, side_folders
from hipgauge.measure.fresh import FreshProcesses
from hipgauge.measure.lockstep import Lockstep, NoLockstepError, crowded_out, why_no_lockstep
from hipgauge.measure.progress import progress
from hipgauge.measure.setups import Setups, Side, SideError, sameness
from hipgauge.measure.work import Counting, count_work
from hipgauge.model import Plan, Process, Run, is_control
from hipgauge.read import load_run
from hipgauge.stats.constants import FEWEST_PAIRS, RECOUNTS

NOT_ASKED = "not asked for"
_FEWEST_TURNS = 3
"""Counting comes out of the budget. Unless it shows a change, it must leave time for this many turns."""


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
        self._places: dict[str, list[int]] = {name: [] for name in setups}
        self._only = goal.only
        self._focus: list[str] = []
        self._suspects: set[str] = set()
        self._runtime_changed = False
        self._grace = 0.0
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
                self._count_work(log)  # if the time ended within the first round
                self._count_again(log)
        except KeyboardInterrupt:  # the folders say so, and the finished turns still deserve a report
            self.interrupted = True
        except _StopError:
            pass
        if not self.count:
            causes = dict.fromkeys(cause for folder in self._folders.values() for cause in folder.failures)
            raise CannotVouchError(f"no turn finished: {'; '.join(causes) or 'interrupted'}")
        for folder in self._folders.values():
            folder.amend(processes=self.count)

    def sides(self) -> list[Side]:
        return [Side(name, bench, self._processes[name][0].context) for name, bench in self._setups.items()]

    @property
    def alone(self) -> list[str]:
        """The benchmarks that had fresh processes, though the set-ups could take turns while alive."""
        return [] if self.why_no_lockstep else sorted(self._lockstep.alone)

    @property
    def in_lockstep(self) -> bool:
        names = {name for run in self._runs() for name in run.benchmarks if not is_control(name)}
        return not self.why_no_lockstep and not (names and names <= self._lockstep.alone)

    def _take_rounds(self, log: TextIO) -> None:
        start, full_length = time.monotonic(), 0.0
        with progress(log) as advance:
            for orders in self._rounds():
                began = time.monotonic()
                state = f", {units.count(len(self.undecided), 'benchmark')} undecided" if self.count else ""
                step = f"turn {self.count + 1}{state}, {max(self._deadline - began, 0):.0f} s left"
                advance((began - start) / max(self._deadline - start, 1), step)
                for order in orders:
                    self._turn(order)
                if not self.count:
                    continue
                full_length = full_length if self._focus else time.monotonic() - began
                self._narrow()
                self._count_work(log)
                self._focus = self._choose_focus(full_length)
                share = len(self._focus) / len(self.undecided) if self._focus else 1
                if not self.undecided or share * full_length > self._time_left():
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
        for name, process in measured.items():
            self._processes[name].append(process)
            self._places[name].append(order.index(name))
        lockstep = self.in_lockstep
        for name, folder in self._folders.items():
            # The plan stays one ahead, so that a side whose `ab` was killed never passes as complete.
            folder.amend(processes=number + 1, lockstep=lockstep, places=self._places[name])
        for folder in self._folders.values():
            folder.keep(number)
        self.count, self._failed_in_a_row = number, 0
        if number == 1:
            self._inspect_first_turn()

    def _fail(self, side: str, error: ProcessError, number: int) -> None:
        self._folders[side].fail_process(number, error, label=f"{side}, turn {number}")
        self.failures.setdefault(side, str(error))
        if not self._setups[side].losses.add(error.loss):
            self._failed_in_a_row += 1
        if self._failed_in_a_row == FAILURES_IN_A_ROW or self._time_left() <= 0:
            raise _StopError from error

    def _fail_all(self, cause: str) -> None:
        for folder in self._folders.values():
            folder.fail(cause)

    def _measure(self, drafts: Mapping[str, Path]) -> dict[str, Process]:
        """Lockstep ends for good once a benchmark works alone that had no room beside the others."""
        only = self._focus or self._only
        self._lockstep.deadline = self._fresh.deadline = time.monotonic() + self._time_left()
        if self.why_no_lockstep:
            return self._fresh.turn(drafts, only)
        try:
            measured = self._lockstep.turn(drafts, only)
        except NoLockstepError as error:
            self.why_no_lockstep = str(error)
            return self._fresh.turn(drafts, only)
        causes = crowded_out(measured)
        if causes.keys() - self._failing_alone:
            measured = self._fresh.turn(drafts, only)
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
        began = time.monotonic()
        self._count([self._goal.only] * len(self._setups), log)
        comparisons = self._comparisons()
        self._suspects, self._runtime_changed = suspects(comparisons), is_widespread(comparisons)
        self._grace = 0 if self._runtime_changed else time.monotonic() - began

    def _count_again(self, log: TextIO) -> None:
        """Each side keeps its least count, so a change that came from one odd process goes away."""
        for _ in range(RECOUNTS if self._suspects and not self._runtime_changed else 0):
            if not any(again := to_count_again(self._comparisons())):
                return
            self._count(again, log)

    def _count(self, chosen: Sequence[Collection[str] | None], log: TextIO) -> None:
        sides = self.sides()
        countings = [
            Counting(self._folders[side.name], side.bench, only)
            for side, only in zip(sides, chosen, strict=True)
        ]
        count_work(countings, log, sides[0].context)

    def _comparisons(self) -> list[Comparison]:
        return compare_all([load_run(folder.path) for folder in self._folders.values()], self._options)

    def _time_left(self) -> float:
        return self._deadline + (self._grace if self.count < _FEWEST_TURNS else 0) - time.monotonic()

    def _choose_focus(self, full_length: float) -> list[str]:
        """Nothing while the time lasts for all. Else what is most in doubt, and what is cheap to add."""
        left, enough = self._time_left(), _FEWEST_TURNS if self.count < _FEWEST_TURNS else FEWEST_PAIRS
        if left >= max(enough - self.count, 1) * full_length:
            return []
        if self.count < _FEWEST_TURNS and not self._runtime_changed:
            return []
        doubtful = most_in_doubt(self.undecided, self._runs(), self._options, self._suspects)
        cheap = set(self.undecided) - self._lockstep.in_children
        return sorted({*doubtful, *cheap}) if left >= full_length or not doubtful else doubtful

    def _narrow(self) -> None:
        remaining = undecided(self.undecided, self._runs(), self._options, self._goal.precision)
        if remaining != self.undecided:
            self.undecided = self._only = remaining

    def _runs(self) -> list[Run]:
        plan = Plan(self.count, alternated=True, lockstep=not self.why_no_lockstep)
        return [
            Run(self._folders[name].path, tuple(found), replace(plan, places=tuple(self._places[name])))
            for name, found in self._processes.items()
        ]
