"""Sequential minimal optimisation on a kernel matrix that is in memory.

It solves a `DualProblem`, which it knows only by its gradient. Each step moves one pair: the variable with
the largest gradient that can rise, and the partner that gains most (Fan, Chen & Lin 2005).

The more steps a problem has needed, the worse it is conditioned, and the further each step overshoots. As in
successive over-relaxation, that halves the steps of a hard problem. A step of less than twice the best length
still raises the objective, so the method converges as before.
"""

from typing import Any

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices, Mask
from widemargin.kernels.stored import gather
from widemargin.solvers.kernel.state import Variables

MOST_OVERSHOOT = 0.75
EXACT_STEPS = 8  # The first steps do not overshoot, so a textbook example gets its exact answer.
# SMO runs in turns, between which Newton steps may be tried. These two set a turn's least length.
STEPS_PER_VARIABLE = 4
VALUES_PER_CALL = 2**16  # Reading fewer kernel values would not repay the call from Python.


@njit(cache=True)
def _ranked(value: float, index: int, index_mask: int) -> Any:
    """Return an integer of `value`'s width that sorts as it does, with `index` in place of its last bits.

    The compiler vectorises the maximum of integers but no argmax, so the two share one integer.
    """
    if isinstance(value, np.float32):  # Numba widens each result, so each is narrowed again.
        short = np.float32(value).view(np.int32)
        short = np.int32(short ^ 0x7FFF_FFFF) if short < 0 else short
        return np.int32(np.int32(short & np.int32(~index_mask)) | np.int32(index))
    bits = np.float64(value).view(np.int64)
    return (bits ^ 0x7FFF_FFFF_FFFF_FFFF if bits < 0 else bits) & ~index_mask | index


@njit(inline="always")
def _barrier(lower: float, upper: float) -> float:
    """Return what to subtract from a gradient to rule out a variable that has no room, without a branch."""
    return 0.0 if lower < upper else np.inf


@njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nsz"})
def smo(K: Floats, variables: Variables, tol: float, steps: int, max_steps: int) -> int:
    """Improve `beta` and its `gradient` in place until no pair violates by `tol`. Count on from `steps`.

    The loops run in the precision of K. That costs little accuracy, as the gradients that matter are small.
    """
    ridge, sizes, low, high, beta, _ = variables
    number, eps, tiny = K.dtype.type, np.finfo(K.dtype).eps, np.finfo(K.dtype).tiny
    n, index_mask, zero = len(beta), 1, number(0)
    while index_mask < n:
        index_mask = 2 * index_mask + 1
    gradient, diagonal = np.empty(n, K.dtype), np.empty(n, K.dtype)
    cannot_rise, cannot_fall = np.empty(n, K.dtype), np.empty(n, K.dtype)
    for t in range(n):
        gradient[t], diagonal[t] = variables.gradient[t], K[t, t] + ridge[t]
        cannot_rise[t], cannot_fall[t] = _barrier(beta[t], high[t]), _barrier(low[t], beta[t])
    row_i, row_j, step = K[0], K[0], 0.0
    while True:
        steepest, length = _ranked(number(-np.inf), 0, index_mask), number(step)
        for t in range(n):
            gradient[t] -= length * (row_i[t] - row_j[t])
            steepest = max(steepest, _ranked(gradient[t] - cannot_rise[t], t, index_mask))

        i = steepest & index_mask
        row_i, top, own = K[i], gradient[i] - cannot_rise[i], diagonal[i]
        best = violation = _ranked(zero, 0, 0)
        floor = number(max(eps * sizes[i], tiny))
        for t in range(n):
            slope = top - gradient[t] - cannot_fall[t]
            slope = slope if slope > zero else zero
            curvature = (own - row_i[t]) + (diagonal[t] - row_i[t])
            gain = slope * slope / (curvature if curvature > floor else floor)
            best, violation = max(best, _ranked(gain, t, index_mask)), max(violation, _ranked(slope, 0, 0))
        enough = _ranked(number(max(tol, 4 * eps * abs(top))), 0, 0)  # Less than this is mere rounding.
        if violation <= enough or best <= index_mask or steps >= max_steps:
            break

        j = best & index_mask
        row_j, room_i, room_j = K[j], high[i] - beta[i], beta[j] - low[j]
        exact = np.float64(top - gradient[j]) / max((own - row_i[j]) + (diagonal[j] - row_i[j]), floor)
        late = max(steps - EXACT_STEPS, 0)
        step = min(exact * (1 + MOST_OVERSHOOT * late / (late + 4 * n)), room_i, room_j)
        steps += 1
        beta[i] = high[i] if step == room_i else beta[i] + step
        beta[j] = low[j] if step == room_j else beta[j] - step
        gradient[i] -= step * ridge[i]
        gradient[j] += step * ridge[j]
        for t in (i, j):
            cannot_rise[t], cannot_fall[t] = _barrier(beta[t], high[t]), _barrier(low[t], beta[t])
    for t in range(n):
        variables.gradient[t] = gradient[t]
    return steps


@njit(cache=True, nogil=True)
def smo_turn(
    block: Floats, variables: Variables, members: Indices, tol: float, steps: Indices, m: int, max_steps: int
) -> bool:
    """Run one turn of SMO on `members`, the working set of machine `m`. Return whether it needs more.

    Most small ones need no more, and are solved in less time than Python would take to pose them.
    """
    n = len(members)
    copies = np.empty((len(variables), n))
    for t in range(n):
        for field in range(len(variables)):
            copies[field, t] = variables[field][members[t]]
    own = Variables(copies[0], copies[1], copies[2], copies[3], copies[4], copies[5])
    turn_ends = min(steps[m] + turn_length(n), max_steps)
    steps[m] = smo(block, own, tol, steps[m], turn_ends)
    for t in range(n):
        variables.beta[members[t]], variables.gradient[members[t]] = own.beta[t], own.gradient[t]
    return steps[m] == turn_ends


@njit(cache=True, nogil=True)
def smo_in_batch(
    K: Floats,
    positions: Indices,
    variables: Variables,
    entries: Indices,
    cuts: Indices,
    machines: Indices,
    tols: Floats,
    steps: Indices,
    max_steps: int,
) -> Mask:
    """Call `smo_turn` on many working sets of a stored matrix. Return which of them need more turns."""
    need_more = np.zeros(len(machines), np.bool_)
    for k, m in enumerate(machines):
        members = entries[cuts[m] : cuts[m + 1]]
        rows = positions[members]
        need_more[k] = smo_turn(gather(K, rows, rows), variables, members, tols[k], steps, m, max_steps)
    return need_more


@njit(cache=True, nogil=True)
def turn_length(n: int) -> int:
    return max(STEPS_PER_VARIABLE * n, VALUES_PER_CALL // n)
