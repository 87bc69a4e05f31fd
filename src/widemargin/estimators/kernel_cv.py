"""A kernel SVM that chooses C and gamma by cross-validation."""

from collections.abc import Callable
from itertools import compress
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from tqdm import tqdm

from widemargin.arrays import Floats, Matrix, column_moments
from widemargin.estimators.kernel import ADVICE, KernelClassifier
from widemargin.estimators.machines import TrainingSet
from widemargin.estimators.search import Fold, GridSearchMixin, checked_grid
from widemargin.kernels import Kernel
from widemargin.solvers.kernel.chunking import Chunking
from widemargin.solvers.kernel.layout import Layout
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
        data = self._training_set(X, y, sample_weight)
        folds, kernels = self._folds(data, groups), self._kernels(data)
        Cs = (
            self._default_Cs(data, kernels[0])
            if self.Cs is None
            else checked_grid("Cs", self.Cs, finite=False)
        )
        scores, missed = self._search(data, folds, kernels, Cs)
        candidates = [
            {"C": C, **({"gamma": kernel.gamma} if kernel.has_gamma else {})}
            for C in Cs.tolist()
            for kernel in kernels
        ]
        best = self._choose(candidates, scores.reshape(len(candidates), len(folds)))
        self._warn_of_misses(missed, ADVICE)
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

    def _search(
        self, data: TrainingSet, folds: list[Fold], kernels: list[Kernel], Cs: Floats
    ) -> tuple[Floats, int]:
        """The scores (Cs x kernels x folds), and how many fits missed their tolerance."""
        layout, constants = self._folded(data, folds)

        def follow_path(kernel: Kernel) -> tuple[Floats, int]:
            chunking, path = self._chunking(data.X, kernel, layout, team, fits=len(Cs) * len(folds)), []
            for C in Cs.tolist():
                path.append(chunking.solve(C))
                bar.update()
            missed = sum(not each.converged for solution in path for each in solution.certificates)
            return self._path_scores(data, folds, constants, chunking, path), missed

        # Side by side, the kernels keep all threads busy; but each has a matrix of its own.
        all_fit = 8 * len(kernels) * len(layout.order) ** 2 <= self._cache_bytes
        with (
            team_of(self.n_jobs) as team,
            tqdm(total=len(Cs) * len(kernels), desc="candidates", disable=not self.verbose) as bar,
        ):
            scores, missed = zip(*(team if all_fit else Team()).map(follow_path, kernels), strict=True)
        return np.stack(scores, axis=1), sum(missed)

    def _folded(self, data: TrainingSet, folds: list[Fold]) -> tuple[Layout, Floats]:
        """Every fold's machines, and the constant (folds x machines) of each that lacks a class, else NaN."""
        whole = data.machines(self.multiclass)
        machines = [machine.within(train) for train, _ in folds for machine in whole]
        constants = np.array([machine.only_sign for machine in machines], dtype=float)
        if not np.isnan(constants).any():
            raise ValueError("No fold has two classes to train on. Use more samples, or other folds.")
        layout = self._layout(data, list(compress(machines, np.isnan(constants))))
        return layout, constants.reshape(len(folds), -1)

    def _path_scores(
        self,
        data: TrainingSet,
        folds: list[Fold],
        constants: Floats,
        chunking: Chunking,
        path: list[Solution],
    ) -> Floats:
        """The held-out scores (Cs x folds) of one kernel's solutions."""
        solved, scores = np.isnan(constants), np.empty((len(path), len(folds)))
        fold_of = np.tile(np.nonzero(solved)[0], len(path))
        coefficients = sparse.vstack([solution.coefficients for solution in path], format="csr")
        intercepts = np.concatenate([solution.intercepts for solution in path])
        for fold, (_, test) in enumerate(folds):
            own = np.flatnonzero(fold_of == fold)
            sums = chunking.sums_at(test, coefficients[own]) + intercepts[own, None]
            outputs = np.repeat(constants[fold][:, None], len(test), axis=1)
            for c, part in enumerate(np.split(sums, len(path))):
                outputs[solved[fold]] = part
                scores[c, fold] = self._held_out_score(data, test, outputs.T)
        return scores
