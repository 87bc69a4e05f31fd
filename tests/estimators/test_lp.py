import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import balanced_accuracy_score
from sklearn.metrics.pairwise import rbf_kernel

from widemargin import LPSVM, DegenerateModelWarning
from widemargin.estimators.lp import ZeroSolutionError

both_solvers = pytest.mark.parametrize("solver", ["auto", "pyomo"])


def clouds(sizes, distance, seed=0, features=2):
    y = np.repeat([0, 1], sizes)
    noise = np.random.default_rng(seed).normal(size=(len(y), features))
    return noise + y[:, None] * distance / features**0.5, y


def objective(model):
    return model.certificate_[0].objective


@both_solvers
def test_hard_margin_solved_by_hand(solver):
    # The classes differ by (2, -4), so w = (1, -1), and the scores 100 and 106 leave r = 3.
    X = [[100, 0], [99, 1], [102, -4], [105, -4]]
    model = LPSVM(C=np.inf, kernel="linear", solver=solver).fit(X, [0, 0, 1, 1])
    assert_allclose(model.coef_, [[1, -1]], rtol=1e-5)
    assert_allclose([model.intercept_[0], model.margin_[0], objective(model)], [-103, 3, -3], rtol=1e-5)


@both_solvers
@pytest.mark.parametrize("setting", [{"nu": 0.5}, {"C": 0.25}])
def test_soft_margin_solved_by_hand(solver, setting):
    # Each hull shrinks to the means of two points: the nearest are (-2 + 1) / 2 and (0 + 3) / 2, 2 apart.
    X = np.array([[-9, -5, -2, 1, 0, 3, 4, 8]]).T
    model = LPSVM(kernel="linear", solver=solver, **setting).fit(X, [0] * 4 + [1] * 4)
    assert objective(model) == pytest.approx(-1, rel=1e-6)


FORMS = {
    "LP1": ({"kernel": "linear", "C": np.inf}, 12),
    "LP2": ({"kernel": "linear", "C": 0.06}, 3),
    "LP3": ({"C": np.inf}, 12),
    "LP4": ({"nu": 0.4}, 3),
    "LP4, polynomial": ({"kernel": "poly", "coef0": 1, "nu": 0.6}, 3),
    "LP5": ({"kernel": "linear", "expansion": "samples", "nu": 0.5}, 3),
    "default": ({}, 1),
    "default, linear": ({"kernel": "linear"}, 1),
}


@pytest.mark.parametrize("form", FORMS)
@given(
    seed=st.integers(0, 10**6), size=st.integers(12, 30), features=st.integers(2, 40), weighted=st.booleans()
)
def test_the_fast_solver_reaches_pyomos_objective(form, seed, size, features, weighted):
    settings, distance = FORMS[form]
    X, y = clouds([size, 20], distance, seed, features)
    weights = np.random.default_rng(seed).uniform(1, 3, len(y)) if weighted else None
    fast, whole = (LPSVM(solver=solver, **settings).fit(X, y, weights) for solver in ("auto", "pyomo"))
    assert objective(fast) == pytest.approx(objective(whole), rel=1e-6)
    assert set(whole.certificate_[0].seconds) == {"build", "solve"}


@both_solvers
def test_the_certificate_is_that_of_the_returned_model(solver):
    X, y = clouds([40, 25], 2)
    model = LPSVM(nu=0.5, solver=solver).fit(X, y)
    f = rbf_kernel(X, gamma=model.gamma_) @ model.dual_coef_[0] + model.intercept_
    slacks = np.maximum(model.margin_ - (2 * y - 1) * f, 0)
    assert_allclose(model.decision_function(X), f, atol=1e-10)
    assert np.abs(model.dual_coef_).max() <= 1
    assert objective(model) == pytest.approx(slacks @ (1 / np.bincount(y)[y]) - model.margin_[0], rel=1e-9)
    assert all(np.mean(slacks[y == label] > 1e-5) <= 0.5 for label in (0, 1))


@both_solvers
@pytest.mark.parametrize("setting", [{"C": 10}, {"C": np.inf}, {"C": 0.1}, {"nu": 0.05}])
def test_the_zero_solution_is_an_error_that_says_what_to_use(solver, setting):
    with pytest.raises(ZeroSolutionError, match=r'zero solution.*not separable.*nu="auto"'):
        LPSVM(kernel="linear", solver=solver, **setting).fit(*clouds([150, 200], 1))


