"""The machines' dual problems, a point in each, and those points' certificates.

With s the weights, xi the slacks and beta = y * alpha, each loss maximises y.beta - beta'K beta / 2 - penalty
subject to sum(beta) = 0 (equation numbers are Cortes & Vapnik's):

    loss            primal w.w / 2 + ...     penalty                  bounds
    hard margin     0                        0                        0 <= alpha              (15)-(18)
    hinge           C sum s xi               0                        0 <= alpha <= C s       appendix A.2
    squared_hinge   C sum s xi^2             sum alpha^2 / (4 C s)    0 <= alpha              (67)
    squared_sum     C (sum s xi)^2           delta^2 / (4 C)          0 <= alpha <= delta s   (59), k = 2

The paper prints delta^2 / (2 C) in (26), which is the dual of C / 2 in its primal (25).
"""

from collections.abc import Iterator
from contextlib import contextmanager
from math import isnan
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

from widemargin.arrays import Floats, Indices, Mask, Selection
from widemargin.solvers.certificate import Certificate, NotSeparableError
from widemargin.solvers.kernel.working_set import survey

Value = TypeVar("Value", bound=np.generic)

LOSSES = frozenset({"hinge", "squared_hinge", "squared_sum"})
NOT_SEPARABLE = "The classes are not separable by this kernel, so no hard margin exists; use a finite C."


