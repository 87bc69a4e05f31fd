"""The paper's SMO, equations (39) to (45): one pair of multipliers at a time, with no kernel cache.

It maximises the dual (3) and (4) on the rows of Z, and keeps z = Z'(a y), from which (42) takes the errors.
full-SMO runs it on X, and rp-SMO on X A. drp-SMO also keeps w = X'(a y), by (45).
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices
from widemargin.solvers.certificate import Certificate

MOST_ROUNDS = 100_000
ROUNDS_ON_SUPPORT = 50  # After this many rounds among the support vectors, all samples are checked again.


class Trained(NamedTuple):
    """The classifier z.x + b on Z, its multipliers, and the weights `w` on X if that was given."""

    z: Floats
    b: float
    a: Floats
    w: Floats | None
    certificate: Certificate


def smo(Z: Floats, y: Floats, C: float, tol: float, X: Floats | None = None) -> Trained:
    """Step until no pair violates the KKT conditions by more than `tol`.

    The paper does not say how it picks pairs. A round here pairs the worst violators on the two sides, then
    the next worst, and so on. As in Platt's SMO, most rounds look only at the support vectors.
    """
    a, z, w = np.zeros(len(y)), np.zeros(Z.shape[1]), None if X is None else np.zeros(X.shape[1])
    everyone, steps, since_all = np.arange(len(y)), 0, ROUNDS_ON_SUPPORT
    for remaining in reversed(range(MOST_ROUNDS)):
        is_all = since_all >= ROUNDS_ON_SUPPORT or not remaining
        rows = everyone if is_all else np.flatnonzero(a)
        errors = _errors(Z, y, z, rows)
        # A step raises a y where the error is low, and lowers it where the error is high.
        can_rise = np.where(y[rows] > 0, a[rows] < C, a[rows] > 0)
        can_fall = np.where(y[rows] > 0, a[rows] > 0, a[rows] < C)
        low, high = errors[can_rise].min(initial=np.inf), errors[can_fall].max(initial=-np.inf)
        if is_all and (high - low <= tol or not remaining):
            break
        order = np.argsort(errors)
        firsts, seconds = order[can_rise[order]], order[can_fall[order]][::-1]
        firsts, seconds = firsts[: len(seconds)], seconds[: len(firsts)]
        violating = errors[seconds] - errors[firsts] > tol
        steps += _steps(Z, y, C, rows[firsts[violating]], rows[seconds[violating]], a, z, X, w)
        since_all = ROUNDS_ON_SUPPORT if not violating.any() else 0 if is_all else since_all + 1

    b = -(low + high) / 2
    primal = z @ z / 2 + C * np.maximum(-y * (errors + b), 0).sum()
    certificate = Certificate(
        primal,
        bool(high - low <= tol),
        steps,
        dual_objective=a.sum() - z @ z / 2,
        violation=max(high - low, 0),
    )
    return Trained(z, b, a, w, certificate)


def best_intercept(scores: Floats, y: Floats) -> float:
    """The b of least hinge loss. The loss's slope starts at minus the count of positives, and rises by 1."""
    kinks, positives = np.sort(y - scores), np.count_nonzero(y > 0)
    return float(kinks[positives - 1 : positives + 1].mean())


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _errors(Z: Floats, y: Floats, z: Floats, rows: Indices) -> Floats:
    """(42) without the intercept, which cancels in (41)."""
    errors = np.empty(len(rows))
    for place, i in enumerate(rows):
        total = 0.0
        for j in range(len(z)):
            total += z[j] * Z[i, j]
        errors[place] = total - y[i]
    return errors


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _steps(
    Z: Floats,
    y: Floats,
    C: float,
    firsts: Indices,
    seconds: Indices,
    a: Floats,
    z: Floats,
    X: Floats | None,
    w: Floats | None,
) -> int:
    """Optimise each pair in turn, and return how many moved."""
    moved = 0
    for pair in range(len(firsts)):
        one, two = firsts[pair], seconds[pair]
        if y[one] != y[two]:  # (39)
            least, most = max(0.0, a[two] - a[one]), min(C, C + a[two] - a[one])
        else:
            least, most = max(0.0, a[two] + a[one] - C), min(C, a[two] + a[one])
        eta, error_difference = 1e-300, y[two] - y[one]
        for j in range(len(z)):
            difference = np.float64(Z[one, j]) - Z[two, j]
            eta += difference**2  # (40)
            error_difference += z[j] * difference  # (42)
        # (41) with its sign mended, then (43).
        new_two = min(max(a[two] + y[two] * error_difference / eta, least), most)
        new_one = a[one] + y[one] * y[two] * (a[two] - new_two)  # (44)
        if new_two == a[two]:
            continue
        # Rounding must not leave a multiplier just short of its bound, where it would seem free.
        rounding = 1e-12 * (a[one] + a[two] + new_two)
        new_one = 0.0 if new_one < rounding else C if new_one > C - rounding else new_one
        by_one, by_two = y[one] * (new_one - a[one]), y[two] * (new_two - a[two])
        a[one], a[two], moved = new_one, new_two, moved + 1
        for j in range(len(z)):
            z[j] += by_one * Z[one, j] + by_two * Z[two, j]
        if X is not None and w is not None:
            for j in range(len(w)):
                w[j] += by_one * X[one, j] + by_two * X[two, j]  # (45)
    return moved
