"""Prediction limits for many series at once, from a few runs and the controls measured with them.

Each series is a Bayesian linear regression on the controls, in logarithms, so a slope is an elasticity.
"""

from dataclasses import dataclass, fields, replace

import numpy as np
from numpy.typing import NDArray

from hipgauge.stats import constants as k
from hipgauge.stats.arrays import Floats, Indices
from hipgauge.stats.controls import ON_EACH_CONTROL
from hipgauge.stats.variances import TINY, moderate


@dataclass(frozen=True, slots=True)
class Observations:
    """What was seen. Matrices have a row per series and a column per run, with NaN for a gap."""

    levels: Floats
    errors: Floats
    """Each level's standard error, from its run's own processes."""
    scatter: Floats
    """How erratic its repetitions were."""
    eras: NDArray[np.int64]
    """How many accepted steps came after each level. Era 0 sets the centre; all eras show the noise."""
    controls: Floats
    """A row per run and a column per control, with no gaps."""
    host: NDArray[np.bool_]
    """Which controls show the host's speed, on which most series depend."""

    def take(self, rows: Indices) -> "Observations":
        per_series = (self.levels, self.errors, self.scatter)
        levels, errors, scatter = (matrix[rows] for matrix in per_series)
        return Observations(levels, errors, scatter, self.eras[rows], self.controls, self.host)


@dataclass(frozen=True, slots=True)
class Prediction:
    reference: Floats
    """The median level, against which a raw change is stated."""
    centre: Floats
    """The level to expect when the controls stand at `origin`."""
    origin: Floats
    slopes: Floats
    slope_covariance: Floats
    variance: Floats
    """Between runs, after the adjustment."""
    centre_share: Floats
    """The centre's own variance, as a share of `variance`."""
    sampling: Floats
    """The part of `variance` that a run's own processes show."""
    scatter: Floats
    prior_dof: float
    own_dof: Floats
    residuals: Floats
    lowest: Floats
    highest: Floats
    """Each control's extremes, over the runs that had the series."""
    runs: NDArray[np.int64]
    host: NDArray[np.bool_]

    def take(self, rows: Indices) -> "Prediction":
        per_series = (field.name for field in fields(self) if field.name not in ("prior_dof", "host"))
        return replace(self, **{name: getattr(self, name)[rows] for name in per_series})

    @property
    def dof(self) -> Floats:
        return self.prior_dof + self.own_dof

    @property
    def noise(self) -> Floats:
        """The standard deviation of a new run about the centre, on a typical machine."""
        return np.sqrt(self.variance * (1 + self.centre_share))


@dataclass(frozen=True, slots=True)
class Evidence:
    """A new run set against a fit. All are differences of logarithms, and positive is slower."""

    raw: Floats
    adjusted: Floats
    noise: Floats
    doubt: Floats
    """How far the slopes' own error may move the adjustment."""
    extrapolated: Floats
    """The size of the part of the adjustment that rests on controls beyond those seen."""
    own_noise: Floats
    """The part of `noise` that comes from the new run's own scatter."""
    unseen_gain: Floats
    """How much a series may have gained from a host faster than any seen, and so hide."""
    fastest_control: Floats
    """How far beyond any seen it lies. A gain must be far larger, to be the series' own."""

    def take(self, rows: Indices) -> "Evidence":
        return Evidence(*(getattr(self, field.name)[rows] for field in fields(self)))

    def moves(self, direction: int) -> Floats:
        """How far each series is sure to have moved that way, noise aside."""
        return direction * self.adjusted - (direction < 0) * k.STRANGE_SLOPE * self.fastest_control

    def without_own_noise(self) -> "Evidence":
        return replace(self, noise=np.sqrt(np.maximum(self.noise**2 - self.own_noise**2, 0)))

    def width(self, sigmas: Floats) -> Floats:
        """The limit's half-width. An extrapolation is added whole, so it can never make a change."""
        return np.hypot(sigmas * self.noise, self.doubt) + self.extrapolated


