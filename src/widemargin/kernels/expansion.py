"""Weighted sums of kernel rows: the one costly operation of both training and prediction."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import product
from operator import iadd
from typing import NamedTuple, Self

import numpy as np
from numba import njit
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix, Selection, even_slices
from widemargin.kernels.matrices import KernelMatrix
from widemargin.threads import Team

# A block this size keeps BLAS near its peak and stays in the processor's cache until it is summed.
BLOCK_ROWS, BLOCK_COLUMNS = 512, 1000
FEWEST_TASKS, MOST_SHARED_SUMS = 8, 2**22


class Sums(NamedTuple):
    """Where multiples of kernel rows are added.

    `values` is a flat array of every machine's outputs. Unless `mass` is empty, each row is added to it too,
    times the largest size among its factors. That bounds what relative errors in the rows can add up to.
    """

    values: Floats
    mass: Floats

    def from_column(self, first: int) -> "Sums":
        return Sums(self.values[first:], self.mass[first:])


@dataclass(frozen=True)
class Terms:
    """Multiples of kernel rows, grouped so that each row is read once.

    For each t in range(*spans[k]), row rows[k] times factors[t] is added from position targets[t] on.
    """

    rows: Indices
    spans: Indices
    targets: Indices
    factors: Floats

    @classmethod
    def grouped(cls, sorted_rows: Indices, targets: Indices, factors: Floats) -> Self:
        spans = _runs(sorted_rows)
        return cls(sorted_rows[spans[:, 0]], spans, targets, factors)

    def __getitem__(self, rows: Selection) -> "Terms":
        return Terms(self.rows[rows], self.spans[rows], self.targets, self.factors)

    def add_stored(self, store: Floats, slots: Indices, columns: slice, sums: Sums) -> None:
        """Add the rows, whose values are store[slots, columns]."""
        _add_rows(store, slots, columns.start, columns.stop, self.spans, self.targets, self.factors, *sums)

    def add_computed(
        self, block_of: Callable[[Selection], Floats], sums: Sums, keep: tuple[Floats, Indices] | None = None
    ) -> None:
        """Compute the rows and add them. `keep` is a store and each row's slot in it, or -1."""
        for part in even_slices(len(self.rows), BLOCK_ROWS):
            block = block_of(self.rows[part])
            self[part].add_stored(block, np.arange(len(block)), slice(0, block.shape[1]), sums)
            if keep is not None:
                _keep_rows(block, keep[1][part], keep[0])
            del block  # The next block then takes the same memory, which is in the processor's cache.


