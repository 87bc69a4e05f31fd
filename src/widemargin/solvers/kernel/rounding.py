"""How far float32 kernel rows have moved the machines' outputs.

A bound from the worst case of every product is thousands of times too large to be of use, so the error is
measured instead, where it matters: at support vectors, from the smallest to the largest of each group.
"""

import numpy as np

from widemargin.arrays import Floats, Matrix
from widemargin.kernels import Kernel, expand
from widemargin.kernels.expansion import even_slices
from widemargin.solvers.kernel.layout import Layout
from widemargin.threads import Team

MOST_PROBES, FEWEST_PROBES = 64, 8  # in a group
PART_SIZE = 2**20
SAFETY = 4  # a violation is the difference of two outputs, and unseen errors may be twice those seen


def rounding_bounds(
    kernel: Kernel, X: Matrix, layout: Layout, coefficients: Matrix, magnitudes: Floats, team: Team
) -> Floats:
    """For each machine, how much rounding may have hidden of its KKT violation."""
    rows = np.unique(coefficients.indices)
    support = np.sort(layout.position[rows])
    chosen = []
    for members in np.split(support, np.searchsorted(support, layout.edges[1:-1])):
        count = min(max(len(members) // 16, FEWEST_PROBES), MOST_PROBES, len(members))
        ranks = np.linspace(len(members) - 1, 0, count).astype(np.intp)
        chosen.append(members[np.argsort(magnitudes[members])[ranks]])
    probes, groups = np.concatenate(chosen), np.repeat(np.arange(len(chosen)), [len(each) for each in chosen])

    samples, by_row = X[layout.order[probes]], coefficients.tocsc()

    def exact_share(part: slice) -> Floats:
        return expand(kernel.matrix(X, samples, rows=rows[part], centre=True), by_row[:, rows[part]])

    # In parts, so that no float64 copy of all the support vectors is held.
    row_length = X.size // X.shape[0] + 1
    exact = np.sum(team.map(exact_share, even_slices(len(rows), max(PART_SIZE // row_length, 256))), axis=0)
    offsets = layout.offsets[groups].T
    errors = exact - layout.outputs[offsets + probes - layout.edges[groups]]
    return SAFETY * np.abs(errors).max(axis=1, where=offsets >= 0, initial=0.0)
