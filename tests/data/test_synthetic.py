import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from widemargin.data.synthetic import two_spirals, two_squares


def test_the_squares_fill_their_corners_and_meet_on_a_line():
    X, y = two_squares(20_000, seed=0)
    s = 0.5**0.5
    assert_array_equal(np.sign(X.sum(axis=1) - 2 * s), y)
    for label, centre in ((-1, [0, s]), (1, [s, 2 * s])):
        assert s - 1e-3 < np.abs(X[y == label] - centre).sum(axis=1).max() <= s
    assert_array_equal(two_squares(20_000, seed=0)[0], X)


def test_the_spirals_start_at_1_and_10_and_make_three_turns():
    X, y = two_spirals(252)
    assert_allclose(X[y < 0][[0, -1]], [[1, 0], [24 * np.pi + 1, 0]], atol=1e-9)
    assert_allclose(np.hypot(*X[y > 0].T) - np.hypot(*X[y < 0].T), 9)
    with pytest.raises(ValueError, match="even"):
        two_spirals(5)
