"""Ours over published, for every number that was compared, arranged as the strips of one plot."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from widemargin.reporting.exhibits import Exhibit
from widemargin.reporting.marks import FITTED
from widemargin.reporting.tables import Cell

WIDEST = 8  # the axis runs from 1/WIDEST to WIDEST, and a ratio beyond that is drawn at its end
TICKS = {"≤1/8": 1 / 8, "1/4": 1 / 4, "1/2": 1 / 2, "1": 1, "2": 2, "4": 4, "≥8": 8}
MOST_COLUMNS = 3  # a table with more gets one strip for all the columns that end in the same word


@dataclass(frozen=True)
class Strip:
    label: str
    reading: str
    exhibit: Exhibit
    cells: list[Cell]


def strips(exhibit: Exhibit) -> Iterator[Strip]:
    """A strip for each of a table's quantities, under each reading."""
    compared = [cell for cell in exhibit.cells if cell.ratio is not None]
    many = len({cell.column for cell in compared}) > MOST_COLUMNS
    groups: dict[str, dict[str, list[Cell]]] = {}
    for cell in compared:
        quantity = "" if exhibit.layout == "list" else cell.column.split()[-1] if many else cell.column
        groups.setdefault(quantity, {}).setdefault(cell.other_reading, []).append(cell)
    for quantity, readings in groups.items():
        label = ", ".join(filter(None, [exhibit.label or exhibit.name.capitalize(), quantity]))
        for other, cells in readings.items():
            fitted = FITTED * all(FITTED in cell.marks for cell in cells)
            reading = other or cells[0].reading * bool(quantity)
            yield Strip(label, ", ".join(filter(None, [reading, fitted])), exhibit, cells)


def position(ratio: float) -> float:
    """Where a ratio lies on the logarithmic axis, in percent of its width."""
    return 50 + 46 * math.log(min(max(ratio, 1 / WIDEST), WIDEST), WIDEST)
