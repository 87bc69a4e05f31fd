"""How large each round's working sets are, which rule chooses them, and how exactly they are solved."""

import numpy as np

from widemargin.arrays import Floats, Indices
from widemargin.solvers.kernel.cache import RowCache
from widemargin.solvers.kernel.neighbourhoods import select_neighbourhoods
from widemargin.solvers.kernel.state import State
from widemargin.solvers.kernel.working_set import select_working_sets
from widemargin.threads import Team

# These constants were tuned on the benchmarks. They change the time that a fit takes, and not its answer.
SMALL_PROBLEM = 384  # A machine with so few variables has them all in its working set.
LARGEST_WORKING_SET, LARGEST_IF_NARROW = 8192, 2048
NEIGHBOURHOOD = 4  # Its size is this times the root of the machine's, which balances its block and its round.
SMALLEST_NEIGHBOURHOOD = 512
ALL_FREE = 0.9  # If this share of a first working set ends free, a narrow kernel will free nearly all.
FEWEST_NEW, MOST_NEW = 192, 2048  # So many variables may join a working set from their bounds in a round.
GROWTH_SHARE = 0.2  # Their kernel block may cost this share of the last round's gradient update.
REACH = 0.3  # Variables that are within this share of the violation of moving may join too.
ROUND_TOL = 0.03  # A working set is solved to this share of the violation, since the next round changes it.
OVERLAP_TOL = 0.2  # It is solved more roughly still where most support vectors end at a bound.


class Schedule:
    """No working set's kernel block has more than `room` values. A machine that `is_whole` is its own."""

    def __init__(self, state: State, room: int) -> None:
        self.state, lengths = state, state.machines.lengths
        self.largest = int(
            min(max(room**0.5, 64), LARGEST_IF_NARROW if state.is_narrow else LARGEST_WORKING_SET)
        )
        size = max(int(NEIGHBOURHOOD * lengths.max() ** 0.5), SMALLEST_NEIGHBOURHOOD)
        self.neighbourhood = min(size, self.largest)
        self.is_whole = lengths <= min(SMALL_PROBLEM, self.largest)
        self.count, self.wanted = 0, np.zeros(len(lengths))

    def reset_growth(self) -> None:
        self.wanted[:] = 0

    def grow(self, entered: Indices) -> None:
        """Size the next working sets, given how many variables of each machine have just left a bound."""
        state = self.state
        # Where most support vectors end at a bound, many new variables only get in each other's way.
        shares = GROWTH_SHARE * (1 - state.measures.overlap / 2)
        self.wanted = np.sqrt(shares * state.machines.lengths / state.layout.n_copies * entered)

    def select(self, machines: Indices, cache: RowCache, team: Team) -> Indices:
        """Return the ascending entries of these machines' next working sets."""
        state, measures, crowded = self.state, self.state.measures, machines[:0]
        self.count += 1
        if state.is_narrow:
            if self.count == 2:
                is_all_free = measures.n_free > ALL_FREE * FEWEST_NEW
                self.is_whole |= is_all_free & (state.machines.lengths <= self.largest)
            is_crowded = ((measures.n_free > self.neighbourhood) & ~self.is_whole)[machines]
            machines, crowded = machines[~is_crowded], machines[is_crowded]
        n_new = np.minimum(np.maximum(self.wanted, FEWEST_NEW), min(MOST_NEW, self.largest // 2))
        n_new = np.where(self.is_whole, 2 * self.largest, n_new).astype(np.int64)
        reach = np.where(self.is_whole, np.inf, REACH * measures.violation)
        limits = n_new, reach, measures.overlap, self.largest, self.count
        chosen = select_working_sets(machines, state.machines.edges, state.variables, *limits)
        if len(crowded):
            chosen[select_neighbourhoods(crowded, state, self.neighbourhood, cache, team)] = True
        return np.flatnonzero(chosen)

    def tols(self, machines: Indices, aims: Floats) -> Floats:
        """Return the violations to solve these machines' working sets to, given their final `aims`."""
        measures = self.state.measures
        shares = np.where(self.is_whole, 0.0, ROUND_TOL + OVERLAP_TOL * measures.overlap**2)
        return np.maximum(aims / 2, (shares * measures.violation)[machines])
