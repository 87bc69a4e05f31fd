"""A small copy of a run's report to keep under version control, and its findings in the README and docs."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from widemargin.files import atomic_path, write_text
from widemargin.reporting.chapters import Chapter
from widemargin.reporting.formats import escape_markdown
from widemargin.reporting.provenance import summarise
from widemargin.reporting.tallies import ANSWERS

FINDINGS = re.compile(r"(?<=<!-- findings -->).*?(?=<!-- /findings -->)", re.DOTALL)


def write_reference(chapters: Sequence[Chapter], reduced: bool, reports: Path, index: Path) -> None:
    """Write ``index``, a page for each paper beside it, and the files that they show.

    The README and the papers' docs, in the folder that holds ``reports``, get the same findings.
    """
    folder, project = index.parent, reports.parent
    templates = Environment(
        loader=PackageLoader("widemargin.reporting"), undefined=StrictUndefined, trim_blocks=True
    )
    templates.filters["text"] = escape_markdown
    templates.globals["read"] = lambda name: (reports / name).read_text(encoding="utf-8")
    templates.globals |= {"reduced": reduced, "answers": ANSWERS}

    def render(template: str, **content: object) -> str:
        return re.sub(r"\n{3,}", "\n\n", templates.get_template(template).render(content)).strip() + "\n"

    for chapter in chapters:
        shutil.rmtree(folder / chapter.name, ignore_errors=True)  # or a renamed figure would stay
        write_text(folder / chapter.name / "README.md", render("paper.md", chapter=chapter))
        for figure in (each for each in chapter.exhibits if not each.layout):
            _copy_small(Path(chapter.name, f"{figure.name}.png"), reports, folder)
        docs = project / "docs" / "papers" / f"{chapter.name}.md"
        _fill_findings(docs, render("paper_findings.md", chapter=chapter))
    for summary in ("comparison.csv", "claims.csv"):
        write_text(folder / summary, (reports / summary).read_text(encoding="utf-8"))
    origin = summarise([job.provenance for chapter in chapters for job in chapter.results.jobs])
    write_text(index, render("reference.md", chapters=chapters, origin=origin))
    _fill_findings(project / "README.md", render("readme_findings.md", chapters=chapters))


def _copy_small(name: Path, source: Path, target: Path) -> None:
    with Image.open(source / name) as image, atomic_path(target / name) as scratch:
        image.convert("RGB").quantize(256).save(scratch, "png", optimize=True)


def _fill_findings(page: Path, findings: str) -> None:
    """Replace what stands between a page's two ``findings`` comments. A page without them is left alone."""
    text = page.read_text(encoding="utf-8") if page.is_file() else ""
    if FINDINGS.search(text):
        write_text(page, FINDINGS.sub(lambda _: f"\n{findings}", text))
