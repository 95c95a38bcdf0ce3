"""The one way from a run to a figure for a benchmark and a metric. Stored baselines depend on it."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from statistics import fmean, median, stdev

from msgspec import Struct, field

from hipgauge.metric import INSTRUCTIONS, LARGEST, ZERO, Metric, logarithm
from hipgauge.model import JUDGED_METRICS, Run, Status, is_host_control
from hipgauge.stats.levels import clip_lone_outliers, error_beside_host, fastest, scatter


class Summary(Struct, frozen=True, gc=False):  # a large baseline holds a million
    value: float
    error: float | None = None
    """Its standard error, as a fraction, where the run can tell."""
    scatter: float = 0.0
    """How erratic its repetitions were in the median process, as a fraction."""
    costs: Mapping[int, float] = field(default_factory=dict)
    """Of each process that has it, by its place in the run. These are not stored."""
    repetitions: Mapping[int, Sequence[float]] = field(default_factory=dict)
    """The logarithms behind each of those, in the order in which they were measured."""


class Summaries:
    """The figures of one run."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._known: dict[tuple[str, Metric], Summary | None] = {}

    def of(self, name: str, metric: Metric) -> Summary | None:
        """None unless the benchmark has this metric, and failed in no process."""
        if (name, metric) not in self._known:
            self._known[name, metric] = self._figure(name, metric)
        return self._known[name, metric]

    def _figure(self, name: str, metric: Metric) -> Summary | None:
        if not (repetitions := self._logs(name, metric)):
            return None
        if metric.is_work and self.run.work:
            # Medians throughout: now and then a count spikes, when a pool grows or a queue wraps.
            costs = {place: median(found) for place, found in repetitions.items()}
            level = median(costs.values())
            spread = median(abs(log - level) for found in repetitions.values() for log in found)
            return Summary(metric.value(level), None, spread, costs)
        summarise = fastest if metric.only_disturbed_upward else median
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

    def time(self, name: str) -> Summary | None:
        return self.of(name, self.time_metric(name))

    def time_metric(self, name: str) -> Metric:
        return usual_metric(name, self.run, reference="p50")

    def counts(self, name: str) -> dict[str, float]:
        """Every count of the benchmark's work, by metric. Empty if it was not counted."""
        counted = self.run.work.benchmarks.get(name, ()) if self.run.work else ()
        metrics = map(Metric.named, sorted({metric for one in counted for metric in one.metrics}))
        found = {m.name: figure.value for m in metrics if m.is_work and (figure := self.of(name, m))}
        return found if INSTRUCTIONS.name in found else {}

    def why_not_counted(self, name: str) -> str:
        counted = self.run.work.benchmarks.get(name, ()) if self.run.work else ()
        return next((one.message for one in counted if one.message), "")

    def _logs(self, name: str, metric: Metric) -> dict[int, list[float]]:
        if not is_measured(self.run, name):
            return {}
        part = self.run.work if metric.is_work and self.run.work else self.run
        found, key, is_part = {}, metric.name, metric.is_part
        for place, process in enumerate(part.processes):
            if one := process.measurements.get(name):
                values = one.metrics.get(key, (0.0,) if is_part and INSTRUCTIONS.name in one.metrics else ())
                if logs := _logarithms(values):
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


def _logarithms(values: Sequence[float]) -> list[float]:
    if values and min(values) > ZERO and sum(values) < LARGEST:  # none needs to be held within bounds
        return list(map(math.log, values))
    return [logarithm(value) for value in values if 0 <= value < math.inf]


def is_measured(run: Run, name: str) -> bool:
    return name in run.names and run.worst(name).status is Status.OK


def usual_metric(name: str, *runs: Run, reference: str | None = None) -> Metric:
    """The best that all these runs have, and the reference too: a median is never set against a mean."""
    found = {run.judged_metric(name) for run in runs if name in run.benchmarks} | {*filter(None, [reference])}
    return Metric.named(max(found, key=JUDGED_METRICS.index, default="real_time"))
