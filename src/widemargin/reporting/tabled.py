"""A table's verdicts, for the claims and the prose about it, so that one result never gets two."""

from collections import Counter
from collections.abc import Iterable, Iterator

from widemargin.reporting.claims import Finding, Under, decide
from widemargin.reporting.layout import number
from widemargin.reporting.marks import FITTED, OWN_POINTS, Reading
from widemargin.reporting.results import NotRun, Patterns, Results, matches
from widemargin.reporting.tables import Cell, Judge, Row
from widemargin.reporting.verdicts import AGREES, COMPARED, DIFFERS

MOST_LISTED = 4  # with more cells than this, the evidence counts them


def judged_cells(
    results: Results, rows: Iterable[Row | str], table: str, row: Patterns = "*", column: Patterns = "*"
) -> list[Cell]:
    """The matching cells of ``rows`` for which the published ``table`` has a result, with their verdicts."""
    printed = [each for each in results.printed if each.table == table]
    judge = Judge(table, printed, results.rules, reduced=results.reduced)
    cells = judge.cells((each for each in rows if isinstance(each, Row)), results.data)
    filled = [cell for cell in cells if cell.verdict and cell.ours is not None]
    return [cell for cell in filled if matches(cell.row, row) and matches(cell.column, column)]


def as_tabled(
    results: Results, rows: Iterable[Row | str], table: str, row: Patterns = "*", column: Patterns = "*"
) -> Iterator[Under]:
    """A claim's findings, taken from a table: it holds if all these cells agree, and fails if any differs."""
    readings: dict[str, list[Cell]] = {}
    for cell in judged_cells(results, rows, table, row, column):
        readings.setdefault(cell.other_reading, []).append(cell)
    if not readings:
        raise NotRun("its result is missing")
    for other, cells in readings.items():
        named = max(cells, key=lambda cell: cell.reading)
        marks = [mark for cell in cells for mark in cell.marks if mark in (FITTED, OWN_POINTS)]
        yield Under(Reading(named.choice, named.reading, main=not other), _finding(cells), marks)


def _finding(cells: list[Cell]) -> Finding:
    verdicts = Counter(cell.verdict for cell in cells)
    if len(cells) <= MOST_LISTED:
        evidence = " ".join(map(_sentence, cells))
    else:
        counts = "; ".join(f"{verdict}: {count}" for verdict, count in verdicts.items())
        evidence = f"Of {len(cells)} numbers in {cells[0].table}, {counts}."
    if not verdicts.keys() & set(COMPARED):
        return None, f"{evidence} {cells[0].rule}"
    return decide(holds=verdicts[AGREES] == len(cells), fails=verdicts[DIFFERS]), evidence


def _sentence(cell: Cell) -> str:
    unit = "%" * (cell.unit == "%")
    ours = number(cell.ours) + unit if isinstance(cell.ours, float) else cell.ours
    if cell.low is not None and cell.high is not None:
        ours = f"{ours} (interval {number(cell.low)} to {number(cell.high)})"
    place = f"{cell.row[:1].upper()}{cell.row[1:]}, {cell.column}"
    return f"{place}: {ours} against the paper's {cell.published}{unit}."
