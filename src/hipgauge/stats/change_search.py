"""The search for steps and ramps in one series.

Changes are added generously, moved to where they fit best, and then dropped unless they are significant.
Every candidate is tested beside the controls, from running sums, so one pass costs O(runs).
Move-point libraries such as ruptures fit new coefficients in every segment, and offer no false-alarm rate.
"""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from hipgauge.stats.arrays import Floats
from hipgauge.stats.constants import MIN_RAMP, MIN_RUNS, STRAY_SHARE
from hipgauge.stats.level_model import LevelFit, Move, sums_to_end

_MOST_CHANGES, _ROUNDS = 60, 4  # these bound the time that one series takes


@dataclass(frozen=True, slots=True)
class Thresholds:
    """The squared z score that a change must reach."""

    steps: Floats
    """By first run. Infinite where no step may be."""
    ramp: float
    smallest: float
    """Smaller changes are not worth a term."""

    def of(self, change: Move) -> float:
        return float(self.steps[change.first]) if change.is_step else self.ramp


def threshold(false_alarm_rate: Floats | float) -> Floats:
    return np.asarray(ndtri(np.divide(false_alarm_rate, 2)) ** 2)


@cache
def ramps(runs: int) -> NDArray[np.intp]:
    """The first and last runs of the ramps to try: overlapping stretches of every scale."""
    return _stretches(runs, max(MIN_RAMP, math.isqrt(runs))) - (0, 1)


@cache
def _stretches(runs: int, shortest: int) -> NDArray[np.intp]:
    found: list[tuple[int, int]] = []
    length = runs - 1
    while length >= shortest:
        starts = np.linspace(1, runs - length, round(3 * (runs - 1 - length) / length) + 1).round()
        found += [(int(start), int(start) + length) for start in starts]
        length = round(length / 1.5)
    return np.array(found, dtype=np.intp).reshape(-1, 2)


def search(fit: LevelFit, thresholds: Thresholds) -> LevelFit:
    """Improve on the changes in `fit`, until all are significant and no other is."""
    for _ in range(_ROUNDS):
        before = fit.changes
        fit = _grow(fit, thresholds)
        if fit.changes:
            fit = prune(_relocate(prune(fit.reweighted(), thresholds), thresholds), thresholds)
        if fit.changes == before:
            break
    return fit


def prune(fit: LevelFit, thresholds: Thresholds) -> LevelFit:
    while fit.changes:
        gains = fit.sizes**2 / np.diag(fit.covariance)[: len(fit.changes)]
        scores = np.minimum(_z_squared(gains / fit.persistence, *fit.variance()), _rarity(fit))
        scores -= [thresholds.of(change) for change in fit.changes]
        if scores.min() > 0:
            break
        fit = fit.without(fit.changes[scores.argmin()])
    return fit


def step_scores(fit: LevelFit, thresholds: Thresholds) -> Floats:
    """For each run, by how much one more step there would clear its threshold."""
    return _scores(fit, _steps(fit, thresholds))


def has_room(fit: LevelFit) -> NDArray[np.bool_]:
    """The runs at which one more step would leave enough runs on either side."""
    edges, count = _edges(fit)
    stretch = np.searchsorted(edges, np.arange(len(fit.weights)), side="right")
    before, after = count[:-1] - count[edges[stretch - 1]], count[edges[stretch]] - count[:-1]
    return np.asarray(np.minimum(before, after) >= MIN_RUNS)


def _edges(fit: LevelFit) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The runs that bound the levels, and how many values come before each run."""
    edges = sorted({0, len(fit.weights), *fit.series.breaks, *fit.steps})
    return np.array(edges), np.concatenate([[0], np.cumsum(fit.weights > 0)])


def _rarity(fit: LevelFit) -> Floats:
    """A cap on each step's squared z score, from how often single runs of this series stray as far.

    With heavy tails or a second mode, three outliers in a row are far likelier than the variance suggests.
    """
    edges, count = _edges(fit)
    lengths = np.diff(count[edges])
    shorter = dict(zip(edges[1:-1].tolist(), np.minimum(lengths[:-1], lengths[1:]).tolist(), strict=True))
    runs = np.array([shorter[change.first] if change.is_step else np.inf for change in fit.changes])
    strays = np.abs(fit.residuals[fit.weights > 0])
    share = (strays > STRAY_SHARE * np.abs(fit.sizes)[:, None]).mean(axis=1)
    return np.asarray(-2 * runs * np.log(share.clip(1e-300, 0.5)))


class _Candidates(NamedTuple):
    gain: Floats
    """What each would take off the sum of squares."""
    size: Floats
    threshold: Floats | float


def _tried(fit: LevelFit, sums: Floats, norm: Floats, needed: Floats | float) -> _Candidates:
    """`sums` holds each candidate's products with the columns of `tail_sums`; `norm`, that with itself."""
    terms = sums[:, 2:]
    unexplained = np.maximum(norm - np.einsum("ij,ij->i", terms @ fit.covariance, terms), 1e-4)
    return _Candidates(sums[:, 1] ** 2 / unexplained, sums[:, 1] / unexplained, needed)


