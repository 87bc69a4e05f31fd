"""A Newton step on the non-zero weights, for q <= 1.

On a face of the orthant, where their signs are fixed, the objective is smooth. One step there does what would
take thousands of sweeps on correlated features.
"""

from collections.abc import Callable

import numpy as np

from widemargin.arrays import Floats, Indices
from widemargin.solvers.cholesky import cholesky
from widemargin.solvers.lq.design import Design
from widemargin.solvers.lq.objective import Problem
from widemargin.solvers.lq.systems import FEW_PASSES
from widemargin.solvers.ridge import Iterations, conjugate_gradients

SMALL_FACE = 100  # A system with at most this many weights is always factorised.
MOST_ITERATIONS = 200


def newton_step(problem: Problem, support: Indices, w: Floats, r: Floats, effort: int) -> None:
    """Improve `w` and `r` in place, changing no sign and no zero.

    The greater the `effort`, the costlier a factorisation may be before an approximate step replaces it.
    """
    if not len(support):
        return
    c, q, face, x = problem.c, problem.q, problem.design.select(support), w[support]
    slopes = c * np.sign(x) * np.abs(x) ** (q - 1)
    descent, value = face.correlate(r) - slopes, problem.value(x, r)

    def accept(new: Floats) -> bool:
        residual = r - face.combine(new - x)
        is_better = problem.value(new, residual) <= value * (1 + 1e-15)
        if is_better:
            w[support], r[:] = new, residual
        return is_better

    passes = face.passes_to_factor(len(x)) if len(x) > SMALL_FACE else 0.0
    if passes > FEW_PASSES * 1.3 ** min(effort, 100):
        with np.errstate(all="ignore"):  # On a singular face the step may be infinite, and is refused.
            is_solved = _projected_search(face, x, descent, accept, int(min(passes / 4, MOST_ITERATIONS)))
        if not is_solved and passes < 4 * MOST_ITERATIONS:
            newton_step(problem, np.flatnonzero(w), w, r, effort=100)
        return
    # Without the penalty's negative curvature, the model lies above the objective: its step cannot fail.
    for curvatures in ((q - 1) * slopes / x, 0.0) if q < 1 else (0.0,):
        factor = cholesky(face.gram.copy, curvatures, jitters=(1e-11,))
        if factor and accept(_follow_to_zeros(factor.solve, x, factor.solve(descent))):
            return


def _follow_to_zeros(solve: Callable[[Floats], Floats], x: Floats, step: Floats) -> Floats:
    """Follow a Newton step. A weight that reaches zero stays there, and the others' step adjusts."""
    x, held_columns = x.copy(), np.empty((0, len(x)))
    while len(crossing := np.flatnonzero(x * (x + step) < 0)):
        distances = -x[crossing] / step[crossing]
        j, distance = crossing[distances.argmin()], distances.min()
        x += distance * step
        x[j] = 0
        # Column j of the inverse Hessian, given the weights that are already held at zero.
        column = solve(np.eye(1, len(x), j)[0]) - held_columns[:, j] @ held_columns
        if column[j] <= 0:
            return x
        step = (1 - distance) * (step - step[j] / column[j] * column) * (x != 0)
        held_columns = np.vstack([held_columns, column / np.sqrt(column[j])])
    return x + step


def _projected_search(
    face: Design, x: Floats, descent: Floats, accept: Callable[[Floats], bool], budget: int
) -> bool:
    """Step approximately, zeroing the weights that change sign. Return whether the step was accurate."""
    step, is_solved = conjugate_gradients(
        lambda z: face.correlate(face.combine(z)), face.squared_norms, descent, Iterations(budget, rtol=0.03)
    )
    for length in 0.5 ** np.arange(8):
        new = x + length * step
        if accept(np.where(new * x > 0, new, 0.0)):
            return is_solved
    return False
