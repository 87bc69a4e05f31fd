"""What a fitted classifier would answer on each training sample, had it not been trained on that sample.

Leaving out a sample that is no support vector changes nothing, so beyond the margin the machine's own output
is the answer. The samples inside or near the margin are left out a fold at a time. Those machines differ
little from the whole one, so they are solved on these samples alone, from its solution, on shared rows.
"""

import numpy as np

from widemargin.arrays import Floats, Indices
from widemargin.solvers.kernel import DualProblem, DualSolution, Machines, Workspace, solve

REACH = 0.5  # A sample may become a support vector of a fold if its margin is within this much of 1.
TOL = 0.1  # Outputs vary far more than this from one draw of the folds to another.


def held_out_outputs(solution: DualSolution, folds: Indices, workspace: Workspace) -> Floats:
    """Return an output for each variable of a classifier's `solution`. `folds` has each sample's fold."""
    whole, outputs = solution.problem, solution.problem.linear - solution.residuals
    near = np.flatnonzero((solution.beta != 0) | (whole.linear * outputs < 1 + REACH))
    lengths, n_folds = np.diff(np.searchsorted(near, whole.machines.edges)), folds.max() + 1
    machines, own = Machines(np.tile(lengths[lengths > 0], n_folds)), np.tile(near, n_folds)
    is_held = folds[whole.rows[own]] == np.arange(n_folds).repeat(len(near))
    # A variable that is held at zero takes no part in the fit, but the solver still keeps its output.
    low, high, start = (np.where(is_held, 0.0, each[own]) for each in (whole.low, whole.high, solution.beta))
    start = _balanced(start, machines)
    problem = DualProblem(
        whole.rows[own], whole.linear[own], low, high, whole.ridge[own], start, machines, whole.groups
    )
    refit = solve(problem, workspace, TOL, certify=False)
    outputs[own[is_held]] = (problem.linear - refit.residuals)[is_held]
    return outputs


def _balanced(beta: Floats, machines: Machines) -> Floats:
    """Take each machine's sum to zero by emptying the first variables of its heavier class."""
    excess = machines.repeat(machines.reduce(beta))
    sizes = np.where(beta * excess > 0, np.abs(beta), 0.0)
    before = sizes.cumsum() - sizes
    before -= machines.repeat(before[machines.edges[:-1]])
    return beta - np.sign(excess) * np.clip(np.abs(excess) - before, 0.0, sizes)
