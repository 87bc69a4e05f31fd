"""The table of the comparison."""

from collections.abc import Iterator

from widemargin.reporting.results import Results
from widemargin.reporting.tables import Row
from widemargin.reporting.values import draws, seconds

TITLES = {"accuracy": "accuracy", "balanced_accuracy": "balanced accuracy", "auc": "AUC"}
TITLES |= {"rmse": "RMSE", "mae": "MAE", "r2": "R squared"}


def comparison(results: Results) -> Iterator[Row | str]:
    for record in results:
        name = record["name"]
        if reason := record.params.get("not_run"):
            yield f"{name}: {record.method} was not run: {reason}"
            continue
        cells = {
            title: draws(record[metric])
            for metric, title in TITLES.items()
            if f"mean_{metric}" in record.metrics
        }
        yield Row(f"{name}: {record.method}", record, cells | {"time a fold": seconds(record["seconds"])})
        yield from (f"{name}: {note}" for note in record.arrays.get("notes", ()))
