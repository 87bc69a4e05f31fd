"""Every verdict of a run, as two CSV files."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from widemargin.reporting.chapters import Chapter
from widemargin.reporting.storage import write_csv


def write_comparison(chapters: Sequence[Chapter], path: Path) -> None:
    header = ["paper", "table", "row", "column", "published", "ours", "low", "high", "data", "verdict"]
    header += ["ratio", "marks", "reading", "rule"]
    rows = (
        asdict(cell) | {"paper": chapter.name, "ratio": cell.ratio}
        for chapter in chapters
        for cell in chapter.judged
    )
    write_csv(path, header, rows)


def write_claims(chapters: Sequence[Chapter], reduced: bool, path: Path) -> None:
    remark = " (reduced run)" * reduced
    rows = (
        asdict(claim) | {"paper": chapter.name, "data": (claim.data + remark).strip()}
        for chapter in chapters
        for claim in chapter.claims
    )
    header = ["paper", "claim", "data", "evidence", "verdict", "outcome", "marks", "reading", "rule", "name"]
    write_csv(path, header, rows)
