"""The bookkeeping of a cross-validated grid search: folds, scores and the winner.

Each CV estimator computes the held-out outputs in its own way, sharing what work it can.
"""

import warnings
from collections.abc import Sequence
from numbers import Integral
from typing import Any, ClassVar, Self, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.model_selection import StratifiedGroupKFold, check_cv
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from widemargin.arrays import Floats, Indices
from widemargin.decision import class_scores, winners
from widemargin.estimators.base import CALLER, MarginClassifier, MarginEstimator
from widemargin.estimators.machines import Split, TrainingSet
from widemargin.estimators.parameters import COUNT, Constraints, accepts_weights, needs_probabilities, one_of

Fold = tuple[Indices, Indices]
DEFAULT_FOLDS = 5
GRID = [COUNT, "array-like", None]


class SearchMixin(MarginEstimator):
    """For an estimator with the parameters `cv` and `scoring`, which ends its search in a fit to all rows."""

    _search_constraints: ClassVar[Constraints] = {
        "cv": ["cv_object"],
        "scoring": [one_of(*get_scorer_names()), callable, None],
    }
    _stored_attributes: ClassVar[tuple[str, ...]] = ("best_params_", "best_score_")
    _searched: ClassVar[type[MarginEstimator]]  # The search chooses this estimator's parameters.
    cv: Any
    scoring: Any

    @property
    def best_estimator_(self) -> Any:
        """The plain estimator with the best parameters. It shares this one's final fit."""
        check_is_fitted(self)
        best = self._searched()
        shared = {name: self._fitted_params[name] for name in best.get_params().keys() & self._fitted_params}
        best.set_params(**shared | self._best_parameters())
        for name, value in vars(self).items():
            if name.endswith("_") and not name.startswith(("best_", "cv_")):
                setattr(best, name, value)
        best._set_fitted(self.function_, self.certificate_, advice=None)
        return best

    def _best_parameters(self) -> dict[str, Any]:
        return self.best_params_

    def _scored(
        self, answers: BaseEstimator, rows: Indices, y: NDArray[Any], weights: Floats | None
    ) -> float:
        """Apply `scoring` to an estimator that knows its answers on these rows, whose `weights` are given."""
        scorer = get_scorer(self.scoring)
        options = {"sample_weight": weights} if weights is not None and accepts_weights(scorer) else {}
        return float(scorer(answers, rows[:, None], y[rows], **options))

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
            warnings.warn(message, ConvergenceWarning, stacklevel=CALLER)


class GridSearchMixin(SearchMixin, MarginClassifier):
    """A classifier's search. `_search` gets the folds, scores the candidates and fits the best."""

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Search, and then train on all the data. If that fails, the estimator is left as it was.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples, without missing values. With a precomputed kernel, their square kernel matrix.
        y : array of shape (n_samples,)
            Labels of any type, in two classes or more.
        sample_weight : array of shape (n_samples,), optional
            Weights for the fits, and for the scores if the scorer takes weights.
        groups : array of shape (n_samples,), optional
            Samples of one group stay on one side of every split. A splitter given as `cv` receives them.

        Returns
        -------
        self
            The fitted estimator.
        """
        with self._replacing_fit():
            data = self._training_set(X, y, sample_weight)
            if needs_probabilities(get_scorer(self.scoring)):
                raise ValueError(
                    f"scoring={self.scoring!r} needs probabilities, which the search's candidates lack. "
                    'Score decisions, as "roc_auc" does, or use GridSearchCV over CalibratedClassifierCV.'
                )
            self._search(data, self._splits(data, groups))
        return self

    def _search(self, data: TrainingSet, splits: list[Split]) -> None:
        raise NotImplementedError

    def _splits(self, data: TrainingSet, groups: ArrayLike | None) -> list[Split]:
        """Return the folds that `GridSearchCV` would take, except those with nothing to train or score."""
        check_consistent_length(data.labels, groups)
        cv = self.cv
        rows, splits = np.arange(len(data.labels)), []
        if cv is None:
            units, codes = rows if groups is None else np.asarray(groups), data.codes
            fewest = min(len(np.unique(units[codes == code])) for code in range(data.n_classes))
            cv = min(max(fewest, 2), DEFAULT_FOLDS)
        if groups is not None and isinstance(cv, Integral):
            cv = StratifiedGroupKFold(cv)
        scored = np.ones(len(rows), bool) if data.given_weights is None else data.given_weights > 0
        for train, test in check_cv(cv, data.labels, classifier=True).split(data.X, data.labels, groups):
            fold = data.within(rows[train])
            if (has_class := fold.has_class).sum() > 1 and scored[test].any():
                splits.append(Split(fold, rows[test], has_class))
        if not splits:
            raise ValueError("No fold has two classes to train on. Use more samples, or other folds.")
        return splits

    def _held_out_score(self, split: Split, outputs: Floats) -> float:
        """Score the machines' outputs (held-out rows x machines)."""
        data, rows, decisions = split.train, split.test, class_scores(outputs, self.multiclass)
        if not split.has_class.all():  # A class that was never seen is never predicted.
            decisions = np.where(split.has_class, decisions, decisions.min() - 1)
        weights = None if data.given_weights is None else data.given_weights[rows]
        if self.scoring in (None, "accuracy"):  # scikit-learn's scorer can take longer than a warm fit.
            return float(np.average(winners(decisions) == data.label_codes[rows], weights=weights))
        return self._scored(_Answers(data.classes, decisions), rows, data.labels, weights)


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


def is_count(grid: Any) -> TypeGuard[int | None]:
    """Tell whether a grid parameter leaves the values to us, by giving only their number or nothing."""
    return grid is None or isinstance(grid, Integral)


def checked_grid(name: str, values: Any, finite: bool = True, with_zero: bool = False) -> Floats:
    """Return a user's grid of positive numbers, ascending and without repeats."""
    try:
        grid = np.unique(np.asarray(values, dtype=np.float64))
    except (TypeError, ValueError):
        grid = np.empty(0)
    if not (
        len(grid) and (grid >= 0 if with_zero else grid > 0).all() and (np.isfinite(grid).all() or not finite)
    ):
        kind = "numbers that are not negative" if with_zero else "positive numbers"
        raise ValueError(f"{name} must be a list of {kind}; got {values!r}.")
    return grid
