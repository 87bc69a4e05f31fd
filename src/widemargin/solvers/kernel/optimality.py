"""The objectives and the optimality conditions at a point, for every machine in two passes."""

from typing import NamedTuple

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices, Mask


class Point(NamedTuple):
    """A `DualProblem`'s arrays and a `DualSolution`'s, in a form that compiled code can take."""

    edges: Indices
    linear: Floats
    low: Floats
    high: Floats
    ridge: Floats
    beta: Floats
    outputs: Floats
    errors: Floats


class Summary(NamedTuple):
    """One value of each for every machine. `DualSolution` describes them."""

    intercept: Floats
    pair_violation: Floats
    rounding: Floats
    squared_norm: Floats
    dual_objective: Floats
    primal_objective: Floats
    room: Floats


@njit(cache=True, nogil=True, error_model="numpy")
def summarise(point: Point, fixed_intercept: Floats, summary: Summary) -> None:
    """Fill in `summary`, without the objectives' constant. A `fixed_intercept` of NaN leaves it free."""
    edges, linear, low, high, ridge, beta, outputs, errors = point
    for m in range(len(edges) - 1):
        # The violation is the largest gradient that can rise, less the smallest that can fall.
        top, worst_top, bottom, worst_bottom, room = -np.inf, -np.inf, np.inf, np.inf, np.inf
        free_total, free_count, total, squared_norm, dual = 0.0, 0, 0.0, 0.0, 0.0
        variables = range(np.uint64(edges[m]), np.uint64(edges[m + 1]))
        for i in variables:
            gradient = linear[i] - outputs[i] - ridge[i] * beta[i]
            can_rise, can_fall = beta[i] < high[i], beta[i] > low[i]
            rising, falling = gradient if can_rise else -np.inf, gradient if can_fall else np.inf
            top, worst_top = max(top, rising), max(worst_top, rising + errors[i])
            bottom, worst_bottom = min(bottom, falling), min(worst_bottom, falling - errors[i])
            free_total += gradient * (can_rise & can_fall)
            free_count += can_rise & can_fall
            if beta[i] != 0:
                total += beta[i]
                squared_norm += beta[i] * outputs[i]
                dual += beta[i] * (linear[i] + gradient) / 2
                room = min(room, (high[i] if beta[i] > 0 else low[i]) / beta[i])

        middle = bottom if np.isinf(top) else top if np.isinf(bottom) else (top + bottom) / 2
        intercept = free_total / free_count if free_count else middle
        intercept = intercept if np.isnan(fixed_intercept[m]) else fixed_intercept[m]
        loss = 0.0
        for i in variables:
            loss += _loss(linear[i] - outputs[i] - intercept, low[i], high[i], ridge[i])

        violation = max(top - bottom, 0.0)
        summary.intercept[m], summary.pair_violation[m], summary.room[m] = intercept, violation, room
        summary.rounding[m] = max(worst_top - worst_bottom - violation, 0.0)
        summary.squared_norm[m], summary.dual_objective[m] = squared_norm, dual
        summary.primal_objective[m] = squared_norm / 2 + intercept * total + loss
        if np.isnan(loss) or not np.isfinite(
            dual
        ):  # `max` and `min` pass over a NaN, which must never count as optimal.
            summary.pair_violation[m] = np.inf


@njit(inline="always")
def _loss(residual: float, low: float, high: float, ridge: float) -> float:
    """Return the most that t * residual - ridge * t^2 / 2 can be, for t within its bounds.

    That is the hinge for a box, its square for a ridge, and so on: the dual alone determines the loss.
    """
    if ridge == 0:
        return max(low * residual, high * residual) if residual != 0 else 0.0
    t = min(max(residual / ridge, low), high)
    return t * (residual - ridge * t / 2)


@njit(cache=True, nogil=True)
def mark_uncertain(point: Point, intercept: Floats, reach: Floats, marks: Mask) -> None:
    """Mark the support vectors, and the variables that their errors could bring within `reach` of moving."""
    edges, linear, low, high, _, beta, outputs, errors = point
    for m in range(len(edges) - 1):
        for i in range(np.uint64(edges[m]), np.uint64(edges[m + 1])):
            residual, error = linear[i] - outputs[i] - intercept[m], errors[i] + reach[m]
            stays_low, stays_high = residual <= -error, residual >= error
            marks[i] = (beta[i] != 0) | (high[i] > 0) & ~stays_low | (low[i] < 0) & ~stays_high
