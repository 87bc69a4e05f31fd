"""Square blocks of a kernel matrix, held in memory."""

from itertools import combinations_with_replacement, product

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices, Selection
from widemargin.kernels.expansion import even_slices
from widemargin.kernels.matrices import ALL, KernelMatrix
from widemargin.threads import Team

TILE = 400


class StoredMatrix(KernelMatrix):
    """All of a square matrix, for when its entries would otherwise be computed many times each."""

    def __init__(self, K: KernelMatrix, team: Team) -> None:
        self.shape, self.dtype, self.source = K.shape, K.dtype, K
        self.positions, self.values = np.arange(K.shape[0]), np.empty(K.shape, K.dtype)
        _fill(self.values, K, self.positions, self.positions, self.positions[:0], team)

    def block(self, rows: Selection = ALL, columns: Selection = ALL) -> Floats:
        rows, columns = self.positions[rows], self.positions[columns]
        block = np.empty((len(rows), len(columns)), self.dtype)
        _gather(self.values, rows, columns, block)
        return block

    def diagonal(self) -> Floats:
        return self.values.diagonal().astype(np.float64)

    def magnitudes(self) -> Floats:
        return self.source.magnitudes()


class MovingSquare:
    """K[rows[members]][:, rows[members]] for a changing set of members. Those that stay are reused."""

    def __init__(self, K: KernelMatrix, rows: Indices) -> None:
        self.K, self.rows = K, rows
        self.release()

    def release(self) -> None:
        self.members, self.side, self._space = self.rows[:0], 0, np.empty(0, self.K.dtype)

    @property
    def area(self) -> int:
        return self.side**2

    def move_to(self, members: Indices, team: Team) -> tuple[Indices, Floats]:
        """The members, reordered, and an array with their matrix in its corner until the next call."""
        size = len(members)
        if size <= TILE:
            rows = self.rows[members]
            return members, self.K.block(rows, rows)
        old = self.members[:size]
        if size > self.side:  # in place: a second copy would double the memory, and fresh memory is slow
            self._space.resize(size**2, refcheck=False)
            _respace(self._space, len(old), self.side, size)
            self.side = size
        stays = np.isin(old, members, kind="table")
        kept, fresh = np.flatnonzero(stays), np.append(np.flatnonzero(~stays), np.arange(len(old), size))
        self.members = np.empty(size, np.int64)
        self.members[kept], self.members[fresh] = old[stays], members[~np.isin(members, old, kind="table")]
        values = self._space.reshape(self.side, self.side)
        _fill(values, self.K, self.rows[self.members], fresh, kept, team)
        return self.members, values


def _fill(square: Floats, K: KernelMatrix, rows: Indices, fresh: Indices, kept: Indices, team: Team) -> None:
    """Compute the entries of K[rows][:, rows] that involve a `fresh` place: each once, and then mirrored."""

    def fill(tile: tuple[Indices, Indices]) -> None:
        down, across = tile
        left = rows[down]
        _scatter(
            K.block(left, left if down is across else rows[across]), down, across, square, down is not across
        )

    new, old = ([places[part] for part in even_slices(len(places), TILE)] for places in (fresh, kept))
    team.map(fill, [*product(new, old), *combinations_with_replacement(new, 2)])


@njit(cache=True, nogil=True)
def _gather(values: Floats, rows: Indices, columns: Indices, out: Floats) -> None:
    for i in range(len(rows)):
        source, target = values[rows[i]], out[i]
        for j in range(len(columns)):
            target[j] = source[np.uint64(columns[j])]


@njit(cache=True, nogil=True)
def _scatter(block: Floats, rows: Indices, columns: Indices, out: Floats, mirror: bool) -> None:
    for i in range(len(rows)):
        source, target = block[i], out[rows[i]]
        for j in range(len(columns)):
            target[np.uint64(columns[j])] = source[j]
    for j in range(len(columns) if mirror else 0):
        target = out[columns[j]]
        for i in range(len(rows)):
            target[np.uint64(rows[i])] = block[i, j]


@njit(cache=True, nogil=True)
def _respace(values: Floats, size: int, old_stride: int, new_stride: int) -> None:
    """Move the rows of a square apart, from the last to the first."""
    row = np.empty(size, values.dtype)
    for i in range(size - 1, 0, -1):
        source, target = values[i * old_stride :], values[i * new_stride :]
        for j in range(size):
            row[j] = source[j]
        for j in range(size):
            target[j] = row[j]
