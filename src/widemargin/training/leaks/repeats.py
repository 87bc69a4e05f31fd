"""Rows that are one observation told several times: exact repeats, and technical replicates."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from widemargin.arrays import Indices, Matrix
from widemargin.modelling.folds import stratified_sample
from widemargin.readers.schema import Samples
from widemargin.training.leaks.columns import GLANCE, Columns

FEWEST_CONTINUOUS, FEWEST_VALUES = 4, 10  # columns, and values in each, for nearness to be no accident
MOST_REPLICATES = 10
MOST_ROWS = 50_000  # that are searched for replicates, in time that grows with their square
JUMP = 2.5  # times as far as a row's replicates is the next row
REPLICATED = 0.7  # of the rows have such a jump. Points along one curve reach 0.55 by chance.
SAME = 1e-3  # standard deviations
FEWEST_SETS = 4  # of replicates in each class; fewer are the class's own clusters


def with_repeats(groups: np.ndarray | None, columns: Columns) -> np.ndarray | None:
    """The groups, joined wherever they share a row of measurements."""
    samples, patterns = columns.samples, _replicates(columns)
    verb = "repeat" if patterns is None else "repeat or nearly repeat"
    if patterns is None:
        patterns = _patterns(samples.X)
        # Where the columns allow few different rows, rows repeat by chance, and so will those of new data.
        if patterns.max() + 1 == len(patterns) or _log_possible_rows(samples) < np.log(3 * len(patterns)):
            return groups
    count, repeats = len(patterns), len(patterns) - patterns.max() - 1
    joined = patterns
    if groups is not None:
        codes = pd.factorize(groups)[0]
        links = sparse.coo_array((np.ones(count), (patterns, count + codes)), (2 * count, 2 * count))
        joined = connected_components(links, directed=False)[1][patterns]
        if len(np.unique(joined)) == codes.max() + 1:
            return groups
        # A common row, such as one of zeros, must not chain most of the groups into one.
        if 2 * len(np.unique(joined)) < codes.max() + 1 and 4 * np.bincount(joined).max() > count:
            return groups
    samples.note(
        f"Rows that {verb} an earlier row's features ({repeats:,}) stay with it, on one side of every split. "
        "If they are independent samples, give --shuffle."
    )
    return joined


def _replicates(columns: Columns) -> Indices | None:
    """The same number for rows that are far nearer to each other than to the rest, if most rows have such."""
    table, y = columns.measurements, columns.y
    points = table.loc[:, table.nunique() >= FEWEST_VALUES].to_numpy()
    if points.shape[1] < FEWEST_CONTINUOUS or not MOST_REPLICATES < len(y) <= MOST_ROWS:
        return None
    search = NearestNeighbors(n_neighbors=MOST_REPLICATES + 1, algorithm="brute").fit(points)

    def near(rows: Indices) -> tuple[Indices, np.ndarray]:
        """Each row's neighbours, itself included, and which of them come before the first jump."""
        distances, neighbours = search.kneighbors(points[rows])
        is_jump = distances[:, 2:] > JUMP * distances[:, 1:-1] + SAME
        sizes = np.where(is_jump.any(axis=1), is_jump.argmax(axis=1) + 2, 1)
        return neighbours, (np.arange(MOST_REPLICATES + 1) < sizes[:, None]) | (distances < SAME)

    if near(stratified_sample(y, GLANCE, seed=0, least=1))[1][:, 1].mean() < REPLICATED:
        return None
    neighbours, is_near = near(np.arange(len(y)))
    links = sparse.coo_array(
        (np.ones(is_near.sum()), (np.nonzero(is_near)[0], neighbours[is_near])), (len(y),) * 2
    )
    sets = connected_components(links, directed=False)[1]
    return sets if pd.Series(sets).groupby(y).nunique().min() >= FEWEST_SETS else None


def _patterns(X: Matrix) -> Indices:
    """The same number for rows that are the same."""
    if sparse.issparse(X):
        spans = map(slice, X.indptr[:-1], X.indptr[1:])
        hashes = [hash((X.indices[span].tobytes(), X.data[span].tobytes())) for span in spans]
    else:
        hashes = [hash(row.tobytes()) for row in np.asarray(X)]
    return pd.factorize(np.array(hashes))[0]


def _log_possible_rows(samples: Samples) -> float:
    """Minus the log of the chance that two rows are the same, were the columns independent."""
    rows = stratified_sample(samples.y, 2_000, seed=0)
    X, total = sparse.csc_matrix(samples.X[rows]), 0.0
    for j in np.flatnonzero(np.diff(X.indptr)):
        values = X.data[X.indptr[j] : X.indptr[j + 1]]
        counts = np.append(np.unique(values, return_counts=True)[1], len(rows) - len(values))
        total -= np.log(np.sum((counts / len(rows)) ** 2))
        if total > 50:  # far more than any number of rows
            break
    return total
