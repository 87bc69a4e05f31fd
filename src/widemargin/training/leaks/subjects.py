"""Rows that are one subject's visits, found by a column's name, by its content, or in the samples' ids."""

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.arrays import Indices
from widemargin.readers.options import some
from widemargin.readers.roles import is_named_as_subject
from widemargin.training.leaks.columns import Column, Columns, agreement
from widemargin.training.leaks.time import is_date

FEWEST_SUBJECTS = 5  # a column with fewer values is a category, unless they are codes such as D1
FEWEST_UNNAMED = 12  # subjects, for the labels alone to show that a column names them
MOST_VISITS = 20  # on average; with more rows of each value, and no other sign, a column is a category
MOST_ID_PARTS = 6


def subject_column(suspects: list[Column], columns: Columns) -> Column | None:
    """The column that says whose row each is: by its name or, failing that, by its content."""
    found = [column for column in suspects if _is_named_and_repeats(column)]
    found = found or [
        each for each in suspects if _could_name_subjects(each) and _behaves_as_subjects(each, columns)
    ]
    # What is constant for a subject, such as age, behaves alike but has fewer values.
    return max(found, key=lambda column: (column.count, _is_code(column)), default=None)


def subjects_in_ids(columns: Columns) -> Indices | None:
    """Each row's subject, where the ids start with it, as P01_a and P01_b do."""
    if columns.samples.ids is None:
        return None
    ids = pd.Series(columns.samples.ids, dtype="string[pyarrow]")
    for parts in range(1, MOST_ID_PARTS):
        stems = ids.str.replace(rf"^((?:[^-_. ]+[-_. ]+){{{parts}}}).*", r"\1", regex=True)
        codes, words = pd.factorize(stems.str.rstrip("-_. ").replace("", None), sort=True)
        if len(words) == len(ids):
            break
        column = Column("", np.where(codes < 0, np.nan, codes), list(words), is_feature=False)
        if _could_name_subjects(column) and _behaves_as_subjects(column, columns):
            columns.samples.note(
                f"The ids start with what looks like {column.count:,} subjects ({some(words, 2)}), so each "
                "stays on one side of every split. Give --group to name a column, or --shuffle for none."
            )
            return column.groups
    return None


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


def _is_named_and_repeats(column: Column) -> bool:
    if not is_named_as_subject(column.name) or not 1 < column.count < len(column.numbers):
        return False
    has_codes = column.words is not None and not any(map(str.isalpha, column.words))
    return has_codes or not column.is_feature or _could_name_subjects(column)


def _could_name_subjects(column: Column) -> bool:
    rows = len(column.numbers)
    if not (FEWEST_SUBJECTS <= column.count < rows and (column.words or column.is_whole)) or is_date(column):
        return False
    return 2 * rows > len(column.codes) and 4 * np.bincount(column.codes + 1)[1:].max() <= rows


def _behaves_as_subjects(column: Column, columns: Columns) -> bool:
    """Whether rows with the same value share their label, in a way that no category or measurement would."""
    y, is_present = columns.y, column.codes >= 0
    table = sparse.csr_array((np.ones(is_present.sum()), (column.codes[is_present], y[is_present])))
    sizes = table.sum(axis=1)
    same, pairs = table.data @ (table.data - 1), sizes @ (sizes - 1)
    kappa, errors = agreement(same, pairs, sizes.sum() - column.count, y)
    if errors < 3 or kappa < 0.3:
        return False
    # The label follows a measurement, such as age, in a few long runs. It jumps about with a code.
    runs = 1 + np.count_nonzero(np.diff(table.argmax(axis=1)))
    is_arbitrary = bool(column.words) or runs > max(2 * table.shape[1], column.count / 4)
    # In a regression, evenly filled codes that the target follows are the doses of an experiment.
    is_numbering = _is_code(column) and np.ptp(sizes) == 0 and columns.samples.task == "classify"
    has_one_label, are_many = kappa > 0.9 and (is_arbitrary or is_numbering), column.count >= FEWEST_UNNAMED
    if has_one_label and are_many and sizes.mean() <= MOST_VISITS:
        return True
    # Each class needs two subjects, or the column is another name for the label.
    if has_one_label and column.count >= 2 * table.shape[1]:
        return _intraclass_correlation(column, columns) > 0.25
    return are_many and _intraclass_correlation(column, columns) > 0.5


def _intraclass_correlation(column: Column, columns: Columns) -> float:
    """The share of the variance within the classes that lies between one value of the column and the next.

    It is a median over the measurements. Taking the next value discounts a smooth dependence on the column.
    """
    others, y = columns.measurements.drop(columns=column.name, errors="ignore"), columns.y
    cells = others.groupby([y, column.groups])
    sizes, means = cells.size().to_numpy(), cells.mean()
    is_pair = np.diff(means.index.get_level_values(0)) == 0
    if others.empty or not is_pair.any() or sizes.max() < 2:
        return 0.0
    within = np.nansum(cells.var().to_numpy() * (sizes - 1)[:, None], axis=0) / (sizes - 1).sum()
    # A step between two means has noise of this many times the variance within them, and counts the less.
    noises = (1 / sizes[1:] + 1 / sizes[:-1])[is_pair]
    steps = np.diff(means, axis=0)[is_pair] ** 2 - np.outer(noises, within)
    between = np.average(steps, axis=0, weights=1 / noises) / 2
    total = (others - others.groupby(y).transform("mean")).var().to_numpy()
    return float(np.median(between / np.maximum(total, 1e-12)))
