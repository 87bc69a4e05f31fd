"""Many machines' duals, laid out on one kernel matrix whose samples are sorted by group."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.solvers.kernel.duals import Duals
from widemargin.solvers.kernel.problem import Problem


class Layout:
    """A machine has an entry for each sample of the groups that it spans: the only group, or two of many.

    order       the row of the data at each position of the matrix; `position` is its inverse
    edges       group g has the positions from edges[g] to edges[g + 1]
    spans       each machine's groups
    offsets     for each of those, the machine's first entry in it
    positions   each entry's position

    `groups` numbers the rows of the data, with -1 for those that no problem uses.
    """

    def __init__(self, groups: Indices, problems: Sequence[Problem]) -> None:
        unused, *counts = np.bincount(groups + 1)
        self.order = np.argsort(groups, kind="stable")[unused:]
        self.position = np.zeros(len(groups), np.int64)
        self.position[self.order] = np.arange(len(self.order))
        self.edges = np.cumsum([0, *counts])

        rows = np.concatenate([each.rows for each in problems])
        lengths = np.array([len(each.rows) for each in problems])
        own, firsts = groups[rows], offsets_of(lengths)
        ends = [np.minimum.reduceat(own, firsts), np.maximum.reduceat(own, firsts)]
        self.spans = np.column_stack(ends[: len(counts)])
        widths = np.diff(self.edges)[self.spans]
        self.offsets = offsets_of(widths)
        self.starts = np.append(self.offsets[:, 0], widths.sum())
        shifts = self.edges[self.spans] - self.offsets
        self.positions = np.arange(widths.sum()) + np.repeat(shifts.ravel(), widths.ravel())

        # The samples of its groups that a machine does not train on have no weight.
        owners = np.repeat(np.arange(len(problems)), lengths)
        trained = self.position[rows] - shifts[owners, (own > ends[0][owners]).astype(np.intp)]
        self.signs, self.weights = np.ones(len(self.positions)), np.zeros(len(self.positions))
        self.signs[trained] = np.concatenate([each.signs for each in problems])
        self.weights[trained] = np.concatenate([each.weights for each in problems])

    def duals(self, diagonal: Floats, loss: str) -> Duals:
        return Duals(self.starts, self.signs, self.weights, diagonal[self.positions], loss)

    def owners(self, entries: Indices) -> Indices:
        """The machine of each entry."""
        return np.searchsorted(self.starts, entries, side="right") - 1

    def coefficients(self, beta: Floats) -> Matrix:
        """A sparse matrix of machines x rows of the data."""
        support = np.flatnonzero(beta)
        parts = beta[support], self.order[self.positions[support]], np.searchsorted(support, self.starts)
        return sparse.csr_array(parts, shape=(len(self.spans), len(self.position)))


def offsets_of(widths: Indices) -> Indices:
    """Where each stretch begins, if they are laid end to end."""
    return widths.cumsum().reshape(widths.shape) - widths
