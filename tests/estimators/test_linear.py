import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_wine, make_classification
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.svm import SVC, LinearSVC

from widemargin import DegenerateModelWarning, LinearSVM, LinearSVMCV

LOSSES = ["hinge", "squared_hinge"]


def objective(model, X, y, loss, C=1.0):
    slack = np.maximum(1 - (2 * y - 1) * model.decision_function(X), 0)
    return np.sum(model.coef_**2) / 2 + C * np.sum(slack if loss == "hinge" else slack**2)


@pytest.fixture
def noisy():
    return make_classification(200, 12, n_informative=6, flip_y=0.1, random_state=0)


@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("loss", LOSSES)
def test_reaches_liblinears_objective_without_an_intercept(noisy, loss, layout):
    X, y = noisy[0] * (np.abs(noisy[0]) > 1.2), noisy[1]
    peer = LinearSVC(loss=loss, fit_intercept=False, tol=1e-9, max_iter=10**6, random_state=0).fit(X, y)
    ours = LinearSVM(loss=loss, fit_intercept=False, tol=1e-9).fit(layout(X), y)
    assert objective(ours, X, y, loss) == pytest.approx(objective(peer, X, y, loss), rel=1e-8)
    assert ours.certificate_[0].objective == pytest.approx(objective(ours, X, y, loss), rel=1e-12)


def test_matches_libsvm_with_an_intercept_and_weights(noisy):
    X, y = noisy
    weights = np.random.default_rng(0).uniform(0.2, 3, len(y))
    peer = SVC(kernel="linear", class_weight={0: 2}, tol=1e-9).fit(X, y, weights)
    ours = LinearSVM(loss="hinge", class_weight={0: 2}, tol=1e-10).fit(X, y, weights)
    assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-3)


def test_the_squared_hinge_is_a_hard_margin_with_a_ridge_on_the_kernel(noisy):
    X, y = noisy
    peer = SVC(kernel="precomputed", C=1e9, tol=1e-9).fit(X @ X.T + np.eye(len(y)) / 0.2, y)
    ours = LinearSVM(C=0.1, tol=1e-10).fit(X, y)
    assert_allclose(ours.coef_, peer.dual_coef_ @ X[peer.support_], atol=1e-5)
    assert_allclose(ours.intercept_, peer.intercept_, atol=1e-5)


@pytest.mark.parametrize(("C", "loss"), [(10, "hinge"), (np.inf, "hinge"), (np.inf, "squared_hinge")])
def test_the_intercept_is_not_penalised(C, loss):
    model = LinearSVM(C, loss).fit([[100.0], [102.0]], [0, 1])
    assert_allclose([model.coef_[0, 0], model.intercept_[0]], [1, -101], rtol=1e-4)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("shape", [(1000, 20), (60, 500)], ids=["tall", "wide"])
@pytest.mark.parametrize("C", [1e-3, 1.0, 1e3])
def test_converges_on_unscaled_uncentred_data(shape, loss, C):
    X, y = make_classification(*shape, n_informative=8, flip_y=0.05, random_state=0)
    generator = np.random.default_rng(0)
    X = X * 10 ** generator.uniform(-3, 5, shape[1])
    near = LinearSVM(C, loss).fit(X, y).certificate_[0]
    far = LinearSVM(C, loss).fit(X + 10 ** generator.uniform(0, 6, shape[1]), y).certificate_[0]
    assert near.converged
    assert far.converged
    assert far.objective == pytest.approx(near.objective, rel=2e-4)  # a shift changes only the intercept


@pytest.mark.parametrize("loss", LOSSES)
def test_converges_on_text_beside_raw_numbers(loss):
    generator = np.random.default_rng(0)
    text = sparse.random_array((400, 3000), density=0.005, rng=generator)
    X = sparse.hstack([text, generator.lognormal(8, 1, (400, 1)), generator.integers(1990, 2020, (400, 1))])
    assert LinearSVM(loss=loss).fit(X, text @ generator.standard_normal(3000) > 0).certificate_.converged


def test_the_hard_margin_separates_even_by_a_hair():
    X, y = load_breast_cancer(return_X_y=True)  # its margin is under a millionth of its spread
    model = LinearSVM(C=np.inf).fit(X, y)
    assert np.min((2 * y - 1) * model.decision_function(X)) == pytest.approx(1, abs=1e-6)


@pytest.mark.parametrize("fit_intercept", [True, False])
def test_a_hard_margin_that_does_not_exist_is_an_error(noisy, fit_intercept):
    for X, y in (noisy, ([[0.0], [0.0]], [0, 1])):
        with pytest.raises(ValueError, match="Not separable; use a finite C"):
            LinearSVM(C=np.inf, fit_intercept=fit_intercept).fit(X, y)


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("value", "words", "row"),
    [
        (np.nan, "NaN", 0),
        (np.nan, "NaN", 601),
        (np.inf, "infinity", 0),
        (-np.inf, "infinity", 601),
        (1e200, "too large", 0),
    ],
)
def test_names_values_that_it_cannot_use(value, words, row, layout):
    X, y = make_classification(1000, 10, random_state=0)
    X[np.abs(X) < 1] = 0
    X[row, 3] = value
    with pytest.raises(ValueError, match=words):
        LinearSVM().fit(layout(X), y)


def test_warns_of_a_model_no_better_than_a_constant():
    with pytest.warns(DegenerateModelWarning):
        LinearSVM().fit(np.ones((10, 2)), [0] * 7 + [1] * 3)


def test_empty_columns_keep_their_place():
    X = sparse.csr_array(([1.0, -1.0], [999_998, 5], [0, 1, 2]), shape=(2, 10**6))
    coef = LinearSVM(np.inf, fit_intercept=False).fit(X, [1, 0]).coef_[0]
    assert_array_equal(np.flatnonzero(coef), [5, 999_998])
    assert_allclose(coef[[5, 999_998]], 1, rtol=1e-4)


@pytest.mark.parametrize(("loss", "scoring"), [("hinge", None), ("squared_hinge", "f1_macro")])
def test_the_search_agrees_with_grid_search(loss, scoring):
    X, y = load_wine(return_X_y=True)
    Cs, search = [1e-3, 0.1, 10.0], {"cv": GroupKFold(3), "scoring": scoring}
    groups = np.arange(len(y)) % 7
    ours = LinearSVMCV(Cs[::-1], loss, tol=1e-8, **search).fit(X, y, groups=groups)
    peer = GridSearchCV(LinearSVM(loss=loss, tol=1e-8), {"C": Cs}, **search).fit(X, y, groups=groups)
    assert_allclose(ours.cv_results_["mean_test_score"], peer.cv_results_["mean_test_score"])
    assert ours.best_params_ == peer.best_params_
    assert_allclose(ours.coef_, peer.best_estimator_.coef_)


@pytest.mark.parametrize("scale", [1e-5, 1e5])
def test_the_default_grid_follows_the_scale_of_the_data(noisy, scale):
    X, y = noisy
    plain, scaled = LinearSVMCV().fit(X, y), LinearSVMCV().fit(X * scale, y)
    assert scaled.best_params_["C"] * scale**2 == pytest.approx(plain.best_params_["C"])


@pytest.mark.parametrize("Cs", [[], [0.0, 1.0], ["large"], [np.nan]])
def test_the_search_refuses_a_bad_grid(noisy, Cs):
    with pytest.raises(ValueError, match="Cs must be"):
        LinearSVMCV(Cs).fit(*noisy)
