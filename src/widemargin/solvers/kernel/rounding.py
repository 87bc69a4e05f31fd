"""How far float32 kernel rows have moved the machines' outputs.

A bound from the worst case of every product is thousands of times too large to be of use, so the error is
measured instead, where it matters: at support vectors, from the smallest to the largest of each group.
"""

import numpy as np

from widemargin.arrays import Floats, Matrix
from widemargin.kernels import Kernel, expand
from widemargin.solvers.kernel.layout import Layout, offsets_of
from widemargin.threads import Team

MOST_PROBES, FEWEST_PROBES = 64, 8  # in a group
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
    # With its first sample, no group is left without a probe.
    support = np.union1d(layout.position[rows], layout.edges[:-1])
    chosen = []
    for members in np.split(support, np.searchsorted(support, layout.edges[1:-1])):
        count = min(max(len(members) // 16, FEWEST_PROBES), MOST_PROBES, len(members))
        ranks = np.linspace(len(members) - 1, 0, count).astype(np.intp)
        chosen.append(members[np.argsort(magnitudes[members])[ranks]])
    counts = np.array([len(each) for each in chosen])
    probes, firsts = np.concatenate(chosen), offsets_of(counts)

    K = kernel.matrix(X, X[layout.order[probes]], rows=rows, centre=True)
    exact = expand(K, coefficients[:, rows], team)
    # For each machine and group that it spans, a row of probes, filled up by repeating the last.
    spans = layout.spans[..., None]
    own = firsts[spans] + np.minimum(np.arange(counts.max()), counts[spans] - 1)
    entries = layout.offsets[..., None] + probes[own] - layout.edges[spans]
    errors = exact[np.arange(len(exact))[:, None, None], own] - outputs[entries]
    return SAFETY * np.abs(errors).max(axis=(1, 2))
