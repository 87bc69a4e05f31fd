"""`compare`."""

import shlex
from pathlib import Path
from typing import Any

import click

from widemargin.cli import options, pages
from widemargin.cli.console import check_outputs, metrics_of, reporting, spread, text_table
from widemargin.errors import InputError
from widemargin.files import write_text
from widemargin.training.methods import METHODS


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
        if odd := [path for path in output if path.suffix.lower() not in (*pages.SUFFIXES, ".csv")]:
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
        answer = comparison.answer(samples, evaluations)
        command = answer.best and _training_command(answer.best)
        report.add("Answer", answer.advice, best=answer.best, level_with_best=answer.level, command=command)
        report.add("", answer.reason)
        if command:
            report.add("To train it", command)

        contents = dict.fromkeys(output, _table(results))
        if wanted := [path for path in output if path.suffix.lower() in pages.SUFFIXES]:
            from widemargin.evidence.pages import comparison as comparison_page

            shown = {"rows": rows, "command": command, "not_run": not_run}
            page = comparison_page(pages.this_run(report), samples, recipe, evaluations, answer, **shown)
            contents |= dict.fromkeys(wanted, page)
        for path, content in contents.items():
            write_text(path, content)
        report.add("Saved", ", ".join(map(str, output)), page=str(wanted[0]) if wanted else None)


def _training_command(method: str) -> str:
    """`widemargin train` with this method, and the options for the data that this command was given."""
    shared = pages.arguments(but=["output", "methods", "folds", "repeats", "as_json"])
    return shlex.join(["widemargin", "train", *shared, "--method", method, "-o", f"{method}.model"])


def _rows(results: dict[str, Any]) -> list[list[str]]:
    metrics = metrics_of(next(iter(results.values())))
    rows = [["Method", *metrics.values(), "Seconds a fold", "Converged"]]
    for name, result in results.items():
        scores = [spread(result[metric], metric) for metric in metrics]
        rows.append([name, *scores, f"{result['seconds']:.2f}", "yes" if result["converged"] else "no"])
    return rows


def _table(results: dict[str, Any]) -> str:
    import pandas as pd

    from widemargin.spreadsheet import csv_text

    flat = pd.json_normalize([{"method": name, **result} for name, result in results.items()], sep="_")
    scores = [
        f"{metric}_{part}" for metric in metrics_of(next(iter(results.values()))) for part in ("mean", "std")
    ]
    return csv_text(flat[["method", *scores, "seconds", "converged"]])
