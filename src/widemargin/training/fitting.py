"""From samples to a model, and to an honest estimate of how well it will do."""

from collections.abc import Iterable
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from tqdm import tqdm

from widemargin.errors import InputError
from widemargin.modelling.evaluation import Evaluation, evaluate, fit_rows
from widemargin.modelling.folds import DEFAULT_FOLDS, Fold, stratified_sample
from widemargin.modelling.model import Model
from widemargin.modelling.panel import on_panel
from widemargin.modelling.ranges import Ranges
from widemargin.probability import Sigmoids
from widemargin.readers.options import require_memory, some
from widemargin.readers.schema import Samples
from widemargin.training import tuning
from widemargin.training.calibration import calibrated
from widemargin.training.recipe import Recipe
from widemargin.training.tuned import MOST_NESTED, Tuned

COPIES = 4  # of the data, at the peak: a fold, its scaled form, and the solver's own


def train(samples: Samples, recipe: Recipe, verbose: bool = False) -> tuple[Model, Evaluation | None]:
    """The model of all the samples, and its held-out scores unless there are too few samples for any."""
    X, y, is_large = samples.X, samples.y, len(samples.y) > MOST_NESTED
    pipeline = replace(recipe, probability=False).pipeline(samples, verbose and is_large)
    tuned, settings = pipeline[-1], pipeline[-1].settings
    folds = _folds(samples, recipe, DEFAULT_FOLDS, 1)[: 1 if is_large else None]
    if tuned.methods == ("projected",) and isinstance(X, np.memmap) and X.size > tuning.MAPPED_SAMPLE:
        samples.note("The array is read from disk in passes, so it is neither scaled nor imputed.")
        evaluation, sigmoids = _evaluate_on_disk(samples, tuned, folds[0]) if folds else (None, None)
        scaler, chosen = None, evaluation.chosen[0] if evaluation else {}
        tuned.settled(chosen).fit(X, y)
    else:
        require_room(samples)
        steps = progress(folds, "held-out folds")
        evaluation = evaluate(pipeline, X, y, steps, keep_models=True) if folds else None
        # Four fifths of many rows have settled the method and its parameters.
        chosen = evaluation.chosen[0] if evaluation and is_large else {}
        if chosen:
            tuned.settled(chosen)
        scaler, tuned = fit_rows(pipeline, X, y)
        final, kept = chosen or tuned.best_params_, evaluation.models if evaluation else []
        # The fit that scored a fold serves again if it has the final parameters.
        fits = [fit if fit[-1].best_params_ == final else None for fit in kept]
        settled = make_pipeline(scaler, copy(tuned).settled(final))
        sigmoids = calibrated(settled, X, y, folds, fits) if samples.task == "classify" else None
    note_sample(samples, tuned.n_rows_)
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
    target = getattr(tuned, "target_", None)
    model = Model(tuned.estimator_, samples.classes, samples.schema, scaler, about, ranges, sigmoids, target)
    return on_panel(model, X), evaluation and replace(evaluation, models=[])


def note_sample(samples: Samples, n_rows: int) -> None:
    """Say so if the final fit had only some of the rows."""
    if n_rows < len(samples.y):
        samples.note(
            f"The kernel SVM was fitted to a sample of {n_rows:,} rows, as its time grows with the "
            "square of their number. Give --method kernel to fit all of them."
        )


def _evaluate_on_disk(samples: Samples, tuned: Tuned, fold: Fold) -> tuple[Evaluation, Sigmoids]:
    """Rows are held out by a weight of zero, since selecting the others would copy them."""
    X, y, (train, test) = samples.X, samples.y, fold
    tuned.fit(X, y, np.isin(np.arange(len(y)), train).astype(float))
    test = test[stratified_sample(y[test], tuning.mapped_rows(X), tuned.cv.seed)]
    evaluation = evaluate(FrozenEstimator(tuned), X, y, [(train[:1], test)])
    return replace(evaluation, chosen=[tuned.best_params_]), calibrated(tuned, X, y, [(train, test)], [tuned])


def cross_validate(samples: Samples, recipe: Recipe, folds: Iterable[Fold]) -> Evaluation:
    """Nested cross-validation: imputation, scaling and tuning all happen inside each fold."""
    return evaluate(recipe.pipeline(samples), samples.X, samples.y, progress(folds, recipe.method))


def outer_folds(samples: Samples, recipe: Recipe, n_folds: int, repeats: int) -> list[Fold]:
    """The folds on which to score, after checking that there is the memory and the data for them."""
    require_room(samples)
    if not (folds := _folds(samples, recipe, n_folds, repeats)):
        needs = (
            "two classes with at least two samples each" if samples.classes else "four samples, in two groups"
        )
        raise InputError(f"Cross-validation needs {needs}.")
    if len(folds) < n_folds * repeats and samples.times is not None:
        samples.note(f"There are only {len(folds)} folds, since blocks of time cannot be drawn again.")
    elif len(folds) < n_folds * repeats:
        who = "The rarest class fills" if samples.classes else "The samples fill"
        samples.note(f"{who} only {len(folds) // repeats} folds.")
    return folds


def _folds(samples: Samples, recipe: Recipe, n_folds: int, repeats: int) -> list[Fold]:
    splitter = recipe.splitter(samples)
    folds = splitter.folds(samples.y, n_folds, repeats)
    if samples.task == "regress":
        return folds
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
    remedy = remedy if samples.task == "classify" else "Train on a sample of the rows."
    require_memory(COPIES * size, f"Training on {X.shape[0]:,} x {X.shape[1]:,} values", remedy)


def summarise(evaluation: Evaluation) -> dict[str, Any]:
    """Plain numbers: each metric's mean, std, min and max over the folds, with None where undefined."""
    summary = evaluation.summary()
    metrics = summary.astype(object).where(summary.notna(), None).to_dict("index")
    if "rmse" in metrics:  # On the same rows, and averaged over the folds in the same way.
        targets, folds = evaluation.predictions["label"], evaluation.predictions["fold"]
        squares = ((targets - targets.mean()) ** 2).groupby(folds).mean()
        metrics["rmse_of_mean"] = float(np.sqrt(squares).mean())
    each_fold = {"accuracies": "accuracy", "balanced_accuracies": "balanced_accuracy", "rmses": "rmse"}
    return {
        **metrics,
        "folds": len(evaluation.scores),
        "samples": int(evaluation.predictions["row"].nunique()),
        **{key: evaluation.scores[name].tolist() for key, name in each_fold.items() if name in metrics},
        "converged": bool(evaluation.scores["converged"].all()),
    }


def progress(steps: Iterable[Any], label: str) -> Iterable[Any]:
    """A bar on a terminal, and nothing in a log."""
    return tqdm(steps, desc=label, leave=False, disable=None)
