"""One round of Cortes & Vapnik's chunking (section 2.1): each machine chooses a chunk and solves it."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from widemargin.arrays import Floats, Indices, Mask
from widemargin.kernels import KernelMatrix
from widemargin.kernels.expansion import even_slices
from widemargin.kernels.stored import MovingSquare, StoredMatrix
from widemargin.solvers.kernel.chunk import Chunk
from widemargin.solvers.kernel.duals import Duals
from widemargin.solvers.kernel.layout import Layout
from widemargin.solvers.kernel.smo import take_first_turns
from widemargin.solvers.kernel.working_set import choose
from widemargin.threads import Team

ONE_CHUNK, LARGEST_CHUNK = 384, 8192  # a problem of the first size is solved whole
FEWEST_NEWCOMERS, MOST_NEWCOMERS = 128, 2048
CHUNK_SHARE = 0.2  # the newcomers' square may cost this share of the rows that the last ones needed
ROUND_GAIN = 0.03  # a chunk is solved to this share of the violation: the next one changes the problem anyway
BATCH = 24  # small chunks in one compiled call
THREADS_FROM = 150  # smaller chunks spend their time in Python, where threads only wait for each other


@dataclass(frozen=True)
class Move:
    """A change to some coefficients. The caller adds their kernel rows to the outputs."""

    entries: Indices
    changes: Floats
    is_free: Mask  # and so likely to move again


class _Chunks(NamedTuple):
    """Machine m's chunk is entries[cuts[m]:cuts[m + 1]]. Those of `machines` are to be solved to `tols`."""

    entries: Indices
    cuts: Indices
    machines: Indices
    tols: Floats
    max_steps: int


class Rounds:
    """The chunks' matrices hold no more than `room` values together."""

    def __init__(self, K: KernelMatrix, layout: Layout, duals: Duals, room: int, team: Team) -> None:
        self.K, self.layout, self.duals, self.room, self.team = K, layout, duals, room, team
        self.largest = int(np.clip(room**0.5, 64, LARGEST_CHUNK))
        capacities = np.minimum(np.minimum(duals.lengths, self.largest) ** 2, room // len(duals))
        self.squares = [MovingSquare(K, layout.positions, capacity) for capacity in capacities.tolist()]
        self.held = np.zeros(len(duals), np.int64)
        self.is_whole = duals.lengths <= min(ONE_CHUNK, self.largest)
        self.count = 0
        self.start()

    def start(self) -> None:
        self.newcomers = self._newcomers(np.zeros(len(self.duals)))

    def advance(self, machines: Indices, targets: Floats, max_steps: int) -> Move:
        """Solve a chunk of each of these machines, which have just been measured."""
        duals, self.count = self.duals, self.count + 1
        chosen = choose(machines, duals.starts, duals.table, self.newcomers, self.largest, self.count)
        entries = np.flatnonzero(chosen)
        before, was_free = duals.beta[entries], duals.is_free(entries)
        rough = np.where(self.is_whole[machines], 0.0, ROUND_GAIN * duals.violation[machines])
        tols = np.maximum(targets / 2, rough)
        chunks = _Chunks(entries, np.searchsorted(entries, duals.starts), machines, tols, max_steps)
        if isinstance(self.K, StoredMatrix):
            chunks = self._take_first_turns(self.K.values, chunks)
        self._solve(chunks)

        changes = duals.beta[entries] - before
        moved = changes != 0
        entered = np.bincount(self.layout.owners(entries[moved & ~was_free]), minlength=len(duals))
        self.newcomers = self._newcomers(np.sqrt(CHUNK_SHARE * duals.lengths * entered))
        return Move(entries[moved], changes[moved], duals.is_free(entries[moved]))

    def _newcomers(self, wanted: Floats) -> Indices:
        counts = wanted.clip(FEWEST_NEWCOMERS, MOST_NEWCOMERS).clip(max=self.largest // 2).astype(np.int64)
        return np.where(self.is_whole, 2 * ONE_CHUNK, counts)

    def _take_first_turns(self, K: Floats, chunks: _Chunks) -> _Chunks:
        """Solve the small chunks in batches, as far as SMO's first turn goes. Returns those that are left."""
        entries, cuts, machines, tols, max_steps = chunks
        small, is_left = np.flatnonzero(np.diff(cuts)[machines] <= ONE_CHUNK), np.ones(len(machines), bool)
        shared = K, self.layout.positions, self.duals.table, entries, cuts

        def begin(batch: slice) -> None:
            own = small[batch]
            is_left[own] = take_first_turns(*shared, machines[own], tols[own], self.duals.steps, max_steps)

        self.team.map(begin, even_slices(len(small), BATCH))
        return chunks._replace(machines=machines[is_left], tols=tols[is_left])

    def _solve(self, chunks: _Chunks) -> None:
        entries, cuts, machines, tols, max_steps = chunks
        duals, areas = self.duals, np.diff(cuts) ** 2
        must_share = len(duals) > 1 and np.maximum(self.held, areas).sum() > self.room
        for m in np.flatnonzero(self.held * must_share).tolist():
            self._release(m)
        at_once = max(self.room // areas.max(), 1) if areas.max() > THREADS_FROM**2 else 1
        helpers = self.team if len(machines) == 1 else Team()

        def solve(job: tuple[int, float]) -> None:
            m, tol = job
            members, square = self.squares[m].move_to(entries[cuts[m] : cuts[m + 1]], helpers)
            chunk = Chunk(square, *duals.table.take(members, axis=1))
            duals.steps[m] = chunk.solve(tol, int(duals.steps[m]), max_steps)
            duals.beta[members], self.held[m] = chunk.beta, self.squares[m].area
            if must_share:
                self._release(m)

        jobs = list(zip(machines.tolist(), tols.tolist(), strict=True))
        replace(self.team, size=min(self.team.size, at_once)).map(solve, jobs)

    def _release(self, machine: int) -> None:
        self.squares[machine].release()
        self.held[machine] = 0
