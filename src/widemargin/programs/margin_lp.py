"""LP1 to LP5 of Zhou, Zhang & Jiao (2002) as Pyomo models, and their solution by HiGHS."""

from dataclasses import replace

import numpy as np
import pyomo.environ as pyo
from numpy.typing import ArrayLike
from scipy import sparse

from widemargin.arrays import Floats
from widemargin.programs import highs
from widemargin.solvers.lp import Design, SampleDesign, Solution, class_shares
from widemargin.solvers.lp.problem import Bounds, feasible_multipliers


def lp1(X: Floats, y: Floats) -> pyo.ConcreteModel:
    """max r  subject to  y_i (w.x_i + b) >= r,  -1 <= w_j <= 1."""
    return _programme(X, y, None)


def lp2(X: Floats, y: Floats, C: ArrayLike) -> pyo.ConcreteModel:
    """min -r + C sum xi_i  subject to  y_i (w.x_i + b) >= r - xi_i,  xi_i >= 0,  -1 <= w_j <= 1."""
    return _programme(X, y, C)


def lp3(K: Floats, y: Floats) -> pyo.ConcreteModel:
    """LP1 for f(x_i) = sum a_j y_j K(x_j, x_i) + b, with -1 <= a_j <= 1."""
    return _programme(K * y, y, None)


def lp4(K: Floats, y: Floats, C: ArrayLike) -> pyo.ConcreteModel:
    """LP3 with the slacks of LP2."""
    return _programme(K * y, y, C)


def lp5(X: Floats, y: Floats, C: ArrayLike) -> pyo.ConcreteModel:
    """LP4 with the dot product for its kernel."""
    return lp4(X @ X.T, y, C)


def _programme(terms: Floats, y: Floats, C: ArrayLike | None) -> pyo.ConcreteModel:
    """f(x_i) = terms[i].a + b. `C` is one cost, or one for each sample, or None for no slacks."""
    model = pyo.ConcreteModel()
    model.samples = pyo.RangeSet(0, len(y) - 1)
    model.a = pyo.Var(range(terms.shape[1]), bounds=(-1, 1), initialize=0)
    model.b = pyo.Var()
    model.r = pyo.Var(domain=pyo.NonNegativeReals)
    if C is None:
        xi = [0.0] * len(y)
        model.objective = pyo.Objective(expr=-model.r)
    else:
        xi = model.xi = pyo.Var(model.samples, domain=pyo.NonNegativeReals)
        model.objective = pyo.Objective(
            expr=-model.r + highs.dot(np.broadcast_to(C, y.shape), model.xi.values())
        )
    a = list(model.a.values())

    @model.Constraint(model.samples)
    def margin(model: pyo.ConcreteModel, i: int) -> object:
        return highs.dot(y[i] * terms[i], a) + float(y[i]) * model.b - model.r + xi[i] >= 0

    return model


def solve(design: Design, y: Floats, costs: Floats, tol: float, max_iter: int | None = None) -> Solution:
    """Solve the whole programme, and certify HiGHS's answer from the unscaled matrix."""
    n, m = design.shape
    M = design.block(np.arange(n), np.arange(m))
    M = M.toarray() if sparse.issparse(M) else M
    M -= np.median(M, axis=0)
    sizes = np.abs(M).max(axis=0)
    # HiGHS drops tiny entries and refuses huge ones. A common factor changes only b and r.
    scaled = M / np.sqrt(sizes.max() * sizes[sizes > 1e-16 * sizes.max()].min()) if sizes.any() else M
    is_kernel, is_hard = isinstance(design, SampleDesign), bool(np.isinf(costs).all())
    costs = np.minimum(costs, 1.0)  # no multiplier exceeds 1/2, so a larger cost changes nothing

    def build() -> pyo.ConcreteModel:
        if is_hard:
            return (lp3 if is_kernel else lp1)(scaled, y)
        return (lp4 if is_kernel else lp2)(scaled, y, costs)

    limits = {} if max_iter is None else {"simplex_iteration_limit": max_iter}
    outcome = highs.solve(
        build,
        solver="simplex",
        presolve="off",  # it finds nothing in a dense matrix
        small_matrix_value=1e-12,
        primal_feasibility_tolerance=1e-9,
        dual_feasibility_tolerance=1e-9,
        **limits,
    )
    model, lam = outcome.model, class_shares(costs, y)
    a = (
        np.clip([variable.value for variable in model.a.values()], -1, 1)
        * (y if is_kernel else 1)
        * (sizes > 0)
    )
    if outcome.is_optimal:
        duals = outcome.results.solution_loader.get_duals()
        lam = feasible_multipliers(np.abs([duals[row] for row in model.margin.values()]), y, costs)
    gains = np.array([y * lam, y * class_shares(costs, y)]) @ M
    bounds = Bounds.of(design.scores(a), gains[0], y, costs)
    is_zero = outcome.is_optimal and bool(
        (np.abs(gains[0]) <= 1e-13 * sizes).all() or bounds.is_negligible(np.abs(gains[1]).sum())
    )
    steps = outcome.results.extra_info.simplex_iteration_count
    certificate = replace(bounds.certificate(tol, steps, [-bounds.limit]), seconds=outcome.seconds)
    return Solution(a, bounds.b, bounds.r, 1.0, certificate, is_zero)
