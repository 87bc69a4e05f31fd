"""The linear programme by the paper's way: all of it, through Pyomo and HiGHS's simplex method."""

from dataclasses import replace

import numpy as np
import pyomo.environ as pyo
from scipy import sparse

from widemargin.arrays import Floats
from widemargin.programs import highs
from widemargin.programs.margin_lp import lp1, lp2, lp3, lp4
from widemargin.solvers.lp.designs import Design, SampleDesign
from widemargin.solvers.lp.problem import Bounds, Solution, class_shares, feasible_multipliers, mean_distance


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
    costs = np.minimum(costs, 1.0)  # No multiplier exceeds 1/2, so a larger cost changes nothing.

    def build() -> pyo.ConcreteModel:
        if is_hard:
            return (lp3 if is_kernel else lp1)(scaled, y)
        return (lp4 if is_kernel else lp2)(scaled, y, costs)

    limits = {} if max_iter is None else {"simplex_iteration_limit": max_iter}
    outcome = highs.solve(
        build,
        solver="simplex",
        presolve="off",  # It finds nothing in a dense matrix.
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
    gains = (y * lam) @ M
    bounds = Bounds.of(design.scores(a), gains, y, costs)
    is_zero = outcome.is_optimal and bool(
        (np.abs(gains) <= 1e-13 * sizes).all() or bounds.is_negligible(mean_distance(design, y, costs))
    )
    steps = outcome.results.extra_info.simplex_iteration_count
    certificate = replace(bounds.certificate(tol, steps, [-bounds.limit]), seconds=outcome.seconds)
    return Solution(a, bounds.b, bounds.r, 1.0, certificate, is_zero)
