"""Mehrotra's interior-point method, with Gondzio's correctors, for one block of the programme.

With A the block's rows, each times its label, both forms that it solves are

    minimise     c.xi - r + penalty t
    subject to   A a + y b + xi - r = s >= 0   (multiplier lam)     t - a = u >= 0   (multiplier p)
                 xi >= 0                       (multiplier mu)      t + a = v >= 0   (multiplier q)

Without a penalty t is held at 1, which is the paper's programme. With one, r is held and t is free. The
multipliers lam then sum to some nu, and the answer, over t, is the paper's for the costs c / nu.

The simplex method treats a kernel matrix as if it were sparse. Here a step is one symmetric product and
one Cholesky factorisation, so nearly all of the time is spent in BLAS.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from widemargin.arrays import Floats, Matrix
from widemargin.solvers.lp.newton import NewtonSolver, NewtonSystem
from widemargin.solvers.lp.problem import class_shares, feasible_multipliers
from widemargin.threads import Team

ROUNDING = 1e-13  # A distance below this share of a column's mean size counts as zero.
CORRECTORS = 2  # A step tries at most this many of Gondzio's correctors.


@dataclass(frozen=True)
class Block:
    """A row or column may stand for `counts` merged ones. It then has as much weight in the barrier."""

    A: Matrix
    y: Floats
    costs: Floats
    penalty: float | None
    row_counts: Floats
    column_counts: Floats


@dataclass(frozen=True)
class Point:
    """In the paper's terms: |a| <= 1, and `lam` is feasible for the block's costs over `nu`."""

    a: Floats
    b: float
    r: float
    lam: Floats
    nu: float = 1.0
    gap: float = np.inf
    is_zero: bool = False  # The block's hulls meet, to rounding, in every column.


class _Step(NamedTuple):
    primal: Floats  # It stacks s, xi, u and v.
    dual: Floats  # It stacks lam, mu, p and q.
    a: Floats
    free: Floats  # It holds b, r and t, which have no bounds.
    primal_length: float
    dual_length: float


def solve_block(
    block: Block, guess: Point, centring: float, tol: float, max_steps: int, team: Team
) -> tuple[Point, int]:
    """Return the best point found, and the steps taken.

    The start lies between `guess`, where `centring` is 0, and the centre of the bounds, where it is 1.
    """
    iterate = _Iterate(block, guess, centring, team)
    best = iterate.measure()
    steps, idle, least_gap, checkpoint = 0, 0, np.inf, iterate.state()
    while steps < max_steps and best.gap > tol and not best.is_zero:
        # Far from the optimum the gap may well widen for a while. Near it, that is rounding at work.
        patience = 12 if best.gap > 0.01 else 6 if iterate.uses_qr else 3
        if idle >= patience or not iterate.advance(best.gap):
            if iterate.uses_qr:
                break
            iterate.resume_with_qr(checkpoint)
            idle = 0
            continue
        steps, idle, point = steps + 1, idle + 1, iterate.measure()
        if point.gap < 0.9 * best.gap or iterate.absolute_gap < 0.9 * least_gap:
            idle, least_gap, checkpoint = 0, min(iterate.absolute_gap, least_gap), iterate.state()
        if point.gap < best.gap or point.is_zero or (idle == 0 and best.gap > 0.01):
            best = point
    return best, steps


class _Iterate:
    """An iterate near the central path. Bounds hold strictly throughout, and equations in the limit."""

    def __init__(self, block: Block, guess: Point, centring: float, team: Team) -> None:
        self.block, self.team, self.uses_qr = block, team, False
        A, y, c = block.A, block.y, block.costs
        k, m = A.shape
        self.slices = slice(0, k), slice(k, 2 * k), slice(2 * k, 2 * k + m), slice(2 * k + m, None)
        self.counts = np.concatenate([block.row_counts] * 2 + [block.column_counts] * 2)
        self.noise = ROUNDING * (abs(A).sum(axis=0) / k)

        even = class_shares(c, y)
        lam = np.minimum((1 - centring) * guess.lam + centring * even, (1 - centring / 2) * c)
        self.a, self.free = (1 - centring) * guess.a, np.array([(1 - centring) * guess.b, guess.r, 1.0])
        excess, gains = A @ self.a + y * self.free[0] - guess.r, lam @ A
        # One of each complementary pair is now set. Its partner is what the equations ask for, but with
        # the pair's product kept near the mean: a start far from the centre allows only short steps.
        given = np.concatenate([lam, c - lam, 1 - self.a, 1 + self.a])
        asked = np.maximum(np.concatenate([excess, -excess, gains, -gains]), 0)
        typical = np.concatenate([lam, np.minimum(c - lam, even), given[2 * k :]])
        level = self.counts * (asked @ typical + 1e-9) / self.counts.sum()
        partner = np.minimum(asked, 10 * level / given) + level / given
        self.primal = np.concatenate([partner[: 2 * k], given[2 * k :]])
        self.dual = np.concatenate([given[: 2 * k], partner[2 * k :]])

    def parts(self, stacked: Floats) -> tuple[Floats, ...]:
        return tuple(stacked[part] for part in self.slices)

    def state(self) -> tuple[Floats, ...]:
        return self.primal, self.dual, self.a, self.free

    def resume_with_qr(self, state: tuple[Floats, ...]) -> None:
        (self.primal, self.dual, self.a, self.free), self.uses_qr = state, True
        self.measure()

    def measure(self) -> Point:
        """Return the nearest feasible pair, with its true gap."""
        A, y, c, penalty = self.block.A, self.block.y, self.block.costs, self.block.penalty
        (b, r, t), lam = self.free, self.dual[self.slices[0]]
        nu = min(lam.sum(), 2 * c[y > 0].sum(), 2 * c[y < 0].sum()) if penalty else 1.0
        feasible = feasible_multipliers(lam / nu, y, c / nu)
        self.margins, self.gains = A @ self.a + y * b, lam @ A
        distances = np.abs(feasible @ A)
        point = Point(np.clip(self.a / t, -1, 1), b / t, r / t, feasible, nu)
        limit = distances.sum()
        reached = (r - c @ np.maximum(r - self.margins, 0) / nu) / t
        self.absolute_gap = abs(limit - reached)
        if (distances <= self.noise).all():
            return replace(point, is_zero=True)
        return replace(
            point, gap=max(abs(1 - reached / limit), abs(1 - nu * limit / penalty) if penalty else 0)
        )

    def advance(self, gap: float) -> bool:
        """Take one step, or return false if rounding allows none."""
        primal, dual = self.primal, self.dual
        products = primal @ dual
        if products < 1e-22 * self.free[2]:
            return False
        try:
            solver = self._linearise().factorise()
        except np.linalg.LinAlgError:
            return False
        step = self._direction(solver, -dual)
        left = (primal + step.primal_length * step.primal) @ (dual + step.dual_length * step.dual)
        centre = self.counts * ((left / products) ** 3 * products / self.counts.sum())
        target = (centre - step.primal * step.dual) / primal - dual
        step = self._direction(solver, target)
        for _ in range(CORRECTORS):
            if min(step.primal_length, step.dual_length) > 0.9:
                break
            trial = primal + min(1, 1.3 * step.primal_length + 0.2) * step.primal
            trial *= dual + min(1, 1.3 * step.dual_length + 0.2) * step.dual
            target = (
                target + np.maximum(np.clip(trial, centre / 10, 10 * centre) - trial, -10 * centre) / primal
            )
            better = self._direction(solver, target)
            if better.primal_length + better.dual_length < step.primal_length + step.dual_length + 0.02:
                break
            step = better
        if not (np.isfinite(step.primal).all() and np.isfinite(step.dual).all()):
            return False
        damping = min(max(0.99, 1 - gap), 0.9999)
        length = damping * step.primal_length
        self.primal, self.dual = primal + length * step.primal, dual + damping * step.dual_length * step.dual
        self.a, self.free = self.a + length * step.a, self.free + length * step.free
        return True

    def _linearise(self) -> NewtonSystem:
        """Eliminate all but lam, a, b and the free one of r and t."""
        A, y = self.block.A, self.block.y
        self.ratio = self.dual / self.primal
        ws, wxi, wu, wv = self.parts(self.ratio)
        stiffness = wu + wv
        self.da_dt = (wu - wv) / stiffness  # This is 1 where a is at its upper bound, and -1 at its lower.
        if self.block.penalty:
            last, last_stiffness = A @ self.da_dt, float(4 * wu @ (wv / stiffness))
        else:
            last, last_stiffness = -np.ones_like(y), 0.0
        border, corner = np.column_stack([y, last]), np.array([0.0, last_stiffness])
        return NewtonSystem(A, border, 1 / ws + 1 / wxi, stiffness, corner, self.uses_qr, self.team)

    def _direction(self, solver: NewtonSolver, target: Floats) -> _Step:
        """Return the Newton step in which d(dual) + ratio d(primal) = target."""
        y, c, penalty = self.block.y, self.block.costs, self.block.penalty
        (s, xi, _, _), (lam, mu, p, q) = self.parts(self.primal), self.parts(self.dual)
        (ts, txi, tu, tv), (ws, wxi, _, _) = self.parts(target), self.parts(self.ratio)
        cost_residual = c - lam - mu
        f = ts / ws - (txi - cost_residual) / wxi - (self.margins + xi - self.free[1] - s)
        g = tu - tv - (self.gains - p + q)
        h = penalty - (p + q + tu + tv).sum() + self.da_dt @ g if penalty else lam.sum() - 1
        dlam, da, (db, dlast) = solver(f, g, np.array([-(y @ lam), h]))
        dr, dt = (0.0, dlast) if penalty else (dlast, 0.0)
        da = da + self.da_dt * dt
        dmu = cost_residual - dlam
        primal = np.concatenate([(ts - dlam) / ws, (txi - dmu) / wxi, dt - da, dt + da])
        dual = target - self.ratio * primal
        dual[self.slices[0]], dual[self.slices[1]] = dlam, dmu
        lengths = (1 / max(1.0, -(dx / x).min()) for x, dx in ((self.primal, primal), (self.dual, dual)))
        return _Step(primal, dual, da, np.array([db, dr, dt]), *lengths)
