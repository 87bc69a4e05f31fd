import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse, stats

from widemargin.solvers import projection
from widemargin.solvers.projection import Projection

KINDS = ["gaussian", "sparse"]


def test_gaussian_entries_are_independent_and_normal():
    A = Projection("gaussian", 200, seed=0).apply(np.eye(300)) * np.sqrt(200)
    assert stats.kstest(A.ravel(), "norm").pvalue > 0.01
    # Dependence between rows or columns would push a singular value past the Marchenko-Pastur edges.
    singular = np.linalg.svd(A, compute_uv=False)
    assert singular[0] < 1.05 * (300**0.5 + 200**0.5)
    assert singular[-1] > 0.8 * (300**0.5 - 200**0.5)
    other = Projection("gaussian", 200, seed=1).apply(np.eye(300))
    assert abs(np.corrcoef(A.ravel(), other.ravel())[0, 1]) < 0.02


@pytest.mark.parametrize("kind", KINDS)
def test_lengths_are_kept_on_average(kind):
    X = np.random.default_rng(0).standard_normal((200, 2000)) + 0.2
    ratios = np.sum(Projection(kind, 800, seed=0).apply(X) ** 2, axis=1) / np.sum(X**2, axis=1)
    assert ratios.mean() == pytest.approx(1, abs=0.02)
    assert ratios.std() == pytest.approx(np.sqrt(2 / 800), rel=0.25)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("k", [1, 7, 30])
def test_the_same_matrix_meets_every_layout_and_tiling(kind, k, monkeypatch):
    generator, chosen = np.random.default_rng(0), Projection(kind, k, seed=3)
    X = generator.standard_normal((40, 50)) * (np.arange(50) % 3 == 0)
    A, used, z = chosen.apply(np.eye(50)), np.arange(0, 50, 3), generator.standard_normal(k)
    monkeypatch.setattr(projection, "_TILE", 200)
    monkeypatch.setattr(projection, "_WINDOW", 300)
    for Z in (chosen.apply(X), chosen.apply(sparse.csr_array(X)), chosen.apply(X[:, used], used)):
        assert_allclose(Z, X @ A, atol=1e-12)
    assert_allclose(chosen.apply(X.astype(np.float32)), X @ A, atol=1e-4)
    assert_allclose(chosen.lift(z, np.arange(50)), A @ z, atol=1e-12)
