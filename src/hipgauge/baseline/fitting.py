"""A baseline's figures as arrays for the statistics, and what the fit says about each benchmark."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from hipgauge.baseline.model import Baseline
from hipgauge.baseline.work import learned_unsteadiness
from hipgauge.metric import COUNTS, INSTRUCTIONS, Metric, as_change
from hipgauge.model import is_control, is_host_control
from hipgauge.policy.rules import DEFAULT_FALSE_ALARM_RATE, DEFAULT_WORK_TOLERANCE
from hipgauge.stats.arrays import Floats
from hipgauge.stats.constants import POOLED_SHARE
from hipgauge.stats.prediction import Observations, fit
from hipgauge.stats.variances import sigmas
from hipgauge.summary.work import comparable_count

DEFAULT_TOLERANCE = 0.05


@dataclass(frozen=True, slots=True)
class Expectation:
    """One benchmark's metric on a typical machine. `noise` and `slopes` are in logarithms."""

    metric: Metric
    centre: float
    band: float
    noise: float
    dof: float
    slopes: Mapping[str, float]


def controls_of(baseline: Baseline) -> list[str]:
    return sorted(name for name in baseline.entries if is_control(name) and baseline.current(name))


def rate_per_row(baseline: Baseline, false_alarm_rate: float) -> float:
    """The whole baseline shares the rate, so a row has the same band in a filtered run."""
    tests = sum(1 + entry.gate_p99 for name, entry in baseline.entries.items() if not is_host_control(name))
    return false_alarm_rate * (1 - POOLED_SHARE) / tests


def sample_of(baseline: Baseline, metric: Metric, controls: Sequence[str]) -> tuple[list[str], Observations]:
    """The benchmarks that have this metric, and their costs."""
    names = [
        name
        for name in sorted(baseline.entries)
        if not is_host_control(name) and name not in controls and baseline.current(name, metric.name)
    ]
    shape = len(names), len(baseline.sources)
    values, errors, scatter = np.full((3, *shape), np.nan)
    eras = np.zeros(shape, dtype=np.int64)
    for row, name in enumerate(names):
        for run, figure in baseline.figures(name, metric.name).items():
            values[row, run], eras[row, run] = figure.value, baseline.entries[name].era(run)
            scatter[row, run] = figure.scatter
            errors[row, run] = math.nan if figure.error is None else figure.error
    readings = np.array([_control_levels(baseline, name) for name in controls]).reshape(-1, shape[1])
    host = np.array([is_host_control(name) for name in controls], dtype=bool)
    return names, Observations(np.log(values) * metric.sign, errors, scatter, eras, readings.T, host)


def _control_levels(baseline: Baseline, name: str) -> Floats:
    """A run without this control, or a wild one, counts as an average one."""
    levels = np.full(len(baseline.sources), np.nan)
    for run, figure in baseline.current(name).items():
        levels[run] = math.log(figure.value)
    return np.where(np.isnan(levels), np.nanmean(levels), levels)


def expectations(baseline: Baseline, metric: Metric, controls: Sequence[str]) -> dict[str, Expectation]:
    """Under the default policy, and adjusted for these controls."""
    if metric.is_work:
        return _expected_work(baseline, metric)
    controls = controls if metric.follows_host else ()
    names, sample = sample_of(baseline, metric, controls)
    if not names:
        return {}
    fitted = fit(sample)
    widths = fitted.noise * sigmas(fitted.dof, rate_per_row(baseline, DEFAULT_FALSE_ALARM_RATE))
    return {
        name: Expectation(
            metric,
            centre=metric.value(fitted.reference[row]),
            band=max(as_change(widths[row]), DEFAULT_TOLERANCE),
            noise=math.sqrt(fitted.variance[row]),
            dof=float(dof),
            slopes=dict(zip(controls, fitted.slopes[row].tolist(), strict=True)),
        )
        for row, (name, dof) in enumerate(zip(names, fitted.dof, strict=True))
    }


def _expected_work(baseline: Baseline, metric: Metric) -> dict[str, Expectation]:
    """Only the counts that are judged have a band."""
    found = {}
    for name in baseline.benchmarks if metric in COUNTS else ():
        if figures := baseline.current(name, metric.name):
            centre, width = (
                median(one.value for one in figures.values()),
                learned_unsteadiness(baseline, name, metric),
            )
            found[name] = Expectation(
                metric, centre, max(as_change(width), DEFAULT_WORK_TOLERANCE), width / 3, math.inf, {}
            )
    return found


def work_expectations(baseline: Baseline) -> dict[str, Expectation]:
    """For the count by which this kind of device is judged."""
    count = comparable_count((), baseline.sources[-1].context)
    return _expected_work(baseline, count) or _expected_work(baseline, INSTRUCTIONS)


def judged_expectations(baseline: Baseline) -> dict[str, Expectation]:
    """Each benchmark's, for the metric by which it is judged without a policy."""
    judged = {name: Metric.named(baseline.entries[name].judged_metric) for name in baseline.benchmarks}
    controls = controls_of(baseline)
    found = {
        metric: work_expectations(baseline)
        if metric == INSTRUCTIONS
        else expectations(baseline, metric, controls)
        for metric in set(judged.values())
    }
    return {name: found[metric][name] for name, metric in judged.items() if name in found[metric]}
