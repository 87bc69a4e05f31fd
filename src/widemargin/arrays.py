"""Array types, slicing, and column statistics that treat dense and sparse data alike."""

from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse

Floats: TypeAlias = NDArray[Any]  # Its type is float64, or float32 for data and kernel values.
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Selection: TypeAlias = Indices | Mask | slice
Matrix: TypeAlias = Any  # This is a 2-D NumPy array or a SciPy CSR container.


def even_slices(length: int, most: int, in_pairs: bool = False) -> list[slice]:
    """Return the fewest slices, of nearly equal size and none above `most`, that cover `length`.

    With `in_pairs`, several slices are an even number, so that threads can share them equally.
    """
    count = -(-length // most)
    count += count % 2 if in_pairs and 1 < count < length else 0
    return [slice(a, b) for a, b in pairwise(length * k // max(count, 1) for k in range(count + 1))]


def as_slice(indices: Indices) -> Selection:
    """Return ascending indices as a slice, which selects without a copy, if they leave no gap."""
    return slice(indices[0], indices[-1] + 1) if indices[-1] - indices[0] < len(indices) else indices


def column_moments(X: Matrix, weights: Floats | None = None) -> tuple[Floats, Floats]:
    """Return each column's weighted mean and variance, summed in float64 without a copy of `X`."""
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
