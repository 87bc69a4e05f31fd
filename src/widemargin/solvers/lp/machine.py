"""One machine of the LP-SVM: from its samples and settings to coefficients in the units of the data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from widemargin.arrays import Floats
from widemargin.solvers.lp import generation
from widemargin.solvers.lp.designs import Design
from widemargin.solvers.lp.problem import Solution, best_intercept, class_shares
from widemargin.threads import Team

PENALTY_RANGE = 1e-4, 0.1


@dataclass(frozen=True)
class Settings:
    """The costs are `C` times the weights, or follow from `nu`. With neither, nu is chosen."""

    C: float | None
    nu: float | None
    refits_intercept: bool  # The costs of `nu` ignore class weights, so those act through the intercept.
    uses_pyomo: bool
    tol: float
    max_iter: int | None
    report: Callable[[str], None] | None


def solve_machine(
    design: Design, y: Floats, weights: Floats, copies: Floats, settings: Settings, team: Team
) -> Solution:
    """Solve for w or the a_j y_j. `copies` are the sample weights; `weights` include class weights."""
    solution = _solve(design, y, weights, copies, settings, team)
    b = solution.b
    if settings.refits_intercept and not solution.is_zero:
        b = best_intercept(design.scores(solution.a), y, weights, solution.r)
    a, b = design.in_data_units(solution.a, b)
    return replace(solution, a=a, b=b)


def _solve(
    design: Design, y: Floats, weights: Floats, copies: Floats, settings: Settings, team: Team
) -> Solution:
    def generate(costs: Floats, penalty: float | None = None) -> Solution:
        limits: dict[str, Any] = {
            "tol": settings.tol,
            "max_iter": settings.max_iter,
            "report": settings.report,
        }
        return generation.solve(design, y, costs, penalty=penalty, team=team, **limits)

    shares = class_shares(copies, y)
    if settings.C is not None:
        nu, costs = np.nan, settings.C * weights
    elif settings.nu is not None:
        nu, costs = settings.nu, shares / settings.nu
    else:
        # As with a fixed C in an ordinary SVM, the penalty falls in step with the number of samples.
        penalty = np.clip(1 / copies[y > 0].sum() + 1 / copies[y < 0].sum(), *PENALTY_RANGE)
        found = generate(shares, float(penalty))
        if found.is_zero or not settings.uses_pyomo:
            return found
        nu, costs = found.nu, shares / found.nu
    if not settings.uses_pyomo:
        return replace(generate(costs), nu=nu)
    from widemargin.solvers.lp import general  # Pyomo is an extra, and slow to import.

    return replace(general.solve(design, y, costs, settings.tol, settings.max_iter), nu=nu)
