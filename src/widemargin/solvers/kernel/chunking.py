"""Training many machines on one kernel matrix.

The machines advance in step. In a round, each solves a chunk of its dual (in parallel over machines); then
the rows of the coefficients that moved bring all outputs up to date (in parallel over columns).

Rows are float32 where they can be. If their rounding leaves no room for the tolerance, the outputs are
recomputed in float64 and float32 rows carry only the small changes from there. If that fails too, all the
work goes on in float64.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.kernels import Kernel, KernelMatrix, expand
from widemargin.kernels.stored import MovingSquare, StoredMatrix
from widemargin.solvers.kernel.ascent import ONE_CHUNK, Ascent, Limits, Move
from widemargin.solvers.kernel.layout import Layout
from widemargin.solvers.kernel.problem import Problem, Solution, checked_diagonal
from widemargin.solvers.kernel.rounding import rounding_bounds
from widemargin.solvers.kernel.rows import SharedRows
from widemargin.threads import Team

LARGEST_CHUNK = 8192
CHUNKS_SHARE = 0.25  # of the cache; kernel rows have the rest
STORED_ENTRIES = 2**21  # for each fit that will share it, a matrix this size is quicker to compute whole
FLOAT32_FROM_ROWS, FLOAT32_FROM_TOL = 512, 1e-5
FLOAT32_ATTEMPTS = 4
THREADS_FROM = 150  # smaller chunks spend their time in Python, where threads only wait for each other

Progress = Callable[[int, float], None]


class Chunking:
    """Solves `problems` for one C after another, each from the last one's solution.

    `groups` numbers the rows so that few problems use only part of a group; -1 marks rows that none uses.
    `fits` is how many fits the caller's work amounts to, and `cache_bytes` what they may keep.
    """

    def __init__(
        self,
        kernel: Kernel,
        X: Matrix,
        groups: Indices,
        problems: Sequence[Problem],
        *,
        loss: str,
        tol: float,
        max_steps: int | None,
        cache_bytes: float,
        team: Team,
        fits: int = 1,
    ) -> None:
        self.kernel, self.X, self.team, self.fits = kernel, X, team, fits
        self.tol, self.max_steps, self.cache_bytes = tol, max_steps or np.iinfo(np.int64).max, cache_bytes
        self.layout = Layout(groups, problems)
        may_round = (
            kernel.suits_float32 and len(self.layout.order) >= FLOAT32_FROM_ROWS and tol >= FLOAT32_FROM_TOL
        )
        K = self._matrix(np.float32 if may_round else np.float64)
        if may_round and not 1e-20 < np.abs(K.diagonal()).max() < 1e30:
            K = self._matrix(np.float64)
        self.duals = self.layout.duals(checked_diagonal(K), loss)
        self._use(K)

    def solve(self, C: float, progress: Progress | None = None) -> Solution:
        """After each round, `progress` is told how many machines are unfinished, and the worst violation."""
        for dual in self.duals:
            dual.set_C(C)
        if self.K.dtype == np.float32:
            with np.errstate(over="ignore", invalid="ignore"):
                if solution := self._solve_in_float32(progress):
                    return solution
            self._widen()
        self._ascend(list(range(len(self.duals))), progress)
        return Solution.of(self.duals, self.layout.coefficients(self.duals), self.tol, float32_will_do=False)

    def sums_at(self, rows: Indices, coefficients: Matrix) -> Floats:
        """The outputs, less intercepts, of solutions' `coefficients` on some rows of the data."""
        in_order = sparse.csr_array(coefficients)[:, self.layout.order]
        return expand(self.K, in_order, self.team, self.layout.position[rows])

    def _matrix(self, dtype: DTypeLike) -> KernelMatrix:
        return self.kernel.matrix(self.X, rows=self.layout.order, dtype=dtype, centre=True)

    def _use(self, K: KernelMatrix) -> None:
        row_bytes = (1 - CHUNKS_SHARE) * self.cache_bytes
        first_chunks = sum(min(len(columns), ONE_CHUNK) ** 2 for columns in self.layout.columns)
        worthwhile = max(STORED_ENTRIES * self.fits, first_chunks)
        is_small = K.shape[0] ** 2 <= min(worthwhile, row_bytes / K.dtype.itemsize)
        self.K = StoredMatrix(K, self.team) if is_small else K
        self.rows = SharedRows(self.K, self.layout.edges, row_bytes)

    def _solve_in_float32(self, progress: Progress | None) -> Solution | None:
        """None if float32 rows cannot meet the tolerance."""
        duals, short, was_refined = self.duals, list(range(len(self.duals))), False
        for attempt in range(FLOAT32_ATTEMPTS):
            # A near miss needs only a few more steps; anything else needs exact outputs to go on from.
            if blurred := [m for m in short if attempt > 1 or (attempt and duals[m].rounding > self.tol / 2)]:
                self._recompute(blurred, SharedRows(self._matrix(np.float64), self.layout.edges, budget=0))
                was_refined = True
            if not self._ascend(short, progress):
                break
            coefficients = self.layout.coefficients(duals)
            bounds = rounding_bounds(
                self.kernel, self.X, self.layout, coefficients, self.K.magnitudes(), self.team
            )
            for m in short:
                duals[m].rounding = float(bounds[m])
            short = [m for m in short if duals[m].steps < self.max_steps and not duals[m].meets(self.tol)]
            if not short:
                return Solution.of(duals, coefficients, self.tol, float32_will_do=not was_refined)
        return None

    def _widen(self) -> None:
        del self.rows, self.K  # or both precisions would be in memory at once
        self._use(self._matrix(np.float64))
        for dual in self.duals:
            if not dual.noise(np.float32) < 1:  # rounding made the matrix indefinite, and the steps ran away
                dual.beta[:], dual.history = 0.0, []
        self._recompute(list(range(len(self.duals))), self.rows)

    def _ascend(self, machines: list[int], progress: Progress | None) -> bool:
        """False if a machine outgrew float32, which ends the round for all and leaves the outputs stale."""
        entries = CHUNKS_SHARE * self.cache_bytes / self.K.dtype.itemsize
        limits = Limits(self.tol, self.max_steps, int(np.clip((entries / 2) ** 0.5, 64, LARGEST_CHUNK)))
        ascents = {
            m: Ascent(self.duals[m], MovingSquare(self.K, self.layout.columns[m]), limits) for m in machines
        }
        while ascents:
            moves = dict(zip(ascents, self._round(list(ascents.values()), entries), strict=True))
            if any(ascent.needs_float64 for ascent in ascents.values()):
                return False
            self._apply({m: move for m, move in moves.items() if move}, self.rows)
            ascents = {m: ascents[m] for m, move in moves.items() if move}
            if progress:
                progress(len(ascents), max(self.duals[m].violation for m in moves))
        return True

    def _round(self, ascents: list[Ascent], entries: float) -> list[Move | None]:
        """Advance each machine by one chunk, with no more than `entries` in the chunks' matrices."""
        squares = [ascent.next_size**2 for ascent in ascents]
        all_fit = sum(squares) <= entries
        at_once = max(int(entries / max(squares)), 1) if max(squares) > THREADS_FROM**2 else 1
        team = replace(self.team, size=min(self.team.size, at_once))

        def advance(ascent: Ascent) -> Move | None:
            move = ascent.advance(self.team if len(ascents) == 1 else Team())
            if not all_fit:
                ascent.square.release()
            return move

        return team.map(advance, ascents)

    def _apply(self, moves: dict[int, Move], shared: SharedRows) -> None:
        if not moves:
            return
        rows = np.concatenate([self.layout.columns[m][move.members] for m, move in moves.items()])
        by_row = np.argsort(rows, kind="stable")
        owners = np.repeat(list(moves), [len(move.members) for move in moves.values()])[by_row]
        changes = np.concatenate([move.changes for move in moves.values()])[by_row]
        # Along a path of C, a coefficient at its bound will move again too.
        keep = np.concatenate([move.is_free for move in moves.values()])[by_row] | (self.fits > 1)
        offsets, outputs = self.layout.offsets, self.layout.outputs
        shared.add(rows[by_row], changes, keep, lambda group: offsets[group][owners], outputs, self.team)

    def _recompute(self, machines: list[int], exact: SharedRows) -> None:
        """Sum these machines' outputs anew from float64 rows."""
        moves = {}
        for m in machines:
            dual = self.duals[m]
            dual.outputs[:], dual.rounding, dual.exact_part = 0.0, 0.0, dual.beta.copy()
            support = dual.beta.nonzero()[0]
            moves[m] = Move(support, dual.beta[support], dual.is_free()[support])
        self._apply(moves, exact)
