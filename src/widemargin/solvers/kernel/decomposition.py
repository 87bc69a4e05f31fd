"""The main loop: rounds of decomposition on one kernel matrix, until the machines are finished.

The machines advance in step. In a round, each optimises a working set (in parallel over machines). Then the
kernel rows of the variables that moved update every gradient (in parallel over columns).

Once those rows overflow the cache, the problem is shrunk to the samples that may still move. Rows are then
shorter, so more of them fit. The other samples' gradients are reconstructed when the rest is solved.
"""

from collections.abc import Callable

import numpy as np

from widemargin.arrays import Floats, Indices, Mask
from widemargin.kernels import KernelMatrix
from widemargin.kernels.local import LocalMatrix
from widemargin.kernels.stored import StoredMatrix
from widemargin.solvers.kernel.cache import RowCache
from widemargin.solvers.kernel.layout import Layout
from widemargin.solvers.kernel.rounds import Rounds
from widemargin.solvers.kernel.schedule import LARGEST_IF_NARROW, LARGEST_WORKING_SET, SMALL_PROBLEM
from widemargin.solvers.kernel.state import State
from widemargin.solvers.kernel.stopping import StoppingRule
from widemargin.solvers.kernel.verification import ErrorBound
from widemargin.threads import Team

# These constants were tuned on the benchmarks. They change the time that a fit takes, and not its answer.
STORED_SIDE = 1448  # Up to about this many samples, one triangle of the matrix costs less than its rows do.
WORKING_SETS_SHARE = 0.75  # Working sets may take this much of the cache. Kernel rows have the rest.
SHRINKING_REACH = 0.25  # A variable is shrunk once it presses on its bound by this share of the violation.
MOST_ACTIVE = 0.6  # Shrinking repays the reconstruction only if it leaves at most this share of the samples.

Progress = Callable[[int, float], None]


def is_worth_storing(layout: Layout, capacity: int, depth: int, n_fits: int) -> bool:
    """Tell whether to compute the whole kernel matrix at once. The cache holds `capacity` values."""
    side = STORED_SIDE * n_fits**0.5 + depth / 2  # Data with many features has many support vectors.
    in_working_sets = (np.minimum(layout.machines.lengths, SMALL_PROBLEM) ** 2).sum()
    room = capacity - _working_set_room(layout, capacity)
    return len(layout.order) ** 2 <= min(max(side**2, in_working_sets), room)


def _working_set_room(layout: Layout, capacity: int, largest: int = LARGEST_WORKING_SET) -> int:
    lengths = layout.machines.lengths
    useful = min(min(len(lengths), 2) * largest**2, int((lengths**2).sum()))
    return min(int(WORKING_SETS_SHARE * capacity), useful)


class Decomposition:
    """Holds `capacity` kernel values. `keeps_all_rows` caches the rows of variables at a bound too."""

    def __init__(
        self,
        K: KernelMatrix,
        state: State,
        bound: ErrorBound,
        capacity: int,
        team: Team,
        keeps_all_rows: bool,
    ) -> None:
        self.K, self.state, self.layout, self.bound = K, state, state.layout, bound
        self.team, self.keeps_all_rows = team, keeps_all_rows
        largest = LARGEST_IF_NARROW if state.is_narrow else LARGEST_WORKING_SET
        room = _working_set_room(self.layout, capacity, largest)
        is_cached = not isinstance(K, StoredMatrix | LocalMatrix)
        self.space = np.empty(min(capacity - room, K.shape[0] ** 2) if is_cached else 0, K.dtype)
        self.cache = RowCache(K, self.layout, space=self.space)
        self.rounds = Rounds(K, state, room, team)

    def run(self, machines: Indices, tols: Floats, max_steps: int, progress: Progress | None) -> None:
        """Optimise these machines. It may raise `OutgrewFloat32Error`, which leaves the outputs stale."""
        self.rounds.schedule.reset_growth()
        self.cache.forget_misses()
        self._optimise(machines, tols, max_steps, progress)

    def add_rows(self, entries: Indices, changes: Floats, keep: Mask | bool) -> None:
        """Update the outputs after these variables have changed, and cache the rows to `keep`."""
        self.bound.count(entries, changes)
        self.cache.add(entries, changes, keep, self.state.outputs, self.team, self.bound.mass)

    def _optimise(self, machines: Indices, tols: Floats, max_steps: int, progress: Progress | None) -> None:
        state, has_moved = self.state, not self.state.history
        rule = StoppingRule(state, self.K.dtype, tols, max_steps)
        while True:
            state.update_gradient(machines)
            measured, (machines, aims) = machines, rule.unfinished(machines)
            if has_moved and self.cache.active.all():
                state.record(measured)
            if progress:
                progress(len(machines), state.measures.violation[measured].max())
            if not len(machines):
                return
            if (active := self._samples_to_keep(machines)) is not None:
                self._optimise_shrunk(active, machines, tols, max_steps, progress)
            else:
                move = self.rounds.advance(machines, aims, max_steps, self.cache)
                self.add_rows(move.entries, move.changes, move.is_free | self.keeps_all_rows)
            has_moved = True

    def _samples_to_keep(self, machines: Indices) -> Mask | None:
        """Return the samples that these machines may still move, if it is time to shrink to them."""
        if not self.cache.is_too_small:
            return None
        state, variables = self.state, self.state.variables
        reach = np.full(len(state.machines), -np.inf)
        reach[machines] = SHRINKING_REACH * state.measures.violation[machines]
        reach = state.machines.repeat(reach)
        may_rise = (variables.beta < variables.high) & (variables.gradient > -reach)
        may_fall = (variables.beta > variables.low) & (variables.gradient < reach)
        active = np.zeros_like(self.cache.active)
        active[self.layout.positions[may_rise | may_fall]] = True
        return active if active.sum() <= MOST_ACTIVE * self.cache.active.sum() else None

    def _optimise_shrunk(
        self, active: Mask, machines: Indices, tols: Floats, max_steps: int, progress: Progress | None
    ) -> None:
        state, beta, wider = self.state, self.state.variables.beta, self.cache.active
        before, shrunk = beta.copy(), RowCache(self.K, self.layout, wider & ~active)
        self.cache = RowCache(self.K, self.layout, active, self.space)
        with state.frozen(shrunk.entries):
            self._optimise(machines, tols, max_steps, progress)
        moved = np.flatnonzero(beta != before)
        shrunk.add(moved, (beta - before)[moved], False, state.outputs, self.team, self.bound.mass)
        self.cache = RowCache(self.K, self.layout, wider, self.space)
