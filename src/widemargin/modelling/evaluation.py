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
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_consistent_length
from sklearn.utils.parallel import Parallel, delayed

from widemargin.arrays import Floats, Indices
from widemargin.modelling.folds import DEFAULT_FOLDS, Fold, Splitter, stratified_folds

METRICS = ("accuracy", "balanced_accuracy", "auc")


@dataclass(frozen=True)
class Evaluation:
    """What cross-validation found. `evaluate` returns one.

    Attributes
    ----------
    scores : DataFrame
        One row a fold: `accuracy`, `balanced_accuracy`, `auc`, `n_test`, the `seconds` spent fitting, and
        whether the fit `converged`. The AUC of more than two classes is the mean of each against the rest.
        It is NaN on a fold that holds one class.
    predictions : DataFrame
        One row a held-out sample: `fold`, `row`, `label` and `prediction`.
    chosen : list of dict
        The `best_params_` of each fold's inner search; empty dicts if there is no search.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from widemargin import LinearSVM, evaluate
    >>> found = evaluate(LinearSVM(), *load_iris(return_X_y=True))
    >>> found.scores["n_test"].tolist()
    [30, 30, 30, 30, 30]
    >>> list(found.predictions)
    ['fold', 'row', 'label', 'prediction']
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    chosen: list[dict[str, Any]]

    def summary(self) -> pd.DataFrame:
        """Summarise each metric over the folds.

        Returns
        -------
        DataFrame
            One row a metric, with its `mean`, `std`, `min` and `max`. Folds share training rows, so `std`
            shows their spread and is no standard error.
        """
        return self.scores[list(METRICS)].agg(["mean", "std", "min", "max"]).T


def evaluate(
    estimator: BaseEstimator,
    X: Any,
    y: ArrayLike,
    folds: Iterable[Fold] | None = None,
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
) -> Evaluation:
    """Fit a copy of any classifier or pipeline on each fold, and score it on the rows held out.

    The scores are those of scikit-learn's `cross_validate`. Unlike it, this keeps groups whole in a search
    inside the estimator, and returns each prediction and each search's choice without keeping the models.

    Parameters
    ----------
    estimator : classifier or Pipeline
        All that learns from the data. With a CV estimator at its end, the evaluation is nested.
    X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
        The features.
    y : array-like of shape (n_samples,)
        The labels.
    folds : iterable of (training rows, held-out rows), optional
        By default `stratified_folds(y, groups)`. Pass the same folds to compare methods, and wrap them in a
        progress bar to show progress.
    groups : array-like of shape (n_samples,), optional
        Rows with the same value stay on one side of the default folds, and of every inner search's folds.
    n_jobs : int, optional
        How many folds to fit at once, as in scikit-learn. By default one: widemargin's estimators already
        use every core.

    Returns
    -------
    Evaluation
        The scores, predictions and chosen parameters of each fold.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from widemargin import LinearSVMCV, evaluate
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> found = evaluate(make_pipeline(StandardScaler(), LinearSVMCV(Cs=[0.01, 1])), X, y)
    >>> print(f"{found.summary().loc['auc', 'mean']:.1f}")
    1.0
    """
    check_consistent_length(X, y, groups)
    labels = np.asarray(y)
    results = Parallel(n_jobs)(
        delayed(_evaluate_fold)(estimator, X, labels, groups, number, fold)
        for number, fold in enumerate(stratified_folds(y, groups) if folds is None else folds)
    )
    scores, predictions, chosen = zip(*results, strict=True)
    return Evaluation(pd.DataFrame(scores), pd.concat(predictions, ignore_index=True), list(chosen))


def _evaluate_fold(
    estimator: BaseEstimator, X: Any, labels: NDArray[Any], groups: ArrayLike | None, number: int, fold: Fold
) -> tuple[dict[str, Any], pd.DataFrame, dict[str, Any]]:
    train, test = fold
    start = perf_counter()
    model = fit_rows(estimator, X, labels, train, groups)
    seconds = perf_counter() - start
    final, held_out = final_step(model), take_rows(X, test)
    if isinstance(model, Pipeline) and len(model) > 1:
        held_out = model[:-1].transform(held_out)
    truth, predicted = labels[test], final.predict(held_out)
    scores = {
        "accuracy": np.mean(truth == predicted),
        "balanced_accuracy": balanced_accuracy(truth, predicted),
        "auc": _auc(truth, final.classes_, _class_scores(final, held_out)),
        "n_test": len(test),
        "seconds": seconds,
        "converged": final.certificate_.converged if hasattr(final, "certificate_") else True,
    }
    predictions = pd.DataFrame({"fold": number, "row": test, "label": truth, "prediction": predicted})
    return scores, predictions, getattr(final, "best_params_", {})


def balanced_accuracy(truth: NDArray[Any], predicted: NDArray[Any]) -> float:
    """The mean sensitivity of the classes in `truth`. A fold may lack some, of which scikit-learn warns."""
    codes = np.unique(truth, return_inverse=True)[1]
    return float(np.mean(np.bincount(codes, truth == predicted) / np.bincount(codes)))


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
    for name, cv in model.get_params().items():
        if isinstance(cv, Splitter):
            model.set_params(**{name: cv if rows is None else cv.of(rows)})
        elif groups is not None and name.rpartition("__")[2] == "cv":
            n_folds = cv if isinstance(cv, int) else getattr(cv, "n_splits", DEFAULT_FOLDS)
            try:
                model.set_params(**{name: stratified_folds(labels, groups, n_folds)})
            except ValueError as error:
                raise ValueError(f"Too few groups are left in a training fold to tune on. {error}") from None
    return model.fit(X, labels)


def final_step(model: Any) -> Any:
    """The last step of a pipeline, or the estimator itself."""
    return model[-1] if isinstance(model, Pipeline) else model


def take_rows(X: Any, rows: Indices) -> Any:
    """Rows of an array, a sparse matrix or a DataFrame."""
    return _safe_indexing(X.tocsr() if sparse.issparse(X) else X, rows)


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
