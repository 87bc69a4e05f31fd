"""Measuring how far a dual is from its optimum, and choosing the coefficients to work on next."""

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices, Mask

RISING, FALLING, FREE = range(3)


@njit(cache=True, nogil=True)
def survey(
    machines: Indices,
    starts: Indices,
    signs: Floats,
    outputs: Floats,
    exact_part: Floats,
    table: Floats,
    measures: Floats,
) -> None:
    """Fill in the gradient in `Duals.table`, and each machine's column of `measures`."""
    ridge, sizes, low, high, beta, gradient = table[0], table[1], table[2], table[3], table[4], table[5]
    for m in machines:
        top, bottom, free_total, free_count = -np.inf, np.inf, 0.0, 0
        objective, all_terms, rounded_terms = 0.0, 0.0, 0.0
        entries = range(np.uint64(starts[m]), np.uint64(starts[m + 1]))
        for i in entries:
            slope = gradient[i] = signs[i] - outputs[i] - ridge[i] * beta[i]
            can_rise, can_fall = beta[i] < high[i], beta[i] > low[i]
            top = max(top, slope if can_rise else -np.inf)
            bottom = min(bottom, slope if can_fall else np.inf)
            objective += beta[i] * (signs[i] + slope) / 2
            free_total += slope * (can_rise & can_fall)
            free_count += can_rise & can_fall
            all_terms += (sizes[i] * beta[i]) ** 2
            rounded_terms += (sizes[i] * (beta[i] - exact_part[i])) ** 2
        intercept = free_total / free_count if free_count else (top + bottom) / 2
        for i in entries:
            gradient[i] -= intercept
        measures[0, m], measures[1, m], measures[2, m] = max(top - bottom, 0.0), intercept, objective
        measures[3, m], measures[4, m] = all_terms**0.5, rounded_terms**0.5


@njit(cache=True, nogil=True)
def choose(
    machines: Indices, starts: Indices, table: Floats, newcomers: Indices, most: int, seed: int
) -> Mask:
    """The entries of these machines' next chunks."""
    low, high, beta, gradient = table[2], table[3], table[4], table[5]
    chosen = np.zeros(len(beta), np.bool_)
    for m in machines:
        own = slice(starts[m], starts[m + 1])
        _mark_chunk(gradient[own], low[own], high[own], beta[own], newcomers[m], most, seed, chosen[own])
    return chosen


@njit(cache=True, nogil=True)
def _mark_chunk(
    gradient: Floats,
    low: Floats,
    high: Floats,
    beta: Floats,
    newcomers: int,
    most: int,
    seed: int,
    chosen: Mask,
) -> None:
    """The free coefficients and `newcomers` from the bounds, half each way: `most` in all, at the most.

    Where the classes are separable, the worst violators are the best newcomers. Where they overlap, the worst
    lie in one corner of the data, and a chunk of them spoils the rest. So the more support vectors are at
    their bound, the more the choice is a sample of all violators.
    """
    members, counts, bounded = np.empty((3, len(beta)), np.int64), np.zeros(3, np.int64), 0
    for i in range(len(beta)):
        can_rise, can_fall = beta[i] < high[i], beta[i] > low[i]
        kind = can_fall * (FALLING + can_rise)
        members[kind, counts[kind]] = i
        counts[kind] += can_rise | can_fall
        bounded += (beta[i] != 0) & (can_rise != can_fall)
    overlap = bounded / max(bounded + counts[FREE], 1)

    room = most - min(counts[RISING], newcomers // 2) - min(counts[FALLING], newcomers // 2)
    for kind, way in ((RISING, 1.0), (FALLING, -1.0)):
        _mark_steepest(members[kind, : counts[kind]], gradient, way, newcomers // 2, overlap, seed, chosen)
        share = room if counts[FREE] <= room else room // 2
        _mark_steepest(members[FREE, : counts[FREE]], gradient, way, share, 1.0, seed, chosen)


@njit(cache=True, nogil=True)
def _mark_steepest(
    candidates: Indices, gradient: Floats, way: float, count: int, blur: float, seed: int, chosen: Mask
) -> None:
    """Mark about `count` candidates of greatest slope, once `blur` (0 to 1) has capped and shaken it."""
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
    cap, shake = top - 0.95 * blur * max(top, 0.0), abs(top) * (1e-6 + 0.25 * blur**2)
    for k in range(len(candidates)):
        slopes[k] = min(slopes[k], cap) + shake * _uniform(candidates[k] + 7919 * seed)

    # Counting is vectorised, so bisection finds the threshold sooner than a partial sort would.
    below, above = min(least, cap), cap + shake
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
    chosen[candidates[first]] = True  # with the worst pair in it, every chunk makes progress


@njit(inline="always")
def _uniform(key: int) -> float:
    """A hash of `key` in [0, 1): random enough, and the same on every thread and run."""
    mixed = key * 0x3C6EF35F & 0xFFFF_FFFF
    return ((mixed ^ mixed >> 15) * 0x2C1B3C6D & 0xFFFF_FFFF) / 2**32
