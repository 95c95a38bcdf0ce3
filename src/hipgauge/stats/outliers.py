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
from hipgauge.stats.constants import FLEET_SPREAD, OUTLIER_TAIL_DOFS, PAIRED_NOISE
from hipgauge.stats.estimate import Estimate, typical
from hipgauge.stats.variances import moderate

_MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True, slots=True)
class Deviations:
    usual: Floats
    """For each series."""
    scores: Floats
    """For each machine and series: how many standard deviations it lies above the usual."""
    bars: Sequence[float]
    """The scores that one series, or two on one machine, must pass. By chance, none in the table do."""

    def beyond_doubt(self, scores: Sequence[float]) -> bool:
        """Whether these scores of one machine make it an outlier."""
        return any(score > bar for score, bar in zip(sorted(scores, reverse=True), self.bars, strict=False))


def deviations(table: Floats, errors: Floats, false_alarm_rate: float) -> Deviations:
    """Medians throughout, so that nearly half of the machines can be slow. Each series needs two values."""
    count = np.isfinite(table).sum(axis=0)
    usual = _ranked(table, (count - 1) // 2)
    deviation = _ranked(np.abs(table - usual), np.where(count > 2, count // 2, 0))
    own = _MAD_TO_DEVIATION * deviation
    # From few machines a series can look quiet by luck. So none counts as far quieter than the others, or
    # than its own processes.
    least = np.maximum(np.maximum(np.median(own) / 2, np.nanmedian(errors, axis=0)), FLEET_SPREAD / count)
    spread = np.maximum(np.maximum(own, least), errors) * count / (count - 1)
    rate = false_alarm_rate / count.sum()
    bars = [float(-stdtrit(dof, rate) * math.sqrt(1 - 2 / dof)) for dof in OUTLIER_TAIL_DOFS]
    return Deviations(usual, (table - usual) / spread, bars)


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
