"""The same duals, solved by a general solver: stated in Pyomo and handed to HiGHS."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Matrix
from widemargin.kernels import Kernel
from widemargin.programs import highs
from widemargin.programs.dual_qp import dual_qp
from widemargin.solvers.certificate import Certificate, NotSeparableError
from widemargin.solvers.kernel.duals import NOT_SEPARABLE, Duals
from widemargin.solvers.kernel.problem import Problem, Solution, checked_diagonal

MOST_ROWS = 5000
# The active-set method stalls on some of these duals and calls others optimal too early. So it is tried only
# where the interior-point method fails, which happens when the matrix is nearly singular.
METHODS: dict[str, dict[str, Any]] = {
    "ipm": {"solver": "hipo", "ipm_optimality_tolerance": 1e-12},
    "qp": {"solver": "qpasm", "time_limit": 20.0},
}


def solve_with_pyomo(
    kernel: Kernel,
    X: Matrix,
    problems: Sequence[Problem],
    *,
    C: float,
    loss: str,
    tol: float,
    max_steps: int | None,
) -> Solution:
    if (size := max(len(problem.rows) for problem in problems)) > MOST_ROWS:
        raise ValueError(
            f'solver="pyomo" writes out the whole kernel matrix, so it takes at most {MOST_ROWS} rows '
            f'a machine, not {size}. Use solver="auto".'
        )
    coefficients = sparse.lil_array((len(problems), X.shape[0]))
    intercepts, certificates, is_constant = np.zeros(len(problems)), [], True
    for m, problem in enumerate(problems):
        K, starts = kernel.matrix(X, rows=problem.rows, centre=True), np.array([0, len(problem.rows)])
        dual = Duals(starts, problem.signs, problem.weights, checked_diagonal(K), loss)
        certificates.append(_solve(dual, K.block(), C, tol, max_steps))
        coefficients[m, problem.rows], intercepts[m] = dual.beta, dual.intercept[0]
        is_constant &= dual.are_constant
    return Solution(coefficients.tocsr(), intercepts, certificates, is_constant, "float64")


def _solve(dual: Duals, K: Floats, C: float, tol: float, max_steps: int | None) -> Certificate:
    """Leaves `dual`, which has one machine, at the best point that any method found."""
    # As sum(beta) = 0, centring in feature space changes nothing. With scaling, it suits HiGHS's tolerances.
    centred = K - K.mean(axis=0) - K.mean(axis=1, keepdims=True) + K.mean()
    scale = centred.diagonal().mean()
    scale = scale if scale > 0 else 1.0
    build = partial(dual_qp, centred / scale, dual.signs, dual.weights, C * scale, dual.loss)
    dual.set_C(C)
    best, highest, seconds = np.zeros(len(K)), 0.0, Counter[str]()
    for method, options in METHODS.items():
        limit = {f"{method}_iteration_limit": max_steps} if max_steps else {}
        outcome = highs.solve(build, small_matrix_value=1e-12, **options, **limit)
        seconds.update(outcome.seconds)
        dual.steps += max(getattr(outcome.results.extra_info, f"{method}_iteration_count", 0), 0)
        if outcome.has_solution:
            alpha = np.array([each.value for each in outcome.model.alpha.values()]) / scale
            _move_to(dual, K, alpha)
            if dual.objective[0] > highest:
                best, highest = alpha, dual.objective[0]
        _move_to(dual, K, best)
        if dual.meet(tol).all() or outcome.status == "maxTimeLimit":
            break
    dual.check_precision()
    [certificate] = dual.certificates(tol)
    if np.isinf(certificate.objective) and outcome.status not in ("maxTimeLimit", "iterationLimit"):
        raise NotSeparableError(NOT_SEPARABLE)
    return replace(certificate, seconds=dict(seconds))


def _move_to(dual: Duals, K: Floats, alpha: Floats) -> None:
    if dual.has_free_bound and alpha.any():
        dual.beta[:] = 0
        dual.set_bounds((alpha / dual.weights).max(keepdims=True))
    dual.beta[:] = _on_its_bounds(dual, K, dual.signs * alpha)
    dual.outputs[:] = K @ dual.beta
    dual.measure(np.arange(1))


def _on_its_bounds(dual: Duals, K: Floats, beta: Floats) -> Floats:
    """An interior point, with the coefficients that are pressed against a bound put on it."""
    beta = np.clip(beta, dual.low, dual.high)
    room = np.minimum(beta - dual.low, dual.high - beta)
    if not room.any():
        return beta
    gradient = dual.signs - K @ beta - dual.ridge * beta
    gradient -= np.average(gradient, weights=room**2)
    wanted = beta + gradient * np.abs(beta).max()
    snapped = np.where(wanted <= dual.low, dual.low, np.where(wanted >= dual.high, dual.high, beta))
    room = np.minimum(snapped - dual.low, dual.high - snapped)
    return snapped - snapped.sum() * room / room.sum() if room.sum() > abs(snapped.sum()) else snapped
