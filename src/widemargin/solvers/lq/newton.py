"""Newton's method for q > 1, stopped by the duality gap.

At the optimum the residual r = t - B w and the weights satisfy B' r = c sign(w) |w|^(q-1). Each step
replaces that curve by its tangent at a pivot, which leaves a ridge regression with one unknown a sample.
For q <= 2 the dual is smooth, and guides the choice of the next pivot; for q > 2 the objective is.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from widemargin.arrays import Floats
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.lq.design import Design
from widemargin.solvers.lq.objective import Problem, signed_power
from widemargin.solvers.lq.systems import NewtonSystems

MAX_ITER = 500
LARGEST_EXPONENT = 12  # A larger exponent p in the dual is approached by doubling.
MOST_LEVERAGE = 1e10  # One column may outweigh the others in the linear system by at most this factor.
MOST_LEVERAGE_FOR_CG = 100  # Such columns slow conjugate gradients down, so their limit starts lower.
PATIENCE = 3  # A phase ends after this many steps that do not help.


class Estimate(NamedTuple):
    """Weights, a dual point, the weights' objective, and the gap between the two."""

    w: Floats
    r: Floats
    value: float
    gap: float


def newton_path(
    design: Design, t: Floats, cs: Sequence[float], q: float, tol: float, max_iter: int | None
) -> Iterator[tuple[Floats, Certificate]]:
    """Yield the solution at each of the decreasing `cs`. Each starts from those before it."""
    system, p = NewtonSystems(design), q / (q - 1)
    easier_exponents = [p / 2**k for k in range(math.ceil(math.log2(p / LARGEST_EXPONENT)), 0, -1)]
    solved: list[tuple[float, Estimate]] = []
    for c in cs:
        last = None if easier_exponents or not solved else _extrapolated(solved, c)
        for stage in easier_exponents:
            last, _ = _solve(Problem(design, t, c, stage / (stage - 1)), system, last, 1e-4, MAX_ITER)
        last, certificate = _solve(Problem(design, t, c, q), system, last, tol, max_iter or MAX_ITER)
        solved = [*solved[-1:], (c, last)]
        yield last.w, certificate


def _extrapolated(solved: list[tuple[float, Estimate]], c: float) -> Estimate:
    """Make a start for c from the last two solutions, by linear extrapolation in log c."""
    (older_c, older), (newer_c, newer) = solved[0], solved[-1]
    if older_c == newer_c or not (older.w.any() and newer.w.any()):
        return newer
    step = min(math.log(c / newer_c) / math.log(newer_c / older_c), 1.0)

    def extrapolate(before: Floats, now: Floats) -> Floats:
        growth = np.linalg.norm(now) / np.linalg.norm(before)
        return (now + step * (now - growth * before)) * growth**step

    return newer._replace(w=extrapolate(older.w, newer.w), r=extrapolate(older.r, newer.r))


def _solve(
    problem: Problem, system: NewtonSystems, start: Estimate | None, tol: float, max_iter: int
) -> tuple[Estimate, Certificate]:
    t = problem.t
    at_zero = float(t @ t) / 2
    best, history = Estimate(np.zeros(problem.design.n_features), t, at_zero, at_zero), []
    if (start is None or not start.w.any()) and not problem.design.correlate(t).any():
        return best._replace(gap=0.0), Certificate(at_zero, True, 0, (at_zero,), at_zero)
    steps = _dual_steps if problem.q <= 2 else _primal_steps
    converged = False
    with np.errstate(all="ignore"):  # Trial points may overflow, and are then passed over.
        for estimate in islice(steps(problem, system, start), max_iter):
            history.append(estimate.value)
            best = estimate if estimate.gap < best.gap else best
            # t - B w is known only to rounding, which must not count against a still smaller objective.
            if converged := best.gap <= tol * best.value + 1e-28 * at_zero:
                break
    bound = max(best.value - best.gap, 0.0)
    return best, Certificate(best.value, converged, len(history), tuple(history), bound)


def _estimate(problem: Problem, w: Floats, r: Floats, v: Floats) -> Estimate:
    return Estimate(w, r, *problem.gap(w, problem.t - problem.design.combine(w), r, v))


def _dual_steps(problem: Problem, system: NewtonSystems, start: Estimate | None) -> Iterator[Estimate]:
    """For q <= 2: damped Newton on the dual."""
    design, t, c, q = problem.design, problem.t, problem.c, problem.q
    r = t if start is None else start.r
    v = design.correlate(r)
    scale = _best_dual_scale(problem, r, v)
    r, v = scale * r, scale * v
    w = signed_power(v / c, 1 / (q - 1))
    while True:
        D = (np.abs(v) / c) ** ((2 - q) / (q - 1)) / (c * (q - 1))
        g = t - r - design.combine(w)
        dr, dv, dw = system.solve(D, g)
        yield _estimate(problem, w + dw, r + dr, v + dv)

        share = 1 - 1 / q
        conjugate, linear, square, slope = share * (w @ v), (t - r) @ dr, dr @ dr / 2, g @ dr
        for step in (0.5**k for k in range(70)):
            moved = v + step * dv
            w = signed_power(moved / c, 1 / (q - 1))
            rise = step * linear - step**2 * square - (share * (w @ moved) - conjugate)
            if rise >= 0.2 * step * slope - 1e-14 * conjugate / share:
                break
        else:
            return
        r, v = r + step * dr, moved


