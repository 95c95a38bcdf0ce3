"""Many machines at once: which stand apart, and what changed on all of them.

A table has a row for each machine and a column for each series. It holds logarithms, with NaN for a gap.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from hipgauge.stats.estimate import Estimate, typical
from hipgauge.stats.levels import Floats

ASSUMED_SPREAD = 0.1
"""Between two machines that are set up alike, until more machines say otherwise."""
ASSUMED_PAIRED_NOISE = 0.05
"""Between two runs on one machine, until more pairs say otherwise."""

_MAD_TO_DEVIATION = 1.4826
_PRIOR_DOF = 4
_MOST_DOF = 12
"""Machines differ with heavy tails, so a large fleet is not held to the normal distribution."""


@dataclass(frozen=True, slots=True)
class Standing:
    usual: Floats
    """For each series."""
    scores: Floats
    """For each machine and series: how many standard deviations it lies above the usual."""
    bar: Floats
    """For each series: the score that, by chance, none in the whole table reaches."""


def standing(table: Floats, errors: Floats, false_alarm_rate: float) -> Standing:
    """Medians throughout, so that up to half of the machines can be slow. Each series needs two values."""
    count = np.isfinite(table).sum(axis=0)
    usual = _low_median(table)
    own = _MAD_TO_DEVIATION * _low_median(np.abs(table - usual)) * count / np.maximum(count - 2, 1)
    # From few machines a series can look quiet by luck. So none counts as far quieter than the others, or
    # than its own processes.
    least = np.maximum(np.median(own) / 2, np.nanmedian(errors, axis=0))
    spread = np.maximum(np.maximum(own, least), ASSUMED_SPREAD / (count - 1))
    scores = (table - usual) / np.maximum(spread, errors)
    return Standing(usual, scores, -stdtrit(np.minimum(count + 5, _MOST_DOF), false_alarm_rate / count.sum()))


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


def _low_median(table: Floats) -> Floats:
    middle = (np.isfinite(table).sum(axis=0, keepdims=True) - 1) // 2
    return np.asarray(np.take_along_axis(np.sort(table, axis=0), middle, axis=0)[0])
