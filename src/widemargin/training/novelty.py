"""Novelty detection: a boundary around the usual rows, and how often it takes a usual row for a novel one."""

from typing import Any

import numpy as np

from widemargin.arrays import Matrix
from widemargin.errors import InputError
from widemargin.modelling.folds import DEFAULT_FOLDS
from widemargin.modelling.model import Model
from widemargin.modelling.ranges import Ranges
from widemargin.modelling.scaling import Scaler
from widemargin.readers.schema import Samples
from widemargin.training.fitting import note_sample, progress, require_room
from widemargin.training.methods import DETECTORS, build
from widemargin.training.recipe import Recipe
from widemargin.training.tuned import MOST_NESTED, affordable

CLASSES = ["novel", "usual"]  # The score is above 0 for the later one, as with any two classes.


def train(samples: Samples, recipe: Recipe) -> Model:
    """The one-class SVM of all the samples. Nothing is tuned, since no novel row shows what is better."""
    require_room(samples)
    X, y, settings = samples.X, samples.y, recipe.checked(samples)[1]
    if len(y) < 2:
        raise InputError("Novelty detection needs two rows or more.")
    folds = recipe.splitter(samples).folds(y.astype(float), DEFAULT_FOLDS)
    alarms, count = list[float](), 0
    for training, test in progress(folds[: 1 if len(y) > MOST_NESTED else None], "held-out folds"):
        scaler, estimator = _fitted(X[training], recipe, settings)
        alarms.append(float(np.mean(estimator.function_(X[test], transform=scaler.transform) <= 0)))
        count += len(test)
    scaler, estimator = _fitted(X, recipe, settings)
    note_sample(samples, estimator.shape_fit_[0])
    spread = float(np.std(alarms, ddof=1)) if len(alarms) > 1 else None
    held_out = alarms and {
        "false_alarms": {
            "mean": float(np.mean(alarms)),
            "std": spread,
            "min": min(alarms),
            "max": max(alarms),
        },
        "folds": len(alarms),
        "samples": count,
    }
    parameters = {"nu": estimator.nu, **settings}
    parameters |= {"gamma": estimator.kernel_.gamma} if estimator.kernel_.has_gamma else {}
    about = {"method": "kernel", "parameters": parameters, "held_out": held_out or None}
    return Model(estimator, CLASSES, samples.schema, scaler, about, Ranges.of(X, samples.schema))


def _fitted(X: Matrix, recipe: Recipe, settings: dict[str, Any]) -> tuple[Scaler, Any]:
    learnt = Scaler(recipe.scale).fit(X)
    # Far values are what is being looked for, so none is clipped.
    scaler = Scaler.of(learnt.fill_, learnt.offset_, learnt.scale_)
    X, estimator = scaler.transform(X), build(DETECTORS["kernel"].estimator, settings)
    if recipe.method == "auto":
        X, _ = affordable(estimator, X, np.zeros(X.shape[0], int), recipe.seed)
    return scaler, estimator.fit(X)
