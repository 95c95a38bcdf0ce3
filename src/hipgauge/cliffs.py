"""Sizes at which time jumps out of line with its neighbours."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from hipgauge.model import Run
from hipgauge.sweeps import Point, size_sweeps

THRESHOLD = 1.3
"""How many times beyond what size explains a step must be."""


@dataclass(frozen=True, slots=True)
class Cliff:
    sweep: str
    before: Point
    after: Point
    excess: float
    """The time after the step, over the nearest time that would be in line. Below 1 for a drop."""


def find_cliffs(run: Run) -> list[Cliff]:
    """The cliffs of every sweep, the steepest first."""
    steps = (
        Cliff(sweep, before, after, _excess(points, index))
        for sweep, points in size_sweeps(run).items()
        for index, (before, after) in enumerate(pairwise(points))
    )
    found = [step for step in steps if not 1 / THRESHOLD < step.excess < THRESHOLD and _is_clear(step)]
    return sorted(found, key=lambda cliff: -abs(math.log(cliff.excess)))


def _excess(points: Sequence[Point], index: int) -> float:
    """A fixed cost plus a cost per byte never falls with size, and never grows faster than size.

    The neighbouring steps and a much larger size bound the cost per byte more tightly. That exposes a
    jump among small sizes, where the fixed cost is nearly all there is.
    """
    before, after = points[index : index + 2]
    per_byte = before.time / before.size
    if far := next((point for point in points if point.size >= 4 * after.size), None):
        neighbours = [*pairwise(points[max(0, index - 1) : index + 1]), (after, points[index + 2])]
        slopes = [(b.time - a.time) / (b.size - a.size) for a, b in neighbours if b.size > a.size]
        per_byte = min(per_byte, max([far.time / far.size, *slopes]))
    ceiling = before.time + per_byte * (after.size - before.size)
    return after.time / min(max(after.time, before.time), ceiling)


def _is_clear(step: Cliff) -> bool:
    """Whether the step is out of line even between the two processes that show it least."""
    before, after = step.before, step.after
    if step.excess < 1:
        return max(after.times) < min(before.times)
    return min(after.times) / max(before.times) > after.time / before.time / step.excess
