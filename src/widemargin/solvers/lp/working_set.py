"""Which rows and columns are in the block, and how that changes from one round to the next."""

import numpy as np

from widemargin.arrays import Floats, Mask

FEWEST_ROWS = 100  # A block starts with, and may grow by, at least this many rows.
CHEAP_ENTRIES = 2**19  # A block of this size costs about as much as the bookkeeping of a round.


class WorkingSet:
    """Masks of the block's `rows` and `columns`, and of the other rows that lie `inside` the margin."""

    def __init__(self, y: Floats, n_columns: int) -> None:
        self.sides = np.array([y > 0, y < 0])
        self.rows, self.inside = np.ones(len(y), bool), np.zeros(len(y), bool)
        self.columns = np.ones(n_columns, bool)
        self.n_tight, self._is_fixed = 0, np.zeros_like(self.rows)
        # Each may leave the block once, so the rounds cannot cycle.
        self._row_has_left, self._column_has_left = np.zeros_like(self.rows), np.zeros_like(self.columns)

    def start_near_margin(self, margins: Floats, costs: Floats, n_tight: int) -> None:
        """Keep the rows that a rough solution, which had `n_tight` tight rows, ranks nearest the margin."""
        members = [np.flatnonzero(side) for side in self.sides]
        orders = [own[np.argsort(margins[own], kind="stable")] for own in members]
        edges = [int(np.searchsorted(np.cumsum(costs[order]), 0.5)) for order in orders]
        # The number of rows that a sample misranks grows as the root of the number inside the margin.
        uncertain = 5 * (n_tight * sum(edges)) ** 0.5
        affordable = max(5 * n_tight, CHEAP_ENTRIES / len(self.columns))
        width = int(max(FEWEST_ROWS, 2.5 * n_tight, min(uncertain, affordable))) // 2
        self.rows[:] = False
        for order, edge in zip(orders, edges, strict=True):
            first = max(min(edge - width // 2, len(order) - width), 0)
            self.rows[order[first : first + width]] = True
            self.inside[order[:first]] = True

    def fix_inside(self, rows: Mask) -> None:
        """Count these rows as inside the margin for good."""
        self.rows[rows], self.inside[rows], self._is_fixed = False, True, rows

    def move_rows(self, excess: Floats, lam: Floats, costs: Floats) -> int:
        """Add the rows on the wrong side of the margin, and drop those far from it. Count the former."""
        members, others = np.flatnonzero(self.rows), np.flatnonzero(~self.rows & ~self._is_fixed)
        is_tight = _tight(np.abs(excess[members]), np.minimum(lam, costs - lam)[members])
        self.n_tight = int(is_tight.sum())
        misplacement = np.where(self.inside, excess, -excess)[others]
        wrong = int((misplacement > 0).sum())
        # The rows that are nearly wrong come too, since the next solution will move.
        entering = others[np.argsort(-misplacement, kind="stable")]
        entering = entering[: min(4 * wrong // 3 + 20, max(FEWEST_ROWS, len(members) // 2, wrong // 4))]
        self.rows[entering], self.inside[entering] = True, False
        if wrong < len(members):
            far = np.argsort(np.abs(excess[members]), kind="stable")[int(1.5 * self.n_tight) + 20 :]
            leaving = members[far[~(is_tight | self._row_has_left[members])[far]]]
            rows, inside = self.rows.copy(), self.inside.copy()
            rows[leaving], inside[leaving] = False, excess[leaving] < 0
            is_bounded = ((self.sides & (rows | inside)) @ costs > 0.5 + 1e-9).all()
            # Dropping only a few rows would save less than the extra round that it risks.
            if is_bounded and 4 * len(leaving) > len(members):
                self.rows, self.inside, self._row_has_left[leaving] = rows, inside, True
        return wrong

    def move_columns(self, a: Floats, gains: Floats, gap: float) -> int:
        """Add the columns whose sign is wrong or nearly so. Count those that were held at a wrong sign."""
        agreement = gains * np.sign(a)
        wrong = int((agreement[~self.columns] < 0).sum())
        # The gains are known to about the root of the gap, so that share of their signs is uncertain.
        uncertain = len(a) * min(3 * gap**0.5, 1.0)
        count = int(max(4 * self.rows.sum(), uncertain, 1)) + 2 * wrong
        if count < 0.7 * len(a):
            columns = self.columns & (self._column_has_left | (np.abs(a) < 0.9))
            columns[np.argpartition(agreement, count)[:count]] = True
            self._column_has_left |= self.columns & ~columns
            self.columns = columns
        else:
            self.columns = np.ones_like(self.columns)
        return wrong


def _tight(distance: Floats, room: Floats) -> Mask:
    """Mark the rows that are, in proportion, nearer the margin than their multipliers are to a bound."""
    return room * distance.sum() >= distance * room.sum()
