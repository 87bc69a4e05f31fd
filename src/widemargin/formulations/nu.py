"""The nu machines of Schölkopf et al. (2000), as a search over the multiplier of their second equality.

With s the weights, each is an ordinary machine whose coefficients' sizes must also have a given sum:

    nu-SVC    |beta| <= s      sum |beta| = nu sum(s)      the multiplier is the margin rho, and C = 1 / rho
    nu-SVR    |beta| <= C s    sum |beta| = nu C sum(s)    the multiplier is minus epsilon

At a fixed multiplier the problem is the solver's, and the sum rises with the multiplier. So the search
brackets the multiplier, and takes the point between the bracket's two solutions that has the right sum. The
solution is piecewise linear in the multiplier, so that point is soon optimal.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from widemargin.arrays import Floats, Mask
from widemargin.formulations import soft_margin
from widemargin.formulations.examples import Examples
from widemargin.formulations.margins import fields_of
from widemargin.formulations.regression import Tubes, epsilon_insensitive, explaining_divergence
from widemargin.solvers.kernel import DualProblem, DualSolution, Machines, Workspace, solve

STRIDE = 4.0  # Until there is a bracket, the multiplier changes by this factor at the most.
MOST_TRIALS = 100
N_FITS = 3  # A search does about as much work as this many fits, so its workspace keeps more rows.
TRIAL_TOL, LEAST_TRIAL_TOL, AIM = 1 / 4, 1 / 64, 0.7  # These are shares of the tolerance.
LEAST_MARGIN = 1e-7  # A rho under this share of the kernel's typical value is taken for zero.
SAME_SUM = 1e-12
NO_STEPS = -1  # With this limit, the solver only verifies its start.


@dataclass(frozen=True, eq=False, kw_only=True)
class NuSolution(DualSolution):
    """A point at a fixed multiplier. Its `imbalance` is the share by which sum |beta| misses its value."""

    imbalance: Floats

    @property
    def violation(self) -> Floats:
        return np.maximum(self.pair_violation, self.imbalance)


def classify(examples: Examples, nu: float, workspace: Workspace, tol: float) -> tuple[DualSolution, Floats]:
    """Return a solution of the hinge loss, and each machine's C, at which sum |beta| = nu C sum(s)."""
    machines, weights = examples.machines, examples.weights
    whole = machines.reduce(weights)
    most = 1 - np.abs(machines.reduce(examples.signs * weights)) / whole
    if nu > most.min() * (1 + SAME_SUM):
        raise ValueError(
            f"nu={nu:g} is infeasible: it can be at most twice the smaller class's share of each pair of "
            f"classes, which here is {most.min():.4g}. Lower nu, or use SVC."
        )
    diagonal = np.abs(workspace.kernel.matrix(workspace.X, centre=True).diagonal())[examples.rows]
    typical = machines.reduce(weights * diagonal) / machines.lengths
    typical[typical == 0] = 1.0
    box = soft_margin.hinge(examples, 1.0)

    def pose(rho: Floats) -> DualProblem:
        return replace(box, linear=examples.signs * machines.repeat(rho))

    search = _Search(pose, examples.signs, nu * whole, workspace)
    point, rho = search.run(typical, LEAST_MARGIN * typical, np.inf, tolerance=lambda rho: tol * rho)
    Cs = 1 / rho
    scaled = point.scaled(Cs, np.full(len(Cs), np.nan))
    return replace(scaled, problem=soft_margin.hinge(examples, machines.repeat(Cs))), Cs


def regress(
    tubes: Tubes, nu: float, C: float, workspace: Workspace, tol: float
) -> tuple[DualSolution, float]:
    """Return one machine's solution, and the epsilon at which sum |beta| = nu C sum(s), or else zero."""
    least = tol / 8  # With a smaller epsilon, a sample's two variables could pull against each other.
    first = max(np.quantile(np.abs(tubes.targets - np.median(tubes.targets)), 1 - nu) / 2, least)

    def pose(multiplier: Floats) -> DualProblem:
        return epsilon_insensitive(tubes, C, -multiplier[0])

    search = _Search(pose, tubes.signs, np.array([nu * C * tubes.weights.sum() / 2]), workspace)
    with explaining_divergence(C):
        point, multiplier = search.run(
            np.array([-first]), -np.inf, -least, tolerance=lambda _: np.array([tol])
        )
    return point, abs(float(multiplier[0]))


class _End(NamedTuple):
    """One end of each machine's bracket. A machine that has no such end yet has a multiplier of NaN."""

    multiplier: Floats
    excess: Floats  # This is sum |beta| less the sum that is wanted.
    beta: Floats
    outputs: Floats

    def where(self, machines: Machines, is_kept: Mask, other: "_End") -> "_End":
        masks = is_kept, is_kept, *2 * [machines.repeat(is_kept)]
        return _End(*map(np.where, masks, self, other))

    def towards(self, machines: Machines, other: "_End", shares: Floats) -> "_End":
        steps = shares, shares, *2 * [machines.repeat(shares)]
        return _End(*(a + step * (b - a) for step, a, b in zip(steps, self, other, strict=True)))


