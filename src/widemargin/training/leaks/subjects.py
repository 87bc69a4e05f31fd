"""Rows that are one observation told several times: a subject's visits, and repeats of a row."""

import re

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from widemargin.arrays import Indices, Matrix
from widemargin.modelling.folds import stratified_sample
from widemargin.readers.schema import Samples
from widemargin.training.leaks.columns import Column, Columns, agreement
from widemargin.training.leaks.time import is_date

FEWEST_NAMED, FEWEST_UNNAMED = 5, 12  # subjects; a column with fewer values is a category
MOST_VISITS = 20  # on average; with more rows of each value, and no other sign, a column is a category
_is_named_as_subject = re.compile(
    r"(?i)(donor|patient|subject|subj|participant|person|individual|volunteer|animal|mouse|rat|speaker|writer"
    r"|user|customer|client|specimen)[ _.-]?(id|no\.?|nr|num|number|code|name|#)?"
).fullmatch


def subject_column(suspects: list[Column], columns: Columns) -> Column | None:
    """The column that says whose row each is: by its name or, failing that, by its content."""
    repeating = [column for column in suspects if _could_name_subjects(column)]
    found = [column for column in repeating if _is_named_as_subject(column.name)]
    found = found or [column for column in repeating if _behaves_as_subjects(column, columns)]
    # What is constant for a subject, such as age, behaves alike but has fewer values.
    return max(found, key=lambda column: (column.count, _is_code(column)), default=None)


def names_groups(column: Column, groups: np.ndarray | None, subject: Column | None) -> bool:
    """Whether a column is the subject, or another name or number for each group."""
    if column is subject:
        return True
    if groups is None or column.count < FEWEST_UNNAMED or not _is_code(column):
        return False
    codes = pd.factorize(groups)[0]
    return len(np.unique(codes * (column.count + 1) + column.codes)) == column.count == codes.max() + 1


def _is_code(column: Column) -> bool:
    return column.words is not None or bool(column.is_whole and np.ptp(column.numbers) < 1.2 * column.count)


def _could_name_subjects(column: Column) -> bool:
    rows = len(column.numbers)
    if not (FEWEST_NAMED <= column.count < rows and (column.words or column.is_whole)) or is_date(column):
        return False
    return 2 * rows > len(column.codes) and 4 * np.bincount(column.codes + 1)[1:].max() <= rows


def _behaves_as_subjects(column: Column, columns: Columns) -> bool:
    """Whether rows with the same value share their label, in a way that no category or measurement would."""
    if column.count < FEWEST_UNNAMED:
        return False
    y, is_present = columns.samples.y, column.codes >= 0
    table = sparse.csr_array((np.ones(is_present.sum()), (column.codes[is_present], y[is_present])))
    sizes = table.sum(axis=1)
    same, pairs = table.data @ (table.data - 1), sizes @ (sizes - 1)
    kappa, errors = agreement(same, pairs, sizes.sum() - column.count, y)
    if errors < 3 or kappa < 0.3:
        return False
    if kappa > 0.9 and sizes.mean() <= MOST_VISITS:
        # The label follows a measurement, such as age, in a few long runs. It jumps about with a code.
        runs = 1 + np.count_nonzero(np.diff(table.argmax(axis=1)))
        is_arbitrary = runs > max(2 * table.shape[1], column.count / 4)
        if column.words or is_arbitrary or (_is_code(column) and np.ptp(sizes) == 0):
            return True
    return _intraclass_correlation(column, columns) > 0.5


def _intraclass_correlation(column: Column, columns: Columns) -> float:
    """How much more alike rows are with the same value than with the next, given the label: a median over
    the measurements. Taking the next value discounts a smooth dependence on the column."""
    others = columns.measurements.drop(columns=column.name, errors="ignore")
    cells = others.groupby([columns.samples.y, column.groups])
    sizes, means = cells.size().to_numpy(), cells.mean()
    is_pair = np.diff(means.index.get_level_values(0)) == 0
    if others.empty or not is_pair.any() or sizes.max() < 2:
        return 0.0
    within = np.nansum(cells.var().to_numpy() * (sizes - 1)[:, None], axis=0) / (sizes - 1).sum()
    noise = np.mean((1 / sizes[1:] + 1 / sizes[:-1])[is_pair]) * within
    between = np.maximum(np.mean(np.diff(means, axis=0)[is_pair] ** 2, axis=0) - noise, 0) / 2
    return float(np.median(between / np.maximum(between + within, 1e-12)))


def with_repeats(groups: np.ndarray | None, samples: Samples) -> np.ndarray | None:
    """The groups, joined wherever they share a row of measurements."""
    patterns = _patterns(samples.X)
    count, repeats = len(patterns), len(patterns) - patterns.max() - 1
    # Where the columns allow few different rows, rows repeat by chance, and so will those of new data.
    if not repeats or _log_possible_rows(samples) < np.log(3 * count):
        return groups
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
        f"Rows that repeat an earlier row's features ({repeats:,}) stay with it, on one side of every split. "
        "If they are independent samples, give --shuffle."
    )
    return joined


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
