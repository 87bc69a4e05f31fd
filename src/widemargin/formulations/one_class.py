"""The one-class machine of Schölkopf et al. (2001), scaled as in LIBSVM. With s the weights:

    minimise    w.w / 2 + nu sum(s) b + sum s max(-f(x), 0),    where f(x) = w.x + b.

Its dual minimises w.w / 2 over 0 <= beta <= s with sum(beta) = nu sum(s).
"""

from dataclasses import replace

import numpy as np

from widemargin.arrays import Floats
from widemargin.solvers.kernel import DualProblem, DualSolution, Machines, Workspace, solve

CLEARANCE = 1e-3  # The boundary moves out by no more than this share of an output.


def train(weights: Floats, nu: float, workspace: Workspace, tol: float) -> DualSolution:
    """Solve for the rows of the workspace's data whose weights are above zero."""
    rows = np.flatnonzero(weights)
    zeros, limits = np.zeros(len(rows)), weights[rows]
    start = np.clip(nu * limits.sum() - (limits.cumsum() - limits), 0.0, limits)
    solution = solve(
        DualProblem(rows, zeros, zeros, limits, zeros, start, Machines([len(rows)])), workspace, tol
    )
    # The samples on the boundary have f = 0 to within the tolerance. So that rounding does not decide their
    # side, b is taken just large enough for all to lie inside. Then at most a share nu lies outside.
    inside = solution.outputs[solution.beta < limits]
    if not len(inside):
        return solution
    intercept = min(tol / 4, CLEARANCE * np.abs(inside).min()) - inside.min()
    return replace(solution, fixed_intercept=np.maximum(solution.intercept, intercept))