class Duals:
    """All machines end to end, so that hundreds cost no more Python than one.

    Machine m has the entries from starts[m] to starts[m + 1]. An entry of zero weight keeps a zero
    coefficient. Whoever changes `beta` keeps `outputs` = K beta.
    """

    def __init__(self, starts: Indices, signs: Floats, weights: Floats, diagonal: Floats, loss: str) -> None:
        self.starts, self.lengths = starts, np.diff(starts)
        self.signs, self.weights, self.loss = signs, weights, loss
        self.table = np.zeros((6, len(signs)))  # what a chunk needs, to be taken in one call
        self.ridge, self.sizes, self.low, self.high, self.beta, self.gradient = self.table
        self.sizes[:] = np.abs(diagonal)
        typical = self.totals(self.sizes) / self.lengths
        np.copyto(self.sizes, self.spread(np.where(typical > 0, typical, 1.0)), where=diagonal == 0)
        self.outputs = np.zeros(len(signs))
        self.exact_part = np.zeros(len(signs))  # of beta, whose outputs were summed from float64 rows

        self.C = 0.0
        self.bounds, self.rounding = np.zeros((2, len(self)))
        self._measures = np.zeros((5, len(self)))
        self.violation, self.intercept, self.objective = self._measures[:3]
        self.steps = np.zeros(len(self), np.int64)
        self._history: list[Floats] = []

    def __len__(self) -> int:
        return len(self.lengths)

    def spread(self, values: NDArray[Value]) -> NDArray[Value]:
        """Each machine's value at each of its entries."""
        return np.repeat(values, self.lengths)

    def totals(self, values: NDArray[Value], combine: np.ufunc = np.add) -> NDArray[Value]:
        """Each machine's entries, combined."""
        return combine.reduceat(values, self.starts[:-1])

    def set_C(self, C: float) -> None:
        """Pose the problems for `C`, no smaller than the last, starting from the present coefficients."""
        self.C, self.steps[:], self._history = C, 0, []
        if np.isinf(C) or self.loss == "squared_hinge":
            np.divide(0.5 / C, self.weights, out=self.ridge, where=self.weights > 0)
            self.set_bounds(np.full(len(self), np.inf))
        elif self.loss == "hinge":
            self.set_bounds(np.full(len(self), C))
        elif not self.bounds.any():  # the largest delta that can be optimal, or a typical coefficient
            typical = 4 * self.lengths / (self.totals(self.weights, np.maximum) * self.totals(self.sizes))
            self.set_bounds(np.minimum(2 * C * self.totals(self.weights), typical))

    def set_bounds(self, bounds: Floats) -> None:
        """Move the boxes to 0 <= alpha <= bound * weight, scaling the coefficients as far as that pays."""
        at_bound = (self.beta != 0) & ~self.is_free()
        limits = np.multiply(
            self.spread(bounds), self.signs * self.weights, np.zeros(len(self.beta)), where=self.weights > 0
        )
        self.low[:], self.high[:] = np.minimum(limits, 0.0), np.maximum(limits, 0.0)
        if self.beta.any():
            deltas = self.deltas
            reward, curvature = self.totals(self.signs * self.beta), self.totals(self.beta * self.outputs)
            with np.errstate(divide="ignore", invalid="ignore"):
                ratio = bounds / deltas
                scale = np.minimum(ratio, np.where(curvature > 0, np.maximum(reward / curvature, 1), np.inf))
            must_move = (bounds != self.bounds) & (self.totals(at_bound, np.maximum) | (bounds < deltas))
            scale = np.where(must_move & np.isfinite(scale), scale, 1.0)
            factors = self.spread(scale)
            self.outputs *= factors
            self.exact_part *= factors
            np.clip(self.beta * factors, self.low, self.high, out=self.beta)
            np.copyto(self.beta, limits, where=at_bound & self.spread(scale == ratio))
        self.bounds[:] = bounds

    @contextmanager
    def pinned(self, entries: Selection) -> Iterator[None]:
        """While these coefficients cannot move, nothing depends on their outputs but the objective."""
        low, high = self.low[entries], self.high[entries]
        self.low[entries] = self.high[entries] = self.beta[entries]
        try:
            yield
        finally:
            self.low[entries], self.high[entries] = low, high

    def start_again(self, machines: Mask) -> None:
        self.beta[self.spread(machines)] = 0.0
        for objectives in self._history:
            objectives[machines] = np.nan

    @property
    def has_free_bound(self) -> bool:
        """Whether the bound is the variable delta."""
        return self.loss == "squared_sum" and bool(np.isfinite(self.C))

    @property
    def are_constant(self) -> bool:
        """Whether no machine tells any two of its samples apart."""
        spans = self.totals(self.outputs, np.maximum) - self.totals(self.outputs, np.minimum)
        return bool(spans.max() < 1e-9)

    def is_free(self, entries: Selection = slice(None)) -> Mask:
        beta = self.beta[entries]
        return (self.low[entries] < beta) & (beta < self.high[entries])

    def measure(self, machines: Indices) -> None:
        """Set their `violation`, `intercept`, `objective` and noise, and `gradient` less the intercept."""
        survey(machines, self.starts, self.signs, self.outputs, self.exact_part, self.table, self._measures)
        if self.has_free_bound:
            self.objective[machines] -= self.deltas[machines] ** 2 / (4 * self.C)

    def record(self, machines: Indices) -> None:
        """Add the objectives last measured to these machines' histories."""
        self._history.append(np.full(len(self), np.nan))
        self._history[-1][machines] = self.objective[machines]

    def noise(self, precision: DTypeLike) -> Floats:
        """The typical error that kernel rows of this precision leave in an output, as last measured."""
        return float(np.finfo(precision).eps) * self._measures[3 if precision == np.float64 else 4]

    def check_precision(self) -> None:
        """Refuse coefficients so large that float64's rounding decides the outputs."""
        noise = self.noise(np.float64).max()
        if np.isinf(self.C) and not noise < 1e-3:
            raise NotSeparableError(NOT_SEPARABLE)
        if not noise < 1:
            raise ValueError(
                f"C={self.C:g} times kernel values of {self.sizes.max():.0e} is more than float64 can "
                "resolve where classes overlap. Scale the features, or lower C."
            )

    @property
    def deltas(self) -> Floats:
        return self.totals(np.abs(self.beta) / np.where(self.weights > 0, self.weights, 1.0), np.maximum)

    def delta_balance(self) -> tuple[Floats, Floats]:
        """The delta that the slacks ask for, 2 C sum s xi, and the shift in them that would ask for ours."""
        deltas = self.deltas
        pressed = self.weights * (np.abs(self.beta) >= (1 - 1e-6) * self.spread(deltas) * self.weights)
        asked = 2 * self.C * self.totals(pressed * np.maximum(1 - self._margins(), 0))
        return asked, np.abs(asked - deltas) / (2 * self.C * self.totals(pressed))

    def meet(self, tol: float) -> Mask:
        """Whether the points last measured are optimal to `tol`, rounding included."""
        violation, rounding = self._shortfalls()
        return violation + rounding <= tol

    def certificates(self, tol: float) -> list[Certificate]:
        """Of the points last measured."""
        histories = np.transpose(self._history or [self.objective]).tolist()
        columns = self._primal_objectives(), self.steps, self.objective, *self._shortfalls()
        return [
            Certificate(
                objective=primal,
                converged=violation + rounding <= tol,
                n_iter=steps,
                history=tuple(value for value in history if not isnan(value)),
                dual_objective=dual,
                violation=violation,
                rounding=rounding,
            )
            for history, primal, steps, dual, violation, rounding in zip(
                histories, *(column.tolist() for column in columns), strict=True
            )
        ]

    def _shortfalls(self) -> tuple[Floats, Floats]:
        shift = self.delta_balance()[1] if self.has_free_bound else 0.0
        return np.maximum(self.violation, shift), np.maximum(self.rounding, self.noise(np.float64))

    def _margins(self) -> Floats:
        return self.signs * (self.outputs + self.spread(self.intercept))

    def _primal_objectives(self) -> Floats:
        """Of each model, or of the model scaled up by its violation, which classifies alike.

        At a large C, a margin of 1 - violation would otherwise cost far more than the model's true excess.
        """
        margins, half_norms = self._margins(), self.totals(self.beta * self.outputs) / 2
        if np.isinf(self.C):
            least = self.totals(np.where(self.weights > 0, margins, np.inf), np.minimum)
            return np.divide(half_norms, least**2, np.full(len(self), np.inf), where=least > 0)

        def objectives(scales: Floats) -> Floats:
            slacks = np.maximum(1 - self.spread(scales) * margins, 0)
            loss = self.totals(self.weights * (slacks**2 if self.loss == "squared_hinge" else slacks))
            return half_norms * scales**2 + self.C * (loss**2 if self.loss == "squared_sum" else loss)

        return np.minimum(objectives(np.ones(len(self))), objectives(1 / (1 - self.violation.clip(max=0.5))))
