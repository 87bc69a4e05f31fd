"""The linear SVM by dual random projection (Xi et al. 2017), finished on the original data."""

import mmap
import sys
from dataclasses import replace
from time import perf_counter
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from widemargin.arrays import Floats
from widemargin.errors import NotSeparableError
from widemargin.estimators.linear import ADVICE, BaseLinearSVM
from widemargin.estimators.machines import Machine, TrainingSet
from widemargin.estimators.parameters import COUNT, Constraints, one_of
from widemargin.formulations import LOSSES, Examples
from widemargin.kernels import Kernel
from widemargin.matrix import bulk_origin
from widemargin.solvers.certificate import Certificates
from widemargin.solvers.kernel import Machines, Workspace
from widemargin.solvers.linear import Rows, Solution, Watch, solve
from widemargin.solvers.projection import Projection
from widemargin.solvers.recovery import recover
from widemargin.threads import blas_threads, team_of, thread_count

PROJECTED_BYTES = 2**27  # n_components="auto" lets the projected data take this much.
# A start for refinement gets at most this many iterations. A projection mixes the columns, so if their units
# differ widely, the projected problem is far harder than the original.
ROUGH_ITERATIONS = {"squared_hinge": 25, "hinge": 100}
LARGEST_COPY = 2**30  # So many bytes of a memory-mapped array may be read into memory to convert it.


class ProjectedSVM(BaseLinearSVM):
    """A linear SVM trained on a random projection of the data, for data that does not fit in memory.

    It solves the problem of `LinearSVM` on X A, with A random, and carries the solution back to the
    original features. By default it then finishes on X, and so returns the model of `LinearSVM`. A tall
    memory-mapped array (`numpy.load(path, mmap_mode="r")`) is read in order, a few times, and never copied.

    Parameters
    ----------
    C, loss, fit_intercept
        As in `LinearSVM`.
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
        For the projected problem. "smo" is the solver of `KernelSVM`, which needs `fit_intercept=True`; `tol`
        then bounds that problem's KKT violation.
    class_weight, tol, max_iter, n_jobs
        As in `LinearSVM`. `max_iter` limits the projected solve and the refinement each.
    random_state : int or RandomState, optional
        Draws A.
    verbose : bool, default=False
        Show the iterations and the gap.

    Attributes
    ----------
    coef_, intercept_, certificate_
        As in `LinearSVM`, on the original features.
    n_components_, projection_seed_ : int
        With `projection`, they determine A.
    projected_coef_, projected_intercept_, projected_certificate_
        The projected problem's solution. Before a refinement it is solved only roughly.
    n_passes_ : float
        The rows of X that were read, in units of the whole matrix.
    seconds_ : dict
        The time taken to "project", to "solve" and to "finish" (to recover or to refine).

    References
    ----------
    Xi, Zhang, Li, Guan, Chen and Wang, "Linear kernel support vector machine based on dual random
    projection", Journal of Computer Applications 37(6), 2017.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(100, n_features=500, centers=2, random_state=0)
    >>> model = ProjectedSVM(n_components=20, random_state=0).fit(X, y)
    >>> model.certificate_.converged, model.score(X, y)
    (True, 1.0)
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **BaseLinearSVM._parameter_constraints,
        "n_components": [COUNT, one_of("auto")],
        "projection": [one_of("gaussian", "sparse")],
        "recovery": [one_of("dual", "none")],
        "refine": ["boolean"],
        "solver": [one_of("auto", "smo")],
    }
    _validation: ClassVar[dict[str, Any]] = {"ensure_all_finite": False}  # The check would cost a pass.
    _stored_attributes = ("n_components_", "projection_seed_")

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

    def _training_set(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> TrainingSet:
        _refuse_to_copy(X)
        return super()._training_set(X, y, sample_weight)

    def _fit(self, data: TrainingSet) -> None:
        if self.solver == "smo" and not self.fit_intercept:
            raise ValueError(
                'solver="smo" always fits an intercept; use fit_intercept=True or solver="auto".'
            )
        rows, machines = Rows.of(data.X), data.machines(self.multiclass)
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
        coef = None
        if self.recovery == "none" and not self.refine and not rows.columns.are_all:
            # rp weighs even the features that no training row has.
            coef = np.array([projection.lift(each.w, np.arange(rows.columns.width)) for each in projected])
        advice = ADVICE if self.refine else "That is the price of the projection; refine=True closes the gap."
        self._keep(rows, solutions, advice, coef)

    def _component_count(self, rows: Rows) -> int:
        if not isinstance(self.n_components, str):
            return int(self.n_components)
        affordable = max(PROJECTED_BYTES // (rows.n * rows.values.dtype.itemsize), 16)
        return min(affordable, 256 if self.refine else 1024, rows.columns.width)

    def _project(self, rows: Rows, projection: Projection) -> Floats:
        with blas_threads(thread_count(self.n_jobs)), np.errstate(invalid="ignore", over="ignore"):
            Z = projection.apply(rows.values, rows.columns.kept)
            rows.require_finite(Z.sum(axis=1))
        return Z

    def _solve_projected(self, Z: Floats, machines: list[Machine]) -> list[Solution]:
        rows, C, tol = Rows.of(Z), self.C, max(self.tol, 1e-2) if self.refine else self.tol
        if self.refine and np.isinf(C):  # The original data may be separable when the projected is not.
            C = 100 / rows.spread
        max_iter = (
            min(self.max_iter or sys.maxsize, ROUGH_ITERATIONS[self.loss]) if self.refine else self.max_iter
        )

        if self.solver == "smo":
            return [self._smo(Z, machine, C, tol) for machine in machines]

        def work(machine: Machine, watch: Watch) -> Solution:
            return solve(self._problem(rows, machine, C), tol, max_iter, watch=watch)

        try:
            return self._each(rows, work, machines)
        except NotSeparableError:
            raise NotSeparableError(
                "Not separable after the projection; use a finite C, more components or refine=True."
            ) from None

    def _smo(self, Z: Floats, machine: Machine, C: float, tol: float) -> Solution:
        """Equations (39) to (44) are the SMO step with a linear kernel on Z, given the right sign in (41)."""
        with team_of(self.n_jobs) as team:
            workspace = Workspace(Kernel("linear"), Z, team=team, max_steps=self.max_iter)
            found = LOSSES[self.loss](Examples(*machine, Machines([len(machine.rows)])), C, workspace, tol)
        beta, origin = found.coefficients(len(Z)), bulk_origin(Z)
        w = beta.data @ (Z[beta.indices] - origin)
        return Solution(
            w, float(found.intercept[0] - w @ origin), abs(beta).toarray()[0], found.certificates(tol)[0]
        )

    def _finish(
        self, rows: Rows, machines: list[Machine], projection: Projection, projected: list[Solution]
    ) -> list[Solution]:
        features = rows.columns.kept
        is_mapped = _is_mapped(rows.values)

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
