"""Training many machines on one kernel matrix.

The machines advance in step. In a round, each solves a chunk of its dual (in parallel over machines);
then the rows of the coefficients that moved bring all outputs up to date (in parallel over columns). Rows are
float32 for as long as a float64 check shows that their rounding leaves room for the tolerance.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.kernels import Kernel, KernelMatrix, expand
from widemargin.kernels.stored import StoredMatrix, square_block
from widemargin.solvers.kernel.ascent import Ascent, Limits, Move
from widemargin.solvers.kernel.dual import Dual
from widemargin.solvers.kernel.problem import Problem, Solution, checked_diagonal
from widemargin.solvers.kernel.rows import SharedRows
from widemargin.threads import Team

LARGEST_CHUNK = 2048
STORED_ENTRIES = 2**21  # for each fit that will share it, a matrix this size is quicker to compute whole
FLOAT32_FROM_ROWS, FLOAT32_FROM_TOL = 512, 1e-5
PROBES = 64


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
        sizes = np.bincount(groups + 1)
        self.order = np.argsort(groups, kind="stable")[sizes[0] :]
        self.edges = np.append(0, np.cumsum(sizes[1:]))
        is_large = len(self.order) >= FLOAT32_FROM_ROWS
        diagonal = self._use(
            np.float32 if kernel.suits_float32 and is_large and tol >= FLOAT32_FROM_TOL else np.float64
        )

        # A machine spans whole groups, and its outputs are a stretch of one flat array.
        spans = np.array([np.bincount(groups[each.rows], minlength=len(sizes) - 1) > 0 for each in problems])
        widths = spans * sizes[1:]
        ends = widths.cumsum().reshape(widths.shape)
        self.offsets = np.where(spans, ends - widths, -1).T.copy()
        self.outputs = np.zeros(ends[-1, -1])
        self.position = np.empty(len(groups), np.int64)
        self.position[self.order] = np.arange(len(self.order))
        self.columns: list[Indices] = []
        self.duals: list[Dual] = []
        for problem, span, end in zip(problems, spans, ends[:, -1], strict=True):
            columns = np.concatenate([np.arange(*self.edges[g : g + 2]) for g in np.flatnonzero(span)])
            signs, weights = np.ones(len(columns)), np.zeros(len(columns))
            places = np.searchsorted(columns, self.position[problem.rows])
            signs[places], weights[places] = problem.signs, problem.weights
            self.columns.append(columns)
            self.duals.append(
                Dual(signs, weights, diagonal[columns], self.outputs[end - len(columns) : end], loss)
            )
        self.stale: set[int] = set()

    def solve(self, C: float, on_round: Callable[[int, float], None] | None = None) -> Solution:
        """`on_round` is told how many machines are unfinished, and their worst violation."""
        machines = list(range(len(self.duals)))
        for dual in self.duals:
            dual.set_C(C)
        self._run(machines, on_round)
        if self.K.dtype == np.float32:
            self._measure_rounding()
        certificates = [dual.certificate(self.tol) for dual in self.duals]
        short = [
            m for m in machines if not certificates[m].converged and self.duals[m].steps < self.max_steps
        ]
        if short and self.K.dtype == np.float32:
            del self.rows, self.K  # or both precisions would be in memory at once
            self._use(np.float64)
            self.stale = set(machines)
            self._run(short, on_round)
            for m in short:
                certificates[m] = self.duals[m].certificate(self.tol)
        coefficients = self._coefficients()
        coefficients = sparse.csr_array(
            (coefficients.data, self.order[coefficients.indices], coefficients.indptr),
            shape=(len(machines), self.X.shape[0]),
        )
        intercepts = np.array([dual.intercept for dual in self.duals])
        is_constant = all(dual.is_constant for dual in self.duals)
        return Solution(coefficients, intercepts, certificates, is_constant, self.K.dtype.name)

    def sums_at(self, rows: Indices, coefficients: Matrix) -> Floats:
        """The outputs, less intercepts, of solutions' `coefficients` on some rows of the data."""
        return expand(self.K, sparse.csr_array(coefficients)[:, self.order], self.team, self.position[rows])

    def _use(self, dtype: DTypeLike) -> Floats:
        """Set up the kernel matrix and its cache in this precision or a wider one. Returns the diagonal."""
        self.K: KernelMatrix = self.kernel.matrix(self.X, rows=self.order, dtype=dtype, centre=True)
        if self.K.dtype == np.float32 and not 1e-20 < np.abs(self.K.diagonal()).max() < 1e30:
            return self._use(np.float64)
        diagonal = checked_diagonal(self.K)
        entries = self.cache_bytes / self.K.dtype.itemsize
        self.chunk_size = int(np.clip((entries / 16) ** 0.5, 64, LARGEST_CHUNK))
        entries -= min(self.team.size * self.chunk_size**2, entries)
        if len(self.order) ** 2 <= min(STORED_ENTRIES * self.fits, entries):
            self.K = StoredMatrix(self.K, self.team)
        self.rows = SharedRows(self.K, self.edges, entries * self.K.dtype.itemsize)
        return diagonal

    def _run(self, machines: list[int], on_round: Callable[[int, float], None] | None) -> None:
        self._refresh([m for m in machines if m in self.stale])
        is_rough = self.K.dtype == np.float32  # then some of the tolerance is left for the rounding
        limits = Limits(
            self.tol * (0.8 if is_rough else 1),
            self.max_steps,
            self.chunk_size,
            np.finfo(self.K.dtype).eps.item(),
        )
        ascents = {m: Ascent(self.duals[m], limits) for m in machines}

        def advance(m: int) -> Move | None:
            team = self.team if len(ascents) == 1 else Team()
            return ascents[m].advance(lambda members: square_block(self.K, self.columns[m][members], team))

        while ascents:
            moves = dict(zip(ascents, self.team.map(advance, list(ascents)), strict=True))
            self._apply({m: move for m, move in moves.items() if move})
            ascents = {m: ascents[m] for m, move in moves.items() if move}
            if on_round:
                on_round(len(ascents), max(self.duals[m].violation for m in moves))

    def _apply(self, moves: dict[int, Move]) -> None:
        if not moves:
            return
        rows = np.concatenate([self.columns[m][move.members] for m, move in moves.items()])
        by_row = np.argsort(rows, kind="stable")
        owners = np.repeat(list(moves), [len(move.members) for move in moves.values()])[by_row]
        changes = np.concatenate([move.changes for move in moves.values()])[by_row]
        # Along a path of C, a coefficient at its bound will move again too.
        keep = np.concatenate([move.is_free for move in moves.values()])[by_row] | (self.fits > 1)
        self.rows.add(
            rows[by_row], changes, keep, lambda group: self.offsets[group][owners], self.outputs, self.team
        )

    def _refresh(self, machines: list[int]) -> None:
        """Recompute outputs that were summed from float32 rows."""
        moves = {}
        for m in machines:
            dual = self.duals[m]
            dual.outputs[:], dual.rounding = 0.0, 0.0
            support = np.flatnonzero(dual.beta)
            moves[m] = Move(
                support, dual.beta[support], ((dual.low < dual.beta) & (dual.beta < dual.high))[support]
            )
        self._apply(moves)
        self.stale -= set(machines)

    def _coefficients(self) -> Matrix:
        supports = [np.flatnonzero(dual.beta) for dual in self.duals]
        values = np.concatenate([dual.beta[each] for dual, each in zip(self.duals, supports, strict=True)])
        columns = np.concatenate([all_[each] for all_, each in zip(self.columns, supports, strict=True)])
        starts = np.cumsum([0, *map(len, supports)])
        return sparse.csr_array((values, columns, starts), shape=(len(self.duals), len(self.order)))

    def _measure_rounding(self) -> None:
        """Recompute in float64 the outputs at some support vectors of each group, from least to largest.

        A violation is the difference of two outputs, and unseen errors may be twice the largest seen.
        """
        coefficients = self._coefficients()
        support, magnitudes = np.unique(coefficients.indices), self.K.magnitudes()
        count = max(PROBES // (len(self.edges) - 1), PROBES // 4)
        probes = []
        for members in np.split(support, np.searchsorted(support, self.edges[1:-1])):
            ranks = np.linspace(len(members) - 1, 0, min(count, len(members))).astype(np.intp)
            probes.append(members[np.argsort(magnitudes[members])[ranks]])
        columns, groups = np.concatenate(probes), np.repeat(np.arange(len(probes)), list(map(len, probes)))
        exact_K = self.kernel.matrix(
            self.X, self.X[self.order[columns]], rows=self.order[support], centre=True
        )
        exact = expand(exact_K, coefficients[:, support], self.team)
        offsets = self.offsets[groups].T
        errors = np.where(offsets >= 0, exact - self.outputs[offsets + columns - self.edges[groups]], 0.0)
        for dual, error in zip(self.duals, np.abs(errors).max(axis=1, initial=0.0), strict=True):
            dual.rounding = 4 * float(error)
