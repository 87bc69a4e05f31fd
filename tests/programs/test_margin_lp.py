import numpy as np
import pyomo.environ as pyo
import pytest

from widemargin.programs import highs
from widemargin.programs.margin_lp import lp1, lp2, lp3, lp4, lp5

X, y = np.array([[-1.0], [-3.0], [2.0], [4.0]]), np.array([-1.0, -1.0, 1.0, 1.0])


# The best w is 1 from the features, and 1 + 3 + 2 + 4 from the samples. The hard margin is half the gap of
# 3 times w. At C = 1/4 every multiplier is at its bound, and the means, which are 5 apart, take over.
@pytest.mark.parametrize(
    ("build", "optimum"),
    [
        (lambda: lp1(X, y), 1.5),
        (lambda: lp2(X, y, 10), 1.5),
        (lambda: lp2(X, y, 0.25), 2.5),
        (lambda: lp3(X @ X.T, y), 15),
        (lambda: lp4(X @ X.T, y, [0.25, 0.25, 1, 1]), 20),
        (lambda: lp5(X, y, 0.25), 25),
    ],
)
def test_models_solved_by_hand(build, optimum):
    outcome = highs.solve(build)
    assert outcome.is_optimal
    assert pyo.value(outcome.model.objective) == pytest.approx(-optimum)


def test_too_small_a_c_is_unbounded():
    assert "unbounded" in highs.solve(lambda: lp2(X, y, 0.24)).status.lower()
