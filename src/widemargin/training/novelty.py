"""Novelty detection: a boundary around the usual rows, and how often it takes a usual row for a novel one."""

from typing import Any

import numpy as np

from widemargin.arrays import Matrix
from widemargin.errors import InputError
from widemargin.kernels import resolve_gamma
from widemargin.modelling.folds import Fold
from widemargin.modelling.model import Model
from widemargin.modelling.ranges import Ranges
from widemargin.modelling.scaling import Scaler
from widemargin.readers.schema import Samples
from widemargin.training.fitting import note_sample, progress, require_room
from widemargin.training.methods import DETECTORS, build
from widemargin.training.recipe import Recipe
from widemargin.training.tuned import MOST_NESTED, affordable

CLASSES = ["novel", "usual"]  # The score is above 0 for the later one, as with any two classes.
# With few rows for the features, a narrow kernel wraps each training row, and takes many new ones for novel.
# So gamma="scale" is divided by each of these in turn, until the false alarms are at most so many times nu.
WIDENINGS, MOST_ALARMS = (1, 2, 4, 8, 16), 2


def train(samples: Samples, recipe: Recipe) -> Model:
    """The one-class SVM of all the samples, with the narrowest kernel that gives few false alarms."""
    require_room(samples)
    X, y, settings = samples.X, samples.y, recipe.checked(samples)[1]
    if len(y) < 2:
        raise InputError("Novelty detection needs two rows or more.")
    folds = recipe.splitter(samples).folds(y.astype(float))[: 1 if len(y) > MOST_NESTED else None]
    nu = build(DETECTORS["kernel"].estimator, settings).nu
    is_open = "gamma" not in settings and settings.get("kernel", "rbf") == "rbf"
    for widening in WIDENINGS if is_open else (1,):
        held_out = _held_out(X, folds, recipe, settings, widening)
        if not held_out or held_out["false_alarms"]["mean"] <= MOST_ALARMS * nu:
            break
    scaler, estimator = _fitted(X, recipe, settings, widening)
    note_sample(samples, estimator.shape_fit_[0])
    parameters = {"nu": nu, **settings}
    parameters |= {"gamma": estimator.kernel_.gamma} if estimator.kernel_.has_gamma else {}
    about = {"method": "kernel", "parameters": parameters, "held_out": held_out}
    return Model(estimator, CLASSES, samples.schema, scaler, about, Ranges.of(X, samples.schema))


def _held_out(
    X: Matrix, folds: list[Fold], recipe: Recipe, settings: dict[str, Any], widening: int
) -> dict[str, Any] | None:
    """The share of each fold's held-out rows that are called novel, summarised as any other score is."""
    if not folds:
        return None
    alarms = []
    for training, test in progress(folds, "held-out folds"):
        scaler, estimator = _fitted(X[training], recipe, settings, widening)
        alarms.append(float(np.mean(estimator.function_(X[test], transform=scaler.transform) <= 0)))
    spread = float(np.std(alarms, ddof=1)) if len(alarms) > 1 else None
    return {
        "false_alarms": {
            "mean": float(np.mean(alarms)),
            "std": spread,
            "min": min(alarms),
            "max": max(alarms),
        },
        "folds": len(folds),
        "samples": sum(len(test) for _, test in folds),
    }


def _fitted(X: Matrix, recipe: Recipe, settings: dict[str, Any], widening: int) -> tuple[Scaler, Any]:
    learnt = Scaler(recipe.scale).fit(X)
    # Far values are what is being looked for, so none is clipped.
    scaler = Scaler.of(learnt.fill_, learnt.offset_, learnt.scale_)
    X, estimator = scaler.transform(X), build(DETECTORS["kernel"].estimator, settings)
    if widening > 1:
        estimator.set_params(gamma=resolve_gamma("scale", "rbf", X) / widening)
    if recipe.method == "auto":
        X, _ = affordable(estimator, X, np.zeros(X.shape[0], int), recipe.seed)
    return scaler, estimator.fit(X)
