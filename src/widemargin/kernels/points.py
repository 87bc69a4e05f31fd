"""Samples made ready for fast, accurate inner products: moved, scaled and in the working precision."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from numpy.typing import DTypeLike
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix, Selection, shifted
from widemargin.kernels.sparse_products import SparseRows

DENSE_FROM = 0.15  # the share of stored entries at which BLAS overtakes sparse products
MOST_DENSE_ENTRIES = 2**26  # sparse data is made dense only up to this size
MOST_COPIED_ENTRIES = 2**22
ORIGIN_SAMPLE = 64


@dataclass(frozen=True)
class Points:
    coordinates: Matrix  # an array, or SparseRows
    squared_norms: Floats

    def __len__(self) -> int:
        return len(self.squared_norms)

    def __getitem__(self, rows: Selection) -> "Points":
        return Points(self.coordinates[rows], self.squared_norms[rows])

    @property
    def dtype(self) -> np.dtype:
        return self.squared_norms.dtype

    @property
    def depth(self) -> int:
        return self.coordinates.shape[1] if isinstance(self.coordinates, np.ndarray) else 0

    def inner_products(self, other: "Points") -> Floats:
        A, B = self.coordinates, other.coordinates
        return A @ B.T if isinstance(A, np.ndarray) else A.products(B)


@dataclass(frozen=True)
class DeferredPoints:
    """(X[rows] - origin) * scale, made only as rows are selected: large data needs no working copy."""

    X: Floats
    rows: Indices
    origin: Floats
    scale: float
    dtype: np.dtype

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, selection: Selection) -> Points:
        rows = self.rows[selection]
        coordinates, norms = (
            np.empty((len(rows), self.X.shape[1]), self.dtype),
            np.empty(len(rows), self.dtype),
        )
        _move(self.X, rows, self.origin, self.scale, coordinates, norms)
        return Points(coordinates, norms)

    @property
    def depth(self) -> int:
        return self.X.shape[1]

    @cached_property
    def squared_norms(self) -> Floats:
        return np.concatenate([self[start : start + 64].squared_norms for start in range(0, len(self), 64)])


def bulk_origin(X: Matrix) -> Floats:
    """A point inside the data: the median of a sample of rows, but zero in columns that are often zero."""
    sample = X[:: -(-X.shape[0] // ORIGIN_SAMPLE)]
    if sparse.issparse(X):
        columns, counts = np.unique(sample.indices[sample.data != 0], return_counts=True)
    else:
        columns, counts = np.arange(X.shape[1]), np.count_nonzero(sample, axis=0)
    filled = columns[counts >= 0.9 * sample.shape[0]]
    values = sample[:, filled].toarray() if sparse.issparse(X) else sample[:, filled]
    origin = np.zeros(X.shape[1])
    origin[filled] = np.sort(values, axis=0)[len(values) // 2]
    return origin


def embed(
    A: Matrix, B: Matrix | None, rows: Indices, origin: Floats | None, scale: float, dtype: DTypeLike
) -> tuple[Points | DeferredPoints, Points | DeferredPoints]:
    """(A[rows] - origin) * scale and the same of B, both dense or both sparse."""
    origin = np.zeros(A.shape[1]) if origin is None else origin
    if _stays_sparse(A) or (B is not None and _stays_sparse(B)):
        sides = [
            sparse.csr_array(shifted(X, origin) * scale) for X in ([A[rows]] if B is None else [A[rows], B])
        ]
        # Every product would pay for the columns that hold nothing.
        used = np.unique(sides[0].indices) if A.shape[1] > sides[0].nnz else None
        points = [_sparse_points(X, used, dtype) for X in sides]
        return points[0], points[-1]
    left = _dense_points(A, rows, origin, scale, dtype)
    return left, left if B is None else _dense_points(B, np.arange(B.shape[0]), origin, scale, dtype)


def _stays_sparse(X: Matrix) -> bool:
    entries = X.shape[0] * X.shape[1]
    return sparse.issparse(X) and (X.nnz < DENSE_FROM * entries or entries > MOST_DENSE_ENTRIES)


def _dense_points(
    X: Matrix, rows: Indices, origin: Floats, scale: float, dtype: DTypeLike
) -> Points | DeferredPoints:
    if not sparse.issparse(X):
        points = DeferredPoints(X, rows, origin, scale, np.dtype(dtype))
        return points[:] if len(rows) * X.shape[1] <= MOST_COPIED_ENTRIES else points
    coordinates, norms = np.empty((len(rows), X.shape[1]), dtype), np.empty(len(rows), dtype)
    for start in range(0, len(rows), 1024):
        part = slice(start, start + 1024)
        dense = X[rows[part]].toarray()
        _move(dense, np.arange(len(dense)), origin, scale, coordinates[part], norms[part])
    return Points(coordinates, norms)


def _sparse_points(X: Matrix, columns: Indices | None, dtype: DTypeLike) -> Points:
    X.sum_duplicates()
    with np.errstate(over="ignore"):  # the solver sees infinite norms, and takes a wider type or refuses
        norms = X.power(2).sum(axis=1).astype(dtype)
        return Points(SparseRows.of((X if columns is None else X[:, columns]).astype(dtype)), norms)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _squared_norm(x: Floats) -> float:
    total = 0.0
    for j in range(len(x)):
        total += np.float64(x[j]) * np.float64(x[j])
    return total


@njit(cache=True, nogil=True)
def _move(X: Floats, rows: Indices, origin: Floats, scale: float, out: Floats, norms: Floats) -> None:
    for i in range(len(rows)):
        source, target = X[rows[i]], out[i]
        for j in range(len(source)):
            target[j] = (source[j] - origin[j]) * scale
        norms[i] = _squared_norm(target)