@both_solvers
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_one_point_in_both_classes_is_not_separable(solver, kernel):
    with pytest.raises(ZeroSolutionError, match="not separable"):
        LPSVM(C=np.inf, kernel=kernel, solver=solver).fit([[0], [0]], [0, 1])


def test_an_unbounded_programme_is_an_error_that_gives_the_least_c():
    X, y = clouds([50, 10], 2)
    with pytest.raises(ValueError, match=r"unbounded.*class 1.*at least 1 / \(2 x 10\) = 0.05"):
        LPSVM(C=0.049).fit(X, y)
    fast, whole = (LPSVM(C=0.05, solver=solver).fit(X, y) for solver in ("auto", "pyomo"))
    assert objective(fast) == pytest.approx(objective(whole), rel=1e-6)


def test_nu_of_one_compares_the_class_means():
    X, y = clouds([300, 100], 1, features=5)
    model = LPSVM(nu=1, kernel="linear").fit(X, y)
    assert -objective(model) == pytest.approx(
        np.abs(X[y == 1].mean(0) - X[y == 0].mean(0)).sum() / 2, rel=1e-6
    )


def test_classes_with_one_mean_warn_under_the_defaults():
    with pytest.warns(DegenerateModelWarning, match="same mean"):
        model = LPSVM(kernel="linear").fit([[0, 0], [1, 1], [0, 1], [1, 0]], [0, 0, 1, 1])
    assert not model.coef_.any()


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(
    ("sizes", "distance", "best"), [([150, 150], 8, 1.0), ([150, 150], 1.5, 0.773), ([285, 15], 2, 0.841)]
)
def test_defaults_come_near_the_best_possible_accuracy(kernel, sizes, distance, best):
    model = LPSVM(kernel=kernel).fit(*clouds(sizes, distance))
    X, y = clouds([3000, 3000], distance, seed=1)
    assert balanced_accuracy_score(y, model.predict(X)) > best - 0.05


def test_the_nu_that_was_found_gives_the_same_optimum():
    X, y = make_moons(500, noise=0.3, random_state=0)
    found = LPSVM().fit(X, y)
    assert objective(LPSVM(nu=found.nu_[0]).fit(X, y)) == pytest.approx(objective(found), rel=2e-6)


@both_solvers
@pytest.mark.parametrize("scale", [1e-100, 1e-12, 1e18, 1e100])
def test_scale_changes_only_the_margin(solver, scale):
    X, y = clouds([30, 30], 2, features=4)
    plain, scaled = (LPSVM(kernel="linear", solver=solver).fit(each, y) for each in (X, scale * X))
    assert objective(scaled) / scale == pytest.approx(objective(plain), rel=1e-5)
    assert_array_equal(scaled.predict(scale * X), plain.predict(X))


@both_solvers
def test_a_small_feature_is_found_beside_large_noise_far_from_zero(solver):
    random, y = np.random.default_rng(0), np.repeat([-1, 1], 20)
    X = np.column_stack([1e-3 * y, 1e9 + 1e4 * random.normal(size=40), np.full(40, 7.0)])
    model = LPSVM(C=np.inf, kernel="linear", solver=solver).fit(X, y)
    assert model.margin_[0] == pytest.approx(1e-3, rel=1e-5)
    assert model.coef_[0, 2] == 0
    assert_array_equal(model.predict(X), y)


@both_solvers
def test_a_polynomial_kernel_beyond_highs_limits(solver):
    X = [[-1000], [1000]]
    model = LPSVM(C=np.inf, kernel="poly", degree=7, gamma=1, coef0=1, solver=solver).fit(X, [0, 1])
    assert_allclose(model.decision_function(X) / model.margin_, [-1, 1], rtol=1e-6)
    with pytest.raises(ValueError, match="overflow"):
        model.set_params(degree=70).fit(X, [0, 1])


