"""The same duals, solved by a general solver: stated in Pyomo and handed to HiGHS."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Matrix
from widemargin.kernels import Kernel
from widemargin.programs import highs
from widemargin.programs.dual_qp import dual_qp
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.kernel.dual import NOT_SEPARABLE, Dual
from widemargin.solvers.kernel.problem import Problem, Solution, checked_diagonal

MOST_ROWS = 5000
# HiGHS's active-set method stalls on some of these duals, and calls others optimal too early.
OPTIONS: dict[str, Any] = {"solver": "hipo", "ipm_optimality_tolerance": 1e-12, "small_matrix_value": 1e-12}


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
    duals, certificates = [], []
    for m, problem in enumerate(problems):
        K = kernel.matrix(X, rows=problem.rows, centre=True)
        dual = Dual(problem.signs, problem.weights, checked_diagonal(K), np.zeros(len(problem.rows)), loss)
        certificates.append(_solve(dual, K.block(), C, tol, max_steps))
        coefficients[m, problem.rows] = dual.beta
        duals.append(dual)
    return replace(Solution.of(duals, coefficients.tocsr(), tol, False), certificates=certificates)


def _solve(dual: Dual, K: Floats, C: float, tol: float, max_steps: int | None) -> Certificate:
    # As sum(beta) = 0, centring in feature space changes nothing. With scaling, it suits HiGHS's tolerances.
    centred = K - K.mean(axis=0) - K.mean(axis=1, keepdims=True) + K.mean()
    scale = centred.diagonal().mean()
    scale = scale if scale > 0 else 1.0
    options = OPTIONS | ({"ipm_iteration_limit": max_steps} if max_steps else {})
    outcome = highs.solve(
        lambda: dual_qp(centred / scale, dual.signs, dual.weights, C * scale, dual.loss), **options
    )

    dual.set_C(C)
    if outcome.has_solution:
        alpha = np.array([variable.value for variable in outcome.model.alpha.values()]) / scale
        if dual.has_free_bound:
            dual.set_bound((alpha / dual.weights).max())
        dual.beta = _on_its_bounds(dual, K, dual.signs * alpha)
        dual.outputs[:] = K @ dual.beta
    dual.steps = max(outcome.results.extra_info.ipm_iteration_count, 0)
    dual.measure()
    certificate = dual.certificate(tol)
    if np.isinf(certificate.objective) and outcome.status not in ("maxTimeLimit", "iterationLimit"):
        raise ValueError(NOT_SEPARABLE)
    return replace(certificate, seconds=outcome.seconds)


def _on_its_bounds(dual: Dual, K: Floats, beta: Floats) -> Floats:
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
