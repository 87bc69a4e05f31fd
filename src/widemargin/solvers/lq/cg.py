"""The paper's method: iteratively reweighted Fletcher-Reeves conjugate gradients, from w = 1.

Each grid point is one row of a matrix, so a whole grid advances by matrix products. The places where this
departs from the printed equations are listed in docs/papers/liu2014.md.
"""

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.lq.coordinates import largest_gain
from widemargin.solvers.lq.design import Design
from widemargin.solvers.lq.objective import Problem, entry_thresholds
from widemargin.threads import stop_if_abandoned

TAU_1 = 1e-5  # stop when the objective changes by less
TAU_2 = 4 * np.pi / 9  # restart when the direction is further than this from steepest descent
TAU_3 = 1e-5  # prune weights below this share of the norm of w
MAX_ITER = 500
MOST_HALVINGS = 60


def reweighted_cg(
    design: Design, t: Floats, cs: Floats, qs: Floats, tol: float, max_iter: int | None
) -> list[tuple[Floats, Certificate]]:
    """The solution at each pair (cs[i], qs[i]). `converged` means that the paper's stopping rule was met."""
    max_iter = max_iter or MAX_ITER
    pull, c, q = design.correlate(t), cs[:, None], qs[:, None]
    w: Floats = np.ones((len(cs), design.n_features))
    points = np.arange(len(cs))
    slope = np.repeat(_curve(design, w[:1]) - pull, len(cs), axis=0)  # of the squared error: B'(B w - t)
    rw = _reweights(w, c, q)
    direction, last_square = np.zeros_like(w), np.full(len(cs), np.inf)

    def objective() -> Floats:
        return (t @ t + np.vecdot(w, slope) - w @ pull) / 2 + _penalty(w, rw, q)

    final, has_stopped = np.empty_like(w), np.zeros(len(cs), dtype=bool)
    history = [np.full(len(cs), np.nan)]
    history[0][:] = objective()
    for iteration in range(1, max_iter + 1):
        stop_if_abandoned()
        # For q < 2 the reweighting of a zero is infinite, so a pruned weight stays pruned.
        is_free = (w != 0) | (q >= 2)
        g = (slope + rw * w) * is_free  # (10)
        square = np.vecdot(g, g)
        direction = ((square / last_square)[:, None] * direction - g) * is_free  # (19)
        descent = -np.vecdot(g, direction)
        restart = descent <= np.cos(TAU_2) * np.sqrt(square * np.vecdot(direction, direction))
        direction[restart], descent[restart], last_square = -g[restart], square[restart], square + 1e-300

        curved = _curve(design, direction)
        curvature = np.vecdot(direction, curved)
        length = descent / (curvature + np.vecdot(rw * direction, direction) + 1e-300)  # (16)
        w, rw = _step(w, rw, c, q, direction, length, descent, np.vecdot(slope, direction), curvature)
        slope += length[:, None] * curved
        _prune(design, w, rw, q, slope)

        history.append(np.full(len(cs), np.nan))
        history[-1][points] = objective()
        has_stopped[points] = stops = np.abs(history[-1][points] - history[-2][points]) < tol
        if iteration == max_iter or stops.all():
            final[points] = w
            break
        if stops.any():
            final[points[stops]] = w[stops]
            state = (points, w, rw, c, q, slope, direction, last_square)
            points, w, rw, c, q, slope, direction, last_square = (each[~stops] for each in state)

    residuals = t - design.apply(final)
    ends = zip(
        cs, qs, final, residuals, design.correlate(residuals), np.transpose(history), has_stopped, strict=True
    )
    return [
        (
            w,
            _certificate(
                Problem(design, t, float(c), float(q)), w, r, v, values[~np.isnan(values)], bool(stopped)
            ),
        )
        for c, q, w, r, v, values, stopped in ends
    ]


def uses_gram(design: Design) -> bool:
    """Whether B'B is a shorter way to B'B w than B and B' are."""
    return design.n_features**2 < 2 * design.columns.size


def _curve(design: Design, rows: Floats) -> Floats:
    """B'B times each row."""
    return rows @ design.gram if uses_gram(design) else design.correlate(design.apply(rows))


def _reweights(w: Floats, c: Floats, q: Floats) -> Floats:
    """c |w|^(q-2), and at w = 0 the paper's 0 (but c for q = 2)."""
    is_zero = w == 0
    return c * (np.abs(w) + is_zero) ** (q - 2) * (~is_zero | (q == 2))


def _penalty(w: Floats, rw: Floats, q: Floats) -> Floats:
    return np.vecdot(rw * w, w) / q[:, 0]


def _step(
    w: Floats,
    rw: Floats,
    c: Floats,
    q: Floats,
    direction: Floats,
    length: Floats,
    descent: Floats,
    slope: Floats,
    curvature: Floats,
) -> tuple[Floats, Floats]:
    """The new weights and their reweighting. Halves `length` in place until the objective falls enough.

    Only q > 2 needs that: there the reweighted quadratic is no upper bound, and its step overshoots.
    """
    new = w + length[:, None] * direction
    new_rw = _reweights(new, c, q)
    rows = np.flatnonzero(q[:, 0] > 2)
    if not len(rows):
        return new, new_rw
    before, after = _penalty(w, rw, q), _penalty(new, new_rw, q)
    for _ in range(MOST_HALVINGS):
        change = length * (slope + length * curvature / 2) + after - before
        rows = rows[~(change <= -length * descent / 4)[rows]]
        if not len(rows):
            break
        length[rows] /= 2
        new[rows] = shorter = w[rows] + length[rows, None] * direction[rows]
        new_rw[rows] = shorter_rw = _reweights(shorter, c[rows], q[rows])
        after[rows] = _penalty(shorter, shorter_rw, q[rows])
    return new, new_rw


def _prune(design: Design, w: Floats, rw: Floats, q: Floats, slope: Floats) -> None:
    """Set small weights to zero, and take their part out of `rw` and `slope`."""
    is_small = (np.abs(w) < TAU_3 * np.sqrt(np.vecdot(w, w))[:, None]) & (w != 0)
    if not is_small.any():
        return
    points, features = np.divmod(np.flatnonzero(is_small), w.shape[1])
    if uses_gram(design):
        slope -= sparse.csr_array((w[points, features], (points, features)), w.shape) @ design.gram
    else:
        columns = np.flatnonzero(is_small.any(axis=0))
        slope -= design.correlate(design.select(columns).apply(w[:, columns] * is_small[:, columns]))
    w[points, features] = 0
    rw[points, features] *= q[points, 0] == 2


def _certificate(
    problem: Problem, w: Floats, r: Floats, v: Floats, history: Floats, stopped: bool
) -> Certificate:
    c, q, progress = problem.c, problem.q, (stopped, len(history) - 1, tuple(history.tolist()))
    if q >= 1:
        value, gap = problem.gap(w, r, r, v)
        return Certificate(value, *progress, dual_objective=max(value - gap, 0.0))
    value, norms = problem.value(w, r), np.maximum(problem.design.squared_norms, 1e-300)
    bounds = entry_thresholds(norms, q) * c ** (1 / (2 - q))
    return Certificate(
        value, *progress, violation=largest_gain(w, np.ascontiguousarray(v), norms, bounds, c, q) / value
    )
