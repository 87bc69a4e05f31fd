"""Certificates, recomputed from public attributes with distances taken directly."""

import warnings
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_classification
from sklearn.exceptions import ConvergenceWarning

from widemargin import LPSVM, KernelSVM, KernelSVMCV, LinearSVM, LqSVM, ProjectedSVM


def direct_kernel(kernel, A, B):
    if kernel.name == "rbf":
        return np.exp(-kernel.gamma * cdist(A, B, "sqeuclidean"))
    if kernel.name == "potential":
        return np.exp(-kernel.gamma * cdist(A, B))
    return A @ B.T if kernel.name == "linear" else (kernel.gamma * A @ B.T + kernel.coef0) ** kernel.degree


def direct_outputs(model, X):
    """Machines x samples, without the intercepts."""
    return model.dual_coef_ @ direct_kernel(model.kernel_, X[model.support_], X)


def recomputed(model, X, y, C, weights=None):
    """Each machine's objective, dual objective and KKT violation, by the textbook's formulas."""
    classes, weights = model.classes_, np.ones(len(y)) if weights is None else weights
    if len(classes) > 2 and model.multiclass == "ovr":
        labellings = [np.where(y == label, 1.0, -1.0) for label in classes]
    else:
        labellings = [
            1.0 * (y == positive) - (y == negative) for negative, positive in combinations(classes, 2)
        ]
    machines = zip(labellings, model.dual_coef_, direct_outputs(model, X), model.intercept_, strict=True)
    for signs, coefficients, outputs, b in machines:
        beta = np.zeros(len(y))
        beta[model.support_] = coefficients
        own = signs != 0
        assert not beta[~own].any()
        signs, beta, outputs, s = signs[own], beta[own], outputs[own], weights[own]
        alpha, slacks, half_norm = signs * beta, np.maximum(1 - signs * (outputs + b), 0), beta @ outputs / 2
        upper, gradient = np.full(len(s), np.inf), signs - outputs
        if np.isinf(C):
            loss, penalty = np.inf if slacks.any() else 0.0, 0.0
        elif model.loss == "hinge":
            loss, penalty, upper = C * s @ slacks, 0.0, C * s
        elif model.loss == "squared_hinge":
            loss, penalty, gradient = (
                C * s @ slacks**2,
                alpha @ (alpha / s) / (4 * C),
                gradient - beta / (2 * C * s),
            )
        else:
            delta = (alpha / s).max()
            loss, penalty, upper = C * (s @ slacks) ** 2, delta**2 / (4 * C), delta * s
        assert alpha.min() >= 0
        assert np.all(alpha <= upper * (1 + 1e-12))
        assert abs(beta.sum()) <= 1e-10 * alpha.sum()
        has_room, is_used = alpha < upper * (1 - 1e-12), alpha > 0
        can_rise, can_fall = np.where(signs > 0, has_room, is_used), np.where(signs > 0, is_used, has_room)
        violation = gradient[can_rise].max(initial=-np.inf) - gradient[can_fall].min(initial=np.inf)
        yield half_norm + loss, alpha.sum() - half_norm - penalty, violation


def assert_true_certificates(model, X, y, C, weights=None):
    truths = recomputed(model, X, y, C, weights)
    for certificate, (objective, dual, violation) in zip(model.certificate_, truths, strict=True):
        assert violation <= certificate.violation + certificate.rounding + 1e-13
        assert violation <= model.tol or not certificate.converged
        assert certificate.objective == pytest.approx(objective, rel=1e-8)
        assert certificate.dual_objective == pytest.approx(dual, rel=1e-8)


def with_missing_code(code, seed, n=800):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    y = X[:, 0] * X[:, 1] + 0.3 * rng.normal(size=n) > 0
    X[rng.random(n) < 0.02, 2] = code
    return X, y


def awkward(kind, size, n, n_classes, seed):
    rng = np.random.default_rng(seed)
    X, y = make_classification(n, 6, n_informative=4, n_classes=n_classes, flip_y=0.05, random_state=seed)
    if kind == "clusters":
        X += size * rng.normal(size=(3, 6))[rng.integers(3, size=n)]
    elif kind == "outliers":
        X[rng.random(X.shape) < 0.01] = size
    elif kind == "units":
        X *= np.geomspace(1 / size, size, 6)
        X[:, -2:] = size * np.round(X[:, -2:] / X[:, -2:].std(axis=0))
    return X, y


