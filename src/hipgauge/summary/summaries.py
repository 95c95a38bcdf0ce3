"""The one way from a run to a value for a benchmark and a metric. Stored baselines depend on it."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import fmean, median, median_low, stdev

from msgspec import Struct, field

from hipgauge.metric import DENOMINATORS, INSTRUCTIONS, LARGEST, ZERO, Metric, logarithm
from hipgauge.model import Measurement, Run, Status, is_host_control
from hipgauge.stats.levels import clip_lone_outliers, error_beside_host, fastest, scatter
from hipgauge.summary.coverage import Coverage, is_ours
from hipgauge.trees import CallTrees


class Summary(Struct, frozen=True, gc=False):  # a large baseline holds a million
    """One metric of one benchmark, over a run's processes."""

    value: float
    error: float | None = None
    """Its standard error, as a fraction, where the run can tell."""
    scatter: float = 0.0
    """How erratic its repetitions were in the median process, as a fraction."""
    costs: Mapping[int, float] = field(default_factory=dict)
    """Of each process that has it, by its place in the run. These are not stored."""
    repetitions: Mapping[int, Sequence[float]] = field(default_factory=dict)
    """The logarithms behind each of those, in the order in which they were measured."""
    counted: bool = False
    """Whether it comes from the counting processes."""


class Summaries:
    """Those of one run, each worked out when it is first asked for."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._is_ours = is_ours(run)
        self._known: dict[tuple[str, str, bool], Summary | None] = {}

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage.of(self.run)

    @cached_property
    def trees(self) -> CallTrees:
        counting = self.run.work.processes if self.run.work else ()
        return CallTrees(
            [(process.path, process.call_trees) for process in counting], frozenset(self.run.names)
        )

    def of(self, name: str, metric: Metric) -> Summary | None:
        """None unless the benchmark has this metric, and failed in no process."""
        if (key := (name, metric.name, metric.higher_is_better)) not in self._known:
            self._known[key] = self._summary(name, metric)
        return self._known[key]

    def time(self, name: str) -> Summary | None:
        return self.of(name, self.time_metric(name))

    def time_metric(self, name: str) -> Metric:
        """Its median if it has one, else its mean."""
        main = self.run.main_metric(name) if name in self.run.benchmarks else "p50"
        return Metric.named("real_time" if main == "real_time" else "p50")

    def absolute(self, name: str, metric: Metric) -> float | None:
        """In the metric's own unit, even where it is held as a multiple of the typical time."""
        summary = self.of(name, metric)
        if summary and metric.relative and self._is_ours:
            return summary.value * time.value if (time := self.time(name)) else None
        return summary.value if summary else None

    def all_of(self, name: str) -> dict[Metric, Summary]:
        metrics = map(Metric.named, sorted(self.coverage.benchmarks[name].metrics - {DENOMINATORS[0]}))
        return {metric: summary for metric in metrics if (summary := self.of(name, metric))}

    def _summary(self, name: str, metric: Metric) -> Summary | None:
        if not is_measured(self.run, name):
            return None
        for part in self.run.parts[::-1] if metric.counted else self.run.parts:
            if repetitions := self._logs(part, name, metric):
                counted = part is not self.run
                if counted or metric.is_steady:
                    return _steady(repetitions, metric, counted=counted)
                return self._noisy(repetitions, metric)
        return None

    def _noisy(self, repetitions: Mapping[int, Sequence[float]], metric: Metric) -> Summary:
        summarise = fastest if metric.is_typical_time else median
        logs = {place: summarise(found) for place, found in repetitions.items()}
        levels = clip_lone_outliers(list(logs.values()))
        if len(levels) > 1:
            host = [self._host[place] for place in logs] if metric.follows_host else [0.0] * len(logs)
            error: float | None = error_beside_host(levels, host)
        else:  # only its repetitions hint at how far another process would differ
            (only,) = repetitions.values()
            error = stdev(only) / 2 if len(only) > 2 else None
        sign = metric.sign
        costs = {place: sign * log for place, log in logs.items()}
        erratic = median(map(scatter, repetitions.values()))
        return Summary(metric.value(sign * fmean(levels)), error, erratic, costs, repetitions)

    def _logs(self, part: Run, name: str, metric: Metric) -> dict[int, list[float]]:
        if name not in part.benchmarks:
            return {}
        found, key = {}, metric.name
        is_plain = not (metric.offset or metric.relative or metric.is_part)
        for place, process in enumerate(part.processes):
            if one := process.measurements.get(name):
                values = one.metrics.get(key, ()) if is_plain else self._values(one, metric)
                if values:
                    found[place] = _logarithms(values)
        return found

    def _values(self, measurement: Measurement, metric: Metric) -> Sequence[float]:
        metrics = measurement.metrics
        values = metrics.get(metric.name, (0.0,) if metric.is_part and INSTRUCTIONS.name in metrics else ())
        if values and metric.relative and self._is_ours:
            typical = next((median(metrics[key]) for key in DENOMINATORS if key in metrics), 0)
            values = tuple(value / typical for value in values if typical > 0)
        return [value + metric.offset for value in values]

    @cached_property
    def _host(self) -> list[float]:
        """How slow the host was in each process: the median over the host controls."""
        controls = (
            name for name in self.run.benchmarks if is_host_control(name) and is_measured(self.run, name)
        )
        found = (self._logs(self.run, name, self.time_metric(name)) for name in controls)
        complete = [logs for logs in found if len(logs) == len(self.run.processes)]
        levels = [clip_lone_outliers(list(map(fastest, logs.values()))) for logs in complete]
        centred = [[level - fmean(row) for level in row] for row in levels]
        return list(map(median, zip(*centred, strict=True))) or [0.0] * len(self.run.processes)


def _steady(repetitions: Mapping[int, Sequence[float]], metric: Metric, *, counted: bool) -> Summary:
    """A pool that grows or a neighbour only ever adds to such a value, so the least count holds."""
    sign = metric.sign
    costs = {place: sign * median_low(found) for place, found in repetitions.items()}
    level = min(costs.values()) if counted else median_low(costs.values())
    spread = median_low(abs(sign * log - level) for found in repetitions.values() for log in found)
    return Summary(metric.value(level), None, spread, costs, counted=counted)


def _logarithms(values: Sequence[float]) -> list[float]:
    if min(values) > ZERO and sum(values) < LARGEST:  # none needs to be held within bounds
        return list(map(math.log, values))
    return list(map(logarithm, values))


def is_measured(run: Run, name: str) -> bool:
    return name in run.names and run.worst(name).status is Status.OK
