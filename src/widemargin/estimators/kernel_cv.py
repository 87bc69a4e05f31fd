"""A kernel SVM that chooses C and gamma by cross-validation."""

import warnings
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from tqdm import tqdm

from widemargin.arrays import Floats, Matrix, column_moments
from widemargin.estimators.kernel import ADVICE, KernelClassifier
from widemargin.estimators.machines import TrainingSet
from widemargin.estimators.search import Fold, GridSearchMixin, checked_grid
from widemargin.kernels import Kernel
from widemargin.solvers.kernel.problem import Solution
from widemargin.threads import Team, team_of

DEFAULT_CS = np.array([0.1, 1.0, 10.0, 100.0, 1000.0])
DEFAULT_GAMMAS = np.array([1 / 16, 1 / 4, 1.0, 4.0])


class KernelSVMCV(GridSearchMixin, KernelClassifier):
    """`KernelSVM` with C and gamma chosen by cross-validation, then trained on all the data.

    For each gamma, all folds share one set of kernel rows, and each C starts from the solution at the last.

    Parameters
    ----------
    Cs : array-like, optional
        By default 0.1, 1, 10, 100 and 1,000, over the kernel's typical value. Of equal scores, the
        smallest C wins, and then the smallest gamma.
    gammas : array-like, optional
        By default 1/16, 1/4, 1 and 4 times a value that suits the data's spread; for a polynomial kernel,
        only `gamma="scale"`. Ignored by kernels that have no gamma.
    cv : int, splitter or list of (train, test) rows, optional
        By default five stratified folds, or as many as the smallest class can fill.
    scoring : str or callable, optional
        A scikit-learn scorer, by default accuracy. It sees the held-out predictions, but not the features.
    kernel, degree, coef0, loss, multiclass, tol, cache_size, class_weight, max_iter, n_jobs, verbose
        As in `KernelSVM`.

    Attributes
    ----------
    best_params_ : dict
        `C`, and `gamma` if the kernel has one.
    best_score_, best_index_, cv_results_
        As in scikit-learn's `GridSearchCV`. The other attributes are those of `KernelSVM`.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **KernelClassifier._parameter_constraints,
        **GridSearchMixin._search_constraints,
        "Cs": ["array-like", None],
        "gammas": ["array-like", None],
    }

    def __init__(
        self,
        Cs: ArrayLike | None = None,
        gammas: ArrayLike | None = None,
        kernel: str | Callable[[Matrix, Matrix], Matrix] = "rbf",
        degree: int = 3,
        coef0: float = 0.0,
        loss: str = "hinge",
        multiclass: str = "ovo",
        cv: Any = None,
        scoring: Any = None,
        tol: float = 1e-3,
        cache_size: float | str = "auto",
        class_weight: dict[Any, float] | str | None = None,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.Cs = Cs
        self.gammas = gammas
        self.kernel = kernel
        self.degree = degree
        self.coef0 = coef0
        self.loss = loss
        self.multiclass = multiclass
        self.cv = cv
        self.scoring = scoring
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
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
        """Search, then train on all of `X`. `groups` go to the splitter `cv`."""
        data = self._kernel_training_set(X, y, sample_weight)
        folds, kernels = self._folds(data, groups), self._kernels(data)
        Cs = (
            self._default_Cs(data, kernels[0])
            if self.Cs is None
            else checked_grid("Cs", self.Cs, finite=False)
        )
        scores, converged = (
            np.empty((len(Cs), len(kernels), len(folds))),
            np.empty((len(Cs), len(kernels)), bool),
        )
        with (
            team_of(self.n_jobs) as team,
            tqdm(total=converged.size, desc="candidates", disable=not self.verbose) as bar,
        ):
            for k, kernel in enumerate(kernels):
                scores[:, k], converged[:, k] = self._score_path(data, kernel, Cs, folds, team, bar)
        candidates = [
            {"C": C, **({"gamma": kernel.gamma} if kernel.has_gamma else {})}
            for C in Cs.tolist()
            for kernel in kernels
        ]
        best = self._choose(candidates, scores.reshape(len(candidates), len(folds)))
        if not converged.all():
            missed = Cs[~converged.all(axis=1)].tolist()
            warnings.warn(
                f"Some folds missed their tolerance, at C in {missed}. {ADVICE}", ConvergenceWarning, 2
            )
        kernel = kernels[self.best_index_ % len(kernels)]
        self._adopt(data, kernel, self._solve(data, kernel, best["C"]))
        return self

    def _kernels(self, data: TrainingSet) -> list[Kernel]:
        plain = self._kernel(data, "scale")
        if not plain.has_gamma or (self.gammas is None and self.kernel == "poly"):
            return [plain]
        if self.gammas is not None:
            return [self._kernel(data, gamma) for gamma in checked_grid("gammas", self.gammas)]
        # Unlike "scale", this ignores the columns' means, as distances do.
        spread = column_moments(data.X, data.sample_weight)[1].sum() or 1.0
        unit = 1 / spread if self.kernel == "rbf" else spread**-0.5
        return [self._kernel(data, gamma) for gamma in unit * DEFAULT_GAMMAS]

    def _default_Cs(self, data: TrainingSet, kernel: Kernel) -> Floats:
        if kernel.name == "linear":
            typical = column_moments(data.X, data.sample_weight)[1].sum()
        else:
            typical = np.average(np.abs(kernel.matrix(data.X).diagonal()), weights=data.sample_weight)
        Cs = DEFAULT_CS / (typical or 1.0)
        if self.loss == "squared_sum":  # its C is multiplied by twice the total slack
            return Cs / data.weights.sum() ** 0.5
        return Cs

    def _score_path(
        self, data: TrainingSet, kernel: Kernel, Cs: Floats, folds: list[Fold], team: Team, bar: tqdm
    ) -> tuple[Floats, list[bool]]:
        """The scores (Cs x folds) of one kernel, and whether each C's fits converged."""
        whole = data.machines(self.multiclass)
        machines = [machine.within(train) for train, _ in folds for machine in whole]
        constants = np.array([machine.only_sign for machine in machines], dtype=float).reshape(len(folds), -1)
        solved = np.isnan(constants)  # the others lack a class in their fold
        fold_of = np.nonzero(solved)[0]
        if not solved.any():
            raise ValueError("No fold has two classes to train on. Use more samples, or other folds.")
        chunking = self._chunking(
            data.X,
            kernel,
            self._layout(data, [machines[m] for m in np.flatnonzero(solved)]),
            team,
            fits=len(Cs) * len(folds),
        )
        path: list[Solution] = []
        for C in Cs:
            path.append(chunking.solve(float(C)))
            bar.update()

        scores = np.empty((len(Cs), len(folds)))
        for fold, (_, test) in enumerate(folds):
            own = np.flatnonzero(fold_of == fold)
            sums = chunking.sums_at(test, sparse.vstack([solution.coefficients[own] for solution in path]))
            outputs = np.tile(constants[fold], (len(test), 1))
            for c, solution in enumerate(path):
                outputs[:, solved[fold]] = (
                    sums[c * len(own) : (c + 1) * len(own)].T + solution.intercepts[own]
                )
                scores[c, fold] = self._held_out_score(data, test, outputs)
        return scores, [all(each.converged for each in solution.certificates) for solution in path]
