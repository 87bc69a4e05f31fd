"""A kernel SVM that chooses C and gamma by cross-validation."""

from collections.abc import Callable
from itertools import compress
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from tqdm import tqdm

from widemargin.arrays import Floats, Matrix, column_moments
from widemargin.estimators.dual import ADVICE
from widemargin.estimators.kernel import KernelClassifier
from widemargin.estimators.machines import TrainingSet
from widemargin.estimators.parameters import Constraints
from widemargin.estimators.search import GRID, GridSearchMixin, Split, checked_grid, is_count
from widemargin.formulations import LOSSES, Examples
from widemargin.kernels import Kernel
from widemargin.solvers.kernel import Workspace
from widemargin.threads import Team, team_of

# The default grids span these multiples of values that suit the data.
C_RANGE, N_CS = (0.1, 1000.0), 5
GAMMA_RANGE, N_GAMMAS = (1 / 16, 4.0), 4


class KernelSVMCV(GridSearchMixin, KernelClassifier):
    """`KernelSVM` with C and gamma chosen by cross-validation, then trained on all the data.

    For each gamma, all folds share one set of kernel rows, and each C starts from the solution at the last.

    Parameters
    ----------
    Cs : int or array-like, optional
        The values to try, or how many to spread from 0.1 to 1,000 over the kernel's typical value: by default
        five. Of equal scores, the smallest C wins, and then the smallest gamma.
    gammas : int or array-like, optional
        The values to try, or how many to spread from 1/16 to 4 times a value that suits the data: by default
        four, or for a polynomial kernel only `gamma="scale"`. Kernels that have no gamma ignore it.
    kernel, degree, coef0, loss, multiclass
        As in `KernelSVM`.
    cv : int, splitter or list of (train, test) rows, optional
        By default five stratified folds, or as many as the smallest class can fill.
    scoring : str or callable, optional
        A scikit-learn scorer that needs no probabilities, by default accuracy. It sees the held-out
        predictions, but not the features.
    tol, cache_size, class_weight, max_iter, n_jobs, verbose
        As in `KernelSVM`.

    Attributes
    ----------
    best_params_ : dict
        `C`, and `gamma` if the kernel has one.
    best_score_, best_index_, cv_results_
        As in scikit-learn's `GridSearchCV`. The other attributes are those of `KernelSVM`.

    References
    ----------
    C. Cortes and V. Vapnik, "Support-vector networks", Machine Learning 20, 1995.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> X, y = make_circles(200, noise=0.05, factor=0.5, random_state=0)
    >>> search = KernelSVMCV(Cs=[1, 10], gammas=[0.001, 1]).fit(X, y)
    >>> search.best_params_, search.best_score_
    ({'C': 1.0, 'gamma': 1.0}, 1.0)
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **KernelClassifier._parameter_constraints,
        **GridSearchMixin._search_constraints,
        "Cs": GRID,
        "gammas": GRID,
    }

    def __init__(
        self,
        Cs: int | ArrayLike | None = None,
        gammas: int | ArrayLike | None = None,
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

    def _search(self, data: TrainingSet, splits: list[Split]) -> None:
        kernels = self._kernels(data)
        Cs = self._Cs(data, kernels[0]).tolist()
        scores, missed = self._scores(data, splits, kernels, Cs)
        candidates = [
            {"C": C, **({"gamma": kernel.gamma} if kernel.has_gamma else {})}
            for C in Cs
            for kernel in kernels
        ]
        best = self._choose(candidates, scores.reshape(len(candidates), len(splits)))
        self._warn_of_misses(missed, ADVICE)
        kernel = kernels[self.best_index_ % len(kernels)]
        self._keep(data.X, kernel, self._train(data, kernel, best["C"]))

    def _kernels(self, data: TrainingSet) -> list[Kernel]:
        power = Kernel(self.kernel).family.gamma_power
        if power is None or (self.gammas is None and self.kernel == "poly"):
            return [self._kernel(data.X, "scale", data.copies)]
        if not is_count(self.gammas):
            gammas = checked_grid("gammas", self.gammas)
        elif self.kernel == "poly":
            gammas = self._kernel(data.X, "scale", data.copies).gamma * _spread(GAMMA_RANGE, self.gammas)
        else:  # Unlike "scale", this ignores the columns' means, as distances do.
            variance = column_moments(data.X, data.copies)[1].sum() or 1.0
            gammas = (1 / variance) ** power * _spread(GAMMA_RANGE, self.gammas or N_GAMMAS)
        return [self._kernel(data.X, gamma, None) for gamma in gammas]

    def _Cs(self, data: TrainingSet, kernel: Kernel) -> Floats:
        if not is_count(self.Cs):
            return checked_grid("Cs", self.Cs, finite=False)
        if kernel.name == "linear":
            typical = column_moments(data.X, data.copies)[1].sum()
        else:
            typical = np.average(np.abs(kernel.matrix(data.X).diagonal()), weights=data.copies)
        Cs = _spread(C_RANGE, self.Cs or N_CS) / (typical or 1.0)
        # The squared sum acts as the hinge does at C times twice the total slack.
        return Cs / data.weights.sum() ** 0.5 if self.loss == "squared_sum" else Cs

    def _scores(
        self, data: TrainingSet, splits: list[Split], kernels: list[Kernel], Cs: list[float]
    ) -> tuple[Floats, int]:
        """Return the scores (Cs x kernels x folds), and how many fits missed their tolerance."""
        examples, constants = self._folded(data, splits)

        def follow_path(kernel: Kernel) -> tuple[Floats, int]:
            workspace = self._workspace(data.X, kernel, team, n_fits=len(Cs) * len(splits))
            solution, path, missed = None, [], 0
            for C in Cs:
                solution = LOSSES[self.loss](examples, C, workspace, self.tol, solution, certify=False)
                path.append((solution.coefficients(data.X.shape[0]), solution.intercept))
                missed += int(np.sum(~solution.meets(self.tol)))
                bar.update()
            return self._path_scores(splits, constants, workspace, path), missed

        # Side by side, the kernels keep all threads busy. But each has a matrix of its own.
        all_fit = 8 * len(kernels) * np.count_nonzero(data.weights) ** 2 <= self._cache_bytes
        with (
            team_of(self.n_jobs) as team,
            tqdm(total=len(Cs) * len(kernels), desc="candidates", disable=not self.verbose) as bar,
        ):
            scores, missed = zip(*(team if all_fit else Team()).map(follow_path, kernels), strict=True)
        return np.stack(scores, axis=1), sum(missed)

    def _folded(self, data: TrainingSet, splits: list[Split]) -> tuple[Examples, Floats]:
        """Return the folds' machines, and an array (folds x machines) that is NaN at each of those.

        A machine that lacks a class is left out, and the array has the constant that it answers.
        """
        machines = [machine for split in splits for machine in self._machines(split.train)]
        constants = np.array([machine.only_sign for machine in machines], dtype=float)
        examples = self._examples(data, list(compress(machines, np.isnan(constants))))
        return examples, constants.reshape(len(splits), -1)

    def _path_scores(
        self, splits: list[Split], constants: Floats, workspace: Workspace, path: list[tuple[Matrix, Floats]]
    ) -> Floats:
        """Return the held-out scores (Cs x folds) of one kernel's coefficients and intercepts."""
        solved, scores = np.isnan(constants), np.empty((len(path), len(splits)))
        fold_of = np.tile(np.nonzero(solved)[0], len(path))
        coefficients = sparse.vstack([each for each, _ in path], format="csr")
        intercepts = np.concatenate([each for _, each in path])
        for fold, split in enumerate(splits):
            own = np.flatnonzero(fold_of == fold)
            sums = workspace.outputs_at(split.test, coefficients[own]) + intercepts[own, None]
            outputs = np.repeat(constants[fold][:, None], len(split.test), axis=1)
            for c, part in enumerate(np.split(sums, len(path))):
                outputs[solved[fold]] = part
                scores[c, fold] = self._held_out_score(split, outputs.T)
        return scores


def _spread(ends: tuple[float, float], count: Any) -> Floats:
    """Return `count` round numbers, evenly spaced in their logarithms. A single one lies in the middle."""
    values = np.geomspace(*ends, count) if count > 1 else np.sqrt([ends[0] * ends[1]])
    return np.array([float(f"{value:.3g}") for value in values])
