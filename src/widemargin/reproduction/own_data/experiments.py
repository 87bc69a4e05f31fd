"""The comparison, as one record for each method."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from widemargin.modelling.evaluation import METRICS
from widemargin.readers.samples import read_samples
from widemargin.reporting.records import Record
from widemargin.reproduction.own_data.settings import OwnFile
from widemargin.training.comparison import BASELINE, compare
from widemargin.training.fitting import Recipe, outer_folds


def comparison(data: Path, name: str, file: OwnFile, labels_sha256: str) -> Iterator[Record]:
    samples = read_samples(data, file)
    folds = outer_folds(samples, file.folds, file.repeats, file.seed)
    for method, found in compare(samples, Recipe(scale=file.scale, seed=file.seed), folds, file.methods):
        if isinstance(found, str):
            yield Record(method, {"not_run": found})
            continue
        scores = found.scores
        record = Record(
            method,
            metrics={f"mean_{metric}": scores[metric].mean() for metric in (*METRICS, "seconds")},
            rows=[row | chosen for row, chosen in zip(scores.to_dict("records"), found.chosen, strict=True)],
        )
        if method == BASELINE:
            record.arrays["notes"] = np.array(samples.notes, dtype=str)
        else:
            record.certificate = {"machines": len(scores), "unconverged": int((~scores["converged"]).sum())}
        yield record
