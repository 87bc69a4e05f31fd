"""What `cv`, `select` and `compare` share in writing a page."""

import json
import shlex
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from widemargin.cli.console import Report
from widemargin.cli.options import FILE

if TYPE_CHECKING:
    from widemargin.evidence.pages import Run

SUFFIXES = (".html", ".htm")


def _checked(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
    if path and path.suffix.lower() not in SUFFIXES:
        raise click.BadParameter(f"{path} is not NAME.html. For a PDF, print the page from a browser.")
    return path


option = click.option(
    "--report",
    "page",
    type=FILE,
    metavar="FILE",
    callback=_checked,
    help="Write the evidence as one .html page.",
)


def this_run(report: Report) -> "Run":
    from widemargin.evidence.pages import Run

    context = click.get_current_context()
    command = shlex.join(["widemargin", str(context.command.name), *arguments(["as_json"])])
    return Run(
        click.format_filename(context.params["data"].name), command, report.notes + report.warning_texts
    )


def arguments(but: Collection[str]) -> list[str]:
    """The data and the options that this command was given, but for those named."""
    context = click.get_current_context()
    words = [click.format_filename(context.params["data"])]
    for each in context.command.params:
        name = str(each.name)
        if name in ("data", *but) or context.get_parameter_source(name) is not ParameterSource.COMMANDLINE:
            continue
        value = context.params[name]
        if isinstance(value, bool):
            words += each.opts if value else each.secondary_opts
        elif isinstance(value, dict):
            words += [word for pair in value.items() for word in (each.opts[0], _setting(*pair))]
        else:
            for item in value if each.multiple else [value]:
                words += [each.opts[0], click.format_filename(str(item))]
    return words


def _setting(name: str, value: object) -> str:
    return f"{name}={json.dumps(value) if isinstance(value, list | dict) else value}"
