"""Many machines at once: which stand apart, and what changed on all of them.

A table has a row for each machine and a column for each series. It holds logarithms, with NaN for a gap.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from hipgauge.stats.arrays import Floats
from hipgauge.stats.constants import (
    FAST_SHARES,
    FLEET_SPREAD,
    MAD_TO_DEVIATION,
    OUTLIER_TAIL_DOFS,
    PAIRED_NOISE,
)
from hipgauge.stats.estimate import Estimate, typical
from hipgauge.stats.variances import moderate


@dataclass(frozen=True, slots=True)
class Deviations:
    usual: Floats
    """For each series."""
    scores: Floats
    """For each machine and series: how many standard deviations it lies above the usual."""
    bars: Sequence[float]
    """The scores that one series, or two on one machine, must pass. By chance, none in the table do."""
    spreads: Floats
    """For each series, the standard deviation of a machine whose own processes agree."""
    is_split: NDArray[np.bool_]
    """The series on which the machines fall into two groups. The fast one sets what is usual."""

    def beyond_doubt(self, scores: Sequence[float]) -> bool:
        """Whether these scores of one machine make it an outlier."""
        return any(score > bar for score, bar in zip(sorted(scores, reverse=True), self.bars, strict=False))


def deviations(
    table: Floats, errors: Floats, false_alarm_rate: float, floor: float | None = None
) -> Deviations:
    """Medians throughout, so that many machines can be slow. Each series needs two values.

    `floor` is the least spread that is believed. By default it is larger for fewer machines.
    """
    count = np.isfinite(table).sum(axis=0)
    rate = false_alarm_rate / count.sum()
    bars = [float(-stdtrit(dof, rate) * math.sqrt(1 - 2 / dof)) for dof in OUTLIER_TAIL_DOFS]
    usual = _ranked(table, (count - 1) // 2)
    own = MAD_TO_DEVIATION * _ranked(np.abs(table - usual), np.where(count > 2, count // 2, 0))
    # From few machines a series can look quiet by luck. So none counts as far quieter than the others, or
    # than its own processes.
    least = np.maximum(_ranked(errors, (count - 1) // 2), floor or FLEET_SPREAD / count)

    fast, gap, within = np.zeros_like(own), np.zeros_like(own), own.copy()
    for column in np.flatnonzero(
        np.nanmax(np.diff(np.sort(table, axis=0), axis=0), axis=0) > bars[-1] * least
    ):
        values = table[np.isfinite(table[:, column]), column]
        fast[column], gap[column], within[column] = _two_groups(values)
    alike = np.maximum(np.maximum(within, least), np.median(np.minimum(own, within)))
    is_split = gap > bars[-1] * alike * count / np.maximum(count - 2, 1)
    usual, own = np.where(is_split, fast, usual), np.where(is_split, within, own)

    spreads = np.maximum(np.maximum(own, least), np.median(own) / 2) * count / (count - 1)
    doubted = np.maximum(np.maximum(errors, np.nanmedian(errors, axis=0)) * count / (count - 1), spreads)
    return Deviations(usual, (table - usual) / doubted, bars, spreads, is_split)


def _two_groups(values: Floats) -> tuple[float, float, float]:
    """For the widest gap with two or more on either side: the lower level, the gap, and the spread within."""
    ordered, below = np.sort(values), np.arange(1, len(values))
    gaps, share = np.diff(ordered), below / len(values)
    large_enough = (share >= FAST_SHARES[0]) | ((share >= FAST_SHARES[1]) & (gaps >= math.log(2)))
    gaps = np.where(large_enough & (below > 1) & (below < len(values) - 1), gaps, 0)
    if not gaps.any():
        return math.nan, 0.0, math.inf
    groups = np.split(ordered, [gaps.argmax() + 1])
    distances = np.concatenate([np.abs(group - np.median(group)) for group in groups])
    return (
        float(np.median(groups[0])),
        float(gaps.max()),
        MAD_TO_DEVIATION * float(np.quantile(distances, 0.6)),
    )


def common_changes(differences: Floats, errors: Floats) -> list[Estimate]:
    """Each series' typical difference, with an error that the others steady. Each needs a value or more."""
    counts = np.isfinite(differences).sum(axis=0)
    found = [typical(column[np.isfinite(column)].tolist()) for column in differences.T]
    dof, error = np.where(counts > 1, np.reshape([(one.dof, one.error) for one in found], (-1, 2)).T, 0)
    variances, weight = moderate(dof * error**2 * counts, dof, np.nanmean(errors**2, axis=0), PAIRED_NOISE**2)
    return list(map(Estimate, (one.value for one in found), np.sqrt(variances / counts), dof + weight))


def _ranked(table: Floats, ranks: NDArray[np.intp]) -> Floats:
    """From each column, the value of the given rank."""
    return np.asarray(np.take_along_axis(np.sort(table, axis=0), ranks[None], axis=0)[0])
