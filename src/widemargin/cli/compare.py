"""`compare`."""

from pathlib import Path
from typing import Any

import click

from widemargin.cli import options
from widemargin.cli.console import METRICS, check_outputs, columns, reporting, spread
from widemargin.files import write_text


@click.command()
@options.output("The HTML page. Name a .csv file to get the table too.", default="comparison.html")
@click.option(
    "--method", "methods", type=click.Choice(options.METHODS), multiple=True, help="Only these. Repeatable."
)
@options.folding
@options.learning
@options.as_json
def compare(
    output: Path, methods: tuple[str, ...], folds: int, repeats: int, as_json: bool, **given: Any
) -> None:
    """Compare all the methods on the same folds.

    Each is tuned inside each fold, and set beside always answering with the commonest class.

    \b
    Examples:
      widemargin compare patients.csv --label diagnosis -o patients.html
      widemargin compare a1a --method kernel --method linear --json
    """
    with reporting(as_json) as report:
        table = output if output.suffix.lower() == ".csv" else None
        page = output.with_suffix(".html") if table else output
        check_outputs([page, table], given["data"], given["labels"])
        samples = report.read(given)

        from widemargin.training import comparison, fitting

        recipe = fitting.Recipe(scale=given["scale"], seed=given["seed"])
        splits = fitting.outer_folds(samples, folds, repeats, recipe.seed)
        found = dict(comparison.compare(samples, recipe, splits, methods))
        not_run = {name: reason for name, reason in found.items() if isinstance(reason, str)}
        results = {
            name: fitting.summarise(each) | {"seconds": each.scores["seconds"].mean()}
            for name, each in found.items()
            if not isinstance(each, str)
        }

        text = f"nested cross-validation, {len(splits)} folds"
        report.add("Held out", text, methods=results, not_run=not_run)
        rows = _rows(results)
        excuses = [f"{name} was not run: {reason}" for name, reason in not_run.items()]
        report.lines += ["", *columns(rows), *excuses, ""]
        write_text(page, _page(**report.facts, given=given, rows=rows, notes=report.notes))
        if table:
            write_text(table, _table(results))
        report.add("Saved", ", ".join(map(str, filter(None, [table, page]))), page=str(page))


def _rows(results: dict[str, Any]) -> list[list[str]]:
    rows = [["Method", *METRICS.values(), "Seconds a fold", "Converged"]]
    for name, result in results.items():
        scores = [spread(result[metric]) for metric in METRICS]
        rows.append([name, *scores, f"{result['seconds']:.2f}", "yes" if result["converged"] else "no"])
    return rows


def _table(results: dict[str, Any]) -> str:
    import pandas as pd

    from widemargin.cli.spreadsheet import csv_text

    flat = pd.json_normalize([{"method": name, **result} for name, result in results.items()], sep="_")
    scores = [f"{metric}_{part}" for metric in METRICS for part in ("mean", "std")]
    return csv_text(flat[["method", *scores, "seconds", "converged"]])


def _page(**content: Any) -> str:
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    loader = ChoiceLoader([PackageLoader("widemargin.cli"), PackageLoader("widemargin.reporting")])
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    name = click.format_filename(content["given"]["data"].name)
    return templates.get_template("comparison.html").render(content, name=name)
