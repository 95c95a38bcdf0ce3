"""Variances from a few runs each, steadied by one another (empirical Bayes, after Smyth 2004)."""

import numpy as np
from scipy import special

from hipgauge.stats.arrays import Floats
from hipgauge.stats.constants import PRIOR_DOF, SHARED_VARIANCE, TAIL_DOF

TINY = 1e-12


def moderate(squares: Floats, dof: Floats, own: Floats, assumed: float) -> tuple[Floats, float]:
    """Each variance pulled toward its prior, and the prior's weight in degrees of freedom."""
    prior, weight = variance_prior(squares, dof, own, assumed)
    return shrunk(squares, dof, prior, weight), weight


def shrunk(squares: Floats | float, dof: Floats | float, prior: Floats | float, weight: float) -> Floats:
    """The variance from a sum of squares, and from a prior that is worth `weight` degrees of freedom."""
    return np.asarray((weight * prior + squares) / (weight + dof))


def variance_prior(squares: Floats, dof: Floats, own: Floats, assumed: float) -> tuple[Floats, float]:
    """What the others say of each variance, and the weight of that.

    A prior is `own`, which grows with a series' other signs of noise, plus a part that all share, so
    that none is trusted to be far quieter than the rest. `assumed` stands in while `dof` is small.
    """
    known = dof >= 0.5
    if not known.any():
        return _priors(own, assumed), PRIOR_DOF[1]
    estimates = squares[known] / special.chdtri(dof[known], 0.5) + TINY
    observed = float(np.median(estimates))
    trust = 1 - 1 / (1 + float(np.median(dof[known])) ** 2)
    prior = _priors(own, observed)
    prior *= np.median(estimates / prior[known])
    weight = _prior_dof(estimates / prior[known], dof[known])
    return prior + max(observed**trust * assumed ** (1 - trust) - observed, 0), weight


def _priors(own: Floats, typical: float) -> Floats:
    return own + max(typical - float(np.median(own)), typical * SHARED_VARIANCE)


def _prior_dof(ratios: Floats, dof: Floats) -> float:
    """The more the variances scatter about their priors, beyond chance, the less the priors weigh."""
    candidates = np.linspace(*PRIOR_DOF, 11)
    typical_dof = np.median(dof, keepdims=True)
    # Only a variance above its prior can cause a false alarm, so only the upper half is measured.
    tails = special.fdtri(typical_dof, candidates, 0.9) / special.fdtri(typical_dof, candidates, 0.5)
    return float(np.interp(-np.quantile(ratios, 0.9), -tails, candidates))


def sigmas(dof: Floats, rate: float) -> Floats:
    """How many estimated standard deviations noise exceeds with probability `rate`.

    Timings have heavy tails however well their variance is known, so many runs never make them normal.
    """
    heavy = -special.stdtrit(TAIL_DOF, rate) * np.sqrt(1 - 2 / TAIL_DOF)
    return np.asarray(np.maximum(-special.stdtrit(dof, rate), heavy), dtype=np.float64)
