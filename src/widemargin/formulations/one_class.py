"""The one-class machine of Schölkopf et al. (2001), scaled as in LIBSVM. With s the weights:

    minimise    w.w / 2 + nu sum(s) b + sum s max(-f(x), 0),    where f(x) = w.x + b.

Its dual minimises w.w / 2 over 0 <= beta <= s with sum(beta) = nu sum(s).
"""

import numpy as np

from widemargin.arrays import Floats, Indices
from widemargin.solvers.kernel import DualProblem, DualSolution, Machines, Workspace, solve


def one_class(rows: Indices, weights: Floats, nu: float, order: Indices) -> DualProblem:
    """Pose the dual, with a start that fills the variables in this `order`."""
    zeros, start = np.zeros((2, len(rows)))
    start[order] = filled(weights[order], nu * weights.sum())
    return DualProblem(rows, zeros, zeros, weights, zeros, start, Machines([len(rows)]))


def filled(limits: Floats, total: float) -> Floats:
    """Return values that sum to `total`, of which the first are at their limits and the last are zero."""
    return np.clip(total - (limits.cumsum() - limits), 0.0, limits)


def train(weights: Floats, nu: float, workspace: Workspace, tol: float) -> DualSolution:
    """Solve for the rows of the workspace's data whose weights are above zero."""
    rows = np.flatnonzero(weights)
    return solve(one_class(rows, weights[rows], nu, np.arange(len(rows))), workspace, tol)
