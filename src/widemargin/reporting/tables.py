"""Rows of our values, set beside the published ones and judged."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from widemargin.reporting.published import Published
from widemargin.reporting.records import DataUsed, Record
from widemargin.reporting.results import describe
from widemargin.reporting.values import Value
from widemargin.reporting.verdicts import NOT_COMPARABLE, NOT_RUN, Rules


@dataclass(frozen=True)
class Row:
    """A table's row: its label, the records that it comes from, and its cells by column.

    The label and the columns are spelt as in the file of published values. Rows with one label are joined.
    """

    label: str
    source: Record | Iterable[Record]
    cells: Mapping[str, Value | float | str]


@dataclass
class Cell:
    """One of our values, a published one, or both."""

    table: str
    row: str
    column: str
    unit: str = ""
    published: str = ""
    ours: float | str | None = None
    low: float | None = None
    high: float | None = None
    spread: bool = False  # low and high are those of draws, and are printed
    fitted: bool = False
    data: str = ""
    verdict: str = ""


@dataclass(frozen=True)
class Judge:
    """Sets our rows beside the numbers of one published table.

    ``lost`` says that the paper's values did not survive, and ``reduced`` that the run was smaller than its.
    """

    label: str
    printed: Sequence[Published]
    rules: Rules
    lost: bool = False
    reduced: bool = False
    notes: list[str] = field(default_factory=list)

    def cells(self, rows: Iterable[Row], asked: Sequence[DataUsed]) -> list[Cell]:
        """A cell for every published number and every value of ours, the paper's first."""
        results = {(each.row, each.column) for each in self.printed if each.kind == "result"}
        missing = [data for data in asked if data.missing]
        cells = {
            (each.row, each.column): Cell(each.table, each.row, each.column, each.unit, each.value)
            for each in self.printed
        }
        for key in results:
            cells[key].verdict, cells[key].data = NOT_RUN, describe(missing)
        for row in rows:
            records = [row.source] if isinstance(row.source, Record) else list(row.source)
            for column, value in row.cells.items():
                cell = cells.setdefault((row.label, column), Cell(self.label, row.label, column))
                self._fill(cell, value, [record.data for record in records])
        if not results:
            # No published row will say "not run" for a missing data set, so it gets a row of its own.
            unlisted = [data for data in missing if all(each.row != data.name for each in self.printed)]
            for column in dict.fromkeys(column for _, column in cells) or ["result"]:
                for data in unlisted:
                    absent = Cell(self.label, data.name, column, data=str(data), verdict=NOT_RUN)
                    cells.setdefault((data.name, column), absent)
        return list(cells.values())

    def _fill(self, cell: Cell, value: Any, data: list[DataUsed]) -> None:
        if cell.ours is not None:
            raise ValueError(f"{self.label}: row {cell.row!r} has two values for {cell.column!r}")
        cell.data = describe(data)
        if isinstance(value, str):
            cell.ours, cell.verdict = value, cell.verdict and NOT_COMPARABLE
            return
        value = value if isinstance(value, Value) else Value(float(value))
        cell.ours, cell.unit, cell.fitted = value.ours, value.unit or cell.unit, value.fitted
        cell.low, cell.high = self.rules.interval(value) or (None, None)
        cell.spread = bool(value.draws) and cell.low != cell.high
        if void := sum(map(math.isnan, value.draws)):
            self.notes.append(f"{cell.row}, {cell.column}: {void} of {len(value.draws)} draws have no value.")
        if cell.verdict and not self.reduced and not any(each.stand_in for each in data):
            cell.verdict = self.rules.judge(value, float(cell.published))
        elif cell.verdict or (self.lost and not cell.published):
            cell.verdict = NOT_COMPARABLE
