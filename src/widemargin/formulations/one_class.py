"""The one-class machine of Schölkopf et al. (2001), scaled as in LIBSVM. With s the weights:

    minimise    w.w / 2 + nu sum(s) b + sum s max(-f(x), 0),    where f(x) = w.x + b.

Its dual minimises w.w / 2 over 0 <= beta <= s with sum(beta) = nu sum(s).
"""

from dataclasses import replace

import numpy as np

from widemargin.arrays import Floats, Indices
from widemargin.kernels import expand
from widemargin.solvers.kernel import DualProblem, DualSolution, Machines, Workspace, solve

# The start is guessed from kernel rows, which number this share of the support vectors, within these limits.
PROBES_SHARE, FEWEST_PROBES, MOST_PROBES = 1 / 8, 32, 256
CLEARANCE = 1e-3  # The boundary moves out by no more than this share of an output.


def train(weights: Floats, nu: float, workspace: Workspace, tol: float) -> DualSolution:
    """Solve for the rows of the workspace's data whose weights are above zero."""
    rows = np.flatnonzero(weights)
    zeros, limits = np.zeros(len(rows)), weights[rows]
    order, start = _loneliest_first(rows, nu, workspace), np.empty(len(rows))
    start[order] = np.clip(nu * limits.sum() - (limits[order].cumsum() - limits[order]), 0.0, limits[order])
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


def _loneliest_first(rows: Indices, nu: float, workspace: Workspace) -> Indices:
    """Order the variables by a rough density, since the support vectors lie where it is low."""
    count = min(int(nu * len(rows) * PROBES_SHARE), MOST_PROBES)
    if count < FEWEST_PROBES:
        return np.arange(len(rows))
    probes = np.zeros((1, len(rows)))
    probes[0, np.linspace(0, len(rows) - 1, count).astype(int)] = 1.0
    return np.argsort(
        expand(workspace.kernel.matrix(workspace.X, rows), probes, workspace.team)[0], kind="stable"
    )
