"""The linear SVM by dual random projection (Xi et al. 2017), finished on the original data."""

import mmap
from dataclasses import replace
from time import perf_counter
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils._param_validation import StrOptions

from widemargin.arrays import Floats
from widemargin.estimators.base import COUNT
from widemargin.estimators.kernel import KernelSVM
from widemargin.estimators.linear import ADVICE, BaseLinearSVM, padded
from widemargin.estimators.machines import Machine
from widemargin.solvers.certificate import Certificates, NotSeparableError
from widemargin.solvers.linear import Rows, Solution, Watch, solve
from widemargin.solvers.projection import Projection
from widemargin.solvers.recovery import recover
from widemargin.threads import blas_threads, thread_count

PROJECTED_BYTES = 2**27  # what n_components="auto" lets the projected data take
LARGEST_COPY = 2**30  # bytes of a memory-mapped array that may be read into memory to convert it


class ProjectedSVM(BaseLinearSVM):
    """A linear SVM trained on a random projection of the data, for data that does not fit in memory.

    It solves the problem of `LinearSVM` on X A, with A random, and carries the solution back to the
    original features. By default it then finishes on X, and so returns the model of `LinearSVM`. A tall
    memory-mapped array (`numpy.load(path, mmap_mode="r")`) is read in order, a few times, and never copied.

    Parameters
    ----------
    n_components : int or "auto", default="auto"
        The columns of A. "auto" takes as many as fit in 128 MB (at least 16), up to `n_features` and to 256,
        or 1,024 with `refine=False`.
    projection : {"gaussian", "sparse"}, default="gaussian"
        "sparse" has 8 entries for each feature, and is much faster on sparse data.
    recovery : {"dual", "none"}, default="dual"
        "dual" is the paper's drp, w = X'(a y) with a the projected problem's multipliers. "none" is its rp,
        w = A z with z the projected classifier.
    refine : bool, default=True
        Finish on the original data, from the recovered point. `False` is the paper's method: its
        certificate gives the true gap, which is seldom within `tol`, and the fit then warns.
    solver : {"auto", "smo"}, default="auto"
        For the projected problem. "smo" is the paper's drp-SMO, which needs `fit_intercept=True`; `tol` then
        bounds that problem's KKT violation.
    random_state : int, RandomState or None, default=None
        Draws A.
    C, loss, fit_intercept, class_weight, tol, max_iter, n_jobs, verbose
        As in `LinearSVM`. `max_iter` limits the projected solve and the refinement each.

    Attributes
    ----------
    coef_, intercept_, certificate_
        As in `LinearSVM`, on the original features.
    n_components_, projection_seed_ : int
        With `projection`, they determine A.
    projected_coef_ : ndarray of shape (n_machines, n_components_)
    projected_intercept_ : ndarray of shape (n_machines,)
    projected_certificate_ : Certificates
        The projected problem's solution. Before a refinement it is solved only roughly.
    n_passes_ : float
        The rows of X that were read, in units of the whole matrix.
    seconds_ : dict
        The time taken to "project", to "solve" and to "finish" (to recover or to refine).
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseLinearSVM._parameter_constraints,
        "n_components": [COUNT, StrOptions({"auto"})],
        "projection": [StrOptions({"gaussian", "sparse"})],
        "recovery": [StrOptions({"dual", "none"})],
        "refine": ["boolean"],
        "solver": [StrOptions({"auto", "smo"})],
    }

    def __init__(
        self,
        C: float = 1.0,
        loss: str = "squared_hinge",
        fit_intercept: bool = True,
        n_components: int | str = "auto",
        projection: str = "gaussian",
        recovery: str = "dual",
        refine: bool = True,
        solver: str = "auto",
        *,
        class_weight: dict[Any, float] | str | None = None,
        tol: float = 1e-4,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = False,
    ) -> None:
        self.C = C
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.n_components = n_components
        self.projection = projection
        self.recovery = recovery
        self.refine = refine
        self.solver = solver
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to dense, sparse, DataFrame or memory-mapped input. A sample's weight multiplies its C."""
        _refuse_to_copy(X)
        data = self._training_set(X, y, sample_weight, ensure_all_finite=False)  # that would cost a pass
        if self.solver == "smo" and not self.fit_intercept:
            raise ValueError(
                'solver="smo" always fits an intercept; use fit_intercept=True or solver="auto".'
            )
        rows, machines = Rows(data.X), data.machines(self.multiclass)
        self.n_components_ = self._component_count(rows)
        self.projection_seed_ = int(check_random_state(self.random_state).randint(2**31 - 1))
        projection = Projection(self.projection, self.n_components_, self.projection_seed_)

        times = [perf_counter()]
        Z = self._project(rows, projection)
        times.append(perf_counter())
        projected = self._solve_projected(Z, machines)
        del Z
        times.append(perf_counter())
        solutions = self._finish(rows, machines, projection, projected)
        times.append(perf_counter())

        self.seconds_ = dict(zip(("project", "solve", "finish"), np.diff(times).tolist(), strict=True))
        self.projected_coef_ = np.array([each.w for each in projected])
        self.projected_intercept_ = np.array([each.b for each in projected])
        self.projected_certificate_ = Certificates(each.certificate for each in projected)
        self._adopt(rows, solutions)
        if self.recovery == "none" and not self.refine and rows.features is not None:
            # rp weighs even the features that no training row has.
            self.coef_ = np.array([projection.lift(each.w, np.arange(rows.n_features)) for each in projected])
        advice = ADVICE if self.refine else "That is the price of the projection; refine=True closes the gap."
        self._certify((solution.certificate for solution in solutions), advice)
        return self

    def _component_count(self, rows: Rows) -> int:
        if not isinstance(self.n_components, str):
            return int(self.n_components)
        affordable = max(PROJECTED_BYTES // (rows.n * rows.X.dtype.itemsize), 16)
        return min(affordable, 256 if self.refine else 1024, rows.n_features)

    def _project(self, rows: Rows, projection: Projection) -> Floats:
        with blas_threads(thread_count(self.n_jobs)), np.errstate(invalid="ignore", over="ignore"):
            Z = projection.apply(rows.X, rows.features)
            rows.require_finite(Z.sum(axis=1))
        return Z

    def _solve_projected(self, Z: Floats, machines: list[Machine]) -> list[Solution]:
        rows, C, tol = Rows(Z), self.C, max(self.tol, 1e-2) if self.refine else self.tol
        if self.refine and np.isinf(C):  # the original data may be separable when the projected is not
            C = 100 / rows.spread

        if self.solver == "smo":
            return [self._smo(Z, machine, C, tol) for machine in machines]

        def work(machine: Machine, watch: Watch) -> Solution:
            return solve(self._problem(rows, machine, C), tol, self.max_iter, watch=watch)

        try:
            return self._each(rows, work, machines)
        except NotSeparableError:
            raise NotSeparableError(
                "Not separable after the projection; use a finite C, more components or refine=True."
            ) from None

    def _smo(self, Z: Floats, machine: Machine, C: float, tol: float) -> Solution:
        """Equations (39) to (44) are the SMO step with a linear kernel on Z, given the right sign in (41)."""
        model = KernelSVM(
            C,
            "linear",
            loss=self.loss,
            tol=tol,
            max_iter=self.max_iter,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        ).fit(Z, *padded(machine, len(Z)))
        a = np.zeros(len(Z))
        a[model.support_] = np.abs(model.dual_coef_[0])
        return Solution(model.coef_[0], float(model.intercept_[0]), a, model.certificate_[0])

    def _finish(
        self, rows: Rows, machines: list[Machine], projection: Projection, projected: list[Solution]
    ) -> list[Solution]:
        features = np.arange(rows.d) if rows.features is None else rows.features
        is_mapped = _is_mapped(rows.X)

        def work(task: tuple[Machine, Solution], watch: Watch) -> tuple[Solution, float]:
            machine, found = task
            problem = self._problem(rows, machine, self.C)
            if self.refine:
                a = found.a if self.recovery == "dual" else np.zeros(rows.n)
                start = replace(found, w=projection.lift(found.w, features), a=a)
                solution = solve(problem, self.tol, self.max_iter, start, is_mapped, watch)
            else:
                lifted = projection.lift(found.w, features) if self.recovery == "none" else None
                solution = recover(problem, found, lifted, self.tol)
            return solution, problem.passes

        # Out of memory, one Hessian at a time is enough.
        results = self._each(rows, work, list(zip(machines, projected, strict=True)), in_turn=is_mapped)
        self.n_passes_ = float(1 + sum(passes for _, passes in results))
        return [solution for solution, _ in results]


def _is_mapped(X: Any) -> bool:
    while isinstance(X, np.ndarray):
        X = X.base
    return isinstance(X, mmap.mmap)


def _refuse_to_copy(X: Any) -> None:
    if not _is_mapped(X) or X.size * 8 <= LARGEST_COPY:
        return
    if X.dtype not in (np.float32, np.float64) or not X.flags.c_contiguous:
        raise ValueError(
            f"This memory-mapped array ({X.dtype}, {'' if X.flags.c_contiguous else 'not '}in C order) would "
            "have to be copied into memory. Save it as float32 or float64, row after row."
        )
