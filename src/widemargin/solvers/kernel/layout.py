"""Where a problem's variables lie in the solver's arrays."""

import numpy as np

from widemargin.arrays import Floats, Indices, Mask
from widemargin.solvers.kernel.problem import DualProblem, Machines


class Layout:
    """Samples are sorted by group, and a machine has an entry for every sample of each group that it spans.

    A stretch of a kernel row can then be added to a stretch of a machine's outputs. A machine with two
    variables on one sample spans that group twice. An entry that is no variable stays at zero.

    order        The row of the data at each position of the kernel matrix.
    position     The inverse of `order`, with -1 for the rows that no machine uses.
    edges        Group g has the positions from edges[g] to edges[g + 1].
    spans        Each machine's groups.
    machines     Each machine's entries.
    positions    Each entry's position in the kernel matrix.
    entries      Each variable's entry.
    n_copies     How often a machine spans each of its groups.
    twins        The entries of a group's later copies, and those of its first that have the same outputs.
    """

    def __init__(self, problem: DualProblem, n_samples: int) -> None:
        self.rows = rows = problem.rows
        groups = np.full(n_samples, -1)
        groups[rows] = 0 if problem.groups is None else problem.groups[rows]
        unused, *counts = np.bincount(groups + 1)
        self.order = np.argsort(groups, kind="stable")[unused:]
        self.position = np.full(n_samples, -1)
        self.position[self.order] = np.arange(len(self.order))
        self.edges = np.cumsum([0, *counts])

        machines, own = problem.machines, groups[rows]
        owners = machines.repeat(np.arange(len(machines)))
        copies = _occurrences(owners * n_samples + rows)
        self.n_copies = n_copies = copies.max() + 1
        ends = [machines.reduce(own, np.minimum), machines.reduce(own, np.maximum)]
        self.spans = np.column_stack(ends[: len(counts)]).repeat(n_copies, axis=1)
        widths = np.diff(self.edges)[self.spans]
        self.machines = Machines(widths.sum(axis=1))
        shifts = self.edges[self.spans] - offsets_of(widths)
        self.positions = np.arange(widths.sum()) + np.repeat(shifts.ravel(), widths.ravel())
        span = (own > machines.repeat(ends[0])) * n_copies + copies
        self.entries = self.position[rows] - shifts[owners, span]
        self.twins = self.entries[:0], self.entries[:0]
        if n_copies > 1:
            lags = np.repeat(widths * (np.arange(widths.shape[1]) % n_copies), widths.ravel())
            later = np.flatnonzero(lags)
            self.twins = later, later - lags[later]
        if not np.array_equal(self.positions[self.entries], self.position[rows]):
            raise ValueError("With `groups`, each machine takes its samples from two groups.")

    def place(self, values: Floats) -> Floats:
        """Return the variables' values by entry."""
        placed = np.zeros(len(self.positions))
        placed[self.entries] = values
        return placed

    def with_twins(self, marks: Mask) -> Mask:
        """Mark also the variables that share a machine and a sample with the marked ones."""
        if self.n_copies == 1:
            return marks
        (later, first), placed = self.twins, self.place(marks) > 0
        placed[first[placed[later]]] = True
        placed[later] = placed[first]
        return placed[self.entries]


def offsets_of(widths: Indices) -> Indices:
    """Return where each stretch begins, if they are laid end to end."""
    return widths.cumsum().reshape(widths.shape) - widths


def _occurrences(keys: Indices) -> Indices:
    """Count how often each key has come before."""
    counts = np.zeros(len(keys), np.int64)
    if not (keys[1:] > keys[:-1]).all():
        order = np.argsort(keys, kind="stable")
        counts[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return counts
