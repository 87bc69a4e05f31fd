"""`cv`."""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from widemargin.cli import options, pages
from widemargin.cli.console import check_outputs, reporting, settings_text
from widemargin.files import write_text


@click.command()
@options.task()
@options.method
@options.settings
@pages.option
@options.folding
@options.learning
@options.as_json
def cv(
    method: str,
    settings: dict[str, Any],
    page: Path | None,
    folds: int,
    repeats: int,
    as_json: bool,
    **given: Any,
) -> None:
    """Score a method by nested cross-validation.

    Imputation, scaling, tuning and the choice of method are done afresh inside each fold.

    \b
    Examples:
      widemargin cv heart_scale --repeats 3 --report heart.html
      widemargin cv houses.csv --label price
      widemargin cv visits.csv --label outcome --group patient --method linear
    """
    with reporting(as_json) as report:
        check_outputs([page], given["data"], given["labels"])
        samples = report.read(given)

        from widemargin.training import fitting
        from widemargin.training.recipe import Recipe

        recipe = Recipe(method, settings, given["scale"], given["seed"], probability=bool(page))
        splits = fitting.outer_folds(samples, recipe, folds, repeats)
        evaluation = fitting.cross_validate(samples, recipe, splits)
        each = evaluation.scores.assign(chosen=evaluation.chosen).to_dict("records")
        usual = recipe.pipeline(samples)[-1].methods[0]
        wins = Counter(chosen.get("method", usual) for chosen in evaluation.chosen).most_common()
        names = [name + f" in {count} folds" * (len(wins) > 1) for name, count in wins]
        report.add("Method", ", ".join([*names, *settings_text(settings)]), method=wins[0][0])
        converged = sum(fold["converged"] for fold in each)
        report.add("Certificate", f"the fits of {converged} of {len(each)} folds converged", folds=each)
        report.add_scores(fitting.summarise(evaluation), samples)
        if page:
            from widemargin.evidence.pages import assessment

            write_text(page, assessment(pages.this_run(report), samples, recipe, evaluation))
            report.add("Saved", str(page), report=str(page))
