"""The kernel rows that all machines share.

Columns come in groups, which are the classes when each machine sees only two. A row is computed and kept
one group at a time, once for all the machines that need that part of it.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from widemargin.arrays import Floats, Indices, Mask
from widemargin.kernels import KernelMatrix
from widemargin.kernels.expansion import BLOCK_COLUMNS, BLOCK_ROWS, Terms, even_slices
from widemargin.kernels.stored import StoredMatrix
from widemargin.threads import Team

WIDEST_TILE = 4096


class SharedRows:
    def __init__(self, K: KernelMatrix, edges: Indices, budget: float) -> None:
        capacity = 0 if isinstance(K, StoredMatrix) else int(budget / (K.shape[1] * K.dtype.itemsize))
        self.groups = [_Group(K, start, stop, min(capacity, K.shape[0])) for start, stop in pairwise(edges)]

    def add(
        self,
        rows: Indices,
        factors: Floats,
        keep: Mask,
        targets: Callable[[int], Indices],
        sums: Floats,
        team: Team,
    ) -> None:
        """For each t and group g, add factors[t] times g's part of row rows[t] at sums[targets(g)[t]:].

        `rows` are sorted. A target of -1 adds nothing. A row stays in the cache if any of its `keep` is true.
        """
        tasks = []
        for index, group in enumerate(self.groups):
            places = targets(index)
            used = np.flatnonzero(places >= 0)
            if len(used):
                terms = Terms.grouped(rows[used], places[used], factors[used])
                tasks += group.plan(terms, np.logical_or.reduceat(keep[used], terms.spans[:, 0]), sums)
        team.map(lambda task: task(), tasks)


class _Group:
    """A range of columns, with the most recently used rows of it."""

    def __init__(self, K: KernelMatrix, start: int, stop: int, capacity: int) -> None:
        self.K, self.start, self.width = K, int(start), int(stop - start)
        self.store = np.empty((capacity, stop - start), K.dtype)  # takes memory only as it fills
        self.slot_of = np.full(K.shape[0] + 1, -1, np.int32)  # the last entry stands for "no row"
        self.row_in = np.full(capacity, -1)
        self.last_used, self.clock = np.zeros(capacity, np.int32), 0

    def plan(self, terms: Terms, keep: Mask, sums: Floats) -> list[Callable[[], None]]:
        """One task for each tile of columns. No two write to the same place."""
        if isinstance(self.K, StoredMatrix):
            return [
                partial(terms.add_stored, self.K.values, terms.rows, self._columns(tile), sums[tile.start :])
                for tile in even_slices(self.width, WIDEST_TILE)
            ]
        self.clock += 1
        slots = self.slot_of[terms.rows].astype(np.int64)
        found = slots >= 0
        self.last_used[slots[found]] = self.clock
        stored, missing = terms[found], terms[~found]
        old_slots, new_slots = slots[found], self._admit(missing.rows, keep[~found])
        self.last_used[slots[found & ~keep]] = -1  # reused before fresh memory, which is slow to come by

        def add(tile: slice) -> None:
            stored.add_stored(self.store, old_slots, tile, sums[tile.start :])
            missing.add_computed(
                self.K, self._columns(tile), sums[tile.start :], (self.store[:, tile], new_slots)
            )

        # With few rows to compute, wider tiles keep each task worth its call.
        width = min(BLOCK_COLUMNS * max(BLOCK_ROWS // (len(missing.rows) + 1), 1), WIDEST_TILE)
        return [partial(add, tile) for tile in even_slices(self.width, width)]

    def _columns(self, tile: slice) -> slice:
        return slice(self.start + tile.start, self.start + tile.stop)

    def _admit(self, rows: Indices, keep: Mask) -> Indices:
        """Each row's slot, or -1. No row of this round is evicted, so a small cache still gives some hits."""
        kept = rows[keep]
        oldest = np.argsort(self.last_used, kind="stable")[: len(kept)]
        vacant = oldest[self.last_used[oldest] < self.clock]
        self.slot_of[self.row_in[vacant]] = -1
        self.row_in[vacant], self.last_used[vacant] = kept[: len(vacant)], self.clock
        self.slot_of[kept[: len(vacant)]] = vacant
        return self.slot_of[rows].astype(np.int64)
