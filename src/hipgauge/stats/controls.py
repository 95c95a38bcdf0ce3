"""What is believed of how a figure follows the controls, before any runs have shown it."""

import math
from collections.abc import Collection, Sequence
from statistics import fmean

from hipgauge.stats.constants import HOST_SLOPE, SLOPE_SPREAD
from hipgauge.stats.estimate import Estimate


def slope_prior(host: Sequence[bool]) -> tuple[list[float], float]:
    """Each control's expected slope, and the spread about that. `host` says which show the host's speed."""
    return [HOST_SLOPE * one for one in host], SLOPE_SPREAD


def expected_effect(moves: Collection[float]) -> Estimate:
    """Of these moves of the host controls. They move together, so their slopes' errors do not add up."""
    slopes, spread = slope_prior([True] * len(moves))
    effect = sum(slope * move for slope, move in zip(slopes, moves, strict=True))
    return Estimate(effect, spread * math.sqrt(fmean(move**2 for move in moves)))
