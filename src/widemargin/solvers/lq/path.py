"""Whole grids of (c, q), for each machine, by the default solvers or the paper's."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Matrix
from widemargin.matrix import Columns
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.lq import cg
from widemargin.solvers.lq.descent import Descent
from widemargin.solvers.lq.design import Regression, regression
from widemargin.solvers.lq.newton import newton_path
from widemargin.solvers.lq.objective import TOL, Problem
from widemargin.threads import Team

Point = tuple[float, float]  # (c, q)
CG_BLOCK = 90  # The grid points that one thread takes at a time, under the paper's method.


@dataclass(frozen=True)
class Solutions:
    """Indexed by grid point, then by machine. `coefs` covers only the data's `columns`."""

    coefs: Floats
    intercepts: Floats
    certificates: list[list[Certificate]]
    columns: Columns

    @property
    def n_unconverged(self) -> int:
        return sum(not machine.converged for point in self.certificates for machine in point)

    def scores(self, X: Matrix) -> Floats:
        """The machines' outputs on `X`, by grid point, sample and machine."""
        flat = (
            self.columns.take(X) @ self.coefs.reshape(self.intercepts.size, len(self.columns.kept)).T
            + self.intercepts.ravel()
        )
        return flat.reshape(-1, *self.intercepts.shape).transpose(1, 0, 2)


def solve_grid(
    data: Regression, points: Sequence[Point], tol: float | None, max_iter: int | None, team: Team
) -> Solutions:
    """Solve by the default solvers. Points that share a q share their work."""
    coefs = np.empty((len(points), len(data.targets), data.design.n_features))
    certificates: dict[tuple[int, int], Certificate] = {}

    def solve(task: tuple[float, int]) -> None:
        q, machine = task
        order = sorted(
            (index for index, point in enumerate(points) if point[1] == q), key=lambda i: -points[i][0]
        )
        cs, problem = [points[index][0] for index in order], (data.design, data.targets[machine])
        solutions: Iterator[tuple[Floats, Certificate]]
        if q <= 1:
            solutions = map(Descent(*problem, q, tol or TOL, max_iter).solve, cs)
        else:
            solutions = newton_path(*problem, cs, q, tol or TOL, max_iter)
        for index, solution in zip(order, solutions, strict=True):
            coefs[index, machine], certificates[index, machine] = solution

    machines = range(len(data.targets))
    team.map(solve, [(q, machine) for q in sorted({q for _, q in points}) for machine in machines])
    by_point = [[certificates[index, machine] for machine in machines] for index in range(len(points))]
    return Solutions(coefs, data.target_means - coefs @ data.column_means, by_point, data.columns)


def solve_grid_by_cg(
    X: Matrix,
    signs: Floats,
    weights: Floats,
    fit_intercept: bool,
    points: Sequence[Point],
    tol: float | None,
    max_iter: int | None,
    team: Team,
) -> Solutions:
    """Solve by the paper's method, whose intercept is the penalised weight of a column of ones."""
    width = X.shape[1]
    if fit_intercept:
        ones = np.ones((X.shape[0], 1), dtype=X.dtype)
        X = sparse.hstack([X, ones], format="csr") if sparse.issparse(X) else np.hstack([X, ones])
    data, tol = regression(X, signs, weights, centre=False), tol or cg.TAU_1
    w = np.zeros((len(points), len(signs), X.shape[1]))
    certificates: dict[tuple[int, int], Certificate] = {}

    def solve(task: tuple[int, int]) -> None:
        machine, first = task
        t, chains = data.targets[machine], [[point] for point in points[first : first + CG_BLOCK]]
        for solved in cg.reweighted_cg(data.design, t, chains, tol=tol, max_iter=max_iter or cg.MAX_ITER):
            index = first + solved.chain
            problem = Problem(data.design, t, *points[index])
            w[index, machine, data.columns.kept] = solved.w
            certificates[index, machine] = cg.certificate(problem, solved.w, solved.history, tol)

    machines = range(len(signs))
    team.map(solve, [(machine, first) for machine in machines for first in range(0, len(points), CG_BLOCK)])
    intercepts = w[..., -1] if fit_intercept else np.zeros(w.shape[:2])
    by_point = [[certificates[index, machine] for machine in machines] for index in range(len(points))]
    return Solutions(
        np.ascontiguousarray(w[..., :width]), intercepts, by_point, Columns(np.arange(width), width)
    )
