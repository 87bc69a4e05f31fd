"""Probabilities for any classifier, from its outputs on rows that it was not trained on.

The estimators' own `probability=True` draws its folds at random. These are the folds that keep related rows
together, and their fits are often at hand already.
"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.modelling.evaluation import final_step, fit_rows
from widemargin.modelling.folds import Fold, stratified_sample
from widemargin.probability import Sigmoids

MOST_ROWS = 20_000  # Two numbers for each machine need no more.
MOST_OUTPUTS = 2**26  # rows times machines, since a few hundred classes make tens of thousands of machines


def calibrated(model: Any, X: Matrix, y: Indices, folds: list[Fold], fits: Sequence[Any] = ()) -> Sigmoids:
    """The sigmoids of a fitted `Tuned`, or of a pipeline that ends in one, whose parameters are settled.

    `fits` has, for each fold, the same model fitted to its training rows, or None if that is yet to be done.
    """
    function, sizes = final_step(model).estimator_.function_, np.bincount(y)
    most = min(MOST_ROWS, MOST_OUTPUTS // len(function.intercept)) // max(len(folds), 1)
    rows, outputs = list[Indices](), list[Floats]()

    def add(fit: Any, held_out: Indices) -> None:
        least = most // (2 * len(sizes)) + 1  # A rare class needs more than its share.
        rows.append(held_out[stratified_sample(y[held_out], most, seed=0, least=least)])
        features = fit[:-1].transform(X[rows[-1]]) if isinstance(fit, Pipeline) else X[rows[-1]]
        outputs.append(final_step(fit).estimator_.machine_scores(features))

    for (train, test), fit in zip_longest(folds, fits):
        if np.array_equal(np.bincount(y[train], minlength=len(sizes)) > 0, sizes > 0):
            add(fit_rows(model, X, y, train) if fit is None else fit, test)
    # A class that no fold holds out has only its training outputs to go by.
    if (is_untested := ~np.isin(y, y[np.concatenate(rows)] if rows else [])).any():
        add(model, np.flatnonzero(is_untested))
    codes = y[np.concatenate(rows)]
    # The weights restore the classes' real shares, whatever weights the machines were trained with.
    weights = sizes[codes] / np.bincount(codes)[codes] * len(codes) / len(y)
    positions = np.searchsorted(np.flatnonzero(sizes), codes)
    return Sigmoids.fit(np.concatenate(outputs), positions, function.multiclass, weights)
