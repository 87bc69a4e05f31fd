"""The dual restricted to one working set.

SMO crawls where the kernel matrix is nearly singular (a linear kernel, a large C, a small gamma). There,
Newton steps on the free coefficients take turns with it, and are given about as much time.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit
from scipy.linalg import lapack

from widemargin.arrays import Floats, Indices, Mask
from widemargin.kernels.stored import gather
from widemargin.solvers.kernel.newton import follow_newton
from widemargin.solvers.kernel.smo import smo

SWEEPS_A_TURN = 4  # SMO steps for each coefficient between Newton's turns
MOST_WORK = 2**28  # entries that SMO reads before the caller gets a chance to stop: a fraction of a second
FACTOR_COST = 1 / 16  # of a factorisation, for each cubed coefficient, in entries read by SMO
CALL_COST = 2**16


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
        """Improve `beta` until no pair violates by `tol`, or for a while. Counts SMO's on from `steps`."""
        n, credit = len(self.beta), 0
        resolution = np.finfo(self.K.dtype).eps * self.sizes
        problem = self.K, self.ridge, resolution, self.low, self.high, self.beta, self.gradient
        max_steps = min(max_steps, steps + MOST_WORK // max(n, 2048))
        while True:
            turn = min(_turn_length(n), max_steps - steps)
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


@njit(cache=True, nogil=True)
def take_first_turns(
    K: Floats,
    positions: Indices,
    table: Floats,
    entries: Indices,
    cuts: Indices,
    machines: Indices,
    tols: Floats,
    steps: Indices,
    max_steps: int,
) -> Mask:
    """SMO's first turn on many chunks of a stored matrix, in `Duals.table`. Returns which need more turns.

    Most small chunks need no more, and are solved in less time than Python takes to pose them.
    """
    need_more, eps = np.zeros(len(machines), np.bool_), np.finfo(K.dtype).eps
    for k, m in enumerate(machines):
        members = entries[cuts[m] : cuts[m + 1]]
        n = len(members)
        places, own, square = np.empty(n, np.int64), np.empty((len(table), n)), np.empty((n, n), K.dtype)
        for t in range(n):
            places[t] = positions[members[t]]
        gather(K, places, places, square)
        gather(table, np.arange(len(table)), members, own)
        ridge, resolution, low, high, beta, gradient = own[0], own[1], own[2], own[3], own[4], own[5]
        for t in range(n):
            resolution[t] *= eps
        turn_ends = min(steps[m] + _turn_length(n), max_steps)
        steps[m] = smo(square, ridge, resolution, low, high, beta, gradient, tols[k], steps[m], turn_ends)
        for t in range(n):
            table[4, members[t]], table[5, members[t]] = beta[t], gradient[t]
        need_more[k] = steps[m] == turn_ends
    return need_more


@njit(cache=True, nogil=True)
def _turn_length(n: int) -> int:
    return max(SWEEPS_A_TURN * n, CALL_COST // n)
