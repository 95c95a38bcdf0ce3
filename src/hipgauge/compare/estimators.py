"""How far a value moved between two runs, and how sure that is. The unit of evidence is the process."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median, stdev

from hipgauge.metric import Metric
from hipgauge.stats import constants as k
from hipgauge.stats.controls import ON_THEIR_MEAN
from hipgauge.stats.estimate import Estimate
from hipgauge.stats.levels import clip_lone_outliers
from hipgauge.stats.stopping import Pairs, paired_change
from hipgauge.summary.summaries import Summaries, Summary


@dataclass(frozen=True, slots=True)
class Subject:
    """One metric of one benchmark, on both sides."""

    name: str
    metric: Metric
    old: Summary
    new: Summary
    lockstep: bool = False
    new_first: Sequence[bool] = ()
    """For each pair of the runs' processes, whether the new one started first. Empty if that is unknown."""

    @property
    def pairs(self) -> Pairs:
        """Those in which both processes have the metric."""
        shared = [i for i in self.new.costs if i in self.old.costs]
        order = [self.new_first[i] for i in shared] if self.new_first else []
        return Pairs(clip_lone_outliers([self._difference(i) for i in shared]), order)

    def _difference(self, place: int) -> float:
        """In lockstep, each repetition shared its moment with the other side's, so those pair up too."""
        old, new = self.old.repetitions.get(place, ()), self.new.repetitions.get(place, ())
        if self.lockstep and len(old) == len(new) > 0:
            return self.metric.sign * median(after - before for before, after in zip(old, new, strict=True))
        return self.new.costs[place] - self.old.costs[place]


@dataclass(frozen=True, slots=True)
class Sides:
    old: Summaries
    new: Summaries

    def subject(self, name: str, metric: Metric) -> Subject | None:
        old, new = self.old.of(name, metric), self.new.of(name, metric)
        lockstep = all(run.plan and run.plan.lockstep for run in (self.old.run, self.new.run))
        return Subject(name, metric, old, new, lockstep, self._new_first) if old and new else None

    @property
    def _new_first(self) -> list[bool]:
        runs = (self.old.run, self.new.run)
        old, new = (run.plan.places if run.plan else () for run in runs)
        if any(len(run.processes) != len(places) for run in runs for places in (old, new)):
            return []
        return [its < other for its, other in zip(new, old, strict=True)]


@dataclass(frozen=True, slots=True)
class Shift:
    """In costs."""

    change: Estimate
    raw: float
    p_value: float
    processes: int
    """On the side that has fewer."""
    excesses: Sequence[float]
    """How much slower each new process is sure to be, whatever the others did."""


@dataclass(frozen=True, slots=True)
class LearnedNoise:
    """What a baseline knows of one value from run to run."""

    spread: float
    dof: float
    slopes: Mapping[str, float]
    """How strongly it follows each control."""


class Paired:
    """The two processes of a pair shared a machine and a moment, so both cancel in their difference."""

    def shift(self, subject: Subject) -> Shift | None:
        pairs = subject.pairs
        if not (differences := pairs.differences):
            return None
        change, allowance = paired_change(pairs), k.SURE_SIGMAS * _usual_spread(subject.old)
        # One pair has no scatter that could acquit it, and is no proof either.
        excesses = [difference - allowance for difference in differences if len(differences) > 1]
        return Shift(change, change.value, change.p_value(), len(differences), excesses)


@dataclass(frozen=True)
class Unpaired:
    """Each side had a machine and a moment of its own, whose noise its processes cannot show."""

    controls: Mapping[str, float]
    """How far each host control moved, in costs. Empty where they adjust nothing."""
    run_noise: float = k.RUN_NOISE
    learned: Mapping[tuple[str, Metric], LearnedNoise] = field(default_factory=dict)

    def shift(self, subject: Subject) -> Shift:
        learned = self.learned.get((subject.name, subject.metric))
        spread, dof = (learned.spread, learned.dof) if learned else (self.run_noise, math.inf)
        before = _level(subject.old, subject.metric)
        raw = _level(subject.new, subject.metric) - before + Estimate(0.0, math.sqrt(2) * spread, dof)
        processes = min(len(subject.old.costs), len(subject.new.costs))
        # A few benchmarks follow a single control, such as host memory's speed. No average would clear them.
        moves = [0, *self.controls.values()] if subject.metric.follows_host else [0]
        change = raw - self._host_effect(learned) if len(moves) > 1 else raw
        p_value = max(change.p_value(), raw.p_value(min(moves), max(moves)))
        usual = median(subject.old.costs.values()) + max(moves)
        usual += k.SURE_SIGMAS * math.hypot(math.sqrt(2) * spread, _usual_spread(subject.old, before.error))
        return Shift(
            change, raw.value, p_value, processes, [cost - usual for cost in subject.new.costs.values()]
        )

    def _host_effect(self, learned: LearnedNoise | None) -> Estimate:
        moves = self.controls.values()
        if learned is None:
            return ON_THEIR_MEAN.effect([fmean(moves)])
        effect = sum(slope * self.controls.get(name, 0) for name, slope in learned.slopes.items())
        return Estimate(effect, k.LEARNED_SLOPE_ERROR * max(map(abs, moves)))


def _usual_spread(summary: Summary, lone: float = 0.0) -> float:
    """A standard deviation between processes that a disturbed few cannot inflate. `lone` is for just one."""
    middle = median(costs := summary.costs.values())
    return k.MAD_TO_DEVIATION * median(abs(cost - middle) for cost in costs) if len(costs) > 1 else lone


def _level(summary: Summary, metric: Metric) -> Estimate:
    costs = clip_lone_outliers(list(summary.costs.values()))
    if len(costs) > 1:
        return Estimate(fmean(costs), stdev(costs) / math.sqrt(len(costs)), len(costs) - 1)
    (logs,) = summary.repetitions.values()
    if len(logs) == 1:
        return Estimate(costs[0], k.PROCESS_NOISE)
    # Repetitions share their process's luck, so more of them earn no narrower interval: the process is
    # taken to vary as much as one undisturbed repetition does.
    steady = sorted(metric.sign * log for log in logs)[: max(round(len(logs) * (1 - k.TRIMMED_SHARE)), 3)]
    return Estimate(costs[0], stdev(steady), len(steady) - 1)
