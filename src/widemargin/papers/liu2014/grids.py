"""Four ways to fit every point of the grid, each on the objective (8).

`A` is the data with the paper's column of ones. Each row of `masks` marks the samples of one fit.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats
from widemargin.estimators.lq import lq_path
from widemargin.solvers.lq import cg
from widemargin.solvers.lq.design import Design

SPARSE_SHARE = 0.08  # Below this share of non-zero entries, a sparse product is the faster.


class Fitted(NamedTuple):
    """The weights for one row of `masks` at one point, counted in the order of `points`."""

    mask: int
    point: int
    w: Floats
    objective: float
    iterations: int
    converged: bool


def points(cs: Sequence[float], qs: Sequence[float]) -> list[tuple[float, float]]:
    """The order of the pseudocode, whose outer loop is over c."""
    return list(product(cs, qs))


def carried(
    A: Floats, y: Floats, masks: Floats, cs: Sequence[float], qs: Sequence[float], freeze: bool = False
) -> Iterator[Fitted]:
    """The pseudocode as printed: w is set to 1 once, and each point starts where the last one ended."""
    chain = points(cs, qs)
    if _is_tall(A):
        for index, mask in enumerate(masks):
            for solved in cg.reweighted_cg(*_problem(A[mask > 0], y[mask > 0]), [chain], freeze=freeze):
                yield _fitted(index, solved.position, solved)
    else:
        for solved in cg.reweighted_cg(*_problem(A, y), [chain] * len(masks), masks=masks, freeze=freeze):
            yield _fitted(solved.chain, solved.position, solved)


def frozen(A: Floats, y: Floats, masks: Floats, cs: Sequence[float], qs: Sequence[float]) -> Iterator[Fitted]:
    """The same, except that a pruned weight stays zero while q is below 2."""
    return carried(A, y, masks, cs, qs, freeze=True)


def restarted(
    A: Floats, y: Floats, masks: Floats, cs: Sequence[float], qs: Sequence[float]
) -> Iterator[Fitted]:
    """The printed method, with every point started from w = 1."""
    chains = [[point] for point in points(cs, qs)]
    for index, mask in enumerate(masks):
        for solved in cg.reweighted_cg(*_problem(A[mask > 0], y[mask > 0]), chains, freeze=False):
            yield _fitted(index, solved.chain, solved)


def fast(A: Floats, y: Floats, masks: Floats, cs: Sequence[float], qs: Sequence[float]) -> Iterator[Fitted]:
    """The default solvers of `LqSVM`."""
    for index, mask in enumerate(masks):
        w, _, certificates = lq_path(A[mask > 0], y[mask > 0], cs, qs, False, return_certificates=True)
        for point, (c, q) in enumerate(np.ndindex(len(cs), len(qs))):
            found = certificates[q, c]
            yield Fitted(index, point, w[q, c], found.objective, found.n_iter, found.converged)


def _is_tall(A: Floats) -> bool:
    return len(A) > 3 * A.shape[1]


def _problem(A: Floats, y: Floats) -> tuple[Design, Floats]:
    """The least-squares problem, in the form whose products cost least."""
    if _is_tall(A):  # The triangular factor keeps the length of every residual, with far fewer rows.
        factor = np.asarray(np.linalg.qr(np.column_stack([A, y]), mode="r"))
        return Design(factor[:, :-1].T.copy()), factor[:, -1].copy()
    columns, usual = A.T.astype(np.float32, order="C"), np.median(A, axis=0).astype(np.float32)
    rest = columns - usual[:, None]  # Standardising turned a sparse column's zeros into one number.
    if np.count_nonzero(rest) < SPARSE_SHARE * rest.size:
        return Design(sparse.csr_array(rest), -usual, np.ones(len(A), np.float32)), y
    return Design(columns), y


def _fitted(mask: int, point: int, solved: cg.Solved) -> Fitted:
    *_, before, last = solved.history
    return Fitted(mask, point, solved.w, last, len(solved.history) - 1, abs(last - before) < cg.TAU_1)
