"""A data matrix, dense, sparse or memory-mapped, as the few operations the linear solver needs."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import assert_all_finite

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.solvers.linear import loops

_SAMPLE = 256  # rows that stand for the data's centre and spread


class Rows:
    """The rows of X, shared by every problem posed on them. A C-ordered array is never copied.

    A sparse X with more columns than entries loses its empty columns, so that no vector is longer than the
    data: `features` names those that remain, and `widen` puts the others back.
    """

    def __init__(self, X: Matrix) -> None:
        self.n, self.n_features = X.shape
        self.features: Indices | None = None
        if sparse.issparse(X) and X.nnz > self.n * self.n_features / 2:
            X = X.toarray()  # takes about the same memory, and is several times as fast
        if sparse.issparse(X):
            if X.nnz < self.n_features:
                self.features, columns = np.unique(np.append(X.indices, 0), return_inverse=True)
                X = sparse.csr_array((X.data, columns[:-1], X.indptr), shape=(self.n, len(self.features)))
            values, columns, starts = X.data, X.indices.astype(np.int32, copy=False), X.indptr
            columns = _frozen(columns).view(np.uint32)
        else:
            X = np.ascontiguousarray(X)
            values, columns, starts = X.reshape(-1), None, np.arange(self.n + 1) * self.n_features
        self.X, self.d, self.is_sparse = X, X.shape[1], columns is not None
        self.arrays = (_frozen(values), columns, starts.astype(np.uint64))
        self.row_size = max(float(starts[-1]) / self.n, 1.0)

    @property
    def row_cost(self) -> float:
        """Rough nanoseconds to read a row and add it to a vector. Costs choose methods, never answers."""
        return 15 + self.row_size * (1.0 if self.is_sparse else 0.25)

    @cached_property
    def _sample(self) -> Floats:
        """Weights that average evenly spaced rows."""
        weights = np.zeros(self.n)
        weights[:: max(1, self.n // _SAMPLE) | 1] = 1
        return weights / weights.sum()

    @cached_property
    def centre(self) -> Floats:
        """A point near the mean. Methods shift the data by it, which is exact whatever the point."""
        return self.combine(self._sample)

    @cached_property
    def spread(self) -> float:
        """About the mean squared distance from the centre, and never lost in the centre's rounding."""
        squares = self.combine_squares(self._sample).sum()
        self.require_finite(squares)
        return float(max(squares - self.centre @ self.centre, 1e-14 * squares)) or 1.0

    def multiply(self, w: Floats, rows: Indices) -> Floats:
        return loops.multiply(*self.arrays, rows, w)

    def combine(self, factors: Floats) -> Floats:
        """X' factors in float64, reading only the rows whose factor is not zero."""
        out = np.zeros((1, self.d))
        loops.combine(*self.arrays, factors, out)
        return out[0]

    def combine_squares(self, factors: Floats) -> Floats:
        out = np.zeros(self.d)
        loops.combine_squares(*self.arrays, factors, out)
        return out

    def require_finite(self, results: ArrayLike) -> None:
        """Blame X for results that are not finite. To check X beforehand would cost a pass."""
        if not np.isfinite(results).all():
            assert_all_finite(self.X, input_name="X")
            raise ValueError("X has values too large to multiply; scale the features.")

    def widen(self, w: Floats) -> Floats:
        if self.features is None:
            return w
        wide = np.zeros(self.n_features)
        wide[self.features] = w
        return wide


def _frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view, so that writable and read-only input share one compilation."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
