"""Gather all papers' verdicts into two CSV files and one page."""

from pathlib import Path
from typing import Any

from widemargin.reporting.chapters import Chapter
from widemargin.reporting.page import write_page
from widemargin.reporting.summaries import write_claims, write_comparison
from widemargin.reporting.verdicts import Rules


def run(
    outputs: list[Path],
    chapters: list[dict[str, Any]],
    rules: Rules,
    reduced: bool,
    options: list[str],
    **_: Any,
) -> None:
    page, comparison, claims = outputs
    loaded = [Chapter.load(**chapter) for chapter in chapters]
    write_comparison(loaded, comparison)
    write_claims(loaded, reduced, claims)
    write_page(loaded, rules, reduced, options, page)
