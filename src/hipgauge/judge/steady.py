"""The estimator for metrics that repeat, such as counts. No curve fits their noise, so it uses ranges."""

import math
from collections.abc import Iterable, Sequence
from statistics import median_low

from hipgauge.metric import WORK_TOLERANCE, Metric
from hipgauge.stats import constants as k
from hipgauge.summary.summaries import Summary
from hipgauge.verdict import Change


def unsteadiness(metric: Metric, levels: Iterable[Sequence[Summary]]) -> float:
    """How far an unchanged value may lie from its median, as a cost. Each level holds runs of like code.

    This allows for the furthest run, and for the range of the usual ones again. One run alone that lies far
    from the rest is no noise, and teaches nothing.
    """
    tolerance = math.log1p(metric.tolerance or WORK_TOLERANCE)
    widths = [0.0]
    for runs in levels:
        middle = median_low(costs := [metric.cost(run.value) for run in runs])
        distances = sorted((cost - middle for cost in costs), key=abs)
        usual = [distance for distance in distances if abs(distance) <= k.ODD_TOLERANCES * tolerance]
        *others, furthest = usual if len(usual) == len(distances) - 1 else distances
        if others := others[: len(usual)]:
            widths.append(abs(furthest) + max(max(others) - min(others), tolerance / 2))
        widths.append(k.COUNT_SCATTERS * median_low(run.scatter for run in runs))
    return max(widths)


def steady_change(metric: Metric, old: float, new: float, tolerance: float, learned: float = 0.0) -> Change:
    """`learned` is the old value's unsteadiness."""
    size, limit = metric.cost(new) - metric.cost(old), max(tolerance, learned)
    return Change(
        metric=metric,
        old=old,
        new=new,
        size=size,
        tolerance=tolerance,
        limit=limit,
        significant=abs(size) > limit + 1e-9,  # a count may lie exactly on its limit
        reach=limit if old or metric.offset or not metric.counted else math.inf,
    )
