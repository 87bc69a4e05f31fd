"""Sequential minimal optimisation on a kernel matrix that is in memory.

Maximises y.beta - beta'(K + diag(ridge))beta / 2 over low <= beta <= high with sum(beta) fixed, where
beta = y * alpha. Each step moves one pair: the coefficient with the largest gradient that can rise, and the
partner that gains most (Fan, Chen & Lin 2005).

The more steps a problem has needed, the worse it is conditioned, and the further each step overshoots. As in
successive over-relaxation, that halves the steps of a hard problem, and less than double still gains.
"""

import numpy as np
from numba import njit

from widemargin.arrays import Floats

# LLVM vectorises the maximum of integers but no argmax, so a value and its index share one integer.
INDEX_BITS = 16
INDEX = 2**INDEX_BITS - 1
MOST_OVERSHOOT = 0.75


@njit(inline="always")
def _bits(value: float) -> int:
    """For values that are not negative, an integer that sorts as they do."""
    return int(np.float64(value).view(np.int64))


@njit(inline="always")
def _ranked(value: float, index: int) -> int:
    """An integer that sorts as `value` does, with `index` in place of its last bits."""
    bits = _bits(value)
    return (bits ^ ((bits >> 63) & 0x7FFF_FFFF_FFFF_FFFF)) & ~INDEX | index


@njit(inline="always")
def _barrier(lower: float, upper: float) -> float:
    """Subtracted from a gradient, it rules out a coefficient that has no room, without a branch."""
    return 0.0 if lower < upper else np.inf


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nsz"})
def smo(
    K: Floats,
    ridge: Floats,
    least_curvature: Floats,
    low: Floats,
    high: Floats,
    beta: Floats,
    gradient: Floats,
    tol: float,
    steps: int,
    max_steps: int,
) -> int:
    """Improve `beta` and its `gradient` in place until no pair violates by `tol`. Counts on from `steps`."""
    n = len(beta)
    diagonal, cannot_rise, cannot_fall = np.empty(n), np.empty(n), np.empty(n)
    for t in range(n):
        diagonal[t] = K[t, t] + ridge[t]
        cannot_rise[t], cannot_fall[t] = _barrier(beta[t], high[t]), _barrier(low[t], beta[t])
    row_i, row_j, step = K[0], K[0], 0.0
    while True:
        steepest = _ranked(-np.inf, 0)
        for t in range(n):
            gradient[t] -= step * (np.float64(row_i[t]) - np.float64(row_j[t]))
            steepest = max(steepest, _ranked(gradient[t] - cannot_rise[t], t))

        i = steepest & INDEX
        row_i, top, own, floor = K[i], gradient[i] - cannot_rise[i], diagonal[i], least_curvature[i]
        best, widest = 0, 0
        for t in range(n):
            slope = top - gradient[t] - cannot_fall[t]
            slope = slope if slope > 0 else 0.0
            curvature = own + diagonal[t] - 2.0 * row_i[t]
            gain = slope * slope / (curvature if curvature > floor else floor)
            best = max(best, _bits(gain) & ~INDEX | t)
            widest = max(widest, _bits(slope))
        if widest <= _bits(tol) or best <= INDEX or steps >= max_steps:
            return steps

        j = best & INDEX
        row_j, room_i, room_j = K[j], high[i] - beta[i], beta[j] - low[j]
        exact = (top - gradient[j]) / max(own + diagonal[j] - 2.0 * row_i[j], floor)
        step = min(exact * (1 + MOST_OVERSHOOT * steps / (steps + 4 * n)), room_i, room_j)
        steps += 1
        beta[i] = high[i] if step == room_i else beta[i] + step
        beta[j] = low[j] if step == room_j else beta[j] - step
        gradient[i] -= step * ridge[i]
        gradient[j] += step * ridge[j]
        for t in (i, j):
            cannot_rise[t], cannot_fall[t] = _barrier(beta[t], high[t]), _barrier(low[t], beta[t])
