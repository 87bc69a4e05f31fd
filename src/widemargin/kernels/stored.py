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
    """K[rows][:, rows] for a changing set of rows, in the corner of `values`. Rows that stay are reused."""

    def __init__(self, K: KernelMatrix, rows: Indices) -> None:
        self.K, self.rows = K, rows
        self.release()

    def release(self) -> None:
        self.members: Indices = np.empty(0, np.int64)
        self.values: Floats = np.empty((0, 0), self.K.dtype)

    def move_to(self, members: Indices, team: Team) -> Indices:
        """Hold the sorted positions `members` of the rows. Returns them in the order of `values`."""
        size = len(members)
        if size <= TILE:
            rows = self.rows[members]
            self.members, self.values = members, self.K.block(rows, rows)
            return members
        old = self.members[:size]
        stays = np.isin(old, members, kind="table")
        if size > len(self.values):
            values = np.empty((size, size), self.K.dtype)
            values[: len(old), : len(old)] = self.values[: len(old), : len(old)]
            self.values = values
        kept, fresh = np.flatnonzero(stays), np.append(np.flatnonzero(~stays), np.arange(len(old), size))
        self.members = np.empty(size, np.int64)
        self.members[kept], self.members[fresh] = old[stays], members[~np.isin(members, old, kind="table")]
        _fill(self.values, self.K, self.rows[self.members], fresh, kept, team)
        return self.members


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
