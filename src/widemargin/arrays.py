"""Array types, and column statistics that treat dense and sparse data alike."""

from typing import Any, TypeAlias

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Selection: TypeAlias = Indices | Mask | slice
Matrix: TypeAlias = Any  # a 2-D NumPy array or a SciPy CSR container


def column_moments(X: Matrix, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """Each column's weighted mean and variance, summed in float64 without a copy of `X`."""
    n_samples, n_features = X.shape
    shares = np.full(n_samples, 1 / n_samples) if weights is None else weights / weights.sum()
    if not sparse.issparse(X):
        # Sums taken about one of the rows keep their digits when the data lie far from zero.
        origin, (first, second) = np.array(X[shares.argmax()], np.float64), np.zeros((2, n_features))
        _add_moments(X, shares, origin, first, second)
        return origin + first, np.maximum(second - first**2, 0.0)
    entry_shares = np.repeat(shares, np.diff(X.indptr))
    mean = np.bincount(X.indices, entry_shares * X.data, n_features).astype(np.float64)
    stored = np.bincount(X.indices, entry_shares * (X.data - mean[X.indices]) ** 2, n_features)
    is_full = np.bincount(X.indices, minlength=n_features) == n_samples
    zeros_share = np.where(is_full, 0.0, np.maximum(1 - np.bincount(X.indices, entry_shares, n_features), 0))
    return mean, stored + zeros_share * mean**2


@njit(cache=True, nogil=True)
def _add_moments(X: Floats, shares: Floats, origin: Floats, first: Floats, second: Floats) -> None:
    for i in range(X.shape[0]):
        row, share = X[i], shares[i]
        for j in range(X.shape[1]):
            offset = row[j] - origin[j]
            first[j] += share * offset
            second[j] += share * offset * offset


def shifted(X: Matrix, origin: Floats) -> Matrix:
    """X - origin, in float64. Sparse data fills only the columns where `origin` is not zero."""
    if not sparse.issparse(X):
        return X - origin
    X = sparse.csr_array(X, dtype=np.float64)
    return (
        X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(origin[None]) if origin.any() else X
    )
