"""Many machines' duals, laid out on one kernel matrix whose samples are sorted by group."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.solvers.kernel.dual import Dual
from widemargin.solvers.kernel.problem import Problem


class Layout:
    """A machine spans whole groups, and its outputs are a stretch of one flat array.

    order      the row of the data at each position; `position` is its inverse
    edges      group g has the positions from edges[g] to edges[g + 1]
    columns    each machine's positions
    offsets    [g, m] is where machine m's outputs on group g begin in `outputs`, or -1
    """

    def __init__(self, groups: Indices, problems: Sequence[Problem]) -> None:
        unused, *counts = np.bincount(groups + 1)
        self.problems = problems
        self.order = np.argsort(groups, kind="stable")[unused:]
        self.position = np.zeros(len(groups), np.int64)
        self.position[self.order] = np.arange(len(self.order))
        self.edges = np.cumsum([0, *counts])

        spans = np.array([np.bincount(groups[each.rows], minlength=len(counts)) > 0 for each in problems])
        members = np.split(np.arange(len(self.order)), self.edges[1:-1])
        self.columns = [np.concatenate([members[g] for g in span.nonzero()[0]]) for span in spans]
        widths = spans * np.array(counts)
        ends = widths.cumsum().reshape(widths.shape)
        self.offsets = np.where(spans, ends - widths, -1).T.copy()
        self.outputs = np.zeros(ends[-1, -1])

    def duals(self, diagonal: Floats, loss: str) -> list[Dual]:
        """Each problem's dual at zero. The samples of its groups that it does not train on have no weight."""
        duals, start, place_of = [], 0, np.empty_like(self.position)
        for problem, columns in zip(self.problems, self.columns, strict=True):
            signs, weights = np.ones(len(columns)), np.zeros(len(columns))
            place_of[self.order[columns]] = np.arange(len(columns))
            places = place_of[problem.rows]
            signs[places], weights[places] = problem.signs, problem.weights
            duals.append(
                Dual(signs, weights, diagonal[columns], self.outputs[start : start + len(columns)], loss)
            )
            start += len(columns)
        return duals

    def coefficients(self, duals: Sequence[Dual]) -> Matrix:
        """A sparse matrix of machines x rows of the data."""
        supports = [dual.beta.nonzero()[0] for dual in duals]
        values = np.concatenate([dual.beta[support] for dual, support in zip(duals, supports, strict=True)])
        places = np.concatenate([each[support] for each, support in zip(self.columns, supports, strict=True)])
        starts = np.cumsum([0, *map(len, supports)])
        return sparse.csr_array((values, self.order[places], starts), shape=(len(duals), len(self.position)))
