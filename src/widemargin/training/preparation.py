"""From a user's file to samples that are safe to train on."""

import os

import numpy as np
from scipy import sparse

from widemargin.arrays import Matrix
from widemargin.errors import InputError
from widemargin.matrix import in_best_format
from widemargin.modelling.outliers import inlier_range
from widemargin.modelling.scaling import CENTRED_FROM
from widemargin.readers.options import Options, quoted
from widemargin.readers.samples import read_samples
from widemargin.readers.schema import Samples
from widemargin.training.leaks import screened
from widemargin.training.raw import corrected
from widemargin.training.recipe import is_left_on_disk

MOST_NAMED = 3


def training_samples(path: str | os.PathLike[str], options: Options, scale: bool = True) -> Samples:
    """Read a file, take out what leaks, correct raw values, and name the cells that look like mistakes."""
    samples = screened(read_samples(path, options), options)
    if not is_left_on_disk(samples.X):
        samples = corrected(samples, options, scale)
        _note_outliers(samples, in_best_format(samples.X, CENTRED_FROM), samples.schema.feature_names, scale)
    elif options.correct in ("depth", "log"):
        raise InputError(f"{path} is read from disk in passes, so --correct cannot be applied to it.")
    if samples.task == "regress":
        _note_outliers(
            samples, samples.y[:, None], [getattr(samples.schema, "label", None) or "label"], scale
        )
    return samples


def _note_outliers(samples: Samples, X: Matrix, names: list[str], scale: bool) -> None:
    low, high = inlier_range(X)
    places, count = list[str](), 0
    for j in np.flatnonzero(np.isfinite(low) | np.isfinite(high)):
        values = np.ravel(X[:, j].toarray()) if sparse.issparse(X) else X[:, j]
        rows = np.flatnonzero((values < low[j]) | (values > high[j]))
        count += len(rows)
        for row in rows[: MOST_NAMED - len(places)]:
            places.append(f"{values[row]:g} in {quoted(names[j])} of {samples.row_name(row)}")
    if count:
        more = f" and {count - len(places):,} more" * (count > len(places))
        action = "are clipped to just beyond it" if scale else "are used as they are, because of --no-scale"
        action = "are used as they are" if samples.task == "novelty" else action
        samples.note(
            f"Values far from the rest of their column {action}: {', '.join(places)}{more}. "
            "If one stands for a missing value, empty its cell."
        )
