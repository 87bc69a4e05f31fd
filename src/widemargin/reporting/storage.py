"""The text files that the workflow's steps hand to each other."""

import csv
import io
import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from widemargin.files import write_text
from widemargin.spreadsheet import as_text


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, default=lambda numpy_value: numpy_value.tolist()) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    write_text(path, csv_text(header, rows))


def csv_text(header: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, header, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows({key: _written(cell) for key, cell in row.items()} for row in rows)
    return text.getvalue()


def _written(cell: Any) -> Any:
    if isinstance(cell, list):
        cell = "; ".join(map(str, cell))
    return f"{cell:.8g}" if isinstance(cell, float) else as_text(cell)
