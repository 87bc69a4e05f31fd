"""The interior-point method's linear system, reduced to normal equations on the shorter side of A."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import iadd
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg import qr

from widemargin.arrays import Floats, Matrix, even_slices
from widemargin.kernels.sparse_products import SparseRows
from widemargin.solvers.cholesky import Factor, cholesky
from widemargin.threads import Team

NewtonSolver: TypeAlias = Callable[[Floats, Floats, Floats], tuple[Floats, Floats, Floats]]

SHARED_FROM = 2e7  # A product with this many multiplications is worth sharing among threads.
WIDEST_TILE = 4096
JITTERS = 0.0, 1e-15, 1e-13, 1e-11, 1e-8  # Near the optimum, the normal equations are singular to rounding.


@dataclass(frozen=True)
class NewtonSystem:
    """Equations for (dlam, da, dz), where z is the two unknowns that have no bounds.

        slackness dlam + A da + border dz = f
        A' dlam - stiffness da            = g
        border' dlam - corner dz          = h

    Forming normal equations squares their condition number. With `uses_qr`, the factor comes from a QR
    decomposition and each answer is refined, which gains about four digits at five times the cost.
    """

    A: Matrix
    border: Floats
    slackness: Floats
    stiffness: Floats
    corner: Floats
    uses_qr: bool
    team: Team

    def factorise(self) -> NewtonSolver:
        """Return a function from (f, g, h) to (dlam, da, dz), or raise `LinAlgError` if singular."""
        solver = self._on_rows() if self.A.shape[0] <= self.A.shape[1] + 2 else self._on_columns()

        def refined(f: Floats, g: Floats, h: Floats) -> tuple[Floats, Floats, Floats]:
            dlam, da, dz = solver(f, g, h)
            errors = solver(
                f - self.slackness * dlam - self.A @ da - self.border @ dz,
                g - dlam @ self.A + self.stiffness * da,
                h - dlam @ self.border + self.corner * dz,
            )
            return dlam + errors[0], da + errors[1], dz + errors[2]

        return refined if self.uses_qr else solver

    def _on_rows(self) -> NewtonSolver:
        solve = self._normal_solver(self.A, self.stiffness**-0.5, self.slackness)
        response = solve(self.border)
        inverse = np.linalg.inv(self.border.T @ response + np.diag(self.corner))

        def solver(f: Floats, g: Floats, h: Floats) -> tuple[Floats, Floats, Floats]:
            free = solve(f + self.A @ (g / self.stiffness))
            dz = inverse @ (free @ self.border - h)
            dlam = free - response @ dz
            return dlam, (dlam @ self.A - g) / self.stiffness, dz

        return solver

    def _on_columns(self) -> NewtonSolver:
        parts = [self.A, self.border]
        B = sparse.hstack(parts, format="csr") if sparse.issparse(self.A) else np.hstack(parts)
        solve = self._normal_solver(B.T, self.slackness**-0.5, np.append(self.stiffness, self.corner))

        def solver(f: Floats, g: Floats, h: Floats) -> tuple[Floats, Floats, Floats]:
            dx = solve((f / self.slackness) @ B - np.append(g, h))
            return (f - B @ dx) / self.slackness, dx[:-2], dx[-2:]

        return solver

    def _normal_solver(self, B: Matrix, scales: Floats, diagonal: Floats) -> Callable[[Floats], Floats]:
        """Return a solver for (B scales) (B scales)' + diag(diagonal)."""
        if self.uses_qr and not sparse.issparse(B):
            stacked = np.hstack([B * scales, np.diag(diagonal**0.5)]).T
            return Factor(
                np.asfortranarray(qr(stacked, overwrite_a=True, mode="raw", check_finite=False)[1].T)
            ).solve
        if (factor := cholesky(_gram(B, scales, self.team).copy, diagonal, JITTERS)) is None:
            raise np.linalg.LinAlgError("The normal equations are singular.")
        return factor.solve


def _gram(B: Matrix, scales: Floats, team: Team) -> Floats:
    if sparse.issparse(B):
        rows = SparseRows.of(sparse.csr_array(B * scales))
        return np.vstack(team.map(lambda part: rows[part].products(rows), even_slices(B.shape[0], 512)))

    def gram(share: slice) -> Floats:
        own, factors = B[:, share], scales[share]
        parts = (own[:, tile] * factors[tile] for tile in even_slices(len(factors), WIDEST_TILE))
        return reduce(iadd, (part @ part.T for part in parts))

    # The shares depend on the shape alone, so the number of threads cannot change a result.
    k, m = B.shape
    shares = 1 if k * k * m < SHARED_FROM else 2 if m < 2 * WIDEST_TILE else 4
    return reduce(iadd, team.map(gram, even_slices(m, -(-m // shares))))
