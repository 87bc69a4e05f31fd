"""The dual restricted to one working set.

SMO crawls where the kernel matrix is nearly singular (a linear kernel, a large C, a small gamma). There,
Newton steps on the free coefficients take turns with it, and are given about as much time.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack

from widemargin.arrays import Floats, Indices, Mask
from widemargin.solvers.kernel.newton import follow_newton
from widemargin.solvers.kernel.smo import smo, turn_length

MOST_WORK = 2**28  # entries that SMO reads before the caller gets a chance to stop: a fraction of a second
FACTOR_COST = 1 / 16  # of a factorisation, for each cubed coefficient, in entries read by SMO


@dataclass
class Chunk:
    K: Floats  # in the corner of an array that may be larger
    ridge: Floats
    sizes: Floats  # the scale of each kernel row
    low: Floats
    high: Floats
    beta: Floats
    gradient: Floats

    def solve(self, tol: float, steps: int, max_steps: int) -> int:
        """Improve `beta` until no pair violates by `tol`, or for a while. Counts on from SMO's `steps`."""
        n, credit = len(self.beta), 0
        resolution = np.finfo(self.K.dtype).eps * self.sizes
        problem = self.K, self.ridge, resolution, self.low, self.high, self.beta, self.gradient
        max_steps = min(max_steps, steps + MOST_WORK // max(n, 2048))
        while True:
            turn = min(turn_length(n), max_steps - steps)
            turn_ends = steps + turn
            steps = smo(*problem, tol, steps, turn_ends)
            if steps < turn_ends or steps == max_steps or not np.abs(self.beta * resolution).max() < 1:
                return steps
            credit += turn * n
            free = self.is_free().nonzero()[0]
            if len(free) > 2 and credit > FACTOR_COST * len(free) ** 3:
                credit = -self._newton(free, resolution[free]) * len(free) ** 2

    def is_free(self) -> Mask:
        return (self.low < self.beta) & (self.beta < self.high)

    def _newton(self, free: Indices, resolution: Floats) -> int:
        """Returns the number of moves."""
        rows = self.K[free, : len(self.beta)]
        hessian = rows[:, free].astype(np.float64, order="C")
        hessian.flat[:: len(free) + 1] += self.ridge[free]
        factor, failed = lapack.dpotrf(hessian + np.diag(8 * len(free) ** 0.5 * resolution), lower=True)
        if failed:  # the kernel is not positive semidefinite
            return 0
        root = np.ascontiguousarray(lapack.dtrtri(factor, lower=True, overwrite_c=True)[0].T)
        beta = self.beta[free]
        max_moves = 2 * MOST_WORK // len(free) ** 2
        moves = follow_newton(
            hessian, root, self.low[free], self.high[free], beta, self.gradient[free], max_moves
        )
        change = beta - self.beta[free]
        self.beta[free] = beta
        self.gradient -= change @ rows
        self.gradient[free] -= change * self.ridge[free]
        return moves
