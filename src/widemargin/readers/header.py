"""Where a table begins: past any title, at its header if it has one."""

from collections.abc import Collection
from typing import NamedTuple

from widemargin.errors import InputError
from widemargin.readers.cells import folded, is_fraction, is_number, is_word
from widemargin.readers.rows import Row, usual_width

MOST_HEADER_ROWS = 3
MOST_JUDGED = 200  # columns: those at the two ends say enough about a wide table


class Start(NamedTuple):
    header: Row | None
    first: int  # the position of the first row of data
    width: int


def find_start(head: list[Row], where: str, names: Collection[str] | None, expected: bool | None) -> Start:
    """Find the header among a table's first rows.

    `names` are folded names that would mark a header; with None, only words above numbers make one.
    `expected` settles a first row that could be either, which is otherwise an error.
    """
    width = usual_width([len(row.cells) for row in head])
    judged = [j for j in range(width) if min(j, width - 1 - j) < MOST_JUDGED // 2]
    cells = [[row.cells[j].strip() for j in judged] if len(row.cells) >= width else None for row in head]
    later = [row for row in cells[len(cells) // 2 :] if row]
    numeric = [j for j, column in enumerate(zip(*later, strict=True)) if _is_mostly_numbers(column)]

    def holds_numbers(row: list[str] | None) -> bool:
        return row is not None and 2 * sum(is_number(row[j]) for j in numeric) > len(numeric)

    def distinct_cells(position: int) -> int:
        row = head[position].cells
        return len(set(map(str.strip, row)) - {""}) if len(row) >= width - 1 else 0

    # Above the first row of numbers, the header is the row that names most columns: titles name few.
    first_numbers = next((i for i, row in enumerate(cells) if holds_numbers(row)), len(head))
    if numeric and first_numbers:
        best = max(range(first_numbers), key=distinct_cells)
        aligned = ["", *head[best].cells] if len(head[best].cells) == width - 1 else head[best].cells
        is_title = distinct_cells(best) < max(min(2, width - 1), len(numeric) / 2)
        if not is_title and any(is_word(aligned[judged[j]].strip()) for j in numeric):
            return Start(head[best], best + 1, width)

    # A row or two of numbers may stand above it, as when the columns are numbered too.
    for i, row in enumerate(cells[first_numbers : first_numbers + MOST_HEADER_ROWS], first_numbers):
        names_each = row and len({row[j] for j in numeric if is_word(row[j])}) == len(numeric) > 1
        if names_each and 2 * i + 1 < len(head):
            return Start(head[i], i + 1, width)

    # What is left has no words above its numbers: a table of words, numeric names, or no header.
    used = sum(map(any, zip(*later, strict=True)))
    first = next(i for i, row in enumerate(head) if i == len(head) - 1 or not _is_title(row, width, used))
    top, below = cells[first], [row for row in cells[first + 1 :] if row]
    if top is None or names is None:  # R's header is one cell short, and any other short row is a fault
        is_short_header = names is not None and len(head[first].cells) == width - 1
        return Start(head[first], first + 1, width) if is_short_header else Start(None, first, width)
    is_header = _is_header(top, below, numeric, names)
    if is_header is None and expected is None:
        line = head[first].line
        raise InputError(
            f"{where} {line} could be a header or data. "
            f"Give --header {line} if it names the columns, or --header 0."
        )
    if is_header or (expected and (is_header is None or first_numbers == first)):
        return Start(head[first], first + 1, width)
    return Start(None, first, width)


def _is_mostly_numbers(column: tuple[str, ...]) -> bool:
    half = column[: len(column) // 2 + 1]  # If these are all numbers, the rest need not be looked at.
    return all(map(is_number, half)) or sum(map(is_number, column)) > sum(map(is_word, column))


def _is_title(row: Row, width: int, used: int) -> bool:
    filled = [cell.strip() for cell in row.cells if cell.strip()]
    if len(row.cells) != width and filled[0].startswith(("#", "!", "%")):
        return True
    is_short = len(row.cells) < width - 1 or (len(filled) == 1 < used and bool(row.cells[0].strip()))
    return is_short and all(map(is_word, filled[:1])) and (len(filled) == 1 or filled[0].endswith(":"))


def _is_header(
    top: list[str], below: list[list[str]], numeric: list[int], names: Collection[str]
) -> bool | None:
    """Judge a row by whether its words come again below it. None if that does not tell."""
    new = recurring = named = 0
    for j, cell in enumerate(top):
        column = [row[j] for row in below]
        if not is_word(cell):
            continue
        if cell in column or folded(cell) in map(folded, column):
            recurring += 1
        else:
            named += folded(cell) in names
            new += j in numeric or len(set(column)) < len(column)  # one more distinct id says nothing
    is_mostly_named = 2 * len({folded(cell) for cell in top if folded(cell) in names}) > max(len(top), 2)
    if (named and named >= recurring) or (is_mostly_named and not recurring) or _counts_up(top, below):
        return True
    if not numeric:
        return new > recurring if new != recurring else None
    return None if new and not recurring else False


def _counts_up(top: list[str], below: list[list[str]]) -> bool:
    """Whether a row is pandas' default names 0, 1, 2, ..., and could hardly be data."""
    start = top[top[0] == "" :][:8]
    is_unlike_data = len(start) == 8 or any(all(map(is_fraction, row[:2])) for row in below)
    return len(start) > 2 and start == list(map(str, range(len(start)))) and is_unlike_data
