"""From repetitions to one level per run, with its standard error. Levels are logarithms.

Plain Python: a comparison of two files is mostly start-up time.
"""

import math
from collections.abc import Sequence
from statistics import fmean

from hipgauge.stats.constants import FEWEST_TO_SINGLE_ONE_OUT, LONE_PROCESS_REACH, STEEPEST_HOST_SLOPE


def fastest(logs: Sequence[float]) -> float:
    """The mean of the fastest two thirds.

    Interference only adds time, so the slowest are left out. A host can flip between two speeds, and a mean
    follows the mix smoothly, where a minimum or a median would jump.
    """
    count = round(2 * len(logs) / 3)
    return math.fsum(sorted(logs)[:count]) / count


def scatter(logs: Sequence[float]) -> float:
    """How erratic repetitions are: the distance from the fastest to the upper quartile."""
    ordered = sorted(logs)
    return ordered[3 * (len(logs) - 1) // 4] - ordered[0]


def clip_lone_outliers(levels: Sequence[float]) -> list[float]:
    """Two that agree stay as they are: they may be a second mode."""
    if len(levels) < FEWEST_TO_SINGLE_ONE_OUT:
        return list(levels)
    ordered = sorted(levels)
    low, high = ordered[1] - LONE_PROCESS_REACH, ordered[-2] + LONE_PROCESS_REACH
    return [low if level < low else high if level > high else level for level in levels]


def error_beside_host(levels: Sequence[float], host: Sequence[float]) -> float:
    """The standard error of the mean of two or more processes' levels.

    `host` is the machine's state in each process. The error leaves out what follows that state, since
    the controls move with it and the adjustment takes it away.
    """
    level, state = fmean(levels), fmean(host)
    pairs = [(x - state, y - level) for x, y in zip(host, levels, strict=True)]
    moved = sum(x * x for x, _ in pairs)
    fitted = len(pairs) >= FEWEST_TO_SINGLE_ONE_OUT and moved > 1e-12
    slope = min(max(sum(x * y for x, y in pairs) / moved, 0), STEEPEST_HOST_SLOPE) if fitted else 0
    return math.sqrt(sum((y - slope * x) ** 2 for x, y in pairs) / (len(pairs) - 1 - fitted) / len(pairs))
