"""`predict`."""

from math import floor, log10
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from widemargin.cli import options
from widemargin.cli.console import (
    REGRESSION_METRICS,
    Report,
    check_outputs,
    number,
    plain,
    print_whole,
    reporting,
)
from widemargin.files import write_text
from widemargin.readers.options import some

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from widemargin.modelling.calls import Calls, Threshold
    from widemargin.modelling.model import Model

MOST_LABELS = 10  # by which the novel rows are counted
SCORE_DIGITS, TARGET_DIGITS = 6, 10  # Targets such as dates or latitudes differ only in their later digits.


def _threshold(context: click.Context, option: click.Parameter, text: str | None) -> "Threshold | None":
    if text is None:
        return None
    name, is_named, value = text.rpartition("=")
    probability = click.FloatRange(0, 1)(value, option, context)
    return {name.strip(): probability} if is_named else probability


@click.command()
@click.argument("model_file", metavar="MODEL", type=options.FILE)
@options.output("Where to write the predictions, as CSV. By default, standard output.")
@click.option(
    "--threshold",
    callback=_threshold,
    metavar="[CLASS=]P",
    help="Call CLASS from this probability. A bare P is for the later of two classes; of more, it leaves "
    "out the rows in which none reaches it.",
)
@options.reading
@click.option("--shift-indices", type=click.IntRange(-1, 1), help="Add this to each index of LIBSVM text.")
@click.option(
    "--range",
    "range_file",
    default="auto",
    metavar="FILE",
    help="For a model of LIBSVM, scale the rows by this file of svm-scale, or by 'none'. By default, "
    "MODEL.range if it exists.",
)
@click.option("--extrapolate", is_flag=True, help="Predict even where values are far from the training data.")
@options.as_json
def predict(
    model_file: Path,
    output: Path | None,
    threshold: "Threshold | None",
    range_file: str,
    extrapolate: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Predict a label for each row of a file.

    MODEL is from `widemargin train`, or from LIBSVM's svm-train. Columns are matched by name. A row that
    cannot be predicted keeps its place, with the reason in the column `note`. If the file has labels, the
    accuracy or the error is reported.

    \b
    Examples:
      widemargin predict patients.model new.csv -o predictions.csv
      widemargin predict patients.model new.csv --threshold ill=0.2
      widemargin predict a1a.model a1a.t -o predictions.csv --json
    """
    output = None if str(output) == "-" else output
    with reporting(as_json, to_stderr=output is None) as report:
        check_outputs([output], model_file, given["data"], given["labels"])

        from widemargin.modelling.calls import call, checked_threshold
        from widemargin.modelling.model_file import load_model
        from widemargin.spreadsheet import csv_text

        model = load_model(model_file, None if range_file == "none" else range_file)
        rule = None if threshold is None else checked_threshold(model, threshold)
        is_regression = model.task == "regress"
        samples = report.read(given | {"task": "regress" if is_regression else None}, model.schema)
        report.facts["task"] = model.task
        if ranges := model.about.get("range"):
            check_outputs([output], Path(ranges))
            samples.note(f"The rows are scaled by {ranges}. If they are scaled already, give --range none.")
        calls = call(model, samples, extrapolate, threshold, with_probabilities=True)
        table = _table(model, calls, samples.ids)
        report.facts["not_predicted"] = len(calls.reasons)
        if calls.reasons:
            report.add("Not predicted", f"{len(calls.reasons):,} rows; the column `note` says why")
        if len(model.classes) == 2:
            positive = str(model.classes[1])
            report.add("Score", f"above 0 for {plain(positive)}", positive_class=positive)
        if model.sigmoids:
            add_calling_rule(report, model, rule)
        if model.task == "novelty":
            _add_novelties(report, samples.labels, calls.codes)
        elif samples.labels is not None and is_regression:
            _add_errors(report, samples.labels, calls.scores)
        elif samples.labels is not None:
            _add_accuracy(report, samples.labels, list(map(str, model.classes)), calls.codes)
        digits = TARGET_DIGITS if is_regression else SCORE_DIGITS
        if output:
            write_text(output, csv_text(table, digits))
            report.add("Saved", str(output), output=str(output))
        elif as_json:
            report.facts["predictions"] = table.to_dict("records")
    if not output and not as_json:
        print_whole(csv_text(table, digits).encode())


def _table(model: "Model", calls: "Calls", ids: "np.ndarray | None") -> "pd.DataFrame":
    import numpy as np
    import pandas as pd

    classes, count = list(map(str, model.classes)), len(calls.codes)
    columns: dict[str, Any] = {"row": np.arange(1, count + 1)} if ids is None else {"id": ids}
    columns["prediction"] = np.array([*classes, ""], dtype=object)[calls.codes] if classes else calls.scores
    for kind, values in {"score": calls.scores, "probability": calls.probabilities}.items():
        if values is not None and len(classes) == 2:
            columns[kind] = values.reshape(count, -1)[:, -1]
        elif values is not None and classes:
            columns |= {f"{kind} {name}": each for name, each in zip(classes, values.T, strict=True)}
    return pd.DataFrame(columns | {"note": [calls.reasons.get(row, "") for row in range(count)]})


def add_calling_rule(report: Report, model: "Model", rule: tuple[int | None, float] | None = None) -> None:
    """Say at which probability a class is called: by the `rule` of a threshold, or else by the scores."""
    from scipy.special import expit

    assert model.sigmoids
    names, (code, least) = [plain(str(name)) for name in model.classes], rule or (1, None)
    if len(names) == 2 and not rule and model.sigmoids.slope[0] > 0:
        least = float(expit(model.sigmoids.offset[0]))  # It is the probability at a score of 0.
    if len(names) == 2 and least is not None:
        least = least if code else 1 - least
        text = f"of {names[1]}, which is called from {_share(least)} ({names[0]} from {_share(1 - least)})"
    elif len(names) == 2:
        text = f"of {names[1]}; it does not rise with the score, which told nothing on held-out rows"
    elif least is None:
        text = "of each class; the highest score is called, which need not be the most probable"
    elif code is None:
        text = f"of each class; the most probable is called, if it reaches {least:g}"
    else:
        text = (
            f"of each class; {names[code]} is called from {least:g}, and else the highest score of the others"
        )
    report.add("Probability", text, threshold=least)


def _share(probability: float) -> str:
    """A probability with enough digits to show how far it is from 0 and from 1."""
    nearest = max(min(probability, 1 - probability), 1e-6)
    return f"{round(probability, max(1 - floor(log10(nearest)), 3)):.7g}"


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


def _add_errors(report: Report, targets: "np.ndarray", predicted: "np.ndarray") -> None:
    import numpy as np

    from widemargin.modelling.evaluation import regression_errors

    is_known = ~np.isnan(targets) & ~np.isnan(predicted)
    if count := int(is_known.sum()):
        errors = regression_errors(targets[is_known], predicted[is_known])
        report.add("Labelled", f"{count:,} samples with a target and a prediction", labelled=count, **errors)
        for metric, title in REGRESSION_METRICS.items():
            report.add(title, "undefined" if np.isnan(errors[metric]) else number(errors[metric], metric))


def _add_novelties(report: Report, labels: "np.ndarray | None", codes: "np.ndarray") -> None:
    novel, count = int((codes == 0).sum()), int((codes >= 0).sum())
    report.add("Novel", f"{novel:,} of {count:,} samples", novel=novel)
    if labels is not None and 0 < len(names := sorted(set(labels[codes >= 0]) - {""})) <= MOST_LABELS:
        shares = {name: float((codes[(labels == name) & (codes >= 0)] == 0).mean()) for name in names}
        text = ", ".join(f"{share:.1%} of {plain(name)}" for name, share in shares.items())
        report.add("Novel by label", text, novel_by_label=shares)
