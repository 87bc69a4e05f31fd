"""Bounds on the work that a fit does, so that an edit cannot stay right and turn slow unseen.

Each bound is about one and a half times the work that the fit needs.
"""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_classification, make_moons

from widemargin import LPSVM, KernelSVM, KernelSVMCV, LinearSVM, LqSVM, ProjectedSVM
from widemargin.kernels.points import Points


def noisy(n, d=20, n_classes=2):
    return make_classification(n, d, n_informative=10, n_classes=n_classes, flip_y=0.05, random_state=0)


def islands(n):
    X, y = noisy(n, 30)
    return X + 100 * np.eye(30)[np.arange(n) % 30], y


def text():
    rng = np.random.default_rng(0)
    X = sparse.random(3000, 5000, 0.01, "csr", rng=rng) / 4
    return X, X @ rng.normal(size=5000) > 0


@pytest.mark.parametrize(
    ("estimator", "data", "most"),
    [
        (KernelSVM(C=10), noisy(4000), 0.9),
        (KernelSVM(C=10), noisy(4000, n_classes=8), 2.5),
        (KernelSVMCV(Cs=4, gammas=2), noisy(1000), 3.8),
        (KernelSVM(C=10, gamma=0.05), islands(20000), 0.65),
    ],
    ids=["two classes", "eight classes", "search", "narrow kernel"],
)
def test_kernel_values_as_a_share_of_the_matrix(estimator, data, most, monkeypatch):
    counts, inner_products = [], Points.inner_products

    def counted(left, right):
        counts.append(len(left.rows) * len(right.rows))
        return inner_products(left, right)

    monkeypatch.setattr(Points, "inner_products", counted)
    estimator.fit(*data)
    assert 0 < sum(counts) / len(data[1]) ** 2 < most


@pytest.mark.parametrize(
    ("estimator", "data", "most"),
    [
        (KernelSVM(C=10), noisy(4000), 18000),
        (KernelSVM(kernel="linear"), noisy(2000), 90000),
        (LinearSVM(), noisy(4000), 11),
        (LinearSVM(loss="hinge"), text(), 18),
        (LPSVM(), make_moons(1000, noise=0.3, random_state=0), 30),
        (LqSVM(), noisy(100, 2000), 4),
        (LqSVM(q=1.5), noisy(100, 2000), 5),
    ],
    ids=["rbf", "linear kernel", "tall", "text", "lp", "lasso", "q of 1.5"],
)
def test_iterations(estimator, data, most):
    assert 0 < estimator.fit(*data).n_iter_.sum() < most


def test_columns_in_very_different_units_do_not_stall_the_projected_fit():
    X, y = noisy(700, 83)
    X *= np.geomspace(1e-6, 1e9, 83)
    exact, projected = LinearSVM().fit(X, y), ProjectedSVM(random_state=0).fit(X, y)
    assert projected.certificate_[0].objective == pytest.approx(exact.certificate_[0].objective, rel=2e-4)
    assert (
        projected.projected_certificate_[0].n_iter + projected.n_iter_[0] < 50
    )  # With no limit, it takes over 200.
