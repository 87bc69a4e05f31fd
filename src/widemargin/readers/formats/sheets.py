"""Workbooks, by calamine."""

import io
import re
import zipfile
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np

from widemargin.errors import InputError
from widemargin.readers.formats.text import require_modest_expansion
from widemargin.readers.options import require_memory, some
from widemargin.readers.rows import Row, Rows

BYTES_PER_CELL = 128  # in calamine, as a Python object, and as text
MOST_EMPTY_ROWS, MOST_EMPTY_COLUMNS = 200, 50  # side by side, in a sheet that has been closed up
LARGEST_UNCHANGED = 10**6  # cells, empty ones included, in a sheet that is not worth closing up
MOST_STRAY_CELLS = 10
CLEAR = "Clear any cells that lie outside the table, or save it as CSV."

_filled_cell = re.compile(rb"""(<(?:\w+:)?c\s[^<>]{0,200}?\br=["'])([A-Z]{1,3})(\d{1,8})(?=[^<>]*[^/]>)""")
_EMPTY_CELL = rb"<table:table-cell(?![^<>]*value)"
_empty_cells = re.compile(rb'(%b[^<>]*columns-repeated=")(\d{1,9})(?="[^<>]*/>)' % _EMPTY_CELL)
_empty_rows = re.compile(
    rb'(rows-repeated=")(\d{1,9})(?="[^<>]*>(?:\s*%b[^<>]*/>)*\s*</table:table-row>)' % _EMPTY_CELL
)


def sheet_rows(path: Path, name: str | None, advice: str, notes: list[str]) -> Rows:
    """The named sheet, or the only one that holds a table. `advice` says how to choose among several."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(_closed_up(path, file)) as book:
            if name not in (None, *book.sheet_names):
                raise InputError(f"{path} has no sheet {name!r}, only {some(book.sheet_names)}.")
            sheets = [
                book.get_sheet_by_name(each, load_merged_cells=False)
                for each in book.sheet_names
                if name in (None, each)
            ]
            tables = [sheet for sheet in sheets if min(sheet.height, sheet.width) > 1]
            if len(tables) > 1:
                raise InputError(f"{path} has the sheets {some(table.name for table in tables)}. {advice}")
            sheet = (tables or sheets)[0]
            area = sheet.total_height * sheet.total_width
            require_modest_expansion(path, path.stat().st_size, area, CLEAR)
            require_memory(BYTES_PER_CELL * area, f"The sheet in {path}", "Save it as CSV.")
            values = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is not a readable spreadsheet ({error}).") from None
    values = _without_stray_cells(values, notes)
    return Rows((Row(line, list(map(_as_text, row))) for line, row in enumerate(values, 1)), unit="row")


def _as_text(value: Any) -> str:
    if not isinstance(value, float):
        return str(value)
    text = str(value).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text  # 1.2340 cannot be taken for 1,234


def _without_stray_cells(values: list[list[Any]], notes: list[str]) -> list[list[Any]]:
    """Cut off a few cells that an empty column or row parts from the table, to its right or below it."""
    is_filled = np.array([[cell != "" for cell in row] for row in values], dtype=bool, ndmin=2)
    width = _table_end(is_filled.sum(axis=0))
    height = _table_end(is_filled[:, :width].sum(axis=1))
    is_filled[:height, :width] = False
    if stray := [_as_text(values[row][column]) for row, column in np.argwhere(is_filled)]:
        notes.append(f"Skipped as stray cells outside the table: {some(stray)}.")
    return [row[:width] for row in values[:height]]


def _table_end(counts: np.ndarray) -> int:
    """The first empty line beyond which there are only a few cells, in lines far emptier than the table's."""
    beyond = np.cumsum(counts[::-1])[::-1]
    fullest_beyond = np.maximum.accumulate(counts[::-1])[::-1]
    is_end = (counts == 0) & (beyond <= MOST_STRAY_CELLS) & (3 * fullest_beyond <= counts.max(initial=0))
    return int(is_end.argmax()) if is_end.any() else len(counts)


def _closed_up(path: Path, file: IO[bytes]) -> IO[bytes]:
    """The workbook, with the long runs of empty rows and columns shortened in any sheet that is mostly empty.

    Calamine allocates the whole rectangle around a sheet's cells, and ends the process if it cannot. One
    cell in the far corner of an .xlsx sheet makes that 550 GB.
    """
    if zipfile.is_zipfile(file):
        with zipfile.ZipFile(file) as book:
            size = sum(member.file_size for member in book.infolist())
            require_modest_expansion(path, path.stat().st_size, size, "Save it as CSV.")
            require_memory(4 * size, f"Reading {path}", "Save it as CSV.")
            close_up = _with_fewer_repeats if "content.xml" in book.namelist() else partial(_renumbered, path)
            changed = {name: xml for name in book.namelist() if (xml := close_up(book.read(name)))}
            if changed:
                file = io.BytesIO()
                with zipfile.ZipFile(file, "w") as copy:
                    for name in book.namelist():
                        copy.writestr(name, changed.get(name) or book.read(name))
    file.seek(0)
    return file


def _with_fewer_repeats(xml: bytes) -> bytes | None:
    """OpenDocument's XML, which gives a run of empty rows or cells as one with a count of repeats."""
    shorter = _empty_cells.sub(lambda run: b"%b%d" % (run[1], min(int(run[2]), MOST_EMPTY_COLUMNS)), xml)
    shorter = _empty_rows.sub(lambda run: b"%b%d" % (run[1], min(int(run[2]), MOST_EMPTY_ROWS)), shorter)
    return shorter if shorter != xml else None


def _renumbered(path: Path, xml: bytes) -> bytes | None:
    """An .xlsx sheet's XML with its cells moved together; None if it needs no change."""
    used_columns, used_rows, count = set(), set(), 0
    for cell in _filled_cell.finditer(xml):
        used_columns.add(cell[2])
        used_rows.add(cell[3])
        count += 1
    columns = {letters: _column_number(letters) for letters in used_columns}
    rows = {digits: int(digits) for digits in used_rows}
    if max(columns.values(), default=0) * max(rows.values(), default=0) <= max(LARGEST_UNCHANGED, 4 * count):
        return None
    columns, rows = _with_short_gaps(columns, MOST_EMPTY_COLUMNS), _with_short_gaps(rows, MOST_EMPTY_ROWS)
    area = max(columns.values()) * max(rows.values())
    require_modest_expansion(path, count, area, CLEAR)
    require_memory(BYTES_PER_CELL * area, f"A sheet in {path}", CLEAR)
    return _filled_cell.sub(
        lambda cell: b"%b%b%d" % (cell[1], _column_letters(columns[cell[2]]), rows[cell[3]]), xml
    )


def _with_short_gaps(positions: dict[bytes, int], widest: int) -> dict[bytes, int]:
    old = sorted(set(positions.values()))
    steps = (min(after - before, widest + 1) for before, after in pairwise([0, *old]))
    new = dict(zip(old, accumulate(steps), strict=True))
    return {name: new[position] for name, position in positions.items()}


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _column_letters(number: int) -> bytes:
    return _column_letters((number - 1) // 26) + bytes([ord("A") + (number - 1) % 26]) if number else b""
