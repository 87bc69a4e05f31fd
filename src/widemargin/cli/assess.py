"""`cv` and `compare`."""

from pathlib import Path
from typing import Any

import click

from widemargin.cli import options
from widemargin.cli.console import METRICS, Report, check_outputs, columns, reporting, settings_text, spread
from widemargin.files import write_text


@click.command()
@options.method
@options.settings
@options.folding
@options.learning
@options.as_json
def cv(method: str, settings: dict[str, Any], folds: int, repeats: int, as_json: bool, **given: Any) -> None:
    """Score a method by nested cross-validation.

    Imputation, scaling and tuning are done afresh inside each fold.

    \b
    Examples:
      widemargin cv heart_scale --repeats 3
      widemargin cv visits.csv --label outcome --group patient --method linear
    """
    with reporting(as_json) as report:
        samples = report.read(given)

        from widemargin.modelling import training

        recipe = training.Recipe(method, settings, given["scale"], given["seed"]).resolved(samples)
        splits = training.outer_folds(samples, folds, repeats, recipe.seed)
        evaluation = training.cross_validate(samples, recipe, splits)
        each = evaluation.scores.assign(chosen=evaluation.chosen).to_dict("records")
        report.add("Method", ", ".join([recipe.method, *settings_text(settings)]), method=recipe.method)
        converged = sum(fold["converged"] for fold in each)
        report.add("Certificate", f"the fits of {converged} of {len(each)} folds converged", folds=each)
        report.add_scores(training.summarise(evaluation), samples.majority)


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

        import pandas as pd

        from widemargin.cli.spreadsheet import csv_text
        from widemargin.modelling import comparison, training

        recipe = training.Recipe(scale=given["scale"], seed=given["seed"])
        splits = training.outer_folds(samples, folds, repeats, recipe.seed)
        results, not_run = {}, {}
        for name, found in comparison.compare(samples, recipe, splits, methods):
            if isinstance(found, str):
                not_run[name] = found
            else:
                scores = found.scores
                effort = {"seconds": scores["seconds"].mean(), "converged": bool(scores["converged"].all())}
                results[name] = (
                    training.summarise(found) | effort | {"each_fold": scores["accuracy"].tolist()}
                )

        report.add(
            "Held out", f"nested cross-validation, {len(splits)} folds", methods=results, not_run=not_run
        )
        rows = [
            [
                name,
                *(spread(each[m]) for m in METRICS),
                f"{each['seconds']:.2f}",
                "yes" if each["converged"] else "no",
            ]
            for name, each in results.items()
        ]
        rows.insert(0, ["Method", *METRICS.values(), "Seconds a fold", "Converged"])
        report.lines += [
            "",
            *columns(rows),
            *(f"{name} was not run: {why}" for name, why in not_run.items()),
            "",
        ]
        write_text(page, _page(given, report, rows))
        if table:
            flat = pd.json_normalize([{"method": name, **each} for name, each in results.items()], sep="_")
            first = ["method", *(f"{metric}_{part}" for metric in METRICS for part in ("mean", "std"))]
            write_text(table, csv_text(flat[[*first, "seconds", "converged"]]))
        report.add("Saved", ", ".join(map(str, filter(None, [table, page]))), page=str(page))


def _page(given: dict[str, Any], report: Report, rows: list[list[str]]) -> str:
    from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

    loader = ChoiceLoader([PackageLoader("widemargin.cli"), PackageLoader("widemargin.reporting")])
    template = Environment(loader=loader, autoescape=True, undefined=StrictUndefined).get_template(
        "comparison.html"
    )
    return template.render(
        report.facts,
        name=click.format_filename(given["data"].name),
        given=given,
        rows=rows,
        notes=report.notes,
    )
