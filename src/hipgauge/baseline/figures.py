"""A run boiled down to one figure per benchmark, the same way for learning and for judging."""

import math
from collections.abc import Iterable, Sequence
from statistics import median, stdev

import numpy as np

from hipgauge.baseline.model import LARGEST, SMALLEST, Figure
from hipgauge.model import TIME_METRICS, Measurement, Run, Status, is_host_control
from hipgauge.stats.levels import Floats, fastest, level_and_error, scatter, tame


def is_measured(run: Run, name: str) -> bool:
    return name in run.benchmarks and run.worst(name).status is Status.OK


def figures_of(run: Run, names: Iterable[str], metric: str) -> dict[str, Figure]:
    """The figures of those benchmarks that have this metric and failed in no process."""
    logs = {
        name: [_logs(process.measurements.get(name), metric) for process in run.processes]
        for name in names
        if is_measured(run, name)
    }
    logs = {name: processes for name, processes in logs.items() if any(processes)}
    if not logs:
        return {}
    levels, errors = level_and_error(tame(_by_process(logs.values(), metric)), _host_state(run))
    return {
        name: Figure(
            math.exp(level),
            error if math.isfinite(error) else _lone_error(processes),
            median(scatter(logs) for logs in processes if logs),
        )
        for (name, processes), level, error in zip(
            logs.items(), levels.tolist(), errors.tolist(), strict=True
        )
    }


def _logs(measurement: Measurement | None, metric: str) -> list[float]:
    values = measurement.metrics.get(metric, ()) if measurement else ()
    return [math.log(min(max(value, SMALLEST), LARGEST)) for value in values if 0 <= value < math.inf]


def _by_process(rows: Iterable[Sequence[list[float]]], metric: str) -> Floats:
    # A tail or a counter has no "undisturbed" side to prefer.
    summarise = fastest if metric in TIME_METRICS and metric != "p99" else median
    return np.array([[summarise(logs) if logs else math.nan for logs in row] for row in rows])


def _lone_error(processes: Sequence[list[float]]) -> float | None:
    """With one process, only its repetitions hint at how far another would differ."""
    repetitions = max(processes, key=len)
    return stdev(repetitions) / 2 if len(repetitions) > 2 else None


def _host_state(run: Run) -> Floats:
    """How slow the host was in each process: the median over the host controls."""
    controls = [name for name in run.benchmarks if is_host_control(name) and is_measured(run, name)]
    rows = [
        [_logs(p.measurements.get(name), run.judged_metric(name)) for p in run.processes] for name in controls
    ]
    if not (rows := [row for row in rows if all(row)]):
        return np.zeros(len(run.processes))
    levels = tame(_by_process(rows, "p50"))
    return np.asarray(np.median(levels - levels.mean(axis=1, keepdims=True), axis=0))
