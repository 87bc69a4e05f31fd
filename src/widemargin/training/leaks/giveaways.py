"""Columns that predict the label in this file and would not in new data: its copies, and record numbers.

A measurement that separates the classes is neither. It varies within a class, and has no regular steps.
"""

import re

import numpy as np
from scipy import sparse, stats

from widemargin.arrays import Floats, Indices
from widemargin.modelling.folds import stratified_sample
from widemargin.readers.options import some
from widemargin.readers.roles import LABEL_NAMES, LABEL_NAMES_AT_AN_END
from widemargin.readers.schema import Samples
from widemargin.training.leaks.columns import Column, Columns

COINCIDENCE = 1e-3  # the greatest chance that some column matches the label by luck
COPIED, COPIED_IN_EACH_CLASS = 0.99, 0.95  # the share of rows that a copy gets right, given a few slips
FEWEST_COUNTED, FEWEST_NUMBERED = 8, 20  # rows that show an exact count, and one with gaps
FEWEST_FLAWLESS = 100  # rows; on fewer, a real marker may well make no mistake
MOST_GRADES = 10
_is_named_as_record = re.compile(
    r"(?i)(^|[ _.-])(record|rec|serial|accession|mrn|case|ticket|order|invoice|entry|sample|specimen|patient)"
    r"[ _.-]?(no\.?|nr|num|number|code|#)$|^(record|serial|accession|mrn)$"
).search
_words = re.compile(r"[^\W\d_]{2,}").findall


def restating(columns: Columns) -> list[str]:
    """The columns with one value for each class, sets of indicators of the classes, and grades of one."""
    y = columns.y
    sizes = np.bincount(y)
    if len(y) * stats.entropy(sizes) < np.log(len(columns.features) / COINCIDENCE):
        return []
    is_long = len(y) >= max(FEWEST_FLAWLESS, len(columns.features))
    suspects = [*(columns.numbers[j] for j in _steady_within_classes(columns)), *columns.categories]
    if len(y) >= len(
        columns.features
    ):  # Among many proteins, one that is found in only one class is a marker.
        suspects += columns.with_gaps()
    if not is_long and columns.are_calls:  # Then only its name sets a copy apart from a marker.
        suspects = [name for name in suspects if _is_named_after_label(name, columns.samples)]
    copies, indicators = [], {}
    for name in dict.fromkeys(suspects):
        column = columns[name]
        # A cause or a date of death gives the label away merely by being there.
        readings = [column.codes, np.sign(column.codes + 1)]
        if is_long and len(sizes) == 2 and column.count <= MOST_GRADES:
            # So does a stage or a subtype, by not being that of the healthy.
            commonest = (np.bincount(column.codes[y == code] + 1).argmax() - 1 for code in (0, 1))
            readings += [(column.codes == value).astype(int) for value in commonest]
        for codes in readings:
            if (values := _value_of_each_class(codes, y)) is None:
                continue
            distinct, counts = np.unique(values, return_counts=True)
            if len(distinct) == len(sizes):
                copies.append(name)
            elif len(distinct) == 2 and counts.min() == 1:
                indicators[name] = int(np.argmax(values == distinct[counts.argmin()]))
    return copies + (list(indicators) if len(set(indicators.values())) >= len(sizes) - 1 else [])


def _is_named_after_label(name: str, samples: Samples) -> bool:
    label = getattr(samples.schema, "label", None) or ""
    words = _words(
        " ".join([label, *samples.classes, *LABEL_NAMES, *LABEL_NAMES_AT_AN_END, "status"]).lower()
    )
    return not set(words).isdisjoint(_words(name.lower()))


def _steady_within_classes(columns: Columns) -> Indices:
    """The numeric columns whose variance is mostly between the classes: a quick first sieve."""
    rows = stratified_sample(columns.y, 1_000, seed=0)
    X, y = columns.samples.X[rows][:, : len(columns.numbers)].astype(np.float64), columns.y[rows]
    members = sparse.csr_matrix((np.ones(len(y)), (y, np.arange(len(y)))))
    if sparse.issparse(X):
        used = np.flatnonzero(2 * np.bincount(X.indices, minlength=X.shape[1]) > np.bincount(y).min())
        X = X[:, used]
        X.data = np.nan_to_num(X.data)
        counts, sums, squares = np.bincount(y)[:, None], (members @ X).toarray(), np.ravel(X.power(2).sum(0))
    else:
        used, counts, X = np.arange(X.shape[1]), members @ ~np.isnan(X), np.nan_to_num(X)
        sums, squares = members @ X, np.square(X).sum(axis=0)
    within = squares - (sums**2 / np.maximum(counts, 1)).sum(axis=0)
    total = squares - sums.sum(axis=0) ** 2 / np.maximum(counts.sum(axis=0), 1)
    return used[within < total / 2]


