"""c and q by cross-validation."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from widemargin.estimators.base import COUNT
from widemargin.estimators.lq.base import ADVICE, LqClassifier, Task, exponent, grid_in_order
from widemargin.estimators.search import GridSearchMixin, checked_grid
from widemargin.solvers.lq.path import Point
from widemargin.solvers.lq.strength import c_grid
from widemargin.threads import team_of


class LqSVMCV(GridSearchMixin, LqClassifier):
    """`LqSVM` with c and q chosen by cross-validation, then refitted to all the data.

    It gives the scores of `GridSearchCV` over `LqSVM`, from one path of solutions for each fold and q.
    `best_score_` is the best of many, and so optimistic; `widemargin.modelling.evaluation` is not.

    Parameters
    ----------
    cs : int or list of float
        The values of c, or how many to take for each q from the data's scale.
    qs : list of float
        The exponents. A tie goes to the earlier q, and then to the larger c. For a selection with exact
        zeros, list none above 1.
    fit_intercept, solver, class_weight, tol, max_iter, n_jobs
        As for `LqSVM`.
    cv : int, splitter, list of folds or None
        By default stratified five-fold.
    scoring : str, callable or None
        By default accuracy.

    Attributes
    ----------
    best_params_ : dict
        The winning `c` and `q`.
    best_score_, best_index_, cv_results_
        As in `GridSearchCV`. The other attributes are those of `LqSVM`.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **LqClassifier._parameter_constraints,
        **GridSearchMixin._search_constraints,
        "cs": [COUNT, "array-like"],
        "qs": ["array-like"],
    }

    def __init__(
        self,
        cs: int | ArrayLike = 12,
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

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Search and refit. `groups` goes to the splitter `cv`."""
        data = self._training_set(X, y, sample_weight)
        whole = self._task(data)
        with team_of(self.n_jobs) as team:
            points, scores, missed = self._points(whole), [], 0
            for train, test in self._folds(data, groups):
                solutions = self._solve(self._task(data, train), points, team)
                scores.append(
                    [self._held_out_score(data, test, each) for each in solutions.scores(data.X[test])]
                )
                missed += solutions.n_unconverged
            best = self._choose([{"c": c, "q": q} for c, q in points], np.transpose(scores))
            solutions = self._fit_at(whole, best["c"], best["q"], team)
        self._warn_of_misses(missed, ADVICE[self.solver])
        self._certify(solutions.certificates[0], ADVICE[self.solver])
        return self

    def _points(self, task: Task) -> list[Point]:
        qs = map(exponent, grid_in_order("qs", self.qs))
        if isinstance(self.cs, Integral):
            return [(c, q) for q in qs for c in c_grid(task.regression, q, int(self.cs)).tolist()]
        cs = checked_grid("cs", self.cs)[::-1].tolist()
        return [(c, q) for q in qs for c in cs]
