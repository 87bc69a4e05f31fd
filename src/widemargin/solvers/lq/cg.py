"""The paper's method: iteratively reweighted Fletcher-Reeves conjugate gradients.

A chain is a sequence of points (c, q), solved in turn: the first from w = 1, and each other from the w of
the one before. Several chains advance together as the rows of a matrix, so that they share matrix products.
Equation numbers are those of Liu et al. 2014, and docs/papers/liu2014.md lists the misprints that are mended.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from widemargin.arrays import Floats
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.lq.coordinates import largest_gain
from widemargin.solvers.lq.design import Design
from widemargin.solvers.lq.objective import Problem, entry_thresholds

TAU_1 = 1e-5  # Stop when the objective changes by less than this.
TAU_2 = 4 * np.pi / 9  # Restart when the direction is further than this from steepest descent.
TAU_3 = 1e-5  # Prune the weights that are below this share of the norm of w.
MAX_ITER = 500
MOST_HALVINGS = 60
MOST_ROWS = 12  # The chains that advance together. BLAS is fastest at a multiple of four.

_compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")


class Solved(NamedTuple):
    """One point of one chain. `history` holds the objective before the first step and after each."""

    chain: int
    position: int
    w: Floats
    history: Floats


def reweighted_cg(
    design: Design,
    t: Floats,
    chains: Sequence[Sequence[tuple[float, float]]],
    *,
    masks: Floats | None = None,
    freeze: bool = True,
    tol: float = TAU_1,
    max_iter: int = MAX_ITER,
) -> Iterator[Solved]:
    """Minimise |t - B w|^2 / 2 + (c/q) sum |w_j|^q at every point of every chain, yielding each as it ends.

    `masks` has a row for each chain, with 1 for the samples that it fits and 0 for the others.
    For q < 2 the reweighting c |w|^(q-2) of a pruned weight is infinite, so with `freeze` it stays zero.
    Without `freeze` the reweighting is the 0 that the paper prints, and the weight may come back.
    Products with the design have its precision. All else is float64.
    """
    rows = min(-(-len(chains) // 4) * 4, MOST_ROWS) if len(chains) > 1 else 1
    precision = design.values.dtype
    w, rw, d = np.zeros((3, rows, design.n_features))
    directions, pruned = np.zeros((2, rows, design.n_features), precision)
    residual, mask = np.zeros((2, rows, design.n_samples))
    c, q, penalty, last_square = np.ones((4, rows))
    history, steps = np.zeros((rows, max_iter + 1)), np.zeros(rows, dtype=np.int64)
    is_busy, waiting = np.zeros(rows, dtype=np.bool_), iter(range(len(chains)))
    places: dict[int, tuple[int, int]] = {}

    def begin(row: int, chain: int | None, position: int) -> None:
        is_busy[row] = chain is not None
        if chain is None:
            return
        if position == 0:
            w[row], mask[row] = 1, 1 if masks is None else masks[chain]
        places[row], (c[row], q[row]) = (chain, position), chains[chain][position]
        steps[row], last_square[row] = 0, np.inf
        residual[row] = (design.combine(w[row].astype(precision)) - t) * mask[row]
        penalty[row] = _reweight(w[row], c[row], q[row], rw[row])
        history[row, 0] = residual[row] @ residual[row] / 2 + penalty[row]

    for row in range(rows):
        begin(row, next(waiting, None), 0)
    while is_busy.any():
        slopes = np.ascontiguousarray(design.correlate(residual.astype(precision)))
        descent = _turn(is_busy, slopes, w, rw, q, freeze, last_square, d, directions)
        Bd = design.combine(directions) * mask
        if _step(is_busy, d, Bd, descent, c, q, w, rw, penalty, residual, pruned):
            residual -= design.combine(pruned) * mask
        for row in _finished(is_busy, residual, penalty, tol, steps, history):
            chain, position = places[row]
            yield Solved(chain, position, w[row].copy(), history[row, : steps[row] + 1].copy())
            if position + 1 < len(chains[chain]):
                begin(row, chain, position + 1)
            else:
                begin(row, next(waiting, None), 0)


def certificate(problem: Problem, w: Floats, history: Floats, tol: float = TAU_1) -> Certificate:
    """How good `w` is. `converged` says only that the paper's stopping rule was met."""
    c, q, design = problem.c, problem.q, problem.design
    progress = bool(abs(history[-1] - history[-2]) < tol), len(history) - 1, tuple(history.tolist())
    r = problem.t - design.combine(w)
    v = design.correlate(r)
    if q >= 1:
        value, gap = problem.gap(w, r, r, v)
        return Certificate(value, *progress, dual_objective=max(value - gap, 0.0))
    value, norms = problem.value(w, r), np.maximum(design.squared_norms, 1e-300)
    bounds = entry_thresholds(norms, q) * c ** (1 / (2 - q))
    return Certificate(value, *progress, violation=largest_gain(w, v, norms, bounds, c, q) / value)


