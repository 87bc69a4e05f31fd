"""The linear-programming SVM of Zhou, Zhang & Jiao (2002)."""

import warnings
from collections.abc import Callable
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from widemargin.arrays import Matrix
from widemargin.decision import DecisionFunction, LinearFunction
from widemargin.errors import DegenerateModelWarning, ZeroSolutionError, require_extra
from widemargin.estimators.base import CALLER, MarginClassifier
from widemargin.estimators.expansions import GAMMA, ExpansionMixin
from widemargin.estimators.machines import Machine, TrainingSet
from widemargin.estimators.parameters import COUNT, POSITIVE_OR_INFINITE, SHARE, Constraints, one_of
from widemargin.kernels import Kernel
from widemargin.solvers import lp
from widemargin.solvers.certificate import Certificate
from widemargin.threads import Team, team_of

MOST_KERNEL_SAMPLES = 100_000  # This limit is for one machine.
MOST_PYOMO_ENTRIES = 2**24  # Pyomo keeps a Python object for each entry.
ADVICE = "Raise max_iter if it was reached. If not, float64 is the limit: raise tol or nu, or rescale X."


class LPSVM(ExpansionMixin, MarginClassifier):
    """A support vector machine whose margin is measured in the maximum norm, so that training is an LP.

    Each machine solves

        minimise -r + sum c_i xi_i   subject to   y_i f(x_i) >= r - xi_i,   xi_i >= 0,

    over f(x) = w.x + b with -1 <= w_j <= 1 (the paper's LP1 and LP2), or over
    f(x) = sum a_j y_j K(x_j, x) + b with -1 <= a_j <= 1 (LP3 to LP5). More than two classes are fitted one
    against one.

    Parameters
    ----------
    C : float, optional
        The paper's cost: c_i is C times the sample's weight, and `inf` allows no slack. It is not an
        ordinary SVM's C: from 1/2 up it is the hard margin. If given, `nu` must be left at "auto".
    nu : float in (0, 1] or "auto", default="auto"
        The largest share of each class that may lie inside the margin: c_i = s_i / (2 nu S), with s the
        sample weights and S their total in the class. "auto" chooses it from the classes' overlap.
    kernel : {"rbf", "linear", "poly", "potential", "precomputed"} or callable, default="rbf"
        As in `KernelSVM`.
    gamma : float, "scale" or "auto", default="scale"
        As in `KernelSVM`.
    expansion : {"auto", "features", "samples"}, default="auto"
        Whether f is bounded through w or through a. "auto" is "features" for the linear kernel, the only
        one that has the choice. "samples" with that kernel is LP5.
    solver : {"auto", "pyomo"}, default="auto"
        Row and column generation, or the whole programme through Pyomo and HiGHS.
    degree : int, default=3
        The degree of the polynomial kernel.
    coef0 : float, default=0.0
        The constant of the polynomial kernel.
    class_weight : dict or "balanced", optional
        With `C`, it multiplies the costs. `nu` already gives the classes equal weight, so there a dict
        moves only the intercept, to the least weighted sum of slacks.
    tol : float, default=1e-6
        The relative duality gap at which to stop.
    max_iter : int, optional
        The most interior-point steps for each machine, or simplex steps with `solver="pyomo"`.
    n_jobs : int, optional
        Threads. By default, as many as BLAS may use.
    verbose : bool, default=False
        Print a line for each round.

    Attributes
    ----------
    margin_ : ndarray of shape (n_machines,)
        Each machine's r.
    nu_ : ndarray of shape (n_machines,)
        The nu that each machine was solved for, or NaN if `C` was given.
    gamma_ : float
        The gamma that was used.
    coef_ : ndarray of shape (n_machines, n_features)
        Each machine's w, for the linear kernel.
    support_, support_vectors_, dual_coef_ : ndarray
        For an expansion in samples: their indices, their rows, and a_j y_j for each machine. Nearly every
        training sample is among them.
    classes_, intercept_, function_, certificate_, n_iter_, n_features_in_, feature_names_in_
        As in `KernelSVM`.

    Raises
    ------
    ZeroSolutionError
        From `fit`, if the given `C` or `nu` makes the optimum zero. An unbounded one is a `ValueError`.

    References
    ----------
    W. Zhou, L. Zhang and L. Jiao, "Linear programming support vector machines", Pattern Recognition 35, 2002.

    Examples
    --------
    >>> model = LPSVM(kernel="linear", C=np.inf).fit([[0.0, 0.0], [2.0, 4.0]], ["no", "yes"])
    >>> model.coef_.round(3), model.margin_.round(3)
    (array([[1., 1.]]), array([3.]))
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **MarginClassifier._parameter_constraints,
        **ExpansionMixin._kernel_constraints,
        "C": [POSITIVE_OR_INFINITE, None],
        "nu": [SHARE, one_of("auto")],
        "gamma": GAMMA,
        "expansion": [one_of("auto", "features", "samples")],
        "solver": [one_of("auto", "pyomo")],
        "degree": [COUNT],
    }
    _validation: ClassVar[dict[str, Any]] = {"order": "C"}
    _stored_attributes = ("margin_", "nu_", "gamma_")
    multiclass = "ovo"

    def __init__(
        self,
        C: float | None = None,
        nu: float | str = "auto",
        kernel: str | Callable[[Matrix, Matrix], Matrix] = "rbf",
        gamma: float | str = "scale",
        expansion: str = "auto",
        solver: str = "auto",
        *,
        degree: int = 3,
        coef0: float = 0.0,
        class_weight: dict[Any, float] | str | None = None,
        tol: float = 1e-6,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.C = C
        self.nu = nu
        self.kernel = kernel
        self.gamma = gamma
        self.expansion = expansion
        self.solver = solver
        self.degree = degree
        self.coef0 = coef0
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit(self, data: TrainingSet) -> None:
        machines, kernel = data.machines(self.multiclass), self._kernel(data.X, self.gamma, data.copies)
        self._check_settings(data, machines)
        solutions = []
        with team_of(self.n_jobs) as team:
            for machine, pair in zip(machines, combinations(self.classes_.tolist(), 2), strict=True):
                solution = self._solve(data, machine, kernel, team)
                solutions.append(self._in_place_of_zero(solution, pair) if solution.is_zero else solution)
        self.gamma_ = kernel.gamma
        self.margin_ = np.array([solution.r for solution in solutions])
        self.nu_ = np.array([solution.nu for solution in solutions])
        function = self._function(data, kernel, machines, solutions)
        self._set_fitted(function, [solution.certificate for solution in solutions], ADVICE)

    @property
    def _expands_in_features(self) -> bool:
        return self.kernel == "linear" and self.expansion != "samples"

    def _check_settings(self, data: TrainingSet, machines: list[Machine]) -> None:
        if self.C is not None and self.nu != "auto":
            raise ValueError(f"Give C or nu, not both; got C={self.C} and nu={self.nu}.")
        if self.expansion == "features" and self.kernel != "linear":
            raise ValueError(f'expansion="features" needs kernel="linear"; got kernel={self.kernel!r}.')
        if self.solver == "pyomo":
            require_extra("reproduce", 'solver="pyomo"', "pyomo", "highspy")
        largest = max(len(machine.rows) for machine in machines)
        if not self._expands_in_features and largest > MOST_KERNEL_SAMPLES:
            raise ValueError(
                f"LPSVM expands in at most {MOST_KERNEL_SAMPLES:,} samples for a pair of classes; got "
                f'{largest:,}. Use kernel="linear", fewer samples or KernelSVM.'
            )
        width = data.X.shape[1] if self._expands_in_features else largest
        if self.solver == "pyomo" and largest * width > MOST_PYOMO_ENTRIES:
            raise ValueError(
                f'solver="pyomo" takes programmes of up to {MOST_PYOMO_ENTRIES:,} entries, and this one has '
                f'{largest:,} rows by {width:,} columns. Use solver="auto".'
            )
        totals = np.bincount(data.label_codes + 1, data.weights)[1:]
        if self.C is not None and self.C * totals.min() < 0.5 * (1 - 1e-12):
            raise ValueError(
                f"C={self.C:g} makes the linear programme unbounded: giving slack to all of class "
                f"{self.classes_.tolist()[totals.argmin()]!r} costs less than the margin gains. C must be at "
                f'least 1 / (2 x {totals.min():g}) = {0.5 / totals.min():.3g}. Or leave C out, for nu="auto".'
            )

    def _solve(self, data: TrainingSet, machine: Machine, kernel: Kernel, team: Team) -> lp.Solution:
        rows = machine.rows
        copies = np.ones(len(rows)) if data.given_weights is None else data.given_weights[rows]
        design: lp.Design
        if self._expands_in_features:
            design = lp.FeatureDesign.of(data.X if len(rows) == data.X.shape[0] else data.X[rows])
        else:
            design = lp.SampleDesign.of(kernel.matrix(data.X, rows), np.arange(len(rows)), copies, team)
        settings = lp.Settings(
            C=self.C,
            nu=None if self.nu == "auto" else float(self.nu),
            refits_intercept=self.C is None and isinstance(self.class_weight, dict),
            uses_pyomo=self.solver == "pyomo",
            tol=self.tol,
            max_iter=self.max_iter,
            report=print if self.verbose else None,
        )
        return lp.solve_machine(design, machine.signs, machine.weights, copies, settings, team)

    def _in_place_of_zero(self, solution: lp.Solution, pair: tuple[Any, ...]) -> lp.Solution:
        """Refuse a setting that was given. If none was, no setting would help: warn, and answer f = 0."""
        classes = f"classes {pair[0]!r} and {pair[1]!r}"
        if self.C is None and self.nu == "auto":
            message = f"The {classes} have the same mean under this kernel, so LPSVM cannot tell them apart."
            warnings.warn(
                f"{message} Try another kernel or gamma.", DegenerateModelWarning, stacklevel=CALLER
            )
            certificate = Certificate(0.0, True, solution.certificate.n_iter, (0.0,), 0.0)
            return lp.Solution(np.zeros_like(solution.a), 0.0, 0.0, 1.0, certificate, True)
        if self.C is None:
            cause, remedy = f"nu={self.nu:g} lets too few samples", 'Use a larger nu, or nu="auto".'
        else:
            cause = (
                f"C={self.C:g} lets {'no' if self.C >= 0.5 else f'at most 1/C = {1 / self.C:.0f}'} samples"
            )
            remedy = 'This C is not an ordinary SVM\'s. Leave it out, and nu="auto" allows enough slack.'
        raise ZeroSolutionError(
            f"The optimum is the zero solution (r = 0, to rounding), which classifies nothing: the {classes} "
            f"are not separable with this kernel, and {cause} into the margin. {remedy}"
        )

    def _function(
        self, data: TrainingSet, kernel: Kernel, machines: list[Machine], solutions: list[lp.Solution]
    ) -> DecisionFunction:
        coefficients, intercept = [each.a for each in solutions], np.array([each.b for each in solutions])
        if self._expands_in_features:
            return LinearFunction(
                coef=np.array(coefficients), intercept=intercept, multiclass=self.multiclass
            )
        rows = [machine.rows for machine in machines]
        parts = np.concatenate(coefficients), np.concatenate(rows), np.cumsum([0, *map(len, rows)])
        beta = sparse.csr_array(parts, shape=(len(machines), data.X.shape[0]))
        return self._expansion(data.X, kernel, np.flatnonzero(data.weights), beta, intercept)
