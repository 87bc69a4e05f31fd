"""Rounds of chunking on one kernel matrix, until the machines are finished.

The machines advance in step. In a round, each solves a chunk of its dual (in parallel over machines); then
the rows of the coefficients that moved bring all outputs up to date (in parallel over columns).

Once those rows overflow the cache, the samples far from every margin are set aside. Rows are then shorter,
so more of them fit. The outputs that were left behind catch up when the rest is solved.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from widemargin.arrays import Indices, Mask
from widemargin.kernels import KernelMatrix
from widemargin.kernels.stored import StoredMatrix
from widemargin.solvers.kernel.duals import Duals
from widemargin.solvers.kernel.layout import Layout
from widemargin.solvers.kernel.rounds import LARGEST_CHUNK, ONE_CHUNK, Rounds
from widemargin.solvers.kernel.rows import SharedRows
from widemargin.solvers.kernel.targets import Targets
from widemargin.threads import Team

STORED_SIDE = 1448
CHUNKS_SHARE = 0.75  # of the cache, at the most; kernel rows have the rest
REACH = 0.25  # a sample is far if its margin is off by this share of the violation
MOST_NEAR = 0.6  # of the samples, for setting the others aside to be worth the catching up

Progress = Callable[[int, float], None]


@dataclass(frozen=True)
class Limits:
    tol: float
    max_steps: int
    cache_bytes: float


def _worth_storing(K: KernelMatrix, duals: Duals, fits: int) -> float:
    """The size of a matrix that is quicker to compute whole, from one triangle, than row by row."""
    side = STORED_SIDE * fits**0.5 + K.depth / 2  # wide data has many support vectors
    return max(side**2, (np.minimum(duals.lengths, ONE_CHUNK) ** 2).sum())


class Ascent:
    """`fits` is how many fits the caller's work on this matrix amounts to."""

    def __init__(
        self, K: KernelMatrix, layout: Layout, duals: Duals, limits: Limits, team: Team, fits: int
    ) -> None:
        self.layout, self.duals, self.limits, self.team, self.fits = layout, duals, limits, team, fits
        cache, whole = int(limits.cache_bytes / K.dtype.itemsize), K.shape[0] ** 2
        for_chunks = min(int(CHUNKS_SHARE * cache), min(len(duals), 2) * LARGEST_CHUNK**2)
        for_chunks = min(for_chunks, int((duals.lengths**2).sum()))
        is_small = whole <= min(_worth_storing(K, duals, fits), cache - for_chunks)
        self.K = StoredMatrix(K, team) if is_small else K
        self.space = np.empty(0 if is_small else min(cache - for_chunks, whole), K.dtype)
        self.rows = SharedRows(self.K, layout, space=self.space)
        self.rounds = Rounds(self.K, layout, duals, for_chunks, team)

    def run(self, machines: Indices, progress: Progress | None) -> None:
        """Raises `OutgrewFloat32Error`, which leaves the outputs stale."""
        self.rounds.start()
        self._climb(machines, progress)

    def _climb(self, machines: Indices, progress: Progress | None) -> None:
        duals, limits = self.duals, self.limits
        targets = Targets(duals, self.K.dtype, limits.tol, limits.max_steps)
        while True:
            measured, (machines, aims) = machines, targets.of(machines)
            if self.rows.covered.all():
                duals.record(measured)
            if progress:
                progress(len(machines), duals.violation[measured].max())
            if not len(machines):
                return
            if (near := self._few_near_samples(machines)) is not None:
                self._climb_on(near, machines, progress)
            else:
                move = self.rounds.advance(machines, aims, limits.max_steps)
                # Along a path of C, a coefficient at its bound will move again too.
                keep = move.is_free | (self.fits > 1)
                self.rows.add(move.entries, move.changes, keep, duals.outputs, self.team)

    def _few_near_samples(self, machines: Indices) -> Mask | None:
        """The samples that these machines may still move, if it is time to work on them alone."""
        duals = self.duals
        if not self.rows.have_overflowed or duals.has_free_bound:  # delta depends on all the slacks
            return None
        reach = np.full(len(duals), -np.inf)
        reach[machines] = REACH * duals.violation[machines]
        reach = duals.spread(reach)
        may_rise = (duals.beta < duals.high) & (duals.gradient > -reach)
        may_fall = (duals.beta > duals.low) & (duals.gradient < reach)
        near = np.zeros_like(self.rows.covered)
        near[self.layout.positions[may_rise | may_fall]] = True
        return near if near.sum() <= MOST_NEAR * self.rows.covered.sum() else None

    def _climb_on(self, near: Mask, machines: Indices, progress: Progress | None) -> None:
        duals, covered, before = self.duals, self.rows.covered, self.duals.beta.copy()
        far = SharedRows(self.K, self.layout, covered & ~near)
        self.rows = SharedRows(self.K, self.layout, near, self.space)
        with duals.pinned(far.entries):
            self._climb(machines, progress)
        moved = np.flatnonzero(duals.beta != before)
        far.add(moved, (duals.beta - before)[moved], False, duals.outputs, self.team)
        self.rows = SharedRows(self.K, self.layout, covered, self.space)
