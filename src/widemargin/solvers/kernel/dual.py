"""One machine's dual problem, a point in it, and that point's certificate.

With s the weights, xi the slacks and beta = y * alpha, each loss maximises y.beta - beta'K beta / 2 - penalty
subject to sum(beta) = 0 (equation numbers are Cortes & Vapnik's):

    loss            primal w.w / 2 + ...     penalty                  bounds
    hard margin     0                        0                        0 <= alpha              (15)-(18)
    hinge           C sum s xi               0                        0 <= alpha <= C s       appendix A.2
    squared_hinge   C sum s xi^2             sum alpha^2 / (4 C s)    0 <= alpha              (67)
    squared_sum     C (sum s xi)^2           delta^2 / (4 C)          0 <= alpha <= delta s   (59), k = 2

The paper prints delta^2 / (2 C) in (26), which is the dual of C / 2 in its primal (25).
"""

import numpy as np
from numpy.typing import DTypeLike
from scipy.linalg.blas import dnrm2

from widemargin.arrays import Floats, Mask
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.kernel.working_set import survey

LOSSES = frozenset({"hinge", "squared_hinge", "squared_sum"})
NOT_SEPARABLE = "The classes are not separable by this kernel, so no hard margin exists; use a finite C."


class Dual:
    """A row of zero weight keeps a zero coefficient. Whoever changes `beta` keeps `outputs` = K beta."""

    def __init__(self, signs: Floats, weights: Floats, diagonal: Floats, outputs: Floats, loss: str) -> None:
        self.signs, self.weights, self.outputs, self.loss = signs, weights, outputs, loss
        self.sizes = np.where(diagonal != 0, np.abs(diagonal), np.abs(diagonal).mean() or 1.0)
        self.beta: Floats = np.zeros(len(signs))
        self.ridge, self.low, self.high = (np.zeros_like(self.beta) for _ in range(3))
        self.exact_part: Floats | float = 0.0  # of beta, whose outputs were summed from float64 rows
        self.C = self.bound = self.rounding = 0.0
        self.steps = 0
        self.history: list[float] = []

    def set_C(self, C: float) -> None:
        """Pose the problem for `C`, no smaller than the last, starting from the present coefficients."""
        self.C, self.steps, self.history = C, 0, []
        if np.isinf(C) or self.loss == "squared_hinge":
            np.divide(0.5 / C, self.weights, out=self.ridge, where=self.weights > 0)
            self.set_bound(np.inf)
        elif self.loss == "hinge":
            self.set_bound(C)
        elif not self.bound:  # the largest delta that can be optimal, or a typical coefficient
            self.set_bound(min(2 * C * self.weights.sum(), 4 / (self.weights.max() * self.sizes.mean())))

    def set_bound(self, bound: float) -> None:
        """Move the box to 0 <= alpha <= bound * weight, scaling the coefficients as far as that pays."""
        at_bound = (self.beta != 0) & ~self.is_free()
        limits = np.multiply(bound, self.weights, out=np.zeros(len(self.beta)), where=self.weights > 0)
        self.low, self.high = np.where(self.signs < 0, -limits, 0.0), np.where(self.signs > 0, limits, 0.0)
        if at_bound.any() or bound < self.delta:
            ratio = bound / self.delta
            reward, curvature = float(self.signs @ self.beta), float(self.beta @ self.outputs)
            scale = min(ratio, max(reward / curvature, 1.0)) if curvature > 0 else ratio
            if np.isfinite(scale):
                self.outputs *= scale
                self.exact_part *= scale
                self.beta = np.clip(self.beta * scale, self.low, self.high)
            if scale == ratio < np.inf:
                self.beta[at_bound] = (self.signs * limits)[at_bound]
        self.bound = bound

    @property
    def has_free_bound(self) -> bool:
        """Whether the bound is the variable delta."""
        return self.loss == "squared_sum" and bool(np.isfinite(self.C))

    @property
    def is_constant(self) -> bool:
        return bool(np.ptp(self.outputs) < 1e-9)

    def measure(self) -> None:
        """Set `violation`, `intercept` and `objective` for the present coefficients."""
        self.violation, self.intercept, self.objective = survey(
            self.signs, self.outputs, self.ridge, self.low, self.high, self.beta
        )
        if self.has_free_bound:
            self.objective -= self.delta**2 / (4 * self.C)

    def check_precision(self) -> None:
        """Refuse coefficients so large that float64's rounding decides the outputs."""
        noise = self.noise(np.float64)
        if np.isinf(self.C) and not noise < 1e-3:
            raise ValueError(NOT_SEPARABLE)
        if not noise < 1:
            raise ValueError(
                f"C={self.C:g} times kernel values of {self.sizes.max():.0e} is more than float64 can "
                "resolve where classes overlap. Scale the features, or lower C."
            )

    @property
    def delta(self) -> float:
        support = self.beta != 0
        return float((np.abs(self.beta[support]) / self.weights[support]).max(initial=0.0))

    def delta_balance(self) -> tuple[float, float]:
        """The delta that the slacks ask for, 2 C sum s xi, and the shift in them that would ask for ours."""
        delta = self.delta
        pressed = (np.abs(self.beta) >= (1 - 1e-6) * delta * self.weights) & (self.weights > 0)
        slacks = 1 - self.signs[pressed] * (self.outputs[pressed] + self.intercept)
        asked = 2 * self.C * float(self.weights[pressed] @ np.maximum(slacks, 0))
        return asked, abs(asked - delta) / (2 * self.C * self.weights[pressed].sum())

    def is_free(self) -> Mask:
        return (self.low < self.beta) & (self.beta < self.high)

    def noise(self, precision: DTypeLike) -> float:
        """The typical error that kernel rows of this precision leave in an output."""
        terms = self.sizes * (self.beta if precision == np.float64 else self.beta - self.exact_part)
        return float(np.finfo(precision).eps) * float(dnrm2(terms))

    def meets(self, tol: float) -> bool:
        """Whether the point last measured is optimal to `tol`, rounding included."""
        return sum(self._shortfalls()) <= tol

    def _shortfalls(self) -> tuple[float, float]:
        violation = max(self.violation, self.delta_balance()[1]) if self.has_free_bound else self.violation
        return float(violation), max(self.rounding, self.noise(np.float64))

    def gradient(self) -> Floats:
        """The objective's gradient less the intercept: zero, at the optimum, for each free coefficient."""
        return self.signs - self.outputs - self.ridge * self.beta - self.intercept

    def certificate(self, tol: float) -> Certificate:
        """Of the point last measured."""
        violation, rounding = self._shortfalls()
        return Certificate(
            objective=self._primal_objective(),
            converged=violation + rounding <= tol,
            n_iter=self.steps,
            history=tuple(self.history or [self.objective]),
            dual_objective=self.objective,
            violation=violation,
            rounding=rounding,
        )

    def _primal_objective(self) -> float:
        """Of the model, or of the model scaled up by its violation, which classifies alike.

        At a large C, a margin of 1 - violation would otherwise cost far more than the model's true excess.
        """
        margins = (self.signs * (self.outputs + self.intercept))[self.weights > 0]
        half_norm = float(self.beta @ self.outputs) / 2
        if np.isinf(self.C):
            return half_norm / float(margins.min()) ** 2 if margins.min() > 0 else np.inf
        scales = np.array([1.0, 1 / (1 - min(self.violation, 0.5))])
        slacks = np.maximum(1 - scales[:, None] * margins, 0)
        totals = (slacks**2 if self.loss == "squared_hinge" else slacks) @ self.weights[self.weights > 0]
        return float(
            (half_norm * scales**2 + self.C * (totals**2 if self.loss == "squared_sum" else totals)).min()
        )
