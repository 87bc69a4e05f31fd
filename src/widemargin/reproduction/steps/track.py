"""Log all records to MLflow. One job does it, because processes that share a fresh SQLite store break it."""

import textwrap
import traceback
from pathlib import Path
from typing import Any

from widemargin.reporting.chapters import Chapter
from widemargin.reporting.storage import write_json


def run(outputs: list[Path], chapters: list[dict[str, Any]], reduced: bool, attempt: int, **_: Any) -> None:
    loaded = [Chapter.load(**chapter) for chapter in chapters]
    failure = None
    try:
        from widemargin.reporting.tracking import track

        track(loaded, Path("reports"), reduced)
    except Exception as error:  # MLflow's stores and servers fail in many ways, and none spoils a result.
        traceback.print_exc()
        failure = textwrap.shorten(f"{type(error).__name__}: {error}", 400)
    write_json(outputs[0], {"attempt": attempt, "failure": failure})
