"""What a user can choose about a verdict. Each command offers the part that its estimator has a use for."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from hipgauge.errors import InputError
from hipgauge.fingerprint import Context
from hipgauge.metric import TAIL, WORK_TOLERANCE, ZERO, Metric
from hipgauge.model import MAIN_METRICS, TIME_METRICS, is_control, passes_filter
from hipgauge.policy import Policy, Waiver

BETWEEN_MACHINES, ON_ONE_MACHINE = 0.05, 0.03
"""The default tolerances for time: of `check` and `fleet`, and of `diff`, `ab` and `trend`."""
FALSE_DISCOVERIES = 0.05


def _no_flicker(_name: str, _metric: Metric) -> float:
    return 0


@dataclass(frozen=True, slots=True)
class Options:
    policy: Policy = field(default_factory=Policy)
    tolerance: float | None = None
    work_tolerance: float | None = None
    metric: str | None = None
    filter: str = ""
    controls: bool = True
    strict: bool = False
    any_device: bool = False
    paired: bool = False
    false_discoveries: float = FALSE_DISCOVERIES
    run_noise: float | None = None
    baseline: Path | None = None
    today: date = field(default_factory=date.today)
    """The day on which waivers are tested for expiry."""
    flicker: Callable[[str, Metric], float] = _no_flicker
    """How far a steady metric is known to move on unchanged code, as a cost. No tolerance is less."""

    def __post_init__(self) -> None:
        for flag in ("tolerance", "work_tolerance", "run_noise"):
            if not 0 <= (getattr(self, flag) or 0) < math.inf:
                raise InputError(f"--{flag.replace('_', '-')} must be a fraction of 0 or more, such as 0.05")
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

    def includes(self, name: str) -> bool:
        return is_control(name) or passes_filter(self.filter, name)

    def require_match(self, names: Iterable[str]) -> None:
        if self.filter and not any(passes_filter(self.filter, name) for name in names):
            raise InputError(f"--filter {self.filter} matches no benchmark")

    def chosen(self, name: str) -> Metric | None:
        """The metric that the user wants judged in place of this benchmark's time."""
        if is_control(name):
            return None
        return Metric.named(self.metric) if self.metric else self.policy.settings(name).chosen_metric

    def is_main(self, name: str, metric: Metric) -> bool:
        return metric.name in MAIN_METRICS or metric == self.chosen(name)

    def tolerated(self, name: str, metric: Metric, old: float, default: float) -> float:
        """The change from `old` that is too small to matter, as a cost. `default` is for time."""
        settings = self.policy.settings(name)
        own, is_chosen = settings.tolerances.get(metric.name), metric == self.chosen(name)
        if metric.is_steady and not is_chosen:
            of_work = (self.work_tolerance, own, settings.work_tolerance) if metric.counted else (own,)
            return max(math.log1p(_first(*of_work, metric.tolerance)), self.flicker(name, metric))
        relative = _first(self.tolerance, own, settings.tolerance, metric.tolerance, default)
        in_this_unit = not metric.relative and metric.unit == (settings.chosen_metric or TAIL).unit
        absolute = (settings.absolute_tolerance or 0) if in_this_unit else 0
        return math.log1p(max(relative, absolute / max(abs(old + metric.offset), ZERO)))

    def waiver(self, name: str, context: Context) -> Waiver | None:
        return self.policy.waiver(name, context, self.today)


def _first(*given: float | None) -> float:
    return next((value for value in given if value is not None), WORK_TOLERANCE)
