"""Properties of the gate's statistics."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hipgauge.stats.levels import clip_lone_outliers, error_beside_host, fastest
from hipgauge.stats.prediction import Observations, fit, set_against
from hipgauge.stats.variances import moderate, sigmas

seeded = settings(derandomize=True, deadline=None, max_examples=40)


def sample(rng, rows, runs, controls, noise):
    levels, errors = rng.normal(0, noise, (rows, runs)), np.abs(rng.normal(0, noise / 2, (rows, runs)))
    eras = np.zeros((rows, runs), dtype=np.int64)
    return Observations(
        levels, errors, 3 * errors, eras, rng.normal(0, 0.1, (runs, controls)), np.arange(controls) < 4
    )


@st.composite
def samples(draw):
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    shape = draw(st.integers(1, 8)), draw(st.integers(1, 8)), draw(st.integers(0, 8))
    drawn = sample(rng, *shape, draw(st.sampled_from([0, 1e-3, 0.05, 10])))
    drawn.levels[:, :-1][rng.random((shape[0], shape[1] - 1)) < 0.2] = np.nan
    drawn.errors[rng.random(shape[:2]) < 0.2] = np.nan
    drawn.eras[rng.random(shape[0]) < 0.3, :-1] = 1
    return drawn


def judged(drawn, slowdown=0.0):
    fitted = fit(drawn)
    evidence = set_against(
        fitted,
        drawn.levels[:, -1] + slowdown,
        drawn.errors[:, -1],
        drawn.scatter[:, -1],
        drawn.controls[-1] + 0.1,
    )
    return evidence.adjusted, evidence.width(sigmas(fitted.dof, 1e-3))


@seeded
@given(samples())
def test_units_do_not_matter_and_bands_are_finite(drawn):
    change, width = judged(drawn)
    assert np.all(np.isfinite(change) & np.isfinite(width) & (width > 0))
    rescaled = judged(replace(drawn, levels=drawn.levels + 7, controls=drawn.controls - 3))
    np.testing.assert_allclose(rescaled, (change, width), rtol=1e-3, atol=1e-3)


@seeded
@given(samples())
def test_a_slowdown_of_everything_shows_in_full_and_widens_nothing(drawn):
    (change, width), (slowed, slowed_width) = judged(drawn), judged(drawn, 0.3)
    np.testing.assert_allclose(slowed - change, 0.3)
    np.testing.assert_array_equal(slowed_width, width)


def test_the_fit_recovers_slopes_and_noise_across_an_accepted_step():
    drawn = sample(np.random.default_rng(1), 200, 20, 2, 0.01)
    drawn.levels[:] += drawn.controls @ [1.0, 0.0]
    drawn.levels[:, 15:] += 0.5
    drawn.eras[:, :15] = 1
    fitted = fit(drawn)
    assert fitted.slopes.mean(axis=0) == pytest.approx([1, 0], abs=0.03)
    assert np.sqrt(fitted.variance).mean() == pytest.approx(0.01, rel=0.15)
    assert np.mean(fitted.centre - fitted.origin[:, 0]) == pytest.approx(0.5, abs=0.01)


def test_priors_weigh_less_when_series_are_unlike():
    rng, dof = np.random.default_rng(2), np.full(500, 6.0)
    alike = rng.chisquare(dof)
    weights = [moderate(s, dof, np.zeros(500), 1e-3)[1] for s in (alike, alike * rng.lognormal(0, 1.5, 500))]
    assert weights == [9, 4]


def test_the_error_leaves_out_what_follows_the_host():
    host = [0.0, 0.3] * 3
    assert error_beside_host(host, host) == pytest.approx(0)
    assert error_beside_host([-state for state in host], host) == pytest.approx(0.075)


def test_a_lone_wild_process_is_pulled_in_but_a_second_mode_is_not():
    assert clip_lone_outliers([0, 0, 0, 0, 0, 5])[-1] == pytest.approx(np.log(1.5))
    assert clip_lone_outliers([0, 0, 0, 0, 5, 5])[-1] == 5


def test_disturbed_repetitions_do_not_count():
    assert fastest([9.0, 1.0, 2.0, 3.0, 9.0]) == 2
