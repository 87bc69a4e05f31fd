"""The options that several commands share."""

import json
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Any, get_args

import click

from widemargin.readers.options import Format, Options
from widemargin.training.methods import METHODS

FILE = click.Path(path_type=Path, readable=False)
Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _column(name: str, text: str, multiple: bool = False) -> Decorator:
    return click.option(name, metavar="COLUMN", multiple=multiple, help=text + " Repeatable." * multiple)


reading = together(
    click.argument("data", type=FILE),
    _column("--label", "The label: a name, a position from 1, 'first' or 'last'."),
    click.option("--labels", type=FILE, metavar="FILE", help="Labels in a second file, joined by sample id."),
    click.option("--na-labels", type=click.Choice(["class", "missing"]), help="What a label spelt NA is."),
    _column("--id", "The column that names the samples."),
    click.option("--transpose", is_flag=True, help="Samples are in columns, and features in rows."),
    click.option("--format", type=click.Choice(get_args(Format)), help="By default, from name and content."),
    click.option("--header", type=click.IntRange(0), metavar="LINE", help="The header's line; 0 for none."),
    click.option("--separator", metavar="CHARACTER", help="Between cells; also 'tab' or 'space'."),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    click.option(
        "--encoding", default="utf-8", metavar="NAME", help="Of text, if not UTF-8: cp1252, utf-16."
    ),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--variable", metavar="NAME", help="The matrix in a .mat or .npz file."),
)
learning = together(
    reading,
    _column("--group", "Rows with the same value here are never split between training and test."),
    _column("--ignore", "Leave a column out.", multiple=True),
    _column("--text", "Read a column as categories.", multiple=True),
    _column("--number", "Read a column as a numeric feature.", multiple=True),
    _column(
        "--keep", "Use a column that looks like a copy of the label, a number or a subject.", multiple=True
    ),
    _column("--time", "Make the folds blocks of time, by this column."),
    click.option(
        "--shuffle", is_flag=True, help="Rows are independent: look for no subjects, repeats or time."
    ),
    click.option(
        "--correct",
        type=click.Choice(["auto", "depth", "log", "none"]),
        default="auto",
        help="For raw counts (depth) or intensities (log). By default, as an expression table calls for.",
    ),
    click.option("--scale/--no-scale", default=True, help="Bring the features to one scale (the default)."),
    click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="For the folds."),
)
folding = together(
    click.option("--folds", type=click.IntRange(2), default=5, metavar="N", help="Outer folds (5)."),
    click.option(
        "--repeats", type=click.IntRange(1, 1000), default=1, metavar="N", help="Rounds of folds (1)."
    ),
)
method = click.option(
    "--method",
    type=click.Choice(["auto", *METHODS]),
    default="auto",
    help="By default, kernel or linear: whichever does better on held-out rows.",
)


def task(*others: str) -> Decorator:
    return click.option(
        "--task",
        type=click.Choice(["auto", "classify", "regress", *others]),
        default="auto",
        help="By default, regression if the label is continuous, and else classification.",
    )


as_json = click.option("--json", "as_json", is_flag=True, help="Print the results as JSON.")


def _value(text: str) -> Any:
    for parse in (int, float, json.loads):
        try:
            return parse(text.lower() if text in ("True", "False") else text)
        except ValueError:
            continue
    if "," in text:
        return [_value(part.strip()) for part in text.split(",")]
    return None if text == "None" else text


def _settings(context: click.Context, option: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        name, _, text = (part.strip() for part in pair.partition("="))
        if not name or not text:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE.")
        settings[name] = value = _value(text)
        if isinstance(value, list) and not (
            value and all(isinstance(v, int | float) and v > 0 for v in value)
        ):
            raise click.BadParameter(f"{pair!r} is not a list of numbers above zero. Decimals take a point.")
    return settings


settings = click.option(
    "--set",
    "settings",
    multiple=True,
    callback=_settings,
    metavar="NAME=VALUE",
    help="Fix a parameter (C=10), or give the values to choose from (C=1,10,100). Repeatable.",
)


def output(text: str, **options: Any) -> Decorator:
    return click.option("-o", "--output", type=FILE, metavar="FILE", help=text, show_default=True, **options)


def file_options(given: dict[str, Any]) -> Options:
    """Those of a command's arguments that say how to read its file."""
    return Options(**{field.name: given[field.name] for field in fields(Options) if field.name in given})
