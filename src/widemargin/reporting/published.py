"""The numbers that a paper prints."""

import csv
from pathlib import Path
from typing import Literal

from widemargin.settings import Settings


class Published(Settings):
    """A line of ``config/published/<paper>.csv``. Only a ``result`` gets a verdict."""

    table: str
    row: str
    column: str
    value: str  # as printed, so that 12.0 keeps its zero
    unit: str
    kind: Literal["result", "quoted", "protocol"]
    source: str


def read_published(path: Path) -> list[Published]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [Published.model_validate(line) for line in csv.DictReader(file)]
