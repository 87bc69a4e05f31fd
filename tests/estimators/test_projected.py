import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC, LinearSVC

from widemargin import LinearSVM, ProjectedSVM
from widemargin.estimators import projected
from widemargin.solvers.projection import Projection


def low_rank(n, d, rank, seed=0, noise=0.0):
    generator = np.random.default_rng(seed)
    latent = generator.standard_normal((n, rank))
    X = latent @ generator.standard_normal((rank, d)) / np.sqrt(d) + noise * generator.standard_normal((n, d))
    return X, np.where(latent[:, 0] + 0.3 * generator.standard_normal(n) > 0, 1, -1)


def papers_fit(X, y, **parameters):
    with pytest.warns(ConvergenceWarning, match="refine=True"):
        return ProjectedSVM(refine=False, random_state=0, **parameters).fit(X, y)


def matrix_of(model):
    projection = Projection(model.projection, model.n_components_, model.projection_seed_)
    return projection.apply(np.eye(model.n_features_in_))


def hinge_objective(model, X, y):
    outputs = X @ model.coef_[0] + model.intercept_
    return np.sum(model.coef_**2) / 2 + np.maximum(1 - y * outputs, 0).sum()


@pytest.mark.parametrize(
    "options", [{}, {"projection": "sparse"}, {"recovery": "none"}, {"solver": "smo"}], ids=str
)
def test_refining_reaches_libsvms_objective_where_recovery_collapses(options):
    X, y = low_rank(150, 100, 100)
    optimum = hinge_objective(SVC(kernel="linear", tol=1e-8).fit(X, y), X, y)
    X += 3  # changes only the intercept
    refined = ProjectedSVM(loss="hinge", n_components=10, random_state=0, **options).fit(X, y)
    assert hinge_objective(refined, X, y) == pytest.approx(optimum, rel=1e-4)

    plain = papers_fit(X, y, loss="hinge", n_components=10, **options)
    certificate = plain.certificate_[0]
    assert certificate.objective == pytest.approx(hinge_objective(plain, X, y))
    assert certificate.dual_objective <= optimum < 0.9 * certificate.objective


@pytest.mark.parametrize("seed", range(3))
def test_recovery_meets_its_bound_on_low_rank_data_and_rp_does_not(seed):
    X, y = low_rank(200, 1000, 4, seed)
    exact = LinearSVC(fit_intercept=False, dual=False, tol=1e-10).fit(X, y).coef_
    options = {"fit_intercept": False, "n_components": 300, "tol": 1e-10}
    drp, rp = papers_fit(X, y, **options), papers_fit(X, y, recovery="none", **options)

    projected_basis = np.linalg.svd(X, full_matrices=False)[2][:4] @ matrix_of(drp)
    epsilon = np.linalg.norm(np.eye(4) - projected_basis @ projected_basis.T, 2)
    assert epsilon < 0.5
    assert np.linalg.norm(drp.coef_ - exact) <= epsilon / (1 - epsilon) * np.linalg.norm(exact)
    assert np.linalg.norm(rp.coef_ - exact) >= 0.8 * np.sqrt(1000 / 300) * np.linalg.norm(exact)


@pytest.mark.parametrize("solver", ["auto", "smo"])
def test_rp_and_drp_are_the_papers_formulas(solver):
    X, y = low_rank(80, 60, 60)
    options = {"loss": "hinge", "n_components": 20, "solver": solver, "tol": 1e-9}
    drp, rp = papers_fit(X, y, **options), papers_fit(X, y, recovery="none", **options)
    A = matrix_of(drp)
    peer = SVC(kernel="linear", tol=1e-9).fit(X @ A, y)
    assert_allclose(rp.decision_function(X), peer.decision_function(X @ A), atol=1e-3)
    assert_allclose(drp.coef_, peer.dual_coef_ @ X[peer.support_], atol=1e-3)
    assert_allclose(drp.coef_ @ A, drp.projected_coef_, atol=1e-3)

    best = hinge_objective(drp, X, y)
    for shift in (0.01, -0.01):
        shifted = SimpleNamespace(coef_=drp.coef_, intercept_=drp.intercept_ + shift)
        assert hinge_objective(shifted, X, y) >= best - 1e-6


def test_trains_from_a_mapped_file_in_few_passes_without_copying_it(tmp_path, monkeypatch):
    monkeypatch.setattr("widemargin.solvers.linear.systems.ENTRIES_AT_ONCE", 2**15)
    X, y = low_rank(20_000, 300, 10, noise=0.02)
    np.save(tmp_path / "X.npy", X.astype(np.float32))
    mapped, model = np.load(tmp_path / "X.npy", mmap_mode="r"), ProjectedSVM(n_components=32, random_state=0)
    model.fit(mapped[:500], y[:500])  # compile
    tracemalloc.start()
    model.fit(mapped, y).predict(mapped)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < mapped.nbytes / 2
    assert model.n_passes_ <= 10
    exact = LinearSVM().fit(mapped, y).certificate_[0].objective
    assert model.certificate_[0].objective == pytest.approx(exact, rel=1e-4)


@pytest.mark.parametrize("layout", [np.asfortranarray, lambda X: X.astype(np.int16)])
def test_refuses_to_copy_a_large_mapped_file(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(projected, "LARGEST_COPY", 100)
    X, y = low_rank(30, 10, 3)
    np.save(tmp_path / "X.npy", layout(X))
    with pytest.raises(ValueError, match="copied into memory"):
        ProjectedSVM().fit(np.load(tmp_path / "X.npy", mmap_mode="r"), y)


def test_memory_does_not_grow_with_empty_columns():
    columns = np.arange(8) * 600_000
    X = sparse.csr_array((np.ones(8), columns, np.arange(5) * 2), shape=(4, 5_000_000))
    ProjectedSVM().fit(X[:, :700_000], [0, 1, 0, 1])  # compile
    tracemalloc.start()
    model = ProjectedSVM(n_components=1000, random_state=0).fit(X, [0, 1, 0, 1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6
    assert list(model.predict(X)) == [0, 1, 0, 1]


def test_rp_is_the_same_for_sparse_and_dense_input():
    X = np.zeros((6, 200))
    X[np.arange(6), np.arange(6) * 30] = 1
    options = {"recovery": "none", "n_components": 8, "tol": 1e-10}
    fits = [papers_fit(layout(X), [0, 1] * 3, **options) for layout in (np.asarray, sparse.csr_array)]
    assert_allclose(fits[0].coef_, fits[1].coef_, atol=1e-6)


def test_a_hard_margin_needs_only_the_original_data_to_be_separable():
    X, y = make_classification(40, 100, random_state=0)
    assert ProjectedSVM(np.inf, n_components=2, random_state=0).fit(X, y).score(X, y) == 1
    with pytest.raises(ValueError, match="after the projection"):
        ProjectedSVM(np.inf, n_components=2, refine=False, random_state=0).fit(X, y)


def test_smo_needs_an_intercept():
    with pytest.raises(ValueError, match="always fits an intercept"):
        ProjectedSVM(solver="smo", fit_intercept=False).fit([[0.0], [1.0]], [0, 1])
