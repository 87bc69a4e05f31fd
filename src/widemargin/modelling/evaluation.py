"""Cross-validation in which nothing is learnt from the rows that are scored.

Everything that learns belongs in the estimator that is passed in. A pipeline's imputation, scaling and
selection are then fitted inside each fold, and a CV estimator at its end makes the evaluation nested.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, clone, is_regressor
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, check_consistent_length
from sklearn.utils.parallel import Parallel, delayed

from widemargin.arrays import Floats, Indices
from widemargin.modelling.folds import DEFAULT_FOLDS, Fold, Splitter, stratified_folds

METRICS = ("accuracy", "balanced_accuracy", "auc")
REGRESSION_METRICS = ("rmse", "mae", "r2")


@dataclass(frozen=True)
class Evaluation:
    """What cross-validation found. `evaluate` returns one.

    Attributes
    ----------
    scores : DataFrame
        One row a fold: `accuracy`, `balanced_accuracy`, `auc`, `n_test`, the `seconds` spent fitting, and
        whether the fit `converged`. The AUC of more than two classes is the mean of each against the rest.
        It is NaN on a fold that holds one class. A regressor has `rmse`, `mae` and `r2` in place of the
        first three.
    predictions : DataFrame
        One row a held-out sample: `fold`, `row`, `label` and `prediction`. If the classifier gives them,
        `score` and `probability` follow, which are for the later of two classes. More classes have `score
        CLASS` and `probability CLASS` each, with NaN and 0 where a fold did not learn the class.
    chosen : list of dict
        The `best_params_` of each fold's inner search; empty dicts if there is no search.
    models : list
        Each fold's fitted estimator, if they were kept.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from widemargin import LinearSVM, evaluate
    >>> found = evaluate(LinearSVM(), *load_iris(return_X_y=True))
    >>> found.scores["n_test"].tolist()
    [30, 30, 30, 30, 30]
    >>> list(found.predictions)
    ['fold', 'row', 'label', 'prediction', 'score 0', 'score 1', 'score 2']
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    chosen: list[dict[str, Any]]
    models: list[Any] = field(default_factory=list)

    @property
    def metrics(self) -> tuple[str, ...]:
        """The columns of `scores` that say how good the predictions are."""
        return METRICS if METRICS[0] in self.scores else REGRESSION_METRICS

    def summary(self) -> pd.DataFrame:
        """Summarise each metric over the folds.

        Returns
        -------
        DataFrame
            One row a metric, with its `mean`, `std`, `min` and `max`. Folds share training rows, so `std`
            shows their spread and is no standard error.
        """
        return self.scores[list(self.metrics)].agg(["mean", "std", "min", "max"]).T


