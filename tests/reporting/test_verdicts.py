import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from widemargin.reporting import values
from widemargin.reporting.published import Published
from widemargin.reporting.verdicts import Rules, wilson

RULES = Rules(level=0.95, support_tolerance=0.25, ratio_factor=1.5, magnitude_decades=0.5)


@given(st.integers(1, 100_000), st.floats(0, 1))
def test_wilson_interval_is_scipys(trials, share):
    errors = round(share * trials)
    expected = binomtest(errors, trials).proportion_ci(0.95, "wilson")
    assert wilson(errors / trials, trials, 0.95) == pytest.approx(tuple(expected), abs=1e-12)


@pytest.mark.parametrize(
    ("value", "agreeing", "differing"),
    [
        (values.draws(range(100, 201)), [102.6, 150, 197.4], [102.4, 197.6]),
        (values.draws([0, 0, 0]), [0], [0.01]),
        (values.draws([1, np.nan, 3]), [2], [3.5]),
        # 150 of 10,000 gives [1.28, 1.76]%.
        (values.error_rate(150, 10_000), [1.29, 1.5, 1.75], [1.1, 1.27, 1.77]),
        (values.error_count(150, 10_000), [128, 175], [127, 176]),
        (values.error_rate(0, 628), [0], [2]),
        (values.support_vectors(125), [100, 166], [99, 167]),
        (values.ratio(150), [100, 225], [99, 226]),
        (values.magnitude(2.9e6), [1e6], [1e5, 1e7]),
    ],
)
def test_each_rule_at_its_edges(value, agreeing, differing):
    assert {RULES.judge(value, published) for published in agreeing} == {"agrees"}
    assert {RULES.judge(value, published) for published in differing} == {"differs"}


@pytest.mark.parametrize("value", [values.seconds(3.0), values.seconds([2, 4]), values.draws([np.nan] * 2)])
def test_times_and_empty_draws_are_not_comparable(value):
    assert RULES.judge(value, 3.0) == "not comparable"


@given(st.integers(0, 500), st.integers(0, 500))
def test_binomial_verdict_ignores_the_unit(ours, theirs):
    verdict = RULES.judge(values.error_count(ours, 500), theirs)
    assert verdict == RULES.judge(values.error_rate(ours, 500), theirs / 5)


@pytest.mark.parametrize(
    ("value", "published", "verdict"),
    [
        (values.at_most(values.support_vectors(0.0224)), 0.03, "agrees"),
        (values.at_most(values.error_rate(318, 20_000)), 1.5, "undecided"),  # 1.59%, from 1.43 to 1.77
        (values.at_most(values.error_rate(400, 20_000)), 1.5, "differs"),
        (values.at_least(values.Value(2e8)), 1e8, "agrees"),
        (values.at_least(values.Value(5e7)), 1e8, "differs"),
        (values.draws([0, 0, 0, 3.04], "%", trials=10_000), 0.01, "undecided"),  # a mean of 0.76%
        (values.draws([0, 0, 0, 1], "%", trials=200), 0, "agrees"),  # off by half a test error
        (values.draws([100, 200, 30_000]), 300, "undecided"),
    ],
)
def test_bounds_and_ranges_too_wide_to_show_anything(value, published, verdict):
    assert RULES.judge(value, published) == verdict


@pytest.mark.parametrize(
    ("printed", "unit", "verdict"),
    [("1.2", "%", "agrees"), ("1.20", "%", "differs"), ("1", "%", "agrees"), ("1", "count", "differs")],
)
def test_the_printed_digits_set_the_precision(printed, unit, verdict):
    theirs = Published(table="", row="", column="", value=printed, unit=unit, kind="result", source="")
    assert RULES.judge(values.draws([1.22, 1.3, 1.4]), float(printed), theirs.rounding) == verdict


def test_a_mean_count_has_the_interval_of_the_pooled_trials():
    pooled = binomtest(340, 73_000).proportion_ci(0.95, "wilson")
    assert RULES.interval(values.error_count(34, 7300, machines=10)) == pytest.approx(7300 * np.array(pooled))
