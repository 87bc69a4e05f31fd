"""The linear systems of Newton's method: by Cholesky when they are small, else by conjugate gradients."""

from collections.abc import Callable

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs
from scipy.sparse.linalg import LinearOperator, cg

from widemargin.arrays import Floats
from widemargin.solvers.lq.design import Design

Solve = Callable[[Floats], Floats]
FEW_PASSES = 60  # conjugate gradients seldom need fewer
SMALL = 50_000  # entries; below this, Python itself is the cost of an iteration
MOST_ITERATIONS = 2000
NEWTON_RTOL = 0.05


def cholesky(matrix: Floats, diagonal: Floats | float, jitter: float) -> Solve | None:
    """A solver for matrix + diag(diagonal), or None if that is not positive definite. Overwrites `matrix`.

    The matrix's own diagonal grows by the share `jitter`, which covers its rounding when it is singular.
    """
    entries = np.einsum("ii->i", matrix)
    entries += jitter * entries + diagonal
    factor, failed = dpotrf(matrix.T, lower=True, overwrite_a=True, clean=False)
    return None if failed else lambda b: dpotrs(factor, b, lower=True)[0]


def conjugate_gradients(
    multiply: Solve, diagonal: Floats, b: Floats, rtol: float, max_iter: int
) -> tuple[Floats, bool]:
    """An approximate solution, and whether it met `rtol`. The system is scaled to a unit diagonal."""
    scale = diagonal**-0.5
    operator = LinearOperator((len(b),) * 2, lambda x: scale * multiply(scale * x), dtype=np.float64)
    x, unfinished = cg(operator, scale * b, rtol=rtol, maxiter=max_iter)
    return scale * x, not unfinished


class RidgeSystem:
    """Solves dr + B dw = g and dw = D (e + B' dr), for a diagonal D >= 0.

    It has one unknown a sample, or one a feature if those are fewer. Where a factorisation is costly,
    conjugate gradients go first, until they once prove costlier.
    """

    def __init__(self, design: Design) -> None:
        self.design = design
        self.is_tall = design.n_features <= design.n_samples
        self.passes = design.passes_to_factor(min(design.n_features, design.n_samples))
        self.is_direct = self.passes <= FEW_PASSES or design.columns.size < SMALL
        self.rtol = NEWTON_RTOL

    def tighten(self) -> None:
        """Make later solutions more accurate, as when a step has gone wrong."""
        self.rtol = max(self.rtol / 30, 1e-9)

    def solve(self, D: Floats, g: Floats, e: Floats | None = None) -> tuple[Floats, Floats, Floats]:
        """dr, B' dr and dw. `e` is zero by default."""
        design = self.design
        if self.is_tall:
            roots, loads = np.sqrt(D), D * design.squared_norms
            # A dual step is the small difference g - B dw, so its dw must be that much more accurate.
            rtol = max(self.rtol / (1 + loads.max()), 1e-12) if e is None else self.rtol
            dw = roots * self._solve(
                roots * (design.correlate(g) if e is None else design.correlate(g) + e),
                matrix=lambda: roots[:, None] * design.gram * roots,
                multiply=lambda z: roots * design.correlate(design.apply(roots * z)),
                diagonal=lambda: loads,
                rtol=rtol,
            )
            dr: Floats = g - design.apply(dw)
            return dr, design.correlate(dr), dw
        dr = self._solve(
            g if e is None else g - design.apply(D * e),
            matrix=lambda: design.sample_gram(D),
            multiply=lambda x: design.apply(D * design.correlate(x)),
            diagonal=lambda: design.sample_diagonal(D),
            rtol=self.rtol,
        )
        dv = design.correlate(dr)
        return dr, dv, D * (dv if e is None else dv + e)

    def _solve(
        self,
        b: Floats,
        matrix: Callable[[], Floats],
        multiply: Solve,
        diagonal: Callable[[], Floats],
        rtol: float,
    ) -> Floats:
        """Solve (I + M) x = b, given M as a matrix, as a product and by its diagonal."""
        if not self.is_direct:
            budget = int(min(self.passes / 2, MOST_ITERATIONS))
            x, is_solved = conjugate_gradients(lambda x: x + multiply(x), 1 + diagonal(), b, rtol, budget)
            if is_solved or budget == MOST_ITERATIONS:
                return x
            self.is_direct = True
        for jitter in (1e-14, 1e-11, 1e-8):
            if solve := cholesky(matrix(), 1.0, jitter):
                return solve(b)
        return np.zeros_like(b)  # overflow: no step, so the fit ends uncertified
