import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import cdist

from widemargin.arrays import column_moments
from widemargin.kernels import Kernel, expand, resolve_gamma
from widemargin.kernels.sparse_products import SparseRows
from widemargin.kernels.stored import MovingSquare, StoredMatrix
from widemargin.threads import Team, team_of

FORMULAS = {
    "linear": lambda A, B: A @ B.T,
    "poly": lambda A, B: (0.3 * A @ B.T + 2) ** 4,
    "rbf": lambda A, B: np.exp(-0.3 * cdist(A, B, "sqeuclidean")),
    "potential": lambda A, B: np.exp(-0.3 * cdist(A, B)),
}
sizes, seeds, densities = st.integers(1, 150), st.integers(0, 999), st.sampled_from([0.0, 0.02, 0.7])


def random_rows(n, density, seed):
    return sparse.random_array((n, 60), density=density, format="csr", rng=seed)


@given(st.sampled_from(list(FORMULAS)), sizes, sizes, densities, seeds)
def test_each_kernel_is_its_formula_in_any_container(name, m, n, density, seed):
    A, B = random_rows(m, density, seed), random_rows(n, density, seed + 1)
    kernel, expected = Kernel(name, 0.3, 4, 2.0), FORMULAS[name](A.toarray(), B.toarray())
    for left, right in [(A, B), (A.toarray(), B), (A, B.toarray()), (A.toarray(), B.toarray())]:
        assert_allclose(kernel(left, right), expected, rtol=1e-9, atol=1e-12)
    assert_allclose(kernel.matrix(A).diagonal(), FORMULAS[name](A.toarray(), A.toarray()).diagonal())


@given(sizes, sizes, densities, seeds)
def test_sparse_products_are_scipys(m, n, density, seed):
    A, B = random_rows(m, density, seed), random_rows(n, 0.1, seed + 1)
    assert_allclose(SparseRows.of(A).products(SparseRows.of(B)), (A @ B.T).toarray())


@given(sizes, densities, seeds)
def test_weighted_moments_are_those_of_repeated_rows(n, density, seed):
    X, counts = random_rows(n, density, seed), np.random.default_rng(seed).integers(1, 4, n)
    repeated = np.repeat(X.toarray(), counts, axis=0)
    for matrix in (X, X.toarray()):
        assert_allclose(column_moments(matrix, 1.0 * counts), [repeated.mean(0), repeated.var(0)], atol=1e-12)


def test_scale_is_scikit_learns_even_far_from_zero():
    X = np.random.default_rng(0).normal(size=(50, 4)) + 1e8
    assert resolve_gamma("scale", "rbf", X) == pytest.approx(1 / (4 * X.var()))


def test_an_expansion_is_a_matrix_product():
    rng = np.random.default_rng(0)
    A, B = rng.normal(size=(600, 3)), rng.normal(size=(2100, 3))
    coefficients, columns = sparse.random_array((4, 600), density=0.3, rng=rng), rng.permutation(2100)[:1500]
    expected = coefficients @ FORMULAS["rbf"](A, B)
    with team_of(2) as team:
        K = Kernel("rbf", 0.3).matrix(A).against(B)
        assert_allclose(expand(K, coefficients, team), expected)
        assert_allclose(expand(K, coefficients, team, columns), expected[:, columns])


@pytest.mark.parametrize("stored", [False, True])
def test_a_moving_square_follows_its_members(stored):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 3))
    K, whole = Kernel("rbf", 0.3).matrix(X), FORMULAS["rbf"](X, X)
    K, square = StoredMatrix(K, Team()) if stored else K, MovingSquare(np.arange(1000), 700**2, K.dtype)
    for size in (300, 600, 900, 700, 50, 500):
        wanted = np.sort(rng.permutation(1000)[:size])
        members, values = square.move_to(K, wanted, Team(), K.block)
        assert sorted(members) == list(wanted)
        assert_allclose(values[:size, :size], whole[np.ix_(members, members)])
