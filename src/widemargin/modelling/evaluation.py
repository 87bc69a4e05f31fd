"""Cross-validation in which nothing is learnt from the rows that are scored.

Everything that learns belongs in the estimator that is passed in. A pipeline's imputation, scaling and
selection are then fitted inside each fold, and a CV estimator at its end makes the evaluation nested.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_consistent_length

from widemargin.arrays import Floats, Indices
from widemargin.estimators.search import DEFAULT_FOLDS, Fold

METRICS = ("accuracy", "balanced_accuracy", "auc")


@dataclass(frozen=True)
class Evaluation:
    """What cross-validation found.

    Attributes
    ----------
    scores : DataFrame
        One row a fold: the `METRICS`, `n_test`, the `seconds` spent fitting, and whether the fit `converged`.
        The AUC of more than two classes is the mean of each against the rest. It is NaN on a fold that holds
        one class.
    predictions : DataFrame
        One row a held-out sample: `fold`, `row`, `label` and `prediction`.
    chosen : list of dict
        The `best_params_` of each fold's inner search; empty dicts if there is no search.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    chosen: list[dict[str, Any]]

    def summary(self) -> pd.DataFrame:
        """One row a metric: its `mean`, `std`, `min` and `max` over the folds.

        Folds share training rows, so `std` shows their spread and is no standard error.
        """
        return self.scores[list(METRICS)].agg(["mean", "std", "min", "max"]).T


def stratified_folds(
    y: ArrayLike,
    groups: ArrayLike | None = None,
    n_folds: int = DEFAULT_FOLDS,
    repeats: int = 1,
    seed: int = 0,
) -> list[Fold]:
    """Shuffled (training rows, held-out rows) that keep the classes' shares and never divide a group.

    There are fewer than `n_folds` a repeat if the rarest class has fewer samples (or groups) than that.
    """
    if n_folds < 2 or repeats < 1:
        raise ValueError(f"Cross-validation needs 2 folds and 1 repeat or more; got {n_folds} and {repeats}.")
    check_consistent_length(y, groups)
    labels = np.asarray(y)
    units = np.arange(len(labels)) if groups is None else pd.factorize(np.asarray(groups))[0]
    if (units < 0).any():
        raise ValueError(f"Sample {np.argmax(units < 0) + 1} has no group.")
    counts = pd.Series(units).groupby(labels).nunique()
    if counts.min() < 2:
        unit = "sample" if groups is None else "group"
        raise ValueError(
            f"Class {str(counts.idxmin())!r} has only one {unit}, so it cannot be both learnt and tested."
        )
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    splitter = kind(min(n_folds, counts.min()), shuffle=True, random_state=np.random.RandomState(seed))
    return [
        (train, test)
        for _ in range(repeats)
        for train, test in splitter.split(labels, labels, None if groups is None else units)
        if len(test)
    ]


def fit_rows(
    estimator: BaseEstimator,
    X: Any,
    y: ArrayLike,
    rows: Indices | None = None,
    groups: ArrayLike | None = None,
) -> Any:
    """A copy of `estimator` fitted to `rows` (all, if None). A search inside it keeps each group whole."""
    model, labels = clone(estimator), np.asarray(y)
    if rows is not None:
        X, labels = take_rows(X, rows), labels[rows]
        groups = None if groups is None else np.asarray(groups)[rows]
    if groups is not None:
        for name, cv in model.get_params().items():
            if name.rpartition("__")[2] == "cv":
                n_folds = cv if isinstance(cv, int) else getattr(cv, "n_splits", DEFAULT_FOLDS)
                model.set_params(**{name: _inner_folds(labels, groups, n_folds)})
    return model.fit(X, labels)


def evaluate(
    estimator: BaseEstimator,
    X: Any,
    y: ArrayLike,
    folds: Iterable[Fold] | None = None,
    groups: ArrayLike | None = None,
) -> Evaluation:
    """Fit a copy of any classifier or pipeline on each fold, and score it on the rows held out.

    `folds` defaults to `stratified_folds(y, groups)`. Pass the same folds to compare methods, and wrap them
    in a progress bar to show progress.
    """
    check_consistent_length(X, y, groups)
    labels = np.asarray(y)
    scores, predictions, chosen = [], [], []
    for number, (train, test) in enumerate(stratified_folds(y, groups) if folds is None else folds):
        start = perf_counter()
        model = fit_rows(estimator, X, labels, train, groups)
        seconds = perf_counter() - start
        final, held_out = final_step(model), take_rows(X, test)
        if isinstance(model, Pipeline) and len(model) > 1:
            held_out = model[:-1].transform(held_out)
        truth, predicted = labels[test], final.predict(held_out)
        is_right = pd.Series(truth == predicted)
        scores.append(
            {
                "accuracy": is_right.mean(),
                "balanced_accuracy": is_right.groupby(truth).mean().mean(),
                "auc": _auc(truth, final.classes_, _class_scores(final, held_out)),
                "n_test": len(test),
                "seconds": seconds,
                "converged": final.certificate_.converged if hasattr(final, "certificate_") else True,
            }
        )
        predictions.append(
            pd.DataFrame({"fold": number, "row": test, "label": truth, "prediction": predicted})
        )
        chosen.append(getattr(final, "best_params_", {}))
    return Evaluation(pd.DataFrame(scores), pd.concat(predictions, ignore_index=True), chosen)


def final_step(model: Any) -> Any:
    """The last step of a pipeline, or the estimator itself."""
    return model[-1] if isinstance(model, Pipeline) else model


def take_rows(X: Any, rows: Indices) -> Any:
    """Rows of an array, a sparse matrix or a DataFrame."""
    return _safe_indexing(X.tocsr() if sparse.issparse(X) else X, rows)


def _inner_folds(labels: NDArray[Any], groups: ArrayLike, n_folds: int) -> list[Fold]:
    try:
        return stratified_folds(labels, groups, n_folds)
    except ValueError as error:
        raise ValueError(f"Too few groups are left in a training fold to tune on. {error}") from None


def _class_scores(model: Any, X: Any) -> Floats:
    """One column for each of the model's classes."""
    if not hasattr(model, "decision_function"):
        return model.predict_proba(X)
    scores = model.decision_function(X)
    return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores


def _auc(truth: NDArray[Any], classes: NDArray[Any], scores: Floats) -> float:
    areas = [
        roc_auc_score(truth == label, column)
        for label, column in zip(classes, scores.T, strict=True)
        if 0 < np.sum(truth == label) < len(truth)
    ]
    return float(np.mean(areas)) if areas else np.nan
