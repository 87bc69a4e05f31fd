"""A rectangle of text cells with named columns, each of which can say where in the file it came from."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widemargin.errors import InputError
from widemargin.readers.cells import CHUNK, MISSING, is_fraction, is_word, positions
from widemargin.readers.header import Start, find_start
from widemargin.readers.options import Options, quoted, require_memory, some
from widemargin.readers.rows import HEAD, Row, Rows

TOTALS = {"total", "totals", "sum", "grand total", "mean", "average"}


@dataclass(frozen=True)
class Table:
    source: str
    names: list[str]
    cells: pa.Array  # row after row, without surrounding spaces
    lines: np.ndarray  # of the rows; after transposing, of the columns
    unit: str
    header_line: int | None
    separator: str | None
    is_transposed: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.cells) // len(self.names), len(self.names)

    def cell(self, row: int, column: int) -> str:
        return self.cells[int(row * len(self.names) + column)].as_py()

    def column(self, column: int) -> list[str]:
        return self.cells.take(np.arange(column, len(self.cells), len(self.names))).to_pylist()

    def is_blank(self, column: int) -> bool:
        """Whether a column has neither a name of its own nor a value."""
        return self.names[column] in ("", f"column {column + 1}") and not any(self.column(column))

    def words(self, column: int) -> list[str]:
        """A column, with "" for each missing value."""
        return ["" if cell.lower() in MISSING else cell for cell in self.column(column)]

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
        return (
            f"column {quoted(self.cell(row, 0))}" if self.is_transposed else f"{self.unit} {self.lines[row]}"
        )

    def place(self, row: int, column: int) -> str:
        if self.is_transposed:
            return f"{self.source}, {self.unit} {self.lines[column]}, {self.row_place(row)}"
        return f"{self.source}, {self.row_place(row)}, column {quoted(self.names[column])}"

    def only_rows(self, rows: np.ndarray) -> "Table":
        if len(rows) == self.shape[0]:
            return self
        cells = self.cells.filter(np.repeat(np.isin(np.arange(self.shape[0]), rows), len(self.names)))
        return replace(self, cells=cells, lines=self.lines if self.is_transposed else self.lines[rows])

    def oriented(self, transpose: bool, notes: list[str]) -> "Table":
        """With a sample in each row, and a name of its own for each column."""
        if transpose:
            notes.append("Each column is a sample, and each row a feature.")
            return self._transposed(notes)
        if self.header_line is None:
            notes.append("There is no header, so columns go by their position.")
        return replace(self, names=distinct_names(self.names, notes))

    def _transposed(self, notes: list[str]) -> "Table":
        """A row for each column but the first. The header becomes the first column, of sample ids."""
        if self.header_line is None or len(self.names) < 2 or any(map(is_fraction, self.column(0))):
            raise InputError(
                f"{self.source}: with samples in columns, the header must name the samples "
                "and the first column the features."
            )
        height, width = self.shape
        features = [
            name or f"{self.unit} {line}" for name, line in zip(self.column(0), self.lines, strict=True)
        ]
        whole = pa.concat_arrays([pa.array(self.names, pa.large_string()), self.cells])
        cells = whole.take(np.arange(len(whole)).reshape(height + 1, width).T[1:].ravel())
        names = distinct_names(["sample id", *features], notes)
        return replace(
            self,
            names=names,
            cells=cells,
            lines=np.append(self.header_line, self.lines),
            is_transposed=True,
        )


def read_table(
    source: str,
    rows: Rows,
    options: Options,
    names: Collection[str] | None,
    expected: bool | None,
    notes: list[str],
) -> Table:
    """The table, whose names may still be blank or repeat. `names` and `expected` are for `find_start`."""
    where = f"{source}, {rows.unit}"
    body = rows.rows
    if options.header and not rows.has_header:
        body = (row for row in body if row.line >= (options.header or 0))
    head = list(islice(body, HEAD))
    if not head:
        raise InputError(
            f"{source} is empty" + (f" from {rows.unit} {options.header} on." if options.header else ".")
        )
    if rows.has_header or options.header:
        start = Start(head[0], 1, max(len(row.cells) for row in head[:2]))
    elif options.header == 0:
        start = Start(None, 0, len(head[0].cells))
    else:
        start = find_start(head, where, names, expected)
    if skipped := head[: start.first - bool(start.header)]:
        notes.append(f"Skipped as a title: {rows.unit} {some(row.line for row in skipped)}.")

    head = head[start.first :]
    if not head:
        raise InputError(f"{source} has a header and no rows of data.")
    header = _column_names(start, head, where, rows.separator)
    lines: list[int] = []
    chunks = _chunks(_without_totals(chain(head, body), rows.unit, notes), len(header), where, lines)
    cells = pa.chunked_array(list(chunks), pa.large_string()).combine_chunks()
    if not lines:
        raise InputError(f"{source} has no rows of data.")
    header_line = start.header.line if start.header else None
    return Table(source, header, cells, np.array(lines), rows.unit, header_line, rows.separator)


def _column_names(start: Start, head: list[Row], where: str, separator: str | None) -> list[str]:
    if start.header is None:
        return [""] * start.width
    names = [cell.strip() for cell in start.header.cells]
    while len(names) > start.width and not names[-1]:
        names.pop()
    if len(names) == start.width - 1 and any(
        cell.strip() for row in head for cell in row.cells[len(names) :]
    ):
        # R leaves the row names' column out of the header. Anything else would shift every name.
        first = [row.cells[0] for row in head]
        # Numbered rows are believed only under real names, where no decimal comma can have split a cell.
        may_be_numbers = separator != "," and any(map(is_word, names)) and not any(map(is_fraction, first))
        if len(set(first)) < len(first) or not (may_be_numbers or all(map(is_word, first))):
            raise InputError(
                f"{where} {start.header.line}: the header has {len(names)} cells, and the rows {start.width}."
            )
        names.insert(0, "")
    return names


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


def _without_totals(rows: Iterator[Row], unit: str, notes: list[str]) -> Iterator[Row]:
    """All but a last row that starts with "Total" or the like, unless earlier rows start so too."""

    def says_total(row: Row) -> bool:
        return row.cells[0].strip().lower().removesuffix(":") in TOTALS

    last, is_ordinary = next(rows), False
    for row in rows:
        is_ordinary = is_ordinary or says_total(last)
        yield last
        last = row
    if says_total(last) and not is_ordinary:
        notes.append(f"Skipped as a row of totals: {unit} {last.line}.")
    else:
        yield last


def _chunks(rows: Iterator[Row], width: int, where: str, lines: list[int]) -> Iterator[pa.Array]:
    while True:
        cells: list[str] = []
        for line, row in islice(rows, CHUNK // width + 1):
            if len(row) != width:
                if len(row) < width or any(map(str.strip, row[width:])):
                    raise InputError(
                        f"{where} {line} has {len(row)} cells, and the table has {width} columns."
                    )
                row = row[:width]
            cells += row
            lines.append(line)
        if not cells:
            return
        require_memory(
            32 * len(lines) * width, f"{where} {line}: the table so far", "Use LIBSVM text or a .npy file."
        )
        yield pc.utf8_trim_whitespace(pa.array(cells, pa.large_string()))
