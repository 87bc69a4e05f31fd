"""The programme, its dual, and the bounds on the optimum that a pair of points gives.

LP1 to LP5 differ only in the matrix M (samples or kernel values) and the costs c (infinite in LP1 and LP3):

    minimise -r + c.xi   subject to   y (M a + b) >= r - xi,   xi >= 0,   -1 <= a <= 1.

In the dual, multipliers 0 <= lam <= c sum to 1/2 in each class and minimise |M'(y lam)|_1. That is the
distance between the classes' hulls, each shrunk by the costs. So the programme is unbounded when a class's
costs sum to less than 1/2, and its optimum is zero when the hulls meet.
"""

from dataclasses import dataclass

import numpy as np

from widemargin.arrays import Floats
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.lp.designs import Design

# An optimum counts as zero if not even its first digits can be certified, and it is this small beside the
# distance between the class means.
NEGLIGIBLE = 1e-7
OUTLYING = 10  # A sample is an outlier if it is this many times as long as nine in ten of them.


@dataclass(frozen=True)
class Solution:
    """f = M a + b with margin r. The costs that it is for are those given, divided by `nu`."""

    a: Floats
    b: float
    r: float
    nu: float
    certificate: Certificate
    is_zero: bool


@dataclass(frozen=True)
class Bounds:
    """The best b and r for some a, the r - c.xi that they reach, and a dual bound on that."""

    b: float
    r: float
    reached: float
    limit: float

    @classmethod
    def of(cls, scores: Floats, gains: Floats, y: Floats, costs: Floats) -> "Bounds":
        """From scores = M a and gains = M'(y lam), both at feasible points."""
        positive, negative = (_quantile(sign * scores[y == sign], costs[y == sign], 0.5) for sign in (1, -1))
        slacks = np.maximum(np.where(y > 0, positive - scores, negative + scores), 0)
        r = (positive + negative) / 2
        return cls((negative - positive) / 2, r, r - float(costs @ slacks), float(np.abs(gains).sum()))

    @property
    def gap(self) -> float:
        return abs(self.limit - self.reached) / self.limit if self.limit > 0 else np.inf

    def is_negligible(self, mean_distance: float) -> bool:
        return self.gap > 0.01 and self.limit <= NEGLIGIBLE * mean_distance

    def certificate(self, tol: float, n_iter: int, history: list[float]) -> Certificate:
        return Certificate(-self.reached, bool(self.gap <= tol), n_iter, tuple(history), -self.limit)


def class_shares(weights: Floats, y: Floats) -> Floats:
    """Scale the weights to sum to 1/2 in each class, which gives the costs at nu = 1."""
    return weights / np.where(y > 0, 2 * weights[y > 0].sum(), 2 * weights[y < 0].sum())


def mean_distance(design: Design, y: Floats, weights: Floats) -> float:
    """Return the distance between the class means, which is the scale of the optimum.

    One far sample can drag a mean anywhere, so outliers are left out if that shortens the distance.
    """

    def distance(design: Design, y: Floats, weights: Floats) -> float:
        return float(np.abs(design.gains((y * class_shares(weights, y))[None])).sum())

    whole, lengths = distance(design, y, weights), design.lengths()
    usual = np.flatnonzero(lengths <= OUTLYING * _quantile(lengths, class_shares(weights, y), 0.9))
    if len(usual) == len(y):
        return whole
    return min(distance(design.sample(usual), y[usual], weights[usual]), whole) or whole


def feasible_multipliers(lam: Floats, y: Floats, costs: Floats) -> Floats:
    """Return a point near `lam` that meets the dual's constraints, and so gives a true bound."""
    lam = np.clip(lam, 0, costs)
    for side in (y > 0, y < 0):
        own = lam[side]
        if (total := own.sum()) >= 0.5:
            lam[side] = own * (0.5 / total)
        else:
            room = costs[side] - own
            lam[side] = own + room * ((0.5 - total) / max(room.sum(), 0.5 - total))
    return lam


def best_intercept(scores: Floats, y: Floats, weights: Floats, r: float) -> float:
    """Return the b that minimises the weighted sum of slacks, with a and r held."""
    return _quantile(y * r - scores, weights, weights[y > 0].sum())


def _quantile(values: Floats, weights: Floats, level: float) -> float:
    """Return the value at which the running weight reaches `level`, or the middle of two that tie."""
    order = np.argsort(values)
    ends = np.searchsorted(np.cumsum(weights[order]), level * np.array([1 - 1e-12, 1 + 1e-12]))
    return float(values[order[np.minimum(ends, len(order) - 1)]].mean())
