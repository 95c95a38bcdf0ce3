"""A series of paired differences that may end as soon as it is precise enough.

The stopping rule sees the spread and never the estimate, so looking after every pair cannot fish for a
change. It can still stop on a spread that is low by luck. Two things make up for that: the first two
thirds of the series must be precise enough too, and the interval is a tenth wider.
"""

from collections.abc import Sequence
from dataclasses import replace

from hipgauge.stats.constants import FEWEST_PAIRS, STOPPING_ALLOWANCE
from hipgauge.stats.estimate import Estimate, typical


def paired_change(differences: Sequence[float]) -> Estimate:
    """The typical difference. Its interval holds whether or not `precise_enough` ended the series."""
    estimate = typical(differences)
    may_have_stopped = len(differences) >= FEWEST_PAIRS
    return replace(estimate, error=estimate.error * STOPPING_ALLOWANCE) if may_have_stopped else estimate


def precise_enough(differences: Sequence[float], margin: float) -> bool:
    if len(differences) < FEWEST_PAIRS:
        return False
    earlier = differences[: len(differences) * 2 // 3]
    return typical(earlier).margin <= margin and paired_change(differences).margin <= margin
