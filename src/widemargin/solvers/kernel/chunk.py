"""The dual restricted to one working set.

SMO crawls where the kernel matrix is nearly singular (a linear kernel, a large C, a small gamma). There,
Newton steps on the free coefficients take turns with it, and are given about as much time.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.linalg import lapack

from widemargin.arrays import Floats, Indices
from widemargin.solvers.kernel.smo import smo

SWEEPS_A_TURN = 4  # SMO steps for each coefficient between Newton's turns
MOST_WORK = 2**28  # entries that SMO reads before the caller gets a chance to stop: a fraction of a second
FACTOR_COST = 1 / 16  # of a factorisation, for each cubed coefficient, in entries read by SMO
CALL_COST = 2**16


@dataclass
class Chunk:
    K: Floats
    ridge: Floats
    sizes: Floats  # the scale of each kernel row
    low: Floats
    high: Floats
    beta: Floats
    gradient: Floats

    def solve(self, tol: float, max_steps: int) -> int:
        """Improve `beta` until no pair violates by `tol`, or for a while. Returns the SMO steps taken."""
        n, steps, credit = len(self.beta), 0, 0
        resolution = np.finfo(self.K.dtype).eps * self.sizes
        max_steps = min(max_steps, MOST_WORK // max(n, 2048))
        while steps < max_steps:
            turn = min(max(SWEEPS_A_TURN * n, CALL_COST // n), max_steps - steps)
            taken = smo(
                self.K, self.ridge, resolution, self.low, self.high, self.beta, self.gradient, tol, turn
            )
            steps += taken
            if taken < turn or steps == max_steps:
                break
            credit += taken * n
            free = np.flatnonzero((self.low < self.beta) & (self.beta < self.high))
            if len(free) > 2 and credit > FACTOR_COST * len(free) ** 3:
                self._newton(free, resolution[free], max_moves=1 + 2 * credit // len(free) ** 2)
                credit = 0
        return steps

    def _newton(self, free: Indices, resolution: Floats, max_moves: int) -> None:
        rows = self.K[free]
        hessian = rows[:, free].astype(np.float64)
        hessian.flat[:: len(free) + 1] += self.ridge[free]
        factor, failed = lapack.dpotrf(hessian + np.diag(8 * len(free) ** 0.5 * resolution), lower=True)
        if failed:  # the kernel is not positive semidefinite
            return
        root = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0].T
        beta = self.beta[free]
        _follow_newton(hessian, root, self.low[free], self.high[free], beta, self.gradient[free], max_moves)
        change = beta - self.beta[free]
        self.beta[free] = beta
        self.gradient -= change @ rows
        self.gradient[free] -= change * self.ridge[free]


@njit(cache=True, nogil=True, error_model="numpy")
def _follow_newton(
    hessian: Floats, root: Floats, low: Floats, high: Floats, beta: Floats, gradient: Floats, max_moves: int
) -> None:
    """Step along Newton's direction, fixing each coefficient that meets a bound, until one step ends inside.

    root @ root.T is the inverse of the damped Hessian. Projecting `root` imposes each constraint.
    """
    moving = np.ones(len(beta))
    constraint = moving @ root
    for _ in range(min(max_moves, len(beta) - 1)):
        constraint /= np.linalg.norm(constraint)
        along = root @ constraint
        for i in range(len(beta)):
            row = root[i]
            for k in range(len(beta)):
                row[k] -= along[i] * constraint[k]
        direction = moving * (root @ (gradient @ root))
        direction -= moving * (direction.sum() / moving.sum())  # what rounding left of the equality's error
        bend = hessian @ direction
        slope, curvature = gradient @ direction, direction @ bend
        length, blocked = slope / curvature if curvature > slope * 1e-3 else 1e3, -1
        if not slope > 0:
            return
        for i in range(len(beta)):
            room = ((high[i] if direction[i] > 0 else low[i]) - beta[i]) / direction[i]
            if direction[i] != 0 and room < length:
                length, blocked = room, i
        beta[:] = np.minimum(np.maximum(beta + length * direction, low), high)
        gradient -= length * bend
        if blocked < 0:
            return
        beta[blocked] = high[blocked] if direction[blocked] > 0 else low[blocked]
        moving[blocked] = 0.0
        constraint = root[blocked].copy()
