"""The paper's method: iteratively reweighted Fletcher-Reeves conjugate gradients.

A chain is a sequence of points (c, q), solved in turn: the first from w = 1, and each other from the w of
the one before. Several chains advance together as the rows of a matrix, so that they share matrix products.
Equation numbers are those of Liu et al. 2014, and docs/papers/liu2014.md lists the misprints that are mended.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.polynomial import Chebyshev, Polynomial

from widemargin.arrays import Floats
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.lq.coordinates import largest_gain
from widemargin.solvers.lq.lanes import WIDTH
from widemargin.solvers.lq.objective import Problem, entry_thresholds
from widemargin.solvers.lq.products import Products

TAU_1 = 1e-5  # Stop when the objective changes by less than this.
TAU_2 = 4 * np.pi / 9  # Restart when the direction is further than this from steepest descent.
TAU_3 = 1e-5  # Prune the weights that are below this share of the norm of w.
MAX_ITER = 500
MOST_HALVINGS = 60
MOST_ROWS = WIDTH  # The chains that advance together. BLAS is fastest at a multiple of four.

_compiled = njit(cache=True, nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")


class Solved(NamedTuple):
    """One point of one chain. `history` holds the objective before the first step and after each."""

    chain: int
    position: int
    w: Floats
    history: Floats


def reweighted_cg(
    design: Products,
    t: Floats,
    chains: Sequence[Sequence[tuple[float, float]]],
    *,
    masks: Floats | None = None,
    starts: Sequence[Floats] | None = None,
    freeze: bool = True,
    tol: float = TAU_1,
    max_iter: int = MAX_ITER,
) -> Iterator[Solved]:
    """Minimise |t - B w|^2 / 2 + (c/q) sum |w_j|^q at every point of every chain, yielding each as it ends.

    `masks` has a row for each chain, with 1 for the samples that it fits and 0 for the others.
    `starts` has a w for each chain, to replace w = 1.
    For q < 2 the reweighting c |w|^(q-2) of a pruned weight is infinite, so with `freeze` it stays zero.
    Without `freeze` the reweighting is the 0 that the paper prints, and the weight may come back.
    Directions and products with the design have its precision. All else is float64.
    """
    rows = min(-(-len(chains) // 4) * 4, MOST_ROWS) if len(chains) > 1 else 1
    precision = design.precision
    w, rw = np.zeros((2, rows, design.n_features))
    d, pruned = np.zeros((2, rows, design.n_features), precision)
    residual, mask = np.zeros((2, rows, design.n_samples))
    c, q, penalty, last_square = np.ones((4, rows))
    history, steps = np.zeros((rows, max_iter + 1)), np.zeros(rows, dtype=np.int64)
    is_busy = np.zeros(rows, dtype=np.bool_)
    # After each point a chain goes to the back of the queue, so all rows stay busy until near the end.
    waiting = deque((chain, 0, 1.0 if starts is None else starts[chain]) for chain in range(len(chains)))
    places: dict[int, tuple[int, int]] = {}

    def begin(row: int) -> None:
        is_busy[row] = bool(waiting)
        if not waiting:
            d[row] = pruned[row] = 0
            return
        chain, position, w[row] = waiting.popleft()
        places[row], (c[row], q[row]) = (chain, position), chains[chain][position]
        steps[row], last_square[row], mask[row] = 0, np.inf, 1 if masks is None else masks[chain]
        residual[row] = (design.combine(w[row, None].astype(precision))[0] - t) * mask[row]
        penalty[row] = _reweight(w[row], c[row], q[row], rw[row])
        history[row, 0] = residual[row] @ residual[row] / 2 + penalty[row]

    for row in range(rows):
        begin(row)
    while places:
        slopes = np.ascontiguousarray(design.correlate(residual.astype(precision)))
        descent, penalty_curvature = _turn(is_busy, slopes, w, rw, q, freeze, last_square, d)
        Bd = design.combine(d) * mask
        if _step(is_busy, d, Bd, descent, penalty_curvature, c, q, w, rw, penalty, residual, pruned):
            residual -= design.combine(pruned) * mask
        for row in _finished(is_busy, residual, penalty, tol, steps, history):
            chain, position = places.pop(row)
            yield Solved(chain, position, w[row].copy(), history[row, : steps[row] + 1].copy())
            if position + 1 < len(chains[chain]):
                waiting.append((chain, position + 1, w[row].copy()))
            begin(row)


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
) -> tuple[Floats, Floats]:
    """Update each row's direction `d`. Return -g.d, and the reweighted penalty's curvature along d."""
    descent, curvature, g = np.zeros(len(w)), np.zeros(len(w)), np.empty(w.shape[1])
    for i in np.flatnonzero(is_busy):
        zeros_move, gg, gd, dd = not freeze or q[i] >= 2, 0.0, 0.0, 0.0
        for j in range(len(g)):
            is_free = zeros_move | (w[i, j] != 0)
            slope = slopes[i, j] + rw[i, j] * w[i, j] if is_free else 0.0  # (10)
            last = np.float64(d[i, j]) if is_free else 0.0
            g[j], d[i, j] = slope, last
            gg, gd, dd = gg + slope * slope, gd + slope * last, dd + last * last
        beta = gg / last_square[i]  # (19)
        # The angle between -g and the new direction, beta d - g, follows from the three sums.
        if gg - beta * gd <= np.cos(TAU_2) * np.sqrt(gg * max(gg - 2 * beta * gd + beta * beta * dd, 0.0)):
            beta = 0.0
        total = 0.0
        for j in range(len(g)):
            d[i, j] = beta * d[i, j] - g[j]
            total += rw[i, j] * d[i, j] * d[i, j]
        descent[i], curvature[i], last_square[i] = gg - beta * gd, total, gg + 1e-300
    return descent, curvature


@_compiled
def _step(
    is_busy: np.ndarray,
    d: Floats,
    Bd: Floats,
    descent: Floats,
    penalty_curvature: Floats,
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
        slope, curvature = 0.0, 0.0
        for k in range(Bd.shape[1]):
            slope, curvature = slope + residual[i, k] * Bd[i, k], curvature + Bd[i, k] ** 2
        length = descent[i] / (curvature + penalty_curvature[i] + 1e-300)  # (16)
        # For q > 2 the reweighted quadratic is no upper bound, and its step may overshoot.
        for _ in range(MOST_HALVINGS):
            square = 0.0
            for j in range(len(new)):
                new[j] = moved = w[i, j] + length * d[i, j]  # (20)
                square += moved * moved
            change = (
                length * (slope + length * curvature / 2) + _reweight(new, c[i], q[i], rw[i]) - penalty[i]
            )
            if q[i] <= 2 or change <= -length * descent[i] / 4:
                break
            length /= 2
        for k in range(Bd.shape[1]):
            residual[i, k] += length * Bd[i, k]
        penalty[i], dropped = _prune(new, TAU_3 * np.sqrt(square), c[i], q[i], w[i], rw[i], pruned[i])
        count += dropped
    return count > 0


@_compiled
def _prune(
    new: Floats, threshold: float, c: float, q: float, w: Floats, rw: Floats, pruned: Floats
) -> tuple[float, int]:
    """Share `new` between `w` and `pruned`, and adjust `rw`. Returns the penalty and the number pruned."""
    at_zero, total, count = c * (q == 2), 0.0, 0
    for j in range(len(w)):
        weight, reweighting = new[j], rw[j]
        is_small = abs(weight) < threshold
        kept = 0.0 if is_small else weight
        w[j], pruned[j], rw[j] = kept, weight - kept, at_zero if is_small else reweighting
        total += reweighting * kept * kept
        count += weight != kept
    return total / q, count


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
    """Set rw = c |w|^(q-2), which the paper takes as 0 at w = 0 (but c for q = 2). Returns the penalty.

    The power is right to 12 digits. Numba can vectorise it, but not the C library's pow, and two short loops
    keep the processor busier than one long one.
    """
    at_zero, total = c * (q == 2), 0.0
    for j in range(len(w)):
        rw[j] = (q - 2) * _log2(abs(w[j]))
    for j in range(len(w)):
        weight, value = w[j], c * _exp2(rw[j])
        rw[j] = value = value if weight != 0 else at_zero
        total += value * weight * weight
    return total / q


def _series(function: Callable[[Floats], Floats], degree: int, low: float, high: float) -> Floats:
    """The coefficients of a polynomial close to the function, from the highest power down."""
    return Chebyshev.interpolate(function, degree, [low, high]).convert(kind=Polynomial).coef[::-1].copy()


# With s = (x - 1) / (x + 1), the logarithm of x is s times a smooth function of s².
_LOG_SERIES = _series(lambda square: 2 / np.log(2) * np.arctanh(square**0.5) / square**0.5, 5, 0, 0.0295)
_EXP_SERIES = _series(np.exp2, 9, -0.5, 0.5)
_ROOT_HALF = int(np.float64(0.5**0.5).view(np.int64))


@_compiled
def _log2(x: float) -> float:
    bits = np.float64(x).view(np.int64)
    twos = (bits - _ROOT_HALF) >> 52
    mantissa = np.int64(bits - (twos << 52)).view(np.float64)  # x / 2^twos, from 0.71 to 1.41
    s, series = (mantissa - 1) / (mantissa + 1), _LOG_SERIES[0]
    for k in range(1, len(_LOG_SERIES)):
        series = series * (s * s) + _LOG_SERIES[k]
    return np.int32(twos) + s * series


@_compiled
def _exp2(x: float) -> float:
    x = min(max(x, -1022.0), 1023.0)
    whole, series = np.rint(x), _EXP_SERIES[0]
    for k in range(1, len(_EXP_SERIES)):
        series = series * (x - whole) + _EXP_SERIES[k]
    return series * np.int64((np.int32(whole) + 1023) << 52).view(np.float64)
