"""`LqSVM(n_features=k)` classifies by its k features alone, and serves every class."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import recall_score

from widemargin import LqSVM


def markers(sizes, seed=0):
    """Each class is high in two genes of its own."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(seed).normal(size=(len(y), 200))
    X[:, : 2 * len(sizes)] += 4 * (np.arange(2 * len(sizes)) // 2 == y[:, None])
    return X, y


def test_small_classes_are_predicted():
    sizes = [50, 12, 8, 6, 6]
    model, (X, y) = LqSVM(n_features=12).fit(*markers(sizes)), markers(np.multiply(sizes, 10), seed=1)
    assert recall_score(y, model.predict(X), average=None).min() > 0.8


def test_a_class_between_two_others_is_predicted():
    y = np.arange(300) % 3
    X = np.random.default_rng(0).normal(size=(300, 20))
    X[:, 0] += 6 * y
    assert LqSVM(n_features=1).fit(X, y).score(X, y) > 0.98


@pytest.mark.parametrize("options", [{}, {"q": 0.5}, {"q": 2}, {"c": 1.0}, {"fit_intercept": False}])
def test_only_the_selected_features_have_weights(options):
    model = LqSVM(n_features=4, **options).fit(*markers([20, 20, 20]))
    assert_array_equal(model.coef_.any(axis=0), model.get_support())
    assert model.intercept_.any() == model.fit_intercept


@pytest.mark.parametrize("sizes", [[30, 10], [30, 10, 15]])
@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
def test_the_refit_and_its_certificate_are_the_documented_ones(sizes, kind):
    X, y = markers(sizes)
    model = LqSVM(n_features=6).fit(kind(X + 5), y)
    Z = (X + 5)[:, model.get_support()]
    means = np.array([Z[y == k].mean(axis=0) for k in range(len(sizes))])
    A = ((Z - means[y]).T @ (Z - means[y]) + 3 * Z.shape[1] * np.diag(Z.var(axis=0))) / len(y)
    targets = np.diff(means, axis=0) if len(sizes) == 2 else means - means.mean(axis=0)
    W = np.linalg.solve(A, targets.T).T
    assert_allclose(model.coef_[:, model.get_support()], W, rtol=1e-8)
    assert_allclose([each.objective for each in model.certificate_], -(W * targets).sum(axis=1) / 2)
    assert model.certificate_.converged


@pytest.mark.parametrize(("class_weight", "priors"), [(None, [1 / 3] * 3), ({}, None)])
def test_with_many_samples_it_is_linear_discriminant_analysis(class_weight, priors):
    random = np.random.default_rng(0)
    y = random.choice(3, 20_000, p=[0.8, 0.15, 0.05])
    X = random.normal(size=(len(y), 2)) + np.array([[0, 0], [1, 0], [0, 1]])[y]
    ours = LqSVM(n_features=2, class_weight=class_weight).fit(X, y).predict(X)
    assert np.mean(ours == LinearDiscriminantAnalysis(priors=priors).fit(X, y).predict(X)) > 0.995


def test_a_weight_is_a_repeated_row():
    X, y = markers([20, 12, 9])
    weights = np.arange(len(y)) % 3
    weighted = LqSVM(n_features=6).fit(X, y, weights)
    repeated = LqSVM(n_features=6).fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-8)