def fit(sample: Observations) -> Prediction:
    """Every series needs a level in era 0."""
    seen = np.isfinite(sample.levels)
    current = seen & (sample.eras == 0)
    counts = current.sum(axis=1)
    timed = seen & np.isfinite(sample.errors)
    typical_error = np.where(timed, sample.errors**2, 0).sum(axis=1) / np.maximum(timed.sum(axis=1), 1)
    errors = np.where(timed, sample.errors**2, typical_error[:, None])
    y, _, free = _centred(sample, seen * 1.0)
    own = k.ERROR_WEIGHT * typical_error + k.MISFIT_SHARE * (y**2).sum(axis=1) / np.maximum(free, 1)
    simulated_clock = timed.any() and np.median(typical_error[timed.any(axis=1)]) < TINY
    assumed = TINY if simulated_clock else k.RUN_NOISE**2

    # Weights, slopes and variance depend on one another; a few rounds settle them.
    variance = k.RUN_NOISE**2 + own
    expected = ON_EACH_CONTROL.slopes(sample.host.tolist())
    precision = np.eye(len(expected)) / ON_EACH_CONTROL.spread**2
    for _ in range(6):
        run_variance = variance[:, None] + k.ERROR_TRUST * (errors - typical_error[:, None])
        weights = seen / np.maximum(run_variance, variance[:, None] * (1 - k.ERROR_TRUST))
        weights *= seen.sum(axis=1, keepdims=True) / weights.sum(axis=1, keepdims=True)
        y, x, _ = _centred(sample, weights)
        gram = x.transpose(0, 2, 1) @ x / variance[:, None, None]
        covariance = np.linalg.inv(precision + gram)
        pull = precision @ np.array(expected) + np.einsum("mni,mn->mi", x, y) / variance[:, None]
        slopes = np.einsum("mij,mj->mi", covariance, pull)
        residuals = y - np.einsum("mni,mi->mn", x, slopes)
        dof = np.maximum(free - np.einsum("mij,mji->m", covariance, gram), 0)
        sampling = (weights * errors).sum(axis=1) / weights.sum(axis=1)
        variance, prior_dof = moderate((residuals**2).sum(axis=1), dof, own, assumed)
        variance = np.maximum(variance, sampling)

    shares = weights * current / (weights * current).sum(axis=1, keepdims=True)
    reference = np.nanmedian(np.where(current, sample.levels, np.nan), axis=1)
    adjusts = len(sample.host) > 0
    return Prediction(
        reference=reference,
        centre=np.nansum(shares * sample.levels, axis=1) if adjusts else reference,
        origin=shares @ sample.controls,
        slopes=slopes,
        slope_covariance=covariance,
        variance=variance,
        centre_share=np.where(adjusts | (counts < 3), 1, np.pi / 2) / counts,
        sampling=sampling,
        scatter=np.sqrt(np.where(seen, sample.scatter**2, 0).sum(axis=1) / seen.sum(axis=1)),
        prior_dof=prior_dof,
        own_dof=dof,
        residuals=np.where(seen, residuals, np.nan),
        lowest=np.where(seen[:, :, None], sample.controls, np.inf).min(axis=1),
        highest=np.where(seen[:, :, None], sample.controls, -np.inf).max(axis=1),
        runs=seen.sum(axis=1),
        host=sample.host,
    )


def _centred(sample: Observations, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Weighted levels and controls about each era's mean, and the degrees of freedom left."""
    levels = np.nan_to_num(sample.levels)
    y, x = np.zeros(levels.shape), np.zeros((*levels.shape, sample.controls.shape[1]))
    free = np.zeros(len(levels))
    for era in np.unique(sample.eras):
        inside = weights * (sample.eras == era)
        shares = inside / np.maximum(inside.sum(axis=1, keepdims=True), TINY)
        y += np.sqrt(inside) * (levels - (shares * levels).sum(axis=1, keepdims=True))
        x += np.sqrt(inside)[:, :, None] * (sample.controls - (shares @ sample.controls)[:, None, :])
        free += np.maximum((inside > 0).sum(axis=1) - 1, 0)
    return y, x, free


def set_against(
    fitted: Prediction, levels: Floats, errors: Floats, scatter: Floats, controls: Floats
) -> Evidence:
    """Set a new run against the fit.

    Its limits are wider where its processes disagree more than usual, where its repetitions are far more
    erratic (a neighbour competes for something), and where the controls say that the machine is slow.
    A host faster than any seen slows nothing down, so it is taken for the fastest one seen, noise aside.
    """
    gains = np.maximum(fitted.lowest - k.STILL_CONTROL - controls, 0) * fitted.host
    controls = controls + gains
    offset, beyond = controls - fitted.origin, controls - np.clip(controls, fitted.lowest, fitted.highest)
    shift, extrapolated = (offset * fitted.slopes).sum(axis=1), (beyond * fitted.slopes).sum(axis=1)
    slope_error = np.sqrt(np.einsum("mi,mij,mj->m", offset, fitted.slope_covariance, offset))
    disagreement = np.fmax(errors**2 - fitted.sampling, 0)
    disagreement += k.SCATTER_SHARE**2 * np.maximum(scatter**2 - k.UNUSUAL_SCATTER * fitted.scatter**2, 0)
    return Evidence(
        raw=levels - fitted.reference,
        adjusted=levels - fitted.centre - shift,
        noise=np.hypot(fitted.noise * np.exp(shift - extrapolated), np.sqrt(disagreement)),
        doubt=np.maximum(
            k.SLOPE_SIGMAS * slope_error, k.UNSEEN_SLOPE * np.abs(beyond).max(axis=1, initial=0)
        ),
        extrapolated=np.maximum(np.abs(extrapolated), _strangeness(fitted, offset, beyond)),
        own_noise=np.sqrt(disagreement),
        unseen_gain=_greatest_gain(fitted, gains),
        fastest_control=gains.max(axis=1, initial=0),
    )


def _greatest_gain(fitted: Prediction, gains: Floats) -> Floats:
    """A series may follow the host in full, but one control alone only as far as it is known to."""
    ranked = np.sort(gains[:, fitted.host], axis=1)
    shared = ranked[:, -min(2, ranked.shape[1])] if ranked.size else 0.0
    return np.asarray(np.maximum(shared, (np.maximum(fitted.slopes, 0) * gains).sum(axis=1)))


def _strangeness(fitted: Prediction, offset: Floats, beyond: Floats) -> Floats:
    """A host far beyond those seen may be of another kind, on which any series follows its speed."""
    if not fitted.host.any():
        return np.zeros(len(offset))
    far = np.abs(beyond) > np.maximum((fitted.highest - fitted.lowest) / 2, k.STRANGE_GAP)
    strange = far[:, fitted.host].any(axis=1) & (fitted.runs > 2)  # fewer runs span nothing
    return np.where(strange, k.STRANGE_SLOPE * np.abs(np.median(offset[:, fitted.host], axis=1)), 0)
