"""All inner products between two sets of sparse rows.

A panel of rows of one side is spread into a dense table, with a line for each feature that the panel uses.
Each entry of the other side then adds one line of the table to its sums, which is vector arithmetic.
"""

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices, Matrix

WIDEST_PANEL = 128  # rows; the table's busy lines then stay in the processor's cache
LARGEST_TABLE = 2**22

Rows = tuple[Indices, Indices, Floats]  # CSR's indptr, indices and data


def sparse_products(A: Matrix, B: Matrix) -> Floats:
    """A @ B.T for CSR matrices of one dtype, as a dense array."""
    products = np.empty((A.shape[0], B.shape[0]), A.dtype)
    line_of = np.zeros(A.shape[1], np.uint32)
    panel = 8 * max(min(WIDEST_PANEL, A.shape[0] + 7, LARGEST_TABLE // (A.nnz + 1)) // 8, 1)
    _fill_products((A.indptr, A.indices, A.data), (B.indptr, B.indices, B.data), panel, line_of, products)
    return products


@njit(cache=True, nogil=True, fastmath={"contract"})
def _fill_products(A: Rows, B: Rows, panel: int, line_of: Indices, out: Floats) -> None:
    starts, features, values = A
    sums = np.empty((16, panel), out.dtype)
    lines, factors = np.empty(len(line_of) + 4, np.uint32), np.empty(len(line_of) + 4, out.dtype)
    for first in range(0, len(out), panel):
        last, used = min(first + panel, len(out)), 1  # line 0 stays empty, for the features that are absent
        for entry in range(starts[first], starts[last]):
            if line_of[features[entry]] == 0:
                line_of[features[entry]] = used
                used += 1
        table = np.zeros((used, panel), out.dtype)
        for i in range(first, last):
            for entry in range(starts[i], starts[i + 1]):
                table[line_of[features[entry]], i - first] += values[entry]

        for column in range(0, out.shape[1], len(sums)):
            width = min(len(sums), out.shape[1] - column)
            for j in range(width):
                _add_lines(table, lines, factors, _matches(B, column + j, line_of, lines, factors), sums, j)
            for i in range(last - first):
                for j in range(width):
                    out[first + i, np.uint64(column + j)] = sums[j, i]
        for entry in range(starts[first], starts[last]):
            line_of[features[entry]] = 0


@njit(inline="always")
def _matches(B: Rows, row: int, line_of: Indices, lines: Indices, factors: Floats) -> int:
    """List the row's entries that have a line, then three empty ones. Unsigned indices spare a sign test."""
    starts, features, values = B
    count = np.uint64(0)
    for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
        line = line_of[np.uint64(features[entry])]
        lines[count], factors[count] = line, values[entry]
        count += np.uint64(line != 0)
    for padding in range(np.int64(count), np.int64(count) + 3):
        lines[padding], factors[padding] = 0, 0
    return int(np.int64(count))


@njit(inline="always")
def _add_lines(table: Floats, lines: Indices, factors: Floats, count: int, sums: Floats, j: int) -> None:
    total = sums[j]
    for i in range(len(total)):
        total[i] = 0
    for k in range(0, count, 4):  # four at a time, to load and store the sums less often
        a, b, c, d = table[lines[k]], table[lines[k + 1]], table[lines[k + 2]], table[lines[k + 3]]
        fa, fb, fc, fd = factors[k], factors[k + 1], factors[k + 2], factors[k + 3]
        for i in range(len(total)):
            total[i] += fa * a[i] + fb * b[i] + fc * c[i] + fd * d[i]
