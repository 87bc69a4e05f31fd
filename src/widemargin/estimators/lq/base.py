"""What the Lq estimators share: posing the problem, keeping a solution, and selecting features."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from widemargin.arrays import Floats, Matrix, column_moments
from widemargin.decision import LinearFunction
from widemargin.errors import DegenerateModelWarning
from widemargin.estimators.base import CALLER, MarginClassifier
from widemargin.estimators.machines import TrainingSet
from widemargin.estimators.parameters import POSITIVE, Constraints, one_of
from widemargin.estimators.search import checked_grid
from widemargin.solvers.lq.design import Regression, regression
from widemargin.solvers.lq.path import Point, Solutions, solve_grid, solve_grid_by_cg
from widemargin.threads import Team

ADVICE = {
    "auto": "Raise max_iter or tol. If c is tiny for the data's scale, raise it or standardise X.",
    "cg": 'The paper\'s method often stops short; solver="auto" solves the problem.',
}


@dataclass(frozen=True, eq=False)
class Task:
    """The rows to fit, with one row of `signs` for each machine."""

    X: Matrix
    signs: Floats
    weights: Floats
    fit_intercept: bool

    @cached_property
    def regression(self) -> Regression:
        return regression(self.X, self.signs, self.weights, centre=self.fit_intercept)


class LqClassifier(SelectorMixin, MarginClassifier):
    """A linear classifier that is also a feature selector."""

    _parameter_constraints: ClassVar[Constraints] = {
        **MarginClassifier._parameter_constraints,
        "fit_intercept": ["boolean"],
        "solver": [one_of("auto", "cg")],
        "tol": [POSITIVE, None],
    }
    _stored_attributes: ClassVar[tuple[str, ...]] = ("c_", "q_", "feature_importances_", "selected_")
    fit_intercept: bool
    solver: str
    tol: float | None
    max_iter: int | None

    def _task(self, data: TrainingSet) -> Task:
        rows = np.flatnonzero(data.weights)
        positives = np.arange(data.n_classes) if data.n_classes > 2 else np.array([1])
        signs = np.where(data.label_codes[rows] == positives[:, None], 1.0, -1.0)
        is_all = len(rows) == len(data.weights)
        return Task(data.X if is_all else data.X[rows], signs, data.weights[rows], self.fit_intercept)

    def _solve(self, task: Task, points: Sequence[Point], team: Team) -> Solutions:
        if self.solver == "cg":
            problem = (task.X, task.signs, task.weights, task.fit_intercept)
            return solve_grid_by_cg(*problem, points, self.tol, self.max_iter, team)
        return solve_grid(task.regression, points, self.tol, self.max_iter, team)

    def _fit_at(self, task: Task, c: float, q: float, team: Team, most_features: int | None = None) -> None:
        solutions = self._solve(task, [(c, q)], team)
        self.c_, self.q_ = c, q
        function = LinearFunction(
            coef=solutions.columns.widen(solutions.coefs[0]), intercept=solutions.intercepts[0]
        )
        self.feature_importances_ = importances(function.coef, task)
        self.selected_ = _selection(self.feature_importances_, q, most_features)
        if not self.selected_.any():
            message = f"{type(self).__name__} kept no feature at c={c:g}, q={q:g}, so its output is constant."
            varies = column_moments(task.X, task.weights)[1].any()
            advice = 'Lower c, or use c="auto".' if varies else "Every column of X is constant."
            warnings.warn(f"{message} {advice}", DegenerateModelWarning, stacklevel=CALLER)
        self._set_fitted(function, solutions.certificates[0], ADVICE[self.solver], stacklevel=CALLER + 1)

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.selected_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def importances(coef: Floats, task: Task) -> Floats:
    """Each feature's largest weight times its standard deviation."""
    sizes = np.abs(coef).max(axis=0)
    if (is_used := sizes > 0).any():
        sizes[is_used] *= np.sqrt(
            column_moments(task.X if is_used.all() else task.X[:, is_used], task.weights)[1]
        )
    return sizes


def _selection(importances: Floats, q: float, most: int | None) -> NDArray[np.bool_]:
    selected = importances > 0
    if most is not None:
        selected[np.argsort(-importances, kind="stable")[most:]] = False
    elif q > 1 and selected.any():
        selected &= importances >= importances[selected].mean() * (1 - 1e-9)
    return selected


def exponent(q: float) -> float:
    """Round off the noise of arithmetic, which would make 0.1 * 3 + 0.7 something other than the lasso."""
    return float(f"{q:.9g}")


def grid_in_order(name: str, values: ArrayLike) -> list[float]:
    """Return a user's grid, checked, in the user's order."""
    checked_grid(name, values)
    return np.asarray(values, dtype=np.float64).ravel().tolist()
