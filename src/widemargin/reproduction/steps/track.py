"""Log all records to MLflow. One job does it, because processes that share a fresh SQLite store break it."""

import traceback
from pathlib import Path
from typing import Any

from widemargin.reporting.chapters import Chapter
from widemargin.reporting.storage import write_json
from widemargin.reporting.tracking import ServerFailed, track


def run(outputs: list[Path], chapters: list[dict[str, Any]], reduced: bool, token: str, **_: Any) -> None:
    logged = True
    try:
        track([Chapter.load(**chapter) for chapter in chapters], Path("reports"), reduced)
    except ServerFailed:  # the results are whole without it, and the receipt makes the next run try again
        traceback.print_exc()
        logged = False
    write_json(outputs[0], {"token": token, "logged": logged})
