"""Cells arranged as a grid of text, once for Markdown, LaTeX and the page."""

import math
from dataclasses import dataclass

from widemargin.reporting.exhibits import Exhibit
from widemargin.reporting.tables import Cell
from widemargin.reporting.verdicts import AGREES, DIFFERS, NOT_RUN

MARKS = {AGREES: "✓", DIFFERS: "×"}  # noqa: RUF001
FITTED = "†"


@dataclass(frozen=True)
class Text:
    """What one place of the grid shows."""

    text: str = ""
    verdict: str = ""
    spread: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, [MARKS.get(self.verdict), self.text, self.spread]))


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


def number(value: float) -> str:
    """Three significant digits, or all the whole ones below a million."""
    if math.isnan(value):
        return "none"
    text = f"{value:.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def arrange(table: Exhibit) -> Grid:
    notes = table.notes + _legend(table.cells)
    if table.layout == "list":
        lines = [Line([cell.row, _titled(cell)], [_ours(cell), Text(cell.published)]) for cell in table.cells]
        return Grid(["", ""], ["ours", "published"], lines, notes)

    titles = {cell.column: _titled(cell) for cell in sorted(table.cells, key=lambda cell: bool(cell.unit))}
    at = {(cell.row, titles[cell.column]): cell for cell in table.cells}
    if table.layout == "transposed":
        at = {(column, row): cell for (row, column), cell in at.items()}
    rows, columns = (list(dict.fromkeys(key[axis] for key in at)) for axis in (0, 1))
    side_by_side = any(cell.published for cell in table.cells)
    lines = []
    for row in rows:
        cells = [at.get((row, column), Cell("", "", "")) for column in columns]
        ours, theirs = [_ours(cell) for cell in cells], [Text(cell.published) for cell in cells]
        has_ours = any(place.text for place in ours)
        if has_ours:
            lines.append(Line([row, "ours"] if side_by_side else [row], ours))
        if any(place.text for place in theirs):
            lines.append(Line(["" if has_ours else row, "published"], theirs, published=True))
    return Grid(["", ""] if side_by_side else [""], columns, lines, notes)


def _titled(cell: Cell) -> str:
    return f"{cell.column} ({cell.unit})" if cell.unit in ("%", "s", "MB") else cell.column


def _ours(cell: Cell) -> Text:
    if cell.ours is None:
        return Text(NOT_RUN if cell.verdict == NOT_RUN else "", cell.verdict)
    text = cell.ours if isinstance(cell.ours, str) else number(cell.ours)
    spread = ""
    if cell.spread and cell.low is not None and cell.high is not None:
        spread = f"[{number(cell.low)}, {number(cell.high)}]"
    return Text(text + FITTED * cell.fitted, cell.verdict, spread)


def _legend(cells: list[Cell]) -> list[str]:
    notes = []
    if any(cell.verdict in MARKS for cell in cells):
        notes.append(f"{MARKS[AGREES]} agrees with the published value; {MARKS[DIFFERS]} differs from it.")
    if any(cell.spread for cell in cells):
        notes.append("Brackets hold the central range of the draws, beside their mean.")
    if any(cell.fitted for cell in cells):
        notes.append(f"{FITTED} rests on a convention that was fitted to the paper: no independent evidence.")
    return notes
