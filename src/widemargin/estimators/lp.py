"""The linear-programming SVM of Zhou, Zhang & Jiao (2002)."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils._param_validation import Interval, StrOptions

from widemargin.arrays import Floats, Matrix
from widemargin.estimators.base import (
    POSITIVE,
    POSITIVE_OR_INFINITE,
    DegenerateModelWarning,
    linear_scores,
)
from widemargin.estimators.expansions import ExpansionClassifier
from widemargin.estimators.machines import Machine, TrainingSet
from widemargin.kernels import Kernel, resolve_gamma
from widemargin.solvers import lp
from widemargin.solvers.certificate import Certificate
from widemargin.threads import Team, team_of

MOST_KERNEL_SAMPLES = 100_000  # in one machine
MOST_PYOMO_ENTRIES = 2**24  # Pyomo keeps a Python object for each
PENALTY_RANGE = 1e-4, 0.1


class ZeroSolutionError(ValueError):
    """The given C or nu allows too little slack for the classes' overlap, and the optimum is r = 0."""


class LPSVM(ExpansionClassifier):
    """A support vector machine whose margin is measured in the maximum norm, so that training is an LP.

    Each machine solves

        minimise -r + sum c_i xi_i   subject to   y_i f(x_i) >= r - xi_i,   xi_i >= 0,

    over f(x) = w.x + b with -1 <= w_j <= 1 (the paper's LP1 and LP2), or over
    f(x) = sum a_j y_j K(x_j, x) + b with -1 <= a_j <= 1 (LP3 to LP5). More than two classes are fitted one
    against one.

    Parameters
    ----------
    C : float or None
        The paper's cost: c_i is C times the sample's weight, and `inf` allows no slack. It is not an
        ordinary SVM's C: from 1/2 up it is the hard margin. If given, `nu` must be left at "auto".
    nu : float in (0, 1] or "auto"
        The largest share of each class that may lie inside the margin: c_i = s_i / (2 nu S), with s the
        sample weights and S their total in the class. "auto" chooses it from the classes' overlap.
    kernel : {"linear", "poly", "rbf", "potential", "precomputed"} or callable
    gamma : {"scale", "auto"} or float
    expansion : {"auto", "features", "samples"}
        Whether f is bounded through w or through a. "auto" is "features" for the linear kernel, the only
        one that has the choice; "samples" with that kernel is LP5.
    solver : {"auto", "pyomo"}
        Row and column generation, or the whole programme through Pyomo and HiGHS.
    degree : int
    coef0 : float
        With `gamma`, these mean what they do in scikit-learn's `SVC`.
    class_weight : dict, "balanced" or None
        With `C`, it multiplies the costs. `nu` already gives the classes equal weight, so there a dict
        moves only the intercept, to the least weighted sum of slacks.
    tol : float
        The relative duality gap at which to stop.
    max_iter : int or None
        The most interior-point steps for each machine, or simplex steps with `solver="pyomo"`.
    n_jobs : int or None
        Threads. None is as many as BLAS may use.
    verbose : bool
        Print a line for each round.

    Attributes
    ----------
    margin_ : ndarray of shape (n_machines,)
        r.
    nu_ : ndarray of shape (n_machines,)
        The nu that each machine was solved for; NaN if `C` was given.
    coef_ : ndarray of shape (n_machines, n_features)
        w, for the linear kernel.
    support_, support_vectors_, dual_coef_ : ndarray
        For an expansion in samples: their indices, their rows, and a_j y_j for each machine. Nearly every
        training sample is among them.
    intercept_ : ndarray of shape (n_machines,)
    certificate_ : Certificates
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **ExpansionClassifier._parameter_constraints,
        "C": [POSITIVE_OR_INFINITE, None],
        "nu": [Interval(Real, 0, 1, closed="right"), StrOptions({"auto"})],
        "gamma": [StrOptions({"scale", "auto"}), POSITIVE],
        "expansion": [StrOptions({"auto", "features", "samples"})],
        "solver": [StrOptions({"auto", "pyomo"})],
        "degree": [Interval(Integral, 1, None, closed="left")],
    }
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

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the machines. A sample of weight s counts as s copies, in its cost and in the bound on a_j.

        Raises
        ------
        ValueError
            If the given `C` or `nu` makes the optimum zero or unbounded.
        """
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)  # which attributes a fit leaves depends on the kernel
        data = self._training_set(X, y, sample_weight)
        machines = data.machines(self.multiclass)
        self._check_settings(data, machines)
        self.gamma_ = resolve_gamma(self.gamma, self.kernel, data.X, data.sample_weight)
        with team_of(self.n_jobs) as team:
            pairs = combinations(self.classes_.tolist(), 2)
            solutions = [self._fit_machine(data, *job, team) for job in zip(machines, pairs, strict=True)]

        self.intercept_ = np.array([solution.b for solution in solutions])
        self.margin_ = np.array([solution.r for solution in solutions])
        self.nu_ = np.array([solution.nu for solution in solutions])
        if self._expands_in_features:
            self.coef_ = np.array([solution.a for solution in solutions])
        else:
            self._store_expansion(data, machines, solutions)
        advice = (
            "Raise max_iter if it was reached. If not, float64 is the limit: raise tol or nu, or rescale X."
        )
        self._certify([solution.certificate for solution in solutions], advice)
        return self

    @property
    def _expands_in_features(self) -> bool:
        return self.kernel == "linear" and self.expansion != "samples"

    @property
    def _kernel(self) -> Kernel:
        return Kernel(self.kernel, self.gamma_, self.degree, self.coef0)

    def _check_settings(self, data: TrainingSet, machines: list[Machine]) -> None:
        if self.C is not None and self.nu != "auto":
            raise ValueError(f"Give C or nu, not both; got C={self.C} and nu={self.nu}.")
        if self.expansion == "features" and self.kernel != "linear":
            raise ValueError(f'expansion="features" needs kernel="linear"; got kernel={self.kernel!r}.')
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
        totals = np.bincount(data.codes[data.codes >= 0], data.weights[data.codes >= 0])
        if self.C is not None and self.C * totals.min() < 0.5 * (1 - 1e-12):
            raise ValueError(
                f"C={self.C:g} makes the linear programme unbounded: giving slack to all of class "
                f"{self.classes_.tolist()[totals.argmin()]!r} costs less than the margin gains. C must be at "
                f'least 1 / (2 x {totals.min():g}) = {0.5 / totals.min():.3g}. Or leave C out, for nu="auto".'
            )

    def _fit_machine(
        self, data: TrainingSet, machine: Machine, pair: tuple[Any, ...], team: Team
    ) -> lp.Solution:
        """A solution in the units of X: `a` is w, or the a_j y_j of the machine's rows."""
        rows, y = machine.rows, machine.signs
        copies = np.ones(len(rows)) if data.sample_weight is None else data.sample_weight[rows]
        design: lp.Design
        if self._expands_in_features:
            design = lp.FeatureDesign.of(data.X if len(rows) == len(data.codes) else data.X[rows])
        else:
            design = lp.SampleDesign.of(
                self._kernel.matrix(data.X, rows=rows), np.arange(len(y)), copies, team
            )

        solution = self._solve(design, machine, copies, team)
        if solution.is_zero:
            solution = self._handle_zero(solution, pair)
        if self.C is None and isinstance(self.class_weight, dict):
            b = lp.best_intercept(design.scores(solution.a), y, machine.weights, solution.r)
            solution = replace(solution, b=b)
        if isinstance(design, lp.FeatureDesign):
            w = np.zeros(data.X.shape[1])
            w[design.features] = solution.a
            return replace(solution, a=w, b=solution.b - float(design.origin @ solution.a))
        return replace(solution, a=solution.a * copies)

    def _solve(self, design: lp.Design, machine: Machine, copies: Floats, team: Team) -> lp.Solution:
        y = machine.signs
        if self.C is not None:
            nu, costs = np.nan, self.C * machine.weights
        else:
            if self.nu == "auto":
                found = self._find_nu(design, y, copies, team)
                if self.solver == "auto" or found.is_zero:
                    return found
            nu = found.nu if self.nu == "auto" else float(self.nu)
            costs = lp.class_shares(copies, y) / nu
        if self.solver == "pyomo":
            from widemargin.programs import margin_lp  # Pyomo is slow to import

            return replace(margin_lp.solve(design, y, costs, self.tol, self.max_iter), nu=nu)
        return replace(lp.solve(design, y, costs, team=team, **self._options), nu=nu)

    def _find_nu(self, design: lp.Design, y: Floats, copies: Floats, team: Team) -> lp.Solution:
        # As with a fixed C in an ordinary SVM, the penalty falls in step with the number of samples.
        penalty = float(np.clip(1 / copies[y > 0].sum() + 1 / copies[y < 0].sum(), *PENALTY_RANGE))
        return lp.solve(design, y, lp.class_shares(copies, y), penalty=penalty, team=team, **self._options)

    @property
    def _options(self) -> dict[str, Any]:
        return {"tol": self.tol, "max_iter": self.max_iter, "report": print if self.verbose else None}

    def _handle_zero(self, solution: lp.Solution, pair: tuple[Any, ...]) -> lp.Solution:
        """Refuse a setting that was given. If none was, no setting would help: warn, and answer f = 0."""
        classes = f"classes {pair[0]!r} and {pair[1]!r}"
        if self.C is None and self.nu == "auto":
            message = f"The {classes} have the same mean under this kernel, so LPSVM cannot tell them apart."
            warnings.warn(f"{message} Try another kernel or gamma.", DegenerateModelWarning, stacklevel=5)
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

    def _store_expansion(
        self, data: TrainingSet, machines: list[Machine], solutions: list[lp.Solution]
    ) -> None:
        self._keep_support(data.X, np.flatnonzero(data.codes >= 0))
        self.dual_coef_ = np.zeros((len(machines), len(self.support_)))
        for row, machine, solution in zip(self.dual_coef_, machines, solutions, strict=True):
            row[np.searchsorted(self.support_, machine.rows)] = solution.a
        if self.kernel == "linear":
            self.coef_ = np.asarray(self.dual_coef_ @ self.support_vectors_)

    def _machine_scores(self, X: Matrix) -> Floats:
        if self.kernel == "linear":
            return linear_scores(X, self.coef_, self.intercept_)
        return self._expansion_scores(X, self._kernel, self.dual_coef_)
