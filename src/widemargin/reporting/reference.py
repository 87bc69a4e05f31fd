"""A small copy of a run's report, in Markdown, CSV and PNG, to keep under version control."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from widemargin.files import atomic_path, write_text
from widemargin.reporting.chapters import Chapter
from widemargin.reporting.formats import escape_markdown


def write_reference(chapters: Sequence[Chapter], reduced: bool, reports: Path, index: Path) -> None:
    """Write `index`, a page for each paper beside it, and the files that they show."""
    folder = index.parent
    templates = Environment(
        loader=PackageLoader("widemargin.reporting"), undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters["text"] = escape_markdown
    templates.globals["read"] = lambda name: (reports / name).read_text(encoding="utf-8")
    for chapter in chapters:
        shutil.rmtree(folder / chapter.name, ignore_errors=True)  # or a renamed figure would stay
        write_text(
            folder / chapter.name / "README.md", templates.get_template("paper.md").render(chapter=chapter)
        )
        for figure in (each for each in chapter.exhibits if not each.layout):
            name = Path(chapter.name, f"{figure.name}.png")
            with Image.open(reports / name) as image, atomic_path(folder / name) as scratch:
                image.convert("RGB").quantize(256).save(scratch, "png", optimize=True)
    for summary in ("comparison.csv", "claims.csv"):
        write_text(folder / summary, (reports / summary).read_text(encoding="utf-8"))
    jobs = [job for chapter in chapters for job in chapter.results.jobs]
    absent = dict.fromkeys(str(job.data) for job in jobs if job.data.notice)
    origins = [job.provenance for job in jobs]
    write_text(
        index,
        templates.get_template("reference.md").render(
            chapters=chapters, reduced=reduced, absent=absent, origins=origins
        ),
    )
