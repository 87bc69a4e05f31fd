"""All inner products between two sets of sparse rows.

A panel of rows of one side is spread into a dense table, with a line for each feature that the panel uses.
Each entry of the other side then adds one line of the table to its sums, which is vector arithmetic.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices, Matrix, Selection

WIDEST_PANEL = 128  # rows; the table's busy lines then stay in the processor's cache
LARGEST_TABLE = 2**22
VECTOR = 16  # float32 values in a cache line

Parts = tuple[Indices, Indices, Indices, Floats]


@dataclass(frozen=True)
class SparseRows:
    """Rows of a CSR matrix. Unlike SciPy's, a selection of them copies no entries."""

    starts: Indices
    stops: Indices
    features: Indices
    values: Floats
    width: int

    @classmethod
    def of(cls, X: Matrix) -> "SparseRows":
        # Unsigned indices spare Numba a test for negative ones at every use.
        edges = X.indptr.astype(np.uint64)
        return cls(edges[:-1], edges[1:], X.indices.astype(np.uint32), X.data, X.shape[1])

    def __getitem__(self, rows: Selection) -> "SparseRows":
        return SparseRows(self.starts[rows], self.stops[rows], self.features, self.values, self.width)

    def products(self, other: "SparseRows") -> Floats:
        """self @ other.T, as a dense array."""
        if 8 * len(other.starts) < min(len(self.starts), WIDEST_PANEL):  # A few rows make the smaller table.
            return np.ascontiguousarray(other.products(self).T)
        count, dtype = len(self.starts), self.values.dtype
        lines = min(int((self.stops - self.starts).sum()), self.width) + 1
        panel = VECTOR * max(min(WIDEST_PANEL, count + VECTOR - 1, LARGEST_TABLE // lines) // VECTOR, 1)
        products, line_of = np.empty((count, len(other.starts)), dtype), np.zeros(self.width, np.uint32)
        space = np.empty((VECTOR + lines) * panel + VECTOR, dtype)
        aligned = space[-space.ctypes.data % 64 // dtype.itemsize :][: (VECTOR + lines) * panel].reshape(
            -1, panel
        )
        _fill_products(self._parts, other._parts, line_of, aligned[VECTOR:], aligned[:VECTOR], products)
        return products

    @property
    def _parts(self) -> Parts:
        return self.starts, self.stops, self.features, self.values


@njit(cache=True, nogil=True, fastmath={"contract"})
def _fill_products(A: Parts, B: Parts, line_of: Indices, table: Floats, sums: Floats, out: Floats) -> None:
    starts, stops, features, values = A
    lines, factors = np.empty(len(table) + 4, np.uint32), np.empty(len(table) + 4, out.dtype)
    _clear(table[0])  # it stays empty, for the features that are absent
    for first in range(0, len(out), table.shape[1]):
        last, used = min(first + table.shape[1], len(out)), 1
        for i in range(first, last):
            for entry in range(starts[i], stops[i]):
                if line_of[features[entry]] == 0:
                    line_of[features[entry]] = used
                    _clear(table[used])
                    used += 1
                table[line_of[features[entry]], i - first] = values[entry]

        for column in range(0, out.shape[1], VECTOR):
            width = min(VECTOR, out.shape[1] - column)
            for j in range(width):
                _sum_lines(table, lines, factors, _matches(B, column + j, line_of, lines, factors), sums[j])
            for i in range(last - first):
                for j in range(width):
                    out[first + i, np.uint64(column + j)] = sums[j, i]
        for i in range(first, last):
            for entry in range(starts[i], stops[i]):
                line_of[features[entry]] = 0


@njit(inline="always")
def _matches(B: Parts, row: int, line_of: Indices, lines: Indices, factors: Floats) -> int:
    """List the row's entries that have a line, and then three empty ones."""
    starts, stops, features, values = B
    count = np.uint64(0)
    for entry in range(starts[row], stops[row]):
        line = line_of[features[entry]]
        lines[count], factors[count] = line, values[entry]
        count += np.uint64(line != 0)
    for padding in range(np.int64(count), np.int64(count) + 3):
        lines[padding], factors[padding] = 0, 0
    return int(np.int64(count))


@njit(inline="always")
def _sum_lines(table: Floats, lines: Indices, factors: Floats, count: int, total: Floats) -> None:
    _clear(total)
    for k in range(0, count, 4):  # four at a time, to load and store the total less often
        a, b, c, d = table[lines[k]], table[lines[k + 1]], table[lines[k + 2]], table[lines[k + 3]]
        fa, fb, fc, fd = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
        for i in range(len(total)):
            total[i] += fa * a[i] + fb * b[i] + fc * c[i] + fd * d[i]


@njit(inline="always")
def _clear(line: Floats) -> None:
    for i in range(len(line)):
        line[i] = 0
