"""Square blocks of a kernel matrix, held in memory."""

from collections.abc import Callable
from functools import partial
from itertools import combinations, product

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices, Matrix, Selection, as_slice, even_slices
from widemargin.kernels.matrices import ALL, TILE, KernelMatrix
from widemargin.threads import Team

SHORTEST_RUN = 32  # Shorter runs of values are quicker to copy one by one.

Block = Callable[[Indices, Indices], Floats]


class StoredMatrix(KernelMatrix):
    """All of a square matrix, for when its entries would otherwise be computed many times each."""

    def __init__(self, K: KernelMatrix, team: Team) -> None:
        self.source, self.positions = K, np.arange(K.shape[0])
        self.values = whole_square(K, self.positions, team)

    @property
    def shape(self) -> tuple[int, int]:
        return self.source.shape

    @property
    def dtype(self) -> np.dtype:
        return self.values.dtype

    def block(self, rows: Selection = ALL, columns: Selection = ALL) -> Floats:
        return gather(self.values, self.positions[rows], self.positions[columns])

    def against(self, X: Matrix) -> KernelMatrix:
        return self.source.against(X)


class MovingSquare:
    """K[rows[members]][:, rows[members]] for a changing set of members. Those that stay are reused.

    Up to `capacity` values it grows in place, and takes memory only as it does.
    """

    def __init__(self, rows: Indices, capacity: int, dtype: np.dtype) -> None:
        self.rows, self.capacity, self.dtype = rows, capacity, dtype
        self.release()

    def release(self) -> None:
        self.members, self.side, self._space = self.rows[:0], 0, np.empty(0, self.dtype)

    @property
    def area(self) -> int:
        return self.side**2

    def move_to(self, K: KernelMatrix, members: Indices, team: Team, recall: Block) -> tuple[Indices, Floats]:
        """Return the members, reordered, and an array with their matrix in its corner until the next call.

        `recall` gives the blocks whose rows were members before, for which it may have a quicker way than K.
        """
        size = len(members)
        if size <= TILE or isinstance(K, StoredMatrix):  # It is as quick to take it anew.
            rows = self.rows[members]
            return members, K.block(rows, rows)
        old = self.members[:size]
        if size > self.side:
            previous = self._values
            if size**2 > len(self._space):
                self._space = np.empty(max(size**2, self.capacity), self.dtype)
            self.side = size
            _copy_corner(previous, self._values, len(old))
        stays = np.isin(old, members, kind="table")
        kept, fresh = np.flatnonzero(stays), np.append(np.flatnonzero(~stays), np.arange(len(old), size))
        self.members = np.empty(size, np.int64)
        self.members[kept], self.members[fresh] = old[stays], members[~np.isin(members, old, kind="table")]
        _fill(self._values, K, self.rows[self.members], fresh, kept, team, recall)
        return self.members, self._values

    @property
    def _values(self) -> Floats:
        return self._space[: self.area].reshape(self.side, self.side)


@njit(cache=True, nogil=True)
def gather(values: Floats, rows: Indices, columns: Indices) -> Floats:
    """Return values[rows][:, columns]. Runs of columns, such as a class, are copied several times as fast."""
    width, n_runs = len(columns), 0
    block, starts = np.empty((len(rows), width), values.dtype), np.empty(width + 1, np.int64)
    for j in range(width):
        if j == 0 or columns[j] - columns[j - 1] != 1:
            starts[n_runs], n_runs = j, n_runs + 1
    starts[n_runs] = width
    for i in range(len(rows)):
        source, target = values[rows[i]], block[i]
        if n_runs * SHORTEST_RUN > width:
            for j in range(width):
                target[j] = source[np.uint64(columns[j])]
        else:
            for run in range(n_runs):
                part, copy = source[columns[starts[run]] :], target[starts[run] : starts[run + 1]]
                for j in range(len(copy)):
                    copy[j] = part[j]
    return block


def whole_square(K: KernelMatrix, rows: Indices, team: Team) -> Floats:
    """Return K[rows][:, rows], computed from one triangle."""
    values, places = np.empty((len(rows), len(rows)), K.dtype), np.arange(len(rows))
    _fill(values, K, rows, places, places[:0], team, K.block)
    return values


def _fill(
    square: Floats, K: KernelMatrix, rows: Indices, fresh: Indices, kept: Indices, team: Team, recall: Block
) -> None:
    """Compute the entries of K[rows][:, rows] that involve a `fresh` place: each once, and then mirrored."""

    select = as_slice if (rows[1:] > rows[:-1]).all() else np.asarray

    def compute(down: Indices, across: Indices) -> None:
        left = select(rows[down])
        block = K.block(left, left if down is across else select(rows[across]))
        _scatter(block, down, across, square, down is not across)

    def copy(down: Indices, across: Indices) -> None:
        _scatter(recall(rows[down], rows[across]), down, across, square, True)

    new, old = ([places[part] for part in even_slices(len(places), K.tile)] for places in (fresh, kept))
    # The cheap tiles on the diagonal go last, so that the threads finish together.
    tasks = [partial(copy, *tile) for tile in product(old, new)]
    tasks += [partial(compute, *tile) for tile in (*combinations(new, 2), *zip(new, new, strict=True))]
    team.map(lambda task: task(), tasks)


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
def _copy_corner(source: Floats, target: Floats, size: int) -> None:
    """Copy from the last row up, so that `target` may be the same memory with longer rows."""
    row = np.empty(size, source.dtype)
    for i in range(size - 1, -1, -1):
        old, new = source[i], target[i]
        for j in range(size):
            row[j] = old[j]
        for j in range(size):
            new[j] = row[j]
