"""From samples to a model, and to an honest estimate of how well it will do."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from tqdm import tqdm

from widemargin.errors import InputError
from widemargin.modelling.evaluation import Evaluation, evaluate, fit_rows
from widemargin.modelling.folds import DEFAULT_FOLDS, Fold, stratified_sample
from widemargin.modelling.model import Model
from widemargin.modelling.ranges import Ranges
from widemargin.readers.options import require_memory, some
from widemargin.readers.schema import Samples
from widemargin.training import tuning
from widemargin.training.recipe import Recipe
from widemargin.training.tuned import Tuned

MOST_NESTED = 2_000  # rows; with more, one held-out fifth is large enough to score on
COPIES = 4  # of the data, at the peak: a fold, its scaled form, and the solver's own


def train(samples: Samples, recipe: Recipe, verbose: bool = False) -> tuple[Model, Evaluation | None]:
    """The model of all the samples, and its held-out scores unless there are too few samples for any."""
    X, y, is_large = samples.X, samples.y, len(samples.y) > MOST_NESTED
    pipeline = recipe.pipeline(samples, verbose and is_large)
    tuned, settings = pipeline[-1], pipeline[-1].settings
    folds = _folds(samples, recipe, DEFAULT_FOLDS, 1)[: 1 if is_large else None]
    if tuned.methods == ("projected",) and isinstance(X, np.memmap) and X.size > tuning.MAPPED_SAMPLE:
        samples.note("The array is read from disk in passes, so it is neither scaled nor imputed.")
        scaler, evaluation = None, _evaluate_on_disk(samples, tuned, folds[0]) if folds else None
        chosen = evaluation.chosen[0] if evaluation else {}
        tuned.settled(chosen).fit(X, y)
    else:
        require_room(samples)
        evaluation = evaluate(pipeline, X, y, progress(folds, "held-out folds")) if folds else None
        # Four fifths of many rows have settled the method and its parameters.
        chosen = evaluation.chosen[0] if evaluation and is_large else {}
        if chosen:
            tuned.settled(chosen)
        scaler, tuned = fit_rows(pipeline, X, y)
    if tuned.n_rows_ < len(y):
        samples.note(
            f"The kernel SVM was fitted to a sample of {tuned.n_rows_:,} rows, as its time grows with the "
            "square of their number. Give --method kernel to fit all of them."
        )
    # The user's own class weights are shown by label, as they were given.
    given = {key: value for key, value in recipe.settings.items() if key == "class_weight"}
    parameters = settings | given | chosen | tuned.best_params_
    parameters.pop("method", None)
    about = {
        "method": tuned.method_,
        "parameters": parameters,
        "held_out": evaluation and summarise(evaluation),
    }
    ranges = Ranges.of(X, samples.schema)
    return Model(tuned.estimator_, samples.classes, samples.schema, scaler, about, ranges), evaluation


def _evaluate_on_disk(samples: Samples, tuned: Tuned, fold: Fold) -> Evaluation:
    """Rows are held out by a weight of zero, since selecting the others would copy them."""
    X, y, (train, test) = samples.X, samples.y, fold
    tuned.fit(X, y, np.isin(np.arange(len(y)), train).astype(float))
    test = test[stratified_sample(y[test], tuning.mapped_rows(X), tuned.cv.seed)]
    return replace(evaluate(FrozenEstimator(tuned), X, y, [(train[:1], test)]), chosen=[tuned.best_params_])


def cross_validate(samples: Samples, recipe: Recipe, folds: Iterable[Fold]) -> Evaluation:
    """Nested cross-validation: imputation, scaling and tuning all happen inside each fold."""
    return evaluate(recipe.pipeline(samples), samples.X, samples.y, progress(folds, recipe.method))


def outer_folds(samples: Samples, recipe: Recipe, n_folds: int, repeats: int) -> list[Fold]:
    """The folds on which to score, after checking that there is the memory and the data for them."""
    require_room(samples)
    if not (folds := _folds(samples, recipe, n_folds, repeats)):
        raise InputError("Cross-validation needs two classes with at least two samples each.")
    if len(folds) < n_folds * repeats and samples.times is not None:
        samples.note(f"There are only {len(folds)} folds, since blocks of time cannot be drawn again.")
    elif len(folds) < n_folds * repeats:
        samples.note(f"The rarest class fills only {len(folds) // repeats} folds.")
    return folds


def _folds(samples: Samples, recipe: Recipe, n_folds: int, repeats: int) -> list[Fold]:
    splitter = recipe.splitter(samples)
    folds = splitter.folds(samples.y, n_folds, repeats)
    if lonely := [samples.classes[code] for code in splitter.untestable(samples.y)]:
        if samples.groups is not None and not folds:
            raise InputError(
                f"Class {some(lonely)} is in only one group of rows that belong together, so it cannot be "
                "both learnt and tested. If the rows are independent, give --shuffle and no --group."
            )
        unit = "sample" if samples.groups is None else "group"
        samples.note(
            f"These classes have one {unit} each, so they are learnt but never tested: {some(lonely)}."
        )
    return folds


def require_room(samples: Samples) -> None:
    X = samples.X
    size = 12 * X.nnz if sparse.issparse(X) else X.size * (4 if X.dtype == np.float32 else 8)
    remedy = "`widemargin train --method projected` reads a float .npy file in passes, and needs little."
    require_memory(COPIES * size, f"Training on {X.shape[0]:,} x {X.shape[1]:,} values", remedy)


def summarise(evaluation: Evaluation) -> dict[str, Any]:
    """Plain numbers: each metric's mean, std, min and max over the folds, with None where undefined."""
    summary = evaluation.summary()
    metrics = summary.astype(object).where(summary.notna(), None).to_dict("index")
    return {
        **metrics,
        "folds": len(evaluation.scores),
        "samples": int(evaluation.predictions["row"].nunique()),
        "accuracies": evaluation.scores["accuracy"].tolist(),
        "balanced_accuracies": evaluation.scores["balanced_accuracy"].tolist(),
        "converged": bool(evaluation.scores["converged"].all()),
    }


def progress(steps: Iterable[Any], label: str) -> Iterable[Any]:
    """A bar on a terminal, and nothing in a log."""
    return tqdm(steps, desc=label, leave=False, disable=None)
