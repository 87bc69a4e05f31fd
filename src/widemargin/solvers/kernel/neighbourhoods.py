"""Working sets for a narrow kernel, whose free variables are too many to optimise together.

A variable then interacts only with its neighbours. So a working set is the pair that violates most, as in
SMO, and the violators around it. That takes about half the moves that the worst violators alone would.
"""

import numpy as np

from widemargin.arrays import Floats, Indices
from widemargin.solvers.kernel.cache import RowCache
from widemargin.solvers.kernel.state import State
from widemargin.threads import Team

FAR = 1e-9  # This stands in for a smaller kernel value, so that far violators fill what room is left.


def select_neighbourhoods(machines: Indices, state: State, size: int, cache: RowCache, team: Team) -> Indices:
    """Return the entries of these machines' next working sets, each of which has `size` at the most."""
    pairs, violators, slopes = zip(*(_violators(state, state.machines[m]) for m in machines), strict=True)
    chosen, closeness = [np.concatenate(pairs)], np.zeros(len(state.outputs))
    cache.add(chosen[0], np.ones(len(chosen[0])), True, closeness, team)
    for entries, own in zip(violators, slopes, strict=True):
        merits = (closeness[entries] + FAR) * own**2  # A step gains about the square of its slope.
        count = min(size - 2, len(entries))
        chosen.append(entries[np.argpartition(merits, -count)[-count:]])
    return np.concatenate(chosen)


def _violators(state: State, own: slice) -> tuple[Indices, Indices, Floats]:
    """Return a machine's worst pair, all its variables that would gain by moving, and their slopes."""
    _, _, low, high, beta, gradient = (each[own] for each in state.variables)
    rising, falling = np.where(beta < high, gradient, -np.inf), np.where(beta > low, -gradient, -np.inf)
    violators = np.flatnonzero((rising >= 0) | (falling >= 0))
    pair = np.array([rising.argmax(), falling.argmax()])
    return own.start + pair, own.start + violators, gradient[violators]
