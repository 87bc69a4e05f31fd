"""Products of one matrix B with about a dozen vectors at a time, which is most of the work of `cg`.

A search repeats them a hundred thousand times, so B is laid out once for the processor's cache, in float32.
`combine` is B w and `correlate` is B' r, for each row of a matrix.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple, Protocol

import numpy as np
from numba import njit
from scipy import sparse

from widemargin.arrays import Floats, Indices
from widemargin.solvers.linear.prefetch import prefetch
from widemargin.solvers.lq.lanes import WIDTH, add_scaled, load, store

SPARSE_SHARE = 0.3  # If fewer entries lie above their column's least, the sparse form is the faster.
BLOCK = 256  # BLAS takes a product with so many features as it lies. It would first copy a larger one.
TILE = 400  # So many rows of a table of lanes fit in the first-level cache.
AHEAD = 1024  # A large sparse matrix is asked from memory so many entries early.


class Products(Protocol):
    """What `cg` needs of B. A `Design` serves too."""

    @property
    def n_samples(self) -> int: ...
    @property
    def n_features(self) -> int: ...
    @property
    def precision(self) -> np.dtype: ...
    def combine(self, factors: Floats) -> Floats: ...
    def correlate(self, x: Floats) -> Floats: ...


def laid_out(B: Floats) -> Products:
    """B in the form whose products cost least."""
    return Sparse(B) if np.mean(B.min(axis=0) != B) < SPARSE_SHARE else Dense(B)


class _LaidOut(ABC):
    """A step often prunes only a few weights. Their product then needs only their own columns."""

    precision = np.dtype(np.float32)
    few: float  # This is the share of the features up to which picking them out pays.

    def __init__(self, B: Floats) -> None:
        self.n_samples, self.n_features = B.shape
        self.columns = _aligned(np.pad(B.T, [(0, 0), (0, -len(B) % WIDTH)]))

    def combine(self, factors: Floats) -> Floats:
        used = _used_columns(factors, self.few)
        sums = self._combine_all(factors) if used is None else factors[:, used] @ self.columns[used]
        return sums[:, : self.n_samples]

    @abstractmethod
    def _combine_all(self, factors: Floats) -> Floats: ...


class Dense(_LaidOut):
    """B in blocks of features, once for each product. The features that fill no block are taken apart."""

    few = 0.2

    def __init__(self, B: Floats) -> None:
        super().__init__(B)
        self.blocked = self.n_features // BLOCK * BLOCK
        self.column_blocks = self.columns[: self.blocked].reshape(-1, BLOCK, self.columns.shape[1])
        self.row_blocks, self.rest = _aligned(self._in_blocks(B)), _aligned(B[:, self.blocked :])

    def _combine_all(self, factors: Floats) -> Floats:
        rest = factors[:, self.blocked :] @ self.columns[self.blocked :]
        return (self._in_blocks(factors) @ self.column_blocks).sum(axis=0) + rest

    def correlate(self, x: Floats) -> Floats:
        products = np.empty((len(x), self.n_features), np.float32)
        np.matmul(x, self.row_blocks, out=self._in_blocks(products))
        np.matmul(x, self.rest, out=products[:, self.blocked :])
        return products

    def _in_blocks(self, rows: Floats) -> Floats:
        return rows[:, : self.blocked].reshape(len(rows), -1, BLOCK).swapaxes(0, 1)


class Sparse(_LaidOut):
    """B as its columns' least values plus their ranges times a sparse matrix, for at most `WIDTH` vectors.

    Standardising turns a sparse column's zeros into its least value, and clipping turns many of the others
    into its greatest. Those are ones in the sparse matrix, and are only added.
    """

    few = 0.08

    def __init__(self, B: Floats) -> None:
        super().__init__(B)
        least, ranges = B.min(axis=0), np.ptp(B, axis=0)
        shares = sparse.csr_array(B - least)
        shares.data /= ranges[shares.indices]
        self.least, self.ranges = least.astype(np.float32), ranges.astype(np.float32)
        self.shares, self.transposed = _Tiled(shares), _Tiled(shares.T)

    def _combine_all(self, factors: Floats) -> Floats:
        return self.shares.times(factors * self.ranges) + (factors @ self.least)[:, None]

    def correlate(self, x: Floats) -> Floats:
        return self.transposed.times(x) * self.ranges + x.sum(axis=1, keepdims=True) * self.least


class _Tiled:
    """A sparse matrix that multiplies all the vectors at once, one in each lane."""

    def __init__(self, matrix: sparse.sparray) -> None:
        ones = sparse.csc_array(matrix == 1)
        self.ones, self.others = _in_fours(ones)._replace(values=None), _in_fours((matrix - ones).tocsc())
        self.vectors, self.sums = (_aligned(np.zeros((size + 1, WIDTH))) for size in matrix.shape[::-1])

    def times(self, vectors: Floats) -> Floats:
        self.vectors[:-1, : len(vectors)], self.sums[:] = vectors.T, 0
        _add_products(*self.ones, self.vectors, self.sums)
        _add_products(*self.others, self.vectors, self.sums)
        return np.ascontiguousarray(self.sums[:-1, : len(vectors)].T)


class _Fours(NamedTuple):
    """Sliced ELLPACK: within each tile of columns, rows of about one length stand side by side in fours.

    The four sums do not wait for each other. Padding points to one spare row and one spare column of zeros.
    """

    rows: Indices
    starts: Indices
    columns: Indices
    values: Floats | None


def _in_fours(matrix: sparse.csc_array) -> _Fours:
    height, width = matrix.shape
    rows, lengths, columns, values = [], [], [], []
    for first in range(0, width, TILE):
        tile = sparse.csr_array(matrix[:, first : first + TILE], dtype=np.float32)
        tile.resize(height + 1, tile.shape[1])
        counts = np.diff(tile.indptr)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        fours = np.append(order, np.full(-len(order) % 4, height)).reshape(-1, 4)
        longest = counts[fours[:, 0]]
        row = np.repeat(fours, longest, axis=0)
        place = (np.arange(len(row)) - np.repeat(np.cumsum(longest) - longest, longest))[:, None]
        entry = np.where(place < counts[row], tile.indptr[row] + place, tile.nnz)
        rows.append(fours)
        lengths.append(longest)
        columns.append(np.append(tile.indices + first, width).astype(np.min_scalar_type(width))[entry])
        values.append(np.append(tile.data, np.float32(0))[entry])
    starts = np.append(0, np.cumsum(np.concatenate(lengths))).astype(np.uintp)
    return _Fours(np.vstack(rows), starts, np.vstack(columns), np.vstack(values))


@njit(cache=True, nogil=True)
def _add_products(
    rows: Indices, starts: Indices, columns: Indices, values: Floats | None, vectors: Floats, sums: Floats
) -> None:
    for i in range(len(rows)):
        a, b = load(sums, rows[i, 0]), load(sums, rows[i, 1])
        c, d = load(sums, rows[i, 2]), load(sums, rows[i, 3])
        for k in range(starts[i], starts[i + 1]):
            prefetch(columns, 4 * np.intp(k) + AHEAD)
            if values is not None:
                prefetch(values, 4 * np.intp(k) + AHEAD)
            a = add_scaled(a, _value(values, k, 0), load(vectors, columns[k, 0]))
            b = add_scaled(b, _value(values, k, 1), load(vectors, columns[k, 1]))
            c = add_scaled(c, _value(values, k, 2), load(vectors, columns[k, 2]))
            d = add_scaled(d, _value(values, k, 3), load(vectors, columns[k, 3]))
        store(sums, rows[i, 0], a)
        store(sums, rows[i, 1], b)
        store(sums, rows[i, 2], c)
        store(sums, rows[i, 3], d)


@njit(cache=True, nogil=True)
def _value(values: Floats | None, entry: int, place: int) -> np.float32:
    return np.float32(1) if values is None else values[entry, place]


@njit(cache=True, nogil=True)
def _used_columns(rows: Floats, share: float) -> Indices | None:
    """The columns that are not all zero, or None if they are more than this share."""
    is_used = np.zeros(rows.shape[1], np.bool_)
    for i in range(len(rows)):
        count = 0
        for j in range(len(is_used)):
            is_used[j] |= rows[i, j] != 0
            count += is_used[j]
        if count > share * len(is_used):
            return None
    return np.flatnonzero(is_used)


def _aligned(values: Floats) -> Floats:
    """A float32 copy that starts on a cache line, as a load across two lines costs double."""
    memory = np.empty(values.size + WIDTH, np.float32)
    first = -memory.ctypes.data // memory.itemsize % WIDTH
    copy = memory[first : first + values.size].reshape(values.shape)
    copy[...] = values
    return copy
