"""The classifiers' duals by the paper's way: stated in Pyomo, and handed to the general solver HiGHS."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from widemargin.arrays import Floats, Matrix
from widemargin.errors import NotSeparableError
from widemargin.formulations import soft_margin, squared_sum
from widemargin.formulations.examples import Examples
from widemargin.formulations.margins import NOT_SEPARABLE, explaining_divergence, fields_of, stretched
from widemargin.kernels import Kernel
from widemargin.kernels.matrices import Rounding
from widemargin.programs import highs
from widemargin.programs.dual_qp import dual_qp
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.kernel import DualProblem, DualSolution
from widemargin.solvers.kernel.stopping import check_divergence
from widemargin.solvers.kernel.verification import EPSILON, float64_errors
from widemargin.solvers.kernel.workspace import checked_diagonal

MOST_ROWS = 5000
# The active-set method stalls on some of these duals and calls others optimal too early. So it is tried only
# where the interior-point method fails, which happens when the matrix is nearly singular.
METHODS: dict[str, dict[str, Any]] = {
    "ipm": {"solver": "hipo", "ipm_optimality_tolerance": 1e-12},
    "qp": {"solver": "qpasm", "time_limit": 20.0},
}


def train_with_pyomo(
    examples: Examples, kernel: Kernel, X: Matrix, loss: str, C: float, tol: float, max_steps: int | None
) -> tuple[DualSolution, Certificate]:
    """Solve one machine. Its certificate comes from the coefficients, and takes nothing from HiGHS."""
    matrix = kernel.matrix(X, examples.rows, centre=True)
    diagonal, K = checked_diagonal(matrix), matrix.block()
    judge = partial(_judged, examples, K, matrix.rounding(), loss, C)
    # As sum(beta) = 0, centring in feature space changes nothing. With scaling, it suits HiGHS's tolerances.
    centred = K - K.mean(axis=0) - K.mean(axis=1, keepdims=True) + K.mean()
    scale = centred.diagonal().mean()
    scale = scale if scale > 0 else 1.0
    build = partial(dual_qp, centred / scale, examples.signs, examples.weights, C * scale, loss)

    best, steps, seconds = judge(np.zeros(len(K))), 0, Counter[str]()
    for method, options in METHODS.items():
        limit = {f"{method}_iteration_limit": max_steps} if max_steps else {}
        outcome = highs.solve(build, small_matrix_value=1e-12, **options, **limit)
        seconds.update(outcome.seconds)
        steps += max(getattr(outcome.results.extra_info, f"{method}_iteration_count", 0), 0)
        if outcome.has_solution:
            found = judge(np.array([each.value for each in outcome.model.alpha.values()]) / scale)
            best = found if found.dual_objective[0] > best.dual_objective[0] else best
        if best.meets(tol).all() or outcome.status == "maxTimeLimit":
            break
    with explaining_divergence(C):
        noise = EPSILON * np.linalg.norm([best.beta * diagonal], axis=1)
        check_divergence(noise, best.problem.scale, best.problem.is_unbounded)
    best = stretched(replace(best, steps=np.array([steps]), history=best.dual_objective[None]), tol)
    [certificate] = best.certificates(tol)
    if np.isinf(certificate.objective) and outcome.status not in ("maxTimeLimit", "iterationLimit"):
        raise NotSeparableError(NOT_SEPARABLE)
    return best, replace(certificate, seconds=dict(seconds))


def _judged(
    examples: Examples, K: Floats, rounding: Rounding, loss: str, C: float, alpha: Floats
) -> DualSolution:
    """Turn the multipliers of Pyomo's model into a feasible point of the problem that the loss poses."""
    has_delta = loss == "squared_sum" and np.isfinite(C)
    if has_delta:
        problem = squared_sum.pose(examples, C, (alpha / examples.weights).max(keepdims=True))
    else:
        problem = (soft_margin.squared_hinge if loss == "squared_hinge" else soft_margin.hinge)(examples, C)
    beta = _on_its_bounds(problem, K, examples.signs * alpha)
    errors = float64_errors(beta, rounding.sizes, rounding.typical)
    point = DualSolution(problem, beta, K @ beta, errors, np.zeros(1, np.int64), np.empty((0, 1)))
    return (
        squared_sum.SquaredSumSolution(**fields_of(point), C=C, weights=examples.weights)
        if has_delta
        else point
    )


def _on_its_bounds(problem: DualProblem, K: Floats, beta: Floats) -> Floats:
    """Move an interior point's coefficients onto their active bounds, and make them sum to zero."""
    low, high = problem.low, problem.high
    beta = np.clip(beta, low, high)
    if (room := np.minimum(beta - low, high - beta)).any():
        gradient = problem.linear - K @ beta - problem.ridge * beta
        gradient -= np.average(gradient, weights=room**2)
        wanted = beta + gradient * np.abs(beta).max()
        beta = np.where(wanted <= low, low, np.where(wanted >= high, high, beta))
    room, excess = np.minimum(beta - low, high - beta), beta.sum()
    if abs(excess) <= 8 * EPSILON * np.abs(beta).sum():
        return beta
    # The free coefficients absorb the excess if they can. If not, the heavier class shrinks.
    shares = room if room.sum() > abs(excess) else np.where(beta * excess > 0, np.abs(beta), 0.0)
    return beta - excess * shares / shares.sum()
