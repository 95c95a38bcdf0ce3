"""A baseline's values as arrays for the statistics, and what the fit says about each benchmark."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median_low

import numpy as np

from hipgauge.baseline.model import Baseline
from hipgauge.judge.evidence import unlike
from hipgauge.judge.options import BETWEEN_MACHINES
from hipgauge.metric import Metric, as_change
from hipgauge.model import is_control, is_host_control
from hipgauge.policy.rules import DEFAULT_FALSE_ALARM_RATE
from hipgauge.stats.arrays import Floats
from hipgauge.stats.constants import POOLED_SHARE
from hipgauge.stats.prediction import Observations, fit
from hipgauge.stats.variances import sigmas
from hipgauge.summary.grid import costs_of


@dataclass(frozen=True, slots=True)
class Expectation:
    """One benchmark's metric on a typical machine. `noise` and `slopes` are in logarithms."""

    metric: Metric
    centre: float
    limit: float
    noise: float = 0.0
    dof: float = math.inf
    slopes: Mapping[str, float] | None = None


def controls_of(baseline: Baseline) -> list[str]:
    return sorted(name for name in baseline.entries if is_control(name) and baseline.current(name))


def rate_per_benchmark(baseline: Baseline, false_alarm_rate: float) -> float:
    """The whole baseline shares the rate, so a benchmark has the same limit in a filtered run."""
    tests = sum(1 + entry.gate_p99 for name, entry in baseline.entries.items() if not is_host_control(name))
    return false_alarm_rate * (1 - POOLED_SHARE) / tests


def sample_of(baseline: Baseline, metric: Metric, controls: Sequence[str]) -> tuple[list[str], Observations]:
    """The benchmarks that have this metric, and their costs."""
    found = {
        name: values
        for name in sorted(baseline.entries)
        if not is_host_control(name)
        and name not in controls
        and (values := baseline.values(name, metric.name))
    }
    shape = len(found), len(baseline.sources)
    levels, errors, scatter = np.full((3, *shape), np.nan)
    eras = np.zeros(shape, dtype=np.int64)
    for row, (name, values) in enumerate(found.items()):
        entry = baseline.entries[name]
        latest = entry.era(max(values))
        for run, summary in values.items():
            levels[row, run], eras[row, run] = summary.value, entry.era(run) - latest
            scatter[row, run] = summary.scatter
            errors[row, run] = math.nan if summary.error is None else summary.error
    host = np.array([is_host_control(name) for name in controls], dtype=bool)
    costs = costs_of(levels, [metric])
    return list(found), Observations(costs, errors, scatter, eras, control_levels(baseline, controls), host)


def control_levels(baseline: Baseline, names: Sequence[str]) -> Floats:
    """A row for each run. One without a control, or an outlier, counts as an average one."""
    levels = np.full((len(baseline.sources), len(names)), np.nan)
    for column, name in enumerate(names):
        for run, summary in baseline.current(name).items():
            levels[run, column] = math.log(summary.value)
    return np.where(np.isnan(levels), np.nanmean(levels, axis=0), levels)


def expectations(baseline: Baseline, metric: Metric, controls: Sequence[str]) -> dict[str, Expectation]:
    """Under the default policy, and adjusted for these controls."""
    if metric.is_steady:
        return _steady_expectations(baseline, metric)
    controls = controls if metric.follows_host else ()
    names, sample = sample_of(baseline, metric, controls)
    if not names:
        return {}
    fitted = fit(sample)
    widths = fitted.noise * sigmas(fitted.dof, rate_per_benchmark(baseline, DEFAULT_FALSE_ALARM_RATE))
    return {
        name: Expectation(
            metric,
            centre=metric.value(fitted.reference[row]),
            limit=max(as_change(widths[row]), BETWEEN_MACHINES),
            noise=math.sqrt(fitted.variance[row]),
            dof=float(dof),
            slopes=dict(zip(controls, fitted.slopes[row].tolist(), strict=True)),
        )
        for row, (name, dof) in enumerate(zip(names, fitted.dof, strict=True))
    }


def _steady_expectations(baseline: Baseline, metric: Metric) -> dict[str, Expectation]:
    """A metric that only explains has no limit."""
    found = {}
    for name in baseline.benchmarks if metric.judged or metric.nanoseconds else ():
        if level := baseline.current(name, metric.name):
            limit = max(as_change(baseline.unsteadiness(name, metric)), metric.tolerance or 0)
            found[name] = Expectation(metric, median_low(one.value for one in level.values()), limit)
    return found


def judged_expectations(baseline: Baseline) -> dict[str, list[Expectation]]:
    """For each benchmark, those of the metrics that are judged without a policy. Its main one comes first."""
    coverage, controls = baseline.reference.coverage, controls_of(baseline)
    latest = baseline.sources[-1].context

    def as_judged(metric: Metric) -> Metric:
        stands_aside = metric.fallback and unlike(metric, latest, latest)
        return Metric.named(metric.fallback) if stands_aside else metric

    judged = {
        name: dict.fromkeys(
            map(
                as_judged,
                [Metric.named(baseline.entries[name].main_metric), *coverage.benchmarks[name].judged],
            )
        )
        for name in baseline.benchmarks
    }
    found = {metric: expectations(baseline, metric, controls) for metric in set().union(*judged.values())}
    own = ((name, [found[m][name] for m in metrics if name in found[m]]) for name, metrics in judged.items())
    return {name: expected for name, expected in own if expected}
