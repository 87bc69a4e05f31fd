"""Copy the report into reports/reference/."""

from pathlib import Path
from typing import Any

from widemargin.reporting.chapters import Chapter
from widemargin.reporting.reference import write_reference


def run(
    inputs: list[Path], outputs: list[Path], chapters: list[dict[str, Any]], reduced: bool, **_: Any
) -> None:
    write_reference([Chapter.load(**chapter) for chapter in chapters], reduced, inputs[0].parent, *outputs)
