"""The paper's conjugate-gradient method."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge

from widemargin import LqSVM, lq_path
from widemargin.solvers.lq import cg
from widemargin.solvers.lq.design import Design
from widemargin.solvers.lq.products import Dense, Sparse


def sample(n, d):
    X, y = make_classification(n, d, n_informative=4, n_redundant=0, weights=[0.7], random_state=0)
    return X, 2.0 * y - 1, np.column_stack([X, np.ones(n)])


def step_by_step(A, y, c, q, steps, start=None, freeze=True):
    """The method as the docs state it, for one point and with no shared work."""

    def f(w):
        return np.sum((1 - y * (A @ w)) ** 2) / 2 + c / q * np.sum(np.abs(w) ** q)

    w, last = np.ones(A.shape[1]) if start is None else start, None
    for _ in range(steps):
        free = (w != 0) | (q >= 2) | (not freeze)
        rw = np.array([c * abs(each) ** (q - 2) if each or q == 2 else 0 for each in w])
        g = (A.T @ (A @ w - y) + rw * w) * free
        d = -g if last is None else (-g + g @ g / (last[0] @ last[0]) * last[1]) * free
        if np.arccos(min(-g @ d / np.linalg.norm(g) / np.linalg.norm(d), 1)) >= np.radians(80):
            d = -g
        length = -g @ d / (np.sum((A @ d) ** 2) + rw @ d**2)
        while q > 2 and f(w + length * d) > f(w) + length * (g @ d) / 4:
            length /= 2
        w, last = w + length * d, (g, d)
        w[np.abs(w) < 1e-5 * np.linalg.norm(w)] = 0
    return w


@pytest.mark.parametrize("shape", [(20, 60), (60, 10)])
def test_the_grid_takes_the_steps_of_the_plain_method(shape):
    X, y, A = sample(*shape)
    cs, qs = [0.5, 8.0], [0.4, 1, 1.4, 2, 3.6]
    options = {"solver": "cg", "tol": 1e-300, "max_iter": 12, "return_certificates": True}
    coefs, intercepts, _ = lq_path(X, y, cs, qs, **options)
    plain = np.array([[step_by_step(A, y, c, q, 12) for c in cs] for q in qs])
    assert_allclose(np.dstack([coefs, intercepts]), plain, atol=1e-6)
    assert (plain == 0).any()


@pytest.mark.parametrize("freeze", [True, False])
def test_chains_carry_w_and_fit_only_their_own_samples(freeze):
    _, y, A = sample(20, 60)
    points = [(0.5, 0.4), (0.5, 1.4), (0.5, 3.0), (8.0, 0.4)]
    masks = 1.0 * (np.arange(20) != np.arange(19)[:, None])  # More chains than advance at once.
    options = {"masks": masks, "freeze": freeze, "tol": 1e-300, "max_iter": 6}
    last, count = {}, 0
    for solved in cg.reweighted_cg(Design(A.T.copy()), y, [points] * 19, **options):
        rows = masks[solved.chain] > 0
        plain = step_by_step(A[rows], y[rows], *points[solved.position], 6, last.get(solved.chain), freeze)
        assert_allclose(solved.w, plain, atol=1e-7)
        last[solved.chain], count = solved.w, count + 1
    assert count == 19 * len(points)


def test_a_chain_starts_where_it_is_told():
    _, y, A = sample(20, 60)
    starts = np.random.default_rng(0).normal(size=(3, 61))
    for solved in cg.reweighted_cg(Design(A.T.copy()), y, [[(2.0, 1.4)]] * 3, starts=starts, max_iter=4):
        assert_allclose(solved.w, step_by_step(A, y, 2.0, 1.4, 4, starts[solved.chain]), atol=1e-9)


@pytest.mark.parametrize("form", [Dense, Sparse])
@pytest.mark.parametrize("freeze", [True, False])
def test_laid_out_products_take_the_steps_of_the_plain_method(form, freeze):
    X, y, _ = sample(30, 300)
    A = np.column_stack([np.clip(X, 0, 1), np.ones(30)])
    points = [(4.0, 2.0), (4.0, 1.6), (0.5, 1.0), (0.5, 3.0)]
    masks = 1.0 * (np.arange(30) % 10 != np.arange(11)[:, None])
    last, zeros = {}, 0
    for solved in cg.reweighted_cg(form(A), y, [points] * 11, masks=masks, freeze=freeze, tol=0, max_iter=3):
        rows, (c, q) = masks[solved.chain] > 0, points[solved.position]
        plain = step_by_step(A[rows], y[rows], c, q, 3, last.get(solved.chain), freeze)
        assert np.linalg.norm(solved.w - plain) < 1e-3 * np.linalg.norm(plain)
        value = np.sum((A @ solved.w - y)[rows] ** 2) / 2 + c / q * np.sum(np.abs(solved.w) ** q)
        assert solved.history[-1] == pytest.approx(value, rel=1e-4)
        last[solved.chain], zeros = solved.w, zeros + np.sum(plain == 0)
    assert zeros


def test_single_precision_products_reach_the_same_optimum():
    _, y, A = sample(40, 100)
    # Frozen, a weight that happens to pass close to zero would stay there, short of the optimum.
    double, single = (
        next(cg.reweighted_cg(Design(A.T.astype(precision)), y, [[(2.0, 1.6)]], freeze=False, tol=1e-9)).w
        for precision in (np.float64, np.float32)
    )
    assert_allclose(single, double, atol=1e-4)


@pytest.mark.parametrize("q", [0.01, 0.2, 1, 2, 3.8, 6])
def test_the_reweighting_is_the_power(q):
    w, rw = np.geomspace(1e-60, 1e30, 2001) * (-1) ** np.arange(2001), np.empty(2001)
    cg._reweight(w, 3.0, float(q), rw)
    assert_allclose(rw, 3 * np.abs(w) ** (q - 2), rtol=1e-12)


def test_its_intercept_is_penalised():
    X, y, A = sample(60, 10)
    model = LqSVM(20.0, 2, solver="cg", tol=1e-12).fit(X, y)
    assert_allclose(
        [*model.coef_[0], *model.intercept_], Ridge(20, fit_intercept=False).fit(A, y).coef_, atol=1e-5
    )


@pytest.mark.parametrize("q", [1, 1.4, 2, 4])
def test_it_comes_down_to_the_default_solvers_optimum(q):
    X, y, A = sample(60, 10)
    paper = LqSVM(2.0, q, solver="cg").fit(X, y).certificate_[0]
    optimum = LqSVM(2.0, q, fit_intercept=False).fit(A, y).certificate_[0]
    assert paper.dual_objective <= optimum.objective <= paper.objective * (1 + 1e-8)
    assert paper.objective == pytest.approx(optimum.objective, rel=1e-3)
    assert paper.history[-1] == pytest.approx(paper.objective)


def test_one_fit_is_a_point_of_the_grid_and_sparse_data_agree():
    X, y, _ = sample(60, 10)
    X = X * (np.abs(X) > 1.5)
    coefs, intercepts = lq_path(X, y, [1, 4], [0.6, 1.6, 3], solver="cg")
    model = LqSVM(4.0, 1.6, solver="cg").fit(sparse.csr_array(X), y)
    assert_allclose([*model.coef_[0], *model.intercept_], [*coefs[1, 1], intercepts[1, 1]], atol=1e-8)


def test_it_warns_at_its_iteration_limit():
    X, y, _ = sample(20, 60)
    with pytest.warns(ConvergenceWarning, match='solver="auto"'):
        assert LqSVM(0.1, 0.4, solver="cg", max_iter=5).fit(X, y).n_iter_ == [5]
