"""What the estimators on the kernel solver share: its resources, and the model that its solution gives."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from tqdm import tqdm

from widemargin.arrays import Indices, Matrix
from widemargin.errors import DegenerateModelWarning
from widemargin.estimators.base import CALLER, MarginEstimator
from widemargin.estimators.expansions import ExpansionMixin
from widemargin.estimators.parameters import POSITIVE, Constraints, one_of
from widemargin.kernels import Kernel
from widemargin.matrix import bulk_origin
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.kernel import DualSolution, Workspace
from widemargin.threads import Team, team_of

AUTO_CACHE_MB = 2048
MOST_SCORE_ERROR = 1e-3  # Scores are this accurate even if `tol` is looser.
ADVICE = "Raise max_iter or tol, lower C, or scale the features."

Train = Callable[[Workspace, float], DualSolution]  # A formulation, given a workspace and a tolerance.
Trained = tuple[list[DualSolution], list[Certificate], str]  # The last part is the precision for scoring.


class KernelMachine(ExpansionMixin, MarginEstimator):
    """An estimator that is trained by `solvers.kernel`. It knows nothing of labels or losses."""

    _parameter_constraints: ClassVar[Constraints] = {
        **MarginEstimator._parameter_constraints,
        **ExpansionMixin._kernel_constraints,
        "cache_size": [one_of("auto"), POSITIVE],
    }
    _validation: ClassVar[dict[str, Any]] = {"order": "C"}
    _advice = ADVICE
    _if_constant: ClassVar[str | None] = "Raise C or gamma, or scale the features."
    _sums_to_zero: ClassVar[bool] = True  # If the coefficients do, a linear kernel may move its origin.
    tol: float
    cache_size: float | str
    max_iter: int | None
    verbose: int

    @property
    def _cache_bytes(self) -> float:
        return 2**20 * (AUTO_CACHE_MB if isinstance(self.cache_size, str) else self.cache_size)

    @property
    def _max_steps(self) -> int | None:
        return self.max_iter

    @property
    def _tolerance(self) -> float:
        return self.tol

    def _workspace(self, X: Matrix, kernel: Kernel, team: Team, n_fits: int = 1) -> Workspace:
        if kernel.name == "linear" and not self._sums_to_zero:
            kernel = Kernel("poly", degree=1)  # It has the same values, and the solver never centres it.
        return Workspace(kernel, X, self._cache_bytes, team, self._max_steps, n_fits)

    def _solved(self, X: Matrix, kernel: Kernel, train: Train, count: int = 1, n_fits: int = 1) -> Trained:
        """Run a formulation of `count` machines, with the threads, the cache and the progress bar."""
        with (
            team_of(self.n_jobs) as team,
            tqdm(total=count, desc="machines", disable=not self.verbose, miniters=0) as bar,
        ):

            def show(unfinished: int, violation: float) -> None:
                bar.set_postfix_str(f"KKT violation {violation:.1e}", refresh=False)
                bar.update(count - unfinished - bar.n)

            workspace = self._workspace(X, kernel, team, n_fits)
            workspace.progress = show if self.verbose else None
            solution = train(workspace, self._tolerance)
        precision = workspace.scoring_precision(solution, min(self._tolerance, MOST_SCORE_ERROR))
        return [solution], solution.certificates(self._tolerance), precision

    def _keep(self, X: Matrix, kernel: Kernel, trained: Trained, sorted_by: Indices | None = None) -> None:
        """Set the fitted attributes. The support vectors keep their order, unless `sorted_by` has keys."""
        solutions, certificates, precision = trained
        parts = [solution.coefficients(X.shape[0]) for solution in solutions]
        coefficients = parts[0] if len(parts) == 1 else sparse.vstack(parts, format="csr")
        intercept = np.concatenate([solution.intercept for solution in solutions])
        support = np.flatnonzero(np.bincount(coefficients.indices, coefficients.data != 0))
        if sorted_by is not None:
            support = support[np.argsort(sorted_by[support], kind="stable")]
        origin = bulk_origin(X) if kernel.name == "linear" and self._sums_to_zero else None
        function = self._expansion(X, kernel, support, coefficients, intercept, precision, origin)
        if kernel.is_indefinite:  # The dual's value bounds the optimum only if the problem is convex.
            certificates = [replace(each, dual_objective=None) for each in certificates]
        self._set_fitted(function, certificates, self._advice, stacklevel=CALLER + 1)
        if self._if_constant and self.certificate_.converged and all(each.is_constant for each in solutions):
            message = f"The model's output is the same for every sample. {self._if_constant}"
            warnings.warn(message, DegenerateModelWarning, stacklevel=CALLER)
