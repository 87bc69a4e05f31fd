"""A table's cells as numbers, under the decimal mark that they use."""

from functools import reduce

import numpy as np
import pyarrow.compute as pc

from widemargin.errors import InputError
from widemargin.readers.grid import NUMBER, WORD
from widemargin.readers.options import LARGEST, quoted, some
from widemargin.readers.rows import HEAD
from widemargin.readers.table import Table

TRUTH_VALUES = {"true": 1.0, "false": 0.0}


class Numbers:
    """`is_number` and `is_word` say what each cell is, under either mark. The other cells are missing."""

    def __init__(self, table: Table, decimal: str | None) -> None:
        self.table, grid = table, table.grid
        self.mark = None  # where the cells show it without being read both ways
        self.may_group_by_points = not decimal and _may_group_by_points(table)
        if decimal:
            readings = [grid.with_point if decimal == "." else grid.with_comma]
        elif grid.with_point.has_commas or self.may_group_by_points:
            readings = [grid.with_point, grid.with_comma]
        else:
            readings, self.mark = [grid.with_point], "." if table.separator == ";" else None
        self.values = [table.select(reading.values, np.nan) for reading in readings]
        kinds = table.select(reduce(np.minimum, [reading.kinds for reading in readings]), WORD)
        self.is_number, self.is_word = kinds == NUMBER, kinds == WORD

    def matrix(
        self, columns: list[int], notes: list[str], usual_mark: str | None = None
    ) -> tuple[np.ndarray, str | None]:
        """The values of columns that must hold numbers, and the decimal mark if the cells show it."""
        X, mark = _take(self.values[0], columns), self.mark
        if len(self.values) == 2:
            X, mark = self._by_decimal_mark(X, columns, usual_mark)
        if np.einsum("ij,ij", X, X) <= LARGEST**2:  # One pass shows that no value is missing or too large.
            return X, mark

        is_word = self.is_word[:, columns]
        X = X.copy() if is_word.any() else X  # It may be the grid's own array.
        for j in np.flatnonzero(is_word.any(axis=0)):
            rows, words = np.flatnonzero(is_word[:, j]), self.table.column(columns[j])
            X[rows, j] = [TRUTH_VALUES.get(words[row].lower(), np.nan) for row in rows]
            if np.isnan(X[rows, j]).any():
                faults = is_word[:, [j]] & np.isnan(X[:, [j]])
                self._refuse(faults, [columns[j]], "is not a number. Correct it, or leave the cell empty")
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
        comma, present = _take(self.values[1], columns), self.is_number[:, columns]
        needs_comma, needs_point = present & np.isnan(point), present & np.isnan(comma)
        has_comma, has_point = needs_comma.any(axis=0), needs_point.any(axis=0)
        odd = needs_comma if needs_comma.sum() <= needs_point.sum() else needs_point
        self._refuse(odd & has_comma & has_point, columns, "has another decimal mark than its column")
        # A column of nothing but 1,234 and the like takes the mark of the other columns.
        mark = None if has_comma.any() == has_point.any() else "," if has_comma.any() else "."
        doubtful = present & (point != comma) & ~has_comma & ~has_point
        if not self.may_group_by_points and not has_comma.any():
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


def _may_group_by_points(table: Table) -> bool:
    """Whether 1.234 could be a thousand and more, going by the first rows.

    A value such as 0.5 rules that out. Otherwise it could be among semicolons; and among tabs, if every
    point has three digits after it while other numbers in its column have none, as in 987 and 1.770.
    """
    if table.separator in (None, ","):
        return False
    values = np.abs(table.grid.with_point.values[:HEAD])
    if ((values > 0) & (values < 1)).any():
        return False
    if table.separator == ";":
        return True
    columns = np.flatnonzero((np.floor(values) < values).any(axis=0))
    with np.errstate(all="ignore"):
        rules_out = (values[:, columns] >= 1000) | (np.abs(values - values.round(3))[:, columns] > 1e-9)
    if not len(columns) or rules_out.any():
        return False
    text = table.grid.text(columns, slice(HEAD))
    has_point, is_grouped, is_whole = (
        pc.match_substring_regex(text, pattern) for pattern in (r"\d\.", r"\.\d{3} *$", r"^ *-?[1-9]\d* *$")
    )
    return has_point.equals(is_grouped) and pc.any(is_whole).as_py()


def _take(values: np.ndarray, columns: list[int]) -> np.ndarray:
    """The columns, without a copy if they are neighbours."""
    is_run = bool(columns) and columns == list(range(columns[0], columns[0] + len(columns)))
    return values[:, slice(columns[0], columns[-1] + 1) if is_run else columns]
