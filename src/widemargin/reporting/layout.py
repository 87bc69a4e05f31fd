"""Cells arranged as a grid of text, once for Markdown, LaTeX and the page."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from widemargin.reporting.exhibits import Exhibit
from widemargin.reporting.marks import ARITHMETIC, FITTED, MEANINGS, OWN_POINTS, PRINTED_TWICE
from widemargin.reporting.tables import Cell
from widemargin.reporting.verdicts import AGREES, DIFFERS, NOT_RUN, UNDECIDED

SIGNS = {AGREES: "✓", DIFFERS: "×", UNDECIDED: "?"}  # noqa: RUF001
FOOTNOTES = {FITTED: "†", ARITHMETIC: "‡", PRINTED_TWICE: "§", OWN_POINTS: "¶"}
MOST_COLUMNS = 7


@dataclass(frozen=True)
class Text:
    """What one place of the grid shows."""

    text: str = ""
    verdict: str = ""
    spread: str = ""
    cell: Cell | None = None

    @property
    def footnotes(self) -> str:
        return "".join(FOOTNOTES.get(mark, "") for mark in self.cell.marks) if self.cell else ""

    @property
    def ratio(self) -> str:
        """Ours over published, in parentheses."""
        ratio = self.cell.ratio if self.cell else None
        return "" if ratio is None else f"({ratio:.2f})" if 0.1 <= ratio < 10 else f"({number(ratio)})"

    def __str__(self) -> str:
        return " ".join(
            filter(None, [SIGNS.get(self.verdict), self.text + self.footnotes, self.ratio, self.spread])
        )


@dataclass(frozen=True)
class Line:
    labels: list[str]
    places: list[Text]
    published: bool = False


@dataclass(frozen=True)
class Grid:
    stubs: list[str]  # the headers above the labels
    headers: list[str]
    lines: list[Line]
    notes: list[str]

    def panels(self) -> Iterator["Grid"]:
        """The grid in parts of equal width that each fit a printed page."""
        width = (
            math.ceil(len(self.headers) / math.ceil(len(self.headers) / MOST_COLUMNS)) if self.headers else 1
        )
        for start in range(0, len(self.headers), width):
            part = slice(start, start + width)
            lines = [replace(line, places=line.places[part]) for line in self.lines]
            yield replace(self, headers=self.headers[part], lines=lines)


def number(value: float) -> str:
    """Three significant digits, or all the whole ones below a million."""
    if math.isnan(value):
        return "none"
    text = f"{value:.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def arrange(table: Exhibit) -> Grid:
    notes = table.notes + _legend(table.cells)
    if table.layout == "list":
        return Grid(["", ""], ["ours", "published"], _listed(table.cells), notes)

    titles = {cell.column: _titled(cell) for cell in sorted(table.cells, key=lambda cell: bool(cell.unit))}
    rows: dict[str, dict[str, dict[str, Cell]]] = {}  # by row, then by reading, then by column
    columns: dict[str, None] = {}
    for cell in table.cells:
        row, column = cell.row, titles[cell.column]
        if table.layout == "transposed":
            row, column = column, row
        rows.setdefault(row, {}).setdefault(cell.other_reading, {})[column] = cell
        columns[column] = None
    lines = [line for row, readings in rows.items() for line in _lines(row, readings, list(columns))]
    if any(cell.published or cell.reading for cell in table.cells):
        return Grid(["", ""], list(columns), lines, notes)
    return Grid([""], list(columns), [Line(line.labels[:1], line.places) for line in lines], notes)


def _lines(row: str, readings: dict[str, dict[str, Cell]], columns: list[str]) -> Iterator[Line]:
    """One row of a grid: a line for each of our readings, and then the published line."""
    for _, cells in sorted(readings.items(), key=lambda each: bool(each[0])):
        ours = [_ours(cells[column]) if column in cells else Text() for column in columns]
        if any(place.text for place in ours):
            yield Line([row, next((cell.reading for cell in cells.values() if cell.reading), "ours")], ours)
            row = ""
    printed = {column: cell.published for column, cell in readings.get("", {}).items()}
    if any(printed.values()):
        yield Line([row, "published"], [Text(printed.get(column, "")) for column in columns], published=True)


def _listed(cells: list[Cell]) -> list[Line]:
    """One number a line, with its other readings below it."""
    places = list(dict.fromkeys((cell.row, cell.column) for cell in cells))
    return [
        Line(
            ["" if cell.other_reading else cell.row, ", ".join(filter(None, [_titled(cell), cell.reading]))],
            [_ours(cell), Text(cell.published)],
        )
        for cell in sorted(cells, key=lambda cell: places.index((cell.row, cell.column)))
    ]


def _titled(cell: Cell) -> str:
    return f"{cell.column} ({cell.unit})" if cell.unit in ("%", "s", "MB") else cell.column


def _ours(cell: Cell) -> Text:
    if cell.ours is None:
        return Text(NOT_RUN if cell.verdict == NOT_RUN else "", cell.verdict)
    text = cell.ours if isinstance(cell.ours, str) else number(cell.ours)
    spread = ""
    if cell.spread and cell.low is not None and cell.high is not None:
        spread = f"[{number(cell.low)}, {number(cell.high)}]"
    return Text(text, cell.verdict, spread, cell)


def _legend(cells: list[Cell]) -> list[str]:
    notes = []
    if any(cell.verdict in SIGNS for cell in cells):
        signs = "; ".join(f"{sign} {verdict}" for verdict, sign in SIGNS.items())
        notes.append(f"{signs}. In parentheses: ours over published.")
    if any(cell.other_reading and cell.verdict in SIGNS for cell in cells):
        notes.append("Where a number has several readings, the first one counts.")
    if any(cell.spread for cell in cells):
        notes.append("Brackets hold the central range of the draws, beside their mean.")
    used = {mark for cell in cells for mark in cell.marks}
    return notes + [f"{sign} {MEANINGS[mark]}." for mark, sign in FOOTNOTES.items() if mark in used]
