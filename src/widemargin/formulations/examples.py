"""The training data of two-class kernel machines."""

from typing import NamedTuple

import numpy as np

from widemargin.arrays import Floats, Indices
from widemargin.solvers.kernel import DualProblem, Machines


class Examples(NamedTuple):
    """Each machine's rows of the data, with labels of +1 or -1 and positive weights, laid end to end."""

    rows: Indices
    signs: Floats
    weights: Floats
    machines: Machines
    groups: Indices | None = None

    def dual(self, upper: Floats, ridge: Floats) -> DualProblem:
        """Pose a classifier's dual in beta = y * alpha, with 0 <= alpha <= upper and sum(beta) = 0."""
        limits, start = self.signs * upper, np.zeros(len(upper))
        low, high = np.minimum(limits, 0.0), np.maximum(limits, 0.0)
        return DualProblem(self.rows, self.signs, low, high, ridge, start, self.machines, self.groups)
