"""A kernel SVM that chooses C and gamma by cross-validation."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import compress, starmap
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from widemargin.arrays import Floats, Matrix
from widemargin.estimators.dual import ADVICE
from widemargin.estimators.kernel import KernelClassifier, KernelSVM
from widemargin.estimators.kernel_search import KernelSearch, Result, spread
from widemargin.estimators.machines import Split, TrainingSet
from widemargin.estimators.parameters import Constraints
from widemargin.estimators.probabilities import fitted_sigmoids
from widemargin.estimators.search import GridSearchMixin, checked_grid, is_count
from widemargin.formulations import LOSSES, Examples
from widemargin.kernels import Kernel

C_RANGE, N_CS = (0.1, 1000.0), 5  # The default grid spans these multiples of a C that suits the data.


class KernelSVMCV(GridSearchMixin, KernelSearch, KernelClassifier):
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
    probability : bool, default=False
        Fit `predict_proba` to the best candidate's held-out outputs on the search's own folds.

    Attributes
    ----------
    best_params_ : dict
        `C`, and `gamma` if the kernel has one.
    best_estimator_, best_score_, best_index_, cv_results_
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
        **KernelSearch._grid_constraints,
    }
    _searched = KernelSVM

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
        probability: bool = False,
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
        self.probability = probability

    def _search(self, data: TrainingSet, splits: list[Split]) -> None:
        def scores(folds: Iterator[Floats]) -> list[list[float]]:
            return [
                [self._held_out_score(split, at_C) for at_C in outputs]
                for split, outputs in zip(splits, folds, strict=True)
            ]

        kernels = self._kernels(data.X, data.copies)
        Cs = self._Cs(data, kernels[0]).tolist()
        by_kernel, missed = self._held_out(data, splits, kernels, Cs, scores)
        candidates = [
            {"C": C, **({"gamma": kernel.gamma} if kernel.has_gamma else {})}
            for C in Cs
            for kernel in kernels
        ]
        C = self._choose(candidates, np.transpose(by_kernel, (2, 0, 1)).reshape(len(candidates), -1))["C"]
        self._warn_of_misses(missed, ADVICE)
        kernel = kernels[self.best_index_ % len(kernels)]
        self._keep(data.X, kernel, self._train(data, kernel, C))
        if self.probability:  # The search's own folds serve, since they may keep groups together.
            [outputs], _ = self._held_out(data, splits, [kernel], [C], lambda folds: np.hstack(list(folds)))
            self.sigmoids_ = fitted_sigmoids(data, splits, outputs[0], self.multiclass)

    def _Cs(self, data: TrainingSet, kernel: Kernel) -> Floats:
        if not is_count(self.Cs):
            return checked_grid("Cs", self.Cs, finite=False)
        Cs = spread(C_RANGE, self.Cs or N_CS) / self._typical_value(data.X, data.copies, kernel)
        # The squared sum acts as the hinge does at C times twice the total slack.
        return Cs / data.weights.sum() ** 0.5 if self.loss == "squared_sum" else Cs

    def _held_out(
        self,
        data: TrainingSet,
        splits: list[Split],
        kernels: list[Kernel],
        Cs: list[float],
        judge: Callable[[Iterator[Floats]], Result],
    ) -> tuple[list[Result], int]:
        """Run `_along_path`, and show `judge` the outputs (Cs x rows x machines) of all a fold's machines."""
        examples, constants = self._folded(data, splits)
        is_solved, tests = np.isnan(constants), [split.test for split in splits]

        def completed(fold: int, solved: Floats) -> Floats:
            outputs = np.tile(constants[fold][:, None], (len(Cs), 1, solved.shape[2]))
            outputs[:, is_solved[fold]] = solved
            return outputs.transpose(0, 2, 1)

        def judge_completed(folds: Iterator[Floats]) -> Result:
            return judge(starmap(completed, enumerate(folds)))

        steps, fold_of = [partial(LOSSES[self.loss], examples, C) for C in Cs], np.nonzero(is_solved)[0]
        return self._along_path(data.X, kernels, steps, self.tol, tests, fold_of, judge_completed)

    def _folded(self, data: TrainingSet, splits: list[Split]) -> tuple[Examples, Floats]:
        """Return the folds' machines, and an array (folds x machines) that is NaN at each of those.

        A machine that lacks a class is left out, and the array has the constant that it answers.
        """
        machines = [machine for split in splits for machine in self._machines(split.train)]
        constants = np.array([machine.only_sign for machine in machines], dtype=float)
        examples = self._examples(data, list(compress(machines, np.isnan(constants))))
        return examples, constants.reshape(len(splits), -1)
