"""The numbers that a paper prints."""

import csv
import io
from decimal import Decimal
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from widemargin.settings import Settings


class Published(Settings):
    """A line of ``config/published/<paper>.csv``. Only a ``result`` gets a verdict."""

    table: str
    row: str
    column: str
    value: str = Field(pattern=r"^[-+]?\d*\.?\d+([eE][-+]?\d+)?$")  # as printed, so 12.0 keeps its zero
    unit: str
    kind: Literal["result", "quoted", "protocol"]
    source: str

    @property
    def rounding(self) -> float:
        """Half a unit in the last printed place: 1.1 stands for 1.05 to 1.15. Counts and zero are exact."""
        number = Decimal(self.value)
        return 0.0 if self.unit == "count" or not number else 10.0 ** int(number.as_tuple().exponent) / 2


def read_published(path: Path) -> list[Published]:
    """The columns may come in any order, among others, and with any of a spreadsheet's separators."""
    text = path.read_text(encoding="utf-8-sig")
    reader = csv.reader(io.StringIO(text), delimiter=max(",;\t", key=text.lstrip().partition("\n")[0].count))
    lines = (line for cells in reader if any(line := [" ".join(cell.split()) for cell in cells]))
    header, columns = [name.lower() for name in next(lines, [])], list(Published.model_fields)
    if missing := [name for name in columns if name not in header]:
        raise ValueError(f"{path}: its first line must be the header, and lacks {', '.join(missing)}")
    printed: dict[tuple[str, ...], Published] = {}
    for line in lines:
        place = f"{path}, line {reader.line_num}"
        if len(line) != len(header):
            raise ValueError(f"{place}: {len(line)} fields, not {len(header)}")
        try:
            number = Published.model_validate({name: line[header.index(name)] for name in columns})
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise ValueError(f"{place}: {error['loc'][0]} cannot be {error['input']!r}") from None
        if (cell := (number.table, number.row, number.column)) in printed:
            raise ValueError(f"{place}: {', '.join(cell)} is given twice")
        printed[cell] = number
    return list(printed.values())
