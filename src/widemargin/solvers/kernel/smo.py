"""Sequential minimal optimisation on a kernel matrix that is in memory.

Maximises y.beta - beta'(K + diag(ridge))beta / 2 over low <= beta <= high with sum(beta) fixed, where
beta = y * alpha. Each step moves one pair: the coefficient with the largest gradient that can rise, and the
partner that gains most (Fan, Chen & Lin 2005).

The more steps a problem has needed, the worse it is conditioned, and the further each step overshoots. As in
successive over-relaxation, that halves the steps of a hard problem, and less than double still gains.
"""

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices, Mask

# LLVM vectorises the maximum of integers but no argmax, so a value and its index share one integer.
INDEX_BITS = 16
INDEX = 2**INDEX_BITS - 1
MOST_OVERSHOOT = 0.75
SWEEPS_A_TURN, CALL_COST = 4, 2**16  # a turn's least steps for each coefficient, and least entries read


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


@njit(cache=True, nogil=True)
def take_first_turns(
    K: Floats,
    positions: Indices,
    table: Floats,
    entries: Indices,
    cuts: Indices,
    machines: Indices,
    tols: Floats,
    steps: Indices,
    max_steps: int,
) -> Mask:
    """SMO's first turn on many chunks of a stored matrix, in `Duals.table`. Returns which need more turns.

    Most small chunks need no more, and are solved in less time than Python takes to pose them.
    """
    need_more, eps = np.zeros(len(machines), np.bool_), np.finfo(K.dtype).eps
    for k, m in enumerate(machines):
        members = entries[cuts[m] : cuts[m + 1]]
        n = len(members)
        places, own, square = np.empty(n, np.uint64), np.empty((len(table), n)), np.empty((n, n), K.dtype)
        for t in range(n):
            places[t] = positions[members[t]]
            for part in range(len(table)):
                own[part, t] = table[part, members[t]]
        for i in range(n):  # not `stored._gather`: Numba's cache would miss an edit to another file
            source, target = K[places[i]], square[i]
            for t in range(n):
                target[t] = source[places[t]]
        ridge, resolution, low, high, beta, gradient = own[0], own[1], own[2], own[3], own[4], own[5]
        for t in range(n):
            resolution[t] *= eps
        turn_ends = min(steps[m] + turn_length(n), max_steps)
        steps[m] = smo(square, ridge, resolution, low, high, beta, gradient, tols[k], steps[m], turn_ends)
        for t in range(n):
            table[4, members[t]], table[5, members[t]] = beta[t], gradient[t]
        need_more[k] = steps[m] == turn_ends
    return need_more


@njit(cache=True, nogil=True)
def turn_length(n: int) -> int:
    return max(SWEEPS_A_TURN * n, CALL_COST // n)
