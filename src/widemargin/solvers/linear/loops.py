"""The compiled loops of the linear solver. They share a file because Numba's cache watches only one.

A matrix is three arguments: its `values` row after row, their `columns` (None when it is dense), and
where each row `starts`. Numba compiles the `is None` branches away, so one body serves both layouts.
Indices are unsigned, which spares the check for negative ones and lets the loops vectorise. No loop
returns a tuple of arrays: Numba would turn a Ctrl-C during the call into a SystemError.
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numba import njit, uint64

from widemargin.solvers.linear.prefetch import prefetch

Array: TypeAlias = np.ndarray
Columns: TypeAlias = np.ndarray | None

# All that coordinate descent needs of a dual variable fits in one cache line. descent.py defines the symbols.
FIELDS = "a", "y", "target", "upper", "ridge", "curvature", "x_dot_centre", "t"
VARIABLE = np.dtype([(name, "f8") for name in FIELDS], align=True)

compiled = njit(cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})


@compiled
def _prefetch_row(values: Array, columns: Columns, start: Any, stop: Any) -> None:
    """Start loading the head of a row, a cache line at a time. The processor guesses the rest by itself."""
    for k in range(start, min(stop, start + uint64(256)), uint64(8)):
        prefetch(values, k)
        if columns is not None:
            prefetch(columns, k)


@compiled
def _dot(values: Array, columns: Columns, start: Any, stop: Any, w: Array) -> float:
    total = 0.0
    for k in range(start, stop):
        total += values[k] * w[k - start if columns is None else columns[k]]
    return total


@compiled
def _add(values: Array, columns: Columns, start: Any, stop: Any, factor: float, w: Array) -> None:
    for k in range(start, stop):
        w[k - start if columns is None else columns[k]] += factor * values[k]


@compiled
def _squared_length(values: Array, start: Any, stop: Any) -> float:
    total = 0.0
    for k in range(start, stop):
        total += np.float64(values[k]) ** 2
    return total


@compiled
def multiply(values: Array, columns: Columns, starts: Array, rows: Array, w: Array) -> Array:
    """x_i.w for the given rows."""
    out = np.empty(len(rows))
    for place, i in enumerate(rows):
        out[place] = _dot(values, columns, starts[i], starts[i + 1], w)
    return out


@compiled
def combine(values: Array, columns: Columns, starts: Array, factors: Array, out: Array) -> None:
    """out[0] += the rows with negative factors, times those; out[-1] += the rest likewise."""
    for i in range(len(factors)):
        if factors[i] != 0:
            _add(values, columns, starts[i], starts[i + 1], factors[i], out[0 if factors[i] < 0 else -1])


@compiled
def combine_squares(values: Array, columns: Columns, starts: Array, factors: Array, out: Array) -> None:
    """out += sum_i factors_i x_i^2, entry by entry."""
    for i in np.flatnonzero(factors):
        for k in range(starts[i], starts[i + 1]):
            out[k - starts[i] if columns is None else columns[k]] += factors[i] * np.float64(values[k]) ** 2


@compiled
def gram_product(
    values: Array, columns: Columns, starts: Array, rows: Array, h: Array, w: Array, b: float, out: Array
) -> None:
    """out += sum_i h_i (x_i.w + b) x_i over the given rows."""
    for place, i in enumerate(rows):
        start, stop = starts[i], starts[i + 1]
        _add(values, columns, start, stop, h[place] * (_dot(values, columns, start, stop, w) + b), out)


@compiled
def evaluate(
    values: Array,
    columns: Columns,
    starts: Array,
    y: Array,
    w: Array,
    b: float,
    base: Array,
    h: Array,
    upper: Array,
    margins: Array,
    a: Array,
    sums: Array,
) -> None:
    """Fill in the margins m, the multipliers a = clip(base - h m) and each class's sum of a y x."""
    for i in range(len(y)):
        start, stop = starts[i], starts[i + 1]
        ahead = min(i + 4, len(y) - 1)
        _prefetch_row(values, columns, starts[ahead], starts[ahead + 1])
        margins[i] = y[i] * (_dot(values, columns, start, stop, w) + b)
        a[i] = min(max(base[i] - h[i] * margins[i], 0.0), upper[i])
        if a[i] > 0:
            _add(values, columns, start, stop, a[i] * y[i], sums[0 if y[i] < 0 else -1])


