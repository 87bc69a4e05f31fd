import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from widemargin.solvers.linear import Bracket, Problem, Rows, solve
from widemargin.solvers.linear.descent import descend
from widemargin.solvers.linear.newton import newton
from widemargin.solvers.linear.systems import NewtonSystem

LOSSES = ["hinge", "squared_hinge"]


def draw(n, d, seed=0, density=1.0):
    generator = np.random.default_rng(seed)
    X = (generator.standard_normal((n, d)) + 1) * (generator.random((n, d)) < density)
    scores = X @ generator.standard_normal(d) + generator.standard_normal(n)
    y = np.where(scores > np.median(scores), 1.0, -1.0)
    return (X if density == 1 else sparse.csr_array(X)), y, generator.uniform(0.5, 2, n)


@given(
    n=st.integers(4, 60),
    d=st.integers(1, 40),
    seed=st.integers(0, 1000),
    density=st.sampled_from([1.0, 0.3]),
    C=st.sampled_from([1e-3, 1.0, 1e3]),
    loss=st.sampled_from(LOSSES),
    has_intercept=st.booleans(),
)
def test_the_certificate_can_be_recomputed_from_the_solution(n, d, seed, density, C, loss, has_intercept):
    X, y, weights = draw(n, d, seed, density)
    rows = Rows.of(X)
    found = solve(Problem(rows, y, weights, C, loss, has_intercept), tol=1e-7)
    w, a, is_hinge = rows.columns.widen(found.w), found.a, loss == "hinge"
    slack = np.maximum(1 - y * (X @ w + found.b), 0)
    primal = w @ w / 2 + C * weights @ (slack if is_hinge else slack**2)
    dual = a.sum() - np.sum((X.T @ (a * y)) ** 2) / 2 - (0 if is_hinge else np.sum(a**2 / weights) / (4 * C))

    assert a.min() >= 0
    assert not is_hinge or np.all(a <= C * weights)
    assert abs(a @ y) <= 1e-12 * a.sum() if has_intercept else found.b == 0
    assert_allclose(
        [found.certificate.objective, found.certificate.dual_objective], [primal, dual], rtol=1e-9
    )
    assert primal - dual <= 1.01e-7 * primal


@pytest.mark.parametrize("has_intercept", [True, False])
@pytest.mark.parametrize("loss", LOSSES)
def test_descent_and_newton_each_reach_the_optimum_alone(loss, has_intercept):
    X, y, weights = draw(100, 400)
    brackets = [
        Bracket(Problem(Rows.of(X + 5), y, weights, 1.0, loss, has_intercept), 1e-5, None, None) for _ in "ab"
    ]
    descend(brackets[0], np.zeros(400), 0.0, np.zeros(100))
    newton(brackets[1], np.zeros(400), 0.0, np.zeros(100), few_passes=False)
    assert all(bracket.is_closed for bracket in brackets)
    assert brackets[0].objective == pytest.approx(brackets[1].objective, rel=1e-5)


@pytest.mark.parametrize("has_intercept", [True, False])
@pytest.mark.parametrize(
    ("n", "d", "density", "tolerance"),
    [
        (200, 8, 1.0, 1e-9),
        (200, 8, 0.3, 1e-9),
        (30, 400, 1.0, 1e-9),
        (30, 400, 0.1, 1e-9),
        (3000, 900, 0.01, 0.3),
    ],
    ids=["features", "sparse features", "samples", "sparse samples", "conjugate gradients"],
)
def test_every_way_to_solve_newtons_system_matches_the_hessian(n, d, density, tolerance, has_intercept):
    X, y, weights = draw(n, d, density=density)
    rows, generator = Rows.of(X), np.random.default_rng(1)
    system = NewtonSystem(Problem(rows, y, weights, 1.0, "hinge", has_intercept), few_passes=False)
    design = np.column_stack([sparse.csr_array(rows.values).toarray(), np.ones(n)])[
        :, : rows.d + has_intercept
    ]
    for dropped in (slice(0, 4), slice(2, 7)):  # the second system updates the first
        c = weights.copy()
        c[dropped] = 0
        hessian = 3 * design.T @ (c[:, None] * design) + np.diag(np.arange(design.shape[1]) < rows.d)
        g = generator.standard_normal(rows.d + 1)
        step = np.append(*system.solve(c, 3.0, g[:-1], g[-1]))[: len(hessian)]
        exact = np.linalg.solve(hessian, g[: len(hessian)])
        assert np.linalg.norm(step - exact) <= tolerance * np.linalg.norm(exact)


def test_a_warm_start_saves_passes():
    X, y, weights = draw(1500, 3000, density=0.01)
    rows = Rows.of(X)
    cold, warm, near = (Problem(rows, y, weights, C, "squared_hinge", True) for C in (1.0, 1.0, 0.9))
    objectives = [solve(cold, 1e-4), solve(warm, 1e-4, start=solve(near, 1e-4))]
    assert objectives[0].certificate.objective == pytest.approx(objectives[1].certificate.objective, rel=1e-4)
    assert warm.passes < 0.8 * cold.passes
