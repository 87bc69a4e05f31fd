"""From a file's rows to a table: past the title, under the header, and without blank rows and totals."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from widemargin.errors import InputError
from widemargin.readers.cells import CHUNK, is_fraction, is_word
from widemargin.readers.grid import BYTES_PER_CELL, EMPTY, MISSING, TEXT, Grid
from widemargin.readers.header import Start, find_start
from widemargin.readers.options import Options, require_memory, some
from widemargin.readers.rows import HEAD, Body, Row, Rows
from widemargin.readers.summaries import says_total, totals_row
from widemargin.readers.table import Table

MOST_HEAD_CELLS = 10**6  # Of a very wide table, a few rows are enough.


def read_table(
    source: str,
    rows: Rows,
    options: Options,
    names: Collection[str] | None,
    expected: bool | None,
    notes: list[str],
    keep_rows: bool = False,
) -> Table:
    """The table, whose names may still be blank or repeat. `names` and `expected` are for `find_start`.

    With `keep_rows`, rows of empty cells and a row of totals stay, as prediction needs.
    """
    header_line: int | None
    if rows.header and rows.body:
        header, header_line, body = rows.header.cells, rows.header.line, rows.body
    else:
        header, header_line, body = _header_and_body(source, rows, options, names, expected, notes)
    height, width = body.grid.shape
    if not height or not width:
        raise InputError(f"{source} has no rows of data.")
    columns = np.delete(np.arange(len(header)), slice(1, 1 + (rows.annotations or 0)))
    table = Table(
        source,
        [header[column] for column in columns],
        body.grid,
        np.arange(height, dtype=np.int32),
        columns,
        body.lines,
        rows.unit,
        header_line,
        rows.separator,
        frozenset(rows.categories),
        has_samples_in_columns=rows.annotations is not None,
    )
    if rows.are_all_samples or keep_rows:
        return table
    if (is_blank := table.blank_rows()).any():
        table = table.only_rows(np.flatnonzero(~is_blank))
    if header_line and table.shape[0] > 1 and _has_only_dashes(table):
        notes.append(f"Skipped as a row of units: {table.row_place(0)}.")
        table = replace(table, rows=table.rows[1:])
    if (row := totals_row(table)) is not None:
        notes.append(f"Skipped as a row of totals: {table.row_place(row)}.")
        table = replace(table, rows=table.rows[:row])
    return table


def _has_only_dashes(table: Table) -> bool:
    """Whether the first row has nothing but marks such as "-", which could pass for a class."""
    return bool(np.isin(table.grid.with_point.kinds[table.rows[0]], (EMPTY, MISSING)).all())


def _header_and_body(
    source: str,
    rows: Rows,
    options: Options,
    names: Collection[str] | None,
    expected: bool | None,
    notes: list[str],
) -> tuple[list[str], int | None, Body]:
    where = f"{source}, {rows.unit}"
    rest = rows.rows
    if options.header and not rows.header:
        rest = (row for row in rest if row.line >= (options.header or 0))
    top = _top(rest)
    head = [rows.header, *top] if rows.header else top
    head = [row for row in head if not row.is_blank or rows.are_all_samples]
    if not head:
        raise InputError(
            f"{source} is empty" + (f" from {rows.unit} {options.header} on." if options.header else ".")
        )
    if rows.header or options.header:
        start = Start(head[0], 1, max(len(row.cells) for row in head[:2]))
    elif options.header == 0:
        start = Start(None, 0, len(head[0].cells))
    else:
        start = find_start(head, where, names, expected)
    if skipped := head[: start.first - bool(start.header)]:
        notes.append(f"Skipped as a title: {rows.unit} {some(row.line for row in skipped)}.")
    if start.first == len(head):
        raise InputError(f"{source} has a header and no rows of data.")

    header = _column_names(start, head[start.first :], where, rows.separator)
    top = [row for row in top if not start.first or row.line > head[start.first - 1].line]
    body = _parsed(rows, top, len(header)) or _collected(chain(top, rest), len(header), where)
    return header, start.header.line if start.header else None, body


def _top(rows: Iterator[Row]) -> list[Row]:
    """The first rows, as far as is needed to judge the layout."""
    top, filled, size = [], 0, 0
    for row in islice(rows, MOST_HEAD_CELLS):
        top.append(row)
        if not row.is_blank:
            filled, size = filled + 1, size + len(row.cells)
        if filled == HEAD or (size > MOST_HEAD_CELLS and filled >= HEAD // 10):
            break
    return top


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


def _parsed(rows: Rows, top: list[Row], width: int) -> Body | None:
    """The body by the format's quick way, if it has one and any cells beyond the table's width are empty."""
    body = rows.parse(top) if rows.parse and len(top[0].cells) >= width else None
    return body if body and (body.grid.with_point.kinds[:, width:] == EMPTY).all() else None


def _collected(rows: Iterator[Row], width: int, where: str) -> Body:
    lines: list[int] = []
    chunks, cells = [], []
    for row in rows:
        if len(row.cells) != width:
            if row.is_blank and len(row.cells) == 1:  # a line of spaces
                continue
            fits = row.is_blank or (len(row.cells) > width and not any(map(str.strip, row.cells[width:])))
            is_last_total = not fits and says_total(row.cells[0]) and all(later.is_blank for later in rows)
            if not fits and not is_last_total:
                raise InputError(
                    f"{where} {row.line} has {len(row.cells)} cells, and the table has {width} columns."
                )
            row = Row(row.line, row.cells[:width] + [""] * (width - len(row.cells)))
        if width == 1 and lines:  # In a single column, an empty line is an empty cell.
            cells += [""] * (row.line - lines[-1] - 1)
            lines += range(lines[-1] + 1, row.line)
        cells += row.cells
        lines.append(row.line)
        if len(cells) >= CHUNK:
            size = (BYTES_PER_CELL * width + 40) * len(lines)
            require_memory(size, f"{where} {row.line}: the table so far", "Use LIBSVM text or a .npy file.")
            chunks.append(pa.array(cells, TEXT))
            cells = []
    return Body(Grid.of_rows(pa.concat_arrays([*chunks, pa.array(cells, TEXT)]), width), np.array(lines))
