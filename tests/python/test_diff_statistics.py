import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from hipgauge.stats.constants import FEWEST_PAIRS
from hipgauge.stats.discoveries import discoveries
from hipgauge.stats.estimate import Estimate, typical
from hipgauge.stats.stopping import Doubt, Pairs, doubt, paired_change, precise_enough

samples = st.lists(st.integers(-1000, 1000).map(lambda n: n / 100), min_size=2, max_size=40)


def test_few_values_give_students_interval_and_their_difference_welchs():
    one, other = [1.0, 1.4, 0.7, 1.2], [2.0, 3.1, 1.2, 2.2, 2.9, 1.0]
    expected = stats.ttest_ind(one, other, equal_var=False)
    difference = typical(one) - typical(other)
    assert difference.p_value() == pytest.approx(expected.pvalue)
    assert difference.value + difference.margin == pytest.approx(expected.confidence_interval().high)


def test_many_values_give_yuens_test():
    one, other = np.random.default_rng(0).standard_t(3, (2, 20))
    expected = stats.ttest_ind(one, other, equal_var=False, trim=0.2).pvalue
    assert (typical(one.tolist()) - typical(other.tolist())).p_value() == pytest.approx(expected)


def test_a_wild_value_does_not_move_the_average():
    assert typical([1.0] * 11 + [1000.0]) == Estimate(1.0, 0.0, 7)


def test_one_value_proves_nothing():
    assert (typical([5.0]).p_value(), typical([5.0]).margin) == (1.0, math.inf)


def test_only_the_excess_over_a_range_counts():
    assert Estimate(0.5, 0.1).p_value(0, 0.6) == 1
    assert Estimate(0.5, 0.1).p_value(0, 0.3) == pytest.approx(Estimate(0.2, 0.1).p_value())


@settings(derandomize=True, deadline=None)
@given(samples, st.integers(-5, 5))
def test_a_shift_moves_the_estimate_and_leaves_its_margin(values, shift):
    before, after = paired_change(Pairs(values)), paired_change(Pairs([value + shift for value in values]))
    assert after.value == pytest.approx(before.value + shift, abs=1e-9)
    assert after.margin == pytest.approx(before.margin, abs=1e-9)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(0, 0.2), min_size=1, max_size=30))
def test_discoveries_agree_with_scipy(p_values):
    level = 0.0512345  # no tie for rounding to break
    assert discoveries(p_values, level) == list(stats.false_discovery_control(p_values) <= level)


@pytest.mark.parametrize("tails", [3, 1000])
def test_intervals_cover_the_truth_after_early_stopping(tails):
    covered, lengths = [], set()
    for series in np.random.default_rng(0).standard_t(tails, (2000, 80)).tolist():
        length = next((n for n in range(FEWEST_PAIRS, 80, 2) if precise_enough(Pairs(series[:n]), 0.55)), 80)
        covered.append(paired_change(Pairs(series[:length])).p_value() > 0.05)
        lengths.add(length)
    assert len(lengths) > 10
    assert 0.94 <= np.mean(covered) <= 0.975


@pytest.mark.parametrize("count", [6, 7, 12, 21])
def test_the_gain_from_starting_first_is_no_noise_and_no_change(count):
    new_first = [place % 2 == 0 for place in range(count)]
    noise = np.random.default_rng(0).normal(0, 0.005, (1000, count))
    series = (noise + np.where(new_first, 0.04, -0.04)).tolist()
    changes = [paired_change(Pairs(differences, new_first)) for differences in series]
    assert 0.94 <= np.mean([abs(change.value) <= change.margin for change in changes]) <= 0.985
    assert np.median([change.margin for change in changes]) < 0.01 < paired_change(Pairs(series[0])).margin


@pytest.mark.parametrize(
    ("differences", "suspected", "expected"),
    [
        ([0.01, 0.0, -0.01], True, Doubt.NONE),
        ([0.05, 0.0, -0.05], False, Doubt.TOO_WIDE),
        ([0.05, 0.0, -0.05], True, Doubt.SUSPECT),
        ([0.21, 0.2, 0.19], False, Doubt.SUSPECT),
        ([0.21, 0.2, 0.19] * 4, False, Doubt.NONE),
        ([0.3, 0.06, -0.18] * 4, True, Doubt.TOO_WIDE),
    ],
)
def test_what_looks_changed_is_most_in_doubt_until_fresh_pairs_confirm_it(differences, suspected, expected):
    assert doubt(Pairs(differences), 0.05, suspected=suspected) == expected
