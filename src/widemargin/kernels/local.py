"""The matrix of a narrow kernel, most of whose values are too small to matter.

Its columns are divided into cells, and a row is computed only on the cells that it comes near. The values
that are left out are below the rounding of those that are not, and `rounding` allows for them.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from math import log
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Indices, Mask, Matrix, Selection, even_slices
from widemargin.kernels.cells import Cells
from widemargin.kernels.distances import MOST_GAIN, SAMPLE, RBFMatrix
from widemargin.kernels.expansion import BLOCK_COLUMNS, Sums, Terms, expand
from widemargin.kernels.matrices import OTHER_ROUNDINGS, KernelMatrix, Rounding
from widemargin.kernels.points import Embedding, Points
from widemargin.matrix import in_best_format, is_better_dense
from widemargin.threads import Team

if TYPE_CHECKING:
    from widemargin.kernels.kernel import Kernel

ROWS_AT_ONCE = 2**14
FEWEST_COLUMNS = 64  # Fewer new samples are quicker to score without cells.
OMITTED = 1 / 16  # A value under this share of the precision's machine epsilon may be left out.
FULL_ENOUGH = 0.02  # Cells are cut from an array, and data that is sparser than this is not made into one.
# Local rows are never cached, so they pay only if at most this share of their values is computed.
MOST_COMPUTED, MOST_COMPUTED_IF_COSTLY = 0.35, 0.1


def localised(K: KernelMatrix) -> KernelMatrix:
    """Return the square matrix `K`, as a `LocalMatrix` if its cells prove most values negligible."""
    if not (isinstance(K, RBFMatrix) and K.is_squared and K.shape[0] > BLOCK_COLUMNS):
        return K
    if K.median > np.finfo(np.float32).eps or not is_better_dense(K.left.source, FULL_ENOUGH):
        return K
    local = LocalMatrix.of(K.kernel, K.left.source, K.left.rows, K.dtype, centre=True)
    most = MOST_COMPUTED_IF_COSTLY if K.is_costly else MOST_COMPUTED
    return local if local.all_tiles.share_computed() <= most else K


class LocalMatrix(RBFMatrix):
    """An RBF matrix whose weighted sums of rows leave out the negligible values."""

    @classmethod
    def of(cls, kernel: "Kernel", X: Matrix, rows: Indices, dtype: np.dtype, centre: bool) -> Self:
        return super().of(kernel, X.toarray() if sparse.issparse(X) else X, rows, dtype, centre)

    @property
    def omitted(self) -> float:
        """The largest value that may be left out."""
        return OMITTED * float(np.finfo(self.dtype).eps)

    @property
    def reach(self) -> float:
        """The distance beyond which values may be left out. The last factor covers its own rounding."""
        return (-log(self.omitted)) ** 0.5 / self.embedding.scale * (1 + 1e-9)

    def against(self, X: Matrix) -> KernelMatrix:
        if X.shape[0] >= FEWEST_COLUMNS and is_better_dense(X, FULL_ENOUGH):
            return super().against(in_best_format(X, FULL_ENOUGH))
        return RBFMatrix(self.kernel, self.embedding, self.left, self.right).against(X)

    def tiles(self, columns: Indices | None) -> "Tiles":
        if columns is None or np.array_equal(columns, np.arange(self.shape[1])):
            return self.all_tiles
        return Tiles(self, columns)

    @cached_property
    def all_tiles(self) -> "Tiles":
        # They get a copy of the matrix. A cycle would keep their memory until Python next collects garbage.
        return Tiles(replace(self), np.arange(self.shape[1]))

    def outputs(self, support: Indices, coefficients: Floats, others: Indices, team: Team) -> Floats:
        machine = sparse.csr_array((coefficients, support, [0, len(support)]), (1, self.shape[0]))
        return expand(self, machine, team, np.concatenate([support, others]))[0]

    @cached_property
    def roundings(self) -> Floats:
        return np.full(self.shape[0], float(self.left.source.shape[1] + OTHER_ROUNDINGS))

    def rounding(self) -> Rounding:
        # These hold about any origin. A value that is left out has no small relative error.
        ones, absolute = np.ones(self.shape[0]), 3 * MOST_GAIN * self.roundings * self.roundoff
        return Rounding(ones, absolute + self.omitted, np.inf * ones, MOST_GAIN * self.roundings**0.5 / 2)


class Tiles:
    """Some columns of a `LocalMatrix`, cell by cell. `order` has their places in that order."""

    def __init__(self, K: LocalMatrix, columns: Indices) -> None:
        self.K, self.cells = K, Cells(K.right.source, K.right.rows[columns], BLOCK_COLUMNS, void=K.reach / 2)
        self.order, self._blocks = self.cells.order, dict[int, Callable[[Selection], Floats]]()

    def share_computed(self) -> float:
        """Estimate the share of the values that are not left out."""
        rows = self.K.left.rows[:: -(-self.K.shape[0] // SAMPLE)]
        widths = np.array([span.stop - span.start for span in self.cells.spans])
        return float(widths @ self._near(rows).mean(axis=1) / widths.sum())

    def add(self, terms: Terms, sums: Sums, team: Team) -> None:
        """Add the terms to sums whose columns are in `order`."""
        for part in even_slices(len(terms.rows), ROWS_AT_ONCE):
            self._add(terms[part], sums, team)

    def _add(self, terms: Terms, sums: Sums, team: Team) -> None:
        is_near = self._near(self.K.left.rows[terms.rows])

        def add(cell: int) -> None:
            if cell not in self._blocks:
                self._blocks[cell] = _on_cell(self.K, self.cells, cell)
            own = sums.from_column(self.cells.spans[cell].start)
            terms[np.flatnonzero(is_near[cell])].add_computed(self._blocks[cell], own)

        team.map(add, np.flatnonzero(is_near.any(axis=1)).tolist())

    def _near(self, samples: Indices) -> Mask:
        return self.cells.near(self.K.left.source, samples, self.K.reach)


def _on_cell(K: LocalMatrix, cells: Cells, cell: int) -> Callable[[Selection], Floats]:
    """Return the function that gives rows on one cell, computed about the middle of that cell.

    Distances then keep their digits, and features that are constant in the cell drop out of the products.
    """
    low, high = cells.box(cell)
    is_varying = low < high
    embedding = Embedding(np.where(is_varying, low / 2 + high / 2, low), K.embedding.scale, K.dtype, None)

    def points(X: Floats, rows: Indices) -> Points:
        moved = embedding.embed(X, rows)
        return moved if is_varying.all() else moved._replace(coordinates=moved.coordinates[:, is_varying])

    right = points(cells.X, cells.rows[cells.order[cells.spans[cell]]])
    return lambda rows: K.between(points(K.left.source, K.left.rows[rows]), right)
