"""Rows of our values, set beside the published ones and judged."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from widemargin.reporting.marks import ONLY_READING, OTHER_READING, STAND_IN, Reading, in_order
from widemargin.reporting.published import Published
from widemargin.reporting.records import DataUsed, Record
from widemargin.reporting.results import describe
from widemargin.reporting.values import Value
from widemargin.reporting.verdicts import COMPARED, NOT_COMPARABLE, NOT_RUN, Rules


@dataclass(frozen=True)
class Row:
    """A table's row: its label, the records that it comes from, and its cells by column.

    The label and the columns are spelt as in the file of published values. Rows with one label are joined.
    Those of another ``reading`` get a line of their own, and are held against the same published values.
    """

    label: str
    source: Record | Iterable[Record]
    cells: Mapping[str, Value | float | str]
    reading: Reading = ONLY_READING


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
    data: str = ""
    verdict: str = ""
    rule: str = ""
    marks: list[str] = field(default_factory=list)
    choice: str = ""
    reading: str = ""

    @property
    def other_reading(self) -> str:
        """The name of its reading, unless that is the one that counts."""
        return self.reading if OTHER_READING in self.marks else ""

    @property
    def ratio(self) -> float | None:
        """Ours over published, where the two were compared."""
        if self.verdict in COMPARED and isinstance(self.ours, int | float) and float(self.published):
            return self.ours / float(self.published)
        return None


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
        printed = {(each.row, each.column): each for each in self.printed}
        missing = [data for data in asked if data.missing]
        cells = {(*place, ""): self._empty(*place, printed[place], missing) for place in printed}
        for row in rows:
            records = [row.source] if isinstance(row.source, Record) else list(row.source)
            for column, value in row.cells.items():
                theirs = printed.get((row.label, column))
                key = (row.label, column, "" if row.reading.main else row.reading.name)
                cell = cells.setdefault(key, self._empty(row.label, column, theirs, missing))
                self._fill(cell, value, row.reading, [record.data for record in records], theirs)
        if not any(each.kind == "result" for each in self.printed):
            # No published row will say "not run" for a missing data set, so it gets a row of its own.
            unlisted = [data for data in missing if all(each.row != data.name for each in self.printed)]
            for column in dict.fromkeys(cell.column for cell in cells.values()) or ["result"]:
                for data in unlisted:
                    absent = Cell(self.label, data.name, column, data=str(data), verdict=NOT_RUN)
                    cells.setdefault((data.name, column, ""), absent)
        return list(cells.values())

    def _empty(self, row: str, column: str, theirs: Published | None, missing: list[DataUsed]) -> Cell:
        if not theirs:
            return Cell(self.label, row, column)
        cell = Cell(theirs.table, row, column, theirs.unit, theirs.value)
        if theirs.kind == "result":
            cell.verdict, cell.data = NOT_RUN, describe(missing)
        return cell

    def _fill(
        self, cell: Cell, value: Any, reading: Reading, data: list[DataUsed], theirs: Published | None
    ) -> None:
        if cell.ours is not None:
            raise ValueError(f"{self.label}: row {cell.row!r} has two values for {cell.column!r}")
        cell.data, cell.choice, cell.reading = describe(data), reading.choice, reading.name
        cell.marks = in_order(reading.marks + [STAND_IN for each in data if each.stand_in])
        if isinstance(value, str):
            cell.ours, cell.verdict = value, cell.verdict and NOT_COMPARABLE
            return
        value = value if isinstance(value, Value) else Value(float(value))
        cell.ours, cell.unit = float(value.ours), value.unit or cell.unit
        cell.marks = in_order([*cell.marks, *value.marks])
        cell.low, cell.high = self.rules.interval(value) or (None, None)
        cell.spread = bool(value.draws) and cell.low != cell.high
        if void := sum(map(math.isnan, value.draws)):
            place = ", ".join(filter(None, [cell.row, cell.column, cell.other_reading]))
            self.notes.append(f"{place}: {void} of {len(value.draws)} draws have no value.")
        if theirs and theirs.kind == "result":
            cell.verdict, cell.rule = self._verdict(value, theirs, STAND_IN in cell.marks)
        elif self.lost and not theirs:
            cell.verdict, cell.rule = NOT_COMPARABLE, "The published value is not known."

    def _verdict(self, value: Value, theirs: Published, on_stand_in: bool) -> tuple[str, str]:
        """The verdict, and the rule that gave it."""
        if on_stand_in:
            return NOT_COMPARABLE, "A result on a stand-in is not compared with the paper's."
        if self.reduced:
            return NOT_COMPARABLE, "A result from a reduced run is not compared with the paper's."
        return self.rules.judge(value, float(theirs.value), theirs.rounding), self.rules.explain(value)
