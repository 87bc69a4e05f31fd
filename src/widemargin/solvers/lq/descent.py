"""Coordinate descent for q <= 1, with exact zeros.

A round sweeps over a working set: the non-zero weights, and the zeros that most violate their optimality
condition. That settles the signs, and a Newton step follows with the signs fixed. On large data, rounds run
on a shortlist of the features, and all are read only to check the result.

It stops at a duality gap of `tol` for q = 1, and for q < 1 when no single weight can lower the objective by
that share.
"""

import math
from typing import NamedTuple

import numpy as np

from widemargin.arrays import Floats, Indices
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.lq.coordinates import largest_gain, sweep
from widemargin.solvers.lq.design import Design
from widemargin.solvers.lq.face import newton_step
from widemargin.solvers.lq.objective import TOL, Problem, critical_c, entry_thresholds

MAX_ITER = 1000
PATH_RATIO = 0.5  # Each c on the path of warm starts is this share of the one before.
PATH_TOL = 1e-4
FEWEST_VIOLATORS = 10  # A working set takes at least this many zeros, if so many violate.
SWEEPS = 12  # A Newton step follows at most this many sweeps.
PATIENCE = 8  # After this many rounds without progress, only rounding is left.
WORTH_A_SHORTLIST = 300_000  # With fewer entries, a pass over all features costs less than the selection.


class State(NamedTuple):
    """Weights, their residual, and its correlations B' r."""

    w: Floats
    r: Floats
    v: Floats


class Descent:
    """Solves one target at one q, for any c.

    For q < 1 the minimum that is found depends on the start. Every c therefore starts from the point above it
    on one fixed path of solutions, which descends from the c that leaves all weights at zero. So the answer
    for a c is the same whatever else is asked. The lasso has one minimum, and starts from the last c if that
    is nearer.
    """

    def __init__(
        self, design: Design, t: Floats, q: float, tol: float = TOL, max_iter: int | None = None
    ) -> None:
        self.design, self.t, self.q, self.tol, self.max_iter = design, t, q, tol, max_iter or MAX_ITER
        self.thresholds = entry_thresholds(design.squared_norms, q)
        self.critical_c = critical_c(design, t, q)
        self.path = [State(np.zeros(design.n_features), t, design.correlate(t))]
        self.last = (self.critical_c, self.path[0])

    def solve(self, c: float) -> tuple[Floats, Certificate]:
        last_c, start = self.last
        if self.q < 1 or not PATH_RATIO**2 * last_c <= c <= last_c / PATH_RATIO:
            depth = int(math.log(min(c / self.critical_c, 1.0), PATH_RATIO)) if self.critical_c else 0
            while len(self.path) <= depth:
                self.path.append(
                    self._at(self.critical_c * PATH_RATIO ** len(self.path), self.path[-1], PATH_TOL)[0]
                )
            start = self.path[depth]
        state, certificate = self._at(c, start, self.tol)
        self.last = (min(c, self.critical_c), state)
        return state.w, certificate

    def _at(self, c: float, start: State, tol: float) -> tuple[State, Certificate]:
        bounds = self.thresholds * c ** (1 / (2 - self.q))
        return _descend(Problem(self.design, self.t, c, self.q), bounds, start, tol, self.max_iter)


def _descend(
    problem: Problem, bounds: Floats, start: State, tol: float, max_iter: int, may_shortlist: bool = True
) -> tuple[State, Certificate]:
    """Solve from `start`. `bounds` holds the correlation that each feature must exceed to have a weight."""
    design, c, q = problem.design, problem.c, problem.q
    w, r, v = start.w.copy(), start.r.copy(), start.v
    history: list[float] = []
    lowest, idle_rounds, rounds = np.full(2, np.inf), 0, 0
    while True:
        value, gap = _measure(problem, bounds, State(w, r, v))
        history.append(value)
        idle_rounds = 0 if value < lowest[0] or gap < lowest[1] else idle_rounds + 1
        lowest = np.minimum(lowest, [value * (1 - 1e-14), gap * (1 - 1e-14)])
        if gap <= tol * value or idle_rounds > PATIENCE or rounds >= max_iter:
            measure = (value - gap, None) if q == 1 else (None, gap / value if value else 0.0)
            return State(w, r, v), Certificate(
                value, gap <= tol * value, max(rounds, 1), tuple(history), *measure
            )

        support = np.flatnonzero(w)
        size = 3 * len(support) + 100
        if may_shortlist and design.values.size > WORTH_A_SHORTLIST and 3 * size < len(w):
            priority = np.abs(v) / bounds
            priority[support] = np.inf
            listed = np.sort(np.argpartition(priority, -size)[-size:])
            part, state = Problem(design.select(listed), problem.t, c, q), State(w[listed], r, v[listed])
            (w[listed], r, _), inner = _descend(
                part, bounds[listed], state, tol / 2, max_iter - rounds, False
            )
            rounds += inner.n_iter
        else:
            working = np.concatenate([_worst_violators(support, v, bounds, design.squared_norms), support])
            rounds += 1
            # The lasso's gap is about the root of what is left to gain, and more on columns of uneven scale.
            least_gain = value * (tol**2 * 0.01**rounds if q == 1 else tol / 4)
            if not sweep(design, working, w, r, bounds[working], c, q, SWEEPS, least_gain):
                newton_step(problem, np.flatnonzero(w), w, r, effort=rounds)
        v = design.correlate(r)


def _worst_violators(support: Indices, v: Floats, bounds: Floats, squared_norms: Floats) -> Indices:
    """Return the zeros that could gain most by moving, best first, and at most as many as the support."""
    excess = np.abs(v) - bounds
    excess[support] = 0
    violators = np.flatnonzero(excess > 0)
    order = np.argsort(-(excess[violators] ** 2) / squared_norms[violators], kind="stable")
    return violators[order[: max(FEWEST_VIOLATORS, len(support))]]


def _measure(problem: Problem, bounds: Floats, state: State) -> tuple[float, float]:
    """Return the objective, and the duality gap or for q < 1 the most that one weight could gain."""
    w, r, v = state
    if problem.q == 1:
        return problem.gap(w, r, r, v)
    gain = largest_gain(w, v, problem.design.squared_norms, bounds, problem.c, problem.q)
    return problem.value(w[w != 0], r), gain
