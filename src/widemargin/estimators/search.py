"""The bookkeeping of a cross-validated grid search: folds, scores and the winner.

Each CV estimator computes the held-out outputs in its own way, sharing what work it can.
"""

import warnings
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import check_scoring, get_scorer_names
from sklearn.model_selection import check_cv
from sklearn.utils._param_validation import StrOptions

from widemargin.arrays import Floats, Indices
from widemargin.estimators.machines import TrainingSet, class_scores, winners

Fold = tuple[Indices, Indices]
DEFAULT_FOLDS = 5


class GridSearchMixin:
    """For a `MarginClassifier` with the parameters `cv` and `scoring`."""

    _search_constraints: ClassVar[dict[str, list[Any]]] = {
        "cv": ["cv_object"],
        "scoring": [StrOptions(set(get_scorer_names())), callable, None],
    }
    cv: Any
    scoring: Any
    classes_: NDArray[Any]
    multiclass: str

    def _folds(self, data: TrainingSet, groups: ArrayLike | None = None) -> list[Fold]:
        """Training and held-out rows, without those of zero weight. `cv=None` is stratified five-fold."""
        cv = self.cv
        if cv is None:
            cv = int(np.clip(np.bincount(data.codes[data.codes >= 0]).min(), 2, DEFAULT_FOLDS))
        splits = check_cv(cv, data.codes, classifier=True).split(data.X, data.codes, groups)
        rows, counted = np.arange(len(data.codes)), data.codes >= 0
        folds = [(rows[train][counted[train]], rows[test][counted[test]]) for train, test in splits]
        return [(train, test) for train, test in folds if len(train) and len(test)]

    def _held_out_score(self, data: TrainingSet, rows: Indices, machine_scores: Floats) -> float:
        """The score of the machines' outputs (rows x machines) on held-out `rows`."""
        decisions = class_scores(machine_scores, data.n_classes, self.multiclass)
        weights = None if data.sample_weight is None else data.sample_weight[rows]
        if self.scoring in (None, "accuracy"):  # scikit-learn's scorer can take longer than a warm fit
            return float(np.average(winners(decisions) == data.codes[rows], weights=weights))
        answers = _Answers(self.classes_, decisions)
        options = {} if weights is None else {"sample_weight": weights}
        scorer = check_scoring(answers, self.scoring)
        return float(scorer(answers, rows[:, None], self.classes_[data.codes[rows]], **options))

    def _choose(self, candidates: Sequence[dict[str, Any]], scores: Floats) -> dict[str, Any]:
        """Record `scores` (candidates x folds) and return the best candidate: the first, in a tie."""
        means = scores.mean(axis=1)
        if np.isnan(means).all():
            raise ValueError(f"scoring={self.scoring!r} is undefined on a fold; use fewer folds.")
        # Rounding keeps the order of a sum from breaking a tie.
        ranks = rankdata(-np.nan_to_num(means.round(12), nan=-np.inf), method="min").astype(np.int32)
        self.cv_results_ = {
            "params": list(candidates),
            **{f"param_{name}": np.array([each[name] for each in candidates]) for name in candidates[0]},
            **{f"split{fold}_test_score": column for fold, column in enumerate(scores.T)},
            "mean_test_score": means,
            "std_test_score": scores.std(axis=1),
            "rank_test_score": ranks,
        }
        self.best_index_ = int(ranks.argmin())
        self.best_score_ = float(means[self.best_index_])
        self.best_params_ = candidates[self.best_index_]
        return self.best_params_

    def _warn_of_misses(self, count: int, advice: str) -> None:
        if count:
            message = f"{count} of the search's fits missed their tolerance. {advice}"
            warnings.warn(message, ConvergenceWarning, stacklevel=3)


class _Answers(ClassifierMixin, BaseEstimator):
    """Shows a scorer decisions that are already computed."""

    def __init__(self, classes: NDArray[Any], decisions: Floats) -> None:
        self.classes_ = self.classes = classes
        self.decisions = decisions

    def fit(self, X: ArrayLike, y: ArrayLike) -> "_Answers":
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        return self.decisions

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self.classes_[winners(self.decisions)]


def checked_grid(name: str, values: ArrayLike, finite: bool = True) -> Floats:
    """A user's grid of positive numbers, ascending and without repeats."""
    try:
        grid = np.unique(np.asarray(values, dtype=np.float64))
    except (TypeError, ValueError):
        grid = np.empty(0)
    if not (len(grid) and (grid > 0).all() and (np.isfinite(grid).all() or not finite)):
        raise ValueError(f"{name} must be a list of positive numbers; got {values!r}.")
    return grid
