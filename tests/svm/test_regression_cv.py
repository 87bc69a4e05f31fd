"""`SVRCV` gives what `GridSearchCV` gives over scikit-learn's `SVR`."""

import numpy as np
import pytest
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_friedman1
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit

from widemargin.svm import SVR, SVRCV

GRID = {"C": [0.5, 5.0, 50.0], "epsilon": [0.0, 0.5], "gamma": [0.1, 1.0]}


@pytest.fixture
def data():
    return make_friedman1(120, 5, noise=1, random_state=0)


@pytest.mark.parametrize(
    ("cv", "scoring", "is_weighted", "container"),
    [
        (None, None, False, np.asarray),
        (3, None, True, sparse.csr_matrix),
        (TimeSeriesSplit(3), "neg_mean_absolute_error", True, np.asarray),
    ],
)
def test_each_fold_scores_as_in_a_grid_search(data, cv, scoring, is_weighted, container):
    X, y = container(data[0]), data[1]
    options = {"sample_weight": np.arange(120) % 3 / 2} if is_weighted else {}
    ours = SVRCV(GRID["C"], GRID["gamma"], GRID["epsilon"], cv=cv, scoring=scoring, tol=1e-7)
    theirs = GridSearchCV(sklearn.svm.SVR(tol=1e-7), GRID, cv=cv, scoring=scoring)
    ours.fit(X, y, **options), theirs.fit(X, y, **options)
    assert ours.cv_results_["params"] == theirs.cv_results_["params"]
    for fold in range(theirs.n_splits_):
        key = f"split{fold}_test_score"
        assert_allclose(ours.cv_results_[key], theirs.cv_results_[key], atol=1e-4)
    assert ours.best_params_ == theirs.best_params_
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-3)


@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_targets_unit_changes_nothing(data, unit):
    X, y = data
    plain, scaled = SVRCV(gammas=2).fit(X, y), SVRCV(gammas=2).fit(X, unit * (y + 100))
    assert_allclose(scaled.cv_results_["mean_test_score"], plain.cv_results_["mean_test_score"], atol=5e-3)
    assert_allclose(scaled.predict(X) / unit - 100, plain.predict(X), atol=0.02)
    assert plain.best_score_ > 0.75


def test_the_best_estimator_is_the_final_fit_and_can_repeat_it(data):
    search = SVRCV(2, 2, 2).fit(*data)
    best = search.best_estimator_
    assert type(best) is SVR
    assert_array_equal(best.predict(data[0]), search.predict(data[0]))
    assert_array_equal(clone(best).fit(*data).dual_coef_, search.dual_coef_)


def test_a_precomputed_kernel_or_a_function_scores_as_the_named_one(data):
    X, y = data
    named = SVRCV([1, 10], [0.2], [0.1], tol=1e-8).fit(X, y)
    for kernel, samples in (("precomputed", rbf_kernel(X)), (rbf_kernel, X)):
        other = clone(named).set_params(kernel=kernel).fit(samples, y)
        assert_allclose(other.cv_results_["mean_test_score"], named.cv_results_["mean_test_score"], atol=1e-6)
        assert_allclose(other.best_estimator_.predict(samples), named.predict(X), atol=1e-5)


def test_groups_stay_together():
    rng, groups = np.random.default_rng(0), np.tile(np.arange(40), 5)
    X, y = rng.normal(size=(40, 10))[groups], rng.normal(size=40)[groups]
    assert SVRCV(2, 2, 1).fit(X, y).best_score_ > 0.9
    assert SVRCV(2, 2, 1).fit(X, y, groups=groups).best_score_ < 0.2


def test_a_negative_epsilon_is_refused(data):
    with pytest.raises(ValueError, match="epsilons must be a list"):
        SVRCV(epsilons=[-1.0]).fit(*data)
