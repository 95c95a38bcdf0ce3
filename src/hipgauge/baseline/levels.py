"""Which of a baseline's runs set each benchmark's level: those since its last step, short of the outliers.

A change that was learned as noise would widen the limit, and hide the next one.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from hipgauge.baseline.fitting import control_levels, controls_of, rate_per_benchmark, sample_of
from hipgauge.baseline.model import Baseline
from hipgauge.errors import CannotVouchError
from hipgauge.judge.options import BETWEEN_MACHINES
from hipgauge.metric import INSTRUCTIONS, Metric
from hipgauge.model import is_host_control
from hipgauge.policy.rules import DEFAULT_FALSE_ALARM_RATE
from hipgauge.stats import constants as k
from hipgauge.stats.arrays import Floats
from hipgauge.stats.jumps import Stretches, calm_noise, stretches
from hipgauge.stats.level_model import RunSeries
from hipgauge.stats.outlying_runs import find_outliers
from hipgauge.stats.suite_changes import Suite, fit_suite
from hipgauge.summary.grid import Key


def with_levels(baseline: Baseline, *, find_steps: bool = True) -> Baseline:
    """Outliers are chosen afresh, since later runs may show that one began a new level."""
    if not baseline.benchmarks:
        raise CannotVouchError("no benchmark has a measurement to learn from")
    baseline = _without_marks(baseline)
    if find_steps:
        baseline = _marked(baseline, "steps", _plain_steps(baseline))
        baseline = _marked(baseline, "steps", _proven_steps(baseline))
    baseline = _with_outliers(baseline)
    return _marked(baseline, "outliers", _strays(baseline))


def _without_marks(baseline: Baseline) -> Baseline:
    """What came before a step can no longer be tested, and keeps its mark."""
    entries = {
        name: replace(entry, outliers=tuple(run for run in entry.outliers if entry.era(run) > 0))
        for name, entry in baseline.entries.items()
    }
    stepped = sorted(max(entries[name].steps, default=0) for name in baseline.benchmarks)
    sources = (
        structs.replace(source, is_outlier=source.is_outlier and run < stepped[len(stepped) // 2])
        for run, source in enumerate(baseline.sources)
    )
    return replace(baseline, sources=tuple(sources), entries=entries)


def _marked(baseline: Baseline, field: str, marks: Iterator[tuple[str, int]]) -> Baseline:
    entries = dict(baseline.entries)
    for name, run in list(marks):
        runs = tuple(sorted({*getattr(entries[name], field), run}))
        entries[name] = replace(entries[name], **{field: runs})  # type: ignore[arg-type]
    return replace(baseline, entries=entries)


def _tolerance(metric: Metric) -> float:
    return math.log1p(metric.tolerance or BETWEEN_MACHINES)


def _moving_series(baseline: Baseline) -> Iterator[tuple[Key, Floats, float]]:
    """The judged metrics that vary at their current level, with each run's cost and a run's usual error."""
    for name in baseline.benchmarks:
        entry = baseline.entries[name]
        for metric in map(Metric.named, entry.metrics):
            if not (metric.judged or metric.name == entry.main_metric):
                continue
            level = baseline.current(name, metric.name)
            kinds = baseline.kinds(metric)
            costs = {
                run: metric.cost(one.value) for run, one in level.items() if kinds[run] == kinds[max(level)]
            }
            if costs and max(costs.values()) - min(costs.values()) > _tolerance(metric):
                series = np.full(len(baseline.sources), np.nan)
                series[list(costs)] = list(costs.values())
                yield Key(name, metric), series, float(np.median([one.error or 0 for one in level.values()]))


def _controls(baseline: Baseline) -> tuple[Floats, Sequence[bool]]:
    names = controls_of(baseline)
    levels = control_levels(baseline, names)
    return levels - levels.mean(axis=0), list(map(is_host_control, names))


def _proven_steps(baseline: Baseline) -> Iterator[tuple[str, int]]:
    """As `trend` finds them. After a drift, the last few runs set the level."""
    controls, host = _controls(baseline)
    by_kind = defaultdict(list)
    for key, costs, error in _moving_series(baseline):
        if np.isfinite(costs).sum() >= 2 * k.MIN_RUNS:
            beside = (controls, (), host) if key.metric.follows_host else (controls[:, :0],)
            by_kind[key.metric.follows_host].append((key, RunSeries(costs, *beside), error))
    for found in by_kind.values():
        keys, series, errors = zip(*found, strict=True)
        tolerances = [_tolerance(key.metric) for key in keys]
        fits = fit_suite(Suite(series, errors, tolerances, [], np.zeros(len(controls))), k.LEARNED_STEP_RATE)
        for key, fit in zip(keys, fits, strict=True):
            yield from ((key.name, max(move.first, move.last + 1 - k.MIN_RUNS)) for move in fit.changes)


class _Jumps(NamedTuple):
    key: Key
    runs: Sequence[int]
    """The baseline's index for each place in the series."""
    found: Stretches
    last: float
    """The size of the last jump."""

    @property
    def ends_in_doubt(self) -> bool:
        """Its last level is too short to believe: a worsening that nobody has accepted, or one good run."""
        if len(self.found.levels) == 1:
            return False
        before, after = map(len, self.found.levels[-2:])
        if self.last > 0:
            return after < k.MIN_RUNS and after <= before
        is_main = self.key.metric == INSTRUCTIONS or not self.key.metric.is_steady
        return after == 1 < before and not (is_main and self.last < -k.LONE_GAIN)


