"""What is believed of how a figure follows the controls, before any runs have shown it."""

from collections.abc import Collection, Sequence
from statistics import fmean

from hipgauge.stats.constants import BLIND_SLOPE, BLIND_SLOPE_ERROR, HOST_SLOPE, SLOPE_SPREAD
from hipgauge.stats.estimate import Estimate


def slope_prior(host: Sequence[bool]) -> tuple[list[float], float]:
    """Each control's expected slope, and the spread about that. `host` says which show the host's speed."""
    return [HOST_SLOPE * one for one in host], SLOPE_SPREAD


def expected_effect(moves: Collection[float]) -> Estimate:
    """Of these moves of the host controls, on a figure for which no slope will ever be learned."""
    return Estimate(BLIND_SLOPE * fmean(moves), BLIND_SLOPE_ERROR * abs(fmean(moves)))
