"""From samples to a model, and to an honest estimate of how well it will do."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from tqdm import tqdm

from widemargin.errors import InputError
from widemargin.modelling.evaluation import DEFAULT_FOLDS, Evaluation, Fold, evaluate, fit_rows
from widemargin.modelling.model import Model
from widemargin.readers.options import require_memory, some
from widemargin.readers.schema import Samples
from widemargin.training import methods

MOST_NESTED = 2_000  # rows; with more, one held-out fifth is large enough to score on
COPIES = 4  # of the data, at the peak: a fold, its scaled form, and the solver's own


@dataclass(frozen=True)
class Recipe:
    """How to train: the command line's --method, --set, --no-scale and --seed."""

    method: str = "auto"
    settings: Mapping[str, Any] = field(default_factory=dict)
    scale: bool = True
    seed: int = 0

    def resolved(self, samples: Samples) -> "Recipe":
        """With the method chosen, its settings checked, and class weights keyed by the classes' codes."""
        settings = dict(self.settings)
        if isinstance(weights := settings.get("class_weight"), dict):
            if unknown := weights.keys() - set(samples.classes):
                raise InputError(
                    f"class_weight names {some(unknown)}, and the classes are {some(samples.classes)}."
                )
            if not all(isinstance(weight, int | float) and weight > 0 for weight in weights.values()):
                raise InputError("Each class_weight must be a number above zero.")
            settings["class_weight"] = {
                code: weights.get(name, 1) for code, name in enumerate(samples.classes)
            }
        return replace(
            self, method=methods.choose_method(self.method, settings, samples.X), settings=settings
        )

    def pipeline(self, verbose: bool = False) -> Pipeline:
        return methods.pipeline(self.method, self.settings, self.scale, self.seed, verbose)


def train(samples: Samples, recipe: Recipe, verbose: bool = False) -> tuple[Model, Evaluation | None]:
    """The model of all the samples, and its held-out scores unless there are too few samples for any."""
    given, recipe = recipe.settings, recipe.resolved(samples)
    X, y, is_large = samples.X, samples.y, len(samples.y) > MOST_NESTED
    folds = _folds(samples, DEFAULT_FOLDS, 1, recipe.seed)[: 1 if is_large else None]
    if recipe.method == "projected" and isinstance(X, np.memmap) and X.size > methods.MAPPED_SAMPLE:
        samples.notes.append("The array is read from disk in passes, so it is neither scaled nor imputed.")
        scaler, (tuned, evaluation) = None, _train_from_disk(samples, recipe, folds, verbose)
    else:
        require_room(samples)
        pipeline, evaluation = recipe.pipeline(verbose and is_large), None
        if folds:
            evaluation = evaluate(pipeline, X, y, progress(folds, "held-out folds"), samples.groups)
        if evaluation and is_large:  # four fifths of so many rows have settled the parameters
            pipeline[-1].set_params(settings={**recipe.settings, **evaluation.chosen[0]})
        scaler, tuned = fit_rows(pipeline, X, y, groups=samples.groups)
    chosen = {**given, **(evaluation.chosen[0] if evaluation and is_large else {}), **tuned.best_params_}
    about = {"method": recipe.method, "parameters": chosen, "held_out": evaluation and summarise(evaluation)}
    return Model(tuned.estimator_, samples.classes, samples.schema, scaler, about), evaluation


def _train_from_disk(
    samples: Samples, recipe: Recipe, folds: list[Fold], verbose: bool
) -> tuple[methods.Tuned, Evaluation | None]:
    """Rows are held out by a weight of zero, since selecting the others would copy them."""
    X, y, evaluation = samples.X, samples.y, None
    tuned = recipe.pipeline(verbose)[-1]
    for train, test in folds[:1]:
        tuned.fit(X, y, np.isin(np.arange(len(y)), train).astype(float))
        test = test[methods.stratified_sample(y[test], methods.mapped_rows(X), recipe.seed)]
        evaluation = replace(
            evaluate(FrozenEstimator(tuned), X, y, [(train[:1], test)]), chosen=[tuned.best_params_]
        )
        tuned.set_params(settings={**recipe.settings, **tuned.best_params_})
    chosen = getattr(tuned, "best_params_", {})
    tuned.fit(X, y).best_params_ |= chosen
    return tuned, evaluation


def cross_validate(samples: Samples, recipe: Recipe, folds: Iterable[Fold]) -> Evaluation:
    """Nested cross-validation: imputation, scaling and tuning all happen inside each fold."""
    return evaluate(recipe.pipeline(), samples.X, samples.y, progress(folds, recipe.method), samples.groups)


def outer_folds(samples: Samples, n_folds: int, repeats: int, seed: int) -> list[Fold]:
    """The folds on which to score, after checking that there is the memory and the data for them."""
    require_room(samples)
    if not (folds := _folds(samples, n_folds, repeats, seed)):
        raise InputError("Cross-validation needs two classes with at least two samples each.")
    if len(folds) < n_folds * repeats:
        samples.notes.append(f"The rarest class fills only {len(folds) // repeats} folds.")
    return folds


def _folds(samples: Samples, n_folds: int, repeats: int, seed: int) -> list[Fold]:
    units = np.arange(len(samples.y)) if samples.groups is None else samples.groups
    counts = pd.Series(units).groupby(samples.y).nunique()
    if rare := [samples.classes[code] for code in counts.index[counts == 1]]:
        if samples.groups is not None:
            raise InputError(
                f"Class {some(rare)} is in only one group, so it cannot be both learnt and tested."
            )
        samples.notes.append(
            f"These classes have one sample each, so they are learnt but never tested: {some(rare)}."
        )
    return methods.held_out_folds(samples.y, samples.groups, n_folds, repeats, seed)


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
        "converged": bool(evaluation.scores["converged"].all()),
    }


def progress(steps: Iterable[Any], label: str) -> Iterable[Any]:
    """A bar on a terminal, and nothing in a log."""
    return tqdm(steps, desc=label, leave=False, disable=None)