class Expansion:
    """Coefficients (machines x samples), sorted once so that they can be applied to many matrices.

    `rows` has each sample's row of those matrices, if they are in another order.
    """

    def __init__(self, coefficients: Matrix, rows: Indices | None = None) -> None:
        by_sample, self.n_machines = sparse.csc_array(coefficients, dtype=np.float64), coefficients.shape[0]
        edges = by_sample.indptr.astype(np.int64)
        used = np.flatnonzero(edges[1:] > edges[:-1])
        spans, machines = np.column_stack([edges[used], edges[used + 1]]), by_sample.indices.astype(np.int64)
        self.terms = Terms(used if rows is None else rows[used], spans, machines, by_sample.data)

    def __call__(self, K: KernelMatrix, team: Team | None = None, columns: Indices | None = None) -> Floats:
        """Return coefficients @ K[:, columns], summed in float64."""
        width = K.shape[1] if columns is None else len(columns)
        terms = Terms(self.terms.rows, self.terms.spans, self.terms.targets * width, self.terms.factors)
        no_mass = np.empty(0, K.dtype)
        if cells := K.tiles(columns):
            sums = np.zeros((self.n_machines, width))
            cells.add(terms, Sums(sums.ravel(), no_mass), team or Team())
            return sums[:, np.argsort(cells.order)]
        # With few tiles of columns, the rows are shared out too. The shape alone decides how, so that the
        # number of threads cannot change a result.
        tiles, size = even_slices(width, BLOCK_COLUMNS), self.n_machines * width
        count = min(FEWEST_TASKS // max(len(tiles), 1), MOST_SHARED_SUMS // (size + 1)) or 1
        shares = even_slices(len(terms.rows), max(len(terms.rows) // count + 1, BLOCK_ROWS)) or [slice(0)]
        sums = np.zeros((len(shares), size))

        def add(task: tuple[int, slice]) -> None:
            share, tile = task
            own = tile if columns is None else columns[tile]
            terms[shares[share]].add_computed(K.on_columns(own), Sums(sums[share, tile.start :], no_mass))

        (team or Team()).map(add, list(product(range(len(shares)), tiles)))
        return reduce(iadd, sums).reshape(self.n_machines, width)


def expand(
    K: KernelMatrix, coefficients: Matrix, team: Team | None = None, columns: Indices | None = None
) -> Floats:
    """Return coefficients @ K[:, columns] in float64. Rows whose coefficients are zero are not computed."""
    return Expansion(coefficients)(K, team, columns)


@njit(cache=True, nogil=True)
def _runs(values: Indices) -> Indices:
    """Return the start and the end of each run of equal values."""
    spans, count = np.empty((len(values), 2), np.int64), 0
    for t in range(len(values)):
        if t == 0 or values[t] != values[t - 1]:
            spans[count, 0] = t
            count += 1
        spans[count - 1, 1] = t + 1
    return spans[:count]


@njit(cache=True, nogil=True, fastmath={"contract"})
def _add_rows(
    store: Floats,
    slots: Indices,
    first: int,
    last: int,
    spans: Indices,
    targets: Indices,
    factors: Floats,
    sums: Floats,
    mass: Floats,
) -> None:
    k, number = 0, mass.dtype.type
    while k < len(slots):
        a, largest = store[slots[k], first:last], 0.0
        if not _share_targets(spans[k : k + 4], targets):
            for term in range(spans[k, 0], spans[k, 1]):
                target, factor = sums[targets[term] : targets[term] + len(a)], factors[term]
                largest = max(largest, abs(factor))
                for j in range(len(a)):
                    target[j] += factor * a[j]
            weight, k = number(largest), k + 1
            for j in range(len(a) if len(mass) else 0):
                mass[j] += weight * a[j]
            continue
        # Four rows at once come from memory twice as fast as one after another.
        b, c, d = (
            store[slots[k + 1], first:last],
            store[slots[k + 2], first:last],
            store[slots[k + 3], first:last],
        )
        wa = wb = wc = wd = number(0)
        for t in range(spans[k, 1] - spans[k, 0]):
            fa, fb = factors[spans[k, 0] + t], factors[spans[k + 1, 0] + t]
            fc, fd = factors[spans[k + 2, 0] + t], factors[spans[k + 3, 0] + t]
            wa, wb = max(wa, number(abs(fa))), max(wb, number(abs(fb)))
            wc, wd = max(wc, number(abs(fc))), max(wd, number(abs(fd)))
            target = sums[targets[spans[k, 0] + t] :]
            for j in range(len(a)):
                target[j] += fa * a[j] + fb * b[j] + fc * c[j] + fd * d[j]
        for j in range(len(a) if len(mass) else 0):
            mass[j] += wa * a[j] + wb * b[j] + wc * c[j] + wd * d[j]
        k += 4


@njit(inline="always")
def _share_targets(spans: Indices, targets: Indices) -> bool:
    """Tell whether these are four rows, each of which is added to the same places."""
    count, is_shared = spans[0, 1] - spans[0, 0], len(spans) == 4
    for k in range(1, len(spans)):
        is_shared &= spans[k, 1] - spans[k, 0] == count
        for t in range(count * is_shared):
            is_shared &= targets[spans[k, 0] + t] == targets[spans[0, 0] + t]
    return is_shared


@njit(cache=True, nogil=True)
def _keep_rows(block: Floats, slots: Indices, store: Floats) -> None:
    for k in range(len(slots)):
        if slots[k] >= 0:
            source, target = block[k], store[slots[k]]
            for j in range(len(source)):
                target[j] = source[j]
