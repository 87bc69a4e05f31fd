"""Training many machines on one kernel matrix, in the cheapest precision that meets the tolerance.

Rows are float32 where they can be. If their rounding leaves no room for the tolerance, the outputs are
recomputed in float64 and float32 rows carry only the small changes from there. If that fails too, all the
work goes on in float64.
"""

from contextlib import suppress

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from widemargin.arrays import Floats, Indices, Mask, Matrix
from widemargin.kernels import Kernel, KernelMatrix, expand
from widemargin.solvers.kernel.ascent import Ascent, Limits, Progress
from widemargin.solvers.kernel.layout import Layout
from widemargin.solvers.kernel.problem import Solution, checked_diagonal
from widemargin.solvers.kernel.rounding import rounding_bounds
from widemargin.solvers.kernel.rows import SharedRows
from widemargin.solvers.kernel.targets import OutgrewFloat32Error
from widemargin.threads import Team

FLOAT32_FROM_ROWS, FLOAT32_FROM_TOL = 512, 1e-5
FLOAT32_ATTEMPTS = 4


class Chunking:
    """Solves the layout's problems for one C after another, each from the last one's solution."""

    def __init__(
        self, kernel: Kernel, X: Matrix, layout: Layout, loss: str, limits: Limits, team: Team, fits: int = 1
    ) -> None:
        self.kernel, self.X, self.layout = kernel, X, layout
        self.limits, self.team, self.fits = limits, team, fits
        is_large, is_loose = len(layout.order) >= FLOAT32_FROM_ROWS, limits.tol >= FLOAT32_FROM_TOL
        may_round = kernel.suits_float32 and is_large and is_loose
        K = self._matrix(np.float32 if may_round else np.float64)
        if may_round and not 1e-20 < np.abs(K.diagonal()).max() < 1e30:
            K = self._matrix(np.float64)
        self.duals = layout.duals(checked_diagonal(K), loss)
        self.ascent = Ascent(K, layout, self.duals, limits, team, fits)

    def solve(self, C: float, progress: Progress | None = None) -> Solution:
        """After each round, `progress` is told how many machines are unfinished, and the worst violation."""
        self.duals.set_C(C)
        if self.ascent.K.dtype == np.float32:
            with suppress(OutgrewFloat32Error), np.errstate(over="ignore", invalid="ignore"):
                return self._solve_in_float32(progress)
            self._widen()
        self.ascent.run(np.arange(len(self.duals)), progress)
        return self._solution(self.layout.coefficients(self.duals.beta), "float64")

    def sums_at(self, rows: Indices, coefficients: Matrix) -> Floats:
        """The outputs, less intercepts, of solutions' `coefficients` on some rows of the data."""
        in_order = sparse.csr_array(coefficients)[:, self.layout.order]
        return expand(self.ascent.K, in_order, self.team, self.layout.position[rows])

    def _matrix(self, dtype: DTypeLike) -> KernelMatrix:
        return self.kernel.matrix(self.X, rows=self.layout.order, dtype=dtype, centre=True)

    def _solution(self, coefficients: Matrix, precision: str) -> Solution:
        duals = self.duals
        certificates = duals.certificates(self.limits.tol)
        return Solution(coefficients, duals.intercept.copy(), certificates, duals.are_constant, precision)

    def _solve_in_float32(self, progress: Progress | None) -> Solution:
        duals, tol, short, precision = self.duals, self.limits.tol, np.ones(len(self.duals), bool), "float32"
        for attempt in range(FLOAT32_ATTEMPTS):
            # A near miss needs only a few more steps; anything else needs exact outputs to go on from.
            if attempt and (blurred := short & ((duals.rounding > tol / 2) | (attempt > 1))).any():
                self._recompute(blurred, SharedRows(self._matrix(np.float64), self.layout))
                precision = "float64"
            self.ascent.run(np.flatnonzero(short), progress)
            coefficients = self.layout.coefficients(duals.beta)
            magnitudes = self.ascent.K.magnitudes()
            duals.rounding[short] = rounding_bounds(
                self.kernel, self.X, self.layout, coefficients, duals.outputs, magnitudes, self.team
            )[short]
            short &= (duals.steps < self.limits.max_steps) & ~duals.meet(tol)
            if not short.any():
                return self._solution(coefficients, precision)
        raise OutgrewFloat32Error

    def _widen(self) -> None:
        del self.ascent  # or both precisions would be in memory at once
        duals = self.duals
        self.ascent = Ascent(self._matrix(np.float64), self.layout, duals, self.limits, self.team, self.fits)
        ran_away = ~(duals.noise(np.float32) < 1)  # where rounding made the matrix indefinite
        duals.start_again(ran_away)
        self._recompute(np.ones(len(duals), bool), self.ascent.rows)

    def _recompute(self, machines: Mask, exact: SharedRows) -> None:
        """Sum these machines' outputs anew from float64 rows."""
        duals, own = self.duals, self.duals.spread(machines)
        duals.outputs[own], duals.exact_part[own], duals.rounding[machines] = 0.0, duals.beta[own], 0.0
        support = np.flatnonzero(own & (duals.beta != 0))
        exact.add(support, duals.beta[support], duals.is_free(support), duals.outputs, self.team)
