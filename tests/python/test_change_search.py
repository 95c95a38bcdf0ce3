import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hipgauge.stats.change_search import Thresholds, step_scores
from hipgauge.stats.level_model import Move, RunSeries, flat_fit
from hipgauge.stats.suite_changes import Suite, fit_suite


def fits_of(rows, controls=None, groups=(), breaks=(), rate=0.01):
    runs = len(rows[0])
    controls = np.empty((runs, 0)) if controls is None else controls
    series = [RunSeries(np.asarray(row, dtype=float), controls, breaks) for row in rows]
    return fit_suite(Suite(series, [0.0] * len(rows), [0.01] * len(rows), groups, np.zeros(runs)), rate)


def test_running_sums_choose_the_step_that_a_full_refit_does():
    rng = np.random.default_rng(0)
    controls = rng.normal(0, 0.1, (30, 2))
    values = controls.sum(axis=1) + rng.normal(0, 0.03, 30) + 0.05 * (np.arange(30) > 9)
    fit = flat_fit(RunSeries(values, controls))
    scores = step_scores(fit, Thresholds(np.zeros(30), np.inf, 0.0))
    squares = [fit.with_changes([Move(run, run)]).squares for run in range(3, 28)]
    assert np.argsort(-scores[3:28]).tolist() == np.argsort(squares).tolist()


def test_controls_that_move_with_a_step_do_not_shrink_it():
    rng = np.random.default_rng(1)
    after = np.arange(40) >= 20
    host = rng.normal(0, 0.1, 40) + 0.1 * after
    (fit,) = fits_of([host + 0.15 * after + rng.normal(0, 0.02, 40)], host[:, None])
    assert fit.steps == [20] and fit.sizes[0] == pytest.approx(0.15, abs=0.02)


def test_intervals_cover_the_truth():
    rng = np.random.default_rng(2)
    fits = fits_of(rng.normal(0, 0.02, (200, 20)) + 0.3 * (np.arange(20) >= 12))
    sizes = [fit.estimate([Move(12, 12)]) for fit in fits]
    assert 0.9 <= np.mean([abs(size.value - 0.3) < size.margin for size in sizes]) <= 0.99


def test_false_alarms_are_limited_across_the_suite():
    rng = np.random.default_rng(3)
    suites = [fits_of(rng.normal(0, 0.03, (12, 20)), groups=[range(4)], rate=0.05) for _ in range(40)]
    assert sum(any(fit.changes for fit in fits) for fits in suites) <= 4


def test_related_series_find_together_what_none_finds_alone():
    rows = np.random.default_rng(4).normal(0, 0.05, (16, 20)) + 0.07 * (np.arange(20) >= 10)
    assert sum(bool(fit.changes) for fit in fits_of(rows, rate=0.001)) == 0
    assert sum(fit.steps == [10] for fit in fits_of(rows, groups=[range(16)], rate=0.001)) >= 12


def test_many_steps_do_not_hide_each_other():
    values = np.random.default_rng(5).normal(0, 0.01, 120) + 0.2 * (np.arange(120) // 10 % 2)
    assert fits_of([values])[0].steps == list(range(10, 120, 10))


def test_a_second_mode_is_no_step_even_three_times_in_a_row():
    rng = np.random.default_rng(6)
    slow = rng.random(1000) < 0.1
    slow[499:504] = False, True, True, True, False
    assert fits_of([rng.normal(0, 0.01, 1000) + 0.7 * slow])[0].changes == ()


def test_a_ramp_on_a_quiet_machine_leaves_no_steps():
    values = 0.02 * np.clip(np.arange(50) - 7, 0, 24)
    assert fits_of([values])[0].changes == (Move(8, 31),)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from([0.0, 0.01, 0.7, 20.0, np.nan]), max_size=30), st.integers(0, 30))
@pytest.mark.filterwarnings("error")
def test_any_series_gives_finite_levels_that_each_hold_for_three_runs(values, revised):
    values = np.array([0.0, *values])
    seen = np.flatnonzero(np.isfinite(values))
    (fit,) = fits_of([values], breaks=tuple(seen[1:][revised : revised + 1].tolist()))
    assert np.isfinite(fit.level).all()
    if fit.steps:
        assert all(np.isfinite(level).sum() >= 3 for level in np.split(values, fit.steps))
