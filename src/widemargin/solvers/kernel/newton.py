"""Newton steps on the variables that are between their bounds."""

import numpy as np
from numba import njit

from widemargin.arrays import Floats

LONGEST_STEP = 1e3  # Along a direction that is flat but for the damping, go this many Newton steps at most.


@njit(cache=True, nogil=True, error_model="numpy")
def follow_newton(
    hessian: Floats, root: Floats, low: Floats, high: Floats, beta: Floats, gradient: Floats, max_moves: int
) -> int:
    """Step along Newton's direction, fixing each coefficient that meets a bound, until one step ends inside.

    root @ root.T is the inverse of the damped Hessian. Projecting `root` imposes each constraint: first
    that sum(beta) stays, then that a coefficient does. Returns the number of steps.
    """
    n = len(beta)
    moving, constraint, direction, gradient_change = np.ones(n), np.zeros(n), np.zeros(n), np.zeros(n)
    for i in range(n):
        _add(constraint, 1.0, root[i])
    for move in range(min(max_moves, n - 1)):
        pull, squared_norm = np.zeros(n), _dot(constraint, constraint)
        for i in range(n):
            _add(root[i], -_dot(root[i], constraint) / squared_norm, constraint)
            _add(pull, moving[i] * gradient[i], root[i])
        for i in range(n):
            direction[i] = moving[i] * _dot(root[i], pull)
        _add(direction, -_dot(direction, moving) / (n - move), moving)  # Undo rounding in the sum.
        for i in range(n):
            gradient_change[i] = _dot(hessian[i], direction)

        slope, curvature = _dot(gradient, direction), _dot(gradient_change, direction)
        if not slope > 0:
            return move + 1
        length, blocked = slope / max(curvature, slope / LONGEST_STEP), -1
        for i in range(n):
            room = ((high[i] if direction[i] > 0 else low[i]) - beta[i]) / direction[i]
            if direction[i] != 0 and room < length:
                length, blocked = room, i
        for i in range(n):
            beta[i] = min(max(beta[i] + length * direction[i], low[i]), high[i])
        if blocked < 0:
            return move + 1
        _add(gradient, -length, gradient_change)
        beta[blocked] = high[blocked] if direction[blocked] > 0 else low[blocked]
        moving[blocked], constraint = 0.0, root[blocked].copy()
    return min(max_moves, n - 1)


# Numba's own `@` and array expressions would add seconds to the first compilation.
@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _dot(x: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


@njit(cache=True, nogil=True, fastmath={"contract"})
def _add(y: Floats, factor: float, x: Floats) -> None:
    for i in range(len(x)):
        y[i] += factor * x[i]
