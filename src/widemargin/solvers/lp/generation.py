"""Row and column generation.

At the optimum few rows are tight, and only as many coefficients are off their bounds. So a round solves
a block: the rows near the margin and the columns near a change of sign. Of the other rows, those beyond
the margin are left out and those inside it are merged into one row for each class. The other columns hold
their signs and are merged into one. Whatever the answer shows to be misplaced joins the next block.

The first block is chosen by solving a third of the rows in the same way. The rounds stop when the duality
gap of the whole programme is within the tolerance.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.solvers.lp.designs import Design
from widemargin.solvers.lp.interior import Block, Point, solve_block
from widemargin.solvers.lp.problem import OUTLYING, Bounds, Solution, class_shares, mean_distance
from widemargin.solvers.lp.working_set import WorkingSet
from widemargin.threads import Team

SMALL = 300  # With at most this many rows, all of them start in the block.
WIDE = 20  # With more columns than this for each row, columns are held at their signs early.
ROUGH_TOL = 0.05  # The sample that chooses the first block is solved to this gap.
SIGNS_GAP = 0.002  # At this gap, most columns' signs are clear.
MOST_ENTRIES = 2**29  # A block of this size takes 4 GB.
MOST_STEPS = 150  # This limit is for one block, which needs 5 to 40 steps.


def solve(
    design: Design,
    y: Floats,
    costs: Floats,
    *,
    penalty: float | None = None,
    tol: float = 1e-6,
    max_iter: int | None = None,
    team: Team | None = None,
    report: Callable[[str], None] | None = None,
) -> Solution:
    """Solve the programme, in at most `max_iter` interior-point steps after the rough solutions.

    With a `penalty` between 0 and 1, `costs` are `class_shares`, and the solver also finds the nu at which
    nu x distance(nu) = penalty x distance(1). The distance between the hulls is zero while they meet, and
    the left side is convex, so there is one such nu and its solution is not zero. For distance(1), see
    `mean_distance`.
    """
    # No multiplier exceeds 1/2, so a larger cost is as good as an infinite one.
    generation = _Generation(design, y, np.minimum(costs, 1.0), penalty, team or Team())
    generation.run(tol, max_iter, report)
    certificate = generation.bounds.certificate(tol, generation.steps, generation.history)
    return Solution(
        generation.a, generation.bounds.b, generation.bounds.r, generation.nu, certificate, generation.is_zero
    )


@dataclass
class _Incremental:
    """A linear map's value at an argument that changes in few places from one call to the next."""

    function: Callable[[Floats], Floats]
    argument: Floats
    value: Floats

    def __call__(self, argument: Floats) -> Floats:
        if (change := argument - self.argument).any():
            self.argument, self.value = argument, self.value + self.function(change)
        return self.value


