"""One two-class linear SVM: its primal, its dual, and the best point of each found so far."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from widemargin.arrays import Floats
from widemargin.errors import NotSeparableError
from widemargin.solvers.linear import loops
from widemargin.solvers.linear.rows import Rows


@dataclass(frozen=True)
class Point:
    """A primal point (w, b) and a dual point a, with what a pass over the data tells of them."""

    w: Floats
    b: float
    margins: Floats  # These are y (X w + b).
    a: Floats
    sums: Floats  # These sum a y x over each class if there is an intercept, and else over both.


class Problem:
    """Minimise w.w / 2 + C sum_i weight_i loss(1 - y_i (x_i.w + b)), for the hinge or its square.

    The dual maximises sum(a) - |X'(a y)|^2 / 2 - sum(ridge a^2) / 2 over 0 <= a <= upper, and y.a = 0 when
    there is an intercept. `passes` counts the rows read so far, in units of the whole matrix.

    For regression, `targets` takes the place of each row's margin of 1, and sum(a) becomes targets.a.
    """

    def __init__(
        self,
        rows: Rows,
        y: Floats,
        weights: Floats,
        C: float,
        loss: str,
        has_intercept: bool,
        targets: Floats | None = None,
    ) -> None:
        self.is_classifier, self.targets = targets is None, 1.0 if targets is None else targets
        self.rows, self.C, self.has_intercept = rows, float(C), bool(has_intercept)
        self.y, self.weights = np.array(y, dtype=float), np.array(weights, dtype=float)
        self.is_squared = loss == "squared_hinge" and np.isfinite(C)
        self.counted = self.weights > 0
        costs = C * np.where(self.counted, self.weights, 1)
        self.upper = np.where(self.counted, np.inf if self.is_squared else costs, 0.0)
        self.ridge = 0.5 / costs if self.is_squared else np.zeros(rows.n)
        self.passes = 0.0

    def count_read(self, n_rows: int | np.integer) -> None:
        self.passes += int(n_rows) / self.rows.n

    def evaluate(self, w: Floats, b: float, base: Floats, h: Floats | None = None) -> Point:
        """Read the data once, for the point (w, b) with multipliers clip(base - h margins)."""
        self.passes += 1
        sums, h = np.zeros((1 + self.has_intercept, self.rows.d)), np.zeros(self.rows.n) if h is None else h
        margins, a = np.empty(self.rows.n), np.empty(self.rows.n)
        loops.evaluate(*self.rows.arrays, self.y, w, float(b), base, h, self.upper, margins, a, sums)
        self.rows.require_finite(margins)
        return Point(w, b, margins, a, sums)

    def point(self, w: Floats, b: float, margins: Floats, unclipped: Floats) -> Point:
        """Make the point whose margins are known, reading only the rows whose multipliers are not zero."""
        a = np.clip(unclipped, 0, self.upper)
        return Point(w, b, margins, a, self.class_sums(a))

    def class_sums(self, a: Floats) -> Floats:
        self.count_read(np.count_nonzero(a))
        sums = np.zeros((1 + self.has_intercept, self.rows.d))
        loops.combine(*self.rows.arrays, a * self.y, sums)
        return sums

    def loss(self, margins: Floats) -> float:
        slack = np.maximum(self.targets - margins, 0)
        total = float(self.weights @ (slack * slack if self.is_squared else slack))
        return self.C * total if total else 0.0

    def constant_objective(self) -> float:
        """Return the objective of the best classifier that ignores its input."""
        negative, positive = np.bincount(self.y > 0, self.weights, 2)
        b = (positive - negative) / (positive + negative) if self.has_intercept else 0.0
        return self.loss(self.y * (b if self.is_squared else np.sign(b)))

    def primal(self, point: Point) -> tuple[float, float]:
        """Return the objective and the factor of the better of (w, b) and its multiple that has no slack.

        Near a hard margin the last traces of slack cost far more than the stretch that removes them.
        """
        half_length = float(point.w @ point.w) / 2
        plain = (half_length + self.loss(point.margins), 1.0)
        least = float(np.min(point.margins, where=self.counted, initial=np.inf)) - 1e-13
        return (
            min(plain, (half_length / least**2, 1 / least)) if 0 < least < 1 and self.is_classifier else plain
        )

    def dual(self, a: Floats, sums: Floats) -> tuple[float, Floats, Floats]:
        """Return a lower bound on the optimum, with the feasible a that gives it and its X'(a y).

        The heavier class is scaled down until y.a = 0, and then all of a by the best factor allowed.
        """
        positive = self.y > 0
        total_positive = float(a @ positive)
        totals = np.array([float(a @ ~positive), total_positive])
        factors = totals.min() / np.maximum(totals, 1e-300) if self.has_intercept else np.ones(2)
        a, v = a * factors[positive.view(np.uint8)], factors[: len(sums)] @ sums
        total = float(factors @ totals if self.is_classifier else a @ self.targets)
        square = float(v @ v + (self.ridge * a) @ a)
        if total <= 0:
            return 0.0, a, v
        if np.isinf(self.C) and square <= 1e-22 * self.rows.spread * total**2:
            # sqrt(square) / total bounds the margin from above, and here it is rounding noise.
            raise NotSeparableError("Not separable; use a finite C.")
        room = 1 / float(np.max(a / np.maximum(self.upper, 1e-300)) + 1e-300)
        factor = min(total / square if square else np.inf, room)
        return factor * (total - factor * square / 2), np.minimum(factor * a, self.upper), factor * v


class Bracket:
    """The best primal and dual points met, whose objectives enclose the optimum."""

    def __init__(
        self, problem: Problem, tol: float, max_iter: int | None, watch: Callable[["Bracket"], None] | None
    ) -> None:
        self.problem, self.tol, self.max_iter, self.watch = problem, tol, max_iter, watch
        self.w, self.b, self.a = np.zeros(problem.rows.d), 0.0, np.zeros(problem.rows.n)
        self.objective, self.bound = np.inf, 0.0
        self.history: list[float] = []
        self.iterations = 0

    def offer(self, point: Point) -> None:
        """Keep the point's primal half, its dual half or both, where they improve the bracket."""
        objective, factor = self.problem.primal(point)
        if objective <= self.objective:
            self.objective, self.w, self.b = objective, factor * point.w, factor * point.b
        bound, a, _ = self.problem.dual(point.a, point.sums)
        if bound > self.bound:
            self.bound, self.a = bound, a
        self.history.append(self.objective)

    @property
    def gap(self) -> float:
        """The duality gap as a share of the objective."""
        return max(1 - self.bound / self.objective, 0.0) if self.objective else 0.0

    @property
    def is_closed(self) -> bool:
        return bool(self.gap <= self.tol)

    @property
    def is_finished(self) -> bool:
        return self.is_closed or self.iterations == self.max_iter

    def goes_on(self) -> bool:
        """Return whether another iteration is due, and count it if so."""
        if self.is_finished:
            return False
        if self.watch is not None:
            self.watch(self)
        self.iterations += 1
        return True