def _value_of_each_class(codes: Indices, y: Indices) -> Indices | None:
    """None unless each class has one value. Missing values count only in a class that has nothing else."""
    if codes.max() > y.max() + (1 - COPIED) * len(y):
        return None
    table = np.zeros((y.max() + 1, codes.max() + 2))
    np.add.at(table, (y, codes + 1), 1)
    table[table[:, 0] < COPIED_IN_EACH_CLASS * table.sum(axis=1), 0] = 0
    right, counted = table.max(axis=1), table.sum(axis=1)
    is_copy = right.sum() >= COPIED * counted.sum() and (right >= COPIED_IN_EACH_CLASS * counted).all()
    return table.argmax(axis=1) if is_copy and 2 * counted.sum() >= len(y) else None


def note_deciding_categories(features: list[Column], samples: Samples) -> None:
    """Finer categories than the label's may be its subtypes or its cause. Only the user can tell."""
    deciding = [
        column.name
        for column in features
        if column.words
        and len(samples.y) >= 10 * column.count
        and len(np.unique(column.codes * len(samples.classes) + samples.y)) == len(np.unique(column.codes))
    ]
    if deciding:
        samples.note(
            f"Enough alone to give the label: {some(deciding)}. If new data will lack it, --ignore it."
        )


def numbers_rows(column: Column, columns: Columns) -> bool:
    """Whether a column counts the rows, in the file or in each class, or holds record codes."""
    values, y = column.numbers, columns.y[column.codes >= 0]
    if column.words or len(values) < FEWEST_COUNTED:
        return False
    if _has_equal_steps(values) or (len(values) >= FEWEST_NUMBERED and _has_equal_steps(np.sort(values))):
        return True
    if not column.is_whole or len(values) < FEWEST_NUMBERED:
        return False
    classes = [values[y == code] for code in np.unique(y)]
    if _runs_one_way(values) and _has_even_steps(classes):
        return True
    # A numbering starts near 1 or at a long number. Ages and concentrations start in between.
    if not 10 < values.min() < 100:
        # Each class may have its own series of numbers, and these may overlap.
        has_series = all(map(_is_packed, classes)) or (
            all(map(_runs_one_way, classes)) and _has_even_steps(classes)
        )
        if _is_packed(values) or (has_series and len(values) >= 10 * len(classes)):
            return True
    return _are_ranges_of_codes(classes) or (
        column.count >= 0.9 * len(values) and _looks_like_codes(column, columns)
    )


def _looks_like_codes(column: Column, columns: Columns) -> bool:
    """By its name or, with no header to go by, by long numbers that no other column has."""
    if columns.is_named:
        return bool(_is_named_as_record(column.name))
    is_long = np.ravel((abs(columns.samples.X[:FEWEST_NUMBERED]) > 1e4).sum(axis=0)) > 0
    if np.median(column.numbers) < 1e5 or is_long.sum() > 1 or len(is_long) == 1:
        return False
    return column.name == columns.numbers[0] or bool(np.ptp(column.numbers) < np.median(column.numbers) / 2)


def _are_ranges_of_codes(classes: list[Floats]) -> bool:
    """Whether long numbers, alike in their first digits, fill a separate range for each class evenly."""
    ends = np.ravel(sorted((values.min(), values.max()) for values in classes))
    is_varied = min(len(np.unique(values)) for values in classes) >= FEWEST_NUMBERED
    is_apart = bool((np.diff(ends) >= 0).all())
    return is_varied and is_apart and max(1e4, ends[-1] / 1.5) <= ends[0] and _has_even_steps(classes)


def _has_equal_steps(values: Floats) -> bool:
    """Whether the values go up or down in steps of one size, but for rounding."""
    steps = np.diff(values)
    return bool(np.ptp(steps) < 0.1 * abs(steps.mean()))


def _is_packed(values: Floats) -> bool:
    """Whether the numbers are distinct, and fill over half of their range."""
    return bool(len(np.unique(values)) >= 0.98 * len(values) and np.ptp(values) < 2 * len(values))


def _runs_one_way(values: Floats) -> bool:
    steps = np.diff(values) * np.sign(values[-1] - values[0])
    return bool(np.sum(steps > 0) >= 0.98 * len(steps))


def _has_even_steps(classes: list[Floats]) -> bool:
    """A file that is sorted by a measurement has long steps in each class's tails, and short ones between."""
    ratios = []
    for steps in (np.diff(np.sort(values)) for values in classes if len(values) >= FEWEST_NUMBERED):
        tail = len(steps) // 10 + 1
        ratios.append(np.mean([steps[:tail], steps[-tail:]]) / max(steps[tail:-tail].mean(), 1e-9))
    return not ratios or bool(np.mean(ratios) < 2)