class _Search(NamedTuple):
    """Regula falsi with the Illinois rule, for all machines in step."""

    pose: Callable[[Floats], DualProblem]
    signs: Floats
    total: Floats
    workspace: Workspace

    def run(
        self,
        trial: Floats,
        lowest: Floats | float,
        highest: Floats | float,
        tolerance: Callable[[Floats], Floats],
    ) -> tuple[DualSolution, Floats]:
        """Return the verified point and its multipliers, which keep the sign of the first `trial`."""
        problem, workspace, count = self.pose(trial), self.workspace, len(trial)
        machines, start = problem.machines, problem.start
        below = above = best = _End(np.full(count, np.nan), np.zeros(count), start, start)
        goes_on, streak, share = np.ones(count, bool), np.zeros(count), np.full(count, TRIAL_TOL)
        for number in range(MOST_TRIALS):
            tols = np.where(goes_on, share, 1.0) * tolerance(trial)
            point = solve(replace(self.pose(trial), start=start), workspace, tols, False, resume=number > 0)
            excess = machines.reduce(self.signs * point.beta) - self.total
            excess[np.abs(excess) <= SAME_SUM * self.total] = 0.0
            found = _End(trial, excess, point.beta, point.outputs)
            below = found.where(machines, goes_on & (excess <= 0), below)
            above = found.where(machines, goes_on & (excess >= 0), above)
            streak = np.where(streak * excess > 0, streak, 0) + np.sign(excess)

            width = above.multiplier - below.multiplier
            has_bracket = ~np.isnan(width)
            between = below.towards(machines, above, _root(below.excess, above.excess))
            best = between.where(machines, has_bracket, found.where(machines, goes_on, best))
            start = np.clip(best.beta, problem.low, problem.high)
            judged = replace(point, problem=self.pose(best.multiplier), beta=start, outputs=best.outputs)
            is_optimal = has_bracket & (judged.violation <= AIM * tolerance(best.multiplier))
            is_at_limit = ~has_bracket & np.where(excess > 0, trial <= lowest, trial >= highest)
            goes_on &= ~is_optimal & ~is_at_limit & (point.steps < (workspace.max_steps or np.inf))
            if not goes_on.any():
                break

            # An end that has been kept twice counts for half, so that the next trial falls on its side.
            damping = 0.5 ** (np.abs(streak) - 1)
            weighted = (
                below.excess * np.where(streak > 0, damping, 1),
                above.excess * np.where(streak < 0, damping, 1),
            )
            inside = below.multiplier + _root(*weighted) * width
            outside = np.clip(trial * self._stride(excess) ** np.sign(trial), lowest, highest)
            trial = np.where(goes_on, np.where(has_bracket, inside, outside), best.multiplier)
            # In a bracket this narrow, only the trials' own inaccuracy stands in the way.
            share = np.where(np.abs(width) < tols, np.maximum(share / 2, LEAST_TRIAL_TOL), share)
        return self._verified(
            best, start, (best.excess < 0) & (best.multiplier >= highest) & ~has_bracket, tolerance
        )

    def _stride(self, excess: Floats) -> Floats:
        """Return the factor that would overshoot a little if the sum grew as the multiplier's cube root."""
        with np.errstate(divide="ignore"):
            wanted = (self.total / (self.total + excess)) ** 3 * 1.05 ** -np.sign(excess)
        return np.clip(wanted, 1 / STRIDE, STRIDE)

    def _verified(
        self, best: _End, start: Floats, needs_less: Mask, tolerance: Callable[[Floats], Floats]
    ) -> tuple[NuSolution, Floats]:
        workspace, tols = self.workspace, tolerance(best.multiplier)
        if needs_less.all():  # Even a tube of no width needs less than nu allows.
            point = solve(replace(self.pose(0 * best.multiplier), start=start), workspace, tols, resume=True)
            return NuSolution(**fields_of(point), imbalance=np.zeros(len(tols))), 0 * best.multiplier
        max_steps, workspace.max_steps = workspace.max_steps, NO_STEPS  # A step would change the sum.
        try:
            point = solve(replace(self.pose(best.multiplier), start=start), workspace, tols, resume=True)
        finally:
            workspace.max_steps = max_steps
        return NuSolution(**fields_of(point), imbalance=np.abs(best.excess) / self.total), best.multiplier


def _root(below: Floats, above: Floats) -> Floats:
    """Return how far along a line from a value `below` zero to one `above` it the zero lies."""
    return np.divide(below, below - above, np.zeros(len(below)), where=below < above)
