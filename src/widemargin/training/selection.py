"""A ranked list of features by the Lq SVM, with how stable it is and how well it predicts."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from widemargin.modelling.evaluation import Evaluation, fit_rows
from widemargin.modelling.folds import Fold
from widemargin.modelling.stability import selection_stability
from widemargin.readers.schema import Samples
from widemargin.solvers.certificate import Certificates
from widemargin.training.fitting import cross_validate, progress
from widemargin.training.recipe import Recipe


@dataclass(frozen=True)
class Selection:
    """`table` has each feature that the fit to all the samples, or to any resample, selected."""

    table: pd.DataFrame
    parameters: dict[str, Any]
    certificate: Certificates
    evaluation: Evaluation
    agreement: float
    resamples: int


def select(samples: Samples, recipe: Recipe, folds: list[Fold], resamples: int = 40) -> Selection:
    """Select on all the samples, on each resample, and inside each fold to score the procedure."""
    X, y = samples.X, samples.y
    recipe = replace(recipe, method="lq", settings={"q": 1.0, **recipe.settings})
    selector = recipe.pipeline(samples)
    estimator = fit_rows(selector, X, y)[-1].estimator_
    parameters = {"c": estimator.c_, "q": estimator.q_}

    draws = recipe.splitter(samples).draws(y, resamples)
    if not recipe.settings.get(
        "n_features"
    ):  # the loss is a sum over samples, so c shrinks with their number
        share = np.mean([len(train) for train, _ in draws]) / len(y)
        selector[-1].settled(parameters | {"c": estimator.c_ * share})
    stability = selection_stability(selector, X, y, progress(draws, "resamples"))

    weights = ["weight"] if len(samples.classes) == 2 else [f"weight {name}" for name in samples.classes]
    table = pd.DataFrame(estimator.coef_.T + 0.0, columns=weights)
    table.insert(0, "feature", samples.schema.feature_names)
    table["frequency"], table["selected"] = stability.frequencies.to_numpy(), estimator.get_support()
    order = np.lexsort((-estimator.feature_importances_, -table["frequency"], ~table["selected"]))
    table = table.iloc[order].query("selected or frequency > 0").reset_index(drop=True)
    table.insert(0, "rank", table.index + 1)
    evaluation = cross_validate(samples, recipe, folds)
    return Selection(table, parameters, estimator.certificate_, evaluation, stability.agreement, len(draws))
