"""Support vector regression, with s the weights:

    minimise    w.w / 2 + C sum s max(|y - f(x)| - epsilon, 0).

Each sample has two variables. One pulls f up to y - epsilon, and the other pulls it down to y + epsilon.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Self

import numpy as np

from widemargin.arrays import Floats, Indices
from widemargin.formulations.margins import warm_started
from widemargin.solvers.kernel import DivergenceError, DualProblem, DualSolution, Machines, Workspace, solve


class Tubes(NamedTuple):
    """The variables of some regression machines, laid end to end. A sign of +1 pulls up, and -1 down."""

    rows: Indices
    signs: Floats
    targets: Floats
    weights: Floats
    machines: Machines

    @classmethod
    def of(cls, y: Floats, weightings: list[Floats]) -> Self:
        """Make a machine for each array of weights, of the rows whose weights are above zero."""
        samples = [np.flatnonzero(weights) for weights in weightings]
        rows = np.concatenate([np.tile(own, 2) for own in samples])
        signs = np.concatenate([np.repeat([1.0, -1.0], len(own)) for own in samples])
        weights = np.concatenate([np.tile(each[each > 0], 2) for each in weightings])
        return cls(rows, signs, y[rows], weights, Machines([2 * len(own) for own in samples]))


def epsilon_insensitive(tubes: Tubes, C: float, epsilon: Floats | float) -> DualProblem:
    limits, zeros = tubes.signs * C * tubes.weights, np.zeros(len(tubes.rows))
    low, high = np.minimum(limits, 0.0), np.maximum(limits, 0.0)
    linear = tubes.targets - tubes.signs * epsilon
    return DualProblem(tubes.rows, linear, low, high, zeros, zeros, tubes.machines)


def train(
    tubes: Tubes,
    C: float,
    epsilon: float,
    workspace: Workspace,
    tol: float,
    previous: DualSolution | None = None,
    certify: bool = True,
) -> DualSolution:
    """Solve, starting from the solution at a `previous` C or epsilon if there is one."""
    with explaining_divergence(C):
        return solve(warm_started(epsilon_insensitive(tubes, C, epsilon), previous), workspace, tol, certify)


@contextmanager
def explaining_divergence(C: float) -> Iterator[None]:
    """Say what it means for a regression that its coefficients grew without bound."""
    try:
        yield
    except DivergenceError:
        raise ValueError(
            f"No function of this kernel stays within epsilon of every target, and C={C:g} times the "
            "kernel's values is more than float64 can resolve. Scale the features, or lower C."
        ) from None
