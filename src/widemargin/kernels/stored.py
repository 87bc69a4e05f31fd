"""Square blocks of a kernel matrix, held in memory."""

from itertools import combinations_with_replacement

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices
from widemargin.kernels.expansion import even_slices
from widemargin.kernels.matrices import ALL, KernelMatrix
from widemargin.kernels.points import Selection
from widemargin.threads import Team

TILE = 512


class StoredMatrix(KernelMatrix):
    """All of a square matrix, for when its entries would otherwise be computed many times each."""

    def __init__(self, K: KernelMatrix, team: Team) -> None:
        self.shape, self.dtype, self.source = K.shape, K.dtype, K
        self.positions = np.arange(K.shape[0])
        self.values = square_block(K, self.positions, team)

    def block(self, rows: Selection = ALL, columns: Selection = ALL) -> Floats:
        rows, columns = self.positions[rows], self.positions[columns]
        block = np.empty((len(rows), len(columns)), self.dtype)
        _gather(self.values, rows, columns, block)
        return block

    def diagonal(self) -> Floats:
        return self.values.diagonal().astype(np.float64)

    def magnitudes(self) -> Floats:
        return self.source.magnitudes()


def square_block(K: KernelMatrix, rows: Indices, team: Team) -> Floats:
    """K[rows][:, rows]. The team computes the tiles of one triangle and mirrors them."""
    if len(rows) <= TILE or isinstance(K, StoredMatrix):
        return K.block(rows, rows)
    square = np.empty((len(rows), len(rows)), K.dtype)

    def fill(tile: tuple[slice, slice]) -> None:
        down, across = tile
        left = rows[down]
        square[down, across] = block = K.block(left, left if down == across else rows[across])
        if down != across:
            square[across, down] = block.T

    team.map(fill, list(combinations_with_replacement(even_slices(len(rows), TILE), 2)))
    return square


@njit(cache=True, nogil=True)
def _gather(values: Floats, rows: Indices, columns: Indices, out: Floats) -> None:
    for i in range(len(rows)):
        source, target = values[rows[i]], out[i]
        for j in range(len(columns)):
            target[j] = source[np.uint64(columns[j])]
