"""The gradient update, and the cache of kernel rows that all machines share.

Columns come in groups, which are the classes when each machine sees only two. A row is computed and kept
one group at a time, once for all the machines that need that part of it.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from widemargin.arrays import Floats, Indices, Mask, as_slice, even_slices
from widemargin.kernels import KernelMatrix
from widemargin.kernels.expansion import BLOCK_COLUMNS, BLOCK_ROWS, Sums, Terms
from widemargin.kernels.local import LocalMatrix
from widemargin.kernels.stored import StoredMatrix, gather
from widemargin.solvers.kernel.layout import Layout, offsets_of
from widemargin.threads import Team

WIDEST_TILE = 4096
SHRINKING_COST = 2  # Shrinking and coming back compute a round's rows about this many times.


class RowCache:
    """Keeps the outputs on the `active` samples up to date. As many rows as fit in `space` are cached."""

    def __init__(
        self, K: KernelMatrix, layout: Layout, active: Mask | None = None, space: Floats | None = None
    ) -> None:
        self.K, self.layout = K, layout
        self.active = np.ones(K.shape[1], bool) if active is None else active
        self.columns = columns = np.flatnonzero(self.active)
        self.edges = np.searchsorted(columns, layout.edges)
        self.offsets = offsets_of(np.diff(self.edges)[layout.spans])
        self.entries = slice(None) if self.active.all() else np.flatnonzero(self.active[layout.positions])
        space = np.empty(0, K.dtype) if space is None else space
        capacity = min(len(space) // len(columns), K.shape[0])
        self.groups = [
            _Group(K, columns[a:b], space[capacity * a : capacity * b].reshape(capacity, b - a))
            for a, b in pairwise(self.edges)
        ]
        if isinstance(K, LocalMatrix):
            self._follow_tiles()

    def _follow_tiles(self) -> None:
        """Put the entries in the order that each group's tiles have its columns in."""
        orders = [group.tiles.order if group.tiles else self.columns[:0] for group in self.groups]
        stretches = zip(self.offsets.flat, self.layout.spans.flat, strict=True)
        order = np.concatenate([first + orders[group] for first, group in stretches])
        self.entries = np.arange(len(self.layout.positions))[self.entries][order]

    @property
    def is_too_small(self) -> bool:
        """Whether it has overflowed, and its misses have since cost as much as shrinking would."""
        return any(group.has_overflowed and group.misses >= SHRINKING_COST for group in self.groups)

    def forget_misses(self) -> None:
        for group in self.groups:
            group.misses = 0.0

    def block(self, rows: Indices, columns: Indices) -> Floats:
        """Return K[rows][:, columns] for active columns, computing only the rows that are not cached."""
        slots = self.groups[0].slot_of[rows].astype(np.int64)
        missing = np.flatnonzero(slots < 0)
        if len(self.groups) > 1 or len(missing) == len(rows):
            return self.K.block(rows, columns)
        block = gather(self.groups[0].store, np.maximum(slots, 0), np.searchsorted(self.columns, columns))
        if len(missing):
            block[missing] = self.K.block(rows[missing], columns)
        return block

    def add(
        self,
        entries: Indices,
        changes: Floats,
        keep: Mask | bool,
        outputs: Floats,
        team: Team,
        mass: Floats | None = None,
    ) -> None:
        """Add each entry's row, times its change, to its machine's outputs. Cache the rows to `keep`.

        `mass` has a value for each sample, and grows as `Sums` describes.
        """
        owners, rows = self.layout.machines.owners(entries), self.layout.positions[entries]
        first_copies, (later, originals) = slice(None, None, self.layout.n_copies), self.layout.twins
        spans, keep = self.layout.spans[owners, first_copies], np.broadcast_to(keep, entries.shape)
        order = np.argsort(spans * len(self.active) + rows[:, None], axis=None, kind="stable")
        moves, targets = order // spans.shape[1], self.offsets[owners, first_copies].ravel()[order]
        cuts = np.searchsorted(spans.ravel()[order], np.arange(len(self.groups) + 1))
        values, tasks = outputs[self.entries], []
        new_mass = np.zeros(0 if mass is None else len(self.columns), self.K.dtype)
        for group, edge, (first, last) in zip(self.groups, self.edges, pairwise(cuts), strict=False):
            if last > first:
                own = moves[first:last]
                terms = Terms.grouped(rows[own], targets[first:last], changes[own])
                is_kept = np.logical_or.reduceat(keep[own], terms.spans[:, 0])
                tasks += group.plan(terms, is_kept, Sums(values, new_mass[edge:]), team)
        team.for_work(targets.size * len(self.columns) / len(self.groups) * self.K.cost).map(
            lambda task: task(), tasks
        )
        outputs[self.entries] = values
        outputs[later] = outputs[originals]
        if mass is not None:
            mass[self.columns] += new_mass