@compiled
def along_line(
    unclipped: Array, change: Array, step: float, h: Array, upper: Array
) -> tuple[float, float, float]:
    """Return the smoothed loss of newton.py and two derivatives, when margins move by step * change."""
    value = slope = curvature = 0.0
    for i in range(len(unclipped)):
        moved = unclipped[i] - step * h[i] * change[i]
        a = min(max(moved, 0.0), upper[i])
        value += a * (moved - a / 2) / h[i] if a > 0 else 0.0
        slope -= a * change[i]
        curvature += h[i] * change[i] ** 2 if 0 < moved < upper[i] else 0.0
    return value, slope, curvature


@compiled
def shuffle(order: Array, seed: int) -> None:
    """Fisher and Yates's shuffle on a linear congruential generator: five times as fast as NumPy's."""
    state = uint64(seed)
    for i in range(1, len(order)):
        state = state * uint64(6364136223846793005) + uint64(1442695040888963407)
        j = (state >> uint64(32)) * uint64(i + 1) >> uint64(32)
        order[i], order[j] = order[j], order[i]


class Sweep(NamedTuple):
    """What one sweep of coordinate descent found. Each violation is taken just before its own step."""

    n_active: int
    s: float
    growth: float  # This is the change in targets.a.
    worst_violation: float
    weighted_violation: float  # This is the sum of a |violation|.
    gap: float


@compiled
def sweep(
    values: Array,
    columns: Columns,
    starts: Array,
    variables: Array,
    order: Array,
    v: Array,
    centre: Array,
    has_intercept: bool,
    rho: float,
    anchor: float,
    s: float,
    threshold: float,
    relaxation: float,
) -> Sweep:
    """Step once in each variable of `order`, by `relaxation` times the best step, and update v.

    Variables whose gradient holds them at a bound by more than `threshold` are shrunk away. The others move
    to the front of `order`.
    """
    centre_length = v_centre = 0.0
    for j in range(len(centre)):
        centre_length += centre[j] ** 2
        v_centre += v[j] * centre[j]
    kept = 0
    growth = worst = weighted = gap = 0.0
    for place in range(len(order)):
        far, near = order[min(place + 6, len(order) - 1)], order[min(place + 2, len(order) - 1)]
        prefetch(starts, far)
        prefetch(variables, far)
        _prefetch_row(values, columns, starts[near], starts[near + 1])

        i = order[place]
        row, start, stop = variables[i], starts[i], starts[i + 1]
        if row.curvature == 0:  # It is computed on the first visit, while the row is in the cache anyway.
            row.x_dot_centre = _dot(values, columns, start, stop, centre) if centre_length else 0.0
            row.t = 1.0 if has_intercept else row.x_dot_centre / max(centre_length, 1e-300)
            length = _squared_length(values, start, stop) - row.t * (
                2 * row.x_dot_centre - row.t * centre_length
            )
            row.curvature = max(length + rho * row.t**2, 1e-12 * rho) + row.ridge

        decision = _dot(values, columns, start, stop, v) - s * row.x_dot_centre
        decision += row.t * (anchor + s * (rho + centre_length) - v_centre)
        slack = row.target - row.y * decision
        gradient = slack - row.ridge * row.a
        if (row.a == 0 and gradient <= 0) or (row.a == row.upper and gradient >= 0):
            if abs(gradient) > threshold:
                continue
        else:
            worst = max(worst, abs(gradient))
            weighted += row.a * abs(gradient)
            if row.ridge > 0:
                gap += (gradient**2 - min(slack, 0.0) ** 2) / (2 * row.ridge)
            else:
                gap += gradient * (row.upper - row.a if gradient > 0 else -row.a)
            a = min(max(row.a + relaxation * gradient / row.curvature, 0.0), row.upper)
            step = (a - row.a) * row.y
            growth += (a - row.a) * row.target
            row.a = a
            _add(values, columns, start, stop, step, v)
            s += step * row.t
            v_centre += step * row.x_dot_centre
        order[kept] = i
        kept += 1
    return Sweep(kept, s, growth, worst, weighted, gap)
