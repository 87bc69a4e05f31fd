"""Newton's linear system, solved in the features, in the samples or by conjugate gradients."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.linalg.blas import dsyrk
from scipy.sparse.linalg import LinearOperator, cg
from sklearn.utils import gen_batches

from widemargin.arrays import Floats, Indices
from widemargin.solvers.linear import loops
from widemargin.solvers.linear.problem import Problem
from widemargin.solvers.linear.rows import Rows

LARGEST_FACTOR = 6000  # the order of a matrix that may be formed and factorised: 288 MB, twice
_BLOCK = 2**22  # entries copied at a time
_FLOP_COST = 0.02  # nanoseconds, in the units of Rows.row_cost
_MOST_CG_STEPS = 1000


def direct_cost(rows: Rows, n_active: int) -> float:
    """Rough nanoseconds to form and factorise the smaller of the two Gram matrices."""
    order, length = sorted((n_active, rows.d))
    if order > LARGEST_FACTOR:
        return np.inf
    entry_cost = 4 * (rows.row_size / rows.d) ** 2 if rows.is_sparse else _FLOP_COST
    return order**2 * (length * entry_cost + order * _FLOP_COST / 2 + 5) + 2 * n_active * rows.row_size


class NewtonSystem:
    """Solves (I + scale sum_i c_i (x_i - m)(x_i - m)') p = g, where c is zero outside the active rows.

    With an intercept m is the active rows' weighted mean, which eliminates b. Otherwise it is zero.
    Conjugate gradients are tried for as long as a factorisation would take; once they have failed in that
    time, or if the data must be read as seldom as possible, the matrix is factorised.
    """

    def __init__(self, problem: Problem, few_passes: bool) -> None:
        self.problem, self.rows, self.few_passes = problem, problem.rows, few_passes
        self.prefers_direct = few_passes
        self.shift = self.rows.centre if problem.has_intercept else np.zeros(self.rows.d)
        # Sums over the active rows of c (x - shift) and of c times its outer square, for this c.
        self.first, self.second, self.c = np.zeros(self.rows.d), np.zeros((0, 0)), np.zeros(self.rows.n)

    def solve(self, c: Floats, scale: float, g: Floats, g_b: float) -> tuple[Floats, float]:
        """The Newton step in w and b, for the negative gradient (g, g_b)."""
        active = np.flatnonzero(c)
        if len(active) == 0:
            p = g - g_b * self.shift
            p_b = g_b / (scale * self.problem.weights.max()) - p @ self.shift
            return p, float(p_b) if self.problem.has_intercept else 0.0

        cost = direct_cost(self.rows, len(active))
        steps = int(min(cost / (len(active) * self.rows.row_cost + 5 * self.rows.d + 30_000), _MOST_CG_STEPS))
        is_direct = np.isfinite(cost) and (self.prefers_direct or steps < 40)
        if is_direct and (self.few_passes or self.rows.d <= max(len(active), 300)):
            mean = self._update_moments(c)
            p = self._in_features(c, scale, mean, g - g_b * mean)
        else:
            mean = self._mean(c)
            h, g = scale * c, g - g_b * mean
            if is_direct and (exact := self._in_samples(active, h, mean, g)) is not None:
                p = exact
            else:
                p, is_solved = self._iterate(active, h, mean, g, _MOST_CG_STEPS if is_direct else steps)
                self.prefers_direct |= not is_solved
        return p, float(g_b / (scale * c.sum()) - p @ mean) if self.problem.has_intercept else 0.0

    def _count(self, n_rows: int | np.integer) -> None:
        self.problem.passes += int(n_rows) / self.rows.n

    def _mean(self, c: Floats) -> Floats:
        if not self.problem.has_intercept:
            return self.shift
        self._count(np.count_nonzero(c))
        return self.rows.combine(c / c.sum())

    def _update_moments(self, c: Floats) -> Floats:
        """Bring the moments up to date from the rows that came or went, and return the mean."""
        change = c - self.c
        if not self.second.size or np.count_nonzero(change) > np.count_nonzero(c) / 2:
            self.first, change = np.zeros(self.rows.d), c
            self.second = np.zeros((self.rows.d, self.rows.d), order="F")
        self.c = c
        for sign in (1.0, -1.0):
            chosen = np.flatnonzero(sign * change > 0)
            self._count(len(chosen))
            for part in gen_batches(len(chosen), int(_BLOCK / self.rows.row_size) + 1) if len(chosen) else ():
                self._add_moments(self.rows.X[chosen[part]], np.sqrt(sign * change[chosen[part]]), sign)
        return self.shift + self.first / c.sum() if self.problem.has_intercept else self.shift

    def _add_moments(self, block: Any, roots: Floats, sign: float) -> None:
        if self.rows.is_sparse:
            block = sparse.diags_array(roots) @ block
            total, weight = roots @ block, roots @ roots
            cross = np.outer(total - weight * self.shift / 2, self.shift)
            self.second += sign * ((block.T @ block).toarray() - cross - cross.T)
            self.first += sign * (total - weight * self.shift)
        else:
            block = block - self.shift
            block *= roots[:, None]
            dsyrk(sign, block.T, beta=1.0, c=self.second, overwrite_c=True)
            self.first += sign * np.einsum("i,ij->j", roots, block)

    def _in_features(self, c: Floats, scale: float, mean: Floats, g: Floats) -> Floats:
        def matrix() -> Floats:
            offset = (mean - self.shift)[:, None]
            return dsyrk(-c.sum(), offset, beta=1.0, c=self.second)

        return _solve_shifted(matrix, 1 / scale, self.second.diagonal(), g / scale)

    def _in_samples(self, active: Indices, h: Floats, mean: Floats, g: Floats) -> Floats | None:
        """By the Woodbury identity. None where some column is so large that rounding would hide the rest."""
        self._count(3 * len(active))
        if self.rows.is_sparse:
            block = self.rows.X[active].astype(float, copy=False)
            lean = block @ mean - mean @ mean / 2
            gram = (block @ block.T).toarray() - lean - lean[:, None]
        else:
            gram = np.zeros((len(active), len(active)), order="F")
            for part in gen_batches(self.rows.d, _BLOCK // len(active)):
                block = self.rows.X[active, part] - mean[part]
                dsyrk(1.0, block.T, beta=1.0, c=gram, trans=1, overwrite_c=True)
        if (h[active] * gram.diagonal()).max() > 1e14:
            return None
        factors, products = np.zeros(self.rows.n), self.rows.multiply(g, active) - mean @ g
        factors[active] = _solve_shifted(
            lambda: gram.copy(order="F"), 1 / h[active], gram.diagonal(), products
        )
        return g - self.rows.combine(factors) + factors.sum() * mean

    def _iterate(
        self, active: Indices, h: Floats, mean: Floats, g: Floats, steps: int
    ) -> tuple[Floats, bool]:
        # Damping the diagonal evens out large columns and spares text, which the plain diagonal slows.
        self._count(len(active))
        diagonal = np.maximum(self.rows.combine_squares(h) - h.sum() * mean**2, 0)
        scaling = (1 + 0.01 * diagonal) ** -0.5

        def multiply(p: Floats) -> Floats:
            self._count(len(active))
            p = scaling * p
            out = p.copy()
            loops.gram_product(*self.rows.arrays, active, h, p, -float(mean @ p), out)
            return scaling * out

        operator = LinearOperator((len(g), len(g)), multiply, dtype=float)
        p, unfinished = cg(operator, scaling * g, rtol=0.05, maxiter=steps)
        return scaling * p, not unfinished


def _solve_shifted(matrix: Callable[[], Floats], shift: float | Floats, sizes: Floats, g: Floats) -> Floats:
    """Solve (matrix() + diag(shift)) p = g from the upper triangle.

    If rounding has made that indefinite, the diagonal is raised by a growing share of `sizes`.
    """
    for jitter in 10.0 ** np.arange(-16, 20, 2):
        shifted = matrix()
        np.fill_diagonal(shifted, shifted.diagonal() + shift + jitter * (np.abs(sizes) + shift))
        try:
            factor = linalg.cho_factor(shifted, overwrite_a=True, check_finite=False)
        except linalg.LinAlgError:
            continue
        return linalg.cho_solve(factor, g, check_finite=False)
    raise ValueError("The data's values are too large to square; scale them.")