def evaluate(
    estimator: BaseEstimator,
    X: Any,
    y: ArrayLike,
    folds: Iterable[Fold] | None = None,
    groups: ArrayLike | None = None,
    n_jobs: int | None = None,
    keep_models: bool = False,
) -> Evaluation:
    """Fit a copy of any classifier, regressor or pipeline on each fold, and score it on the rows held out.

    The scores are those of scikit-learn's `cross_validate`. Unlike it, this keeps groups whole in a search
    inside the estimator, and returns each prediction and each search's choice.

    Parameters
    ----------
    estimator : classifier, regressor or Pipeline
        All that learns from the data. With a CV estimator at its end, the evaluation is nested.
    X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
        The features.
    y : array-like of shape (n_samples,)
        The labels.
    folds : iterable of (training rows, held-out rows), optional
        By default `stratified_folds(y, groups)`, or for a regressor five shuffled folds. Pass the same folds
        to compare methods, and wrap them in a progress bar to show progress.
    groups : array-like of shape (n_samples,), optional
        Rows with the same value stay on one side of the default folds, and of every inner search's folds.
    n_jobs : int, optional
        How many folds to fit at once, as in scikit-learn. By default one: widemargin's estimators already
        use every core.
    keep_models : bool, default=False
        Whether to return each fold's fitted estimator too.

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
    if folds is None and not (folds := _usual_folds(estimator, labels, groups, DEFAULT_FOLDS)):
        raise ValueError("There are too few samples, or groups, to hold any out.")
    results = Parallel(n_jobs)(
        delayed(_evaluate_fold)(estimator, X, labels, groups, number, fold, keep_models)
        for number, fold in enumerate(folds)
    )
    scores, parts, chosen, models = zip(*results, strict=True)
    predictions = pd.concat(parts, ignore_index=True)
    predictions = predictions.fillna({name: 0.0 for name in predictions if name.startswith("probability")})
    return Evaluation(pd.DataFrame(scores), predictions, list(chosen), list(models) if keep_models else [])


def _usual_folds(estimator: Any, labels: NDArray[Any], groups: ArrayLike | None, n_folds: int) -> list[Fold]:
    if not is_regressor(estimator):
        return stratified_folds(labels, groups, n_folds)
    return Splitter(None if groups is None else np.asarray(groups)).folds(labels.astype(float), n_folds)


def _evaluate_fold(
    estimator: BaseEstimator,
    X: Any,
    labels: NDArray[Any],
    groups: ArrayLike | None,
    number: int,
    fold: Fold,
    keep_model: bool,
) -> tuple[dict[str, Any], pd.DataFrame, dict[str, Any], Any]:
    train, test = fold
    start = perf_counter()
    model = fit_rows(estimator, X, labels, train, groups)
    seconds = perf_counter() - start
    final, held_out = final_step(model), take_rows(X, test)
    if isinstance(model, Pipeline) and len(model) > 1:
        held_out = model[:-1].transform(held_out)
    truth, predicted = labels[test], final.predict(held_out)
    columns = {"fold": number, "row": test, "label": truth, "prediction": predicted}
    if is_regressor(final):
        scores: dict[str, Any] = regression_errors(truth, predicted)
    else:
        outputs = _outputs(final, held_out)
        scores = {
            "accuracy": np.mean(truth == predicted),
            "balanced_accuracy": balanced_accuracy(truth, predicted),
            "auc": _auc(truth, final.classes_, next(iter(outputs.values()))),
        }
        for kind, values in outputs.items():
            if len(final.classes_) == 2 == len(pd.unique(labels)):
                columns[kind] = values[:, 1]
            else:
                columns |= {
                    f"{kind} {name}": each for name, each in zip(final.classes_, values.T, strict=True)
                }
    scores |= {
        "n_test": len(test),
        "seconds": seconds,
        "converged": final.certificate_.converged if hasattr(final, "certificate_") else True,
    }
    return scores, pd.DataFrame(columns), getattr(final, "best_params_", {}), model if keep_model else None


def regression_errors(truth: Floats, predicted: Floats) -> dict[str, float]:
    """The root mean square error, the mean absolute error, and R squared unless the truth is constant."""
    errors = np.asarray(predicted, np.float64) - truth
    square = np.mean(errors**2)
    explained = 1 - square / np.var(truth) if np.ptp(truth) else np.nan
    return {"rmse": float(np.sqrt(square)), "mae": float(np.abs(errors).mean()), "r2": float(explained)}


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
                model.set_params(**{name: _usual_folds(model, labels, groups, n_folds)})
            except ValueError as error:
                raise ValueError(f"Too few groups are left in a training fold to tune on. {error}") from None
    return model.fit(X, labels)


def final_step(model: Any) -> Any:
    """The last step of a pipeline, or the estimator itself."""
    return model[-1] if isinstance(model, Pipeline) else model


def take_rows(X: Any, rows: Indices) -> Any:
    """Rows of an array, a sparse matrix or a DataFrame."""
    return _safe_indexing(X.tocsr() if sparse.issparse(X) else X, rows)


def _outputs(model: Any, X: Any) -> dict[str, Floats]:
    """A classifier's scores and probabilities, as far as it has them, with a column for each class."""
    outputs = {}
    if hasattr(model, "decision_function"):
        scores = model.decision_function(X)
        outputs["score"] = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    if hasattr(model, "predict_proba"):
        outputs["probability"] = model.predict_proba(X)
    return outputs


def _auc(truth: NDArray[Any], classes: NDArray[Any], scores: Floats) -> float:
    areas = [
        roc_auc_score(truth == label, column)
        for label, column in zip(classes, scores.T, strict=True)
        if 0 < np.sum(truth == label) < len(truth)
    ]
    return float(np.mean(areas)) if areas else np.nan
