"""`compare`."""

import shlex
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from widemargin.cli import options
from widemargin.cli.console import check_outputs, metrics_of, reporting, spread, text_table
from widemargin.errors import InputError
from widemargin.files import write_text
from widemargin.training.methods import METHODS

PAGES, TABLES = (".html", ".htm"), (".csv",)


@click.command()
@options.output("An .html page or a .csv table. Repeatable.", default=["comparison.html"], multiple=True)
@click.option(
    "--method", "methods", type=click.Choice(list(METHODS)), multiple=True, help="Only these. Repeatable."
)
@options.task()
@options.folding
@options.learning
@options.as_json
def compare(
    output: tuple[Path, ...], methods: tuple[str, ...], folds: int, repeats: int, as_json: bool, **given: Any
) -> None:
    """Compare all the methods on the same folds.

    Each is tuned inside each fold, and set beside always answering with the commonest class or,
    in a regression, the mean.

    \b
    Examples:
      widemargin compare patients.csv --label diagnosis -o patients.html -o scores.csv
      widemargin compare a1a --method kernel --method linear --json
    """
    with reporting(as_json) as report:
        check_outputs(output, given["data"], given["labels"])
        if odd := [path for path in output if path.suffix.lower() not in PAGES + TABLES]:
            raise InputError(f"compare writes an .html page or a .csv table, and {odd[0]} is neither.")
        samples = report.read(given)

        from widemargin.training import comparison, fitting
        from widemargin.training.recipe import Recipe

        recipe = Recipe(scale=given["scale"], seed=given["seed"])
        splits = fitting.outer_folds(samples, recipe, folds, repeats)
        found = dict(comparison.compare(samples, recipe, splits, methods))
        not_run = {name: reason for name, reason in found.items() if isinstance(reason, str)}
        evaluations = {name: each for name, each in found.items() if not isinstance(each, str)}
        results = {
            name: fitting.summarise(each) | {"seconds": each.scores["seconds"].mean()}
            for name, each in evaluations.items()
        }

        text = f"nested cross-validation, {len(splits)} folds"
        report.add("Held out", text, methods=results, not_run=not_run)
        rows = _rows(results)
        excuses = [f"{name} was not run: {reason}" for name, reason in not_run.items()]
        report.lines += ["", text_table(rows), *excuses, ""]
        best = comparison.best_method(evaluations)
        command = best and _training_command(best)
        metric = "RMSE" if samples.task == "regress" else "balanced accuracy"
        advice = f"{best}, by {metric}: {command}" if best else "none clearly beats the baseline"
        report.add("Best", advice, best=best)

        pages = [path for path in output if path.suffix.lower() in PAGES]
        notes = report.notes + report.warning_texts
        page = _page(**report.facts, given=given, rows=rows, notes=notes, command=command)
        for path in output:
            write_text(path, page if path in pages else _table(results))
        report.add("Saved", ", ".join(map(str, output)), page=str(pages[0]) if pages else None)


def _training_command(method: str) -> str:
    """`widemargin train` with this method, and the options for the data that this command was given."""
    context = click.get_current_context()
    words = ["widemargin", "train", click.format_filename(context.params["data"])]
    for option in context.command.params:
        name = str(option.name)
        is_shared = name not in ("data", "output", "methods", "folds", "repeats", "as_json")
        if is_shared and context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            value = context.params[name]
            if isinstance(value, bool):
                words += option.opts if value else option.secondary_opts
            else:
                for each in value if option.multiple else [value]:
                    words += [option.opts[0], click.format_filename(str(each))]
    return shlex.join([*words, "--method", method, "-o", f"{method}.model"])


def _rows(results: dict[str, Any]) -> list[list[str]]:
    metrics = metrics_of(next(iter(results.values())))
    rows = [["Method", *metrics.values(), "Seconds a fold", "Converged"]]
    for name, result in results.items():
        scores = [spread(result[metric], metric) for metric in metrics]
        rows.append([name, *scores, f"{result['seconds']:.2f}", "yes" if result["converged"] else "no"])
    return rows


def _table(results: dict[str, Any]) -> str:
    import pandas as pd

    from widemargin.cli.spreadsheet import csv_text

    flat = pd.json_normalize([{"method": name, **result} for name, result in results.items()], sep="_")
    scores = [
        f"{metric}_{part}" for metric in metrics_of(next(iter(results.values()))) for part in ("mean", "std")
    ]
    return csv_text(flat[["method", *scores, "seconds", "converged"]])


def _page(**content: Any) -> str:
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    loader = ChoiceLoader([PackageLoader("widemargin.cli"), PackageLoader("widemargin.reporting")])
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    name = click.format_filename(content["given"]["data"].name)
    return templates.get_template("comparison.html").render(content, name=name)
