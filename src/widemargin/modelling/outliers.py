"""Cells that lie far from all the rest of their column, such as a slip of the keys or the code 99999."""

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Matrix

GAP = 3  # an empty stretch of this many times the range of the other values sets outliers apart
RAREST = 20  # at most one value in this many is an outlier at each end; more are a population of their own
WITNESSES = 10  # varied values that an outlier needs beside it, so that a rarely used column has none
BLOCK = 2**22  # values sorted at a time


def inlier_range(X: Matrix) -> tuple[Floats, Floats]:
    """Each column's least and greatest value without its outliers; infinite at an end that has none."""
    low, high = np.full(X.shape[1], -np.inf), np.full(X.shape[1], np.inf)
    if sparse.issparse(X):
        X = sparse.csc_matrix(X)
        is_large = np.ravel(abs(X).max(axis=0).toarray()) > GAP  # smaller columns are hardly scaled
        for j in np.flatnonzero(is_large & (np.diff(X.indptr) > WITNESSES)):
            values = np.append(X.data[X.indptr[j] : X.indptr[j + 1]], 0.0)
            low[j : j + 1], high[j : j + 1] = inlier_range(values[:, None])
    elif len(X) > WITNESSES:
        step = BLOCK // len(X) + 1
        for start in range(0, X.shape[1], step):
            part = slice(start, start + step)
            ordered = _sorted_columns(X[:, part])
            low[part], high[part] = -_upper_limit(-ordered[:, ::-1]), _upper_limit(ordered)
    return low, high


def _sorted_columns(X: Floats) -> Floats:
    """A row for each column, in ascending order, with the median in place of each missing value."""
    ordered: Floats = np.array(X.T, np.float32 if X.dtype == np.float32 else np.float64, order="C")
    ordered.sort()
    if np.isnan(ordered[:, -1]).any():  # NaN sorts last
        gaps = np.isnan(ordered)
        medians = np.take_along_axis(ordered, (~gaps).sum(axis=1, keepdims=True) // 2, axis=1)
        np.copyto(ordered, np.nan_to_num(medians), where=gaps)
        ordered.sort()
    return ordered


def _upper_limit(ordered: Floats) -> Floats:
    return np.minimum(_greatest_inlier(ordered), _greatest_below_code(ordered))


def _greatest_below_code(ordered: Floats) -> Floats:
    """One far value other than 0, repeated in up to half of the rows, is a code and no population."""
    count, rows = ordered.shape[1], np.arange(len(ordered))
    repeats = np.sum(ordered == ordered[:, -1:], axis=1)
    rest = ordered[rows, np.maximum(count - repeats - 1, 0)]
    is_code = (ordered[:, -1] - rest > GAP * (rest - ordered[:, 0])) & (ordered[:, -1] != 0)
    is_code &= (repeats > 1) & (2 * repeats <= count)
    is_code[is_code] = np.count_nonzero(np.diff(ordered[is_code]), axis=1) >= WITNESSES
    return np.where(is_code, rest, np.inf)


def _greatest_inlier(ordered: Floats) -> Floats:
    count = ordered.shape[1]
    most = max(count // RAREST, 1)
    top = ordered[:, -most - 1 :]
    below = top[:, :-1] - ordered[:, [most]]  # measured from above any outliers at the other end
    is_cut = (np.diff(top) > GAP * below) & (below > 0)
    greatest = np.full(len(ordered), np.inf)
    rows = np.flatnonzero(is_cut.any(axis=1))
    varied = (ordered[rows] != ordered[rows, count // 2, None]).sum(axis=1, keepdims=True)
    outliers = np.arange(most, 0, -1)
    is_cut = is_cut[rows] & (varied - outliers >= WITNESSES * np.sqrt(outliers))
    greatest[rows] = np.where(is_cut, top[rows, :-1], np.inf).min(axis=1)
    return greatest
