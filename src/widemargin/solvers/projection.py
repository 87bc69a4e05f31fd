"""A random projection A (features x components) that is never stored.

Each entry is a hash of the seed and its position, so any part of A can be made when it is needed, and the
same A meets dense data, sparse data and data without its empty columns.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numba import njit, uint64
from numpy.typing import DTypeLike
from scipy import sparse
from scipy.special import ndtri
from sklearn.utils import gen_batches
from sklearn.utils.extmath import safe_sparse_dot

from widemargin.arrays import Floats, Indices, Matrix

_TILE = 2**22  # entries of A made at a time
_WINDOW = 2**24  # entries of X, or of the product, handled at a time
_SPARSE_ENTRIES = 8  # in each row of a sparse A


@dataclass(frozen=True)
class Projection:
    """A with E[A A'] = I.

    `kind="gaussian"` has independent N(0, 1/k) entries, drawn from 65,536 quantiles. `kind="sparse"` sends
    each feature, with a random sign, to one component in each of 8 equal ranges (Kane and Nelson 2014).
    """

    kind: str
    n_components: int
    seed: int

    def apply(self, X: Matrix, features: Indices | None = None) -> Floats:
        """X A in the precision of X, reading X once and in order. `features` names the columns of X."""
        features = np.arange(X.shape[1]) if features is None else features
        Z = np.empty((X.shape[0], self.n_components), X.dtype)
        width = max(_TILE // len(features) // 4, 1) * 4 if self.kind == "gaussian" else self.n_components
        height = max(_WINDOW // max(min(width, self.n_components), X.size // X.shape[0]), 1)
        for rows in gen_batches(X.shape[0], height):
            window = X if height >= X.shape[0] else X[rows]
            for components in gen_batches(self.n_components, width):
                Z[rows, components] = safe_sparse_dot(
                    window, self.tile(features, components, X.dtype), dense_output=True
                )
        return Z

    def lift(self, z: Floats, features: Indices) -> Floats:
        """The given entries of A z: the classifier z, as weights on the original features."""
        components = slice(0, self.n_components)
        entries = self.n_components if self.kind == "gaussian" else _SPARSE_ENTRIES
        height = max(_TILE // 32 // entries, 1)  # each entry is used once, so it had better stay in the cache
        parts = gen_batches(len(features), height)
        return np.concatenate([self.tile(features[part], components, np.float64) @ z for part in parts])

    def tile(self, features: Indices, components: slice, dtype: DTypeLike) -> Matrix:
        """A[features, components]. A Gaussian tile starts at a multiple of 4; a sparse one is whole."""
        features, k = features.astype(np.uint64), self.n_components
        if self.kind == "gaussian":
            levels = _normal_levels(k, np.dtype(dtype))
            return _draw(np.uint64(self.seed), features, components.start, components.stop, levels)
        count = min(_SPARSE_ENTRIES, k)
        draws = _draw(np.uint64(self.seed), features, 0, 2 * count, np.arange(2**16) / 2**16)
        edges = np.arange(count + 1) * k // count
        columns = edges[:-1] + (draws[:, :count] * np.diff(edges)).astype(np.intp)
        values = (np.where(draws[:, count:] < 0.5, -1, 1) / np.sqrt(count)).astype(dtype)
        starts = np.arange(len(features) + 1) * count
        return sparse.csr_array((values.ravel(), columns.ravel(), starts), shape=(len(features), k))


@lru_cache(4)
def _normal_levels(k: int, dtype: np.dtype) -> Floats:
    """Quantiles of N(0, 1/k), the same in either precision."""
    quantiles = ndtri((np.arange(2**16) + 0.5) / 2**16)
    return (quantiles / quantiles.std() / np.sqrt(k)).astype(np.float32).astype(dtype)


@njit(cache=True, nogil=True)
def _mix(state: np.uint64) -> np.uint64:
    """The output function of the generator SplitMix64."""
    state = (state ^ (state >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> uint64(27))) * uint64(0x94D049BB133111EB)
    return state ^ (state >> uint64(31))


@njit(cache=True, nogil=True)
def _draw(seed: np.uint64, features: Indices, first: int, last: int, levels: Floats) -> Floats:
    """Draws `first` to `last` of each feature's own stream. A 64-bit word picks four of the `levels`."""
    golden = uint64(0x9E3779B97F4A7C15)
    words = np.empty((last - first + 3) // 4, np.uint64)
    picks = words.view(np.uint16)
    out = np.empty((len(features), last - first), levels.dtype)
    for i in range(len(features)):
        stream = _mix(_mix(seed + golden) + features[i] * golden)
        for j in range(len(words)):
            words[j] = _mix(stream + uint64(first // 4 + j + 1) * golden)
        for j in range(last - first):
            out[i, j] = levels[picks[j]]
    return out
