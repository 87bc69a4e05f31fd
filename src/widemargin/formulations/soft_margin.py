"""The classifiers whose loss is a sum over the samples.

With s the weights and xi the slacks, the primal minimises w.w / 2 + loss, and the dual maximises
sum(alpha) - w.w / 2 - penalty. Equation numbers are Cortes & Vapnik's.

    name             loss              penalty                  bounds
    hinge            C sum s xi        0                        0 <= alpha <= C s    appendix A.2
    squared_hinge    C sum s xi^2      sum alpha^2 / (4 C s)    0 <= alpha           (67)
    either, C = inf  no slack allowed  0                        0 <= alpha           (15) to (18)
"""

from collections.abc import Callable

import numpy as np

from widemargin.arrays import Floats
from widemargin.formulations.examples import Examples
from widemargin.formulations.margins import certified, explaining_divergence, warm_started
from widemargin.solvers.kernel import DualProblem, DualSolution, Workspace, solve


def hinge(examples: Examples, C: Floats | float) -> DualProblem:
    return examples.dual(upper=C * examples.weights, ridge=np.zeros(len(examples.rows)))


def squared_hinge(examples: Examples, C: float) -> DualProblem:
    return examples.dual(upper=np.full(len(examples.rows), np.inf), ridge=0.5 / C / examples.weights)


def train(
    pose: Callable[[Examples, float], DualProblem],
    examples: Examples,
    C: float,
    workspace: Workspace,
    tol: float,
    previous: DualSolution | None = None,
    certify: bool = True,
) -> DualSolution:
    """Solve the problem that `pose` gives, starting from the solution at a `previous` C if there is one."""
    with explaining_divergence(C):
        solution = solve(warm_started(pose(examples, C), previous), workspace, tol, certify=False)
        return certified(solution, workspace, tol) if certify else solution
