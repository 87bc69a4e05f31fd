"""Dual coordinate descent (Hsieh et al. 2008), made to take an intercept and uncentred data.

Write x_i = r_i + t_i c, with c the data's centre, so that the decision is u.r_i + beta t_i.

- With an intercept t_i = 1, and beta is not penalised. Its constraint y.a = 0 would stop single steps.
- Without one t_i c is the projection of x_i on c, and beta costs only beta^2 / (2 c.c). On uncentred data
  this direction would dominate every step's curvature, and make the steps tiny.

One remedy serves both: within a sweep beta is tied to its last value by a quadratic penalty (the method
of multipliers), so that beta = anchor + rho s, with s = sum a y t and a small rho of our choice. The
shift is implicit: the sweep keeps v = X'(a y), each row's lean x_i.c, and u = v - s c.
"""

import math

import numpy as np

from widemargin.arrays import Floats
from widemargin.solvers.linear import loops
from widemargin.solvers.linear.newton import expected_cost
from widemargin.solvers.linear.problem import Bracket, Point, Problem

_STIFFNESS = 0.05  # rho, as a share of the data's spread
_SHRINK = 0.2  # a row rests once it presses on its bound by this share of the last sweep's worst violation
_SWEEP_COST = 20_000  # nanoseconds of Python


class Descent:
    """The multipliers and their sums, and the rows that are not resting at a bound."""

    def __init__(self, problem: Problem, w: Floats, b: float, a: Floats) -> None:
        self.problem, rows = problem, problem.rows
        self.rho = _STIFFNESS * rows.spread
        length = float(rows.centre @ rows.centre)
        self.centre = rows.centre * (length > self.rho)  # most text is as good as centred
        # w = u + beta along
        self.along = self.centre * (0 if problem.has_intercept else 1 / max(length, self.rho))
        self.memory = 1 - self.rho * float(self.along @ self.along)  # the anchor, as a share of the last beta

        self.table, self.v = np.zeros(rows.n, loops.ROW), np.zeros(rows.d)
        self.table["y"], self.table["upper"], self.table["ridge"] = problem.y, problem.upper, problem.ridge
        if a.any():
            a = np.minimum(a, problem.upper)
            _, a, self.v = problem.dual(a, problem.class_sums(a))
            self.table["a"] = a
        self.s, self.beta, self.total = float(self.v @ self.along), b + float(w @ self.centre), float(a.sum())
        self.awake, self.threshold = np.flatnonzero(problem.counted), np.inf

    def sweep(self, count: int) -> float:
        """Step once in each row that is awake, in random order. Returns the relative gap that they showed."""
        problem, anchor = self.problem, self.memory * self.beta
        problem.count_read(len(self.awake))
        loops.shuffle(self.awake, count)
        relaxation = min(max(0.84 + 0.04 * count, 1.0), 1.4)  # overshooting speeds up the slow tail
        kept, self.s, growth, worst, weighted, gap = loops.sweep(
            *problem.rows.arrays,
            self.table,
            self.awake,
            self.v,
            self.centre,
            problem.has_intercept,
            self.rho,
            anchor,
            self.s,
            self.threshold,
            relaxation,
        )
        self.awake, self.threshold = self.awake[:kept], _SHRINK * worst
        self.beta, self.total = anchor + self.rho * self.s, self.total + growth
        # The second bound is for w stretched as in Problem.primal. The objective is about sum(a) / 2.
        return max(min(gap, weighted + worst * self.total) / max(self.total / 2, 1e-300), 1e-300)

    def survey(self) -> Point:
        """The present point. Every row that has a reason to move is woken."""
        problem, u = self.problem, self.v - self.s * self.centre
        b = self.beta - float(u @ self.centre) if problem.has_intercept else 0.0
        point = problem.survey(u + self.beta * self.along, b, self.table["a"].copy())
        is_low, is_high = point.margins > 1 + self.threshold, point.margins < 1 - self.threshold
        rests = (point.a == 0) & is_low | (point.a == problem.upper) & is_high
        self.awake = np.flatnonzero(problem.counted & ~rests)
        return point


def descend(bracket: Bracket, w: Floats, b: float, a: Floats) -> None:
    """Sweep from (w, b) and a until the gap closes, or until Newton's method looks cheaper."""
    problem, rows = bracket.problem, bracket.problem.rows
    descent, pass_cost = Descent(problem, w, b, a), rows.n * rows.row_cost
    # One Newton step lands on the squared hinge's optimum, once the active rows are known.
    goal = max(bracket.tol, 1e-8) if problem.is_squared else bracket.tol
    trust, spent, next_survey = 1.0, 0.0, 6 * pass_cost
    trail: list[tuple[float, float]] = []  # the cost so far, and the gap that the sweep showed
    while bracket.goes_on():
        spent += len(descent.awake) * rows.row_cost + rows.d + _SWEEP_COST
        seen, kept = descent.sweep(bracket.iterations), len(descent.awake)
        # A sweep sees each row before its step, so it overstates the gap by about a sweep's progress.
        estimate = seen * min(seen / trail[-1][1], 1.0) if trail else seen
        trail.append((spent, seen))
        is_last = bracket.is_finished or _is_losing(trail, goal, expected_cost(problem, kept))
        if estimate > trust * goal and spent < next_survey and not is_last:
            continue

        bracket.offer(descent.survey())
        if is_last or bracket.gap <= goal:
            return
        if estimate <= trust * goal and len(descent.awake) <= 1.02 * kept:  # no resting row is to blame
            trust *= max(0.7 * goal / bracket.gap, 0.1)
        spent += pass_cost + 5 * _SWEEP_COST
        next_survey = 2 * spent


def suits_descent(problem: Problem) -> bool:
    """Not if the implicit shift would drown in rounding, nor if Newton's few exact steps cost as little."""
    rows = problem.rows
    is_tiny = problem.is_squared and rows.n * rows.row_cost < _SWEEP_COST
    return 1e9 * rows.spread > float(rows.centre @ rows.centre) and not is_tiny


def _is_losing(trail: list[tuple[float, float]], goal: float, rival: float) -> bool:
    """Whether, at the pace of the later half of its sweeps, descent would cost more than its rival."""
    (earlier, earlier_gap), (spent, gap) = trail[len(trail) // 2], trail[-1]
    if len(trail) < 4 or spent < rival / 10:
        return False
    pace = math.log(earlier_gap / gap) / (spent - earlier)
    return spent > rival or math.log(gap / goal) > pace * rival
