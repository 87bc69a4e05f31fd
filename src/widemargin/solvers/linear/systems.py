"""Newton's linear system for the linear SVM, posed as a ridge system on the rows that have curvature."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.blas import dsyrk

from widemargin.arrays import Floats, Indices, even_slices
from widemargin.matrix import DataMatrix
from widemargin.solvers.linear import loops
from widemargin.solvers.linear.problem import Problem
from widemargin.solvers.linear.rows import Rows
from widemargin.solvers.ridge import Iterations, RidgeSystem

LARGEST_FACTOR = 6000  # A matrix of this order may be formed and factorised. It takes 288 MB, twice.
ENTRIES_AT_ONCE = 2**22
FLOP_COST = 0.02  # This is in nanoseconds, as `Rows.row_cost` is.
FEWEST_CG_STEPS, MOST_CG_STEPS = 40, 1000
CG_RTOL = 0.05
CG_DAMPING = 0.01  # This evens out large columns, and spares text, which the whole diagonal would slow.
MOST_STIFFNESS = 1e14  # In the samples' Gram matrix, a larger entry hides the identity in its rounding.


def direct_cost(rows: Rows, n_active: int) -> float:
    """Return rough nanoseconds to form and factorise the smaller of the two Gram matrices."""
    order, length = sorted((n_active, rows.d))
    if order > LARGEST_FACTOR:
        return np.inf
    entry_cost = FLOP_COST if rows.is_dense else 4 * (rows.row_size / rows.d) ** 2
    return order**2 * (length * entry_cost + order * FLOP_COST / 2 + 5) + 2 * n_active * rows.row_size


class NewtonSystem:
    """Solves (I + scale sum_i c_i (x_i - m)(x_i - m)') p = g, where c is zero outside the active rows.

    With an intercept m is the active rows' weighted mean, which eliminates b. Otherwise it is zero.
    Conjugate gradients are tried for as long as a factorisation would take. Once they have failed in that
    time, or if the data must be read as seldom as possible, the matrix is factorised.
    """

    def __init__(self, problem: Problem, few_passes: bool) -> None:
        self.problem, self.rows, self.few_passes = problem, problem.rows, few_passes
        self.prefers_direct, self.moments = few_passes, _Moments(problem)

    def solve(self, c: Floats, scale: float, g: Floats, g_b: float) -> tuple[Floats, float]:
        """Return the Newton step in w and b, for the negative gradient (g, g_b)."""
        problem, rows, active = self.problem, self.rows, np.flatnonzero(c)
        if len(active) == 0:
            p = g - g_b * self.moments.shift
            p_b = g_b / (scale * problem.weights.max()) - p @ self.moments.shift
            return p, float(p_b) if problem.has_intercept else 0.0

        cost = direct_cost(rows, len(active))
        steps = int(min(cost / (len(active) * rows.row_cost + 5 * rows.d + 30_000), MOST_CG_STEPS))
        is_direct = np.isfinite(cost) and (self.prefers_direct or steps < FEWEST_CG_STEPS)
        in_features = is_direct and (self.few_passes or rows.d <= max(len(active), 300))
        mean = self.moments.move_to(c) if in_features else self._mean(c)
        A = _ActiveRows(rows.values, problem=problem, active=active, mean=mean, moments=self.moments)
        system = RidgeSystem(A, scale * c[active], g - g_b * mean)
        if in_features:
            p, is_solved = system.by_columns()
            if not is_solved:
                raise ValueError("The data's values are too large to square; scale them.")
        elif is_direct and np.max(system.h * A.gram.diagonal()) <= MOST_STIFFNESS:
            p, _, _ = system.by_rows()
        else:
            p, is_solved = system.by_columns(
                Iterations(MOST_CG_STEPS if is_direct else steps, CG_RTOL, CG_DAMPING)
            )
            self.prefers_direct |= not is_solved
        return p, float(g_b / system.h.sum() - p @ mean) if problem.has_intercept else 0.0

    def _mean(self, c: Floats) -> Floats:
        if not self.problem.has_intercept:
            return self.moments.shift
        self.problem.count_read(np.count_nonzero(c))
        return self.rows.combine(c / c.sum())


class _Moments:
    """The sums of c (x - shift) and of c times its outer square, updated as rows come and go.

    Only the lower triangle of `second` is kept.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem, self.rows = problem, problem.rows
        self.shift = self.rows.centre if problem.has_intercept else np.zeros(self.rows.d)
        self.first, self.second, self.c = np.zeros(self.rows.d), np.zeros((0, 0)), np.zeros(self.rows.n)

    def move_to(self, c: Floats) -> Floats:
        """Bring the sums up to date for these weights, and return the mean that the system is centred on."""
        rows, change = self.rows, c - self.c
        if not self.second.size or np.count_nonzero(change) > np.count_nonzero(c) / 2:
            self.first, self.second, change = np.zeros(rows.d), np.zeros((rows.d, rows.d), order="F"), c
        self.c = c
        for sign in (1.0, -1.0):
            chosen = np.flatnonzero(sign * change > 0)
            self.problem.count_read(len(chosen))
            for part in even_slices(len(chosen), int(ENTRIES_AT_ONCE / rows.row_size) + 1):
                self._add(chosen[part], sign * change[chosen[part]], sign)
        return self.shift + self.first / c.sum() if self.problem.has_intercept else self.shift

    def _add(self, chosen: Indices, weights: Floats, sign: float) -> None:
        if self.rows.is_dense:  # BLAS adds in place, where `scatter` would make a second large matrix.
            block, roots = self.rows.values[chosen] - self.shift, np.sqrt(weights)
            block *= roots[:, None]
            dsyrk(sign, block.T, beta=1.0, c=self.second, lower=True, overwrite_c=True)
            self.first += sign * np.einsum("i,ij->j", roots, block)
        else:
            centred = DataMatrix.centred(self.rows.values[chosen], np.ones(len(chosen)), self.shift)
            self.second += sign * centred.scatter(weights)
            self.first += sign * centred.combine(weights)


@dataclass(frozen=True, eq=False, kw_only=True)
class _ActiveRows(DataMatrix):
    """X[active] - mean, read where it lies. `scatter` serves only multiples of the `moments`' own weights."""

    problem: Problem
    active: Indices
    mean: Floats
    moments: _Moments

    def correlate(self, x: Floats) -> Floats:
        return self._read().correlate(x, self.active) - self.mean @ x

    def combine(self, factors: Floats) -> Floats:
        return self._read().combine(self._padded(factors)) - factors.sum() * self.mean

    def scatter(self, weights: Floats) -> Floats:
        moments, offset = self.moments, (self.mean - self.moments.shift)[:, None]
        scale = weights[0] / moments.c[self.active[0]]
        return dsyrk(-weights.sum(), offset, beta=scale, c=moments.second, lower=True).T

    def scatter_product(self, weights: Floats, x: Floats) -> Floats:
        out = np.zeros(len(x))
        loops.gram_product(*self._read().arrays, self.active, weights, x, -float(self.mean @ x), out)
        return out

    def scatter_diagonal(self, weights: Floats) -> Floats:
        return np.maximum(
            self._read().scatter_diagonal(self._padded(weights)) - weights.sum() * self.mean**2, 0
        )

    @cached_property
    def gram(self) -> Floats:
        """Its upper triangle, at least."""
        X, active = self._read().values, self.active
        if not self.is_dense:
            return DataMatrix.centred(
                X[active].astype(float, copy=False), np.ones(len(active)), self.mean
            ).gram
        gram = np.zeros((len(active), len(active)), order="F")
        for part in even_slices(X.shape[1], ENTRIES_AT_ONCE // len(active)):
            block = X[active, part] - self.mean[part]
            dsyrk(1.0, block.T, beta=1.0, c=gram, trans=1, lower=True, overwrite_c=True)
        return gram.T

    def _read(self) -> Rows:
        self.problem.count_read(len(self.active))
        return self.problem.rows

    def _padded(self, values: Floats) -> Floats:
        padded = np.zeros(self.problem.rows.n)
        padded[self.active] = values
        return padded
