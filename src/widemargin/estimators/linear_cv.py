"""A linear SVM that chooses C by cross-validation."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from widemargin.arrays import column_moments
from widemargin.estimators.linear import ADVICE, BaseLinearSVM, LinearSVM
from widemargin.estimators.machines import Split, TrainingSet
from widemargin.estimators.parameters import Constraints
from widemargin.estimators.probabilities import ProbabilityMixin, fitted_sigmoids
from widemargin.estimators.search import GRID, GridSearchMixin, checked_grid, is_count
from widemargin.solvers.linear import Rows

N_CS = 10


class LinearSVMCV(GridSearchMixin, BaseLinearSVM, ProbabilityMixin):
    """`LinearSVM` with C chosen by cross-validation, then fitted to all the data.

    Each fold is solved from the smallest C up, starting from the last solution. No fold copies the data.

    Parameters
    ----------
    Cs : int or array-like, default=10
        The values to try, or how many to spread over a range that suits the features' variances.
        Among equal scores the smallest C wins.
    loss, fit_intercept
        As in `LinearSVM`.
    cv : int, splitter or list of (train, test) rows, optional
        By default five stratified folds, or as many as the smallest class can fill.
    scoring : str or callable, optional
        A scikit-learn scorer that needs no probabilities, by default accuracy.
    class_weight, tol, max_iter, n_jobs, verbose
        As in `LinearSVM`.
    probability : bool, default=False
        Fit `predict_proba` to the best candidate's held-out outputs on the search's own folds.

    Attributes
    ----------
    best_estimator_, best_params_, best_score_, best_index_, cv_results_
        As in `GridSearchCV`. The other attributes are those of `LinearSVM`.

    References
    ----------
    C.-J. Hsieh, K.-W. Chang, C.-J. Lin, S. S. Keerthi and S. Sundararajan, "A dual coordinate descent method
    for large-scale linear SVM", ICML 2008.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(60, centers=[[0, 0], [9, 9]], random_state=0)
    >>> search = LinearSVMCV(Cs=[0.1, 1]).fit(X, y)
    >>> search.best_params_, search.best_score_
    ({'C': 0.1}, 1.0)
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **LinearSVM._parameter_constraints,
        **GridSearchMixin._search_constraints,
        "Cs": GRID,
    }
    _searched = LinearSVM

    def __init__(
        self,
        Cs: int | ArrayLike = N_CS,
        loss: str = "squared_hinge",
        fit_intercept: bool = True,
        *,
        cv: Any = None,
        scoring: Any = None,
        class_weight: dict[Any, float] | str | None = None,
        tol: float = 1e-4,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: int = False,
        probability: bool = False,
    ) -> None:
        self.Cs = Cs
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.cv = cv
        self.scoring = scoring
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.probability = probability

    def _search(self, data: TrainingSet, splits: list[Split]) -> None:
        rows = Rows.of(data.X)
        Cs = self._grid(data, rows)
        outputs, missed = self._held_out(rows, splits, Cs, self.tol)
        scores = [
            [self._held_out_score(split, at_C) for at_C in of_fold]
            for split, of_fold in zip(splits, outputs, strict=True)
        ]
        self._warn_of_misses(missed, ADVICE)
        best = self._choose([{"C": C} for C in Cs], np.transpose(scores))
        self._keep(rows, self._solve(data, rows, best["C"]))
        if self.probability:
            at_best = np.vstack([of_fold[self.best_index_] for of_fold in outputs])
            self.sigmoids_ = fitted_sigmoids(data, splits, at_best, self.multiclass)

    def _grid(self, data: TrainingSet, rows: Rows) -> list[float]:
        if not is_count(self.Cs):
            return checked_grid("Cs", self.Cs, finite=False).tolist()
        # The grid runs from where even the largest features are held back to where a typical one is free.
        _, variances = column_moments(rows.values, data.weights)
        variances = variances[variances > 0] if variances.any() else np.ones(1)
        low, high = (
            0.01 / variances.sum(),
            100 / min(variances.sum(), 10 * len(variances) * np.median(variances)),
        )
        return sorted({float(f"{C:.2g}") for C in np.geomspace(low, high, int(self.Cs or N_CS))})
