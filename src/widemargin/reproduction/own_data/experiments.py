"""The comparison, as one record for each method."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from widemargin.reporting.records import Record
from widemargin.reproduction.own_data.settings import OwnFile
from widemargin.training.comparison import BASELINES, compare
from widemargin.training.fitting import outer_folds
from widemargin.training.preparation import training_samples
from widemargin.training.recipe import Recipe


def comparison(data: Path, name: str, file: OwnFile, labels_sha256: str) -> Iterator[Record]:
    samples, recipe = training_samples(data, file, file.scale), Recipe(scale=file.scale, seed=file.seed)
    folds = outer_folds(samples, recipe, file.folds, file.repeats)
    results = list(compare(samples, recipe, folds, file.methods))  # the methods add to the notes
    for method, found in results:
        if isinstance(found, str):
            yield Record(method, {"not_run": found})
            continue
        scores = found.scores
        record = Record(
            method,
            metrics={f"mean_{metric}": scores[metric].mean() for metric in (*found.metrics, "seconds")},
            rows=[row | chosen for row, chosen in zip(scores.to_dict("records"), found.chosen, strict=True)],
        )
        if method == BASELINES[samples.task]:
            record.arrays["notes"] = np.array(samples.notes, dtype=str)
        else:
            record.certificate = {"machines": len(scores), "unconverged": int((~scores["converged"]).sum())}
        yield record
