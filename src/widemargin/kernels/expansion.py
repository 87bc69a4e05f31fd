"""Weighted sums of kernel rows: the one costly operation of both training and prediction."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numba import njit
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.kernels.matrices import KernelMatrix
from widemargin.kernels.points import Selection
from widemargin.threads import Team

# A block this size keeps BLAS near its peak and stays in the processor's cache until it is summed.
BLOCK_ROWS, BLOCK_COLUMNS = 256, 1024


@dataclass(frozen=True)
class Terms:
    """Multiples of kernel rows to add to a flat array of sums, grouped by row.

    For each t in range(starts[k], starts[k + 1]), row rows[k] times factors[t] is added from targets[t] on.
    """

    rows: Indices
    starts: Indices
    targets: Indices
    factors: Floats

    def add_stored(self, values: Floats, slots: Indices, first: int, last: int, sums: Floats) -> None:
        """Add columns first to last of the rows, which are values[slots]."""
        _add_rows(values, slots, first, last, self.starts, self.targets, self.factors, sums)

    def add_computed(
        self, K: KernelMatrix, columns: Selection, sums: Floats, keep: tuple[Floats, Indices] | None = None
    ) -> None:
        """Compute the rows' `columns` and add them. `keep` is a store and each row's slot in it, or -1."""
        for part in even_slices(len(self.rows), BLOCK_ROWS):
            block = K.block(self.rows[part], columns)
            starts = self.starts[part.start : part.stop + 1]
            _add_rows(
                block, np.arange(len(block)), 0, block.shape[1], starts, self.targets, self.factors, sums
            )
            if keep is not None:
                _keep_rows(block, keep[1][part], keep[0])


def expand(
    K: KernelMatrix, coefficients: Matrix, team: Team | None = None, columns: Indices | None = None
) -> Floats:
    """coefficients @ K[:, columns], summed in float64. Rows whose coefficients are zero are not computed."""
    by_row = sparse.csc_array(coefficients, dtype=np.float64)
    width = K.shape[1] if columns is None else len(columns)
    rows = np.flatnonzero(np.diff(by_row.indptr))
    starts = np.append(by_row.indptr[rows], by_row.nnz).astype(np.int64)
    terms = Terms(rows, starts, by_row.indices.astype(np.int64) * width, by_row.data)
    sums = np.zeros(by_row.shape[0] * width)

    def add_tile(tile: slice) -> None:
        terms.add_computed(K, tile if columns is None else columns[tile], sums[tile.start :])

    (team or Team()).map(add_tile, even_slices(width, BLOCK_COLUMNS))
    return sums.reshape(by_row.shape[0], width)


def even_slices(length: int, most: int) -> list[slice]:
    """The fewest slices, of nearly equal size and none above `most`, that cover `length`."""
    count = -(-length // most)
    return [slice(a, b) for a, b in pairwise(length * k // max(count, 1) for k in range(count + 1))]


@njit(cache=True, nogil=True, fastmath={"contract"})
def _add_rows(
    values: Floats,
    slots: Indices,
    first: int,
    last: int,
    starts: Indices,
    targets: Indices,
    factors: Floats,
    sums: Floats,
) -> None:
    for k in range(len(slots)):
        row = values[slots[k], first:last]
        for term in range(starts[k], starts[k + 1]):
            target, factor = sums[targets[term] : targets[term] + len(row)], factors[term]
            for j in range(len(row)):
                target[j] += factor * row[j]


@njit(cache=True, nogil=True)
def _keep_rows(block: Floats, slots: Indices, store: Floats) -> None:
    for k in range(len(slots)):
        if slots[k] >= 0:
            source, target = block[k], store[slots[k]]
            for j in range(len(source)):
                target[j] = source[j]
