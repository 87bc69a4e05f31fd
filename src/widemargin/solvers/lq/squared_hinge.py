"""The L1-penalised squared hinge, |w|_1 + sum_i cost_i max(1 - y_i w.x_i, 0)^2, as a sequence of lassos.

On the samples that have slack, the loss is a sum of squares. So the lasso on those samples is the Newton
step of Keerthi & DeCoste (2005), and it is the optimum once the same samples keep their slack.
"""

import numpy as np
from scipy.optimize import minimize_scalar

from widemargin.arrays import Floats, Matrix
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.lq.descent import Descent, State
from widemargin.solvers.lq.design import regression

LASSO_TOL = 1e-2  # Each lasso is solved to this share of the gap that is left.
STRIDE = 4.0


def solve(X: Matrix, y: Floats, costs: Floats, tol: float, max_iter: int) -> tuple[Floats, Certificate]:
    """Step until the duality gap is within `tol` of the objective, or nothing more can be gained."""
    # The costs grow from those that leave w at zero. Otherwise the first lassos would be nearly dense.
    w, share = np.zeros(X.shape[1]), STRIDE / max(np.abs((2 * costs * y) @ X).max(), STRIDE)
    while share < 1:
        w, share = _step(X, y, share * costs, w, LASSO_TOL)[0], STRIDE * share
    bound, history = 0.0, [_objective(costs, w, y * (X @ w))]
    while len(history) <= max_iter and (gap := 1 - bound / history[-1]) > tol:
        moved, reached = _step(X, y, costs, w, LASSO_TOL * gap)
        bound, is_stuck = max(bound, _dual(X, y, costs, reached)), np.array_equal(moved, w)
        w = moved
        history.append(_objective(costs, w, y * (X @ w)))
        if is_stuck and 1 - bound / history[-1] >= gap:
            break
    return w, Certificate(
        history[-1], 1 - bound / history[-1] <= tol, len(history) - 1, tuple(history), bound
    )


def _objective(costs: Floats, w: Floats, margins: Floats) -> float:
    return float(np.abs(w).sum() + costs @ np.maximum(1 - margins, 0) ** 2)


def _step(X: Matrix, y: Floats, costs: Floats, w: Floats, tol: float) -> tuple[Floats, Floats]:
    """Return the best point on the way to the lasso's solution, and that solution's margins."""

    def along(step: float) -> float:
        return _objective(costs, w + step * (lasso - w), margins + step * (reached - margins))

    margins = y * (X @ w)
    lasso = _lasso(X, y, costs * (margins < 1), w, tol)
    reached = y * (X @ lasso)
    here, best = along(0.0), minimize_scalar(along, bounds=(0, 1), options={"xatol": 1e-9})
    # Only the full step keeps the lasso's zeros, so it is preferred if it gains nearly as much.
    if along(1.0) - best.fun <= 0.1 * (here - best.fun) + 1e-15 * here:
        return lasso, reached
    return w + best.x * (lasso - w) if best.fun < here else w, reached


def _lasso(X: Matrix, y: Floats, costs: Floats, start: Floats, tol: float) -> Floats:
    """Minimise |w|_1 + sum_i cost_i (y_i - w.x_i)^2."""
    w, rows = np.zeros(X.shape[1]), np.flatnonzero(costs)
    if len(rows):
        posed = regression(X[rows], y[None, rows], 2 * costs[rows], centre=False)
        design, [targets], kept = posed.design, posed.targets, posed.columns.kept
        if design.n_features:
            descent, residual = Descent(design, targets, 1.0, tol), targets - design.combine(start[kept])
            descent.last = 1.0, State(start[kept], residual, design.correlate(residual))
            w[kept] = descent.solve(1.0)[0]
    return w


def _dual(X: Matrix, y: Floats, costs: Floats, margins: Floats) -> float:
    """Bound the optimum by the dual, sum(a) - sum(a^2 / (4 cost)) for a >= 0 with |X'(a y)| <= 1."""
    slacks = np.maximum(1 - margins, 0)
    a = 2 * costs * slacks
    factor = 1 / max(np.abs((a * y) @ X).max(), 1.0)
    return float(factor * a.sum() - factor**2 * (a @ slacks) / 2)
