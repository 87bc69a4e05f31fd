"""The objective |t - B w|^2 / 2 + (c/q) sum |w_j|^q, its duality gap, and the c at which weights vanish."""

from dataclasses import dataclass

import numpy as np

from widemargin.arrays import Floats
from widemargin.solvers.lq.design import Design

TOL = 1e-8  # The default tolerance is a share of the objective.


@dataclass(frozen=True)
class Problem:
    design: Design
    t: Floats
    c: float
    q: float

    def penalty(self, w: Floats) -> float:
        return self.c / self.q * float((np.abs(w) ** self.q).sum())

    def value(self, w: Floats, residual: Floats) -> float:
        return float(residual @ residual) / 2 + self.penalty(w)

    def gap(self, w: Floats, residual: Floats, r: Floats, v: Floats) -> tuple[float, float]:
        """For q >= 1: the objective at w, and how far above the dual's value at r it is. v is B' r.

        The dual is t.r - r.r/2 - (c/p) sum |v_j / c|^p with 1/p + 1/q = 1; at q = 1 the last term becomes
        the bound |v_j| <= c. The gap is summed from terms that each vanish at the optimum, so it keeps its
        digits when the objective is tiny beside t.t.
        """
        penalty, conjugate = self.penalty(w), 0.0
        if self.q == 1:
            shrinkage = self.c / max(self.c, np.abs(v).max(initial=0))
            r, v = shrinkage * r, shrinkage * v
        else:
            p = self.q / (self.q - 1)
            with np.errstate(over="ignore"):
                conjugate = self.c / p * float((np.abs(v / self.c) ** p).sum())
        mismatch = residual - r
        gap = float(mismatch @ mismatch) / 2 + penalty + conjugate - float(w @ v)
        return float(residual @ residual) / 2 + penalty, max(gap, 0.0)


def signed_power(x: Floats, exponent: float) -> Floats:
    return np.copysign(np.abs(x) ** exponent, x)


def entry_thresholds(squared_norms: Floats, q: float) -> Floats:
    """For q <= 1: a weight of zero is best while |B_j' r| is at most this times c^(1 / (2 - q))."""
    constant = (2 - q) / q * (2 * (1 - q) / q) ** ((q - 1) / (2 - q))
    return constant * squared_norms ** ((1 - q) / (2 - q))


def critical_c(design: Design, t: Floats, q: float) -> float:
    """For q <= 1: the least c at which no single weight improves on w = 0."""
    ratios = np.abs(design.correlate(t)) / entry_thresholds(design.squared_norms, q)
    return float(ratios.max(initial=0) ** (2 - q))
