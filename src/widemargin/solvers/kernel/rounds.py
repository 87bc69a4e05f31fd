"""One round of decomposition: each machine chooses a working set and optimises it.

This is the chunking of Cortes & Vapnik's section 2.1. A working set holds the free variables, and some new
ones from the bounds that violate the optimality conditions.
"""

from dataclasses import replace
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from widemargin.arrays import Floats, Indices, Mask, even_slices
from widemargin.kernels import KernelMatrix
from widemargin.kernels.stored import MovingSquare, StoredMatrix
from widemargin.solvers.kernel.cache import RowCache
from widemargin.solvers.kernel.schedule import SMALL_PROBLEM, Schedule
from widemargin.solvers.kernel.smo import smo_in_batch, smo_turn
from widemargin.solvers.kernel.state import State, Variables
from widemargin.solvers.kernel.subproblem import Subproblem
from widemargin.threads import Team

BATCH = 24  # So many small working sets go into one compiled call.


class Move(NamedTuple):
    """A change to some variables. The caller adds their kernel rows to the outputs."""

    entries: Indices
    changes: Floats
    is_free: Mask  # A free variable is likely to move again.


class _WorkingSets(NamedTuple):
    """Machine m's is entries[cuts[m]:cuts[m + 1]]. Those of `machines` are to be solved to `tols`."""

    entries: Indices
    cuts: Indices
    machines: Indices
    tols: Floats
    max_steps: int


class Rounds:
    """The working sets' kernel blocks hold no more than `room` values together."""

    def __init__(self, K: KernelMatrix, state: State, room: int, team: Team) -> None:
        self.K, self.state, self.layout, self.room, self.team = K, state, state.layout, room, team
        self.schedule, lengths = Schedule(state, room), state.machines.lengths
        capacities = np.minimum(np.minimum(lengths, self.schedule.largest) ** 2, room // len(lengths))
        self.blocks = [MovingSquare(self.layout.positions, each, K.dtype) for each in capacities.tolist()]

    def advance(self, machines: Indices, aims: Floats, max_steps: int, cache: RowCache) -> Move:
        """Optimise a working set of each of these machines. Call `update_gradient` first."""
        state, beta = self.state, self.state.variables.beta
        entries, tols = self.schedule.select(machines, cache, self.team), self.schedule.tols(machines, aims)
        before, was_free = beta[entries], state.is_free(entries)
        cuts = np.searchsorted(entries, state.machines.edges)
        sets = _WorkingSets(entries, cuts, machines, tols, max_steps)
        if len(machines) > 1 or isinstance(self.K, StoredMatrix):
            sets = self._solve_small(sets)
        if len(sets.machines):
            self._solve(sets, cache)

        changes = beta[entries] - before
        moved = changes != 0
        self.schedule.grow(np.diff(np.searchsorted(entries[moved & ~was_free], state.machines.edges)))
        return Move(entries[moved], changes[moved], state.is_free(entries[moved]))

    def _solve_small(self, sets: _WorkingSets) -> _WorkingSets:
        """Give the small working sets one turn of SMO. Return the others, and those left unsolved."""
        entries, cuts, machines, tols, max_steps = sets
        K, variables, steps, positions = self.K, self.state.variables, self.state.steps, self.layout.positions
        sizes, is_left = np.diff(cuts)[machines], np.ones(len(machines), bool)
        small = np.flatnonzero(sizes <= SMALL_PROBLEM)

        def solve_one(k: int) -> None:
            members = entries[cuts[machines[k]] : cuts[machines[k] + 1]]
            rows = positions[members]
            is_left[k] = smo_turn(
                K.block(rows, rows), variables, members, tols[k], steps, machines[k], max_steps
            )

        def solve_batch(values: Floats, batch: slice) -> None:
            own, shared = small[batch], (values, positions, variables, entries, cuts)
            is_left[own] = smo_in_batch(*shared, machines[own], tols[own], steps, max_steps)

        if isinstance(K, StoredMatrix):
            self.team.map(partial(solve_batch, K.values), even_slices(len(small), BATCH))
        else:
            (self.team if K.suits_threads(sizes.mean()) else Team()).map(solve_one, small.tolist())
        return sets._replace(machines=machines[is_left], tols=tols[is_left])

    def _solve(self, sets: _WorkingSets, cache: RowCache) -> None:
        entries, cuts, machines, tols, max_steps = sets
        state, areas = self.state, np.diff(cuts) ** 2
        held = [block.area for block in self.blocks]
        if must_share := len(areas) > 1 and np.maximum(held, areas).sum() > self.room:
            for square in compress(self.blocks, held):
                square.release()
        at_once = max(self.room // areas.max(), 1) if self.K.suits_threads(areas.max() ** 0.5) else 1
        recall = cache.block if self.K.is_costly else self.K.block
        fillers = self.team if len(machines) == 1 else Team()

        def solve(job: tuple[int, float]) -> None:
            m, tol = job
            members, block = self.blocks[m].move_to(self.K, entries[cuts[m] : cuts[m + 1]], fillers, recall)
            subproblem = Subproblem(block, Variables(*(each[members] for each in state.variables)))
            state.steps[m] = subproblem.solve(tol, int(state.steps[m]), max_steps, state.scale[m])
            state.variables.beta[members] = subproblem.variables.beta
            if must_share:
                self.blocks[m].release()

        jobs = list(zip(machines.tolist(), tols.tolist(), strict=True))
        replace(self.team, size=min(self.team.size, at_once)).map(solve, jobs)
