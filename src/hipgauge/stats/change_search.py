"""The search for steps and ramps in one series.

Changes are added generously, moved to where they fit best, and then dropped unless they are significant.
Every candidate is tested beside the controls, from running sums, so one pass costs O(runs).
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from hipgauge.stats.level_model import MIN_RUNS, Change, Fit, sums_to_end
from hipgauge.stats.levels import Floats

MIN_RAMP = 12
"""Over fewer runs a ramp cannot be told from a step."""
MOST_CHANGES = 60
_ROUNDS = 4


@dataclass(frozen=True, slots=True)
class Hurdles:
    """The squared z score that a change must reach."""

    steps: Floats
    """By first run. Infinite where no step may be."""
    ramp: float
    smallest: float
    """Smaller changes are not worth a term."""

    def of(self, change: Change) -> float:
        return float(self.steps[change.first]) if change.is_step else self.ramp


def hurdle(false_alarm_rate: Floats | float) -> Floats:
    return np.asarray(ndtri(np.divide(false_alarm_rate, 2)) ** 2)


@cache
def ramps(runs: int) -> NDArray[np.intp]:
    """The first and last runs of the ramps to try: overlapping stretches of every scale."""
    return _stretches(runs, MIN_RAMP) - (0, 1)


@cache
def _stretches(runs: int, shortest: int) -> NDArray[np.intp]:
    found: list[tuple[int, int]] = []
    length = runs - 1
    while length >= shortest:
        starts = np.linspace(1, runs - length, round(3 * (runs - 1 - length) / length) + 1).round()
        found += [(int(start), int(start) + length) for start in starts]
        length = round(length / 1.5)
    return np.array(found, dtype=np.intp).reshape(-1, 2)


def search(fit: Fit, hurdles: Hurdles) -> Fit:
    """Improve on the changes in `fit`, until all are significant and no other is."""
    for _ in range(_ROUNDS):
        before = fit.changes
        fit = _grow(fit, hurdles)
        if fit.changes:
            fit = prune(_relocate(prune(fit.reweighted(), hurdles), hurdles), hurdles)
        if fit.changes == before:
            break
    return fit


def prune(fit: Fit, hurdles: Hurdles) -> Fit:
    while fit.changes:
        gains = fit.sizes**2 / np.diag(fit.covariance)[: len(fit.changes)]
        scores = _z_squared(gains / fit.persistence, *fit.variance())
        scores -= [hurdles.of(change) for change in fit.changes]
        if scores.min() > 0:
            break
        fit = fit.without(fit.changes[scores.argmin()])
    return fit


def step_scores(fit: Fit, hurdles: Hurdles) -> Floats:
    """For each run, by how much one more step there would clear its hurdle."""
    return _scores(fit, _steps(fit, hurdles))


def has_room(fit: Fit) -> NDArray[np.bool_]:
    """The runs at which one more step would leave enough runs on either side."""
    runs = len(fit.weights)
    edges = np.array(sorted({0, runs, *fit.series.breaks, *fit.steps}))
    stretch = np.searchsorted(edges, np.arange(runs), side="right")
    count = np.r_[0, np.cumsum(fit.weights > 0)]
    return np.asarray(
        np.minimum(count[:-1] - count[edges[stretch - 1]], count[edges[stretch]] - count[:-1]) >= MIN_RUNS
    )


class _Candidates(NamedTuple):
    gain: Floats
    """What each would take off the sum of squares."""
    size: Floats
    hurdle: Floats | float


def _tried(fit: Fit, sums: Floats, norm: Floats, needed: Floats | float) -> _Candidates:
    """`sums` holds each candidate's products with the columns of `tail_sums`; `norm`, that with itself."""
    terms = sums[:, 2:]
    unexplained = np.maximum(norm - np.einsum("ij,ij->i", terms @ fit.covariance, terms), 1e-4)
    return _Candidates(sums[:, 1] ** 2 / unexplained, sums[:, 1] / unexplained, needed)


def _steps(fit: Fit, hurdles: Hurdles) -> _Candidates:
    sums = fit.tail_sums[:-1]
    return _tried(fit, sums, sums[:, 0], np.where(has_room(fit), hurdles.steps, np.inf))


def _ramps(fit: Fit, hurdles: Hurdles) -> _Candidates:
    """A ramp is the mean of the steps along it."""
    first, last = ramps(len(fit.weights)).T
    length, origin = last - first + 1, first - 1.0
    stacked = sums_to_end(fit.tail_sums[:-1])
    moments = sums_to_end(fit.weights[:, None] * np.vander(np.arange(len(fit.weights), dtype=float), 3))
    second, mean, total = (moments[first] - moments[last + 1]).T
    norm = (second - 2 * origin * mean + origin**2 * total) / length**2 + moments[last + 1, 2]
    return _tried(fit, (stacked[first] - stacked[last + 1]) / length[:, None], norm, hurdles.ramp)


def _bumps(fit: Fit, hurdles: Hurdles) -> _Candidates:
    """A step and its undoing. In a long series neither shows without the other."""
    start, stop = _stretches(len(fit.weights), MIN_RUNS).T
    sums = fit.tail_sums[start] - fit.tail_sums[stop]
    needed = np.r_[np.where(has_room(fit), hurdles.steps, np.inf), np.inf]
    long_enough = sums[:, 0] > MIN_RUNS - 0.5
    return _tried(
        fit, sums, sums[:, 0], np.where(long_enough, np.maximum(needed[start], needed[stop]), np.inf)
    )


def _z_squared(gain: Floats, variance: Floats, dof: float) -> Floats:
    """Student's t on the normal scale, by Wallace's lower bound, so that one hurdle serves any length."""
    return (dof - 0.5) * np.log1p(gain / (variance * dof))


def _scores(fit: Fit, candidates: _Candidates) -> Floats:
    return _z_squared(candidates.gain, *fit.variance(candidates.gain, spent=1)) - candidates.hurdle


def _grow(fit: Fit, hurdles: Hurdles) -> Fit:
    """Changes still to be found inflate the residuals, so this judges by the run-to-run noise too."""
    runs = len(fit.weights)
    while len(fit.changes) < MOST_CHANGES:
        variance = min(fit.noise**2, float(fit.variance()[0]))
        kinds = (_steps(fit, hurdles), _ramps(fit, hurdles), _bumps(fit, hurdles))
        scores = [
            np.where(np.abs(kind.size) >= hurdles.smallest, kind.gain / variance - kind.hurdle, -np.inf)
            for kind in kinds
        ]
        best = [score.max(initial=-np.inf) for score in scores]
        if max(best) <= 0:
            break
        kind = int(np.argmax(best))
        index = int(scores[kind].argmax())
        if kind == 2:
            added = [Change(run, run) for run in _stretches(runs, MIN_RUNS)[index].tolist()]
        else:
            added = [Change(*ramps(runs)[index].tolist()) if kind else Change(index, index)]
        fit = fit.with_changes([*fit.changes, *added])
    return fit


def _relocate(fit: Fit, hurdles: Hurdles) -> Fit:
    """Replace each change by the step or ramp that fits best beside the others."""
    for change in fit.changes:
        rest = fit.without(change)
        steps, slopes = step_scores(rest, hurdles), _scores(rest, _ramps(rest, hurdles))
        if slopes.max(initial=-np.inf) > steps.max():
            best = Change(*ramps(len(steps))[slopes.argmax()].tolist())
        else:
            best = Change(int(steps.argmax()), int(steps.argmax()))
        if best != change:
            allowed = not best.is_step or np.isfinite(steps.max())
            fit = rest.with_changes([*rest.changes, best]) if allowed else rest
    return fit
