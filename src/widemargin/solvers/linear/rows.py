"""The data matrix as the linear solver reads it: a row at a time, in compiled loops, and never copied."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import assert_all_finite

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.matrix import Columns, DataMatrix, in_best_format
from widemargin.solvers.linear import loops

DENSE_FROM = 0.5  # Loops over rows gain from an array only where it takes no more memory.
SAMPLE = 256  # So many rows stand for the data's centre and spread.


@dataclass(frozen=True, eq=False, kw_only=True)
class Rows(DataMatrix):
    """A `DataMatrix` whose products sum in float64 whatever its precision. It may be memory-mapped."""

    columns: Columns

    @classmethod
    def of(cls, X: Matrix) -> Self:
        """Sparse data with more columns than entries loses the empty ones, so no vector outgrows the data."""
        X = in_best_format(X, DENSE_FROM)
        if isinstance(X, np.ndarray):
            return cls(np.ascontiguousarray(X), columns=Columns.all_of(X))
        columns = Columns.worth_keeping(X)
        return cls(columns.take(X), columns=columns)

    @cached_property
    def n(self) -> int:
        return self.shape[0]

    @cached_property
    def d(self) -> int:
        return self.shape[1]

    @cached_property
    def arrays(self) -> tuple[Floats, Indices | None, Indices]:
        """The matrix in the form that `loops` takes."""
        X = self.values
        if self.is_dense:
            return _frozen(X.reshape(-1)), None, np.arange(self.n + 1, dtype=np.uint64) * np.uint64(self.d)
        columns = _frozen(X.indices.astype(np.int32, copy=False)).view(np.uint32)
        return _frozen(X.data), columns, X.indptr.astype(np.uint64)

    @cached_property
    def row_size(self) -> float:
        return max(self.values.size / self.n, 1.0)

    @cached_property
    def row_cost(self) -> float:
        """Rough nanoseconds to read a row and add it to a vector. Costs choose methods, never answers."""
        return 15 + self.row_size * (0.25 if self.is_dense else 1.0)

    @cached_property
    def centre(self) -> Floats:
        """A point near the mean. Methods shift the data by it, which is exact whatever the point."""
        return self.combine(self._sample)

    @cached_property
    def spread(self) -> float:
        """About the mean squared distance from the centre, and never lost in the centre's rounding."""
        squares = self.scatter_diagonal(self._sample).sum()
        self.require_finite(squares)
        return float(max(squares - self.centre @ self.centre, 1e-14 * squares)) or 1.0

    def correlate(self, x: Floats, rows: Indices | None = None) -> Floats:
        return loops.multiply(*self.arrays, np.arange(self.n) if rows is None else rows, x)

    def combine(self, factors: Floats) -> Floats:
        out = np.zeros((1, self.d))
        loops.combine(*self.arrays, factors, out)
        return out[0]

    def scatter_diagonal(self, weights: Floats) -> Floats:
        out = np.zeros(self.d)
        loops.combine_squares(*self.arrays, weights, out)
        return out

    def require_finite(self, results: ArrayLike) -> None:
        """Blame X for results that are not finite. To check X beforehand would cost a pass."""
        if not np.isfinite(results).all():
            assert_all_finite(self.values, input_name="X")
            raise ValueError("X has values too large to multiply; scale the features.")

    @cached_property
    def _sample(self) -> Floats:
        """Weights that average evenly spaced rows."""
        weights = np.zeros(self.n)
        weights[:: max(1, self.n // SAMPLE) | 1] = 1
        return weights / weights.sum()


def _frozen(array: np.ndarray) -> np.ndarray:
    """Return a read-only view, so that writable and read-only input share one compilation."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
