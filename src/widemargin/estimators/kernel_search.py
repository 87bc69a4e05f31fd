"""What the searches over a kernel machine's parameters share: the default grids, and the kernel's rows."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from scipy import sparse
from tqdm import tqdm

from widemargin.arrays import Floats, Indices, Matrix, column_moments
from widemargin.estimators.dual import KernelMachine
from widemargin.estimators.parameters import Constraints
from widemargin.estimators.search import GRID, SearchMixin, checked_grid, is_count
from widemargin.kernels import Kernel
from widemargin.solvers.kernel import DualSolution
from widemargin.threads import Team, team_of

GAMMA_RANGE, N_GAMMAS = (1 / 16, 4.0), 4  # The default grid spans these multiples of a gamma that suits X.

Step = Callable[..., DualSolution]  # A formulation that takes (workspace, tol, previous, certify).
Result = TypeVar("Result")


class KernelSearch(SearchMixin, KernelMachine):
    """For an estimator with the parameters `Cs` and `gammas`."""

    _grid_constraints: ClassVar[Constraints] = {**SearchMixin._search_constraints, "Cs": GRID, "gammas": GRID}
    gammas: Any

    def _kernels(self, X: Matrix, copies: Floats | None) -> list[Kernel]:
        power, has_products = Kernel(self.kernel).family.gamma_power, self.kernel in ("poly", "sigmoid")
        if power is None or (self.gammas is None and self.kernel == "poly"):
            return [self._kernel(X, "scale", copies)]
        if not is_count(self.gammas):
            gammas = checked_grid("gammas", self.gammas)
        elif has_products:
            gammas = self._kernel(X, "scale", copies).gamma * spread(GAMMA_RANGE, self.gammas or N_GAMMAS)
        else:  # Unlike "scale", this ignores the columns' means, as distances do.
            variance = column_moments(X, copies)[1].sum() or 1.0
            gammas = (1 / variance) ** power * spread(GAMMA_RANGE, self.gammas or N_GAMMAS)
        return [self._kernel(X, gamma, None) for gamma in gammas]

    def _typical_value(self, X: Matrix, copies: Floats | None, kernel: Kernel) -> float:
        """Return the size of the kernel's values, by which the default Cs are divided."""
        if kernel.name == "linear":
            return column_moments(X, copies)[1].sum() or 1.0
        return np.average(np.abs(kernel.matrix(X).diagonal()), weights=copies) or 1.0

    def _along_path(
        self,
        X: Matrix,
        kernels: list[Kernel],
        steps: Sequence[Step],
        tol: float,
        tests: list[Indices],
        fold_of: Indices,
        judge: Callable[[Iterator[Floats]], Result],
    ) -> tuple[list[Result], int]:
        """Take the `steps` with each kernel, each from the last one's solution. Every step solves all folds.

        `fold_of` has each machine's fold, and `tests` each fold's held-out rows. `judge` is given each
        fold's held-out outputs in turn (steps x machines x rows). Return what it makes of each kernel's, and
        how many fits missed their tolerance.
        """

        def follow(kernel: Kernel) -> tuple[Result, int]:
            workspace = self._workspace(X, kernel, team, n_fits=len(steps) * len(tests))
            solution, coefficients, intercepts, missed = None, [], [], 0
            for step in steps:
                solution = step(workspace, tol, solution, certify=False)
                coefficients.append(solution.coefficients(X.shape[0]))
                intercepts.append(solution.intercept)
                missed += int(np.sum(~solution.meets(tol)))
                bar.update()
            stacked, intercept = sparse.vstack(coefficients, format="csr"), np.concatenate(intercepts)

            def outputs(fold: int) -> Floats:
                own = np.flatnonzero(np.tile(fold_of == fold, len(steps)))
                sums = workspace.outputs_at(tests[fold], stacked[own]) + intercept[own, None]
                return sums.reshape(len(steps), -1, len(tests[fold]))

            return judge(map(outputs, range(len(tests)))), missed

        # Side by side, the kernels keep all threads busy. But each has a matrix of its own.
        all_fit = 8 * len(kernels) * X.shape[0] ** 2 <= self._cache_bytes
        with (
            team_of(self.n_jobs) as team,
            tqdm(total=len(steps) * len(kernels), desc="candidates", disable=not self.verbose) as bar,
        ):
            results, missed = zip(*(team if all_fit else Team()).map(follow, kernels), strict=True)
        return list(results), sum(missed)


def spread(ends: tuple[float, float], count: Any) -> Floats:
    """Return `count` round numbers, evenly spaced in their logarithms. A single one lies in the middle."""
    values = np.geomspace(*ends, count) if count > 1 else np.sqrt([ends[0] * ends[1]])
    return np.array([float(f"{value:.3g}") for value in values])
