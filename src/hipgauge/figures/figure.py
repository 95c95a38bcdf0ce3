"""The one way from a run to a figure for a benchmark and a metric. Stored baselines depend on it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from statistics import fmean, median, stdev

from hipgauge.metric import Metric, logarithm
from hipgauge.model import Run, Status, is_host_control
from hipgauge.stats.levels import clip_lone_outliers, error_beside_host, fastest, scatter


@dataclass(frozen=True, slots=True)
class Figure:
    value: float
    error: float | None = None
    """Its standard error, as a fraction, where the run can tell."""
    scatter: float = 0.0
    """How erratic its repetitions were in the median process, as a fraction."""
    costs: Mapping[int, float] = field(default_factory=dict, compare=False)
    """Of each process that has it, by its place in the run. These are not stored."""


class Figures:
    """The figures of one run."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self.of = cache(self._of)

    def _of(self, name: str, metric: Metric) -> Figure | None:
        """None unless the benchmark has this metric, and failed in no process."""
        if not (repetitions := self._logs(name, metric)):
            return None
        summarise = fastest if metric.only_disturbed_upward else median
        logs = {place: summarise(found) for place, found in repetitions.items()}
        levels = clip_lone_outliers(list(logs.values()))
        if len(levels) > 1:
            host = [self._host[place] * metric.follows_host for place in logs]
            error: float | None = error_beside_host(levels, host)
        else:  # only its repetitions hint at how far another process would differ
            (only,) = repetitions.values()
            error = stdev(only) / 2 if len(only) > 2 else None
        costs = {place: metric.sign * log for place, log in logs.items()}
        erratic = median(map(scatter, repetitions.values()))
        return Figure(metric.value(metric.sign * fmean(levels)), error, erratic, costs)

    def usual(self, name: str) -> Figure | None:
        """The time by which the benchmark is judged without a policy."""
        return self.of(name, usual_metric(name, self.run))

    def _logs(self, name: str, metric: Metric) -> dict[int, list[float]]:
        if not is_measured(self.run, name):
            return {}
        found = {}
        for place, process in enumerate(self.run.processes):
            values = one.metrics.get(metric.name, ()) if (one := process.measurements.get(name)) else ()
            if logs := [logarithm(value) for value in values if 0 <= value < math.inf]:
                found[place] = logs
        return found

    @cached_property
    def _host(self) -> list[float]:
        """How slow the host was in each process: the median over the host controls."""
        controls = filter(is_host_control, self.run.benchmarks)
        found = (self._logs(name, usual_metric(name, self.run)) for name in controls)
        whole = [logs for logs in found if len(logs) == len(self.run.processes)]
        levels = [clip_lone_outliers(list(map(fastest, logs.values()))) for logs in whole]
        centred = [[level - fmean(row) for level in row] for row in levels]
        return list(map(median, zip(*centred, strict=True))) or [0.0] * len(self.run.processes)


def is_measured(run: Run, name: str) -> bool:
    return name in run.benchmarks and run.worst(name).status is Status.OK


def usual_metric(name: str, *runs: Run) -> Metric:
    """The best time that all these runs have: a median is never set against a mean."""
    found = {run.judged_metric(name) for run in runs if name in run.benchmarks}
    return Metric.named("p50" if found == {"p50"} else "real_time")