def _best_dual_scale(problem: Problem, r: Floats, v: Floats) -> float:
    """Return the s that maximises the dual at s r. It solves s r.r + s^(p-1) c sum |v/c|^p = t.r."""
    c, p = problem.c, problem.q / (problem.q - 1)
    largest, goal = np.abs(v).max(), problem.t @ r
    if largest == 0 or goal <= 0:
        return 1.0
    log_power = math.log(c * ((np.abs(v) / largest) ** p).sum()) + p * math.log(largest / c)
    first, second = math.log(r @ r / goal), log_power - math.log(goal)
    log_s = min(-first, -second / (p - 1))
    for _ in range(6):
        linear, power = math.exp(first + log_s), math.exp(second + (p - 1) * log_s)
        log_s -= (linear + power - 1) / (linear + (p - 1) * power)
    return math.exp(log_s)


def _primal_steps(problem: Problem, system: NewtonSystems, start: Estimate | None) -> Iterator[Estimate]:
    """For q > 2: full steps while they keep narrowing the gap, then damped Newton on the objective."""
    design, t, c, q = problem.design, problem.t, problem.c, problem.q
    w, r = (_first_weights(problem), np.zeros_like(t)) if start is None else (start.w, start.r)
    v = design.correlate(r)
    least_gap, best_w, failures = math.inf, w, 0
    limits = (MOST_LEVERAGE_FOR_CG * 1.2 ** min(step, 100) for step in count())
    while failures < PATIENCE:
        on_tangent, r, v = _tangent_solution(problem, system, w, r, v, next(limits))
        yield (estimate := _estimate(problem, on_tangent, r, v))
        if estimate.gap < least_gap and estimate.value < t @ t:
            least_gap, best_w = estimate.gap, on_tangent
        else:
            failures += 1 if math.isfinite(estimate.gap) else PATIENCE
            system.tighten()
        w = _next_pivot(problem, w, on_tangent, signed_power(v / c, 1 / (q - 1)))

    w, r, v = best_w, np.zeros_like(r), np.zeros_like(v)
    stalls = 0
    while stalls < PATIENCE:
        on_tangent, r, v = _tangent_solution(problem, system, w, r, v, next(limits))
        moved = _line_search(problem, w, on_tangent - w)
        residual = t - design.combine(moved)
        pairs = [(on_tangent, r, v), (moved, r, v), (moved, residual, design.correlate(residual))]
        yield min(
            (_estimate(problem, *pair) for pair in pairs),
            key=lambda each: np.nan_to_num(each.gap, nan=np.inf),
        )
        if moved is w:  # Near the optimum, rounding hides the objective's fall before the gap closes.
            stalls, moved = stalls + 1, on_tangent
            system.tighten()
        w = moved


def _tangent_solution(
    problem: Problem, system: NewtonSystems, w: Floats, r: Floats, v: Floats, limit: float
) -> tuple[Floats, Floats, Floats]:
    """Return the weights, r and B' r that solve the problem with the curve replaced by its tangent at w."""
    off_curve = v - problem.c * signed_power(w, problem.q - 1)
    D = _inverse_curvatures(problem, w, None if system.is_direct else limit)
    dr, dv, dw = system.solve(D, problem.t - r - problem.design.combine(w), off_curve)
    return w + dw, r + dr, v + dv


def _first_weights(problem: Problem) -> Floats:
    """Return about the weight that each feature would get alone, scaled down so that they fit together."""
    design, v = problem.design, problem.design.correlate(problem.t)
    w = np.minimum(np.abs(v) / design.squared_norms, np.abs(v / problem.c) ** (1 / (problem.q - 1)))
    w = np.copysign(w, v)
    outputs = design.combine(w)
    return w * min(1.0, (w @ v) / (outputs @ outputs))


def _inverse_curvatures(problem: Problem, w: Floats, limit: float | None) -> Floats:
    """Return the inverse of the penalty's curvature, capped where w is near zero."""
    design, q = problem.design, problem.q
    leverages = np.minimum(design.squared_norms / (problem.c * (q - 1) * np.abs(w) ** (q - 2)), 1e100)
    if limit:
        leverages = np.minimum(leverages, limit * (1 + np.median(leverages)))
    if leverages.max() > MOST_LEVERAGE:
        rank = max(design.n_features - design.n_samples, 0)
        leverages = np.minimum(leverages, MOST_LEVERAGE * (1 + np.partition(leverages, rank)[rank]))
    return leverages / design.squared_norms


def _next_pivot(problem: Problem, w: Floats, on_tangent: Floats, on_curve: Floats) -> Floats:
    """Choose the next pivot. With one feature, the solution lies between the two candidates.

    The nearer one therefore never overshoots. Where the penalty curves more than the data, `on_curve` is
    close to the solution, and is taken anyway.
    """
    c, q = problem.c, problem.q
    curvatures = c * (q - 1) * np.minimum(np.abs(w), np.abs(on_curve)) ** (q - 2)
    is_nearer = np.abs(on_curve - w) < np.abs(on_tangent - w)
    return np.where(is_nearer | (curvatures > problem.design.squared_norms), on_curve, on_tangent)


def _line_search(problem: Problem, w: Floats, direction: Floats) -> Floats:
    """Return the lowest point on the line, among w itself and steps that are powers of two."""
    residual, change = problem.t - problem.design.combine(w), problem.design.combine(direction)
    lowest, best = problem.value(w, residual), w
    for step in 0.5 ** np.arange(-3, 120):
        value = problem.value(moved := w + step * direction, residual - step * change)
        if value < lowest:
            lowest, best = value, moved
        elif best is not w:
            break
    return best
