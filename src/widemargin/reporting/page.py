"""The report as one page, which needs no network."""

from collections.abc import Sequence
from pathlib import Path

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from widemargin.files import write_text
from widemargin.reporting.chapters import Chapter
from widemargin.reporting.layout import SIGNS, arrange
from widemargin.reporting.verdicts import Rules


def write_page(chapters: Sequence[Chapter], rules: Rules, reduced: bool, path: Path) -> None:
    templates = Environment(
        loader=PackageLoader("widemargin.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["yaml"] = lambda tree: yaml.safe_dump(tree, sort_keys=False, default_flow_style=None)
    jobs = [job for chapter in chapters for job in chapter.results.jobs]
    page = templates.get_template("index.html").render(
        chapters=chapters,
        rules=rules,
        reduced=reduced,
        absent=list(dict.fromkeys(job.data for job in jobs if job.data.notice)),
        origins=[job.provenance for job in jobs],
        arrange=arrange,
        marks=SIGNS,
    )
    write_text(path, page)