class _Generation:
    """A primal point (a, b, r) and a dual point lam for the costs over nu, improved round by round."""

    def __init__(self, design: Design, y: Floats, costs: Floats, penalty: float | None, team: Team) -> None:
        self.design, self.y, self.costs, self.team = design, y, costs, team
        n, m = design.shape
        self.working = WorkingSet(y, m)
        self.inside_sums = _Incremental(design.gains, np.zeros((2, n)), np.zeros((2, m)))
        self.held_scores = _Incremental(design.scores, np.zeros(m), np.zeros(n))
        self.a, self.b, self.r, self.lam = np.zeros(m), 0.0, 0.0, class_shares(costs, y)
        self.nu = penalty**0.5 if penalty else 1.0
        self.steps, self.is_zero = 0, False
        self.history: list[float] = []
        if n > SMALL:
            self._start_from_sample(penalty)
        # Where a class's costs sum to just 1/2, its multipliers have no room to move: it is one merged row.
        self.is_class_fixed = (self.working.sides @ costs < 0.5 + 1e-12) & (penalty is None)
        self.working.fix_inside(self.is_class_fixed @ self.working.sides)
        self.target = penalty * self.mean_distance if penalty else None
        self.r = max(self.r, 2 * self.target / self.nu) if self.target else 0.0

    @cached_property
    def mean_distance(self) -> float:
        return mean_distance(self.design, self.y, self.costs)

    def run(
        self, tol: float, max_iter: int | None, report: Callable[[str], None] | None, is_rough: bool = False
    ) -> None:
        working, (n, m) = self.working, self.design.shape
        gap, centring, is_settled = np.inf, 1.0, n <= SMALL
        while True:
            # While the block is a poor guess, a loose answer is also a more central one, and misplaces less.
            block_tol = max(tol / 4, min(gap, 0.7) ** 2)
            if is_settled:  # Wide data stops on the way, as soon as most columns' signs are clear.
                is_settled = m <= WIDE * n or gap <= SIGNS_GAP
                block_tol = tol / 4 if is_settled else max(tol / 4, SIGNS_GAP / 2)
            budget = MOST_STEPS if max_iter is None else min(MOST_STEPS, max_iter - self.steps)
            point = self._solve_block(centring, block_tol, budget)
            self.bounds = Bounds.of(self.scores, self.gains, self.y, self.costs / self.nu)
            self.history.append(-self.bounds.limit)
            drift = abs(1 - self.nu * self.bounds.limit / self.target) if self.target else 0.0
            gap = max(self.bounds.gap, drift)
            if report:
                size = f"{working.rows.sum()} rows, {working.columns.sum()} columns"
                report(f"step {self.steps}: {size}, relative gap {gap:.1e}")

            had_all_columns, has_stalled = bool(working.columns.all()), point.gap > block_tol
            wrong_rows = working.move_rows(
                self.y * (self.scores + self.b) - self.r, self.lam, self.costs / self.nu
            )
            if point.is_zero and had_all_columns:
                self.is_zero = True
            if self.is_zero or gap <= tol or self.steps == max_iter:
                return
            if has_stalled and had_all_columns and not self.target:
                self.is_zero = self.bounds.is_negligible(self.mean_distance)
            if self.is_zero or (is_rough and point.gap <= tol and 2 * wrong_rows <= working.n_tight):
                return
            is_stuck = (is_settled or has_stalled) and not wrong_rows
            if is_stuck and had_all_columns:
                return  # Only rounding is left.
            # Sparse columns cost little, and so many have no gain that their signs would never settle.
            may_hold = 2 * wrong_rows < working.n_tight and not (has_stalled or self.design.is_sparse)
            wrong_columns = working.move_columns(self.a, self.gains, gap if may_hold else np.inf)
            if is_stuck and not wrong_columns:
                working.columns[:] = True
            centring, is_settled = float(np.clip(gap, 0.02, 0.5)), not wrong_rows and not wrong_columns

    def _start_from_sample(self, penalty: float | None) -> None:
        y, costs, sides = self.y, self.costs, self.working.sides
        sample = np.sort(np.concatenate([_subsample(np.flatnonzero(side), len(y)) for side in sides]))
        sample_costs = 2 * np.where(y[sample] > 0, *(sides @ costs)) * class_shares(costs[sample], y[sample])
        rough = _Generation(self.design.sample(sample), y[sample], sample_costs, penalty, self.team)
        rough.run(ROUGH_TOL, None, None, is_rough=True)
        self.nu, self.r = rough.nu, rough.r
        margins = y * self.design.scores(self.design.spread(rough.a, sample))
        self.working.start_near_margin(margins, costs / self.nu, rough.working.n_tight)

    def _solve_block(self, centring: float, tol: float, budget: int) -> Point:
        """Solve the working block, and move the whole programme's points, scores and gains to its answer."""
        working = self.working
        rows, columns = np.flatnonzero(working.rows), np.flatnonzero(working.columns)
        groups = working.sides * working.inside * self.costs
        present = groups.any(axis=1)
        group_y, group_costs = np.array([1.0, -1.0])[present], groups[present].sum(axis=1)
        shares, means = (sums[present] / group_costs[:, None] for sums in (groups, self.inside_sums(groups)))
        held, n_held = np.where(working.columns, 0.0, np.sign(self.a)), len(self.a) - len(columns)
        held_scores = self.held_scores(held) if n_held else np.zeros(len(self.y))
        held_column = np.append(held_scores[rows], means @ held)[:, None] if n_held else None

        y = np.append(self.y[rows], group_y)
        A, origin, unit = _standardised(self._entries(rows, columns), means[:, columns], held_column, y)
        block = Block(
            A,
            y,
            costs=np.append(self.costs[rows], group_costs + self.is_class_fixed[present]) / self.nu,
            penalty=self.target / self.nu / unit if self.target else None,
            row_counts=np.append(np.ones(len(rows)), np.count_nonzero(shares, axis=1)),
            column_counts=np.append(np.ones(len(columns)), [n_held] if n_held else []),
        )
        a = np.append(self.a[columns], [1.0] if n_held else [])
        lam = np.append(self.lam[rows], (shares > 0) @ self.lam)
        guess = Point(a, (self.b + float(origin @ a)) / unit, self.r / unit, lam)
        point, steps = solve_block(block, guess, centring, tol, budget, self.team)

        self.steps += steps
        self.b, self.r, self.nu = point.b * unit - float(origin @ point.a), point.r * unit, self.nu * point.nu
        a, lam, group_lam = np.zeros_like(self.a), np.zeros_like(self.lam), point.lam[len(rows) :]
        a[columns], lam[rows] = point.a[: len(columns)], point.lam[: len(rows)]
        self.a, self.scores = a + point.a[-1] * held, self.design.scores(a) + point.a[-1] * held_scores
        self.lam = lam + group_lam @ shares
        self.gains = self.design.gains((self.y * lam)[None])[0] + (group_y * group_lam) @ means
        return point

    def _entries(self, rows: Indices, columns: Indices) -> Matrix:
        k, m = len(rows), len(columns)
        if (min(k, m) ** 2 if self.design.is_sparse else k * m) > MOST_ENTRIES:
            raise ValueError(
                f"The linear programme needs a working block of {k:,} rows by {m:,} columns, which is over "
                "the limit of 4 GB. Fit it on fewer samples, or use KernelSVM or LinearSVM."
            )
        return self.design.block(rows, columns)


