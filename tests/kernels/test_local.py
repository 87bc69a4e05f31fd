"""Cells, and the matrix that skips them, against distances taken directly."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from widemargin.kernels import Kernel, expand
from widemargin.kernels.cells import Cells
from widemargin.kernels.local import LocalMatrix, localised
from widemargin.kernels.sparse_products import SparseRows


def islands(n, seed=0, apart=30.0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, 3)) + apart * rng.normal(size=(12, 3))[rng.integers(12, size=n)]


@settings(max_examples=25)
@given(
    kind=st.sampled_from(["islands", "ties", "one point", "huge"]),
    most=st.sampled_from([1, 40, 300]),
    distance=st.sampled_from([0.3, 5.0]),
    seed=st.integers(0, 99),
)
def test_cells_hold_every_sample_once_and_miss_no_near_pair(kind, most, distance, seed):
    X = islands(500, seed)
    X = {"islands": X, "ties": X.round(-1), "one point": 0 * X, "huge": np.where(X > 20, 1e300, X)}[kind]
    rows = np.random.default_rng(seed).permutation(500)[:400]
    cells = Cells(X, rows, most, void=distance)
    assert_array_equal(np.sort(np.concatenate([cells.order[span] for span in cells.spans])), np.arange(400))
    for span, is_near in zip(cells.spans, cells.near(X, np.arange(500), distance), strict=True):
        members = X[rows[cells.order[span]]]
        assert 0 < len(members) <= most
        assert is_near[cdist(members, X).min(axis=0) <= distance].all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("apart", [30.0, 1e7])
@pytest.mark.parametrize("given_as", [np.asarray, sparse.csr_array])
def test_sums_of_rows_are_within_their_stated_errors(dtype, apart, given_as):
    X, coefficients = islands(2500, apart=apart), np.random.default_rng(0).normal(size=(2, 2500))
    K = localised(Kernel("rbf", 0.7).matrix(given_as(X), dtype=dtype))
    assert isinstance(K, LocalMatrix)
    truth = coefficients @ np.exp(-0.7 * cdist(X, X, "sqeuclidean"))
    bound = K.rounding().absolute * np.abs(coefficients).sum(axis=1)[:, None]
    some = np.arange(2000, 0, -3)
    for found, columns in [
        (expand(K, coefficients), slice(None)),
        (expand(K, coefficients, columns=some), some),
        (expand(K.against(given_as(X[some])), coefficients), some),
        (expand(K.against(X[:3]), coefficients), slice(3)),
    ]:
        assert np.all(np.abs(found - truth[:, columns]) <= bound[:, columns])
        assert_allclose(found, truth[:, columns], atol=300 * np.finfo(dtype).eps)


def test_a_kernel_whose_cells_prove_little_is_left_whole():
    X = np.random.default_rng(0).normal(size=(3000, 40))
    assert not isinstance(localised(Kernel("rbf", 1.0).matrix(X)), LocalMatrix)


@pytest.mark.parametrize("background", [0.0, -1.0])
@pytest.mark.parametrize("given_as", [np.asarray, sparse.csr_array])
def test_an_array_of_mostly_one_value_is_multiplied_as_sparse(background, given_as):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((900, 200)) < 0.2, rng.random((900, 200)), background)
    X[5], new = background, rng.normal(size=(7, 200))
    K = Kernel("rbf", 0.02).matrix(given_as(X))
    assert isinstance(K.left.coordinates, SparseRows)
    assert_allclose(K.block(), np.exp(-0.02 * cdist(X, X, "sqeuclidean")), rtol=1e-12)
    assert_allclose(K.against(new).block(), np.exp(-0.02 * cdist(X, new, "sqeuclidean")), rtol=1e-12)
