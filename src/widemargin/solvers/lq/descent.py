"""Coordinate descent for q <= 1, with exact zeros.

A round sweeps over the non-zero weights and the zeros that most want to move, which settles the signs. With
signs fixed the objective is smooth, and a Newton step does what would take thousands of sweeps on correlated
features. It stops at a duality gap of `tol` for q = 1, and for q < 1 when no single weight can lower the
objective by that share.
"""

import math
from collections.abc import Callable

import numpy as np

from widemargin.arrays import Floats, Indices
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.lq.coordinates import largest_gain, sweep
from widemargin.solvers.lq.design import Design
from widemargin.solvers.lq.linear import Solve, cholesky, conjugate_gradients
from widemargin.solvers.lq.objective import TOL, Problem, critical_c, entry_thresholds

MAX_ITER = 1000
RUNG = 0.5
RUNG_TOL = 1e-4
FEWEST_ENTRANTS = 10
SWEEPS = 8
PATIENCE = 8  # rounds without progress, after which rounding has won
SMALL_FACE = 100
DIRECT_PASSES = 400


class Descent:
    """Solves one target at one q, for any c.

    For q < 1 the minimum that is found depends on the start. Every c therefore starts from the rung above it
    on one ladder of solutions, which halves c from the value that leaves all weights at zero. So the answer
    for a c is the same whatever else is asked.
    """

    def __init__(
        self, design: Design, t: Floats, q: float, tol: float = TOL, max_iter: int | None = None
    ) -> None:
        self.design, self.t, self.q, self.tol, self.max_iter = design, t, q, tol, max_iter or MAX_ITER
        self.thresholds = entry_thresholds(design.squared_norms, q)
        self.top = critical_c(design, t, q)
        self.rungs: list[tuple[Floats, Floats]] = [(np.zeros(design.n_features), t)]

    def solve(self, c: float) -> tuple[Floats, Certificate]:
        depth = int(math.log(min(c / self.top, 1.0), RUNG)) if self.top else 0
        while len(self.rungs) <= depth:
            rung = self._descend(self.top * RUNG ** len(self.rungs), *self.rungs[-1], RUNG_TOL)
            self.rungs.append(rung[:2])
        w, _, certificate = self._descend(c, *self.rungs[depth], self.tol)
        return w, certificate

    def _descend(self, c: float, w: Floats, r: Floats, tol: float) -> tuple[Floats, Floats, Certificate]:
        design, q = self.design, self.q
        problem, bounds = Problem(design, self.t, c, q), self.thresholds * c ** (1 / (2 - q))
        w, r = w.copy(), r.copy()
        history: list[float] = []
        lowest, idle_rounds = np.full(2, np.inf), 0
        while True:
            v = design.correlate(r)
            certificate = _certificate(problem, w, r, v, bounds, tol, history)
            history.append(certificate.objective)
            measures = np.array([certificate.objective, certificate.gap or certificate.violation or 0.0])
            idle_rounds = 0 if (measures < lowest).any() else idle_rounds + 1
            lowest = np.minimum(lowest, measures * (1 - 1e-14))
            if certificate.converged or idle_rounds > PATIENCE or len(history) > self.max_iter:
                return w, r, certificate
            working = _working_set(w, v, bounds, design.squared_norms)
            enough = 1e-3 * tol * certificate.objective
            sweep(design, working, w, r, bounds[working], c, q, SWEEPS, enough)
            _newton_step(problem, working[w[working] != 0], w, r)


def _working_set(w: Floats, v: Floats, bounds: Floats, squared_norms: Floats) -> Indices:
    """The zeros that could gain most by moving, the keenest first, and then as many non-zero weights."""
    support = np.flatnonzero(w)
    excess = np.abs(v) - bounds
    excess[support] = 0
    entrants = np.flatnonzero(excess > 0)
    order = np.argsort(-(excess[entrants] ** 2) / squared_norms[entrants], kind="stable")
    return np.concatenate([entrants[order[: max(FEWEST_ENTRANTS, len(support))]], support])


def _certificate(
    problem: Problem, w: Floats, r: Floats, v: Floats, bounds: Floats, tol: float, history: list[float]
) -> Certificate:
    design, c, q, n_iter = problem.design, problem.c, problem.q, max(len(history), 1)
    if q == 1:
        value, gap = problem.gap(w, r, r, v)
        return Certificate(value, gap <= tol * value, n_iter, (*history, value), value - gap)
    value = problem.value(w[w != 0], r)
    gain = largest_gain(w, v, design.squared_norms, bounds, c, q)
    return Certificate(value, gain <= tol * value, n_iter, (*history, value), violation=gain / value)


def _newton_step(problem: Problem, support: Indices, w: Floats, r: Floats) -> None:
    """Improve `w` and `r` in place, changing no sign and no zero."""
    if not len(support):
        return
    c, q, face, x = problem.c, problem.q, problem.design.select(support), w[support]
    slopes = c * np.sign(x) * np.abs(x) ** (q - 1)
    downhill, value = face.correlate(r) - slopes, problem.value(x, r)

    def take(new: Floats) -> bool:
        residual = r - face.apply(new - x)
        is_better = problem.value(new, residual) <= value * (1 + 1e-15)
        if is_better:
            w[support], r[:] = new, residual
        return is_better

    if len(x) > SMALL_FACE and face.passes_to_factor(len(x)) > DIRECT_PASSES:
        _projected_search(face, x, downhill, take)
        return
    # Without the penalty's negative curvature, the model lies above the objective: its step cannot fail.
    for curvatures in ((q - 1) * slopes / x, 0.0) if q < 1 else (0.0,):
        solve = cholesky(face.gram.copy(), curvatures, jitter=1e-11)
        if solve and take(_walk(solve, x, solve(downhill))):
            return


def _walk(solve: Solve, x: Floats, step: Floats) -> Floats:
    """Follow a Newton step. A weight that reaches zero stays there, and the step is turned to suit."""
    x, turns = x.copy(), np.empty((0, len(x)))
    while len(crossing := np.flatnonzero(x * (x + step) < 0)):
        distances = -x[crossing] / step[crossing]
        j, distance = crossing[distances.argmin()], distances.min()
        x += distance * step
        x[j] = 0
        # Column j of the inverse Hessian, given the weights that are already held at zero.
        column = solve(np.eye(1, len(x), j)[0]) - turns[:, j] @ turns
        if column[j] <= 0:
            return x
        step = (1 - distance) * (step - step[j] / column[j] * column) * (x != 0)
        turns = np.vstack([turns, column / np.sqrt(column[j])])
    return x + step


def _projected_search(face: Design, x: Floats, downhill: Floats, take: Callable[[Floats], bool]) -> None:
    """For faces too large to factorise: an approximate step, with weights that cross zero set to zero."""
    step, _ = conjugate_gradients(
        lambda z: face.correlate(face.apply(z)), face.squared_norms, downhill, rtol=0.03, max_iter=40
    )
    for length in 0.5 ** np.arange(8):
        new = x + length * step
        if take(np.where(new * x > 0, new, 0.0)):
            return
