"""The dual restricted to one working set.

SMO crawls where the kernel matrix is nearly singular (a linear kernel, a large C, a small gamma). There,
Newton steps on the free variables take turns with it, and are given about as much time.
"""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from widemargin.arrays import Floats, Indices
from widemargin.solvers.cholesky import cholesky
from widemargin.solvers.kernel.newton import follow_newton
from widemargin.solvers.kernel.smo import smo, turn_length
from widemargin.solvers.kernel.state import Variables

# Work is counted in float64 kernel values that SMO reads.
MOST_WORK = 2**28  # After this much, which takes a fraction of a second, the caller gets a chance to stop.
FACTOR_COST = 1 / 16  # A factorisation costs this much times the cube of its order.


class Subproblem(NamedTuple):
    """A working set's kernel block, which lies in the corner of `K`, and a copy of its variables."""

    K: Floats
    variables: Variables

    def solve(self, tol: float, steps: int, max_steps: int, scale: float) -> int:
        """Improve the variables until no pair violates by `tol`, or for a while. Count on from `steps`.

        It also stops once rounding in the outputs reaches their `scale`, for the caller to deal with.
        """
        _, diagonal, low, high, beta, _ = self.variables
        n, credit, resolution = len(beta), 0, np.finfo(self.K.dtype).eps * diagonal
        max_steps = min(max_steps, steps + MOST_WORK // max(n, 2048))
        while True:
            turn = min(turn_length(n), max_steps - steps)
            turn_ends = steps + turn
            steps = smo(self.K, self.variables, tol, steps, turn_ends)
            if steps < turn_ends or steps == max_steps or not np.abs(beta * resolution).max() < scale:
                return steps
            credit += turn * n * self.K.itemsize // 8
            free = np.flatnonzero((low < beta) & (beta < high))
            if len(free) > 2 and credit > FACTOR_COST * len(free) ** 3:
                credit = -self._newton(free, resolution[free]) * len(free) ** 2

    def _newton(self, free: Indices, resolution: Floats) -> int:
        """Take Newton steps on the `free` variables, and return how many."""
        ridge, _, low, high, beta, gradient = self.variables
        rows = self.K[free, : len(beta)]
        hessian = rows[:, free].astype(np.float64, order="C")
        hessian.flat[:: len(free) + 1] += ridge[free]
        damped = cholesky(hessian.copy, 8 * len(free) ** 0.5 * resolution, jitters=(0.0,))
        if damped is None:  # The kernel is not positive semidefinite.
            return 0
        root = np.triu(lapack.dtrtri(damped.lower, lower=True, overwrite_c=True)[0].T)
        moved, max_moves = beta[free], 2 * MOST_WORK // len(free) ** 2
        moves = follow_newton(hessian, root, low[free], high[free], moved, gradient[free], max_moves)
        change = moved - beta[free]
        beta[free] = moved
        gradient -= change @ rows
        gradient[free] -= change * ridge[free]
        return moves