@settings(max_examples=40)
@given(
    kind=st.sampled_from(["clusters", "outliers", "units"]),
    size=st.sampled_from([9.0, 999.0, 1e8, 1e25]),
    n=st.sampled_from([150, 700, 1700]),
    n_classes=st.sampled_from([2, 3]),
    kernel=st.sampled_from(["rbf", "potential"]),
    loss=st.sampled_from(["hinge", "squared_hinge", "squared_sum"]),
    multiclass=st.sampled_from(["ovo", "ovr"]),
    C=st.sampled_from([0.1, 10.0, 1000.0]),
    cache_size=st.sampled_from(["auto", 1]),
    container=st.sampled_from([np.asarray, sparse.csr_array]),
    seed=st.integers(0, 999),
)
def test_certificates_and_scores_are_true_wherever_the_data_lies(
    kind, size, n, n_classes, kernel, loss, multiclass, C, cache_size, container, seed
):
    X, y = awkward(kind, size, n if container is np.asarray else min(n, 600), n_classes, seed)
    weights = np.random.default_rng(seed).uniform(0.5, 2, len(y))
    model = KernelSVM(C, kernel, gamma=0.2, loss=loss, multiclass=multiclass, cache_size=cache_size)
    assert_true_certificates(model.fit(container(X), y, weights), X, y, C, weights)
    assert_allclose(
        model.machine_scores(container(X)), direct_outputs(model, X).T + model.intercept_, atol=1e-3
    )


@given(
    kind=st.sampled_from(["plain", "clusters", "outliers"]),
    n=st.sampled_from([150, 700]),
    kernel=st.sampled_from(["linear", "poly"]),
    loss=st.sampled_from(["hinge", "squared_hinge", "squared_sum"]),
    cache_size=st.sampled_from(["auto", 1]),
    max_iter=st.sampled_from([None, 40]),
    seed=st.integers(0, 999),
)
def test_certificates_of_product_kernels_and_of_fits_cut_short_are_true(
    kind, n, kernel, loss, cache_size, max_iter, seed
):
    X, y = awkward(kind, 20.0, n, 2, seed)
    model = KernelSVM(1.0, kernel, 2, coef0=1, loss=loss, cache_size=cache_size, max_iter=max_iter)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore" if max_iter else "error", ConvergenceWarning)
        assert_true_certificates(model.fit(X, y), X, y, 1.0)


@pytest.mark.parametrize("cache_size", ["auto", 2])
@pytest.mark.parametrize("code", [999, 99999999])
def test_a_code_for_missing_values_changes_no_certificate_and_no_label(code, cache_size):
    for seed in range(30 if cache_size == "auto" else 5):
        X, y = with_missing_code(code, seed)
        model = KernelSVM(gamma=1 / 3, cache_size=cache_size).fit(X, y)
        assert_true_certificates(model, X, y, 1.0)
        assert_allclose(model.decision_function(X), direct_outputs(model, X)[0] + model.intercept_, atol=1e-4)
        coded = X[X[:, 2] == code]
        assert_array_equal([model.predict(row[None])[0] for row in coded], model.predict(X)[X[:, 2] == code])


@pytest.mark.parametrize(
    "estimator", [LPSVM(gamma=1 / 3), KernelSVMCV([1, 10], [1 / 3]), KernelSVM(gamma=1 / 3, solver="pyomo")]
)
def test_every_estimator_with_a_kernel_is_blind_to_the_size_of_a_code(estimator):
    scores = []
    for code in (50, 99999999):
        X, y = with_missing_code(code, seed=0, n=200)
        scores.append(estimator.fit(X, y).decision_function(X))
        assert_allclose(scores[-1], direct_outputs(estimator, X)[0] + estimator.intercept_, atol=1e-9)
    assert_allclose(*scores, atol=5e-3)


@pytest.mark.parametrize("solver", ["auto", "pyomo"])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge", "squared_sum"])
@pytest.mark.parametrize("C", [1e6, np.inf])
def test_at_a_large_C_the_model_that_is_returned_has_a_small_gap(C, loss, solver):
    X, y = make_classification(100, 8, n_informative=5, flip_y=0.1, random_state=0)
    model = KernelSVM(C, loss=loss, solver=solver).fit(X, y)
    assert_true_certificates(model, X, y, C)
    [(objective, dual, _)] = recomputed(model, X, y, C)
    assert objective - dual < 0.01 * objective


