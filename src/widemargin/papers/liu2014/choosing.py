"""Which point of a searched grid wins. A rule lists columns to minimise, and later ones break ties."""

import numpy as np

from widemargin.reporting.records import Record

Rule = tuple[str, ...]

BY_FOLDS = ("cv_errors", "cv_squares")  # The baseline is tuned by the same rule.
BY_TEST_ROWS = ("errors", "cv_errors", "cv_squares", "kept")


def chosen(grid: Record, rule: Rule, among: np.ndarray | None = None) -> int:
    """The index of the best point, `among` those marked."""
    order = np.lexsort([grid[column] for column in reversed(rule)])
    return int(order[0] if among is None else order[among[order]][0])