def _typical_noise(baseline: Baseline) -> float:
    """Of the benchmarks' times, from one run to the next."""
    noises = []
    for name in baseline.benchmarks:
        metric = Metric.named(baseline.entries[name].main_metric)
        if metric.follows_host:
            costs = [metric.cost(one.value) for one in baseline.current(name, metric.name).values()]
            noises.append(calm_noise(np.array(costs)))
    return float(np.median(noises)) if noises else 0.0


def _jumps(baseline: Baseline) -> Iterator[_Jumps]:
    """A series is noisier than the suite only if it keeps coming back, as to a second mode."""
    controls, typical = _controls(baseline)[0], _typical_noise(baseline)
    for key, series, error in _moving_series(baseline):
        runs, metric = np.flatnonzero(np.isfinite(series)).tolist(), key.metric
        costs, beside = series[runs], controls[runs] if metric.follows_host else controls[runs, :0]
        least = k.ODD_TOLERANCES * _tolerance(metric) if metric.is_steady else k.PLAIN_JUMP
        noise = max(error, typical if metric.follows_host else 0)
        found = stretches(costs, beside, noise, least)
        if found.returns(costs, least) > 1:
            found = stretches(costs, beside, max(noise, calm_noise(costs)), least)
        if len(found.excursions) > 1:
            found = found._replace(excursions=())
        yield _Jumps(key, runs, found, found.last_jump(costs))


def _plain_steps(baseline: Baseline) -> Iterator[tuple[str, int]]:
    """One run that is better in two metrics at once is no accident."""
    found = list(_jumps(baseline))
    gains = Counter((one.key.name, one.runs[one.found.levels[-1][0]]) for one in found if one.last < 0)
    yield from (step for step, metrics in gains.items() if metrics > 1)
    for one in found:
        levels = one.found.levels[1 : -1 if one.ends_in_doubt else None]
        yield from ((one.key.name, one.runs[level[0]]) for level in levels)


def _strays(baseline: Baseline) -> Iterator[tuple[str, int]]:
    for one in _jumps(baseline):
        last = one.found.levels[-1] if one.ends_in_doubt else ()
        yield from (
            (one.key.name, one.runs[place]) for places in (*one.found.excursions, last) for place in places
        )


def _with_outliers(baseline: Baseline) -> Baseline:
    medians = all(baseline.entries[name].main_metric != "real_time" for name in baseline.benchmarks)
    names, sample = sample_of(
        baseline, Metric.named("p50" if medians else "real_time"), controls_of(baseline)
    )
    if not names:
        return baseline
    rate = rate_per_benchmark(baseline, DEFAULT_FALSE_ALARM_RATE)
    run, cells = find_outliers(sample, rate, math.log1p(BETWEEN_MACHINES))
    sources = list(baseline.sources)
    if run is not None:
        sources[run] = structs.replace(sources[run], is_outlier=True)
    marks = ((names[row], int(column)) for row, column in zip(*cells.nonzero(), strict=True))
    return _marked(replace(baseline, sources=tuple(sources)), "outliers", marks)
