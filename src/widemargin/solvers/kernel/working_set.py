"""Measuring how far a dual is from its optimum, and choosing the coefficients to work on next."""

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices


@njit(cache=True, nogil=True)
def survey(
    signs: Floats, outputs: Floats, ridge: Floats, sizes: Floats, low: Floats, high: Floats, beta: Floats
) -> tuple[float, float, float, float]:
    """The KKT violation, the intercept, the dual objective and the size of the terms in each output."""
    top, bottom, free_total, free_count, objective, size = -np.inf, np.inf, 0.0, 0, 0.0, 0.0
    for i in range(len(beta)):
        gradient = signs[i] - outputs[i] - ridge[i] * beta[i]
        top = max(top, gradient if beta[i] < high[i] else -np.inf)
        bottom = min(bottom, gradient if beta[i] > low[i] else np.inf)
        if beta[i] != 0:
            objective += beta[i] * (signs[i] + gradient) / 2
            size += (beta[i] * sizes[i]) ** 2
            if low[i] < beta[i] < high[i]:
                free_total += gradient
                free_count += 1
    intercept = free_total / free_count if free_count else (top + bottom) / 2
    return max(top - bottom, 0.0), intercept, objective, np.sqrt(size)


@njit(cache=True, nogil=True)
def choose(gradient: Floats, low: Floats, high: Floats, beta: Floats, newcomers: int, most: int) -> Indices:
    """The free coefficients, and the `newcomers` at a bound that most want to leave it, half each way.

    `gradient` is taken less the intercept. If the free ones are too many, the steepest each way are taken.
    """
    n = len(beta)
    members, counts = np.empty((3, n), np.int64), np.zeros(3, np.int64)
    for i in range(n):
        can_rise, can_fall = beta[i] < high[i], beta[i] > low[i]
        if can_rise or can_fall:
            kind = 2 if can_rise and can_fall else int(can_fall)
            members[kind, counts[kind]] = i
            counts[kind] += 1
    rising = _steepest(members[0, : counts[0]], gradient, 1.0, newcomers // 2)
    falling = _steepest(members[1, : counts[1]], gradient, -1.0, newcomers // 2)
    free, room = members[2, : counts[2]], most - len(rising) - len(falling)
    chosen = np.zeros(n, np.bool_)
    chosen[rising] = chosen[falling] = True
    for way in (1.0, -1.0):
        chosen[free if len(free) <= room else _steepest(free, gradient, way, room // 2)] = True
    return np.flatnonzero(chosen)


@njit(cache=True, nogil=True)
def _steepest(candidates: Indices, gradient: Floats, way: float, count: int) -> Indices:
    if len(candidates) <= count:
        return candidates
    # A slight, fixed jitter spreads ties over the data, which may be sorted.
    slopes = way * gradient[candidates] * (1 + 1e-11 * (candidates * 40503 & 0xFFFF))
    # A sample gives a threshold that spares the exact selection most of the candidates.
    sample = np.sort(slopes[:: max(len(slopes) // 128, 1)])
    passing = np.flatnonzero(
        slopes >= sample[max(len(sample) - 6 - 2 * count * len(sample) // len(slopes), 0)]
    )
    if len(passing) > count:
        candidates, slopes = candidates[passing], slopes[passing]
    return candidates[np.argpartition(-slopes, count)[:count]]
