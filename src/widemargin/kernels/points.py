"""Samples made ready for fast inner products: moved, scaled and in the working precision."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix, Selection, even_slices
from widemargin.kernels.sparse_products import SparseRows
from widemargin.matrix import MOST_DENSE_ENTRIES, ORIGIN_SAMPLE, Columns, is_better_dense, shifted

MOST_COPIED_ENTRIES = 2**22  # A larger array is read where it lies, so that training needs no working copy.
ENTRIES_AT_ONCE = 2**17
# Sparse products overtake BLAS for rows that have this share of values, less a few for their overhead.
SPARSE_UP_TO, SPARSE_OVERHEAD = 0.32, 10


class Points(NamedTuple):
    """The samples `source[rows]`, with their coordinates in an `Embedding`."""

    source: Matrix
    rows: Indices
    coordinates: Matrix  # This is an array, or `SparseRows`.
    squared_norms: Floats
    nonzeros: Indices

    def select(self, some: Selection) -> "Points":
        # For an array, `take` is several times as fast as indexing.
        can_take = isinstance(some, np.ndarray) and isinstance(self.coordinates, np.ndarray)
        coordinates = self.coordinates.take(some, axis=0) if can_take else self.coordinates[some]
        return Points(
            self.source, self.rows[some], coordinates, self.squared_norms[some], self.nonzeros[some]
        )

    def inner_products(self, other: "Points") -> Floats:
        A, B = self.coordinates, other.coordinates
        return A @ B.T if isinstance(A, np.ndarray) else A.products(B)


@dataclass(frozen=True)
class Embedding:
    """The map x -> (x - origin) * scale. Its results are sparse, on `sparse_columns`, or else dense."""

    origin: Floats
    scale: float
    dtype: np.dtype
    sparse_columns: Columns | None

    @classmethod
    def suited_to(cls, X: Matrix, origin: Floats, scale: float, dtype: np.dtype) -> Self:
        return cls(origin, scale, dtype, Columns.worth_keeping(X) if _is_mostly_at(origin, X) else None)

    def points(self, X: Matrix, rows: Indices) -> "Points | DeferredPoints":
        """Return the samples X[rows], embedded now if that takes little memory and later if not."""
        most = MOST_DENSE_ENTRIES if sparse.issparse(X) else MOST_COPIED_ENTRIES
        is_large = self.sparse_columns is None and len(rows) * X.shape[1] > most
        return DeferredPoints(X, rows, self) if is_large else self.embed(X, rows)

    def embed(self, X: Matrix, rows: Indices) -> Points:
        if self.sparse_columns is None:
            return self._embed_dense(X, rows)
        if sparse.issparse(X) or not self.sparse_columns.are_all:
            return self._embed_sparse(X, rows, self.sparse_columns)
        parts = even_slices(len(rows), ENTRIES_AT_ONCE // X.shape[1] + 1) or [slice(0)]
        packed = (_packed(self._embed_dense(X, rows[part])) for part in parts)
        features, values, norms, nonzeros = map(np.concatenate, zip(*packed, strict=True))
        edges = np.append(0, nonzeros.cumsum()).astype(np.uint64)
        return Points(
            X, rows, SparseRows(edges[:-1], edges[1:], features, values, X.shape[1]), norms, nonzeros
        )

    def _embed_dense(self, X: Matrix, rows: Indices) -> Points:
        coordinates = np.empty((len(rows), X.shape[1]), self.dtype)
        norms, nonzeros = np.empty(len(rows), self.dtype), np.empty(len(rows), np.int64)
        if not sparse.issparse(X):
            _move(X, rows, self.origin, self.scale, coordinates, norms, nonzeros)
        else:
            for part in even_slices(len(rows), ENTRIES_AT_ONCE // X.shape[1] + 256):
                dense, own = X[rows[part]].toarray(), np.arange(part.stop - part.start)
                _move(dense, own, self.origin, self.scale, coordinates[part], norms[part], nonzeros[part])
        return Points(X, rows, coordinates, norms, nonzeros)

    def _embed_sparse(self, X: Matrix, rows: Indices, columns: Columns) -> Points:
        moved = sparse.csr_array(shifted(sparse.csr_array(X[rows]), self.origin) * self.scale)
        moved.sum_duplicates()
        with np.errstate(over="ignore"):  # Each kernel deals with infinite norms in its own way.
            norms = moved.power(2).sum(axis=1).astype(self.dtype)
            coordinates = SparseRows.of(columns.take(moved).astype(self.dtype))
        return Points(X, rows, coordinates, norms, np.diff(moved.indptr))


@dataclass(frozen=True)
class DeferredPoints:
    """`Points` that are embedded only as they are selected."""

    source: Matrix
    rows: Indices
    embedding: Embedding

    def select(self, some: Selection) -> Points:
        return self.embedding.embed(self.source, self.rows[some])

    @property
    def squared_norms(self) -> Floats:
        return self._summary[0]

    @property
    def nonzeros(self) -> Indices:
        return self._summary[1]

    @cached_property
    def _summary(self) -> tuple[Floats, Indices]:
        parts = map(self.select, even_slices(len(self.rows), ENTRIES_AT_ONCE // self.source.shape[1] + 1))
        norms, nonzeros = zip(*((part.squared_norms, part.nonzeros) for part in parts), strict=True)
        return np.concatenate(norms), np.concatenate(nonzeros)


def _is_mostly_at(origin: Floats, X: Matrix) -> bool:
    """Tell whether so few values of `X` differ from the origin's that sparse products are the quicker."""
    most = SPARSE_UP_TO * X.shape[1] - SPARSE_OVERHEAD
    if not is_better_dense(X) or most < 0:
        return not is_better_dense(X)
    sample = X[:: -(-X.shape[0] // ORIGIN_SAMPLE)]
    sample = sample.toarray() if sparse.issparse(sample) else sample
    return bool(np.count_nonzero(sample != origin) < most * len(sample))


def _packed(points: Points) -> tuple[Indices, Floats, Floats, Indices]:
    """Return dense points' features and values that are not zero, and then their norms and counts."""
    count = points.nonzeros.sum()
    features, values = np.empty(count + 1, np.uint32), np.empty(count + 1, points.coordinates.dtype)
    _pack(points.coordinates, features, values)
    return features[:count], values[:count], points.squared_norms, points.nonzeros


@njit(cache=True, nogil=True)
def _pack(coordinates: Floats, features: Indices, values: Floats) -> None:
    # A zero is written too, and then overwritten, since a branch would often be mispredicted.
    count = np.uint64(0)
    for i in range(len(coordinates)):
        row = coordinates[i]
        for j in range(len(row)):
            features[count], values[count] = j, row[j]
            count += np.uint64(row[j] != 0)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _measure(x: Floats) -> tuple[float, int]:
    total, nonzeros = 0.0, 0
    for j in range(len(x)):
        total += np.float64(x[j]) * np.float64(x[j])
        nonzeros += x[j] != 0
    return total, nonzeros


@njit(cache=True, nogil=True)
def _move(
    X: Floats, rows: Indices, origin: Floats, scale: float, out: Floats, norms: Floats, nonzeros: Indices
) -> None:
    for i in range(len(rows)):
        source, target = X[rows[i]], out[i]
        for j in range(len(source)):
            target[j] = (source[j] - origin[j]) * scale
        norms[i], nonzeros[i] = _measure(target)