def test_many_separable_machines_in_float32_have_small_true_gaps():
    X, y = make_blobs(2400, 20, centers=4, cluster_std=4, random_state=0)
    model = KernelSVM(1e4, cache_size=8).fit(X, y)
    assert_true_certificates(model, X, y, 1e4)
    assert all(objective < 1.01 * dual for objective, dual, _ in recomputed(model, X, y, 1e4))


def test_very_sparse_data_with_far_clusters():
    rng = np.random.default_rng(0)
    X = sparse.random_array((600, 200), density=0.03, rng=rng).toarray()
    y = X @ rng.normal(size=200) > 0
    X[rng.random(600) < 0.3, 0] = 1e9
    model = KernelSVM(10, gamma=0.3, cache_size=1).fit(sparse.csr_array(X), y)
    assert_true_certificates(model, X, y, 10)
    assert_allclose(model.decision_function(X), direct_outputs(model, X)[0] + model.intercept_, atol=1e-4)


def test_a_problem_that_is_not_convex_claims_no_lower_bound():
    X, y = make_classification(100, random_state=0)
    assert KernelSVM(kernel="poly", coef0=-1).fit(X, y).certificate_[0].gap is None


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.filterwarnings("ignore::widemargin.DegenerateModelWarning")
@settings(max_examples=60)
@given(
    model=st.sampled_from(
        [
            LinearSVM(100.0),
            LinearSVM(1.0, "hinge"),
            ProjectedSVM(n_components=3, random_state=0),
            LqSVM(q=1, c=2.0),
            LqSVM(q=3, c=2.0),
            LPSVM(kernel="linear"),
        ]
    ),
    kind=st.sampled_from(["clusters", "outliers", "units"]),
    size=st.sampled_from([9.0, 999.0, 1e6]),
    seed=st.integers(0, 999),
)
def test_a_linear_models_objective_is_that_of_its_coefficients(model, kind, size, seed):
    X, y = awkward(kind, size, 150, 2, seed)
    [certificate], [w] = model.fit(X, y).certificate_, model.coef_
    margins = (2 * y - 1) * (X @ w + model.intercept_)
    if isinstance(model, LqSVM):
        objective = np.sum((1 - margins) ** 2) / 2 + model.c / model.q * np.sum(np.abs(w) ** model.q)
    elif isinstance(model, LPSVM):
        [r], costs = model.margin_, 1 / (2 * model.nu_ * np.bincount(y)[y])
        objective = costs @ np.maximum(r - margins, 0) - r
    else:
        power = 2 if model.loss == "squared_hinge" else 1
        objective = w @ w / 2 + model.C * np.sum(np.maximum(1 - margins, 0) ** power)
    assert certificate.objective == pytest.approx(objective, rel=1e-7)
    assert certificate.dual_objective <= objective + 1e-7 * abs(objective)


@settings(max_examples=8)
@given(
    gamma=st.sampled_from([2.0, 60.0, 1e9]),
    apart=st.sampled_from([0.0, 40.0, 1e8]),
    n_classes=st.sampled_from([2, 3]),
    loss=st.sampled_from(["hinge", "squared_hinge", "squared_sum"]),
    tol=st.sampled_from([1e-3, 1e-7]),
    seed=st.integers(0, 99),
)
def test_a_narrow_kernel_is_solved_and_scored_exactly(gamma, apart, n_classes, loss, tol, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(3600, 4)) + apart * rng.normal(size=(9, 4))[rng.integers(9, size=3600)]
    y = (2 * X[:, 0] + rng.normal(size=3600) / 2).astype(int) % n_classes
    model = KernelSVM(C=3, gamma=gamma, loss=loss, tol=tol).fit(X, y)
    assert model.certificate_.converged
    assert_true_certificates(model, X, y, 3)
    truth = direct_outputs(model, X).T + model.intercept_
    assert_allclose(model.machine_scores(X), truth, atol=min(tol, 1e-4))
    assert_allclose(model.machine_scores(X[:1]), truth[:1], atol=min(tol, 1e-4))
