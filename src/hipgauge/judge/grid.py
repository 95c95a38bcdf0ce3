"""What of a table of runs is judged, for the commands that look at many runs."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from hipgauge.fingerprint import Context
from hipgauge.judge.evidence import unlike
from hipgauge.judge.options import Options
from hipgauge.metric import INSTRUCTIONS, TAIL, Metric
from hipgauge.model import MAIN_METRICS
from hipgauge.stats.arrays import Floats
from hipgauge.summary.coverage import Coverage, Measured
from hipgauge.summary.grid import Grid, Key
from hipgauge.verdict import Details


def comparable(grid: Grid, contexts: Sequence[Context], reference: Context, options: Options) -> Grid:
    """The columns to judge, without the values of runs that differ from `reference` in what moves them."""
    metrics = {key.metric for key in grid.keys if key.metric.depends_on or key.metric.since}
    differing = {metric: [bool(unlike(metric, one, reference)) for one in contexts] for metric in metrics}
    alike = [False] * len(contexts)
    cells = np.array([differing.get(key.metric, alike) for key in grid.keys], bool).T.reshape(
        grid.costs.shape
    )
    cells = cells & np.isfinite(grid.costs)
    keys, hidden = set(grid.keys), np.asarray(cells.any(axis=0)).tolist()
    stand_ins = {
        Key(key.name, Metric.named(key.metric.fallback))
        for key, h in zip(grid.keys, hidden, strict=True)
        if h
    }

    def is_judged(key: Key) -> bool:
        chosen = options.chosen(key.name)
        if key.metric.name in MAIN_METRICS and key.metric != chosen:
            return not (chosen and Key(key.name, chosen) in keys)
        return key.metric.judged or key.metric in (TAIL, chosen) or key in stand_ins

    wanted = np.fromiter((options.includes(key.name) and is_judged(key) for key in grid.keys), bool)
    return grid.without(cells | ~wanted)


def tolerances(grid: Grid, options: Options, default: float) -> Floats:
    """For each column, from its usual value."""
    usual = np.nanmedian(grid.costs, axis=0).tolist()
    return np.array(
        [
            options.tolerated(*key, key.metric.value(cost), default)
            for key, cost in zip(grid.keys, usual, strict=True)
        ]
    )


def coverage_of(keys: Iterable[Key], revisions: Mapping[str, float]) -> Coverage:
    """Of a run, or a reference, that has these values."""
    metrics: dict[str, set[str]] = {}
    for name, metric in keys:
        metrics.setdefault(name, set()).add(metric.name)
    benchmarks = {
        name: Measured(frozenset(own), next((m for m in MAIN_METRICS if m in own), ""), int(revisions[name]))
        for name, own in metrics.items()
    }
    counted = any(INSTRUCTIONS.name in own for own in metrics.values())
    return Coverage(benchmarks, any(measured.main for measured in benchmarks.values()), counted)


def details_of(grid: Grid, columns: Iterable[int], old: Floats, new: Floats) -> Details:
    """A benchmark's values, from two rows of costs."""
    metrics = ((grid.keys[column].metric, float(old[column]), float(new[column])) for column in columns)
    return {
        m.name: (m.value(before), m.value(now)) for m, before, now in metrics if np.isfinite(before + now)
    }
