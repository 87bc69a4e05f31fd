"""The default solvers against independent answers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import minimize
from sklearn.linear_model import Lasso, Ridge

from widemargin import LqSVM, lq_path
from widemargin.solvers.lq import design, face, systems


def sample(n, d, density=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X = (rng.normal(1, 1, (n, d)) + rng.normal(size=(n, 1))) * (rng.random((n, d)) < density)
    scores = X[:, : max(3, d // 10)].sum(axis=1) + rng.normal(size=n)
    y = np.where(scores > np.quantile(scores, 0.6), 1.0, -1.0)
    return (X if density == 1 else sparse.csr_array(X)), y, rng.uniform(0.2, 3, n)


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


def objective(X, y, weights, w, b, c, q):
    return weights @ (1 - y * (X @ w + b)) ** 2 / 2 + c / q * np.sum(np.abs(w) ** q)


SHAPES = {
    "wide": (30, 120),
    "square": (40, 35),
    "tall": (200, 12),
    "sparse wide": (60, 150, 0.1),
    "sparse tall": (200, 40, 0.1),
}
every_shape = pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)


@every_shape
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_q_2_is_ridge_regression(shape, fit_intercept):
    X, y, weights = sample(*shape)
    ours = LqSVM(3.0, 2, fit_intercept).fit(X, y, weights)
    ridge = Ridge(3.0, fit_intercept=fit_intercept, solver="svd").fit(dense(X), y, weights)
    assert_allclose(ours.coef_[0], ridge.coef_, atol=1e-9)
    assert_allclose(ours.intercept_[0], ridge.intercept_, atol=1e-9)


@every_shape
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_q_1_is_the_lasso(shape, fit_intercept):
    X, y, weights = sample(*shape)
    ours = LqSVM(1.5, 1, fit_intercept).fit(X, y, weights)
    lasso = Lasso(1.5 / weights.sum(), fit_intercept=fit_intercept, tol=1e-13, max_iter=10**6)
    lasso.fit(dense(X), y, weights)
    assert_allclose(ours.coef_[0], lasso.coef_, atol=1e-6)
    assert_allclose(ours.intercept_[0], lasso.intercept_, atol=1e-6)
    assert_array_equal(ours.get_support(), lasso.coef_ != 0)


@every_shape
@pytest.mark.parametrize("q", [1.02, 1.2, 1.7, 2.5, 4, 8])
def test_the_gap_vanishes_for_q_above_1(shape, q):
    X, y, weights = sample(*shape)
    model = LqSVM(q=q, tol=1e-13).fit(X, y, weights)
    c, p = model.c_, q / (q - 1)
    primal = objective(X, y, weights, model.coef_[0], model.intercept_[0], c, q)
    r = y - model.decision_function(X)
    dual = weights @ (y * r - r**2 / 2) - c / p * np.sum(np.abs(X.T @ (weights * r) / c) ** p)
    assert weights @ r == pytest.approx(0, abs=1e-9)
    assert dual == pytest.approx(primal, rel=1e-6)
    assert model.certificate_[0].objective == pytest.approx(primal, rel=1e-10)


@pytest.mark.parametrize("q", [1, 1.4, 3])
def test_a_loose_certificate_still_brackets_the_optimum(q):
    X, y, weights = sample(30, 60)
    loose, tight = (LqSVM(0.7, q, tol=tol).fit(X, y, weights).certificate_[0] for tol in (0.5, 1e-12))
    assert loose.gap > 1e-6
    assert loose.dual_objective <= tight.objective <= loose.objective


@pytest.mark.parametrize("q", [1.5, 3])
def test_a_general_minimiser_finds_nothing_lower(q):
    X, y, weights = sample(25, 6)
    found = minimize(lambda z: objective(X, y, weights, z[1:], z[0], 2.0, q), np.full(7, 0.1))
    assert LqSVM(2.0, q).fit(X, y, weights).certificate_[0].objective == pytest.approx(found.fun, rel=1e-7)


@pytest.mark.parametrize("q", [0.05, 0.3, 0.5, 0.9])
def test_orthogonal_designs_agree_with_brute_force(q):
    rng = np.random.default_rng(1)
    lengths, y = rng.uniform(1, 4, 10), np.tile([1.0, -1.0], 10)
    X = np.linalg.qr(rng.normal(size=(20, 10)))[0] * lengths
    cs = [0.01, 0.1, 0.5]
    coefs, grid = lq_path(X, y, cs, [q], fit_intercept=False)[0][0], np.arange(-30_000, 30_001)[:, None] / 1e4
    for c, w in zip(cs, coefs, strict=True):
        values = lengths**2 * grid**2 / 2 - (X.T @ y) * grid + c / q * np.abs(grid) ** q
        best = grid[values.argmin(axis=0), 0]
        assert_allclose(w, best, atol=1e-4)
        assert_array_equal(w == 0, best == 0)
    assert 0 < np.count_nonzero(coefs) < coefs.size


@every_shape
@pytest.mark.parametrize("q", [0.2, 0.7])
def test_no_single_weight_can_improve_a_fit_below_1(shape, q):
    X, y, weights = sample(*shape)
    model = LqSVM(0.6, q).fit(X, y, weights)
    X, w, r = dense(X), model.coef_[0], y - model.decision_function(X)
    trials = np.arange(-2000, 2001)[:, None] / 1e3
    steps = trials - w
    gains = steps * (X.T @ (weights * r)) - steps**2 * (weights @ X**2) / 2
    assert (gains - 0.6 / q * (np.abs(trials) ** q - np.abs(w) ** q)).max() < 1e-6
    assert 0 < np.count_nonzero(w) < len(w)


@pytest.mark.parametrize("shape", [(150, 400, 0.05), (400, 150, 0.05), (150, 400)])
@pytest.mark.parametrize("q", [1, 1.3, 3])
def test_problems_too_large_to_factorise_reach_the_same_optimum(shape, q, monkeypatch):
    X, y, weights = sample(*shape)
    direct = LqSVM(0.3, q).fit(X, y, weights)
    monkeypatch.setattr(design, "MAX_FACTORED", 0)
    monkeypatch.setattr(systems, "SMALL", 0)
    monkeypatch.setattr(face, "SMALL_FACE", 0)
    iterative = LqSVM(0.3, q).fit(X, y, weights)
    assert iterative.certificate_[0].objective == pytest.approx(direct.certificate_[0].objective, rel=1e-7)


@pytest.mark.parametrize("q", [0.5, 1, 2])
def test_collinear_tall_data_keep_their_digits(q):
    X, y, weights = sample(200, 8)
    X = np.column_stack([X, X[:, 0] + X[:, 1], X[:, 2] + 1e-7 * y])
    model = LqSVM(1e-3, q).fit(X, y, weights)
    value = objective(X, y, weights, model.coef_[0], model.intercept_[0], 1e-3, q)
    assert model.certificate_[0].objective == pytest.approx(value, rel=1e-9)


@pytest.mark.parametrize("q", [0.5, 1, 1.5, 3])
def test_sparse_columns_far_from_zero_fit_as_dense_ones_do(q):
    X, y, weights = sample(80, 60, 0.05)
    X = np.column_stack([X.toarray(), 1e9 + y + np.sin(np.arange(80)) * 2, np.full(80, 0.1)])
    ours, reference = (LqSVM(1.0, q).fit(each, y, weights) for each in (sparse.csr_array(X), X))
    assert_allclose(ours.coef_, reference.coef_, atol=1e-5)
    assert ours.coef_[0, -2] > 0
    assert ours.coef_[0, -1] == 0


@given(
    n=st.integers(4, 40),
    d=st.integers(1, 60),
    q=st.sampled_from([0.1, 0.6, 0.99, 1, 1.001, 1.1, 1.5, 2, 2.2, 3, 5]),
    spread=st.floats(0, 3),
    seed=st.integers(0, 1000),
)
def test_columns_of_any_scales_are_certified(n, d, q, spread, seed):
    X, y, weights = sample(n, d, seed=seed)
    X *= 10 ** np.random.default_rng(seed).uniform(-spread, spread, d)
    model = LqSVM(q=q).fit(X, y, weights)
    value = objective(X, y, weights, model.coef_[0], model.intercept_[0], model.c_, q)
    assert model.certificate_.converged
    assert model.certificate_[0].objective == pytest.approx(value, rel=1e-8)
