"""The support-vector network of Cortes & Vapnik (1995)."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.validation import check_is_fitted
from tqdm import tqdm

from widemargin.arrays import Floats, Matrix, shifted
from widemargin.estimators.base import (
    POSITIVE,
    POSITIVE_OR_INFINITE,
    DegenerateModelWarning,
    linear_scores,
)
from widemargin.estimators.expansions import ExpansionClassifier
from widemargin.estimators.machines import Machine, TrainingSet
from widemargin.kernels import Kernel, resolve_gamma
from widemargin.kernels.points import bulk_origin
from widemargin.solvers.kernel.ascent import Limits
from widemargin.solvers.kernel.chunking import Chunking
from widemargin.solvers.kernel.duals import LOSSES
from widemargin.solvers.kernel.layout import Layout
from widemargin.solvers.kernel.problem import Solution
from widemargin.threads import Team, team_of

AUTO_CACHE_MB = 2048
MOST_CLASSES_IN_PAIRS = 500
ADVICE = "Raise max_iter or tol, lower C, or scale the features."


class KernelClassifier(ExpansionClassifier):
    """What `KernelSVM` and `KernelSVMCV` share: training at a given C and gamma, and the fitted model."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **ExpansionClassifier._parameter_constraints,
        "loss": [StrOptions(set(LOSSES))],
        "multiclass": [StrOptions({"ovo", "ovr"})],
        "cache_size": [StrOptions({"auto"}), POSITIVE],
    }
    loss: str
    tol: float
    cache_size: float | str
    max_iter: int | None
    verbose: int

    @property
    def dual_coef_(self) -> Floats:
        """y * alpha, of shape (n_machines, n_support_vectors)."""
        check_is_fitted(self)
        return self.sparse_dual_coef_.toarray()

    @property
    def coef_(self) -> Floats:
        """The weights w, of shape (n_machines, n_features). Only a linear kernel has them."""
        check_is_fitted(self)
        if self.kernel_.name != "linear":
            raise AttributeError('coef_ exists only with kernel="linear".')
        return self.linear_coef_

    def _training_set(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, **options: Any
    ) -> TrainingSet:
        data = super()._training_set(X, y, sample_weight, **options)
        if self.multiclass == "ovo" and data.n_classes > MOST_CLASSES_IN_PAIRS:
            raise ValueError(
                f"y has {data.n_classes} classes, and one against one takes at most {MOST_CLASSES_IN_PAIRS}. "
                'If these are classes and not measurements, use multiclass="ovr".'
            )
        return data

    def _kernel(self, data: TrainingSet, gamma: float | str) -> Kernel:
        gamma = resolve_gamma(gamma, self.kernel, data.X, data.sample_weight)
        return Kernel(self.kernel, gamma, int(self.degree), float(self.coef0))

    @property
    def _cache_bytes(self) -> float:
        return 2**20 * (AUTO_CACHE_MB if isinstance(self.cache_size, str) else self.cache_size)

    def _layout(self, data: TrainingSet, machines: Sequence[Machine]) -> Layout:
        in_pairs = self.multiclass == "ovo" and data.n_classes > 2
        return Layout(data.codes if in_pairs else np.minimum(data.codes, 0), machines)

    def _chunking(self, X: Matrix, kernel: Kernel, layout: Layout, team: Team, fits: int = 1) -> Chunking:
        limits = Limits(self.tol, self.max_iter or np.iinfo(np.int64).max, self._cache_bytes)
        return Chunking(kernel, X, layout, self.loss, limits, team, fits)

    def _solve(self, data: TrainingSet, kernel: Kernel, C: float) -> Solution:
        machines = data.machines(self.multiclass)
        with (
            team_of(self.n_jobs) as team,
            tqdm(total=len(machines), desc="machines", disable=not self.verbose, miniters=0) as bar,
        ):

            def show(unfinished: int, violation: float) -> None:
                bar.set_postfix_str(f"KKT violation {violation:.1e}", refresh=False)
                bar.update(len(machines) - unfinished - bar.n)

            chunking = self._chunking(data.X, kernel, self._layout(data, machines), team)
            return chunking.solve(C, show if self.verbose else None)

    def _adopt(self, data: TrainingSet, kernel: Kernel, solution: Solution) -> None:
        self.kernel_, self.precision_ = kernel, solution.precision
        self._keep_support(data.X, np.unique(solution.coefficients.indices).astype(np.intp))
        self.sparse_dual_coef_ = solution.coefficients[:, self.support_]
        self.intercept_ = solution.intercepts
        if kernel.name == "linear":  # trained about another origin, which also spares the sum its rounding
            origin = bulk_origin(data.X)
            weights = self.sparse_dual_coef_ @ shifted(self.support_vectors_, origin)
            self.linear_coef_ = weights.toarray() if sparse.issparse(weights) else weights
            self.intercept_ = self.intercept_ - self.linear_coef_ @ origin
        self._certify(solution.certificates, ADVICE)
        if self.certificate_.converged and solution.is_constant:
            message = (
                "The model's output is the same for every sample. Raise C or gamma, or scale the features."
            )
            warnings.warn(message, DegenerateModelWarning, stacklevel=3)

    def _machine_scores(self, X: Matrix) -> Floats:
        if self.kernel_.name == "linear":
            return linear_scores(X, self.linear_coef_, self.intercept_)
        return self._expansion_scores(X, self.kernel_, self.sparse_dual_coef_, self.precision_)