class _Group:
    """Some columns, with the most recently used rows of them."""

    def __init__(self, K: KernelMatrix, columns: Indices, store: Floats) -> None:
        self.K, self.columns, self.store = K, columns, store
        self.slot_of = np.full(K.shape[0] + 1, -1, np.int32)  # The last entry stands for "no row".
        self.row_in = np.full(len(store), -1)
        self.last_used, self.clock, self.n_admitted = np.zeros(len(store), np.int32), 0, 0
        self.tiles = K.tiles(columns) if len(columns) else None
        self.has_overflowed, self.misses = False, 0.0  # A round in which no row is found is one miss.

    def plan(self, terms: Terms, keep: Mask, sums: Sums, team: Team) -> list[Callable[[], None]]:
        """Return one task for each tile of columns. No two write to the same place."""
        if self.tiles:
            return [partial(self.tiles.add, terms, sums, team)]
        if isinstance(self.K, StoredMatrix):  # It is never shrunk, so this group's columns are neighbours.
            add_stored, first = partial(terms.add_stored, self.K.values, terms.rows), self.columns[0]
            return [
                partial(
                    add_stored, slice(first + tile.start, first + tile.stop), sums.from_column(tile.start)
                )
                for tile in even_slices(len(self.columns), WIDEST_TILE)
            ]
        self.clock += 1
        slots = self.slot_of[terms.rows].astype(np.int64)
        found = slots >= 0
        self.last_used[slots[found]] = self.clock
        self.misses += 1 - np.count_nonzero(found) / len(found)
        stored, missing = terms[found], terms[~found]
        old_slots, new_slots = slots[found], self._admit(missing.rows, keep[~found])
        # Slots that are no longer wanted are reused first, since fresh memory is slow to come by.
        self.last_used[slots[found & ~keep]] = -1

        def add(tile: slice) -> None:
            own = sums.from_column(tile.start)
            stored.add_stored(self.store, old_slots, tile, own)
            if len(missing.rows):
                block_of = self.K.on_columns(as_slice(self.columns[tile]))
                missing.add_computed(block_of, own, (self.store[:, tile], new_slots))

        # With few rows to compute, wider tiles keep each task worth its call.
        width = min(BLOCK_COLUMNS * max(BLOCK_ROWS // (len(missing.rows) + 1), 1), WIDEST_TILE)
        return [partial(add, tile) for tile in even_slices(len(self.columns), width, in_pairs=True)]

    def _admit(self, rows: Indices, keep: Mask) -> Indices:
        """Return each row's slot, or -1. No row of this round is evicted, so a small cache still has hits."""
        kept = rows[keep]
        self.n_admitted += len(kept)  # No later slot has been used, or is needed.
        oldest = np.argsort(self.last_used[: self.n_admitted], kind="stable")[: len(kept)]
        vacant = oldest[self.last_used[oldest] < self.clock]
        self.has_overflowed |= len(vacant) < len(kept) or bool((self.last_used[vacant] > 0).any())
        self.slot_of[self.row_in[vacant]] = -1
        self.row_in[vacant], self.last_used[vacant] = kept[: len(vacant)], self.clock
        self.slot_of[kept[: len(vacant)]] = vacant
        return self.slot_of[rows].astype(np.int64)
