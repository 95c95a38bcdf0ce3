"""One series as a level, its changes and the controls, all fitted at once.

Values are logarithms, one per run. Adjusting for the controls first would let them swallow part of a step.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.special import bdtrc

from hipgauge.stats import constants as k
from hipgauge.stats.arrays import Floats
from hipgauge.stats.controls import ON_EACH_CONTROL
from hipgauge.stats.estimate import Estimate
from hipgauge.stats.variances import shrunk


class Move(NamedTuple):
    """The level moves evenly over the runs `first` to `last`. In a step they are the same run."""

    first: int
    last: int

    @property
    def is_step(self) -> bool:
        return self.first == self.last

    def shape(self, runs: int) -> Floats:
        return np.clip((np.arange(1.0, runs + 1) - self.first) / (self.last - self.first + 1), 0, 1)


@dataclass(frozen=True, slots=True)
class RunSeries:
    values: Floats  # NaN where a run has no value
    controls: Floats  # runs by controls, centred, with no gaps
    breaks: tuple[int, ...] = ()  # runs at which the level may jump for a known reason, which is no finding
    host: Sequence[bool] = ()  # which controls show the host's speed, if any do
    kinds: Floats | None = None  # runs by kinds of host: 1 where a run had that kind, but for the commonest
    prior_variance: float = 0.0
    prior_dof: float = 0.0


class LevelFit:
    """Weighted least squares, with no ridge on the level and its changes."""

    def __init__(self, series: RunSeries, changes: Sequence[Move], weights: Floats, noise: float) -> None:
        self.series, self.changes, self.weights, self.noise = series, tuple(changes), weights, noise
        runs, controls = series.controls.shape
        shapes = [*changes, *(Move(run, run) for run in (0, *series.breaks))]
        kinds = np.empty((runs, 0)) if series.kinds is None else series.kinds
        self._design = np.column_stack([*(shape.shape(runs) for shape in shapes), series.controls, kinds])
        self._levels = len(shapes)
        slopes = ON_EACH_CONTROL.slopes(series.host or [False] * controls)
        prior = np.array([0.0] * len(shapes) + slopes + [0.0] * kinds.shape[1])
        spreads = [ON_EACH_CONTROL.spread] * controls + [k.HOST_KIND_SPREAD] * kinds.shape[1]
        ridge = np.array([1e-9] * len(shapes) + [(noise / one) ** 2 for one in spreads])
        self._weighted = self._design * weights[:, None]
        self.covariance = np.linalg.inv(self._weighted.T @ self._design + np.diag(ridge))
        values = np.where(weights > 0, series.values, 0.0)
        self.coefficients: Floats = self.covariance @ (self._weighted.T @ values + ridge * prior)
        self.residuals = values - self._design @ self.coefficients
        self.squares = float(weights @ self.residuals**2 + ridge @ (self.coefficients - prior) ** 2)
        self.dof = float(weights.sum() - len(ridge) + ridge @ np.diag(self.covariance))

    def with_changes(self, changes: Iterable[Move]) -> "LevelFit":
        return LevelFit(self.series, sorted(changes), self.weights, self.noise)

    def without(self, change: Move) -> "LevelFit":
        return self.with_changes([other for other in self.changes if other != change])

    @property
    def steps(self) -> list[int]:
        return [change.first for change in self.changes if change.is_step]

    @property
    def sizes(self) -> Floats:
        return self.coefficients[: len(self.changes)]

    @property
    def level(self) -> Floats:
        """What each run would have measured, but for its noise, on a machine in its usual state."""
        return self._design[:, : self._levels] @ self.coefficients[: self._levels]

    @property
    def adjusted(self) -> Floats:
        """The values less what the controls and the kind of host explain."""
        return self.series.values - self._design[:, self._levels :] @ self.coefficients[self._levels :]

    def variance(self, gain: Floats | float = 0.0, spent: int = 0) -> tuple[Floats, float]:
        """The noise's variance and its degrees of freedom, had `spent` more terms explained `gain` more."""
        prior, weight = self.series.prior_variance, self.series.prior_dof
        dof = max(self.dof - spent, k.LEAST_DOF - weight)
        return np.maximum(shrunk(self.squares - gain, dof, prior, weight), k.NOISE_FLOOR**2), dof + weight

    @cached_property
    def persistence(self) -> float:
        """How much runs that resemble their neighbours inflate the variance of a mean."""
        scaled = (self.residuals * np.sqrt(self.weights))[self.weights > 0]
        correlation = scaled[1:] @ scaled[:-1] / (scaled @ scaled + len(scaled) * k.NOISE_FLOOR**2)
        chance = 2 / np.sqrt(len(scaled))
        # A correlation within chance counts for nothing. A clear one is taken at its upper end, because the
        # changes that are fitted soak up part of it.
        believed = np.clip(min(2 * (correlation - chance), correlation + chance / 2), 0, k.MOST_CORRELATION)
        return float((1 + believed) / (1 - believed))

    def estimate(self, changes: Sequence[Move]) -> Estimate:
        """The joint size of some of the changes."""
        chosen = [self.changes.index(change) for change in changes]
        variance, dof = self.variance()
        error = np.sqrt(variance * self.persistence * self.covariance[np.ix_(chosen, chosen)].sum())
        return Estimate(float(self.coefficients[chosen].sum()), float(error), dof)

    @cached_property
    def tail_sums(self) -> Floats:
        """For each run, and one past the end: the sums from there on of weight, residual and each term."""
        columns = np.column_stack([self.weights, self.weights * self.residuals, self._weighted])
        return sums_to_end(columns)

    def reweighted(self) -> "LevelFit":
        """Refit, with less weight on runs that stand apart from both their neighbours.

        A running median follows a step, found or not, so the runs beside a step keep their weight.
        """
        seen = np.isfinite(self.series.values)
        adjusted = self.adjusted[seen]
        leverage = ((self._design @ self.covariance) * self._weighted).sum(axis=1)[seen]
        shrinkage = np.sqrt(np.clip(1 - leverage, 0.1, 1))
        own = _spread(adjusted) / float(shrinkage.mean())
        noise = max(own, self.series.prior_variance**0.5, k.NOISE_FLOOR)
        limit = shrinkage * noise * k.OUTLIER_SIGMAS
        distance = np.abs(adjusted - _running_median(adjusted, k.MIN_RUNS - 1)) / limit
        if (reach := _reach(distance > 2)) >= k.MIN_RUNS:
            distance = np.abs(adjusted - _running_median(adjusted, reach)) / limit
        weights = np.zeros(len(seen))
        weights[seen] = np.maximum(distance, 1.0) ** -k.OUTLIER_FALLOFF
        return LevelFit(self.series, self.changes, weights, noise)


