"""A series of paired differences that may end as soon as it is precise enough.

The stopping rule sees the spread and never the estimate, so looking after every pair cannot fish for a
change. It can still stop on a spread that is low by luck. Two things make up for that: the first two
thirds of the series must be precise enough too, and the interval is a tenth wider.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from enum import IntEnum
from statistics import median
from typing import NamedTuple

from hipgauge.stats import constants as k
from hipgauge.stats.estimate import Estimate, typical


class Pairs(NamedTuple):
    differences: Sequence[float]
    """New cost less old cost."""
    new_first: Sequence[bool] = ()
    """Whether the new side's process started first. Empty if that is unknown."""

    def first(self, count: int) -> "Pairs":
        return Pairs(self.differences[:count], self.new_first[:count])


def paired_change(pairs: Pairs) -> Estimate:
    """The typical difference. Its interval holds whether or not `precise_enough` ended the series."""
    estimate = _apart_from_order(pairs)
    may_have_stopped = len(pairs.differences) >= k.FEWEST_PAIRS
    return replace(estimate, error=estimate.error * k.STOPPING_ALLOWANCE) if may_have_stopped else estimate


def precise_enough(pairs: Pairs, margin: float) -> bool:
    count = len(pairs.differences)
    if count < k.FEWEST_PAIRS:
        return count >= k.FEWEST_TO_SINGLE_ONE_OUT and paired_change(pairs).margin <= k.NO_SPREAD * margin
    earlier = pairs.first(count * 2 // 3)
    return _apart_from_order(earlier).margin <= margin and paired_change(pairs).margin <= margin


class Doubt(IntEnum):
    NONE = 0
    TOO_WIDE = 1
    """A change beyond the tolerance is not ruled out."""
    SUSPECT = 2
    """There is a sign of one, which fresh pairs must confirm."""


def doubt(pairs: Pairs, tolerance: float, *, suspected: bool = False) -> Doubt:
    """A series that looks changed stays in doubt until it is long, so a lucky start never ends it as one."""
    change = paired_change(pairs)
    if abs(change.value) + change.margin <= tolerance:
        return Doubt.NONE
    if len(pairs.differences) < k.FEWEST_PAIRS:
        return Doubt.SUSPECT if suspected or abs(change.value) > tolerance else Doubt.TOO_WIDE
    return Doubt.TOO_WIDE if abs(change.value) - change.margin <= tolerance else Doubt.NONE


def _apart_from_order(pairs: Pairs) -> Estimate:
    """Starting first makes a process faster or slower by a steady amount, which is no noise."""
    count, firsts = len(pairs.differences), sum(pairs.new_first)
    if min(firsts, count - firsts) < k.FEWEST_IN_EACH_ORDER:
        return typical(pairs.differences)
    each = list(zip(pairs.differences, pairs.new_first, strict=True))
    effect = (median(d for d, first in each if first) - median(d for d, first in each if not first)) / 2
    rest = typical([d - effect if first else d + effect for d, first in each])
    # Fitting the effect takes a degree of freedom, and its own error counts where one order is the commoner.
    imbalance = count**2 / (4 * firsts * (count - firsts))
    return Estimate(rest.value, rest.error * math.sqrt(imbalance * rest.dof / (rest.dof - 1)), rest.dof - 1)
