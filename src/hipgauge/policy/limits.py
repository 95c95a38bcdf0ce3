"""What is judged, what is too small to matter and what is waived, for the commands that judge many runs."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date

import numpy as np

from hipgauge.errors import InputError
from hipgauge.fingerprint import Context
from hipgauge.metric import TAIL, ZERO, Metric
from hipgauge.model import Run, is_control, passes_filter
from hipgauge.policy.rules import Policy, Waiver
from hipgauge.stats.arrays import Floats
from hipgauge.summary.grid import Key
from hipgauge.summary.summaries import Summaries
from hipgauge.summary.work import comparable_count, despite_dispatch, work_change
from hipgauge.verdict import WorkChange


@dataclass(frozen=True, slots=True)
class Limits:
    default: float
    flag: float | None = None
    policy: Policy = field(default_factory=Policy)
    work_flag: float | None = None
    filter: str = ""
    today: date = field(default_factory=date.today)

    def includes(self, name: str) -> bool:
        return is_control(name) or passes_filter(self.filter, name)

    def require_match(self, names: Iterable[str]) -> None:
        if self.filter and not any(passes_filter(self.filter, name) for name in names):
            raise InputError(f"--filter {self.filter} matches no benchmark")

    def metric(self, name: str) -> Metric | None:
        return None if is_control(name) else self.policy.settings(name).chosen_metric

    def is_extra_tail(self, key: Key) -> bool:
        """Whether it is judged beside the row's own time. Such a tail needs samples that a run may lack."""
        return key.metric == TAIL and self.metric(key.name) != TAIL

    def tolerance(self, key: Key, cost: float) -> float:
        """As a difference of costs, from a figure at this one."""
        settings = self.policy.settings(key.name)
        if key.metric.is_work and key.metric != settings.chosen_metric:
            return math.log1p(settings.work_tolerated(self.work_flag))
        same_unit = key.metric.unit == (settings.chosen_metric or TAIL).unit
        usual = max(key.metric.value(cost), ZERO) * same_unit
        return math.log1p(settings.tolerated(usual, flag=self.flag, default=self.default))

    def tolerances(self, keys: Sequence[Key], costs: Floats) -> Floats:
        """`costs` has a column for each key."""
        return np.array(list(map(self.tolerance, keys, np.nanmedian(costs, axis=0))))

    def work_changes(self, old: Run, new: Run, names: Iterable[str]) -> dict[str, WorkChange]:
        """For those of the benchmarks that both runs counted."""
        count, before, after = comparable_count([old.context], new.context), Summaries(old), Summaries(new)
        found = {}
        for name in names:
            if before.of(name, count) and after.of(name, count):
                tolerance = self.policy.settings(name).work_tolerated(self.work_flag)
                found[name] = work_change(name, count, before.counts(name), after, tolerance, 0.0)
        return despite_dispatch(found, [old.context], new.context)

    def waiver(self, name: str, context: Context) -> Waiver | None:
        return self.policy.waiver(name, context, self.today)

    @property
    def warnings(self) -> list[str]:
        return [one.expiry_warning for one in self.policy.waivers if one.expires < self.today]
