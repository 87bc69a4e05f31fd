"""The exact linear SVM.

Dual coordinate descent goes first, being the fastest way on well-scaled data. When its pace shows that
Newton's method would be cheaper, Newton takes over from where it stands. Both stop on the duality
gap, as a share of the objective.

rows       The data matrix, read a row at a time by the compiled `loops`.
problem    The primal and the dual, and the `Bracket` of their best objectives.
descent    Dual coordinate descent, with shrinking.
newton     Newton's method, whose linear systems are in `systems`.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from widemargin.arrays import Floats
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.linear.descent import descend, suits_descent
from widemargin.solvers.linear.newton import newton
from widemargin.solvers.linear.problem import Bracket, Problem
from widemargin.solvers.linear.rows import Rows
from widemargin.solvers.linear.systems import LARGEST_FACTOR

__all__ = ["Bracket", "Problem", "Rows", "Solution", "Watch", "solve"]

Watch = Callable[[Bracket], None]


@dataclass(frozen=True)
class Solution:
    """The classifier w.x + b, on the columns that the problem's `Rows` kept, and its multipliers a."""

    w: Floats
    b: float
    a: Floats
    certificate: Certificate
    is_trivial: bool = False  # It is proven to be no better than a classifier that ignores its input.


def solve(
    problem: Problem,
    tol: float,
    max_iter: int | None = None,
    start: Solution | None = None,
    few_passes: bool = False,
    watch: Watch | None = None,
) -> Solution:
    """Solve `problem`, from the solution of a related one if `start` is given.

    An iteration is a sweep or a Newton step, and `watch` is called before each. With `few_passes`, tall
    data is only read in order, about once an iteration, at the price of a Hessian held in memory.
    """
    rows, bracket = problem.rows, Bracket(problem, tol, max_iter, watch)
    few_passes = few_passes and rows.d <= min(rows.n, LARGEST_FACTOR)
    w, b, a = (bracket.w, bracket.b, bracket.a) if start is None else (start.w, start.b, start.a)
    if not few_passes and suits_descent(problem):
        descend(bracket, w, b, a)
        w, b, a = bracket.w, bracket.b, bracket.a
        if bracket.objective > problem.loss(np.zeros(rows.n)):
            w, b = np.zeros(rows.d), 0.0
    if not bracket.is_finished:
        newton(bracket, w, b, a, few_passes)
    certificate = Certificate(
        bracket.objective, bracket.is_closed, bracket.iterations, tuple(bracket.history), bracket.bound
    )
    is_trivial = bracket.bound >= (1 - 1e-4) * problem.constant_objective()
    return Solution(bracket.w, float(bracket.b), bracket.a, certificate, is_trivial)
