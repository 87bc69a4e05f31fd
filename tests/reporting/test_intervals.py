import numpy as np
import pytest
from scipy import stats

from widemargin.reporting.intervals import Interval


def test_the_mean_has_students_interval_which_overlap_widens():
    values = [1.0, 4.0, 2.0, 7.0]
    found = Interval.of_mean(values)
    assert (found.low, found.high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert Interval.of_mean(values, overlap=3 / 4).reach == pytest.approx(2 * found.reach)


def test_one_value_decides_nothing():
    found = Interval.of_mean([3.0])
    assert (found.low, found.high) == (-np.inf, np.inf)
    assert f"{found:.1f}" == "3.0 (too few values for an interval)"


def test_the_slopes_interval_covers_the_truth_as_often_as_it_says():
    x, noise = np.arange(5.0), np.random.default_rng(0).normal(size=(400, 5))
    slopes = [Interval.of_slope(x, 2 * x + each) for each in noise]
    assert np.mean([each.low < 2 < each.high for each in slopes]) == pytest.approx(0.95, abs=0.03)


def test_independent_errors_add_in_squares():
    found = Interval.of_average([Interval(1, 6), Interval(3, 8)])
    assert f"{found:+.0f}" == "+2 (95% interval -3 to +7)"
