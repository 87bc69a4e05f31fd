"""What the steps that read records have in common."""

from pathlib import Path
from typing import Any

from widemargin.papers import Item
from widemargin.reporting.exhibits import Exhibit
from widemargin.reporting.published import read_published
from widemargin.reporting.records import JobResult
from widemargin.reporting.results import Results, describe
from widemargin.reproduction.config import declaration


def load_results(paper: str, settings: dict[str, Any], inputs: list[Path], **judging: Any) -> Results:
    records = [JobResult.load(file) for file in inputs if file.suffix == ".json"]
    printed = [line for file in inputs if file.suffix == ".csv" for line in read_published(file)]
    section = declaration(paper).settings.model_validate(settings)
    return Results(records, section, printed, **judging)


def start_exhibit(paper: str, item: Item, results: Results, reduced: bool) -> Exhibit:
    """An exhibit whose notes name any data that is not the paper's."""
    stand_ins = describe(data for data in results.data if data.stand_in)
    missing = describe(data for data in results.data if data.missing)
    notes = [
        f"{heading}: {names}." for heading, names in [("Data", stand_ins), ("Left out", missing)] if names
    ]
    if reduced and item.needs:
        notes.append("From a reduced run, smaller than the paper's.")
    jobs = [job.job for job in results.jobs]
    return Exhibit(paper, item.name, item.label, item.caption, not item.label, jobs, notes)
