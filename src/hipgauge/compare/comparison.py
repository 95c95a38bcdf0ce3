"""What goes into a comparison of two runs, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hipgauge.compare.subject import Subject
from hipgauge.model import Run
from hipgauge.policy import Policy
from hipgauge.policy.rules import is_rate
from hipgauge.verdict import Conclusion, Row

THRESHOLD = 0.03
FALSE_DISCOVERIES = 0.05


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    paired: bool = False
    policy: Policy = field(default_factory=Policy)
    threshold: float | None = None
    metric: str | None = None
    false_discoveries: float = FALSE_DISCOVERIES
    strict: bool = False
    any_device: bool = False
    controls: bool = True
    run_noise: float | None = None
    baseline: Path | None = None

    def subject(self, name: str, *runs: Run) -> Subject:
        """The figure to judge: the flag's, else the policy's, else the best that every run has."""
        if self.metric is not None:
            return Subject(name, self.metric, is_rate(self.metric))
        settings = self.policy.settings(name)
        if settings.metric is not None and any(run.repetitions(name, settings.metric) for run in runs):
            return Subject(name, settings.metric, settings.higher_is_better)
        return usual_subject(name, *runs)


def usual_subject(name: str, *runs: Run) -> Subject:
    metrics = {run.judged_metric(name) for run in runs if name in run.benchmarks}
    return Subject(name, "p50" if metrics == {"p50"} else "real_time")


@dataclass(frozen=True, slots=True, kw_only=True)
class DiffRow(Row):
    metric: str = ""
    old: float | None = None
    new: float | None = None
    low: float | None = None
    high: float | None = None
    margin: float | None = None
    """Half the interval, as a share of the new figure."""
    raw_change: float | None = None
    p_value: float | None = None
    threshold: float | None = None
    processes: int = 0


@dataclass(frozen=True, slots=True)
class Comparison:
    old: Run
    new: Run
    rows: Sequence[DiffRow]
    controls: Mapping[str, float]
    """The change in each control that describes the machine, and so is not judged."""
    method: str
    conclusion: Conclusion
    warnings: Sequence[str]
