"""What a fitted classifier would answer on each training sample, had it not been trained on that sample.

Leaving out a sample that is no support vector changes nothing, so beyond the margin the machine's own output
is the answer. The samples inside or near the margin are left out a fold at a time. Those machines differ
little from the whole one, so they are solved on these samples alone, from its solution, on shared rows.
"""

import numpy as np

from widemargin.arrays import Floats, Indices
from widemargin.solvers.kernel import DualProblem, DualSolution, Machines, Workspace, solve
from widemargin.solvers.kernel.state import Variables
from widemargin.solvers.kernel.subproblem import Subproblem

REACH = 0.5  # A sample may become a support vector of a fold if its margin is within this much of 1.
MOST_NEAR = 3  # Of such samples, only the nearest are taken: this many times the support vectors in all.
ENOUGH_VECTORS = 750  # So many held-out support vectors of each class settle a sigmoid.
SMALL_PROBLEM = 1024  # With so few variables, it costs little to take them all.
TOL = 0.1  # Outputs vary far more than this from one draw of the folds to another.
LARGEST_BLOCK = 2048  # With more samples near a margin, decomposition is the faster.


def held_out_outputs(
    solution: DualSolution, folds: Indices, workspace: Workspace, precision: str = "float64"
) -> Floats:
    """Return an output, or NaN, for each variable of a classifier. `folds` has each sample's fold."""
    whole, outputs = solution.problem, solution.problem.linear - solution.residuals
    by_machine = [_near_margin(solution, outputs, whole.machines[m]) for m in range(len(whole.machines))]
    near, lengths, n_folds = np.concatenate(by_machine), np.array([*map(len, by_machine)]), folds.max() + 1
    if len(lengths) == 1:  # The folds that two parameters do not need are skipped.
        fewest = min(np.count_nonzero(solution.beta > 0), np.count_nonzero(solution.beta < 0))
        n_folds = min(n_folds, n_folds * ENOUGH_VECTORS // (fewest + 1) + 1)
        outputs[folds[whole.rows] >= n_folds] = np.nan
    machines, own = Machines(np.tile(lengths, n_folds)), np.tile(near, n_folds)
    is_held, beta = folds[whole.rows[own]] == np.arange(n_folds).repeat(len(near)), solution.beta[own]
    # The variables are the changes to beta, so the start needs only the kernel rows of those left out. One
    # that is held where beta is zero takes no part in the fit, but the solver still keeps its output.
    low, high = (np.where(is_held, 0.0, each[own]) - beta for each in (whole.low, whole.high))
    start = _balanced(np.where(is_held, 0.0, beta), machines) - beta
    gradient = (whole.linear - solution.outputs - whole.ridge * solution.beta)[own]
    gradient[is_held] = whole.linear[own[is_held]]  # This only tells the solver the outputs' scale.
    problem = DualProblem(
        whole.rows[own], gradient, low, high, whole.ridge[own], start, machines, whole.groups
    )
    if lengths.max() <= min(LARGEST_BLOCK, (workspace.cache_bytes / 16) ** 0.5):
        change = _solved_in_blocks(problem, n_folds, workspace, precision)
    else:
        change = solve(problem, workspace, TOL, certify=False)
    refitted = solution.outputs[own] + change.outputs + machines.repeat(change.intercept)
    outputs[own[is_held]] = refitted[is_held]
    return outputs


def _near_margin(solution: DualSolution, outputs: Floats, own: slice) -> Indices:
    """Return one machine's support vectors, and the other variables that are likeliest to become such."""
    if len(outputs) <= SMALL_PROBLEM:
        return np.arange(own.start, own.stop)
    is_support = solution.beta[own] != 0
    margins = np.where(is_support, -np.inf, solution.problem.linear[own] * outputs[own])
    most = min(MOST_NEAR * int(is_support.sum()), len(margins) - 1)
    return own.start + np.flatnonzero(margins <= min(1 + REACH, np.partition(margins, most)[most]))


def _balanced(beta: Floats, machines: Machines) -> Floats:
    """Take each machine's sum to zero by emptying the first variables of its heavier class."""
    excess = machines.repeat(machines.reduce(beta))
    sizes = np.where(beta * excess > 0, np.abs(beta), 0.0)
    before = sizes.cumsum() - sizes
    before -= machines.repeat(before[machines.edges[:-1]])
    return beta - np.sign(excess) * np.clip(np.abs(excess) - before, 0.0, sizes)


def _solved_in_blocks(
    problem: DualProblem, n_folds: int, workspace: Workspace, precision: str
) -> DualSolution:
    """Solve each machine's folds as single working sets, on one kernel block.

    Each pair of classes has its own samples near the margin, so whole kernel rows would be mostly unused.
    """
    machines, beta, outputs = problem.machines, problem.start.copy(), np.empty(len(problem.start))
    K, count = workspace.kernel.matrix(workspace.X, None, precision, centre=True), len(machines) // n_folds
    steps, max_steps = np.zeros(len(machines), np.int64), workspace.max_steps or np.iinfo(np.int64).max

    def solve_folds(first: int) -> None:
        rows = problem.rows[machines[first]]
        block = K.block(rows, rows)
        sizes = np.abs(block.diagonal(), dtype=np.float64)
        sizes[sizes == 0] = sizes.mean() or 1.0
        for machine in range(first, len(machines), count):
            own = machines[machine]
            linear, ridge = problem.linear[own], problem.ridge[own]
            gradient = linear - block @ beta[own].astype(block.dtype) - ridge * beta[own]
            variables = Variables(ridge, sizes, problem.low[own], problem.high[own], beta[own], gradient)
            steps[machine] = Subproblem(block, variables).solve(TOL, 0, max_steps, scale=1.0)
            outputs[own] = linear - gradient - ridge * beta[own]

    workspace.team.map(solve_folds, range(count))
    return DualSolution(problem, beta, outputs, np.zeros(len(beta)), steps, np.empty((0, len(machines))))
