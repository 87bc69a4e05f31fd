"""c and q by cross-validation."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from widemargin.estimators.lq.base import ADVICE, LqClassifier, Task, exponent, grid_in_order
from widemargin.estimators.lq.svm import LqSVM
from widemargin.estimators.machines import TrainingSet
from widemargin.estimators.parameters import Constraints
from widemargin.estimators.search import GRID, GridSearchMixin, Split, checked_grid, is_count
from widemargin.solvers.lq.path import Point
from widemargin.solvers.lq.strength import c_grid
from widemargin.threads import team_of

N_CS = 12


class LqSVMCV(GridSearchMixin, LqClassifier):
    """`LqSVM` with c and q chosen by cross-validation, then refitted to all the data.

    It gives the scores of `GridSearchCV` over `LqSVM`, from one path of solutions for each fold and q.
    `best_score_` is the best of many, and so optimistic; `widemargin.evaluate` is not.

    Parameters
    ----------
    cs : int or array-like, default=12
        The values of c, or how many to take for each q from the data's scale.
    qs : array-like, default=(1.0, 0.5, 2.0)
        The exponents. A tie goes to the earlier q, and then to the larger c. For a selection with exact
        zeros, list none above 1.
    fit_intercept, solver
        As in `LqSVM`.
    cv : int, splitter or list of (train, test) rows, optional
        By default five stratified folds, or as many as the smallest class can fill.
    scoring : str or callable, optional
        A scikit-learn scorer that needs no probabilities, by default accuracy.
    class_weight, tol, max_iter, n_jobs
        As in `LqSVM`.

    Attributes
    ----------
    best_params_ : dict
        The winning `c` and `q`.
    best_score_, best_index_, best_estimator_, cv_results_
        As in `GridSearchCV`. The other attributes are those of `LqSVM`.

    References
    ----------
    Liu, Li, Liu, Fu and Luo, on the q-norm least-squares SVM, Control Theory & Applications 31(3), 2014.
    doi:10.7641/CTA.2014.30690

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(80, 200))
    >>> search = LqSVMCV(qs=[1.0]).fit(X, X[:, 7] > 0)
    >>> int(search.feature_importances_.argmax())
    7
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **LqClassifier._parameter_constraints,
        **GridSearchMixin._search_constraints,
        "cs": GRID,
        "qs": ["array-like"],
    }
    _searched = LqSVM

    def __init__(
        self,
        cs: int | ArrayLike = N_CS,
        qs: ArrayLike = (1.0, 0.5, 2.0),
        fit_intercept: bool = True,
        solver: str = "auto",
        *,
        cv: Any = None,
        scoring: Any = None,
        class_weight: dict[Any, float] | str | None = None,
        tol: float | None = None,
        max_iter: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.cs = cs
        self.qs = qs
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.cv = cv
        self.scoring = scoring
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def _search(self, data: TrainingSet, splits: list[Split]) -> None:
        whole = self._task(data)
        with team_of(self.n_jobs) as team:
            points, scores, missed = self._points(whole), [], 0
            for split in splits:
                solutions = self._solve(self._task(split.train), points, team)
                scores.append(
                    [self._held_out_score(split, each) for each in solutions.scores(data.X[split.test])]
                )
                missed += solutions.n_unconverged
            best = self._choose([{"c": c, "q": q} for c, q in points], np.transpose(scores))
            self._warn_of_misses(missed, ADVICE[self.solver])
            self._fit_at(whole, best["c"], best["q"], team)

    def _points(self, task: Task) -> list[Point]:
        qs = map(exponent, grid_in_order("qs", self.qs))
        if is_count(self.cs):
            return [(c, q) for q in qs for c in c_grid(task.regression, q, int(self.cs or N_CS)).tolist()]
        cs = checked_grid("cs", self.cs)[::-1].tolist()
        return [(c, q) for q in qs for c in cs]
