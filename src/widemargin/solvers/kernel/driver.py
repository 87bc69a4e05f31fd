"""The solver's entry: optimise in the cheapest precision that will do, and then verify in float64.

Kernel rows are float32 where they can be. If their noise leaves no room for the tolerance, the outputs are
summed anew in float64, and float32 rows carry only the small changes from there. If that fails too, all the
work goes on in float64.
"""

from contextlib import suppress

import numpy as np

from widemargin.arrays import Floats, Mask
from widemargin.solvers.kernel.problem import DualProblem
from widemargin.solvers.kernel.solution import DualSolution
from widemargin.solvers.kernel.stopping import OutgrewFloat32Error
from widemargin.solvers.kernel.verification import verify
from widemargin.solvers.kernel.workspace import Workspace

FLOAT32_ATTEMPTS = 4  # The outputs are summed anew at most this often before float32 is given up.
VERIFICATIONS = 4  # The last of these follows steps in float64.
MOST_NOISE = 0.25  # This share of the tolerance may go to float32's noise.


def solve(
    problem: DualProblem,
    workspace: Workspace,
    tol: Floats | float = 1e-3,
    certify: bool = True,
    resume: bool = False,
) -> DualSolution:
    """Solve a dual problem.

    Parameters
    ----------
    problem : DualProblem
        The problem, of one machine or many.
    workspace : Workspace
        The kernel, the data, and the resources to use.
    tol : float or array of shape (n_machines,), default=1e-3
        The largest violation of the optimality conditions to accept, in the units of the linear term.
    certify : bool, default=True
        Verify the answer in float64. Without this, its violation and objectives are only close estimates,
        which is enough for a fold of a search or for a step towards another problem.
    resume : bool, default=False
        Carry on the steps and the history of the workspace's last solve. If the problem is the same, carry on
        from its point too.

    Returns
    -------
    DualSolution
        The point reached. Its `meets(tol)` is false for machines that rounding or the step limit stopped.

    Raises
    ------
    DivergenceError
        If the problem has no maximum, or its coefficients are too large for float64.

    Examples
    --------
    A one-class machine has no linear term, and coefficients that sum to nu times the number of samples.

    >>> from widemargin.kernels import Kernel
    >>> from widemargin.solvers.kernel import Machines
    >>> X, zeros = np.array([[0.0], [1.0], [2.0]]), np.zeros(3)
    >>> problem = DualProblem(np.arange(3), zeros, zeros, np.ones(3), zeros, np.full(3, 0.5), Machines([3]))
    >>> solution = solve(problem, Workspace(Kernel("rbf", gamma=0.1), X), tol=1e-9)
    >>> solution.beta.round(3), solution.meets(1e-9)
    (array([0.75, 0.  , 0.75]), array([ True]))
    """
    tols = np.full(len(problem.machines), tol, np.float64)
    optimiser = workspace._optimiser_for(problem, tols.min())
    state, entries = optimiser.state, optimiser.layout.entries
    if not resume:
        state.steps[:], state.history = 0, []
    if not (resume and state.problem is problem):
        optimiser.move_to(problem)

    unfinished, aims, errors = np.ones(len(tols), bool), tols, np.zeros(len(entries))
    for attempt in range(1, VERIFICATIONS + 1):
        if attempt == VERIFICATIONS and optimiser.is_float32:
            optimiser.switch_to_float64()
        _optimise(workspace, unfinished, aims)
        beta = state.variables.beta
        if certify:
            errors = np.where(
                problem.machines.repeat(unfinished), optimiser.bound.errors(beta)[entries], errors
            )
        steps, history = state.steps.copy(), np.array(state.history)
        solution = DualSolution(problem, beta[entries], state.outputs[entries], errors, steps, history)
        if not certify:
            break
        solution = verify(
            solution, unfinished, tols, optimiser.exact_matrix(), optimiser.bound, workspace.team
        )
        unfinished = ~solution.meets(tols) & (steps < _max_steps(workspace)) & (solution.rounding < tols)
        if not unfinished.any():
            break
        # Go on from the exact outputs, and aim low enough to leave room for the rounding that was found.
        state.outputs[entries], state.exact_beta[entries] = solution.outputs, solution.beta
        aims, errors = np.maximum(tols - 1.5 * solution.rounding, tols / 16), solution.errors
    return solution


def _optimise(workspace: Workspace, machines: Mask, tols: Floats) -> None:
    """Run the decomposition on these machines until noise no longer stands between them and `tols`."""
    optimiser = workspace.optimiser

    def run(some: Mask) -> None:
        optimiser.decomposition.run(np.flatnonzero(some), tols, _max_steps(workspace), workspace.progress)

    if optimiser.is_float32:
        with suppress(OutgrewFloat32Error), np.errstate(over="ignore", invalid="ignore"):
            noisy = machines
            for _ in range(FLOAT32_ATTEMPTS):
                run(noisy)
                noisy = noisy & (optimiser.state.noise(np.float32) > MOST_NOISE * tols)
                if not noisy.any():
                    return
                optimiser.refresh(noisy)
        optimiser.switch_to_float64()
    run(machines)


def _max_steps(workspace: Workspace) -> int:
    return workspace.max_steps or np.iinfo(np.int64).max
