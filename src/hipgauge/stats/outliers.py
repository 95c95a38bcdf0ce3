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
from hipgauge.stats.estimate import Estimate, typical

ASSUMED_SPREAD = 0.07
"""Divided by the number of machines, the least spread between them that is believed."""
ASSUMED_PAIRED_NOISE = 0.05
"""Between two runs on one machine, until more pairs say otherwise."""

_MAD_TO_DEVIATION = 1.4826
_PRIOR_DOF = 4
_TAIL_DOFS = (5, 12)
"""Timings have heavy tails. A lone slow figure is held to the heavier of these, and two to the lighter."""


@dataclass(frozen=True, slots=True)
class Standing:
    usual: Floats
    """For each series."""
    scores: Floats
    """For each machine and series: how many standard deviations it lies above the usual."""
    bars: Sequence[float]
    """The scores that one series, or two on one machine, must pass. By chance, none in the table do."""

    def beyond_doubt(self, scores: Sequence[float]) -> bool:
        """Whether these scores of one machine make it an outlier."""
        return any(score > bar for score, bar in zip(sorted(scores, reverse=True), self.bars, strict=False))


def standing(table: Floats, errors: Floats, false_alarm_rate: float) -> Standing:
    """Medians throughout, so that nearly half of the machines can be slow. Each series needs two values."""
    count = np.isfinite(table).sum(axis=0)
    usual = _ranked(table, (count - 1) // 2)
    deviation = _ranked(np.abs(table - usual), np.where(count > 2, count // 2, 0))
    own = _MAD_TO_DEVIATION * deviation
    # From few machines a series can look quiet by luck. So none counts as far quieter than the others, or
    # than its own processes.
    least = np.maximum(np.maximum(np.median(own) / 2, np.nanmedian(errors, axis=0)), ASSUMED_SPREAD / count)
    spread = np.maximum(np.maximum(own, least), errors) * count / (count - 1)
    rate = false_alarm_rate / count.sum()
    bars = [float(-stdtrit(dof, rate) * math.sqrt(1 - 2 / dof)) for dof in _TAIL_DOFS]
    return Standing(usual, (table - usual) / spread, bars)


def common_changes(differences: Floats, errors: Floats) -> list[Estimate]:
    """Each series' typical difference. Each needs a value or more.

    A few pairs say little about their own scatter, so it is pulled toward that of the other series.
    """
    columns = [column[np.isfinite(column)].tolist() for column in differences.T]
    estimates = [typical(column) for column in columns]
    scatters = [one.error**2 * len(column) for one, column in zip(estimates, columns, strict=True)]
    known = [scatter for scatter in scatters if math.isfinite(scatter)]
    shared = float(np.median(known)) if known else ASSUMED_PAIRED_NOISE**2
    steadied = []
    for one, column, scatter, error in zip(estimates, columns, scatters, errors.T, strict=True):
        dof, squares = (one.dof, one.dof * scatter) if len(column) > 1 else (0, 0.0)
        prior = max(shared, float(np.nanmean(error**2)))
        variance = (squares + _PRIOR_DOF * prior) / (dof + _PRIOR_DOF)
        steadied.append(Estimate(one.value, math.sqrt(variance / len(column)), dof + _PRIOR_DOF))
    return steadied


def _ranked(table: Floats, ranks: NDArray[np.intp]) -> Floats:
    """From each column, the value of the given rank."""
    return np.asarray(np.take_along_axis(np.sort(table, axis=0), ranks[None], axis=0)[0])
