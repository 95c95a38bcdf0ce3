"""Sizes at which time jumps out of line with its neighbours."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from hipgauge.summary.summaries import Summaries
from hipgauge.summary.sweeps import Point, size_sweeps

THRESHOLD = 1.3
"""How many times beyond what size explains a step must be."""


@dataclass(frozen=True, slots=True)
class Cliff:
    sweep: str
    before: Point
    after: Point
    excess: float
    """The time after the step, over the nearest time that would be in line. Below 1 for a drop."""


def find_cliffs(summaries: Summaries) -> list[Cliff]:
    """The cliffs of every sweep, the steepest first."""
    steps = (
        Cliff(sweep, before, after, _excess(points, index))
        for sweep, points in size_sweeps(summaries).items()
        for index, (before, after) in enumerate(pairwise(points))
    )
    found = [step for step in steps if not 1 / THRESHOLD < step.excess < THRESHOLD and _is_clear(step)]
    return sorted(found, key=lambda cliff: -abs(math.log(cliff.excess)))


def _excess(points: Sequence[Point], index: int) -> float:
    """A fixed cost plus a cost per byte never falls with size, and never grows faster than size.

    The slopes on both sides bound the cost per byte more tightly. That exposes a jump among small
    sizes, where the fixed cost is nearly all there is. Each spans a doubling, or it would be noise.
    """
    before, after = points[index : index + 2]
    left = next((point for point in reversed(points) if 2 * point.size <= before.size), None)
    right = next((point for point in points if point.size >= 2 * after.size), None)
    per_byte = before.time / before.size
    if right:
        left_slope = _slope(left, before) if left else right.time / right.size
        per_byte = min(per_byte, max(0, left_slope, _slope(after, right)))
    ceiling = before.time + per_byte * (after.size - before.size)
    return after.time / min(max(after.time, before.time), ceiling)


def _slope(smaller: Point, larger: Point) -> float:
    return (larger.time - smaller.time) / (larger.size - smaller.size)


def _is_clear(step: Cliff) -> bool:
    """Whether the step is out of line even between the two processes that show it least, beyond rounding."""
    before, after = step.before, step.after
    if step.excess < 1:
        return max(after.times) < min(before.times)
    return min(after.times) / max(before.times) > 1.001 * after.time / before.time / step.excess
