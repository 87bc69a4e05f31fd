"""`train` and `predict`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from widemargin.cli import options
from widemargin.cli.console import Report, check_outputs, plain, print_whole, reporting
from widemargin.files import write_text
from widemargin.readers.options import some

if TYPE_CHECKING:
    import numpy as np


@click.command()
@options.output("Where to save the model.", required=True)
@options.method
@options.settings
@options.learning
@options.as_json
def train(output: Path, method: str, settings: dict[str, Any], as_json: bool, **given: Any) -> None:
    """Train a model, and score it on held-out samples.

    It fills in missing values, encodes text columns, scales, and chooses the method and its parameters by
    cross-validation. Columns that would flatter the score are left out, and related rows are kept together.

    \b
    Examples:
      widemargin train patients.csv --label diagnosis -o patients.model
      widemargin train a1a --method kernel --set C=8 --set gamma=0.01 --no-scale -o a1a.model
      widemargin train huge.npy --labels labels.npy --method projected -o huge.model
    """
    with reporting(as_json) as report:
        check_outputs([output], given["data"], given["labels"])
        samples = report.read(given)

        from widemargin.modelling.model_file import save_model
        from widemargin.training import fitting
        from widemargin.training.recipe import Recipe

        recipe = Recipe(method, settings, given["scale"], given["seed"])
        model, _ = fitting.train(samples, recipe, verbose=sys.stderr.isatty())
        save_model(model, output)
        report.add_fit(model.about["method"], model.about["parameters"], model.estimator.certificate_)
        if model.about["held_out"]:
            report.add_scores(model.about["held_out"], samples.majority)
        else:
            report.add("Held out", "nothing: there are too few samples to tune or to score", held_out=None)
        report.add("Saved", str(output), output=str(output))


@click.command()
@click.argument("model_file", metavar="MODEL", type=options.FILE)
@options.output("Where to write the predictions, as CSV. By default, standard output.")
@options.reading
@click.option("--shift-indices", type=click.IntRange(-1, 1), help="Add this to each index of LIBSVM text.")
@click.option("--extrapolate", is_flag=True, help="Predict even where values are far from the training data.")
@options.as_json
def predict(model_file: Path, output: Path | None, extrapolate: bool, as_json: bool, **given: Any) -> None:
    """Predict a label for each row of a file.

    Columns are matched by name. A row that cannot be predicted keeps its place, with the reason in the column
    `note`. If the file has labels, the accuracy is reported.

    \b
    Examples:
      widemargin predict patients.model new.csv -o predictions.csv
      widemargin predict a1a.model a1a.t -o predictions.csv --json
    """
    output = None if str(output) == "-" else output
    with reporting(as_json, to_stderr=output is None) as report:
        check_outputs([output], model_file, given["data"], given["labels"])

        import numpy as np
        import pandas as pd

        from widemargin.cli.spreadsheet import csv_text
        from widemargin.modelling.model import call
        from widemargin.modelling.model_file import load_model

        model = load_model(model_file)
        samples, classes = report.read(given, model.schema), list(map(str, model.classes))
        scores, codes, reasons = call(model, samples, extrapolate)
        table = pd.DataFrame(
            scores, columns=["score"] if scores.ndim == 1 else [f"score {c}" for c in classes]
        )
        table.insert(0, "prediction", np.array([*classes, ""], dtype=object)[codes])
        table["note"] = [reasons.get(row, "") for row in range(len(table))]
        report.facts["not_predicted"] = len(reasons)
        if reasons:
            report.add("Not predicted", f"{len(reasons):,} rows; the column `note` says why")
        if samples.ids is None:
            table.insert(0, "row", table.index + 1)
        else:
            table.insert(0, "id", samples.ids)
        if scores.ndim == 1:
            report.add("Score", f"above 0 for {plain(classes[1])}", positive_class=classes[1])
        if samples.labels is not None:
            _add_accuracy(report, samples.labels, classes, codes)
        if output:
            write_text(output, csv_text(table))
            report.add("Saved", str(output), output=str(output))
        elif as_json:
            report.facts["predictions"] = table.to_dict("records")
    if not output and not as_json:
        print_whole(csv_text(table).encode())


def _add_accuracy(report: Report, labels: "np.ndarray", classes: list[str], predicted: "np.ndarray") -> None:
    from widemargin.readers.cells import positions

    truth, is_labelled = positions(labels, classes), (labels != "") & (predicted >= 0)
    if strangers := sorted(set(labels[is_labelled & (truth < 0)])):
        report.notes.append(
            f"The model knows only {some(classes)}, so these count as errors: {some(strangers)}."
        )
    if count := int(is_labelled.sum()):
        right = int((truth == predicted)[is_labelled].sum())
        which = " with a prediction" if predicted.min() < 0 else ""
        text = f"{right / count:.4f} ({right:,} of {count:,} labelled samples{which})"
        report.add("Accuracy", text, accuracy=right / count, labelled=count)