@_compiled
def _turn(
    is_busy: np.ndarray,
    slopes: Floats,
    w: Floats,
    rw: Floats,
    q: Floats,
    freeze: bool,
    last_square: Floats,
    d: Floats,
    directions: Floats,
) -> Floats:
    """Update each row's direction `d`, copy it to `directions`, and return -g.d."""
    descent, g = np.zeros(len(w)), np.empty(w.shape[1])
    for i in np.flatnonzero(is_busy):
        zeros_move, square = not freeze or q[i] >= 2, 0.0
        for j in range(len(g)):
            is_free = zeros_move | (w[i, j] != 0)
            g[j] = is_free * (slopes[i, j] + rw[i, j] * w[i, j])  # (10)
            d[i, j] *= is_free
            square += g[j] ** 2
        beta, product, length = square / last_square[i], 0.0, 0.0  # (19)
        for j in range(len(g)):
            d[i, j] = beta * d[i, j] - g[j]
            product -= g[j] * d[i, j]
            length += d[i, j] ** 2
        restart = product <= np.cos(TAU_2) * np.sqrt(square * length)
        for j in range(len(g)):
            directions[i, j] = -g[j] if restart else d[i, j]
            d[i, j] = directions[i, j]  # The step must take the very direction that meets the design.
        descent[i], last_square[i] = square if restart else product, square + 1e-300
    return descent


@_compiled
def _step(
    is_busy: np.ndarray,
    d: Floats,
    Bd: Floats,
    descent: Floats,
    c: Floats,
    q: Floats,
    w: Floats,
    rw: Floats,
    penalty: Floats,
    residual: Floats,
    pruned: Floats,
) -> bool:
    """Move each row along `d`, and move its small weights to `pruned`. Returns whether there were any."""
    new, count = np.empty(w.shape[1]), 0
    for i in np.flatnonzero(is_busy):
        slope, curvature, penalty_curvature = np.sum(residual[i] * Bd[i]), np.sum(Bd[i] ** 2), 1e-300
        for j in range(len(new)):
            penalty_curvature += rw[i, j] * d[i, j] ** 2
        length = descent[i] / (curvature + penalty_curvature)  # (16)
        # For q > 2 the reweighted quadratic is no upper bound, and its step may overshoot.
        for _ in range(MOST_HALVINGS):
            square = 0.0
            for j in range(len(new)):
                new[j] = w[i, j] + length * d[i, j]  # (20)
                square += new[j] ** 2
            change = (
                length * (slope + length * curvature / 2) + _reweight(new, c[i], q[i], rw[i]) - penalty[i]
            )
            if q[i] <= 2 or change <= -length * descent[i] / 4:
                break
            length /= 2
        residual[i] += length * Bd[i]

        threshold, at_zero, total = TAU_3 * np.sqrt(square), c[i] * (q[i] == 2), 0.0
        for j in range(len(new)):
            is_small = abs(new[j]) < threshold
            pruned[i, j], w[i, j] = is_small * new[j], (not is_small) * new[j]
            rw[i, j] = at_zero if is_small else rw[i, j]
            count += is_small & (new[j] != 0)
        for j in range(len(new)):
            total += rw[i, j] * w[i, j] ** 2
        penalty[i] = total / q[i]
    return count > 0


@_compiled
def _finished(
    is_busy: np.ndarray, residual: Floats, penalty: Floats, tol: float, steps: np.ndarray, history: Floats
) -> list[int]:
    """Record each row's objective, and return the rows that stop."""
    rows = []
    for i in np.flatnonzero(is_busy):
        steps[i] += 1
        history[i, steps[i]] = value = np.sum(residual[i] ** 2) / 2 + penalty[i]
        if abs(value - history[i, steps[i] - 1]) < tol or steps[i] == history.shape[1] - 1:
            rows.append(int(i))
    return rows


@_compiled
def _reweight(w: Floats, c: float, q: float, rw: Floats) -> float:
    """Set rw = c |w|^(q-2), which the paper takes as 0 at w = 0 (but c for q = 2). Returns the penalty."""
    at_zero, total = c * (q == 2), 0.0
    for j in range(len(w)):
        value = c * _power(abs(w[j]), q - 2)
        rw[j] = value if w[j] != 0 else at_zero
    for j in range(len(w)):
        total += rw[j] * w[j] * w[j]
    return total / q


_LOG_SERIES = 2 / np.log(2) / np.arange(15, 0, -2)
_EXP_SERIES = np.cumprod([1, *(np.log(2) / np.arange(1, 12))])[::-1].copy()
_ROOT_HALF = int(np.float64(0.5**0.5).view(np.int64))


@_compiled
def _power(x: float, exponent: float) -> float:
    """x^exponent for x > 0, to 12 digits. Numba can vectorise this, but not the C library's pow."""
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF) >> 52
    mantissa = np.int64(bits - (twos << 52)).view(np.float64)  # x / 2^twos, from 0.71 to 1.41
    s, series = (mantissa - 1) / (mantissa + 1), 0.0
    for k in range(len(_LOG_SERIES)):
        series = series * (s * s) + _LOG_SERIES[k]
    log2 = min(max(exponent * (np.int32(twos) + s * series), -1022.0), 1023.0)
    whole, series = np.rint(log2), 0.0
    for k in range(len(_EXP_SERIES)):
        series = series * (log2 - whole) + _EXP_SERIES[k]
    return series * np.int64((np.int32(whole) + 1023) << 52).view(np.float64)