def _steps(fit: LevelFit, thresholds: Thresholds) -> _Candidates:
    sums = fit.tail_sums[:-1]
    return _tried(fit, sums, sums[:, 0], np.where(has_room(fit), thresholds.steps, np.inf))


def _ramps(fit: LevelFit, thresholds: Thresholds, ends: NDArray[np.intp]) -> _Candidates:
    """A ramp is the mean of the steps along it."""
    first, last = ends.T
    length, origin = last - first + 1, first - 1.0
    stacked = sums_to_end(fit.tail_sums[:-1])
    moments = sums_to_end(fit.weights[:, None] * np.vander(np.arange(len(fit.weights), dtype=float), 3))
    second, mean, total = (moments[first] - moments[last + 1]).T
    norm = (second - 2 * origin * mean + origin**2 * total) / length**2 + moments[last + 1, 2]
    return _tried(fit, (stacked[first] - stacked[last + 1]) / length[:, None], norm, thresholds.ramp)


def _bumps(fit: LevelFit, thresholds: Thresholds) -> _Candidates:
    """A step and its undoing. In a long series neither shows without the other."""
    start, stop = _stretches(len(fit.weights), MIN_RUNS).T
    sums = fit.tail_sums[start] - fit.tail_sums[stop]
    needed = np.r_[np.where(has_room(fit), thresholds.steps, np.inf), np.inf]
    either = np.maximum(needed[start], needed[stop])
    return _tried(fit, sums, sums[:, 0], np.where(sums[:, 0] > MIN_RUNS - 0.5, either, np.inf))


def _z_squared(gain: Floats, variance: Floats, dof: float) -> Floats:
    """Student's t on the normal scale, by Wallace's lower bound, so that one threshold serves any length."""
    return (dof - 0.5) * np.log1p(gain / (variance * dof))


def _scores(fit: LevelFit, candidates: _Candidates) -> Floats:
    return _z_squared(candidates.gain, *fit.variance(candidates.gain, spent=1)) - candidates.threshold


def _grow(fit: LevelFit, thresholds: Thresholds) -> LevelFit:
    """Changes still to be found inflate the residuals, so this judges by the run-to-run noise too."""
    runs = len(fit.weights)
    while len(fit.changes) < _MOST_CHANGES:
        variance = min(fit.noise**2, float(fit.variance()[0]))
        kinds = (_steps(fit, thresholds), _ramps(fit, thresholds, ramps(runs)), _bumps(fit, thresholds))
        scores = [
            np.where(np.abs(kind.size) >= thresholds.smallest, kind.gain / variance - kind.threshold, -np.inf)
            for kind in kinds
        ]
        best = [score.max(initial=-np.inf) for score in scores]
        if max(best) <= 0:
            break
        kind = int(np.argmax(best))
        index = int(scores[kind].argmax())
        if kind == 2:
            added = [Move(run, run) for run in _stretches(runs, MIN_RUNS)[index].tolist()]
        else:
            added = [Move(*ramps(runs)[index].tolist()) if kind else Move(index, index)]
        fit = fit.with_changes([*fit.changes, *added])
    return fit


def _relocate(fit: LevelFit, thresholds: Thresholds) -> LevelFit:
    """Replace each change by the step or ramp that fits best beside the others."""
    coarse = ramps(len(fit.weights))
    for change in fit.changes:
        rest = fit.without(change)
        steps, slopes = step_scores(rest, thresholds), _scores(rest, _ramps(rest, thresholds, coarse))
        if slopes.max(initial=-np.inf) > steps.max():
            best = [_refined(rest, thresholds, *coarse[slopes.argmax()])]
        else:
            best = [Move(int(steps.argmax()), int(steps.argmax()))] if np.isfinite(steps.max()) else []
        if best != [change]:
            fit = rest.with_changes({*rest.changes, *best})
    return fit


def _refined(fit: LevelFit, thresholds: Thresholds, first: int, last: int) -> Move:
    """The best ramp near this one. On a quiet machine, a ramp that is a few runs off leaves false steps."""
    shifts = np.linspace(-0.3, 0.3, 21) * (last - first + 1)
    pairs = np.stack(np.meshgrid(first + shifts, last + shifts), axis=-1).reshape(-1, 2)
    ends = pairs.round().clip(1, len(fit.weights) - 1).astype(np.intp)
    ends = ends[ends[:, 1] - ends[:, 0] >= MIN_RAMP // 2]
    return Move(*ends[_ramps(fit, thresholds, ends).gain.argmax()].tolist())
