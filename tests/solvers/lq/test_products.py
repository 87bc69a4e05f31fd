"""The laid-out products, against NumPy's in float64."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from widemargin.solvers.lq.products import BLOCK, TILE, Dense, Sparse, laid_out


def clipped(rng, samples, features, zeros):
    """Standardised and clipped counts. Rows differ in length, and the first column is constant."""
    X = rng.exponential(size=(samples, features)) * (rng.random((samples, features)) > zeros)
    X[rng.random(samples) < 0.1] = X[:, 0] = 0
    return np.clip((X - X.mean(axis=0)) / (X.std(axis=0) + 1e-9), -1, 1) + np.eye(1, features)


@pytest.mark.parametrize("form", [Dense, Sparse])
@pytest.mark.parametrize("seed", range(12))
def test_products_are_the_plain_ones(form, seed):
    rng = np.random.default_rng(seed)
    samples = [1, 7, 48, 2 * TILE + 3][seed % 4]
    features = [1, BLOCK, 2 * TILE + 5][seed % 3]
    B = clipped(rng, samples, features, zeros=rng.choice([0, 0.8, 0.99, 1]))
    products = form(B)
    for count, share in [(16, 1), (1, 1), (11, 0.003), (4, 0)]:  # Fewer vectors must not meet earlier ones.
        w = np.float32(rng.normal(size=(count, features)) * (rng.random((count, features)) < share))
        r = np.float32(rng.normal(size=(count, samples)))
        assert_allclose(products.combine(w), w @ B.T, atol=1e-5 * features**0.5)
        assert_allclose(products.correlate(r), r @ B, atol=1e-5 * samples**0.5)


@pytest.mark.parametrize(("zeros", "form"), [(0, Dense), (0.9, Sparse)])
def test_standardising_does_not_hide_that_data_are_sparse(zeros, form):
    assert isinstance(laid_out(clipped(np.random.default_rng(0), 50, 40, zeros)), form)
