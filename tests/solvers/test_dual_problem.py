"""The kernel solver on problems that are no classifiers, each posed in a few lines."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.spatial.distance import cdist
from sklearn.datasets import make_friedman1
from sklearn.svm import SVR, NuSVR, OneClassSVM

from widemargin.kernels import Kernel
from widemargin.solvers.kernel import DivergenceError, DualProblem, Machines, Workspace, solve

KERNEL = Kernel("rbf", 0.5)
SIZES = [(200, 2.0**31), (1600, 2.0**31), (1600, 2.0**20)]  # These are stored, cached and shrunk.


def regression(rows, y, C, epsilon):
    zeros, limits = np.zeros(len(y)), np.full(len(y), float(C))
    low, high = np.append(zeros, -limits), np.append(limits, zeros)
    linear = np.append(y - epsilon, y + epsilon)
    return DualProblem(rows, linear, low, high, 0 * low, 0 * low, Machines([len(rows)]))


def one_class(n, nu):
    zeros, start = np.zeros(n), np.clip(nu * n - np.arange(n), 0, 1)
    return DualProblem(np.arange(n), zeros, zeros, np.ones(n), zeros, start, Machines([n]))


def answers(solution, X):
    return solution.coefficients(len(X)) @ np.exp(-0.5 * cdist(X, X, "sqeuclidean")) + solution.intercept


@pytest.mark.parametrize(("n", "cache_bytes"), SIZES)
@pytest.mark.parametrize("unit", [1.0, 1e6])
def test_regression_has_two_variables_on_each_row(n, cache_bytes, unit):
    X, y = make_friedman1(n, 5, noise=1, random_state=0)
    problem = regression(np.tile(np.arange(n), 2), unit * y, 10 * unit, 0.5 * unit)
    solution = solve(problem, Workspace(KERNEL, X, cache_bytes), tol=1e-3 * unit)
    [f], beta = answers(solution, X) / unit, solution.coefficients(n).toarray()[0] / unit
    assert solution.meets(1e-3 * unit).all()
    assert_allclose(f, SVR(C=10, epsilon=0.5, gamma=0.5, tol=1e-6).fit(X, y).predict(X), atol=5e-3)
    objective = beta @ (f - solution.intercept / unit) / 2 + 10 * np.maximum(abs(y - f) - 0.5, 0).sum()
    assert solution.certificates(1)[0].objective == pytest.approx(objective * unit**2, rel=1e-9)


@pytest.mark.parametrize(("n", "cache_bytes"), SIZES)
def test_one_class_starts_away_from_zero(n, cache_bytes):
    X = np.random.default_rng(0).normal(size=(n, 3))
    solution = solve(one_class(n, 0.2), Workspace(KERNEL, X, cache_bytes))
    peer = OneClassSVM(nu=0.2, gamma=0.5, tol=1e-7).fit(X)
    assert_allclose(answers(solution, X)[0], peer.decision_function(X), atol=5e-3)
    assert solution.beta.sum() == pytest.approx(0.2 * n)
    assert (
        0
        <= solution.primal_objective[0] - solution.dual_objective[0]
        < 1e-4 * abs(solution.dual_objective[0])
    )


def test_nu_regression_is_a_search_over_epsilon_on_one_workspace():
    X, y = make_friedman1(150, 5, noise=1, random_state=0)
    rows, workspace = np.tile(np.arange(150), 2), Workspace(KERNEL, X)

    def at(epsilon):
        return solve(regression(rows, y, 10, epsilon), workspace, tol=1e-7)

    epsilon = brentq(lambda each: np.abs(at(each).beta).sum() - 10 * 0.4 * 150, 1e-3, 20)
    peer = NuSVR(nu=0.4, C=10, gamma=0.5, tol=1e-7).fit(X, y)
    assert_allclose(answers(at(epsilon), X)[0], peer.predict(X), atol=1e-3)


@given(
    name=st.sampled_from(["rbf", "poly", "linear"]),
    values=st.sampled_from(["normal", "thirds", "far"]),
    seed=st.integers(0, 999),
)
def test_the_running_outputs_stay_within_their_error_bound(name, values, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(600, 40))
    if values == "thirds":  # Values that repeat are all rounded the same way, which is the worst case.
        X = (X > 0) / 3
    X[::7, 0] += 30 * (values == "far")
    kernel, y = Kernel(name, 0.03, 2, 1.0), X[:, 1] + X[:, 2] * X[:, 3]
    workspace = Workspace(kernel, X, cache_bytes=2.0**19)
    solution = solve(regression(np.tile(np.arange(600), 2), y, 0.1, 0.05), workspace, certify=False)
    K = {"rbf": np.exp(-0.03 * cdist(X, X, "sqeuclidean")), "poly": (0.03 * X @ X.T + 1) ** 2}.get(name)
    optimiser = workspace.optimiser
    assert optimiser.is_float32
    if K is None:
        moved = X - optimiser.decomposition.K.embedding.origin
        K = moved @ moved.T
    errors = np.abs(np.tile((solution.coefficients(600) @ K)[0], 2) - solution.outputs)
    assert errors.max() > 1e-9
    assert np.all(errors <= optimiser.bound.errors(optimiser.state.variables.beta)[optimiser.layout.entries])


def test_a_problem_without_a_maximum_is_refused():
    signs = np.array([-1.0, 1.0])
    low, high = np.array([-np.inf, 0]), np.array([0, np.inf])
    problem = DualProblem(np.arange(2), signs, low, high, 0 * signs, 0 * signs, Machines([2]))
    with pytest.raises(DivergenceError):
        solve(problem, Workspace(KERNEL, np.zeros((2, 1))))


def test_the_two_variables_of_a_sample_are_verified_together():
    # The solver keeps one output for both, so a rough one would replace its verified twin if it went on.
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2500, 3))
    y, rows, signs = (
        X[:, 0] + rng.normal(size=2500),
        np.tile(np.arange(2500), 2),
        np.repeat([1.0, -1.0], 2500),
    )
    low, high, zeros = np.minimum(signs, 0) / 50, np.maximum(signs, 0) / 50, np.zeros(5000)
    problem = DualProblem(rows, y[rows] - signs / 2, low, high, zeros, zeros, Machines([5000]))
    solution = solve(problem, Workspace(Kernel("rbf", 0.3), X))
    assert solution.errors.max() > 1e6 * solution.errors.min()
    np.testing.assert_array_equal(solution.outputs[:2500], solution.outputs[2500:])
