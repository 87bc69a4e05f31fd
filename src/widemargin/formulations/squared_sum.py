"""The loss of Cortes & Vapnik's experiments: C (sum s xi)^2, the square of the weighted sum of slacks.

Its dual is the hinge's, with the bounds 0 <= alpha <= delta s and the penalty delta^2 / (4 C) on a variable
delta: equation (59) with k = 2. The paper prints delta^2 / (2 C) in (26), which is the dual of C / 2 in (25).

The optimum has delta = 2 C sum(s xi), and the slacks shrink as delta grows. So a search over delta finds it,
and each trial is a hinge-loss problem that starts from the last.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import exp, log
from typing import Self

import numpy as np

from widemargin.arrays import Floats
from widemargin.formulations import soft_margin
from widemargin.formulations.examples import Examples
from widemargin.formulations.margins import certified, explaining_divergence, fields_of, warm_started
from widemargin.solvers.kernel import DualProblem, DualSolution, Workspace, solve

LONGEST_STRIDE = log(8)
DAMPING = 0.75
MOST_TRIALS = 300
FIRST_TOL = 0.25
TRIAL_TOL = 1 / 8  # A trial is solved to this share of its imbalance, which is then clear of the noise.
AIM = 7 / 8  # This share of the tolerance leaves room for rounding.


@dataclass(frozen=True, eq=False, kw_only=True)
class SquaredSumSolution(DualSolution):
    """A point of a hinge-loss problem, judged as a point of this loss's problem."""

    C: float
    weights: Floats

    @cached_property
    def delta(self) -> Floats:
        return self.problem.machines.reduce(np.abs(self.beta) / self.weights, np.maximum)

    @cached_property
    def balance(self) -> tuple[Floats, Floats]:
        """The delta that the slacks ask for, and how far they would have to shift to ask for `delta`."""
        machines = self.problem.machines
        pressed = self.weights * (
            np.abs(self.beta) >= (1 - 1e-6) * machines.repeat(self.delta) * self.weights
        )
        asked = 2 * self.C * machines.reduce(pressed * self._slacks)
        return asked, np.abs(asked - self.delta) / (2 * self.C * machines.reduce(pressed))

    @cached_property
    def violation(self) -> Floats:
        return np.maximum(self.pair_violation, self.balance[1])

    @cached_property
    def dual_objective(self) -> Floats:
        total = self.problem.machines.reduce(np.abs(self.beta))
        return total - self.squared_norm / 2 - self.delta**2 / (4 * self.C)

    @cached_property
    def primal_objective(self) -> Floats:
        return self.squared_norm / 2 + self.C * self.problem.machines.reduce(self.weights * self._slacks) ** 2

    @property
    def room(self) -> Floats:
        return np.full(len(self.steps), np.inf)  # The bounds grow with delta.

    def scaled(self, factors: Floats, intercept: Floats) -> Self:
        problem, each = self.problem, self.problem.machines.repeat(factors)
        wider = replace(problem, low=problem.low * each, high=problem.high * each)
        return replace(DualSolution.scaled(self, factors, intercept), problem=wider)

    @property
    def _slacks(self) -> Floats:
        return np.maximum(self.problem.linear * self.residuals, 0.0)


def pose(examples: Examples, C: float, delta: Floats) -> DualProblem:
    """Pose the problem that is left when each machine's delta is fixed."""
    return replace(
        soft_margin.hinge(examples, examples.machines.repeat(delta)), constant=-(delta**2) / (4 * C)
    )


def train(
    examples: Examples,
    C: float,
    workspace: Workspace,
    tol: float,
    previous: DualSolution | None = None,
    certify: bool = True,
) -> DualSolution:
    """Search for delta, starting from the solution at a `previous` C if there is one."""
    if np.isinf(C):
        return soft_margin.train(soft_margin.hinge, examples, C, workspace, tol, previous, certify)
    bounds = (
        previous.delta if isinstance(previous, SquaredSumSolution) else _first_delta(examples, C, workspace)
    )
    searches, tols = [_SecantSearch() for _ in bounds], np.full(len(bounds), max(tol, FIRST_TOL))
    bounds, aim = bounds.copy(), AIM * tol
    with explaining_divergence(C):
        for trial in range(MOST_TRIALS):
            problem = warm_started(pose(examples, C, bounds), previous)
            point = solve(problem, workspace, tols, certify=False, resume=trial > 0)
            previous = solution = SquaredSumSolution(**fields_of(point), C=C, weights=examples.weights)
            is_stopped = solution.steps >= (workspace.max_steps or np.inf)
            (asked, imbalance), solved_to = solution.balance, tols
            is_off = (solution.delta > 0) & (imbalance > aim) & ~is_stopped
            tols = np.where(is_off, np.maximum(tol, TRIAL_TOL * imbalance), tol)
            for m in np.flatnonzero(is_off & (np.minimum(solved_to, solution.pair_violation) <= tols)):
                bounds[m] = searches[m].next(solution.delta[m], asked[m])
            is_last = trial == MOST_TRIALS - 1
            if is_last or not (is_off.any() or (solved_to > tol).any()):
                solution = certified(solution, workspace, tol) if certify else solution
                is_unbalanced = (solution.balance[1] + solution.rounding > tol) & (solution.rounding < tol)
                if is_last or not (is_unbalanced & ~is_stopped).any():
                    break
                aim /= 2
    return solution


def _first_delta(examples: Examples, C: float, workspace: Workspace) -> Floats:
    """Return a typical size for a coefficient, or the largest delta that can be optimal if that is less."""
    machines = examples.machines
    diagonal = np.abs(workspace.kernel.matrix(workspace.X, centre=True).diagonal())[examples.rows]
    with np.errstate(divide="ignore", over="ignore"):
        typical = (
            4 * machines.lengths / (machines.reduce(examples.weights, np.maximum) * machines.reduce(diagonal))
        )
    return np.minimum(2 * C * machines.reduce(examples.weights), typical)


class _SecantSearch:
    """Secant steps on log(delta). It keeps no bracket, because each trial is solved only roughly."""

    def __init__(self) -> None:
        self.last: tuple[float, float] | None = None
        self.reach = self.longest = LONGEST_STRIDE

    def next(self, delta: float, asked: float) -> float:
        # The excess falls at least as fast as log(delta) rises.
        here, excess, slope = log(delta), log(max(asked / delta, 1e-3)), 2.0
        if self.last and here != self.last[0]:
            there, earlier = self.last
            slope = max((earlier - excess) / (here - there), 1.0)
            # After passing the root, stay within half of that stride. On the way to it, lengthen the stride.
            # Where the excess is nearly a step, those two can make a cycle, which the shrinking limit breaks.
            self.longest *= DAMPING if excess * earlier < 0 else 1.0
            self.reach = min(abs(here - there) * (0.5 if excess * earlier < 0 else 4.0), self.longest)
        self.last = here, excess
        return exp(here + min(max(excess / slope, -self.reach), self.reach))
