"""From a table's cells to a matrix: numbers stay numbers, and words become indicators."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from widemargin.errors import InputError
from widemargin.readers import cells
from widemargin.readers.options import LARGEST, quoted, some
from widemargin.readers.roles import unified
from widemargin.readers.table import Table

FEW_VALUES = 10


class Numbers:
    """A table's cells read as numbers, under each decimal mark that they may use."""

    def __init__(self, table: Table, decimal: str | None) -> None:
        self.table = table
        may_use_commas = table.separator == ";" or cells.contains(table.cells, ",")
        marks = [decimal] if decimal else [".", ","] if may_use_commas else ["."]
        self.values = {mark: cells.numbers(table.cells, mark).reshape(table.shape) for mark in marks}
        self.is_number = np.logical_or.reduce([~np.isnan(values) for values in self.values.values()])
        rest = pc.utf8_lower(table.cells.filter(~self.is_number.ravel()))
        missing = pa.array(sorted(cells.MISSING_NUMBER), pa.large_string())
        self.is_word = np.zeros(table.shape, bool)
        self.is_word[~self.is_number] = ~pc.is_in(rest, missing).to_numpy(zero_copy_only=False)

    def matrix(
        self, columns: list[int], notes: list[str], usual_mark: str | None = None
    ) -> tuple[np.ndarray, str | None]:
        """The values of columns that must hold numbers, and the decimal mark if the cells show it."""
        self._refuse(
            self.is_word[:, columns], columns, "is not a number. Correct it, or leave the cell empty"
        )
        X, mark = next(iter(self.values.values())).take(columns, axis=1), None
        if len(self.values) == 2:
            X, mark = self._by_decimal_mark(X, columns, usual_mark)
        self._refuse((X > LARGEST) | (X < -LARGEST), columns, "is infinite or too large to compute with")
        if (gaps := np.isnan(X)).any():
            names = (self.table.names[columns[j]] for j in np.flatnonzero(gaps.any(axis=0)))
            notes.append(
                f"Missing numbers take their column's training mean: {gaps.sum():,} in {some(names)}."
            )
        return X, mark

    def _by_decimal_mark(
        self, point: np.ndarray, columns: list[int], usual: str | None
    ) -> tuple[np.ndarray, str | None]:
        comma, present = self.values[","].take(columns, axis=1), self.is_number[:, columns]
        needs_comma, needs_point = present & np.isnan(point), present & np.isnan(comma)
        has_comma, has_point = needs_comma.any(axis=0), needs_point.any(axis=0)
        odd = needs_comma if needs_comma.sum() <= needs_point.sum() else needs_point
        self._refuse(odd & has_comma & has_point, columns, "has another decimal mark than its column")
        # A column of nothing but 1,234 and the like takes the mark of the other columns.
        mark = None if has_comma.any() == has_point.any() else "," if has_comma.any() else "."
        doubtful = present & (point != comma) & ~has_comma & ~has_point
        if self.table.separator != ";" and not has_comma.any():
            # With no sign of decimal commas, 1.234 is what it seems.
            doubtful &= np.abs(point) > np.abs(comma)
        if not (mark or usual):
            problem = "could have a decimal mark or a thousands mark. Give --decimal . or --decimal ,"
            self._refuse(doubtful, columns, problem)
        return np.where(has_comma | (doubtful.any(axis=0) & ((mark or usual) == ",")), comma, point), mark

    def _refuse(self, faults: np.ndarray, columns: list[int], problem: str) -> None:
        if faults.any():
            row, position = divmod(int(faults.argmax()), len(columns))
            place, cell = self.table.place(row, columns[position]), self.table.cell(row, columns[position])
            raise InputError(f"{place}: {quoted(cell)} {problem}{'.' * problem[-1].isalpha()}")


def sort_columns(
    numbers: Numbers, columns: list[int], text: set[int], number: set[int], notes: list[str]
) -> tuple[list[int], dict[str, list[str]]]:
    """Which columns are numbers, and the categories of those that are words. The rest are left out."""
    table = numbers.table
    has_words, has_numbers = np.any(numbers.is_word, 0), np.any(numbers.is_number, 0)
    numeric, categories = [], {}
    left_out: dict[str, list[str]] = {"empty or constant": [], "dates": [], "names or free text": []}
    for column in columns:
        name = table.names[column]
        if column in number or (has_numbers[column] and not has_words[column] and column not in text):
            numeric.append(column)
            continue
        words = table.words(column)
        counts = Counter(filter(None, words))
        if len(set(words)) == 1:
            left_out["empty or constant"].append(name)
        elif column not in text and 2 * sum(1 for word in counts if cells.is_date(word)) > len(counts):
            left_out["dates"].append(name)
        elif column not in text and _is_meant_as_numbers(counts):
            row = int(numbers.is_word[:, column].argmax())
            raise InputError(
                f"{table.place(row, column)}: {quoted(table.cell(row, column))} is not a plain number, "
                "in a column that looks numeric. Correct it, or name the column in --text or --ignore."
            )
        elif column not in text and len(counts) > max(2 * FEW_VALUES, counts.total() / 2):
            left_out["names or free text"].append(name)
        else:
            categories[name] = sorted(set(unified(words, f"column {quoted(name)}", notes)) - {""})
    notes += [f"Left out as {reason}: {some(names)}." for reason, names in left_out.items() if names]
    if categories:
        notes.append(f"Read as categories: {some(categories, 20)}.")
    return numeric, categories


def _is_meant_as_numbers(counts: Counter[str]) -> bool:
    words = [word for word in counts if word.lower() not in cells.MISSING_NUMBER]
    numeric = [word for word in words if cells.is_number(word) or cells.is_dressed_number(word)]
    if len(words) <= FEW_VALUES and all(word.isalnum() and not word.isdecimal() for word in numeric):
        return False  # a few codes, such as 1st and 2nd
    return 2 * len(numeric) >= len(words) or 2 * sum(counts[word] for word in numeric) >= counts.total()


def with_indicators(
    X: np.ndarray, table: Table, columns: list[int], categories: dict[str, list[str]], notes: list[str]
) -> Any:
    """`X` and a 0/1 column for each category. A missing or unseen value has 0 in all of its columns."""
    blocks = []
    for column, (name, values) in zip(columns, categories.items(), strict=True):
        words = table.words(column)
        codes = cells.positions(words, values)
        if unseen := Counter(word for word, code in zip(words, codes, strict=True) if word and code < 0):
            notes.append(
                f"Not seen in training, so read as missing in {unseen.total():,} rows of {quoted(name)}: "
                f"{some(unseen)}."
            )
        rows = np.flatnonzero(codes >= 0)
        blocks.append(sparse.csr_matrix((np.ones(len(rows)), (rows, codes[rows])), (len(words), len(values))))
    if not blocks:
        return X
    indicators = sparse.hstack(blocks, format="csr")
    if indicators.shape[1] > max(1000, 3 * X.shape[1]):  # as a dense array, it would be nearly all zeros
        return sparse.hstack([sparse.csr_matrix(X), indicators], format="csr")
    return np.hstack([X, indicators.toarray()])
