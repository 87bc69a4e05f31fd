"""Dual coordinate descent (Hsieh et al. 2008), made to take an intercept and uncentred data.

Write x_i = r_i + t_i c, with c the data's centre, so that the decision is u.r_i + beta t_i.

- With an intercept t_i = 1, and beta is not penalised. Its constraint y.a = 0 would stop single steps.
- Without one t_i c is the projection of x_i on c, and beta costs only beta^2 / (2 c.c). On uncentred data
  this direction would dominate every step's curvature, and make the steps tiny.

One remedy serves both: within a sweep beta is tied to its last value by a quadratic penalty (the method
of multipliers), so that beta = anchor + rho s, with s = sum a y t and a small rho of our choice. The
shift is implicit: the sweep keeps v = X'(a y), each row's lean x_i.c, and u = v - s c.
"""

import numpy as np

from widemargin.arrays import Floats
from widemargin.solvers.linear import loops
from widemargin.solvers.linear.newton import expected_cost
from widemargin.solvers.linear.problem import Bracket

_STIFFNESS = 0.05  # rho, as a share of the data's spread
_SHRINK = 0.2  # a row rests once it presses on its bound by this share of the last sweep's worst violation
_SWEEP_COST = 20_000  # nanoseconds of Python


def descend(bracket: Bracket, w: Floats, b: float, a: Floats) -> None:
    """Sweep from (w, b) and a until the gap closes, or until Newton's method would have been cheaper."""
    problem, rows = bracket.problem, bracket.problem.rows
    spread, centre, centre_length = rows.spread, rows.centre, float(rows.centre @ rows.centre)
    if centre_length > 1e9 * spread:
        return  # the implicit shift would drown in rounding
    if centre_length < _STIFFNESS * spread:  # as good as centred, like most text
        centre, centre_length = np.zeros(rows.d), 0.0
    rho = _STIFFNESS * spread
    # w = u + beta along, and beta forgets this share of itself in a sweep:
    along = 0 * centre if problem.has_intercept or not centre_length else centre / centre_length
    decay = rho * float(along @ along)

    table = np.zeros(rows.n, loops.ROW)
    table["y"], table["upper"], table["ridge"] = problem.y, problem.upper, problem.ridge
    v = np.zeros(rows.d)
    if a.any():
        a = np.minimum(a, problem.upper)
        _, table["a"], v = problem.dual(a, problem.class_sums(a))
    s, beta, total = float(v @ along), b + float(w @ centre), float(table["a"].sum())

    # One Newton step lands on the squared hinge's optimum, once the active rows are known.
    goal = max(bracket.tol, 1e-8) if problem.is_squared else bracket.tol
    order = np.flatnonzero(problem.counted)
    threshold, previous, trust = np.inf, np.inf, 1.0
    spent, next_check = 0.0, 6 * rows.n * rows.row_cost
    while bracket.goes_on():
        problem.passes += len(order) / rows.n
        spent += len(order) * rows.row_cost + rows.d + _SWEEP_COST
        loops.shuffle(order, bracket.iterations)
        anchor = (1 - decay) * beta
        kept, s, growth, worst, weighted, gap = loops.sweep(
            *rows.arrays, table, order, v, centre, problem.has_intercept, rho, anchor, s, threshold
        )
        order, beta, threshold = order[:kept], anchor + rho * s, _SHRINK * worst

        # The sweep saw each row before its step, so it overstates the gap by about a sweep's progress.
        total += growth
        seen = min(gap, weighted + worst * total) / max(total / 2, 1e-300)
        estimate, previous = seen * min(seen / previous, 1.0) if previous < np.inf else seen, seen or np.inf
        budget = expected_cost(problem, kept) / 2
        is_last = spent > budget or bracket.is_finished
        if estimate > trust * goal and spent < next_check and not is_last:
            continue

        u = v - s * centre
        point = problem.survey(
            u + beta * along, beta - u @ centre if problem.has_intercept else 0.0, table["a"].copy()
        )
        bracket.offer(point)
        if is_last or bracket.gap <= goal:
            return
        # Wake every row that has a reason to move.
        gradient = 1 - point.margins
        resting = (point.a == 0) & (gradient < -threshold) | (point.a == problem.upper) & (
            gradient > threshold
        )
        order = np.flatnonzero(problem.counted & ~resting)
        if estimate <= trust * goal and len(order) <= 1.02 * kept:
            trust *= max(0.7 * goal / bracket.gap, 0.1)
        spent += rows.n * rows.row_cost + 5 * _SWEEP_COST
        next_check = 2 * spent
