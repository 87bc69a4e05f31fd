"""Row and column generation.

At the optimum few rows are tight, and only as many coefficients are off their bounds. So a round solves
a block: the rows near the margin and the columns near a change of sign. Of the other rows, those beyond
the margin are left out and those inside it are merged into one row for each class. The other columns keep
their signs and are merged into one. Whatever the answer shows to be misplaced joins the next block.

The first block is chosen by solving a sample of the rows in the same way. The rounds stop when the
duality gap of the whole programme is within the tolerance.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Indices
from widemargin.solvers.lp.designs import Design
from widemargin.solvers.lp.interior import Block, Point, solve_block
from widemargin.solvers.lp.problem import Bounds, Solution, class_shares
from widemargin.threads import Team

SMALL = 300  # rows that are solved as one block
COARSENING = 3
COARSE_TOL = 0.03
CHEAP_ENTRIES = 2**19  # a block this size costs about as much as the bookkeeping of a round
MOST_ENTRIES = 2**29  # 4 GB
MOST_STEPS = 150  # for one block, which needs 5 to 40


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
    """Solve the programme, in at most `max_iter` interior-point steps on blocks of all the rows.

    With a `penalty` between 0 and 1, `costs` are `class_shares`, and the solver also finds the nu at which
    nu x optimum(nu) = penalty x optimum(1). The left side is convex in nu, and zero while the hulls meet.
    """
    search = _Search(design, y, costs if penalty else np.minimum(costs, 1.0), penalty, team or Team(), report)
    search.run(tol, max_iter)
    bounds = search.bounds
    stopped_early = max_iter is not None and search.steps >= max_iter
    is_zero = search.is_zero or not (
        penalty or stopped_early or bounds.gap <= tol or not bounds.is_negligible(tol, search.mean_distance())
    )
    certificate = bounds.certificate(tol, search.steps, search.history)
    return Solution(search.a, bounds.b, bounds.r, search.nu, certificate, is_zero)


@dataclass
class _Running:
    """A linear map's value at an argument that changes in few places from one call to the next."""

    function: Callable[[Floats], Floats]
    argument: Floats
    value: Floats

    def __call__(self, argument: Floats) -> Floats:
        if (change := argument - self.argument).any():
            self.argument, self.value = argument, self.value + self.function(change)
        return self.value


