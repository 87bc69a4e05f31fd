"""The support-vector network of Cortes & Vapnik (1995)."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np

from widemargin.arrays import Matrix
from widemargin.errors import require_extra
from widemargin.estimators.base import MarginClassifier
from widemargin.estimators.dual import KernelMachine, Trained
from widemargin.estimators.expansions import GAMMA
from widemargin.estimators.machines import Machine, TrainingSet
from widemargin.estimators.parameters import POSITIVE_OR_INFINITE, Constraints, one_of
from widemargin.estimators.probabilities import N_FOLDS, ProbabilityMixin
from widemargin.formulations import LOSSES, Examples
from widemargin.formulations.held_out import held_out_outputs
from widemargin.kernels import Kernel
from widemargin.probability import HeldOut, fitted_apart, sample_to_couple
from widemargin.solvers.kernel import DualSolution, Machines
from widemargin.threads import team_of

MOST_CLASSES_IN_PAIRS = 500


class KernelClassifier(KernelMachine, ProbabilityMixin):
    """What the classifiers on the kernel solver share: their machines, and training at a given C."""

    _parameter_constraints: ClassVar[Constraints] = {
        **MarginClassifier._parameter_constraints,
        **KernelMachine._parameter_constraints,
        **ProbabilityMixin._probability_constraints,
        "loss": [one_of(*LOSSES)],
        "multiclass": [one_of("ovo", "ovr")],
    }
    _if_too_many_classes = 'use multiclass="ovr"'
    loss: str

    def _machines(self, data: TrainingSet) -> list[Machine]:
        if self.multiclass == "ovo" and data.n_classes > MOST_CLASSES_IN_PAIRS:
            raise ValueError(
                f"y has {data.n_classes} classes, and one against one takes at most {MOST_CLASSES_IN_PAIRS}. "
                f"If these are classes and not measurements, {self._if_too_many_classes}."
            )
        return data.machines(self.multiclass)

    def _examples(self, data: TrainingSet, machines: Sequence[Machine]) -> Examples:
        rows, signs, weights = map(np.concatenate, zip(*machines, strict=True))
        in_pairs = self.multiclass == "ovo" and data.n_classes > 2 and len(machines) > 1
        lengths = Machines([len(machine.rows) for machine in machines])
        return Examples(rows, signs, weights, lengths, data.label_codes if in_pairs else None)

    def _train(self, data: TrainingSet, kernel: Kernel, C: float) -> Trained:
        examples = self._examples(data, self._machines(data))
        train = partial(LOSSES[self.loss], examples, C)
        return self._solved(data.X, kernel, train, len(examples.machines))

    def _fit_sigmoids(self, data: TrainingSet, kernel: Kernel, solutions: list[DualSolution]) -> None:
        codes, folds, held_out = data.codes, self._folds(data.codes), list[HeldOut]()
        with team_of(self.n_jobs) as team:
            for solution in solutions:
                workspace, problem = self._workspace(data.X, kernel, team, N_FOLDS), solution.problem
                outputs = held_out_outputs(solution, folds, workspace, self.precision_)
                parts = (problem.machines[machine] for machine in range(len(problem.machines)))
                held_out += [
                    HeldOut(problem.rows[own], outputs[own], problem.linear[own] > 0) for own in parts
                ]
        copies = np.ones(len(codes)) if data.copies is None else data.copies
        self.sigmoids_ = fitted_apart(held_out, copies, self.multiclass)
        if data.n_classes > 2:
            # A machine has never seen the classes outside its pair, so its own outputs on those are held out.
            sample = sample_to_couple(codes >= 0, data.n_classes)
            scores, place = (
                self.function_.machine_scores(data.X[sample], self.n_jobs),
                np.full(len(codes), -1),
            )
            place[sample] = np.arange(len(sample))
            for machine, (rows, outputs, _) in enumerate(held_out):
                is_sampled = place[rows] >= 0
                scores[place[rows[is_sampled]], machine] = outputs[is_sampled]
            self.sigmoids_ = self.sigmoids_.tempered(scores, codes[sample], copies[sample])


class KernelSVM(KernelClassifier):
    """Kernel support vector machine: minimises w.w / 2 + C x loss, with a free intercept.

    Parameters
    ----------
    C : float, default=1.0
        The cost of slack. `inf` is the hard margin, which raises an error if the classes are not separable.
    kernel : {"rbf", "linear", "poly", "sigmoid", "potential", "precomputed"} or callable, default="rbf"
        "potential" is exp(-gamma |u - v|). A callable takes two sets of rows and returns their matrix.
    degree : int, default=3
        The degree of the polynomial kernel.
    gamma : float, "scale" or "auto", default="scale"
        As in scikit-learn's `SVC`. For "potential", "scale" and "auto" are the roots of `SVC`'s values.
    coef0 : float, default=0.0
        The constant of the polynomial and sigmoid kernels.
    loss : {"hinge", "squared_hinge", "squared_sum"}, default="hinge"
        The sum of the slacks, the sum of their squares, or the square of their sum.
    multiclass : {"ovo", "ovr"}, default="ovo"
        One machine for each pair of classes, or for each class against the rest.
    solver : {"auto", "pyomo"}, default="auto"
        Decomposition with SMO, or the whole dual in Pyomo, solved by HiGHS (up to 5,000 rows a machine).
    tol : float, default=1e-3
        The largest violation of the optimality conditions to accept, as in `SVC`.
    cache_size : float or "auto", default="auto"
        Megabytes for kernel values. "auto" takes what the fit uses, up to 2,048.
    class_weight : dict or "balanced", optional
        Multiplies each sample's loss, as `sample_weight` does.
    max_iter : int, optional
        The most steps for each machine: pairs for SMO, iterations for HiGHS.
    n_jobs : int, optional
        Threads. By default, as many as BLAS may use. The result does not depend on it.
    verbose : int, default=0
        Show progress.
    probability : bool, default=False
        Also fit `predict_proba`, to held-out outputs. The machines are the same either way.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels.
    support_ : ndarray of shape (n_support_vectors,)
        The rows of X that support any machine, ascending.
    support_vectors_ : ndarray or sparse matrix of shape (n_support_vectors, n_features)
        Those rows.
    dual_coef_ : ndarray of shape (n_machines, n_support_vectors)
        y * alpha, so that the machines' outputs are K(X, support_vectors_) @ dual_coef_.T + intercept_.
    sparse_dual_coef_ : sparse matrix of shape (n_machines, n_support_vectors)
        The same. With many classes it is far smaller.
    intercept_ : ndarray of shape (n_machines,)
        Each machine's b.
    coef_ : ndarray of shape (n_machines, n_features)
        Each machine's w, with a linear kernel.
    kernel_ : Kernel
        The kernel with its gamma as a number. Call it on two sets of rows.
    precision_ : {"float32", "float64"}
        The precision of the kernel values that prediction uses.
    function_ : DecisionFunction
        The fitted function, which scores without scikit-learn.
    certificate_ : Certificates
        For each machine, the objectives, duality gap and KKT violation, and whether it converged.
    sigmoids_ : Sigmoids
        With `probability=True`, what turns the machines' outputs into probabilities.
    n_iter_ : ndarray of shape (n_machines,)
        Each machine's steps.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    References
    ----------
    C. Cortes and V. Vapnik, "Support-vector networks", Machine Learning 20, 1995.

    R.-E. Fan, P.-H. Chen and C.-J. Lin, "Working set selection using second order information for training
    support vector machines", Journal of Machine Learning Research 6, 2005.

    Examples
    --------
    >>> X, y = [[1, 1], [-1, -1], [1, -1], [-1, 1]], ["same", "same", "other", "other"]
    >>> model = KernelSVM(C=10).fit(X, y)
    >>> model.predict([[0.8, 0.9], [0.7, -1.2]]).tolist()
    ['same', 'other']
    >>> model.certificate_.converged
    True
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **KernelClassifier._parameter_constraints,
        "C": [POSITIVE_OR_INFINITE],
        "gamma": GAMMA,
        "solver": [one_of("auto", "pyomo")],
    }

    def __init__(
        self,
        C: float = 1.0,
        kernel: str | Callable[[Matrix, Matrix], Matrix] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        loss: str = "hinge",
        multiclass: str = "ovo",
        solver: str = "auto",
        tol: float = 1e-3,
        cache_size: float | str = "auto",
        class_weight: dict[Any, float] | str | None = None,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: int = 0,
        probability: bool = False,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.loss = loss
        self.multiclass = multiclass
        self.solver = solver
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.probability = probability

    def _fit(self, data: TrainingSet) -> None:
        kernel = self._kernel(data.X, self.gamma, data.copies)
        train = self._train_with_pyomo if self.solver == "pyomo" else self._train
        trained = train(data, kernel, float(self.C))
        self._keep(data.X, kernel, trained)
        if self.probability:
            self._fit_sigmoids(data, kernel, trained[0])

    def _train_with_pyomo(self, data: TrainingSet, kernel: Kernel, C: float) -> Trained:
        require_extra("reproduce", 'solver="pyomo"', "pyomo", "highspy")
        from widemargin.formulations.general import MOST_ROWS, train_with_pyomo

        machines = self._machines(data)
        if (size := max(len(machine.rows) for machine in machines)) > MOST_ROWS:
            raise ValueError(
                f'solver="pyomo" writes out the whole kernel matrix, so it takes at most {MOST_ROWS} rows '
                f'a machine, not {size}. Use solver="auto".'
            )
        settings = kernel, data.X, self.loss, C, self.tol, self.max_iter
        results = [train_with_pyomo(self._examples(data, [machine]), *settings) for machine in machines]
        return [solution for solution, _ in results], [certificate for _, certificate in results], "float64"
