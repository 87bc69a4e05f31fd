"""Support vector regression that chooses C, gamma and epsilon by cross-validation."""

from collections.abc import Callable, Iterator
from functools import partial
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.model_selection import GroupKFold, check_cv
from sklearn.utils import check_consistent_length

from widemargin.arrays import Floats, Indices, Matrix, column_moments
from widemargin.estimators.dual import ADVICE
from widemargin.estimators.kernel_search import KernelSearch, spread
from widemargin.estimators.parameters import Constraints
from widemargin.estimators.search import DEFAULT_FOLDS, GRID, Fold, checked_grid, is_count
from widemargin.formulations import regression
from widemargin.formulations.regression import Tubes
from widemargin.svm.regression import SVR, BaseSVR

# The default grids span these multiples of the targets' standard deviation.
C_RANGE, N_CS = (0.1, 100.0), 4
EPSILON_RANGE, N_EPSILONS = (0.02, 0.5), 3


class SVRCV(KernelSearch, BaseSVR):
    """`SVR` with C, gamma and epsilon chosen by cross-validation, then trained on all the data.

    For each gamma, all folds share one set of kernel rows, and each C and epsilon starts from the solution at
    a neighbour. The default grids and `tol` follow the targets' standard deviation, so y needs no scaling.

    Parameters
    ----------
    Cs : int or array-like, optional
        The values to try, or how many to spread from 0.1 to 100 times the targets' standard deviation over
        the kernel's typical value: by default four. Of equal scores, the smallest C wins.
    gammas : int or array-like, optional
        As in `KernelSVMCV`.
    epsilons : int or array-like, optional
        The values to try, or how many to spread from 0.02 to 0.5 standard deviations: by default three.
    kernel, degree, coef0
        As in `SVR`.
    cv : int, splitter or list of (train, test) rows, optional
        By default five folds of consecutive rows, as in `GridSearchCV`, or fewer if there are too few rows.
    scoring : str or callable, optional
        A scikit-learn scorer, by default R^2. It sees the held-out predictions, but not the features.
    tol : float, default=1e-3
        The largest violation of the optimality conditions to accept, in standard deviations of the targets.
    cache_size, max_iter, n_jobs, verbose
        As in `KernelSVM`.

    Attributes
    ----------
    best_params_ : dict
        `C`, `epsilon`, and `gamma` if the kernel has one.
    tol_ : float
        The tolerance in the targets' units.
    best_estimator_, best_score_, best_index_, cv_results_
        As in scikit-learn's `GridSearchCV`. The other attributes are those of `SVR`.

    References
    ----------
    A. J. Smola and B. Schölkopf, "A tutorial on support vector regression", Statistics and Computing 14,
    2004.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-3, 3, (100, 1))
    >>> search = SVRCV(Cs=[0.1, 10], gammas=[1], epsilons=[0.01, 0.5]).fit(X, np.sin(X[:, 0]))
    >>> search.best_params_, round(search.best_score_, 2)
    ({'C': 10.0, 'epsilon': 0.01, 'gamma': 1.0}, 1.0)
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **BaseSVR._parameter_constraints,
        **KernelSearch._grid_constraints,
        "epsilons": GRID,
    }
    _stored_attributes: ClassVar[tuple[str, ...]] = ("tol_",)
    _searched = SVR

    def __init__(
        self,
        Cs: int | ArrayLike | None = None,
        gammas: int | ArrayLike | None = None,
        epsilons: int | ArrayLike | None = None,
        *,
        kernel: str | Callable[[Any, Any], Matrix] = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        cv: Any = None,
        scoring: Any = None,
        tol: float = 1e-3,
        cache_size: float | str = "auto",
        max_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.Cs = Cs
        self.gammas = gammas
        self.epsilons = epsilons
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.cv = cv
        self.scoring = scoring
        self.tol = tol
        self.cache_size = cache_size
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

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
            The targets.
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
            matrix, targets, weights = self._training_data(X, y, sample_weight)
            self._search(matrix, targets, weights, self._folds(matrix, targets, weights, groups))
        return self

    def _folds(self, X: Matrix, y: Floats, weights: Floats, groups: ArrayLike | None) -> list[Fold]:
        """Return the folds that `GridSearchCV` would take, except those with nothing to train or score."""
        check_consistent_length(y, groups)
        cv, rows = self.cv, np.arange(len(y))
        if cv is None:  # R^2 needs two held-out rows.
            cv = min(max(len(y) // 2 if groups is None else len(np.unique(groups)), 2), DEFAULT_FOLDS)
        if groups is not None and isinstance(cv, Integral):
            cv = GroupKFold(cv)
        folds = [(rows[train], rows[test]) for train, test in check_cv(cv).split(X, y, groups)]
        if not (folds := [fold for fold in folds if all(weights[part].any() for part in fold)]):
            raise ValueError(
                "No fold has rows both to train on and to score. Use more samples, or other folds."
            )
        return folds

    def _search(self, X: Matrix, y: Floats, weights: Floats, folds: list[Fold]) -> None:
        kernels, tests = self._kernels(X, weights), [test for _, test in folds]
        deviation = float(column_moments(y[:, None], weights)[1][0] ** 0.5) or 1.0
        Cs, epsilons = self._grids(deviation, self._typical_value(X, weights, kernels[0]))
        self.tol_ = self.tol * deviation
        tubes = Tubes.of(y, [weights * np.bincount(train, minlength=len(y)) for train, _ in folds])
        # The path turns back at each C, so that every point is next to the one before.
        path = [(C, epsilon) for turn, C in enumerate(Cs) for epsilon in epsilons[:: 1 if turn % 2 else -1]]

        def scores(outputs: Iterator[Floats]) -> dict[tuple[float, float], Floats]:
            by_fold = [
                self._scores(each[:, 0], test, y, weights) for test, each in zip(tests, outputs, strict=True)
            ]
            return dict(zip(path, np.transpose(by_fold), strict=True))

        steps = [partial(regression.train, tubes, *point) for point in path]
        by_kernel, missed = self._along_path(
            X, kernels, steps, self.tol_, tests, np.arange(len(tests)), scores
        )
        candidates = [
            {"C": C, "epsilon": epsilon, **({"gamma": kernel.gamma} if kernel.has_gamma else {})}
            for C, epsilon in sorted(path)
            for kernel in kernels
        ]
        best = self._choose(
            candidates, np.array([each[point] for point in sorted(path) for each in by_kernel])
        )
        self._warn_of_misses(missed, ADVICE)
        kernel = kernels[self.best_index_ % len(kernels)]
        train = partial(regression.train, Tubes.of(y, [weights]), best["C"], best["epsilon"])
        self._keep(X, kernel, self._solved(X, kernel, train))

    def _grids(self, deviation: float, typical: float) -> tuple[list[float], list[float]]:
        if is_count(self.Cs):
            Cs = spread(C_RANGE, self.Cs or N_CS) * deviation / typical
        else:
            Cs = checked_grid("Cs", self.Cs, finite=False)
        if is_count(self.epsilons):
            return Cs.tolist(), (spread(EPSILON_RANGE, self.epsilons or N_EPSILONS) * deviation).tolist()
        return Cs.tolist(), checked_grid("epsilons", self.epsilons, with_zero=True).tolist()

    def _scores(self, predictions: Floats, rows: Indices, y: Floats, weights: Floats) -> Floats:
        """Score each candidate's predictions (candidates x rows) of one fold."""
        if self.scoring in (None, "r2"):  # One call serves all candidates, as a call can outlast a warm fit.
            truth = np.broadcast_to(y[rows], predictions.shape).T
            scores = r2_score(truth, predictions.T, sample_weight=weights[rows], multioutput="raw_values")
            return np.broadcast_to(scores, len(predictions))
        own = None if (weights == 1).all() else weights[rows]
        return np.array([self._scored(_Answers(each), rows, y, own) for each in predictions])

    @property
    def _tolerance(self) -> float:
        return self.tol_

    def _best_parameters(self) -> dict[str, Any]:
        return self.best_params_ | {"tol": self.tol_}


class _Answers(RegressorMixin, BaseEstimator):
    """Shows a scorer predictions that are already computed."""

    def __init__(self, predictions: Floats) -> None:
        self.predictions = predictions

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self.predictions
