"""The report as one page, which needs no network and no script."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from widemargin.files import write_text
from widemargin.reporting import agreement
from widemargin.reporting.chapters import Chapter
from widemargin.reporting.layout import SIGNS, arrange, number
from widemargin.reporting.marks import MEANINGS
from widemargin.reporting.provenance import summarise
from widemargin.reporting.tallies import ANSWERS, counted_under
from widemargin.reporting.verdicts import Rules


def write_page(
    chapters: Sequence[Chapter], rules: Rules, reduced: bool, options: list[str], path: Path
) -> None:
    """``options`` are those that the run was started with, which the page's commands repeat."""
    templates = Environment(
        loader=PackageLoader("widemargin.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "yaml": lambda tree: yaml.safe_dump(tree, sort_keys=False, default_flow_style=None),
        "slug": lambda text: text.replace(" ", "-"),
        "number": number,
    }
    templates.globals |= {
        "reduced": reduced,
        "options": shlex.join(options),
        "arrange": arrange,
        "agreement": agreement,
        "counted_under": counted_under,
        "signs": SIGNS,
        "meanings": MEANINGS,
        "answers": ANSWERS,
    }
    origin = summarise([job.provenance for chapter in chapters for job in chapter.results.jobs])
    write_text(
        path, templates.get_template("index.html").render(chapters=chapters, rules=rules, origin=origin)
    )
