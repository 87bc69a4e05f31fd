"""`train`."""

import sys
from pathlib import Path
from typing import Any

import click

from widemargin.cli import options
from widemargin.cli.console import Report, check_outputs, reporting, spread
from widemargin.cli.predict import add_calling_rule


@click.command()
@options.output("Where to save the model.", required=True)
@options.task("novelty")
@options.method
@options.settings
@options.learning
@options.as_json
def train(output: Path, method: str, settings: dict[str, Any], as_json: bool, **given: Any) -> None:
    """Train a model, and score it on held-out samples.

    It fills in missing values, encodes text columns, scales, and chooses the method and its parameters by
    cross-validation. Columns that would flatter the score are left out, and related rows are kept together.
    A classifier gets probabilities. --task novelty needs no label: it learns what usual rows look like.

    \b
    Examples:
      widemargin train patients.csv --label diagnosis -o patients.model
      widemargin train houses.csv --label price -o houses.model
      widemargin train readings.csv --task novelty --set nu=0.01 -o readings.model
      widemargin train a1a --method kernel --set C=8 --set gamma=0.01 --no-scale -o a1a.model
      widemargin train huge.npy --labels labels.npy --method projected -o huge.model
    """
    with reporting(as_json) as report:
        check_outputs([output], given["data"], given["labels"])
        samples = report.read(given)

        from widemargin.modelling.model_file import save_model
        from widemargin.training import fitting, novelty
        from widemargin.training.recipe import Recipe

        recipe = Recipe(method, settings, given["scale"], given["seed"])
        if samples.task == "novelty":
            model = novelty.train(samples, recipe)
        else:
            model, _ = fitting.train(samples, recipe, verbose=sys.stderr.isatty())
        save_model(model, output)
        report.add_fit(model.about["method"], model.about["parameters"], model.estimator.certificate_)
        if not (held_out := model.about["held_out"]):
            report.add("Held out", "nothing: there are too few samples to tune or to score", held_out=None)
        elif samples.task == "novelty":
            _add_false_alarms(report, held_out)
        else:
            report.add_scores(held_out, samples)
        if model.sigmoids:
            add_calling_rule(report, model)
        report.add("Saved", str(output), output=str(output))


def _add_false_alarms(report: Report, held_out: dict[str, Any]) -> None:
    how = f"cross-validation, {held_out['folds']} folds" if held_out["folds"] > 1 else "left out of training"
    report.add("Held out", f"{held_out['samples']:,} samples: {how}", held_out=held_out)
    text = f"{spread(held_out['false_alarms'])} of them are called novel; a smaller nu or gamma calls fewer"
    report.add("False alarms", text)