class KernelSVM(KernelClassifier):
    """Kernel support vector machine: minimises w.w / 2 + C x loss, with a free intercept.

    Parameters
    ----------
    C : float, default=1.0
        The cost of slack. `inf` is the hard margin, which raises an error if the classes are not separable.
    kernel : {"rbf", "linear", "poly", "potential", "precomputed"} or callable, default="rbf"
        "potential" is exp(-gamma |u - v|). A callable takes two sets of rows and returns their matrix.
    degree, gamma, coef0 : default=3, "scale", 0.0
        As in scikit-learn's `SVC`. For "potential", "scale" and "auto" are the roots of `SVC`'s values.
    loss : {"hinge", "squared_hinge", "squared_sum"}, default="hinge"
        The sum of the slacks, the sum of their squares, or the square of their sum.
    multiclass : {"ovo", "ovr"}, default="ovo"
        One machine for each pair of classes, or for each class against the rest.
    solver : {"auto", "pyomo"}, default="auto"
        Chunking with SMO, or the whole dual stated in Pyomo and solved by HiGHS (up to 5,000 rows a machine).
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

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    support_ : ndarray of shape (n_support_vectors,)
        The rows of X that support any machine, ascending. `support_vectors_` holds them.
    dual_coef_ : ndarray of shape (n_machines, n_support_vectors)
        y * alpha, so that the machines' outputs are K(X, support_vectors_) @ dual_coef_.T + intercept_.
        With many classes it is mostly zeros, and `sparse_dual_coef_` is far smaller.
    intercept_ : ndarray of shape (n_machines,)
    coef_ : ndarray of shape (n_machines, n_features)
        With a linear kernel.
    kernel_ : Kernel
        The kernel with its gamma as a number; call it on two sets of rows.
    certificate_ : Certificates
        For each machine, the objectives, duality gap and KKT violation, and whether it converged.
    n_iter_ : ndarray of shape (n_machines,)
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **KernelClassifier._parameter_constraints,
        "C": [POSITIVE_OR_INFINITE],
        "gamma": [StrOptions({"scale", "auto"}), POSITIVE],
        "solver": [StrOptions({"auto", "pyomo"})],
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

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on `X` (dense, sparse, or a square kernel matrix) and labels `y`."""
        data = self._training_set(X, y, sample_weight)
        kernel, C = self._kernel(data, self.gamma), float(self.C)
        if self.solver == "pyomo":
            from widemargin.solvers.kernel.general import solve_with_pyomo

            machines = data.machines(self.multiclass)
            solution = solve_with_pyomo(
                kernel, data.X, machines, C=C, loss=self.loss, tol=self.tol, max_steps=self.max_iter
            )
        else:
            solution = self._solve(data, kernel, C)
        self._adopt(data, kernel, solution)
        return self
