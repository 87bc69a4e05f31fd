"""One round of decomposition: each machine chooses a working set and optimises it.

This is the chunking of Cortes & Vapnik's section 2.1. A working set holds the free variables, and some new
ones from the bounds that violate the optimality conditions.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from widemargin.arrays import Floats, Indices, Mask, even_slices
from widemargin.kernels import KernelMatrix
from widemargin.kernels.stored import MovingSquare, StoredMatrix
from widemargin.solvers.kernel.cache import RowCache
from widemargin.solvers.kernel.neighbourhoods import select_neighbourhoods
from widemargin.solvers.kernel.smo import smo_in_batch, smo_turn
from widemargin.solvers.kernel.state import State, Variables
from widemargin.solvers.kernel.subproblem import Subproblem
from widemargin.solvers.kernel.working_set import select_working_sets
from widemargin.threads import Team

# These constants were tuned on the benchmarks. They change the time that a fit takes, and not its answer.
SMALL_PROBLEM = 384  # A machine with so few variables has them all in its working set.
LARGEST_WORKING_SET, LARGEST_IF_NARROW = 8192, 2048
NEIGHBOURHOOD = 4  # Its size is this times the root of the machine's, which balances its block and its round.
ALL_FREE = 0.9  # If this share of a first working set ends free, a narrow kernel will free nearly all.
FEWEST_NEW, MOST_NEW = 192, 2048  # So many variables may join a working set from their bounds in a round.
GROWTH_SHARE = 0.2  # Their kernel block may cost this share of the last round's gradient update.
REACH = 0.3  # Variables that are within this share of the violation of moving may join too.
ROUND_TOL = 0.03  # A working set is solved to this share of the violation, since the next round changes it.
OVERLAP_TOL = 0.2  # It is solved more roughly still where most support vectors end at a bound.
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
        lengths = state.machines.lengths
        self.largest = int(min(max(room**0.5, 64), LARGEST_IF_NARROW if K.is_narrow else LARGEST_WORKING_SET))
        self.neighbourhood = min(max(int(NEIGHBOURHOOD * lengths.max() ** 0.5), 512), self.largest)
        capacities = np.minimum(np.minimum(lengths, self.largest) ** 2, room // len(lengths))
        self.blocks = [MovingSquare(self.layout.positions, each, K.dtype) for each in capacities.tolist()]
        self.block_areas = np.zeros(len(lengths), np.int64)
        self.is_small = lengths <= min(SMALL_PROBLEM, self.largest)
        self.count = 0
        self.n_new = self.first_n_new = self._limited(np.zeros(len(lengths)))

    def reset_growth(self) -> None:
        self.n_new = self.first_n_new

    def advance(self, machines: Indices, aims: Floats, max_steps: int, cache: RowCache) -> Move:
        """Optimise a working set of each of these machines. Call `update_gradient` first."""
        state, self.count = self.state, self.count + 1
        beta, entries = state.variables.beta, self._select(machines, cache)
        before, was_free = beta[entries], state.is_free(entries)
        shares = np.where(self.is_small, 0.0, ROUND_TOL + OVERLAP_TOL * state.measures.overlap**2)
        tols = np.maximum(aims / 2, (shares * state.measures.violation)[machines])
        sets = _WorkingSets(
            entries, np.searchsorted(entries, state.machines.edges), machines, tols, max_steps
        )
        if len(machines) > 1 or isinstance(self.K, StoredMatrix):
            sets = self._solve_small(sets)
        if len(sets.machines):
            self._solve(sets, cache)

        changes = beta[entries] - before
        moved = changes != 0
        entered = np.bincount(
            state.machines.owners(entries[moved & ~was_free]), minlength=len(state.machines)
        )
        # Where most support vectors end at a bound, many new variables only get in each other's way.
        shares = GROWTH_SHARE * (1 - state.measures.overlap / 2)
        self.n_new = self._limited(np.sqrt(shares * state.machines.lengths / self.layout.n_copies * entered))
        return Move(entries[moved], changes[moved], state.is_free(entries[moved]))

    def _select(self, machines: Indices, cache: RowCache) -> Indices:
        """Return the ascending entries of these machines' working sets."""
        state, measures, crowded = self.state, self.state.measures, machines[:0]
        if self.K.is_narrow:
            if self.count == 2:
                is_all_free = measures.n_free > ALL_FREE * FEWEST_NEW
                self.is_small |= is_all_free & (state.machines.lengths <= self.largest)
                self.n_new = self.first_n_new = self._limited(self.n_new)
            is_crowded = ((measures.n_free > self.neighbourhood) & ~self.is_small)[machines]
            machines, crowded = machines[~is_crowded], machines[is_crowded]
        reach = np.where(self.is_small, np.inf, REACH * measures.violation)
        limits = self.n_new, reach, measures.overlap, self.largest, self.count
        chosen = select_working_sets(machines, state.machines.edges, state.variables, *limits)
        if len(crowded):
            chosen[select_neighbourhoods(crowded, state, self.neighbourhood, cache, self.team)] = True
        return np.flatnonzero(chosen)

    def _limited(self, n_new: Floats) -> Indices:
        counts = np.minimum(np.maximum(n_new, FEWEST_NEW), min(MOST_NEW, self.largest // 2)).astype(np.int64)
        return np.where(self.is_small, 2 * self.largest, counts)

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
        must_share = len(areas) > 1 and np.maximum(self.block_areas, areas).sum() > self.room
        for m in np.flatnonzero(self.block_areas * must_share).tolist():
            self._release(m)
        at_once = max(self.room // areas.max(), 1) if self.K.suits_threads(areas.max() ** 0.5) else 1
        recall = cache.block if self.K.is_costly else self.K.block
        fillers = self.team if len(machines) == 1 else Team()

        def solve(job: tuple[int, float]) -> None:
            m, tol = job
            members, block = self.blocks[m].move_to(self.K, entries[cuts[m] : cuts[m + 1]], fillers, recall)
            subproblem = Subproblem(block, Variables(*(each[members] for each in state.variables)))
            state.steps[m] = subproblem.solve(tol, int(state.steps[m]), max_steps, state.scale[m])
            state.variables.beta[members], self.block_areas[m] = (
                subproblem.variables.beta,
                self.blocks[m].area,
            )
            if must_share:
                self._release(m)

        jobs = list(zip(machines.tolist(), tols.tolist(), strict=True))
        replace(self.team, size=min(self.team.size, at_once)).map(solve, jobs)

    def _release(self, machine: int) -> None:
        self.blocks[machine].release()
        self.block_areas[machine] = 0
