"""Pooled evidence: when most of a set of related series move together, a narrower limit holds for them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hipgauge.stats.arrays import Floats, Indices
from hipgauge.stats.constants import MEMBER_SIGMAS, POOL_CAUTION_DOF
from hipgauge.stats.prediction import Evidence, Prediction
from hipgauge.stats.variances import shrunk, sigmas


@dataclass(frozen=True, slots=True)
class Pool:
    members: Indices
    sigmas: Floats
    """How far its median member strays by chance, in that member's standard deviations."""


def make_pools(fitted: Prediction, memberships: Sequence[Indices], rate: float) -> list[Pool]:
    """Pools that each fire by chance with probability `rate`.

    Related series share much of their noise, so the variance of a pool's median comes from its own
    residuals, pulled toward that of the other pools.
    """
    if not memberships:
        return []
    scores = np.nan_to_num(fitted.residuals / np.sqrt(fitted.variance)[:, None])
    squares = np.array([(np.median(scores[members], axis=0) ** 2).sum() for members in memberships])
    dof = np.array([fitted.own_dof[members].mean() for members in memberships])
    shared = np.minimum(shrunk(squares.mean(), dof.mean(), 1.0, POOL_CAUTION_DOF), 1)
    sizes = np.array([len(members) for members in memberships])
    prior = shared + (1 - shared) * np.minimum(np.pi / 2 / sizes, 1)
    variance = shrunk(squares, dof, prior, fitted.prior_dof)
    limits = sigmas(fitted.prior_dof + dof, rate) * np.sqrt(variance)
    return [Pool(members, limit) for members, limit in zip(memberships, limits, strict=True)]


def pooled_widths(evidence: Evidence, floors: Floats, pools: Sequence[Pool]) -> Floats:
    """Each series' narrowest limit among the pools that moved its way, or infinity where none did.

    A member must stand out from its own noise and show half of its pool's move, so that an unchanged one
    is not dragged along.
    """
    widths = np.full(len(floors), np.inf)
    for pool in pools:
        part = evidence.take(pool.members)
        width = np.maximum(part.width(pool.sigmas), floors[pool.members])
        for moves in (part.moves(1), part.moves(-1)):
            if 2 * np.count_nonzero(moves > width) > len(moves):
                own = np.maximum(part.width(np.minimum(pool.sigmas, MEMBER_SIGMAS)), floors[pool.members])
                narrowed = np.where(moves > 0, np.maximum(own, np.median(moves) / 2), np.inf)
                widths[pool.members] = np.minimum(widths[pool.members], narrowed)
    return widths
