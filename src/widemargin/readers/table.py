"""A grid of cells with named columns, each of which can say where in the file it came from."""

from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widemargin.errors import InputError
from widemargin.readers.annotations import annotation_columns
from widemargin.readers.cells import MISSING, is_fraction, is_word, positions
from widemargin.readers.grid import EMPTY, TEXT, Grid
from widemargin.readers.options import quoted, some
from widemargin.readers.words import Words

MOST_BEFORE_NAMES = 8  # columns, such as a gene's chromosome, start and end


@dataclass(frozen=True, eq=False)
class Table:
    """A view of some of a grid's rows and columns, so that dropping rows and transposing copy no cells.

    Attributes
    ----------
    rows, columns : those of the grid that are in view, the way round that the file has them.
    lines : where each of the grid's rows is in the file, in `unit`s.
    categories : the names of the columns that the format declares to be categories, in exact spelling.
    has_samples_in_columns : whether the format says so.
    sample_ids : once transposed, the file's names for the `columns`. They are the first column of the view.
    """

    source: str
    names: list[str]
    grid: Grid
    rows: np.ndarray
    columns: np.ndarray
    lines: np.ndarray
    unit: str
    header_line: int | None
    separator: str | None
    categories: frozenset[str] = frozenset()
    has_samples_in_columns: bool = False
    sample_ids: np.ndarray | None = None

    @property
    def is_transposed(self) -> bool:
        return self.sample_ids is not None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.columns if self.is_transposed else self.rows), len(self.names)

    def select(self, array: np.ndarray, for_ids: Any) -> np.ndarray:
        """An array of the grid's shape, in the table's shape. `for_ids` fills a column of `sample_ids`."""
        if len(self.rows) < array.shape[0]:
            array = array[self.rows]
        if len(self.columns) < array.shape[1]:
            array = array[:, self.columns]
        return np.insert(array.T, 0, for_ids, axis=1) if self.is_transposed else array

    def text(self, column: int) -> pa.Array:
        """A column as the file spells it, without surrounding spaces."""
        return pc.utf8_trim_whitespace(self._untrimmed(column))

    def spellings(self, column: int) -> Words:
        """The same, encoded."""
        is_whole = not self.is_transposed and len(self.rows) == self.grid.shape[0]
        if is_whole and self.columns[column] in self.grid.coded:
            return Words.of(self.grid.coded[self.columns[column]]).respelt(str.strip)
        return Words.of(self._untrimmed(column)).respelt(str.strip)

    def _untrimmed(self, column: int) -> pa.Array:
        if self.sample_ids is None:
            text = self.grid.text(self.columns[[column]], slice(None))
            return text if len(text) == len(self.rows) else text.take(self.rows)
        if column == 0:
            return pa.array(self.sample_ids, TEXT)
        return self.grid.text(self.columns, slice(self.rows[column - 1], self.rows[column - 1] + 1))

    def values(self, column: int) -> np.ndarray:
        """A column's numbers, read with a decimal point. Its other cells are NaN."""
        values = self.grid.with_point.values
        if not self.is_transposed:
            values = values[:, self.columns[column]]
            return values if len(values) == len(self.rows) else values[self.rows]
        return values[self.rows[column - 1], self.columns] if column else np.full(self.shape[0], np.nan)

    def cell(self, row: int, column: int) -> str:
        return self.only_rows(np.array([row])).text(column)[0].as_py()

    def column(self, column: int) -> list[str]:
        return self.spellings(column).to_list()

    def encoded(self, column: int) -> Words:
        """A column, with "" for each missing value."""
        words = self.spellings(column)
        return words if self.names[column] in self.categories else words.without(MISSING)

    def words(self, column: int) -> list[str]:
        """`encoded`, as a list."""
        return self.encoded(column).to_list()

    def is_blank(self, column: int) -> bool:
        """Whether a column has neither a name of its own nor a value."""
        if self.names[column] not in ("", f"column {column + 1}"):
            return False
        return bool(np.isnan(self.values(column)).all()) and not any(self.column(column))

    def blank_rows(self) -> np.ndarray:
        """Whether each row has nothing in any cell."""
        kinds = self.select(self.grid.with_point.kinds, EMPTY)
        is_blank = kinds[:, 0] == EMPTY
        return (kinds == EMPTY).all(axis=1) if is_blank.any() else is_blank

    def find(self, name: str, option: str) -> int:
        """The column that the user means by a name, a position from 1, "first" or "last"."""
        (column,) = positions([name], self.names)
        if column < 0:
            last = len(self.names) - 1 - self.is_blank(len(self.names) - 1)
            column = int(name) - 1 if name.isdecimal() else {"first": 0, "last": last}.get(name, -1)
        if not 0 <= column < len(self.names):
            raise InputError(
                f"{self.source} has no column {name!r} for {option}. It has {some(self.names, 12)}."
            )
        return int(column)

    def row_place(self, row: int) -> str:
        if self.sample_ids is None:
            return f"{self.unit} {self.lines[self.rows[row]]}"
        return f"column {quoted(self.sample_ids[row])}"

    def place(self, row: int, column: int) -> str:
        if self.is_transposed:
            line = self.lines[self.rows[column - 1]] if column else self.header_line
            return f"{self.source}, {self.unit} {line}, {self.row_place(row)}"
        return f"{self.source}, {self.row_place(row)}, column {quoted(self.names[column])}"

    def only_rows(self, rows: np.ndarray) -> "Table":
        """The rows at these rising positions."""
        if len(rows) == self.shape[0]:
            return self
        if self.sample_ids is None:
            return replace(self, rows=self.rows[rows])
        return replace(self, columns=self.columns[rows], sample_ids=self.sample_ids[rows])

    def naming_column(self) -> int:
        """The column that names the rows. It is the first, unless that has row numbers or chromosomes."""
        first, height = self.column(0), self.shape[0]
        is_numbering = height > 1 and bool((np.diff(self.values(0)) == 1).all())
        if self.has_samples_in_columns or not (is_numbering or 2 * len(set(first)) < height):
            return 0
        for column in range(1, min(self.shape[1], MOST_BEFORE_NAMES)):
            is_text = np.isnan(self.values(column)).all()
            if is_text and 2 * sum(map(is_word, set(self.column(column)))) > height:
                return column
        return 0

    def oriented(self, transpose: bool, notes: list[str], naming_column: int | None = None) -> "Table":
        """With a sample in each row, and a name of its own for each column."""
        if transpose or self.has_samples_in_columns:
            notes.append("Each column is a sample, and each row a feature.")
            return self._transposed(self.naming_column() if naming_column is None else naming_column, notes)
        if self.header_line is None:
            notes.append("There is no header, so columns go by their position.")
        return replace(self, names=distinct_names(self.names, notes))

    def _transposed(self, naming_column: int, notes: list[str]) -> "Table":
        """A row for each column that is a sample. The header becomes the first column, of sample ids."""
        table = self.only_rows(np.flatnonzero(~self.blank_rows()))
        features = table.column(naming_column)
        if naming_column:
            notes.append(f"The features' names are in {quoted(self.names[naming_column])}.")
        is_measured = not self.has_samples_in_columns and any(map(is_fraction, features))
        if self.header_line is None or len(self.names) < 2 or is_measured:
            raise InputError(
                f"{self.source}: with samples in columns, the header must name the samples "
                "and the first column the features."
            )
        ids, columns = np.array(self.names[1:], dtype=object), self.columns[1:]
        if not self.has_samples_in_columns:
            is_annotation = annotation_columns(ids, self.grid, table.rows, columns)
            if named := list(filter(None, ids[is_annotation])):
                notes.append(f"Left out as annotation: {some(named, 8)}.")
            ids, columns = ids[~is_annotation], columns[~is_annotation]
        features = [name or table.row_place(row) for row, name in enumerate(features)]
        return replace(
            table, names=distinct_names(["sample id", *features], notes), columns=columns, sample_ids=ids
        )


def distinct_names(names: list[str], notes: list[str]) -> list[str]:
    """Name the nameless by position, and number the repeats."""
    seen: Counter[str] = Counter()
    distinct, taken = [], set(names)
    for position, name in enumerate(names, 1):
        name = unique = name or f"column {position}"
        seen[name] += 1
        while seen[name] > 1 and (unique := f"{name} ({seen[name]})") in taken:
            seen[name] += 1
        distinct.append(unique)
    if repeated := [name for name, count in seen.items() if count > 1]:
        notes.append(
            f"Names that repeat are numbered (2), (3) and so on, in the file's order: {some(repeated)}."
        )
    return distinct
