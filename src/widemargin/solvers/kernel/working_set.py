"""Choosing the variables to optimise next."""

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices, Mask
from widemargin.solvers.kernel.state import Variables

RISING, FALLING, FREE = range(3)


@njit(cache=True, nogil=True)
def select_working_sets(
    machines: Indices,
    edges: Indices,
    variables: Variables,
    n_new: Indices,
    reach: Floats,
    overlap: Floats,
    most: int,
    seed: int,
) -> Mask:
    """Mark the entries of these machines' next working sets."""
    _, _, low, high, beta, gradient = variables
    chosen = np.zeros(len(beta), np.bool_)
    for m in machines:
        own = slice(edges[m], edges[m + 1])
        _select(
            gradient[own],
            low[own],
            high[own],
            beta[own],
            n_new[m],
            reach[m],
            overlap[m],
            most,
            seed,
            chosen[own],
        )
    return chosen


@njit(cache=True, nogil=True)
def _select(
    gradient: Floats,
    low: Floats,
    high: Floats,
    beta: Floats,
    n_new: int,
    reach: float,
    overlap: float,
    most: int,
    seed: int,
    chosen: Mask,
) -> None:
    """Mark the free variables, and `n_new` from the bounds of which half can rise. Mark `most` at the most.

    A variable whose gradient holds it at its bound by more than `reach` is left out, as it would not move.

    Where the classes are separable, the worst violators are the best to add. Where they overlap, the worst
    lie in one corner of the data, and fitting them spoils the rest. So the more support vectors are at
    their bound, the more the choice is a sample of all violators.
    """
    members, counts = np.empty((3, len(beta)), np.int64), np.zeros(3, np.int64)
    for i in range(len(beta)):
        can_rise, can_fall = beta[i] < high[i], beta[i] > low[i]
        kind = can_fall * (FALLING + can_rise)
        members[kind, counts[kind]] = i
        counts[kind] += can_rise & (can_fall | (gradient[i] > -reach)) | can_fall & (gradient[i] < reach)

    room = most - min(counts[RISING], n_new // 2) - min(counts[FALLING], n_new // 2)
    for kind, way in ((RISING, 1.0), (FALLING, -1.0)):
        _mark_steepest(members[kind, : counts[kind]], gradient, way, n_new // 2, overlap, seed, chosen)
        share = room if counts[FREE] <= room else room // 2
        _mark_steepest(members[FREE, : counts[FREE]], gradient, way, share, 1.0, seed, chosen)


@njit(cache=True, nogil=True)
def _mark_steepest(
    candidates: Indices, gradient: Floats, way: float, count: int, randomness: float, seed: int, chosen: Mask
) -> None:
    """Mark about `count` candidates of greatest slope in the direction `way`.

    As `randomness` goes from 0 to 1, the slopes are capped and perturbed until the choice is nearly a sample.
    """
    if len(candidates) <= count:
        for i in candidates:
            chosen[i] = True
        return
    slopes, first, top, least = np.empty(len(candidates)), 0, -np.inf, np.inf
    for k in range(len(candidates)):
        slopes[k] = way * gradient[candidates[k]]
        least = min(least, slopes[k])
        if slopes[k] > top:
            first, top = k, slopes[k]
    cap, jitter = top - 0.95 * randomness * max(top, 0.0), abs(top) * (1e-6 + 0.25 * randomness**2)
    for k in range(len(candidates)):
        slopes[k] = min(slopes[k], cap) + jitter * _uniform(candidates[k] + 7919 * seed)

    # Counting is vectorised, so bisection finds the threshold sooner than a partial sort would.
    below, above = min(least, cap), cap + jitter
    for _ in range(60):
        middle, passing = (below + above) / 2, 0
        for k in range(len(slopes)):
            passing += slopes[k] > middle
        below, above = (middle, above) if passing >= count else (below, middle)
        if 0.9 * count <= passing < count:
            break
    for k in range(len(candidates)):
        if slopes[k] > above:
            chosen[candidates[k]] = True
    chosen[candidates[first]] = True  # With the worst pair in it, every working set makes progress.


@njit(inline="always")
def _uniform(key: int) -> float:
    """Return a hash of `key` in [0, 1): random enough, and the same on every thread and run."""
    mixed = key * 0x3C6EF35F & 0xFFFF_FFFF
    return ((mixed ^ mixed >> 15) * 0x2C1B3C6D & 0xFFFF_FFFF) / 2**32
