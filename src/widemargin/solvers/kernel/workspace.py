"""What lasts from one solve to the next: the kernel matrix, its cached rows and the last point."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from widemargin.arrays import Floats, Indices, Mask, Matrix
from widemargin.kernels import Kernel, KernelMatrix
from widemargin.kernels.expansion import Expansion
from widemargin.kernels.local import LocalMatrix, localised
from widemargin.kernels.stored import StoredMatrix
from widemargin.matrix import is_better_dense
from widemargin.solvers.kernel.cache import RowCache
from widemargin.solvers.kernel.decomposition import Decomposition, Progress, is_worth_storing
from widemargin.solvers.kernel.layout import Layout
from widemargin.solvers.kernel.problem import DualProblem
from widemargin.solvers.kernel.solution import DualSolution
from widemargin.solvers.kernel.state import State
from widemargin.solvers.kernel.verification import EPSILON, ErrorBound
from widemargin.threads import Team

FLOAT32_FROM_ROWS = 256  # With fewer samples, float32 saves no time.
FLOAT32_FROM_TOL = 1e-5  # A tighter tolerance is out of float32's reach.
FLOAT32_RANGE = 1e-20, 1e30  # The largest kernel value must lie in here, well clear of float32's limits.
COPY_SHARE = 1 / 8  # A working copy of the data is kept if it takes at most this share of the cache.
SCORING_NOISE = 0.4  # Measured errors of outputs stay within this share of what `Rounding.typical` suggests.


@dataclass(eq=False)
class Workspace:
    """A kernel on some data, and the resources that solving on it may use.

    Problems that have the same `rows` array, solved one after another, share cached kernel rows. Moving from
    one's solution to the next one's start costs nothing if the start is a multiple of that solution.

    Parameters
    ----------
    kernel : Kernel
        The kernel. A linear one is taken about `bulk_origin(X)`, and so is the intercept of its solutions.
    X : array or CSR matrix of shape (n_samples, n_features)
        The data.
    cache_bytes : float, default=2 GB
        The memory for kernel values.
    team : Team, optional
        The threads. By default the caller works alone.
    max_steps : int, optional
        The most SMO steps for each machine.
    n_fits : int, default=1
        How many fits the coming solves amount to. With more, more of the matrix is worth keeping.
    progress : callable, optional
        After each round it is told how many machines are unfinished, and the worst violation.

    Examples
    --------
    See `solve`.
    """

    kernel: Kernel
    X: Matrix
    cache_bytes: float = 2.0**31
    team: Team = field(default_factory=Team)
    max_steps: int | None = None
    n_fits: int = 1
    progress: Progress | None = None

    def outputs_at(self, rows: Indices, coefficients: Matrix) -> Floats:
        """Evaluate machines that were solved here on some rows of the data, reusing a stored matrix.

        Parameters
        ----------
        rows : array of int
            The samples to evaluate on.
        coefficients : sparse matrix of shape (n_machines, n_samples)
            The machines, as `DualSolution.coefficients` gives them.

        Returns
        -------
        array of shape (n_machines, len(rows))
            Their outputs, without the intercepts.
        """
        layout, K = self.optimiser.state.layout, self.optimiser.decomposition.K
        expansion, positions = Expansion(coefficients, layout.position), layout.position[rows]
        if (positions < 0).any():
            return expansion(K.against(self.X[rows]), self.team)
        return expansion(K, self.team, positions)

    def scoring_precision(self, solution: DualSolution, tol: float) -> str:
        """Choose the precision of the kernel values with which to score new samples.

        Parameters
        ----------
        solution : DualSolution
            Machines that were solved here.
        tol : float
            The error to accept in an output.

        Returns
        -------
        {"float32", "float64"}
            "float32" if its typical error is well within `tol`.
        """
        optimiser, rounding = self.optimiser, self.optimiser.bound.rounding
        if not (optimiser.suits_float32 and _in_float32_range(rounding.sizes**2)):
            return "float64"
        terms = (
            solution.beta
            * (rounding.sizes * rounding.typical)[optimiser.layout.position[solution.problem.rows]]
        )
        noise = np.finfo(np.float32).eps * solution.problem.machines.reduce(terms**2).max() ** 0.5
        return "float32" if SCORING_NOISE * noise <= tol else "float64"

    def _optimiser_for(self, problem: DualProblem, tol: float) -> "Optimiser":
        if not hasattr(self, "optimiser") or self.optimiser.state.layout.rows is not problem.rows:
            # It gets a copy of the settings. A cycle would keep the cache until Python next collects garbage.
            self.optimiser: Optimiser = Optimiser(replace(self), Layout(problem, self.X.shape[0]), tol)
        return self.optimiser


def checked_diagonal(K: KernelMatrix) -> Floats:
    """Return the diagonal, or refuse a kernel whose values are too large to work with."""
    diagonal = K.diagonal()
    if not np.abs(diagonal).max() < 1e300:
        raise ValueError(
            "The kernel's values overflow float64. Rescale the features, or lower gamma or degree."
        )
    return diagonal


def _in_float32_range(values: Floats) -> bool:
    return bool(FLOAT32_RANGE[0] < np.abs(values).max() < FLOAT32_RANGE[1])


class Optimiser:
    """A layout's state and kernel rows, in the cheapest precision that has served so far."""

    def __init__(self, workspace: Workspace, layout: Layout, tol: float) -> None:
        self.workspace, self.layout = workspace, layout
        is_large, is_loose = len(layout.order) >= FLOAT32_FROM_ROWS, tol >= FLOAT32_FROM_TOL
        self.suits_float32 = is_large and is_loose and workspace.kernel.family.suits_float32
        # For one fit, a matrix that is stored whole costs less in float64 than in float32 and then verified.
        is_stored_once = workspace.n_fits == 1 and self._is_stored(np.float64)
        may_round = self.suits_float32 and not is_stored_once
        self.is_local = False
        K = self._matrix(np.float32 if may_round else np.float64)
        if may_round and not _in_float32_range(K.diagonal()):
            K = self._matrix(np.float64)
        is_narrow = not self._is_stored(K.dtype) and K.is_narrow
        K = localised(K) if is_narrow else K
        self.is_local = isinstance(K, LocalMatrix)
        self.state = State(layout, checked_diagonal(K), is_narrow)
        self._work_on(K)

    @property
    def is_float32(self) -> bool:
        return self.decomposition.K.dtype == np.float32

    def exact_matrix(self) -> KernelMatrix:
        return self._float64_matrix if self.is_float32 else self.decomposition.K

    @cached_property
    def _float64_matrix(self) -> KernelMatrix:
        return self._matrix(np.float64)

    def move_to(self, problem: DualProblem) -> None:
        """Pose the problem, and go to its start by scaling the last point and adding the rows that differ."""
        state, machines, beta = self.state, self.state.machines, self.state.variables.beta
        state.pose(problem)
        if not (beta.any() or problem.start.any()):
            return
        start = self.layout.place(problem.start)
        old, new = (machines.reduce(np.abs(each), np.maximum) for each in (beta, start))
        # A far smaller point may be mere rounding, which scaling would magnify.
        factors = np.divide(new, old, np.zeros(len(old)), where=old > 1e-6 * new)
        each = machines.repeat(factors)
        state.outputs *= each
        state.exact_beta *= each
        self.bound.scale(factors)
        changes, beta[:] = start - beta * each, start
        if len(moved := np.flatnonzero(np.abs(changes) > 8 * EPSILON * np.abs(start))):
            self.decomposition.add_rows(moved, changes[moved], state.is_free(moved))

    def refresh(self, machines: Mask) -> None:
        """Sum these machines' outputs anew from float64 rows. Rounded rows then carry only later changes."""
        state, beta, own = self.state, self.state.variables.beta, self.state.machines.repeat(machines)
        K = self.exact_matrix()
        cache = RowCache(K, self.layout) if self.is_float32 else self.decomposition.cache
        state.outputs[own], state.exact_beta[own] = 0.0, beta[own]
        support = np.flatnonzero(own & (beta != 0))
        cache.add(support, beta[support], state.is_free(support), state.outputs, self.workspace.team)
        self.bound.reset(machines, beta, K.rounding() if self.is_float32 else self.bound.rounding)

    def switch_to_float64(self) -> None:
        """Go on with float64 rows."""
        del self.decomposition  # Otherwise both precisions would be in memory at once.
        self._work_on(self._float64_matrix)
        # Where rounding made the matrix indefinite, the steps have run away and are of no use.
        self.state.restart(~(self.state.noise(np.float32) < self.state.scale))
        self.refresh(np.ones(len(self.state.machines), bool))

    def _work_on(self, K: KernelMatrix) -> None:
        workspace, is_single = self.workspace, self.workspace.n_fits == 1
        capacity, copied = self._capacity(K.dtype), K.shape[0] * workspace.X.shape[1]
        if not (self._is_stored(K.dtype) or self.is_local) and copied <= COPY_SHARE * capacity:
            K, capacity = K.prepared(), capacity - copied
        self.bound = ErrorBound(self.layout, K.rounding(), tracks_mass=is_single and K.dtype == np.float32)
        K = StoredMatrix(K, workspace.team) if self._is_stored(K.dtype) else K
        self.decomposition = Decomposition(K, self.state, self.bound, capacity, workspace.team, not is_single)

    def _matrix(self, dtype: DTypeLike) -> KernelMatrix:
        kernel, X, rows = self.workspace.kernel, self.workspace.X, self.layout.order
        if self.is_local:
            return LocalMatrix.of(kernel, X, rows, np.dtype(dtype), centre=True)
        return kernel.matrix(X, rows, dtype, centre=True)

    def _capacity(self, dtype: DTypeLike) -> int:
        return int(self.workspace.cache_bytes / np.dtype(dtype).itemsize)

    def _is_stored(self, dtype: DTypeLike) -> bool:
        X, kernel = self.workspace.X, self.workspace.kernel
        depth = X.shape[1] if is_better_dense(X) and kernel.name != "precomputed" else 0
        return is_worth_storing(self.layout, self._capacity(dtype), depth, self.workspace.n_fits)
