"""How far float32 kernel rows have moved the machines' outputs.

A bound from the worst case of every product is thousands of times too large to be of use, so the error is
measured instead, where it matters: at support vectors, from the smallest to the largest of each group.
"""

import numpy as np

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.kernels import Kernel, expand
from widemargin.kernels.expansion import even_slices
from widemargin.solvers.kernel.layout import Layout
from widemargin.threads import Team

MOST_PROBES, FEWEST_PROBES = 64, 8  # in a group
GROUPS_AT_ONCE = 16  # each of their machines is summed at all of their probes
SAFETY = 4  # a violation is the difference of two outputs, and unseen errors may be twice those seen


def rounding_bounds(
    kernel: Kernel,
    X: Matrix,
    layout: Layout,
    coefficients: Matrix,
    outputs: Floats,
    magnitudes: Floats,
    team: Team,
) -> Floats:
    """For each machine, how much rounding may have hidden of its KKT violation."""
    rows = np.flatnonzero(np.bincount(coefficients.indices))
    probes, groups = _probes(layout, rows, magnitudes)
    K, coefficients = kernel.matrix(X, X[layout.order[probes]], rows=rows, centre=True), coefficients[:, rows]
    errors = np.zeros(len(layout.spans))
    for part in even_slices(len(layout.edges) - 1, GROUPS_AT_ONCE):
        columns = np.flatnonzero((part.start <= groups) & (groups < part.stop))
        machines = np.flatnonzero(((part.start <= layout.spans) & (layout.spans < part.stop)).any(axis=1))
        exact = expand(K, coefficients[machines], team, columns)
        m, side, j = np.nonzero(layout.spans[machines, :, None] == groups[columns])
        entries = layout.offsets[machines[m], side] + (probes - layout.edges[groups])[columns[j]]
        np.maximum.at(errors, machines[m], np.abs(exact[m, j] - outputs[entries]))
    return SAFETY * errors


def _probes(layout: Layout, rows: Indices, magnitudes: Floats) -> tuple[Indices, Indices]:
    """The positions of some of these support vectors, and their groups."""
    support, chosen = np.sort(layout.position[rows]), []
    for members in np.split(support, np.searchsorted(support, layout.edges[1:-1])):
        count = min(max(len(members) // 16, FEWEST_PROBES), MOST_PROBES, len(members))
        ranks = np.linspace(len(members) - 1, 0, count).astype(np.intp)
        chosen.append(members[np.argsort(magnitudes[members])[ranks]])
    return np.concatenate(chosen), np.repeat(np.arange(len(chosen)), [len(each) for each in chosen])
