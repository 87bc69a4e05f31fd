"""How far float32 kernel rows have moved the machines' outputs.

A bound from the worst case of every product is thousands of times too large to be of use, so the error is
measured instead, where it matters: at support vectors, from the smallest to the largest of each group.
"""

import numpy as np

from widemargin.arrays import Floats, Matrix
from widemargin.kernels import Kernel, expand
from widemargin.solvers.kernel.layout import Layout
from widemargin.threads import Team

PROBES, FEWEST_IN_A_GROUP = 64, 16
SAFETY = 4  # a violation is the difference of two outputs, and unseen errors may be twice those seen


def rounding_bounds(
    kernel: Kernel, X: Matrix, layout: Layout, coefficients: Matrix, magnitudes: Floats, team: Team
) -> Floats:
    """For each machine, how much rounding may have hidden of its KKT violation."""
    rows = np.unique(coefficients.indices)
    support = np.sort(layout.position[rows])
    count = max(PROBES // (len(layout.edges) - 1), FEWEST_IN_A_GROUP)
    chosen = []
    for members in np.split(support, np.searchsorted(support, layout.edges[1:-1])):
        ranks = np.linspace(len(members) - 1, 0, min(count, len(members))).astype(np.intp)
        chosen.append(members[np.argsort(magnitudes[members])[ranks]])
    probes, groups = np.concatenate(chosen), np.repeat(np.arange(len(chosen)), [len(each) for each in chosen])

    K = kernel.matrix(X, X[layout.order[probes]], rows=rows, centre=True)
    exact, offsets = expand(K, coefficients[:, rows], team), layout.offsets[groups].T
    errors = exact - layout.outputs[offsets + probes - layout.edges[groups]]
    return SAFETY * np.abs(errors).max(axis=1, where=offsets >= 0, initial=0.0)
