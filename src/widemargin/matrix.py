"""The data matrix as every solver sees it: dense or sparse, without empty columns, and about an origin."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix, Selection

DENSE_FROM = 0.15  # This is the share of stored entries at which BLAS overtakes sparse products.
MOST_DENSE_ENTRIES = 2**26  # A larger matrix is made dense only if that takes no more memory.
ORIGIN_SAMPLE = 64


def is_better_dense(X: Matrix, share: float = DENSE_FROM) -> bool:
    """Tell whether `X` should be held as an array, for work in which that is faster from `share` full."""
    entries = X.shape[0] * X.shape[1]
    return not sparse.issparse(X) or X.nnz >= entries * (share if entries <= MOST_DENSE_ENTRIES else 0.5)


def in_best_format(X: Matrix, share: float = DENSE_FROM) -> Matrix:
    """Return `X`, made dense if it `is_better_dense`."""
    return X.toarray() if sparse.issparse(X) and is_better_dense(X, share) else X


def bulk_origin(X: Matrix) -> Floats:
    """Return a point inside the data, about which products keep their digits.

    It is the median of a sample of rows, but zero in columns that are often zero, so sparse data stays
    sparse.
    """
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


def shifted(X: Matrix, origin: Floats) -> Matrix:
    """Return X - origin in float64. Sparse data fills only the columns where `origin` is not zero."""
    if not sparse.issparse(X):
        return np.subtract(X, origin, order="C")
    X = sparse.csr_array(X, dtype=np.float64)
    if not origin.any():
        return X
    return X - sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(origin[None])


@dataclass(frozen=True)
class Columns:
    """The columns that a solver works on, out of the data's `width`."""

    kept: Indices
    width: int

    @classmethod
    def used_by(cls, X: Matrix) -> Self:
        """Leave out the columns in which sparse data stores nothing. One column always stays."""
        if not sparse.issparse(X):
            return cls.all_of(X)
        if X.nnz < X.shape[1]:
            return cls(np.unique(X.indices) if X.nnz else np.arange(1), X.shape[1])
        is_used = np.zeros(X.shape[1], bool)
        is_used[X.indices] = True
        return cls(np.flatnonzero(is_used), X.shape[1])

    @classmethod
    def worth_keeping(cls, X: Matrix) -> Self:
        """Leave out sparse data's empty columns only if they outnumber its entries. That saves a pass."""
        return cls.used_by(X) if X.size < X.shape[1] else cls.all_of(X)

    @classmethod
    def all_of(cls, X: Matrix) -> Self:
        return cls(np.arange(X.shape[1]), X.shape[1])

    @property
    def are_all(self) -> bool:
        return len(self.kept) == self.width

    def take(self, X: Matrix) -> Matrix:
        """Return these columns of `X`, in time and memory that do not grow with the empty ones."""
        if self.are_all:
            return X
        if not sparse.issparse(X) or X.nnz >= self.width:
            return X[:, self.kept]
        places = np.searchsorted(self.kept, X.indices)
        is_kept = np.append(self.kept, -1)[places] == X.indices
        starts = np.append(0, np.cumsum(is_kept))[X.indptr]
        return sparse.csr_array((X.data[is_kept], places[is_kept], starts), (X.shape[0], len(self.kept)))

    def widen(self, weights: Floats) -> Floats:
        """Return weights on the kept columns (the last axis) as weights on all the columns."""
        if self.are_all:
            return weights
        wide = np.zeros((*weights.shape[:-1], self.width))
        wide[..., self.kept] = weights
        return wide


@dataclass(frozen=True, eq=False)
class DataMatrix:
    """The matrix A = values - outer(offsets, direction), seen through its products.

    The second term centres sparse data without filling it. Build one with `centred` to have that term.
    """

    values: Matrix
    offsets: Floats | None = None
    direction: Any = None

    @classmethod
    def centred(cls, values: Matrix, offsets: Floats, direction: Floats) -> Self:
        """Dense values are centred at once, which keeps more digits than doing it in each product."""
        if sparse.issparse(values):
            return cls(values, offsets, direction)
        return cls(values - np.outer(offsets, direction))

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    @property
    def is_dense(self) -> bool:
        return isinstance(self.values, np.ndarray)

    def select(self, rows: Selection) -> Self:
        """Return some of the rows, as an array if they are full enough."""
        values = in_best_format(self.values[rows])
        if self.offsets is None:
            return replace(self, values=values)
        return self.centred(values, self.offsets[rows], self.direction)

    def correlate(self, x: Floats) -> Floats:
        """Return A x, each row's inner product with `x`. A matrix `x` is taken row by row."""
        products = x @ self.values.T if self.is_dense else (self.values @ x.T).T
        return products if self.offsets is None else products - (x @ self.direction)[..., None] * self.offsets

    def combine(self, factors: Floats) -> Floats:
        """Return A' factors, the rows times their factors. A matrix of factors is taken row by row."""
        sums = factors @ self.values if self.is_dense else (self._transposed @ factors.T).T
        return sums if self.offsets is None else sums - (factors @ self.offsets)[..., None] * self.direction

    @cached_property
    def squared_norms(self) -> Floats:
        """The diagonal of `gram`."""
        if self.is_dense:
            return np.einsum("ij,ij->i", self.values, self.values)
        squares = self._squares.sum(axis=1)
        return squares if self.offsets is None else np.maximum(squares - 2 * self.offsets * self._cross, 0)

    @cached_property
    def gram(self) -> Floats:
        """A A', the rows' inner products with each other."""
        product = self.values @ self._transposed
        product = product if self.is_dense else product.toarray()
        return product if self.offsets is None else _less_both_ways(product, self.offsets, self._cross)

    def scatter(self, weights: Floats) -> Floats:
        """Return A' diag(weights) A, for weights that are not negative."""
        if self.is_dense:
            scaled = self.values * np.sqrt(weights)[:, None]
            return scaled.T @ scaled
        product = (self._transposed @ sparse.diags_array(weights) @ self.values).toarray()
        if self.offsets is None:
            return product
        pulls = weights * self.offsets
        cross = self._transposed @ pulls - (pulls @ self.offsets) / 2 * self.direction
        return _less_both_ways(product, self.direction, cross)

    def scatter_product(self, weights: Floats, x: Floats) -> Floats:
        """Return `scatter(weights) @ x` without forming the matrix."""
        return self.combine(weights * self.correlate(x))

    def scatter_diagonal(self, weights: Floats) -> Floats:
        """Return about the diagonal of `scatter(weights)`, for a preconditioner. It ignores `offsets`."""
        if self.is_dense:
            return np.einsum("ij,ij,i->j", self.values, self.values, weights)
        return weights @ self._squares

    @cached_property
    def _transposed(self) -> Matrix:
        return self.values.T

    @property
    def _squares(self) -> Matrix:
        return sparse.csr_array((self.values.data**2, self.values.indices, self.values.indptr), self.shape)

    @cached_property
    def _cross(self) -> Floats:
        """Centring takes outer(offsets, this) and its transpose from the Gram matrix."""
        return self.values @ self.direction - (self.direction @ self.direction) / 2 * self.offsets


def _less_both_ways(square: Floats, left: Floats, right: Floats) -> Floats:
    square -= np.column_stack([left, right]) @ np.vstack([right, left])
    return square