def _subsample(members: Indices, total: int) -> Indices:
    """Return a third of a class. The last sample, which is solved whole, is smaller still."""
    size = max(len(members) // 3 if total > 3 * SMALL else 0, min(len(members), SMALL // 5))
    return members[np.arange(size) * len(members) // size]


def _centre(A: Floats) -> Floats:
    """Return each column's mean, or its median where an outlier has dragged the mean away."""
    few, mean = np.sort(A[:: len(A) // 16 + 1], axis=0), A.mean(axis=0)
    median, spread = few[len(few) // 2], few[-1 - len(few) // 8] - few[len(few) // 8]
    return np.where((spread > 0) & (np.abs(mean - median) > OUTLYING * spread), median, mean)


def _standardised(A: Matrix, below: Floats, beside: Floats | None, y: Floats) -> tuple[Matrix, Floats, float]:
    """Return y (block - origin) / unit, the origin and the unit. Only b and r change as a result."""
    if sparse.issparse(A):
        A = sparse.vstack([A, below], format="csr")
        A = sparse.csr_array(A if beside is None else sparse.hstack([A, beside]))
        unit = float(np.abs(A.data).max(initial=0)) or 1.0
        return sparse.csr_array(A * (y / unit)[:, None]), np.zeros(A.shape[1]), unit
    A = np.vstack([A, below]) if len(below) else A
    A = A if beside is None else np.hstack([A, beside])
    origin = _centre(A)
    A -= origin
    unit = float(max(A.max(), -A.min())) or 1.0
    A *= (y / unit)[:, None]
    return A, origin, unit
