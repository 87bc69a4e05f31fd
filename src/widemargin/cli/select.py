"""`select`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from widemargin.cli import options
from widemargin.cli.console import check_outputs, plain, reporting, text_table
from widemargin.errors import InputError
from widemargin.files import atomic_path, write_text

if TYPE_CHECKING:
    import pandas as pd

MOST_SHOWN = 30


@click.command()
@options.output("The ranked table, as CSV. The plot goes beside it, as PNG.", default="selection.csv")
@click.option(
    "--features", type=click.IntRange(1), metavar="N", help="About how many. By default, it is tuned."
)
@click.option(
    "--resamples", type=click.IntRange(2, 10_000), default=40, metavar="N", help="For frequencies (40)."
)
@options.settings
@options.folding
@options.learning
@options.as_json
def select(
    output: Path,
    features: int | None,
    resamples: int,
    settings: dict[str, Any],
    folds: int,
    repeats: int,
    as_json: bool,
    **given: Any,
) -> None:
    """Rank the features that tell the classes apart.

    The Lq SVM selects them. Each comes with its weight and the share of resamples that select it too, and the
    score comes from selecting afresh inside each fold.

    \b
    Examples:
      widemargin select expression.tsv --labels samples.csv --features 20 -o genes.csv
      widemargin select patients.xlsx --label diagnosis --set q=0.5
    """
    with reporting(as_json) as report:
        if output.suffix.lower() == ".png" or not output.name:
            raise InputError("-o names the table, such as genes.csv. The plot goes beside it.")
        plot = output.with_suffix(".png")
        check_outputs([output, plot], given["data"], given["labels"])
        samples = report.read(given)

        from widemargin.cli.spreadsheet import csv_text
        from widemargin.training import fitting, selection
        from widemargin.training.recipe import Recipe

        settings = settings | ({"n_features": features} if features else {})
        recipe = Recipe("lq", settings, given["scale"], given["seed"])
        found = selection.select(
            samples, recipe, fitting.outer_folds(samples, recipe, folds, repeats), resamples
        )
        chosen = found.table[found.table["selected"]].drop(columns="selected")
        with atomic_path(plot) as scratch:
            _draw(chosen, samples.classes, scratch)
            write_text(output, csv_text(found.table))

        report.add_fit("lq", found.parameters, found.certificate)
        scores = fitting.summarise(found.evaluation)
        report.add_scores(scores, samples.majority)
        balanced, chance = scores["balanced_accuracy"], 1 / len(samples.classes)
        if balanced["mean"] - (balanced["std"] or 0) <= chance:
            report.notes.append("The held-out score is within its spread of chance: this list may be noise.")
        report.add("Selected", f"{len(chosen):,} features", selected=chosen.to_dict("records"))
        text = f"{found.agreement:.2f} between {found.resamples} resamples (1 is the same list every time)"
        report.add("Agreement", text, agreement=found.agreement)
        if len(samples.classes) == 2:
            report.add(
                "Weight", f"above 0 for {plain(samples.classes[1])}", positive_class=samples.classes[1]
            )
        rows = [
            [str(rank), plain(name), *(f"{weight:+.3g}" for weight in weights), f"{frequency:.2f}"]
            for rank, name, *weights, frequency in chosen.head(MOST_SHOWN).itertuples(index=False)
        ]
        report.lines += ["", text_table([list(map(plain, chosen.columns)), *rows], left=2), ""]
        report.add("Saved", f"{output}, {plot}", output=str(output), plot=str(plot))


def _draw(chosen: "pd.DataFrame", classes: list[str], path: Path) -> None:
    import matplotlib
    import numpy as np

    from widemargin.reporting import style

    top = chosen.head(MOST_SHOWN)
    weights = top.filter(regex="^weight").to_numpy()
    style.use_style()
    with matplotlib.rc_context({"text.parse_math": False}):  # a $ in a name is only a $
        figure, (left, right) = style.canvas(1, 2, height=1.2 + 0.2 * len(top), sharey=True)
        places = np.arange(len(top))
        if len(classes) == 2:
            left.barh(places, weights[:, 0], color=np.where(weights[:, 0] > 0, style.VERMILION, style.BLUE))
            left.set_xlabel(f"Weight (above 0 for {plain(classes[1])})")
        else:
            for index, (name, column) in enumerate(zip(classes, weights.T, strict=True)):
                left.scatter(
                    column[column != 0], places[column != 0], label=f" {plain(name)}", **style.series(index)
                )
            left.set_xlabel("Weight for each class against the rest")
            figure.legend(loc="outside lower center", ncols=5)
        left.axvline(0, color=style.GREY, linewidth=0.8)
        left.set_yticks(places, list(map(plain, top["feature"])))
        left.set_ylim(max(len(top), 1) - 0.4, -0.6)
        right.barh(places, top["frequency"], color=style.GREY)
        right.set(xlim=(0, 1), xlabel="Share of resamples that select it")
        shown = f"The first {len(top)} of " if len(top) < len(chosen) else ""
        figure.suptitle(f"{shown}{len(chosen):,} selected features")
        figure.savefig(path, format="png")
