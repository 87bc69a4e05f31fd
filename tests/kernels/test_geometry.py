import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from widemargin.kernels import Kernel
from widemargin.kernels.geometry import enclosing_ball, largest_norm, weight_norm

linear = Kernel("linear").matrix


@pytest.mark.parametrize(
    ("points", "radius"),
    [
        ([[5, 5]], 0),
        ([[1, 2], [1, 2]], 0),
        ([[0, 0.5], [-2, 0], [2, 0]], 2),  # obtuse: the longest side is a diameter
        ([[0, 0], [2, 0], [1, 3**0.5], [1, 1]], 2 / 3**0.5),
    ],
)
def test_balls_known_from_geometry(points, radius):
    assert enclosing_ball(linear(np.array(points, float)))[0] == pytest.approx(radius, rel=1e-6)


def test_far_points_under_rbf_are_the_corners_of_a_simplex():
    K = Kernel("rbf").matrix(100 * np.arange(10.0)[:, None])
    radius, weights = enclosing_ball(K)
    assert radius == pytest.approx(0.9**0.5, rel=1e-6)
    assert weights == pytest.approx(np.full(10, 0.1), abs=1e-5)
    assert largest_norm(K) == 1


@given(st.integers(0, 10**6))
def test_the_ball_is_that_of_a_general_optimiser(seed):
    X = np.random.default_rng(seed).normal(size=(15, 3))
    holds_all = {"type": "ineq", "fun": lambda v: v[3] - ((X - v[:3]) ** 2).sum(axis=1)}
    best = minimize(lambda v: v[3], [0, 0, 0, 50], constraints=holds_all, tol=1e-10)
    assert enclosing_ball(linear(X))[0] == pytest.approx(best.fun**0.5, rel=1e-5)


def test_norms_under_the_linear_kernel():
    X = np.array([[3.0, 0], [0, 2], [-5, 12]])
    assert weight_norm(linear(X), np.array([1.0, -2, 0])) == pytest.approx(5)
    assert largest_norm(linear(X)) == pytest.approx(13)
