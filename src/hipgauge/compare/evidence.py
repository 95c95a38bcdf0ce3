"""How far a figure moved between two runs, and how sure that is. The unit of evidence is the process."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from statistics import fmean, stdev

from hipgauge import units
from hipgauge.compare.subject import Subject
from hipgauge.model import Run
from hipgauge.stats.estimate import Estimate, typical, undisturbed
from hipgauge.stats.stopping import paired_change

RUN_NOISE = 0.03
"""The spread between runs that the controls do not explain, where no baseline has learned it."""
PROCESS_NOISE = 0.04
"""The spread between processes, where a side is one process of one repetition."""

# A row that waits on the device ignores the host's speed, and one that waits on the host follows it
# fully. Not knowing which this one is, take the middle, and a spread that covers both ends.
_SENSITIVITY = 0.5
_SENSITIVITY_ERROR = 1 / 3
_LEARNED_SLOPE_ERROR = 0.1


@dataclass(frozen=True, slots=True)
class Finding:
    """In costs."""

    change: Estimate
    raw: float
    p_value: float
    processes: int
    """On the side that has fewer."""


@dataclass(frozen=True, slots=True)
class LearnedNoise:
    """What a baseline knows of one figure from run to run."""

    spread: float
    dof: float
    slopes: Mapping[str, float]
    """How strongly it follows each control."""


@dataclass(frozen=True)
class Paired:
    """The two processes of a pair shared a machine and a moment, so both cancel in their difference."""

    old: Run
    new: Run

    def finding(self, subject: Subject) -> Finding | None:
        if not (differences := subject.differences(self.old.processes, self.new.processes)):
            return None
        change = paired_change(differences)
        return Finding(change, change.value, change.p_value(), len(differences))

    def describe(self) -> Iterator[str]:
        pairs = min(len(self.old.processes), len(self.new.processes))
        yield f"Processes are paired in order ({units.count(pairs, 'pair')})."


@dataclass(frozen=True)
class Unpaired:
    """Each side had a machine and a moment of its own, whose noise its processes cannot show."""

    old: Run
    new: Run
    shifts: Mapping[str, float]
    """How far each host control moved, in costs. Empty where they adjust nothing."""
    run_noise: float = RUN_NOISE
    learned: Mapping[Subject, LearnedNoise] = field(default_factory=dict)

    def finding(self, subject: Subject) -> Finding | None:
        counts = [len(subject.costs(run.processes)) for run in (self.old, self.new)]
        if not all(counts):
            return None
        raw = _level(subject, self.new) - _level(subject, self.old) + self._between_runs(subject)
        shifts = list(self.shifts.values()) if subject.is_timed else []
        if not shifts:
            return Finding(raw, raw.value, raw.p_value(), min(counts))
        change = raw - self._host_effect(subject)
        # A few rows follow a single control, such as host memory's speed. No average would clear them.
        beyond_any_control = raw.p_value(min(0, *shifts), max(0, *shifts))
        return Finding(change, raw.value, max(change.p_value(), beyond_any_control), min(counts))

    def describe(self) -> Iterator[str]:
        before, after = len(self.old.processes), len(self.new.processes)
        yield f"The runs are not paired ({units.count(after, 'process')} against {before})."
        allowance = "Intervals allow for the noise between machines and times:"
        if self.learned:
            yield f"{allowance} the baseline's for {len(self.learned)} benchmarks, else {self.run_noise:.1%}."
        else:
            yield f"{allowance} {self.run_noise:.1%} for each run (see --run-noise)."
        if self.shifts:
            yield "Changes are adjusted by the host controls, and count only beyond the one that moved most."
        else:
            yield "No controls adjust for the host's state."

    def _between_runs(self, subject: Subject) -> Estimate:
        if learned := self.learned.get(subject):
            return Estimate(0.0, math.sqrt(2) * learned.spread, learned.dof)
        return Estimate(0.0, math.sqrt(2) * self.run_noise)

    def _host_effect(self, subject: Subject) -> Estimate:
        if learned := self.learned.get(subject):
            effect = sum(slope * self.shifts[name] for name, slope in learned.slopes.items())
            return Estimate(effect, _LEARNED_SLOPE_ERROR * max(map(abs, self.shifts.values())))
        shift = fmean(self.shifts.values())
        return Estimate(_SENSITIVITY * shift, _SENSITIVITY_ERROR * abs(shift))


def _level(subject: Subject, run: Run) -> Estimate:
    costs = subject.costs(run.processes)
    if len(costs) > 1:
        return typical(costs)
    repetitions = max(map(subject.repetitions, run.processes), key=len)
    if len(repetitions) == 1:
        return Estimate(costs[0], PROCESS_NOISE)
    # Repetitions share their process's luck, so more of them earn no narrower interval: the process is
    # taken to vary as much as one repetition does.
    steady = kept if len(kept := undisturbed(repetitions)) > 2 else repetitions
    return Estimate(costs[0], stdev(steady), len(steady) - 1)
