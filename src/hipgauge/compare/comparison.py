"""What goes into a comparison of two runs, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from hipgauge.compare.evidence import Paired, Unpaired
from hipgauge.errors import InputError
from hipgauge.metric import Metric
from hipgauge.model import TIME_METRICS, Run
from hipgauge.policy import Policy
from hipgauge.summary.summaries import Summaries
from hipgauge.verdict import Conclusion, Row

THRESHOLD = 0.03
FALSE_DISCOVERIES = 0.05


@dataclass(frozen=True, slots=True, kw_only=True)
class DiffOptions:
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
    work_tolerance: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.false_discoveries <= 0.5:
            raise InputError("--false-discoveries must be above 0, and at most 50%")
        if self.paired and (self.baseline or self.run_noise is not None):
            raise InputError(
                "pairs cancel the noise between runs, so --paired takes no --baseline or --run-noise"
            )
        if self.metric is not None and not Metric.named(self.metric).unit:
            raise InputError(
                f"--metric {self.metric} is none of {', '.join(sorted(TIME_METRICS))} and no rate "
                "(..._per_second): name any other counter in a policy, with its direction"
            )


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
    options: DiffOptions
    evidence: Paired | Unpaired
    conclusion: Conclusion
    policy_warnings: Sequence[str]
    names: Sequence[str]
    """Those that were to be judged, in the runs' order."""
    figures: tuple[Summaries, Summaries]
    """The old run's and the new one's, so that a report need not work them out again."""
