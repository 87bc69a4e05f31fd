"""The numbers that a paper prints."""

import csv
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


def read_published(path: Path) -> list[Published]:
    header = list(Published.model_fields)
    with path.open(encoding="utf-8-sig", newline="") as file:
        lines = [(number, [cell.strip() for cell in line]) for number, line in enumerate(csv.reader(file), 1)]
    lines = [(number, line) for number, line in lines if any(line)]
    if not lines or lines[0][1] != header:
        raise ValueError(f"{path} must start with the header {','.join(header)}")
    printed: dict[tuple[str, ...], Published] = {}
    for number, line in lines[1:]:
        place, cell = f"{path}, line {number}", tuple(line[:3])
        if len(line) != len(header):
            raise ValueError(f"{place}: {len(line)} fields, not {len(header)}")
        if cell in printed:
            raise ValueError(f"{place}: {', '.join(cell)} is given twice")
        try:
            printed[cell] = Published.model_validate(dict(zip(header, line, strict=True)))
        except ValidationError as invalid:
            error = invalid.errors()[0]
            raise ValueError(f"{place}: {error['loc'][0]} cannot be {error['input']!r}") from None
    return list(printed.values())
