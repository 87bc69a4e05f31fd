"""Ways to fit every point of the grid, each on the objective (8).

`A` is the data with the paper's column of ones. Each row of `masks` marks the samples of one fit.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from widemargin.arrays import Floats, Indices
from widemargin.estimators.lq import lq_path
from widemargin.solvers.lq import cg
from widemargin.solvers.lq.design import Design
from widemargin.solvers.lq.products import Products, laid_out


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


def carried_on_a_sample(rows: Indices) -> Callable[..., Iterator[Fitted]]:
    """For a large set: the folds take only these `rows`, and the last mask's fits take all.

    One chain through the grid would cost as much as the folds that share its products. So each value of c
    has a chain of its own, which starts from the w with which the sample's chain reached that c.
    """

    def sampled(
        A: Floats, y: Floats, masks: Floats, cs: Sequence[float], qs: Sequence[float]
    ) -> Iterator[Fitted]:
        last, starts = len(masks) - 1, [np.ones(A.shape[1])]
        for fit in carried(A[rows], y[rows], masks[:, rows], cs, qs):
            if fit.mask < last:
                yield fit
            elif (fit.point + 1) % len(qs) == 0:
                starts.append(fit.w)
        lines = [points([c], qs) for c in cs]
        for solved in cg.reweighted_cg(*_problem(A, y), lines, starts=starts, freeze=False):
            yield _fitted(last, solved.chain * len(qs) + solved.position, solved)

    return sampled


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


def _problem(A: Floats, y: Floats) -> tuple[Products, Floats]:
    """The least-squares problem, in the form whose products cost least."""
    if _is_tall(A):  # The triangular factor keeps the length of every residual, with far fewer rows.
        factor = np.asarray(np.linalg.qr(np.column_stack([A, y]), mode="r"))
        return Design(factor[:, :-1].T.copy()), factor[:, -1].copy()
    return laid_out(A), y


def _fitted(mask: int, point: int, solved: cg.Solved) -> Fitted:
    *_, before, last = solved.history
    return Fitted(mask, point, solved.w, last, len(solved.history) - 1, abs(last - before) < cg.TAU_1)
