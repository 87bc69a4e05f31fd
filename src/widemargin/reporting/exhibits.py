"""A finished table or figure, as the writers, the page and MLflow read it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from widemargin.reporting.storage import read_json, write_json
from widemargin.reporting.tables import Cell


@dataclass
class Exhibit:
    """``label`` is the paper's, such as "Table 3(a)", or empty. A figure has no ``layout``."""

    paper: str
    name: str
    label: str
    caption: str
    beyond: bool
    jobs: list[str]
    notes: list[str] = field(default_factory=list)
    layout: str | None = None
    cells: list[Cell] = field(default_factory=list)

    @property
    def heading(self) -> str:
        return f"{self.label}. {self.caption}" if self.label else self.caption

    def save(self, path: Path) -> None:
        write_json(path, asdict(self))

    @classmethod
    def load(cls, path: Path) -> "Exhibit":
        content = read_json(path)
        return cls(**content | {"cells": [Cell(**cell) for cell in content["cells"]]})
