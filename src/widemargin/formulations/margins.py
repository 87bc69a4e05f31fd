"""What the classifiers' formulations share. All use that a multiple of a solution still sums to zero."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from typing import Any, TypeVar

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices
from widemargin.errors import NotSeparableError
from widemargin.solvers.kernel import DivergenceError, DualProblem, DualSolution, Workspace, solve

Solution = TypeVar("Solution", bound=DualSolution)

NOT_SEPARABLE = "The classes are not separable by this kernel, so no hard margin exists; use a finite C."
LARGE_GAP = 2  # A relative duality gap of this many times the tolerance is worth some more steps.


@contextmanager
def explaining_divergence(C: float) -> Iterator[None]:
    """Say what it means for a classifier that its coefficients grew without bound."""
    try:
        yield
    except DivergenceError:
        if np.isinf(C):
            raise NotSeparableError(NOT_SEPARABLE) from None
        raise ValueError(
            f"C={C:g} times the kernel's values is more than float64 can resolve where classes overlap. "
            "Scale the features, or lower C."
        ) from None


def fields_of(point: DualSolution) -> dict[str, Any]:
    """Return what a subclass of `DualSolution` is built from."""
    return {field.name: getattr(point, field.name) for field in fields(DualSolution)}


def warm_started(problem: DualProblem, previous: DualSolution | None) -> DualProblem:
    """Start `problem` from a multiple of the solution under other bounds, which costs no kernel rows.

    Coefficients that pressed on their old bounds grow towards the new ones, as long as the objective rises.
    """
    if previous is None:
        return problem
    machines, beta = problem.machines, previous.beta
    at_bound = (beta != 0) & ((beta <= previous.problem.low) | (beta >= previous.problem.high))
    room = replace(DualSolution(**fields_of(previous)), problem=problem).room
    with np.errstate(divide="ignore", invalid="ignore"):
        best = machines.reduce(problem.linear * beta) / np.maximum(previous.squared_norm, 0.0)
    factors = np.minimum(room, np.maximum(best, 1.0))
    must_move = machines.reduce(at_bound, np.logical_or) | (room < 1)
    factors = np.where(must_move & np.isfinite(factors), factors, 1.0)
    start = np.clip(beta * machines.repeat(factors), problem.low, problem.high)
    stays_at_bound = at_bound & machines.repeat(factors == room)
    return replace(
        problem, start=np.where(stays_at_bound, np.where(beta > 0, problem.high, problem.low), start)
    )


def certified(solution: Solution, workspace: Workspace, tol: float) -> Solution:
    """Verify the workspace's last solution, and stretch the machines that gain by it.

    Stretching doubles the violation at the most, so the machines that need it first go on to half of `tol`.
    """
    gap = solution.primal_objective - solution.dual_objective
    is_wanted = gap > LARGE_GAP * tol * np.abs(solution.dual_objective)
    if is_wanted.any():
        is_wanted &= _stretch(solution)[0] > 1
    final = solve(solution.problem, workspace, np.where(is_wanted, tol / 2, tol), resume=True)
    return stretched(replace(solution, **fields_of(final)), tol)


def stretched(solution: Solution, tol: float) -> Solution:
    """Scale up each machine that separates its classes until no slack is left, if that makes it better.

    At a large C, margins of 0.9995 cost far more than the slightly longer w that removes them. For a hard
    margin they are not allowed at all.
    """
    factors, intercept = _stretch(solution)
    if not (factors > 1).any():
        return solution
    candidate = solution.scaled(factors, intercept)
    is_better = (factors > 1) & (candidate.primal_objective < solution.primal_objective)
    is_better &= candidate.meets(tol) | ~solution.meets(tol) | np.isinf(solution.primal_objective)
    if is_better.all():
        return candidate
    return solution.scaled(
        np.where(is_better, factors, 1.0), np.where(is_better, intercept, solution.intercept)
    )


def _stretch(solution: DualSolution) -> tuple[Floats, Floats]:
    """Return the factor and the intercept that make every margin 1 or more. The factor is 1 if none does."""
    problem, (lowest, highest) = solution.problem, np.empty((2, len(solution.steps)))
    _class_extremes(
        problem.machines.edges, problem.linear, solution.outputs, solution.errors, lowest, highest
    )
    margin = (lowest - highest) / 2 - 1e-14 * (np.abs(lowest) + np.abs(highest))
    factors = np.divide(1, margin, np.ones(len(margin)), where=(margin > 0) & (margin < 1))
    factors[factors * (1 + 1e-15) > solution.room] = 1.0
    return factors, -factors * (lowest + highest) / 2


@njit(cache=True, nogil=True)
def _class_extremes(
    edges: Indices, signs: Floats, outputs: Floats, errors: Floats, lowest: Floats, highest: Floats
) -> None:
    """Find each machine's lowest output on a positive sample and highest on a negative, at their worst."""
    for m in range(len(lowest)):
        low, high = np.inf, -np.inf
        for i in range(np.uint64(edges[m]), np.uint64(edges[m + 1])):
            low = min(low, outputs[i] - errors[i] if signs[i] > 0 else np.inf)
            high = max(high, outputs[i] + errors[i] if signs[i] < 0 else -np.inf)
        lowest[m], highest[m] = low, high