class _Search:
    """The current point, and the place of each row and column."""

    def __init__(
        self,
        design: Design,
        y: Floats,
        costs: Floats,
        penalty: float | None,
        team: Team,
        report: Callable[[str], None] | None = None,
    ) -> None:
        self.design, self.y, self.costs, self.team, self.report = design, y, costs, team, report
        n, m = design.shape
        self.sides = np.array([y > 0, y < 0])
        self.rows, self.inside = np.ones(n, bool), np.zeros(n, bool)  # in the block; merged
        self.columns = np.ones(m, bool)
        # Each may leave the block once, so the rounds cannot cycle.
        self.row_has_left, self.column_has_left = np.zeros(n, bool), np.zeros(m, bool)
        self.inside_sums = _Running(design.gains, np.zeros((2, n)), np.zeros((2, m)))
        self.held_scores = _Running(design.scores, np.zeros(m), np.zeros(n))

        self.a, self.b, self.r, self.lam = np.zeros(m), 0.0, 0.0, class_shares(costs, y)
        self.nu = penalty**0.5 if penalty else 1.0
        self.steps, self.is_zero = 0, False
        self.history: list[float] = []
        if n > SMALL:
            self._place_rows_by_sample(penalty)
        self.price = penalty and penalty * self.mean_distance()
        self.r = max(self.r, 2 * self.price / self.nu) if self.price else 0.0

    def mean_distance(self) -> float:
        return float(np.abs(self.design.gains((self.y * class_shares(self.costs, self.y))[None])).sum())

    def run(self, tol: float, max_iter: int | None, is_rough: bool = False) -> None:
        gap, is_settled = np.inf, self.rows.all() and self.design.shape[1] <= 20 * self.design.shape[0]
        while True:
            # A block is solved only as closely as the last one stood for the whole.
            block_tol = tol / 4 if is_settled else max(tol / 4, min(gap, 0.3) / 20)
            budget = MOST_STEPS if max_iter is None else min(MOST_STEPS, max_iter - self.steps)
            point = self._solve_block(
                1.0 if gap == np.inf else float(np.clip(gap, 0.02, 0.5)), block_tol, budget
            )
            self.bounds = Bounds.of(self.scores, self.gains, self.y, self.costs / self.nu)
            self.history.append(-self.bounds.limit)
            gap = self.bounds.gap
            if self.price:
                gap = max(gap, abs(1 - self.nu * self.bounds.limit / self.price))
            if self.report:
                size = f"{self.rows.sum()} rows, {self.columns.sum()} columns"
                self.report(f"step {self.steps}: {size}, nu {self.nu:.4g}, relative gap {gap:.1e}")
            self.is_zero = point.is_zero and bool(self.columns.all())
            excess = self.y * (self.scores + self.b) - self.r
            is_tight = self._tight_rows(excess)
            self.n_tight = int(is_tight.sum())
            misplacement = np.where(self.inside, excess, -excess)
            wrong_rows = int((misplacement[~self.rows] > 0).sum())
            wrong_columns = int((self.gains * self.a < 0)[~self.columns].sum())
            if (
                gap <= tol
                or self.is_zero
                or self.steps == max_iter
                or (is_rough and 10 * wrong_rows <= self.n_tight)
            ):
                return
            has_stalled = point.gap > block_tol
            if (is_settled or has_stalled) and not wrong_rows and not wrong_columns:
                if self.columns.all():
                    return  # rounding is all that is left
                self.columns[:] = self.column_has_left[:] = True
            is_settled = not wrong_rows and not wrong_columns
            self._move_rows(excess, misplacement, is_tight, wrong_rows)
            self._move_columns(wrong_columns, may_hold=not has_stalled and 2 * wrong_rows < self.n_tight)

    def _place_rows_by_sample(self, penalty: float | None) -> None:
        """Put in the block the rows that a sample's solution ranks nearest to the margin."""
        y, costs = self.y, self.costs
        members = [np.flatnonzero(side) for side in self.sides]
        sizes = [max(len(own) // COARSENING, min(len(own), SMALL // 4)) for own in members]
        picks = [own[np.arange(size) * len(own) // size] for own, size in zip(members, sizes, strict=True)]
        sample = np.sort(np.concatenate(picks))
        totals = np.where(y[sample] > 0, *(self.sides @ costs))
        sample_costs = 2 * totals * class_shares(costs[sample], y[sample])
        rough = _Search(self.design.sample(sample), y[sample], sample_costs, penalty, self.team)
        rough.run(COARSE_TOL, None, is_rough=True)

        self.nu, self.r = rough.nu, rough.r
        margins = y * self.design.scores(self.design.spread(rough.a, sample))
        orders = [own[np.argsort(margins[own], kind="stable")] for own in members]
        edges = [int(np.searchsorted(np.cumsum(costs[order]), self.nu / 2)) for order in orders]
        # The rows that a sample misplaces grow as the root of those inside the margin.
        doubtful = 5 * (rough.n_tight * sum(edges)) ** 0.5
        affordable = max(5 * rough.n_tight, CHEAP_ENTRIES / self.design.shape[1])
        width = int(max(SMALL / 2.5, 2.5 * rough.n_tight, min(doubtful, affordable))) // 2
        self.rows[:] = False
        for order, edge in zip(orders, edges, strict=True):
            first = max(min(edge - width // 2, len(order) - width), 0)
            self.rows[order[first : first + width]] = True
            self.inside[order[:first]] = True

    def _solve_block(self, doubt: float, tol: float, budget: int) -> Point:
        """Solve the current block, and move the whole programme's point, scores and gains to its answer."""
        rows, columns = np.flatnonzero(self.rows), np.flatnonzero(self.columns)
        merged = self.sides * self.inside * self.costs
        present = merged.any(axis=1)
        merged_costs = merged.sum(axis=1)[present]
        merged_rows = self.inside_sums(merged)[present] / merged_costs[:, None]
        shares = merged[present] / merged_costs[:, None]
        held = np.where(self.columns, 0.0, np.sign(self.a))
        n_held = len(held) - len(columns)
        held_scores = self.held_scores(held) if n_held else np.zeros(len(self.y))
        held_column = np.append(held_scores[rows], merged_rows @ held)[:, None] if n_held else None

        y = np.append(self.y[rows], np.array([1.0, -1.0])[present])
        A, origin, unit = self._matrix(rows, columns, merged_rows[:, columns], held_column, y)
        block = Block(
            A,
            y,
            np.append(self.costs[rows], merged_costs) / self.nu,
            self.price / self.nu / unit if self.price else None,
            np.append(np.ones(len(rows)), np.count_nonzero(shares, axis=1)),
            np.append(np.ones(len(columns)), [n_held] if n_held else []),
        )
        a = np.append(self.a[columns], [1.0] if n_held else [])
        guess = Point(
            a,
            (self.b + float(origin @ a)) / unit,
            self.r / unit,
            np.append(self.lam[rows], (shares > 0) @ self.lam),
        )
        point, steps = solve_block(block, guess, doubt, tol, budget, self.team)

        self.steps += steps
        self.b, self.r, self.nu = point.b * unit - float(origin @ point.a), point.r * unit, self.nu * point.nu
        self.a, self.lam = np.zeros_like(self.a), np.zeros_like(self.lam)
        self.a[columns], self.lam[rows] = point.a[: len(columns)], point.lam[: len(rows)]
        merged_lam = point.lam[len(rows) :]
        self.scores = self.design.scores(self.a) + point.a[-1] * held_scores
        self.gains = (
            self.design.gains((self.y * self.lam)[None])[0] + (merged_lam * y[len(rows) :]) @ merged_rows
        )
        self.a += point.a[-1] * held
        self.lam += merged_lam @ shares
        return point

    def _matrix(
        self, rows: Indices, columns: Indices, below: Floats, beside: Floats | None, y: Floats
    ) -> tuple[Floats, Floats, float]:
        """y (block - origin) / unit, with that origin and unit: b absorbs the one, and b and r the other."""
        shape = len(rows), len(columns)
        is_sparse = sparse.issparse(self.design.block(rows[:1], columns[:1]))
        if (min(shape) ** 2 if is_sparse else shape[0] * shape[1]) > MOST_ENTRIES:
            raise ValueError(
                f"The linear programme needs a working block of {shape[0]:,} rows by {shape[1]:,} columns, "
                "which is over the limit of 4 GB. Fit it on fewer samples, or use KernelSVM or LinearSVM."
            )
        A = self.design.block(rows, columns)
        if is_sparse:
            A = sparse.vstack([A, below], format="csr")
            A = sparse.csr_array(A if beside is None else sparse.hstack([A, beside]))
            origin, unit = np.zeros(A.shape[1]), float(np.abs(A.data).max(initial=0)) or 1.0
            return sparse.csr_array(A * (y / unit)[:, None]), origin, unit
        A = np.vstack([A, below]) if len(below) else A
        A = A if beside is None else np.hstack([A, beside])
        origin = A.mean(axis=0)
        if not np.isfinite(origin).all():
            raise ValueError(
                "The kernel values overflow float64. Rescale the features, or lower gamma or degree."
            )
        A -= origin
        unit = float(max(A.max(), -A.min())) or 1.0
        A *= (y / unit)[:, None]
        return A, origin, unit

    def _tight_rows(self, excess: Floats) -> np.ndarray:
        """Rows whose multiplier is further from its bounds than the row is from the margin, in proportion."""
        room, distance = np.minimum(self.lam, self.costs / self.nu - self.lam), np.abs(excess)
        return self.rows & (room * distance[self.rows].mean() >= distance * room[self.rows].mean())

    def _move_rows(self, excess: Floats, misplacement: Floats, is_tight: np.ndarray, wrong: int) -> None:
        members, others = np.flatnonzero(self.rows), np.flatnonzero(~self.rows)
        entering = others[np.argsort(-misplacement[others], kind="stable")]
        entering = entering[: min(2 * wrong + 20, max(100, len(members)))]
        self.rows[entering], self.inside[entering] = True, False
        if not len(others) or wrong >= len(members):
            return
        leaving = members[np.argsort(np.abs(excess[members]), kind="stable")[int(1.5 * self.n_tight) + 20 :]]
        leaving = leaving[~(self.row_has_left | is_tight)[leaving]]
        rows, inside = self.rows.copy(), self.inside.copy()
        rows[leaving], inside[leaving] = False, excess[leaving] < 0
        if ((self.sides & (rows | inside)) @ self.costs > self.nu / 2).all():  # or the block is unbounded
            self.rows, self.inside, self.row_has_left[leaving] = rows, inside, True

    def _move_columns(self, wrong: int, may_hold: bool) -> None:
        count = 4 * int(self.rows.sum()) + 2 * wrong
        if not may_hold or count > 0.7 * len(self.columns):
            self.columns[:] = True
            return
        columns = self.columns & (self.column_has_left | (np.abs(self.a) < 0.9))
        columns[np.argpartition(self.gains * np.sign(self.a), count)[:count]] = True
        self.column_has_left |= self.columns & ~columns
        self.columns = columns
