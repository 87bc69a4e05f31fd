"""`select`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from widemargin.cli import options, pages
from widemargin.cli.console import Report, check_outputs, plain, reporting, text_table
from widemargin.errors import InputError
from widemargin.files import atomic_path, write_text

if TYPE_CHECKING:
    import pandas as pd

    from widemargin.training.chance import Chance
    from widemargin.training.selection import Selection

MOST_SHOWN = 30
# Tuning makes each shuffle about six times the work.
PERMUTATIONS, TUNED_PERMUTATIONS, FEWEST_PERMUTATIONS = 99, 39, 19


@click.command()
@options.output("The ranked table, as CSV. The plot goes beside it, as PNG.", default="selection.csv")
@click.option(
    "--features", type=click.IntRange(1), metavar="N", help="About how many. By default, it is tuned."
)
@click.option("--model", type=options.FILE, metavar="FILE", help="Save the classifier of those features.")
@pages.option
@click.option(
    "--resamples", type=click.IntRange(2, 10_000), default=40, metavar="N", help="For frequencies (40)."
)
@click.option(
    "--permutations",
    type=click.IntRange(0, 100_000),
    metavar="N",
    help=f"Shuffles of the labels. With --report, {PERMUTATIONS} ({TUNED_PERMUTATIONS} without --features).",
)
@options.settings
@options.folding
@options.learning
@options.as_json
def select(
    output: Path,
    features: int | None,
    model: Path | None,
    page: Path | None,
    resamples: int,
    permutations: int | None,
    settings: dict[str, Any],
    folds: int,
    repeats: int,
    as_json: bool,
    **given: Any,
) -> None:
    """Rank the features that tell the classes apart.

    The Lq SVM selects them. Each comes with its weight and the share of resamples that select it too, and the
    score comes from selecting afresh inside each fold. To test the list, give --report or --permutations.

    \b
    Examples:
      widemargin select counts.tsv --labels samples.csv --features 20 --report genes.html --model genes.model
      widemargin select patients.xlsx --label diagnosis --set q=0.5
    """
    with reporting(as_json) as report:
        settings = settings | ({"n_features": features} if features else {})
        if permutations is None:
            permutations = bool(page) * (PERMUTATIONS if settings.get("n_features") else TUNED_PERMUTATIONS)
        elif 0 < permutations < FEWEST_PERMUTATIONS:
            raise InputError(
                f"--permutations takes 0, or {FEWEST_PERMUTATIONS} or more: fewer cannot give p = 0.05."
            )
        if output.suffix.lower() == ".png" or not output.name:
            raise InputError("-o names the table, such as genes.csv. The plot goes beside it.")
        plot = output.with_suffix(".png")
        outputs = [path for path in (output, plot, page, model) if path]
        if len({path.resolve() for path in outputs}) < len(outputs):
            raise InputError("The table, its plot, the report and the model each need a name of their own.")
        check_outputs(outputs, given["data"], given["labels"])
        samples = report.read(given)

        from widemargin.evidence import drawing, signature_figures
        from widemargin.evidence.pages import signature
        from widemargin.modelling.model_file import save_model
        from widemargin.spreadsheet import csv_text
        from widemargin.training import fitting, selection
        from widemargin.training.recipe import Recipe

        recipe = Recipe("lq", settings, given["scale"], given["seed"], probability=bool(page))
        splits = fitting.outer_folds(samples, recipe, folds, repeats)
        found = selection.select(samples, recipe, splits, resamples)
        chance, table = found.by_chance(permutations) if permutations else None, found.table
        if chance:
            table = table.assign(p_value=chance.feature_p_values[table.index])
        chosen = table[table["selected"]].drop(columns="selected")
        _add_results(report, found, chosen, chance)

        # Everything is made before anything is written, so that a failure leaves the earlier files alone.
        text = signature(pages.this_run(report), found, table, chance) if page else ""
        classifier = found.model() if model else None
        with atomic_path(plot) as scratch, drawing.styled():
            signature_figures.weights(chosen, samples.classes).savefig(scratch, format="png")
            write_text(output, csv_text(table))
        if page:
            write_text(page, text)
        if model and classifier:
            save_model(classifier, model)
            needed, correction = classifier.feature_names, classifier.schema.correction
            extra = (
                f", of which {len(correction.reference)} measure depth"
                if correction and correction.reference
                else ""
            )
            report.add("Model", f"needs {len(needed):,} features{extra}", model_features=needed)
        paths = {"output": output, "plot": plot, "report": page, "model": model}
        report.add(
            "Saved", ", ".join(map(str, outputs)), **{key: str(path) for key, path in paths.items() if path}
        )


def _add_results(report: Report, found: "Selection", chosen: "pd.DataFrame", chance: "Chance | None") -> None:
    from widemargin.training.fitting import summarise

    classes, scores = found.samples.classes, summarise(found.evaluation)
    report.add_fit("lq", found.parameters, found.certificate)
    report.add_scores(scores, found.samples)
    balanced = scores["balanced_accuracy"]
    if chance:
        count, top = len(chance.scores), float(chance.frequencies.max())
        verdict = "this list cannot be told from noise" if chance.is_noise else "better than chance"
        verdict += ", but only just" * chance.is_weak
        test = {"p_value": chance.p_value, "permutations": count, "highest_shuffled_frequency": top}
        text = f"p = {chance.p_value:.3f} from {count} shuffles: {verdict}"
        report.add("Permutation test", text, permutation_test=test)
        report.add("", f"with shuffled labels, a feature's frequency reached {top:.2f}")
    elif balanced["mean"] - (balanced["std"] or 0) <= 1 / len(classes):
        report.notes.append("The held-out score is within its spread of chance: this list may be noise.")
    report.add("Selected", f"{len(chosen):,} features", selected=chosen.to_dict("records"))
    text = f"{found.agreement:.2f} between {len(found.draws)} resamples (1 is the same list every time)"
    report.add("Agreement", text, agreement=found.agreement)
    if len(classes) == 2:
        report.add("Weight", f"above 0 for {plain(classes[1])}", positive_class=classes[1])
    formats = [{"frequency": ".2f", "p_value": ".3f"}.get(name, "+.3g") for name in chosen.columns[2:]]
    rows = [
        [str(rank), plain(name), *map(format, values, formats)]
        for rank, name, *values in chosen.head(MOST_SHOWN).itertuples(index=False)
    ]
    report.lines += ["", text_table([list(map(plain, chosen.columns)), *rows], left=2), ""]
    if not chance:
        report.lines += [
            "Noise can reach high frequencies too. To test the list, give --report or --permutations.",
            "",
        ]
