"""Levels so far from the other runs' that learning from them would blow up the limits."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hipgauge.stats.arrays import Floats, Indices
from hipgauge.stats.constants import (
    FEWEST_FOR_AN_OUTLIER,
    OUTLIER_LIMITS,
    OUTLIER_SHARE,
    OUTLIER_SHIFT,
    OUTLIER_SPREADS,
)
from hipgauge.stats.prediction import Observations, fit, set_against
from hipgauge.stats.variances import sigmas

_MOST_FITS = 20
"""Beyond so many runs, a few are left out of each fit together. The rest predict as well."""


def find_outliers(sample: Observations, rate: float, floor: float) -> tuple[int | None, NDArray[np.bool_]]:
    """The one run that is an outlier as a whole, if any, and the outlying levels in the other runs.

    A level that is merely outside its limit stays: it is what teaches a series its heavy tail.
    """
    excess = _limits_out(sample, rate, floor)
    shares = (excess > 1).sum(axis=0) / np.maximum(np.isfinite(sample.levels).sum(axis=0), 1)
    run = int(shares.argmax()) if shares.max() > OUTLIER_SHARE else _shifted_run(sample)
    if run is not None:
        excess = np.insert(_limits_out(_without(sample, run), rate, floor), run, 0, axis=1)
    return run, (excess > OUTLIER_LIMITS) & (excess == excess.max(axis=1, keepdims=True))


def _current(sample: Observations) -> Floats:
    """The levels since the last step, of the series that have enough of them to single one out."""
    current = np.isfinite(sample.levels) & (sample.eras == 0)
    return np.where(
        current & (current.sum(axis=1, keepdims=True) >= FEWEST_FOR_AN_OUTLIER), sample.levels, np.nan
    )


def _without(sample: Observations, run: int | Indices) -> Observations:
    return replace(
        sample,
        levels=np.delete(sample.levels, run, axis=1),
        errors=np.delete(sample.errors, run, axis=1),
        scatter=np.delete(sample.scatter, run, axis=1),
        eras=np.delete(sample.eras, run, axis=1),
        controls=np.delete(sample.controls, run, axis=0),
    )


def _limits_out(sample: Observations, rate: float, floor: float) -> Floats:
    """How far each level lies from what the other runs predict, in limits."""
    levels = _current(sample)
    excess = np.zeros(levels.shape)
    seen = np.isfinite(levels)
    for first in range(min(levels.shape[1], _MOST_FITS)):
        runs = np.arange(first, levels.shape[1], _MOST_FITS)
        predictable = np.delete(seen, runs, axis=1).sum(axis=1) >= FEWEST_FOR_AN_OUTLIER - 1
        if not (rows := np.flatnonzero(seen[:, runs].any(axis=1) & predictable)).size:
            continue
        fitted = fit(_without(sample.take(rows), runs))
        limits = sigmas(fitted.dof, rate)
        for run in runs:
            errors, scatter = sample.errors[rows, run], sample.scatter[rows, run]
            evidence = set_against(fitted, levels[rows, run], errors, scatter, sample.controls[run])
            moved = np.clip(np.maximum(evidence.moves(1), evidence.moves(-1)), 0, np.abs(evidence.raw))
            excess[rows, run] = np.where(
                seen[rows, run], moved / np.maximum(evidence.width(limits), floor), 0
            )
    return excess


def _shifted_run(sample: Observations) -> int | None:
    """A run far off as a whole. Its controls may be too, and then no limit would single it out."""
    levels = _current(sample)
    levels = levels[np.isfinite(levels).any(axis=1)]
    if not levels.size:
        return None
    shifts = np.median(np.nan_to_num(np.abs(levels - np.nanmedian(levels, axis=1, keepdims=True))), axis=0)
    run = int(shifts.argmax())
    others = np.sqrt(np.mean(np.delete(shifts, run) ** 2))
    return run if shifts[run] > max(OUTLIER_SHIFT, OUTLIER_SPREADS * others) else None
