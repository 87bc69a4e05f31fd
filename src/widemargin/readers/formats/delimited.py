"""Delimited text. Python's `csv` reads the top, and any body that neither `clean` nor Arrow can."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from widemargin.errors import InputError
from widemargin.files import COMPRESSIONS
from widemargin.readers.cells import is_fraction
from widemargin.readers.formats import text
from widemargin.readers.formats.clean import clean_body
from widemargin.readers.grid import BYTES_PER_CELL, EMPTY, TEXT, Grid
from widemargin.readers.options import require_memory
from widemargin.readers.rows import HEAD, MOST_COLUMNS, Body, Row, Rows, usual_width

SEPARATORS = "\t;,|"  # the comma comes late: it may be the decimal mark of a file that uses another
WIDEST_FOR_ARROW = 50_000  # Arrow has a cost for each column, which beyond this outweighs its speed.
END_COLUMNS = 1
CLEAN_FROM = 2**20  # bytes; a smaller file is read in no time either way
_excel_hint = re.compile(r'"?sep=(.)', re.IGNORECASE).match
_has_empty_line = re.compile(rb"\n[\r\n]|\r\r").search
_line_ends = re.compile(rb"\r\n?|\n").finditer


def delimited_rows(path: Path, content: bytes, separator: str | None, first_line: int = 1) -> Rows:
    """The rows of UTF-8 `content`, which starts on `first_line` of the file."""
    lines = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", newline="")
    rows, separator = _rows(path, lines, separator, first_line)
    return Rows(rows, separator=separator, parse=partial(_parse, path, content, separator, first_line))


def file_rows(path: Path, encoding: str, separator: str | None) -> Rows:
    """The rows of a whole file. Its text is held in memory only if the quickest way cannot read it."""
    rows, separator = _rows(path, map(bytes.decode, text.lines(path, encoding)), separator, 1)
    is_plain = encoding == "utf-8" and path.suffix.lower() not in COMPRESSIONS

    def parse(top: list[Row]) -> Body | None:
        size, numeric = path.stat().st_size, set(_numeric_columns(top[0]))
        if is_plain and size >= CLEAN_FROM and numeric and _suits_a_parser(separator, top[0]):
            cells = top[0].cells
            _require_room(path, size, cell_size=1 + sum(map(len, cells)) / len(cells))
            if body := clean_body(path, separator, top, numeric, partial(_as_text, path, separator, top[0])):
                return body
        return _parse(path, text.read_text(path, encoding), separator, 1, top)

    return Rows(rows, separator=separator, parse=parse)


def _rows(
    path: Path, lines: Iterator[str], separator: str | None, first_line: int
) -> tuple[Iterator[Row], str]:
    """The rows as `csv` reads them, and their separator."""
    head = list(islice(lines, HEAD))
    if hint := _excel_hint(head[0] if head else ""):
        head[0] = "\n"
    if any(len(line) > MOST_COLUMNS <= max(map(line.count, f"{SEPARATORS} ")) for line in head):
        raise InputError(f"{path} has more than {MOST_COLUMNS:,} columns, which is the limit.")
    separator = separator or (hint[1] if hint else _separator(head))
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError("--separator takes one character, or the word tab or space.")

    def rows() -> Iterator[Row]:
        reader, line = _split(chain(head, lines), separator, strict=True), first_line
        try:
            for cells in reader:
                if cells:
                    yield Row(line, cells)
                line = reader.line_num + first_line
        except csv.Error as error:
            fault = "a quotation mark is unclosed or misplaced"
            if "field limit" in str(error):
                fault = f"a cell has more than {csv.field_size_limit():,} characters, or {fault}"
            raise InputError(f"{path}, line {line}: {fault}.") from None

    return rows(), separator


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    else:  # A strict reader refuses spaces after a closing quotation mark.
        padding = re.compile(rf'(?<=") +(?=[{re.escape(separator)}\r\n]|$)')
        lines = (padding.sub("", line) if '" ' in line else line for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(head: list[str]) -> str:
    """The separator that splits most rows into the same number of cells; spaces only if no other splits."""

    def agreeing_rows(separator: str) -> int:
        try:
            widths = [len(cells) for cells in _split(filter(str.strip, head), separator)]
        except csv.Error:
            return 0
        return widths.count(usual_width(widths)) if widths and usual_width(widths) > 1 else 0

    present = [separator for separator in SEPARATORS if any(separator in line for line in head)]
    counts = {separator: agreeing_rows(separator) for separator in present}
    if any(counts.values()):
        return max(counts, key=counts.__getitem__)
    return " " if agreeing_rows(" ") else ","


def _parse(path: Path, content: bytes, separator: str, first_line: int, top: list[Row]) -> Body | None:
    """The rows from `top` on, if each is one line of as many cells, which Arrow reads as `csv` would."""
    first = top[0]
    if not _suits_a_parser(separator, first):
        return None
    start = max((end.end() for end in islice(_line_ends(content), first.line - first_line)), default=0)
    stop = len(content)
    while stop > start and content[stop - 1] in b"\r\n":
        stop -= 1
    if has_quotes := content.find(b'"', start) >= 0:
        # Arrow lets the last quotation mark stay open, and sees none that follows a space.
        spaced = (f'{before} "'.encode() for before in (separator, " ", "\n"))
        if content.count(b'"', start) % 2 or any(content.find(each, start) >= 0 for each in spaced):
            return None

    sample = content[start : min(stop, start + 2**16)]
    cell_size = (1 + len(sample)) / (1 + sample.count(separator.encode()) + sample.count(b"\n"))
    _require_room(path, stop - start, cell_size)
    read = partial(_read, pa.py_buffer(content)[start:stop], separator, len(first.cells), cell_size)
    numeric = _numeric_columns(first)
    table = (numeric and read(numeric)) or read()
    if table is None or (has_quotes and table.num_rows != content.count(b"\n", start, stop) + 1):
        return None
    grid = Grid.of_columns(table, read)
    # Arrow does not tell an empty line from a row of empty cells.
    has_blank_rows = not grid.typed and (grid.with_point.kinds == EMPTY).all(axis=1).any()
    if has_blank_rows and _has_empty_line(content, start, stop):
        return None
    return Body(grid, np.arange(first.line, first.line + table.num_rows))


def _suits_a_parser(separator: str, first: Row) -> bool:
    return separator != " " and separator.isascii() and len(first.cells) <= WIDEST_FOR_ARROW


def _numeric_columns(first: Row) -> list[int]:
    """The columns that go straight to numbers, if all their cells are clean.

    Whole numbers at either end may be labels or ids, whose spelling counts. They would be parsed twice.
    """
    inner = range(END_COLUMNS, len(first.cells) - END_COLUMNS)
    return [
        j
        for j, cell in enumerate(first.cells)
        if ("." in cell and is_fraction(cell)) or (j in inner and cell.removeprefix("-").isdecimal())
    ]


def _require_room(path: Path, size: int, cell_size: float) -> None:
    needed = size + BYTES_PER_CELL * size / cell_size
    require_memory(needed, f"The table in {path}", "Use LIBSVM text or a .npy file.")


def _as_text(path: Path, separator: str, first: Row) -> pa.Table:
    """The cells of a clean table as they are spelt, for when a column of numbers is a label or an id."""
    content = text.read_text(path, "utf-8")
    start = max((end.end() for end in islice(_line_ends(content), first.line - 1)), default=0)
    table = _read(pa.py_buffer(content)[start:], separator, len(first.cells), cell_size=8)
    if table is None:
        raise InputError(f"{path} changed while it was being read.")
    return table


def _read(
    body: pa.Buffer, separator: str, width: int, cell_size: float, numeric: Collection[int] = ()
) -> pa.Table | None:
    names, block = list(map(str, range(width))), int(np.clip(2000 * width * cell_size, 2**20, 2**28))
    types = dict.fromkeys(names, TEXT) | dict.fromkeys(map(str, numeric), pa.float64())
    try:
        return pyarrow.csv.read_csv(
            body,
            pyarrow.csv.ReadOptions(column_names=names, block_size=block),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(check_utf8=False, column_types=types, null_values=[]),
        )
    except pa.ArrowInvalid:
        return None
