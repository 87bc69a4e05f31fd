"""The dual quadratic programs of Cortes & Vapnik, as a Pyomo model."""

import numpy as np
import pyomo.environ as pyo

from widemargin.arrays import Floats
from widemargin.programs.highs import dot


def dual_qp(K: Floats, y: Floats, s: Floats, C: float, loss: str) -> pyo.ConcreteModel:
    """Maximise W = sum alpha - alpha'D alpha / 2 - penalty, for labels `y` of +-1 and weights `s`."""
    model = pyo.ConcreteModel("dual of the support-vector network")
    model.samples = samples = pyo.RangeSet(0, len(y) - 1)
    model.alpha = pyo.Var(samples, domain=pyo.NonNegativeReals)
    alpha = list(model.alpha.values())
    model.balance = pyo.Constraint(expr=dot(y, alpha) == 0)  # (17)

    if np.isinf(C):  # the hard margin, (15)
        penalty = 0.0
    elif loss == "hinge":  # appendix A.2
        penalty = 0.0
        for i in samples:
            alpha[i].setub(float(C * s[i]))
    elif loss == "squared_hinge":  # (67)
        penalty = pyo.quicksum(alpha[i] ** 2 / float(4 * C * s[i]) for i in samples)
    else:  # the squared sum of slacks, (26) to (29), with the factor that (59) gives
        model.delta = pyo.Var(domain=pyo.NonNegativeReals)
        model.box = pyo.Constraint(samples, rule=lambda _, i: alpha[i] <= float(s[i]) * model.delta)
        penalty = model.delta**2 / (4 * C)

    D = np.outer(y, y) * K  # (18)
    half_D = np.tril(D) - np.diag(D.diagonal() / 2)  # one triangle states the symmetric form
    half_quadratic = pyo.quicksum(alpha[i] * dot(half_D[i, : i + 1], alpha[: i + 1]) for i in samples)
    model.W = pyo.Objective(expr=pyo.quicksum(alpha) - half_quadratic - penalty, sense=pyo.maximize)
    return model
