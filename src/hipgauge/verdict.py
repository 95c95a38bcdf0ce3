"""What every judging command deals in: a metric's change, a benchmark's result, and the conclusion."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from hipgauge.errors import ExitCode
from hipgauge.metric import INSTRUCTIONS, RUNTIME_INSTRUCTIONS, TYPICAL_TIMES, Metric, as_change
from hipgauge.reasons import Cause, Reason
from hipgauge.trees import CallTree

GROSS_SLOWDOWN = 0.5
"""Evidence that cannot rule out a slowdown of this size is too noisy to count."""

VERDICT_WORDS = {
    ExitCode.PASS: "pass",
    ExitCode.REGRESSION: "regression",
    ExitCode.CANNOT_VOUCH: "incomplete",
}

Details = Mapping[str, tuple[float, float]]
"""A benchmark's old and new values by metric, whether judged or not. They say why it changed."""


class Verdict(StrEnum):
    """In the order in which reports list benchmarks."""

    REGRESSED = "regressed"
    ERROR = "error"
    MISSING = "missing"
    INCONCLUSIVE = "inconclusive"
    IMPROVED = "improved"
    WAIVED = "waived"
    SKIPPED = "skipped"
    NEW = "new"
    OK = "ok"

    @property
    def rank(self) -> int:
        return list(Verdict).index(self)


@dataclass(frozen=True, slots=True, kw_only=True)
class Change:
    """One metric of one benchmark, as an estimator found it. Sizes are costs, and positive is worse."""

    metric: Metric
    old: float
    new: float
    size: float
    """Adjusted for the machine's state, where that applies."""
    tolerance: float
    significant: bool
    """Whether it is more than noise."""
    reach: float
    """The worsening that would have shown."""
    main: bool = False
    """Whether this is the benchmark's time, or the metric that the user chose in its place."""
    raw: float | None = None
    limit: float | None = None
    """How far noise may move it. A change has this, or else an interval."""
    interval: tuple[float, float] | None = None
    p_value: float | None = None
    pooled: bool = False
    """Its limit is narrower than its own, because related benchmarks moved with it."""
    precise: bool = True
    """Whether it may be called unchanged, if it is not significant."""
    deviations: float | None = None
    """Among peers: how many standard deviations it lies from them."""
    samples: int = 0
    """The processes, pairs or GPUs behind it."""
    single_shot: bool = False
    """Whether a process measures it only once, so that one interruption makes that process far slower."""
    best: float = math.inf
    """The change in the run's best repetition, where the estimator knows it."""
    excesses: Sequence[float] = ()
    """How far each process lies beyond the limit that would hold without the run's own scatter."""
    reason: Reason | None = None
    verdict: Verdict = Verdict.OK
    """Set by `decide`."""

    @property
    def fraction(self) -> float:
        """0.31 is 31% worse."""
        if self.metric.offset:
            return (
                as_change(math.log(self.new / self.old)) if min(self.old, self.new) > 0 else self._from_zero
            )
        return as_change(self.size)

    @property
    def _from_zero(self) -> float:
        return math.inf if self.new > self.old else -1.0 if self.new < self.old else 0.0

    @property
    def moved(self) -> bool:
        return self.verdict in (Verdict.REGRESSED, Verdict.IMPROVED)

    @property
    def excused(self) -> bool:
        """It is worse and reported, but no regression of its benchmark."""
        return bool(self.reason and self.reason.cause in (Cause.OFFSET_BY_TIME, Cause.TOO_SMALL_TO_MATTER))

    @property
    def is_red(self) -> bool:
        return self.verdict is Verdict.REGRESSED and not self.excused

    @property
    def is_work(self) -> bool:
        return self.metric in (INSTRUCTIONS, RUNTIME_INSTRUCTIONS)

    @property
    def too_noisy(self) -> bool:
        return not self.moved and self.reach > max(math.log1p(GROSS_SLOWDOWN), self.tolerance) + 1e-6

    @property
    def severity(self) -> float:
        """Its size, in multiples of what it had to exceed."""
        return self.size / max(self.limit or 0, self.tolerance, 0.01)


@dataclass(frozen=True, slots=True, kw_only=True)
class Result:
    """One benchmark."""

    name: str
    verdict: Verdict
    changes: Sequence[Change] = ()
    own_reasons: Sequence[Reason] = ()
    """Those that belong to no single change."""
    details: Details = field(default_factory=dict)
    control: bool = False
    """It describes the machine, and is not judged."""
    trees: tuple[CallTree, CallTree] | None = None
    """The old and the new one, where a count moved."""

    @property
    def reasons(self) -> list[Reason]:
        return [*(change.reason for change in self.changes if change.reason), *self.own_reasons]

    @property
    def obstacle(self) -> Reason | None:
        """What it holds against a pass, short of a regression."""
        if self.verdict in (Verdict.REGRESSED, Verdict.WAIVED):
            return None
        return next((reason for reason in (*self.own_reasons, *self.reasons) if reason.blocks), None)

    @property
    def main(self) -> Change | None:
        return next((change for change in self.changes if change.main), None)

    @property
    def work(self) -> Change | None:
        return min((c for c in self.changes if c.is_work), key=lambda c: c.verdict.rank, default=None)

    @property
    def never_measured(self) -> bool:
        """Skipped on both sides, as where the platform lacks a call. That is no news."""
        return self.verdict is Verdict.SKIPPED and not self.obstacle

    @property
    def covered_by(self) -> tuple[bool, bool]:
        """Whether work could have shown a gross slowdown, and whether time could."""
        work, main = self.work, self.main
        return bool(work and not work.too_noisy), bool(main and not main.too_noisy)

    @property
    def typical_times(self) -> tuple[float, float] | None:
        """The old and the new one, in nanoseconds."""
        return next((self.details[name] for name in TYPICAL_TIMES if name in self.details), None)


class Conclusion(NamedTuple):
    exit_code: ExitCode
    doubts: Sequence[Reason]
    """Each reason why there is no pass, other than a regression."""
    remarks: Sequence[Reason] = ()

    @property
    def word(self) -> str:
        return VERDICT_WORDS[self.exit_code]
