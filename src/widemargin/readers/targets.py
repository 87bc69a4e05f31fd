"""Labels that are amounts and not classes: the targets of a regression."""

from collections import Counter
from itertools import islice

import numpy as np

from widemargin.arrays import Floats
from widemargin.errors import InputError
from widemargin.readers import roles
from widemargin.readers.cells import is_dressed_number, is_number
from widemargin.readers.numbers import Numbers
from widemargin.readers.options import LARGEST, Options, quoted
from widemargin.readers.table import Table

GLANCE = 1_000  # distinct values that show what a column is
FEWEST_RANKS = 5  # numeric classes, from which they could as well be amounts


def are_targets(counts: Counter[str], task: str | None) -> bool:
    """Whether labels with these counts are amounts: as the task says, or else if they cannot be classes."""
    if task != "auto":
        return task == "regress"
    words = list(islice(filter(None, counts), GLANCE))
    # A slip among the numbers should be named as one, and not make each number a class.
    are_numbers = 2 * sum(1 for word in words if is_number(word) or is_dressed_number(word)) > len(words) > 2
    return are_numbers and (len(words) == GLANCE or roles.objection_to_classes(counts) is not None)


def holds_targets(table: Table, column: int, task: str | None) -> bool:
    """The same of a table's column."""
    if task != "auto":
        return task == "regress"
    return table.names[column] not in table.categories and are_targets(table.encoded(column).counts(), task)


def column_targets(
    table: Table, column: int, options: Options, usual_mark: str | None = None, skip_words: bool = False
) -> Floats:
    """A column as numbers, by the rules for a feature's, with NaN where one is missing."""
    numbers = Numbers(table, options.decimal)
    if not (skip_words and numbers.is_word[:, column].any()):
        return np.array(numbers.matrix([column], [], usual_mark)[0][:, 0], np.float64)
    targets, rows = np.full(table.shape[0], np.nan), np.flatnonzero(numbers.is_number[:, column])
    if len(rows):
        targets[rows] = column_targets(table.only_rows(rows), column, options, usual_mark)
    return targets


def word_targets(words: list[str], where: str) -> Floats:
    """Plainly written numbers, with NaN for ""."""
    targets = np.full(len(words), np.nan)
    for row, word in enumerate(words):
        try:
            targets[row] = float(word or "nan")
        except ValueError:
            raise InputError(f"{where} is {quoted(word)} for sample {row + 1}, which is no number.") from None
    if (is_huge := np.abs(targets) > LARGEST).any():
        raise InputError(f"{where} is infinite or too large for sample {is_huge.argmax() + 1}.")
    return targets


def require_varied(targets: Floats, where: str, task: str | None, notes: list[str]) -> None:
    """Check the targets of a training set, and say that they were taken for such."""
    if not len(targets) or np.ptp(targets) == 0:
        raise InputError(f"{where} {f'is {targets[0]:g} in every row' if len(targets) else 'is empty'}.")
    if task == "auto":
        advice = " If its numbers name classes, give --task classify." * bool((targets % 1 == 0).all())
        notes.append(f"The label is continuous, so this is a regression.{advice}")


def note_numbered_classes(counts: Counter[str], task: str | None, notes: list[str]) -> None:
    if task == "auto" and len(counts) >= FEWEST_RANKS and all(map(is_number, counts)):
        advice = "If they are amounts, give --task regress."
        notes.append(f"The label's {len(counts):,} numbers are taken as classes. {advice}")
