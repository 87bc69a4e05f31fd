"""The programme's matrix M, seen only through blocks and products."""

from abc import ABC, abstractmethod

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix, Selection, even_slices
from widemargin.kernels import KernelMatrix, expand
from widemargin.kernels.stored import whole_square
from widemargin.matrix import Columns, DataMatrix, bulk_origin, in_best_format, shifted
from widemargin.threads import Team

MOST_STORED_SAMPLES = 4096  # 128 MB. A larger kernel matrix is computed as it is needed.
TILE = 1024


class Design(ABC):
    """A row for each sample, and a column for each coefficient."""

    shape: tuple[int, int]
    is_sparse = False

    @abstractmethod
    def block(self, rows: Indices, columns: Indices) -> Matrix:
        """M[rows][:, columns], as a new array."""

    @abstractmethod
    def scores(self, a: Floats) -> Floats:
        """M a. Zeros in `a` may cost nothing."""

    @abstractmethod
    def gains(self, multipliers: Floats) -> Floats:
        """multipliers @ M, for each row of `multipliers`. Zeros may cost nothing."""

    @abstractmethod
    def lengths(self) -> Floats:
        """Each sample's length in feature space."""

    @abstractmethod
    def sample(self, rows: Indices) -> "Design":
        """The design that these samples would have on their own."""

    @abstractmethod
    def spread(self, a: Floats, rows: Indices) -> Floats:
        """Coefficients of `sample(rows)`, as coefficients of this design."""

    @abstractmethod
    def in_data_units(self, a: Floats, b: float) -> tuple[Floats, float]:
        """Return the coefficients and the intercept of the same function of the original data."""


class FeatureDesign(Design):
    """M = X[:, columns] - origin, as in LP1 and LP2."""

    def __init__(self, M: DataMatrix, columns: Columns, origin: Floats) -> None:
        self.M, self.columns, self.origin = M, columns, origin
        self.shape, self.is_sparse = M.shape, not M.is_dense

    @classmethod
    def of(cls, X: Matrix) -> "FeatureDesign":
        """Empty columns are left out. The origin is inside the data, which saves their digits."""
        columns = Columns.used_by(X)
        X = in_best_format(columns.take(X))
        origin = bulk_origin(X)
        return cls(DataMatrix(shifted(X, origin)), columns, origin)

    def block(self, rows: Indices, columns: Indices) -> Matrix:
        return _take(self.M.values, rows, columns)

    def scores(self, a: Floats) -> Floats:
        return self.M.correlate(a)

    def gains(self, multipliers: Floats) -> Floats:
        return self.M.combine(multipliers)

    def lengths(self) -> Floats:
        return np.sqrt(self.M.squared_norms)

    def sample(self, rows: Indices) -> Design:
        return FeatureDesign(self.M.select(rows), self.columns, self.origin)

    def in_data_units(self, a: Floats, b: float) -> tuple[Floats, float]:
        return self.columns.widen(a), b - float(self.origin @ a)

    def spread(self, a: Floats, rows: Indices) -> Floats:
        return a


class SampleDesign(Design):
    """M = K[members, members] diag(sizes), as in LP3 to LP5.

    The paper's columns also carry the labels, which a symmetric box makes no use of. A column's size is
    its sample's weight: two equal columns in [-1, 1] are one in [-2, 2].
    """

    def __init__(self, K: KernelMatrix, members: Indices, sizes: Floats, team: Team) -> None:
        self.K, self.members, self.sizes, self.team = K, members, sizes, team
        self.shape = len(members), len(members)

    @classmethod
    def of(cls, K: KernelMatrix, members: Indices, sizes: Floats, team: Team) -> "SampleDesign":
        if len(members) > MOST_STORED_SAMPLES:
            return SampleDesign(K, members, sizes, team)
        return _StoredDesign(K, members, sizes, team, _finite(whole_square(K, members, team)))

    def block(self, rows: Indices, columns: Indices) -> Matrix:
        values = np.empty((len(rows), len(columns)))

        def fill(tile: slice) -> None:
            own = columns[tile]
            values[:, tile] = self.K.block(self.members[rows], self.members[own]) * self.sizes[own]

        self.team.map(fill, even_slices(len(columns), TILE))
        return _finite(values)

    def scores(self, a: Floats) -> Floats:
        return self._times_kernel((a * self.sizes)[None])[0]

    def gains(self, multipliers: Floats) -> Floats:
        return self._times_kernel(multipliers) * self.sizes

    def lengths(self) -> Floats:
        return np.sqrt(np.abs(self.K.diagonal()[self.members]))

    def sample(self, rows: Indices) -> Design:
        return SampleDesign.of(self.K, self.members[rows], self._enlarged(rows), self.team)

    def spread(self, a: Floats, rows: Indices) -> Floats:
        whole = np.zeros(self.shape[1])
        whole[rows] = a * self._enlarged(rows) / self.sizes[rows]
        return whole

    def in_data_units(self, a: Floats, b: float) -> tuple[Floats, float]:
        return a * self.sizes, b

    def _enlarged(self, rows: Indices) -> Floats:
        return self.sizes[rows] * (self.sizes.sum() / self.sizes[rows].sum())

    def _times_kernel(self, vectors: Floats) -> Floats:
        coefficients = np.zeros((len(vectors), self.K.shape[0]))
        coefficients[:, self.members] = vectors
        return _finite(expand(self.K, coefficients, self.team, self.members))


class _StoredDesign(SampleDesign):
    """A kernel matrix small enough to keep: `values` is K[members, members]."""

    def __init__(self, K: KernelMatrix, members: Indices, sizes: Floats, team: Team, values: Floats) -> None:
        super().__init__(K, members, sizes, team)
        self.values = values

    def block(self, rows: Indices, columns: Indices) -> Matrix:
        values = _take(self.values, rows, columns)
        values *= self.sizes[columns]
        return values

    def lengths(self) -> Floats:
        return np.sqrt(np.abs(self.values.diagonal()))

    def sample(self, rows: Indices) -> Design:
        values = _take(self.values, rows, rows)
        return _StoredDesign(self.K, self.members[rows], self._enlarged(rows), self.team, values)

    def _times_kernel(self, vectors: Floats) -> Floats:
        used = np.flatnonzero(vectors.any(axis=0))
        parts: list[Selection] = list(even_slices(self.shape[0], TILE))
        if 4 * len(used) < self.shape[0]:
            parts = [used]
        return np.sum(self.team.map(lambda rows: vectors[:, rows] @ self.values[rows], parts), axis=0)


def _finite(values: Floats) -> Floats:
    if not np.isfinite(values).all():
        raise ValueError("The kernel values overflow float64. Rescale X, or lower gamma or degree.")
    return values


def _take(values: Matrix, rows: Indices, columns: Indices) -> Matrix:
    """For sorted, distinct `columns`."""
    if len(columns) == values.shape[1]:
        return values[rows]
    return values[rows][:, columns] if sparse.issparse(values) else values[rows].take(columns, axis=1)
