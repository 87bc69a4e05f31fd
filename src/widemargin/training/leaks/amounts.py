"""Columns that give a regression's target away: the target in other units, its bands, and its parts.

A measurement that predicts the target well is none of these, since it makes small errors.
"""

from bisect import bisect_right

import numpy as np
import pandas as pd
from scipy import sparse, stats

from widemargin.arrays import Floats
from widemargin.modelling.folds import stratified_sample
from widemargin.training.leaks.columns import Column, Columns
from widemargin.training.leaks.giveaways import COINCIDENCE, COPIED

MOST_ROWS = 2_000  # that are looked at
FEWEST_ROWS = 20
NEIGHBOURS = 10  # steps between targets on each side of a band's edge, which show how close they usually lie
WIDEST_EDGE = 8  # times such a step. A wider gap is the effect of a cause, and no cut through the target.
MOST_PARTS = 200  # columns among which a sum is looked for


def restating(columns: Columns) -> list[str]:
    """The columns that follow from the target, or from which it follows by mere addition."""
    samples = columns.samples
    if len(samples.y) < FEWEST_ROWS:
        return []
    rows = stratified_sample(samples.y, MOST_ROWS, seed=0)
    X, y = samples.X[rows][:, columns.full], samples.y[rows]
    X = np.asarray(X.toarray() if sparse.issparse(X) else X, np.float64)
    names = np.array(columns.numbers, object)[columns.full]
    with np.errstate(all="ignore"):  # A constant column has no correlation.
        is_close = pd.DataFrame(X).rank().corrwith(pd.Series(y).rank()).abs().to_numpy() > 0.3
    suspects = [*names[is_close], *columns.categories]
    copies = [name for name in suspects if _follows(columns[name], rows, y, len(columns.features))]
    is_other = ~np.isin(names, copies)
    return copies + list(names[is_other][_parts(X[:, is_other], y)])


def _follows(column: Column, rows: np.ndarray, y: Floats, n_columns: int) -> bool:
    """Whether a column never falls, or never rises, as the target rises, but for a few slips."""
    is_present = ~np.isnan(column.values[rows])
    values, y = column.values[rows][is_present], y[is_present]
    counts = np.unique(values, return_counts=True)[1]
    if len(y) < max(FEWEST_ROWS, len(rows) / 2) or len(y) * stats.entropy(counts) < np.log(
        n_columns / COINCIDENCE
    ):
        return False
    if column.words:  # Categories have no order but that of their targets.
        if 2 * len(counts) > len(y):
            return False
        values = pd.Series(y).groupby(values).transform("median").to_numpy()
    slips = min((1 - COPIED) * len(y), (len(y) - counts.max()) / 20)
    for signed in (values, -values):
        order = np.lexsort((signed, y))
        if _longest_rise(signed[order]) >= len(y) - slips:
            return _cuts_through(signed[order], y[order])
    return False


def _longest_rise(values: Floats) -> int:
    """The length of the longest subsequence that never falls."""
    ends: list[float] = []
    for value in values.tolist():
        place = bisect_right(ends, value)
        ends[place : place + 1] = [value]
    return len(ends)


def _cuts_through(values: Floats, y: Floats) -> bool:
    """Whether the sorted targets run on as closely as usual where the column's value changes."""
    levels, firsts = np.unique(y, return_index=True)
    steps = pd.Series(np.diff(levels))
    usual = steps.rolling(2 * NEIGHBOURS + 1, min_periods=1, center=True).median()
    edges = (steps / usual)[np.diff(values[firsts]) != 0]
    return bool(edges.median() <= WIDEST_EDGE) if len(edges) else False


def _parts(X: Floats, y: Floats) -> np.ndarray:
    """Whether each column is a term of a sum or a difference that is exactly the target."""
    is_whole = ~np.isnan(X).any(axis=1)
    X, y, none = X[is_whole], y[is_whole], np.zeros(X.shape[1], bool)
    if not 1 < X.shape[1] <= min(MOST_PARTS, (len(y) - FEWEST_ROWS) / 2):
        return none
    signs = np.rint(np.linalg.lstsq(X - X.mean(axis=0), y - y.mean())[0])
    is_exact = np.abs(X @ signs - y) <= 1e-3 * y.std()
    return signs != 0 if np.abs(signs).max() == 1 and is_exact.mean() >= COPIED else none