def test_sparse_data_of_great_width_gives_the_dense_answer():
    X = sparse.random_array((400, 300), density=0.02, format="csr", rng=0)
    y = X @ np.random.default_rng(0).normal(size=300) > 0
    wide = sparse.hstack([sparse.csr_array((400, 5_000_000)), X], format="csr")
    model = LPSVM(kernel="linear").fit(wide, y)
    assert objective(model) == pytest.approx(objective(LPSVM(kernel="linear").fit(X.toarray(), y)), rel=1e-5)
    assert not model.coef_[0, :5_000_000].any()


def test_given_and_called_kernels_match_the_named_one():
    X, y = make_blobs(60, centers=3, cluster_std=3, random_state=0)
    weights, K = np.arange(60) % 3, rbf_kernel(X, gamma=0.1)
    expected = LPSVM(gamma=0.1, tol=1e-9).fit(X, y, weights).machine_scores(X[:9])
    given = LPSVM(kernel="precomputed", tol=1e-9).fit(K, y, weights)
    called = LPSVM(kernel=lambda A, B: rbf_kernel(A, B, gamma=0.1), tol=1e-9).fit(X, y, weights)
    assert_allclose(given.machine_scores(K[:9]), expected, atol=1e-6)
    assert_allclose(called.machine_scores(X[:9]), expected, atol=1e-6)


def test_class_weights_move_the_intercept_under_nu():
    X, y = clouds([180, 60], 1.5)
    plain, same, wary = (LPSVM(class_weight=each).fit(X, y) for each in (None, {0: 1, 1: 3}, {0: 1, 1: 30}))
    assert_allclose(same.intercept_, plain.intercept_, rtol=1e-4)
    assert_array_equal(wary.dual_coef_, plain.dual_coef_)
    assert wary.predict(X)[y == 1].mean() > plain.predict(X)[y == 1].mean()


def test_a_refit_keeps_nothing_of_another_kernel():
    model = LPSVM(kernel="linear", expansion="samples").fit(*clouds([9, 9], 3))
    assert_allclose(model.coef_, model.dual_coef_ @ model.support_vectors_)
    assert not hasattr(model.set_params(kernel="rbf").fit(*clouds([9, 9], 3)), "coef_")


def test_highs_stopped_early_is_not_called_optimal():
    with pytest.warns(ConvergenceWarning):
        model = LPSVM(nu=0.6, solver="pyomo", max_iter=1).fit(*clouds([30, 30], 2))
    assert not model.certificate_.converged


@pytest.mark.parametrize(
    ("settings", "size", "message"),
    [
        ({"C": 1, "nu": 0.5}, 9, "not both"),
        ({"expansion": "features"}, 9, 'needs kernel="linear"'),
        ({"kernel": "precomputed"}, 9, "must be a square matrix"),
        ({"nu": 1.5}, 9, "'nu' parameter"),
        ({}, 50_001, "at most 100,000 samples"),
        ({"solver": "pyomo"}, 5000, 'Use solver="auto"'),
    ],
)
def test_refusals_name_their_cause(settings, size, message):
    with pytest.raises(ValueError, match=message):
        LPSVM(**settings).fit(*clouds([size, size], 2))


def separable_with_an_outlier(size, seed):
    X, y = np.random.default_rng(seed).normal(size=(60, 2)), np.arange(60) % 2
    X[:, 0] = (2 * y - 1) * (2 + np.abs(X[:, 0]))
    X[7, 1] = size
    return X, y


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("size", "expansion"), [(1e3, "features"), (-1e6, "features"), (1e3, "samples")])
@pytest.mark.parametrize("seed", range(3))
def test_one_outlier_does_not_set_nu(seed, size, expansion, container):
    X, y = separable_with_an_outlier(size, seed)
    assert LPSVM(kernel="linear", expansion=expansion).fit(container(X), y).score(X, y) == 1


# The kernel's values span twelve digits, so float64 cannot always prove the default tolerance.
@pytest.mark.parametrize("seed", range(3))
def test_one_outlier_does_not_make_the_optimum_look_like_zero(seed):
    X, y = separable_with_an_outlier(1e6, seed)
    ours, pyomo = (
        LPSVM(kernel="linear", expansion="samples", C=1, solver=solver, tol=1e-4).fit(X, y)
        for solver in ("auto", "pyomo")
    )
    assert ((2 * y - 1) * ours.decision_function(X)).min() == pytest.approx(pyomo.margin_[0], rel=2e-4)