def flat_fit(series: RunSeries, *, robust: bool = True) -> LevelFit:
    """The fit with no change in it. The series needs a value or more."""
    seen = np.isfinite(series.values)
    if not robust:
        return LevelFit(series, (), seen * 1.0, k.NOISE_FLOOR)
    noise = max(_spread(series.values[seen]), k.NOISE_FLOOR)
    # A run whose controls are far out would bend the fit to itself, and never look so. It starts light.
    sizes = np.abs(series.controls)
    far_out = (sizes / (2 * k.OUTLIER_SIGMAS * np.median(sizes, axis=0) + k.NOISE_FLOOR)).max(
        axis=1, initial=1.0
    )
    return LevelFit(series, (), seen * far_out ** (-2 * k.OUTLIER_FALLOFF), noise).reweighted().reweighted()


def sums_to_end(columns: Floats) -> Floats:
    sums = np.zeros((len(columns) + 1, columns.shape[1]))
    np.cumsum(columns[::-1], axis=0, out=sums[-2::-1])
    return sums


def _spread(values: Floats) -> float:
    """A standard deviation from successive differences, which neither a step nor an outlying run upsets."""
    gaps = np.sort(np.abs(np.diff(values)))
    smaller = gaps[: max(len(gaps) * 3 // 4, 1)]
    return float(smaller.mean() / 0.727) if len(smaller) else 0.0  # 0.727: that mean, for unit normal noise


def _reach(outlying: NDArray[np.bool_]) -> int:
    """How far a running median must look either way, for outliers this common seldom to outvote the rest."""
    reaches = np.arange(k.MIN_RUNS - 1, max(min(len(outlying) // 4, k.FURTHEST_REACH), k.MIN_RUNS))
    safe = len(outlying) * bdtrc(reaches, 2 * reaches + 1, outlying.mean()) < k.OUTVOTED_CHANCE
    return int(reaches[safe.argmax() if safe.any() else -1])


def _running_median(values: Floats, reach: int) -> Floats:
    if len(values) <= 2 * reach:
        return np.full(len(values), np.median(values))
    middle = np.sort(sliding_window_view(values, 2 * reach + 1))[:, reach]
    return np.concatenate([[middle[0]] * reach, middle, [middle[-1]] * reach])
