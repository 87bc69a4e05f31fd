"""Exact minimisation over one weight at a time, for q <= 1."""

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices
from widemargin.solvers.lq.design import Design


def sweep(
    design: Design,
    features: Indices,
    w: Floats,
    r: Floats,
    bounds: Floats,
    c: float,
    q: float,
    count: int,
    least_gain: float,
) -> bool:
    """Update `w` and its residual `r` in `count` passes, or until one gains less than `least_gain`.

    `bounds` holds the correlation that each of `features` must exceed to have a weight. Returns whether it
    stopped for want of gain.
    """
    columns = design.values
    values, rows, starts = (
        (columns.ravel(), None, None) if design.is_dense else (columns.data, columns.indices, columns.indptr)
    )
    shift, is_settled = _sweep(
        values,
        rows,
        starts,
        design.offsets,
        design.squared_norms,
        features,
        w,
        r,
        bounds,
        c,
        q,
        count,
        least_gain,
    )
    if design.offsets is not None:
        r += shift * design.direction
    return is_settled


@njit(cache=True, nogil=True)
def largest_gain(w: Floats, v: Floats, squared_norms: Floats, bounds: Floats, c: float, q: float) -> float:
    """Return the most that changing a single weight can lower the objective, where v = B' r."""
    largest = 0.0
    for j in range(len(w)):
        new = _minimiser(v[j] + squared_norms[j] * w[j], squared_norms[j], bounds[j], c, q)
        step = new - w[j]
        if step:
            gain = step * (v[j] - squared_norms[j] * step / 2) - c / q * (abs(new) ** q - abs(w[j]) ** q)
            largest = max(largest, gain)
    return largest


@njit(cache=True, nogil=True)
def _minimiser(correlation: float, curvature: float, bound: float, c: float, q: float) -> float:
    """Return the global minimiser of curvature x^2 / 2 - correlation x + (c/q) |x|^q."""
    size = abs(correlation)
    if size <= bound * (1 + 1e-13):  # Rounding must give no weight to a copy of a selected column.
        return 0.0
    if q == 1:
        return np.copysign((size - c) / curvature, correlation)
    x = size / curvature
    for _ in range(50):  # The derivative is convex here, so Newton's steps fall straight to its larger root.
        slope = c * x ** (q - 1)
        step = (curvature * x - size + slope) / (curvature + (q - 1) * slope / x)
        x -= step
        if step <= 1e-8 * x:
            break
    return np.copysign(x, correlation)


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _sweep(
    values: Floats,
    rows: Indices | None,
    starts: Indices | None,
    offsets: Floats | None,
    squared_norms: Floats,
    features: Indices,
    w: Floats,
    r: Floats,
    bounds: Floats,
    c: float,
    q: float,
    count: int,
    least_gain: float,
) -> tuple[float, bool]:
    # Centring a sparse column would touch every row, so that part of r is kept aside, as `shift` times the
    # direction.
    shift = 0.0
    for _ in range(count):
        gain = 0.0
        for position, j in enumerate(features):
            first, last = (j * len(r), (j + 1) * len(r)) if starts is None else (starts[j], starts[j + 1])
            column = values[first:last]
            correlation = squared_norms[j] * w[j] + (0.0 if offsets is None else offsets[j] * shift)
            for k in range(len(column)):
                correlation += column[k] * r[_row(rows, first, k)]
            new = _minimiser(correlation, squared_norms[j], bounds[position], c, q)
            step = new - w[j]
            if step:
                w[j] = new
                for k in range(len(column)):
                    r[_row(rows, first, k)] -= step * column[k]
                if offsets is not None:
                    shift += step * offsets[j]
                gain += squared_norms[j] * step * step / 2
        if gain <= least_gain:
            return shift, True
    return shift, False


@njit(cache=True, nogil=True)
def _row(rows: Indices | None, first: int, k: int) -> np.uintp:
    """Return the row of a column's k-th value. Unsigned indices spare Numba its test for negative ones."""
    return np.uintp(k) if rows is None else np.uintp(rows[np.uintp(first + k)])
