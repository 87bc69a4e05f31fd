"""Dual coordinate descent (Hsieh et al. 2008), made to take an intercept and uncentred data.

Write x_i = r_i + t_i c, with c the data's centre, so that the decision is u.r_i + beta t_i.

- With an intercept t_i = 1, and beta is not penalised. Its constraint y.a = 0 would stop single steps.
- Without one t_i c is the projection of x_i on c, and beta costs only beta^2 / (2 c.c). On uncentred data
  this direction would dominate every step's curvature, and make the steps tiny.

One remedy serves both: within a sweep beta is tied to its last value by a quadratic penalty (the method
of multipliers), so that beta = anchor + rho s, with s = sum a y t and a small rho of our choice. The
shift is implicit: the sweep keeps v = X'(a y), each row's x_i.c, and u = v - s c.
"""

import math

import numpy as np

from widemargin.arrays import Floats
from widemargin.solvers.linear import loops
from widemargin.solvers.linear.newton import expected_cost
from widemargin.solvers.linear.problem import Bracket, Point, Problem

RHO_SHARE = 0.05  # This is rho, as a share of the data's spread.
SHRINKING_SHARE = (
    0.2  # A variable at a bound is shrunk once its gradient is this share of the worst violation.
)
FEWEST_SWEEPS = 3  # So many are needed to tell the pace.
MISS_COST = 80  # A row that is read out of order waits about this many nanoseconds for memory.
SWEEP_COST = 20_000  # Python's own part of a sweep takes about this many nanoseconds.


class Descent:
    """The dual variables and their sums, and the `active` ones that shrinking has left."""

    def __init__(self, problem: Problem, w: Floats, b: float, a: Floats) -> None:
        self.problem, rows = problem, problem.rows
        self.rho = RHO_SHARE * rows.spread
        length = float(rows.centre @ rows.centre)
        self.centre = rows.centre * (length > self.rho)  # Most text is as good as centred.
        # The weights are w = u + beta * along.
        self.along = self.centre * (0 if problem.has_intercept else 1 / max(length, self.rho))
        self.anchor_share = 1 - self.rho * float(self.along @ self.along)  # The anchor is this times beta.

        self.variables, self.v = np.zeros(rows.n, loops.VARIABLE), np.zeros(rows.d)
        self.variables["y"], self.variables["upper"], self.variables["ridge"] = (
            problem.y,
            problem.upper,
            problem.ridge,
        )
        self.variables["target"] = problem.targets
        if a.any():
            a = np.minimum(a, problem.upper)
            _, a, self.v = problem.dual(a, problem.class_sums(a))
            self.variables["a"] = a
        self.s, self.beta = float(self.v @ self.along), b + float(w @ self.centre)
        self.total = float(np.sum(a * problem.targets))
        self.active, self.threshold = np.flatnonzero(problem.counted), np.inf

    def sweep(self, count: int) -> float:
        """Step once in each active variable, in random order. Return an estimate of the relative gap."""
        problem, anchor = self.problem, self.anchor_share * self.beta
        problem.count_read(len(self.active))
        loops.shuffle(self.active, count)
        relaxation = min(max(0.84 + 0.04 * count, 1.0), 1.4)  # Over-relaxation speeds up the slow tail.
        swept = loops.sweep(
            *problem.rows.arrays,
            self.variables,
            self.active,
            self.v,
            self.centre,
            problem.has_intercept,
            self.rho,
            anchor,
            self.s,
            self.threshold,
            relaxation,
        )
        self.active, self.threshold = self.active[: swept.n_active], SHRINKING_SHARE * swept.worst_violation
        self.s, self.beta, self.total = swept.s, anchor + self.rho * swept.s, self.total + swept.growth
        # The second bound is for w stretched as in Problem.primal. The objective is about sum(a) / 2.
        gap = min(swept.gap, swept.weighted_violation + swept.worst_violation * self.total)
        return max(gap / max(self.total / 2, 1e-300), 1e-300)

    def unshrink(self) -> Point:
        """Evaluate the present point on all rows, and make active every variable that could move."""
        problem, u = self.problem, self.v - self.s * self.centre
        b = self.beta - float(u @ self.centre) if problem.has_intercept else 0.0
        point = problem.evaluate(u + self.beta * self.along, b, self.variables["a"].copy())
        is_low = point.margins > problem.targets + self.threshold
        is_high = point.margins < problem.targets - self.threshold
        is_shrunk = (point.a == 0) & is_low | (point.a == problem.upper) & is_high
        self.active = np.flatnonzero(problem.counted & ~is_shrunk)
        return point


def descend(bracket: Bracket, w: Floats, b: float, a: Floats) -> None:
    """Sweep from (w, b) and a until the gap closes, or until Newton's method looks cheaper."""
    problem, rows = bracket.problem, bracket.problem.rows
    descent, pass_cost = Descent(problem, w, b, a), rows.n * (rows.row_cost + MISS_COST)
    # One Newton step lands on the squared hinge's optimum, once the active rows are known.
    goal = max(bracket.tol, 1e-8) if problem.is_squared else bracket.tol
    # The true gap costs a pass. It is taken when the estimate falls below `check_below`, or the cost doubles.
    check_below, spent, next_check = goal, 0.0, 6 * pass_cost
    history: list[
        tuple[float, float]
    ] = []  # Each entry is the cost so far and a sweep's estimate of the gap.
    while bracket.goes_on():
        spent += len(descent.active) * (rows.row_cost + MISS_COST) + rows.d + SWEEP_COST
        seen, kept = descent.sweep(bracket.iterations), len(descent.active)
        # A sweep sees each row before its step, so it overstates the gap by about a sweep's progress.
        estimate = seen * min(seen / history[-1][1], 1.0) if history else seen
        history.append((spent, seen))
        is_last = bracket.is_finished or _is_newton_cheaper(history, goal, expected_cost(problem, kept))
        if estimate > check_below and spent < next_check and not is_last:
            continue

        bracket.offer(descent.unshrink())
        if is_last or bracket.gap <= goal:
            return
        if estimate <= check_below and len(descent.active) <= 1.02 * kept:
            # Shrinking hid nothing, so the estimate itself is too hopeful.
            check_below *= max(0.7 * goal / bracket.gap, 0.1)
        spent += pass_cost + 5 * SWEEP_COST
        next_check = 2 * spent


def suits_descent(problem: Problem) -> bool:
    """Return false if rounding would drown the implicit shift, or Newton's few steps cost as little."""
    rows = problem.rows
    is_tiny = problem.is_squared and rows.n * rows.row_cost < SWEEP_COST
    return 1e9 * rows.spread > float(rows.centre @ rows.centre) and not is_tiny


def _is_newton_cheaper(history: list[tuple[float, float]], goal: float, newton_cost: float) -> bool:
    """Return whether descent, at the pace of the later half of its sweeps, would cost more than Newton."""
    (earlier, earlier_gap), (spent, gap) = history[len(history) // 2], history[-1]
    if len(history) < FEWEST_SWEEPS or spent < newton_cost / 10:
        return False
    pace = math.log(earlier_gap / gap) / (spent - earlier)
    return spent > newton_cost or math.log(gap / goal) > pace * newton_cost
