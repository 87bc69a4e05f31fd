"""Semismooth Newton in the primal, which does not mind how the columns are scaled.

The squared hinge is smooth enough as it is (Keerthi and DeCoste 2005). The hinge is smoothed by the
proximal point method: the dual gains the term -sum((a - anchor)^2 / weight) / (2 sigma), and whenever that
problem is nearly solved the anchor moves to its solution and sigma grows. Either way the multipliers are
a = clip(unclipped, 0, upper), where `unclipped` falls by h for each unit of a row's margin, and the objective
is piecewise quadratic with gradient w - X'(a y).

Margins and multipliers are updated with each step and never recomputed from w. As in iterative refinement,
a step then corrects the rounding of the last one, and the gap closes on columns of very different size.
"""

import numpy as np

from widemargin.arrays import Floats
from widemargin.solvers.linear import loops
from widemargin.solvers.linear.problem import Bracket, Point, Problem
from widemargin.solvers.linear.systems import NewtonSystem, direct_cost

SIGMA_GROWTH = 5.0
PLAIN_STEPS = 15  # After this many steps, the squared hinge is smoothed too.
PATIENCE = 200  # After this many steps without a smaller gap, only rounding is left.
STEP_COST = 200_000  # Python's own part of a step takes about this many nanoseconds.


def expected_cost(problem: Problem, n_active: int) -> float:
    """Estimate the nanoseconds of a solve with about `n_active` rows on the curved part of the loss."""
    rows = problem.rows
    steps, cg_steps = (
        (6 if _has_stable_hessian(problem, n_active) else 20, 25) if problem.is_squared else (40, 100)
    )
    solve = min(direct_cost(rows, n_active), cg_steps * (n_active * rows.row_cost + 5 * rows.d))
    return steps * (rows.n * (rows.row_cost + 30) + solve + STEP_COST)


def _has_stable_hessian(problem: Problem, n_active: int) -> bool:
    """Return whether so many rows share the curvature that it changes little when some come or go."""
    return n_active > 3 * problem.rows.d


def newton(bracket: Bracket, w: Floats, b: float, anchor: Floats, few_passes: bool) -> None:
    """Step from (w, b) until the gap closes or stops closing."""
    problem, weights = bracket.problem, bracket.problem.weights
    system = NewtonSystem(problem, few_passes)
    ridge = 0.5 / problem.C if problem.is_squared else 0.0
    first_sigma = min(100 / (problem.rows.spread * weights.max()), problem.C)
    # Near a hard margin, plain steps change the active rows one by one.
    is_soft = 1e3 * first_sigma > problem.C or _has_stable_hessian(
        problem, len(anchor.nonzero()[0]) or len(anchor)
    )
    is_plain = problem.is_squared and (is_soft or few_passes)
    sigma = np.inf if is_plain else first_sigma

    scale = 1 / (ridge + 1 / sigma)
    unclipped, h = scale * (weights * problem.targets + anchor / sigma), scale * weights
    point = problem.evaluate(w, b, unclipped, h)
    unclipped -= h * point.margins
    least_gap, steps, deadline = np.inf, 0, PATIENCE
    while steps < deadline and bracket.goes_on():
        steps += 1
        curved = np.where((point.a > 0) & (point.a < problem.upper), weights, 0.0)
        p, p_b = system.solve(curved, scale, point.sums.sum(axis=0) - point.w, float(point.a @ problem.y))
        full = problem.evaluate(p, p_b, unclipped, h)  # Its margins are the changes that the step makes.
        step, decrement = _line_search(point.w, p, unclipped, full.margins, h, problem.upper)
        unclipped -= step * h * full.margins
        moved = point.w + step * p, point.b + step * p_b, point.margins + step * full.margins
        point = Point(*moved, full.a, full.sums) if step == 1 else problem.point(*moved, unclipped)
        bracket.offer(point)
        if bracket.is_closed:
            return
        if bracket.gap < 0.999 * least_gap:
            least_gap, deadline = bracket.gap, steps + PATIENCE

        # Rockafellar's rule: a smoothed problem is solved well enough once the decrement is small beside
        # the distance from the anchor.
        distance = float(np.sum((point.a - anchor) ** 2 / np.where(problem.counted, weights, 1)))
        if np.isinf(sigma) and steps == PLAIN_STEPS:
            anchor, sigma = bracket.a, first_sigma
        elif np.isfinite(sigma) and decrement <= 0.01 * distance / sigma + 1e-20 * bracket.bound:
            # Beyond this sigma the rounding of a margin would outweigh the multipliers.
            anchor, sigma = (
                point.a,
                min(sigma * SIGMA_GROWTH, max(sigma, 1e10 * point.a.max() / weights.max())),
            )
        else:
            continue
        scale = 1 / (ridge + 1 / sigma)
        unclipped, h = scale * (weights * (problem.targets - point.margins) + anchor / sigma), scale * weights
        point = problem.point(point.w, point.b, point.margins, unclipped)


def _line_search(
    w: Floats, p: Floats, unclipped: Floats, change: Floats, h: Floats, upper: Floats
) -> tuple[float, float]:
    """Return the best step along p, and the Newton decrement.

    The full step has already been evaluated, so it is preferred if it gains nearly as much.
    """
    wp, pp = float(w @ p), float(p @ p)

    def at(step: float) -> tuple[float, float, float]:
        value, slope, curvature = loops.along_line(unclipped, change, step, h, upper)
        return value + step * (wp + step * pp / 2), slope + wp + step * pp, curvature + pp

    start, first_slope, _ = at(0.0)
    if first_slope >= 0:  # Only rounding is left.
        return 1.0, 0.0
    low, high, step = 0.0, np.inf, 1.0
    value, slope, curvature = at(step)
    full = value
    for _ in range(60):
        if abs(slope) <= -1e-3 * first_slope:
            break
        low, high = (step, high) if slope < 0 else (low, step)
        step -= slope / max(curvature, 1e-300)
        if not low < step < min(high, 100 * max(low, 1)):
            step = min((low + high) / 2, 4 * max(low, 1))
        value, slope, curvature = at(step)
    return (1.0 if start - full >= 0.9 * (start - value) > 0 else step), -first_slope
