"""From the SVM of projected data back to the original features (Xi et al. 2017).

With z and a the projected problem's solution, rp answers A z and drp answers X'(a y). Equation (45) updates
the latter at every SMO step, but the steps never read it, so one product at the end gives the same vector.
"""

import numpy as np
from scipy.optimize import minimize_scalar

from widemargin.arrays import Floats
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.linear import Problem, Solution


def recover(problem: Problem, projected: Solution, lifted: Floats | None, tol: float) -> Solution:
    """The paper's classifier, with its true gap on the original `problem`: rp if `lifted` = A z is given.

    The paper does not say which intercept goes with drp's weights. The projected one does not suit them
    on uncentred data, so it is fitted again.
    """
    a = projected.a
    w = problem.class_sums(a).sum(axis=0) if lifted is None else lifted
    point = problem.evaluate(w, projected.b, a)
    b, margins = point.b, point.margins
    if lifted is None and problem.has_intercept:
        shift = _best_shift(problem, margins)
        b, margins = b + shift, margins + shift * problem.y
    objective = float(w @ w) / 2 + problem.loss(margins)
    bound, _, _ = problem.dual(a, point.sums)
    is_optimal = bound >= (1 - tol) * objective
    return Solution(
        w, b, a, Certificate(objective, is_optimal, projected.certificate.n_iter, (objective,), bound)
    )


def _best_shift(problem: Problem, margins: Floats) -> float:
    """The change of intercept that minimises the loss: the sum of slacks, for a hard margin."""
    y, power = problem.y, 2 if problem.is_squared else 1
    kinks = (y * (1 - margins))[problem.counted]

    def loss(shift: float) -> float:
        return float(problem.weights @ np.maximum(1 - margins - shift * y, 0) ** power)

    return float(minimize_scalar(loss, bounds=(kinks.min(), kinks.max()), options={"xatol": 1e-9}).x)
