"""The interior-point method's linear system, reduced to normal equations on the shorter side of A.

slackness * dlam + A da + border dz = f
A' dlam - stiffness * da            = g
border' dlam - (0, last_stiffness) * dz = h
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from widemargin.arrays import Floats, Matrix
from widemargin.kernels.expansion import even_slices
from widemargin.threads import Team

NewtonSolver: TypeAlias = Callable[[Floats, Floats, Floats], tuple[Floats, Floats, Floats]]

SHARED_FROM = 2e7  # multiplications in a product that is worth sharing among threads
WIDEST_TILE = 4096


def factorise(
    A: Matrix, border: Floats, slackness: Floats, stiffness: Floats, last_stiffness: float, team: Team
) -> NewtonSolver | None:
    """A function from (f, g, h) to (dlam, da, dz), or None if rounding has left the system singular."""
    reduce = _on_rows if A.shape[0] <= A.shape[1] + 2 else _on_columns
    try:
        return reduce(A, border, slackness, stiffness, np.array([0.0, last_stiffness]), team)
    except np.linalg.LinAlgError:
        return None


def _on_rows(
    A: Matrix, border: Floats, slackness: Floats, stiffness: Floats, corner: Floats, team: Team
) -> NewtonSolver:
    solve = _normal_solver(A, 1 / stiffness, slackness, team)
    response = solve(border)
    inverse = np.linalg.inv(border.T @ response + np.diag(corner))

    def solver(f: Floats, g: Floats, h: Floats) -> tuple[Floats, Floats, Floats]:
        free = solve(f + A @ (g / stiffness))
        dz = inverse @ (free @ border - h)
        dlam = free - response @ dz
        return dlam, (dlam @ A - g) / stiffness, dz

    return solver


def _on_columns(
    A: Matrix, border: Floats, slackness: Floats, stiffness: Floats, corner: Floats, team: Team
) -> NewtonSolver:
    B = sparse.hstack([A, border], format="csr") if sparse.issparse(A) else np.hstack([A, border])
    solve = _normal_solver(B.T, 1 / slackness, np.append(stiffness, corner), team)

    def solver(f: Floats, g: Floats, h: Floats) -> tuple[Floats, Floats, Floats]:
        dx = solve((f / slackness) @ B - np.append(g, h))
        return (f - B @ dx) / slackness, dx[:-2], dx[-2:]

    return solver


def _normal_solver(B: Matrix, weights: Floats, diagonal: Floats, team: Team) -> Callable[[Floats], Floats]:
    """Solves with B diag(weights) B' + diag(diagonal)."""
    N = _weighted_gram(B, np.sqrt(weights), team)
    diagonal = diagonal + N.diagonal()
    # Near the optimum the matrix is singular to rounding. Lifting its diagonal by as little restores it.
    for lift in (0, 1e-15, 1e-13, 1e-11, 1e-8):
        np.fill_diagonal(N, diagonal * (1 + lift))
        factor, failed = lapack.dpotrf(N.T, lower=True, clean=False)
        if not failed:
            return lambda right: lapack.dpotrs(factor, right, lower=True)[0]
    raise np.linalg.LinAlgError


def _weighted_gram(B: Matrix, roots: Floats, team: Team) -> Floats:
    if sparse.issparse(B):
        scaled = sparse.csr_array(B * roots)
        return (scaled @ scaled.T).toarray()

    def gram(tiles: list[slice]) -> Floats:
        total = None
        for tile in tiles:
            scaled = B[:, tile] * roots[tile]
            total = scaled @ scaled.T if total is None else np.add(total, scaled @ scaled.T, out=total)
        return np.asarray(total)

    # The shares depend on the shape alone, so the number of threads cannot change a result.
    k, m = B.shape
    shares = 1 if k * k * m < SHARED_FROM else 2 if m < 2 * WIDEST_TILE else 4
    tiles = even_slices(m, min(WIDEST_TILE, -(-m // shares)))
    first, *others = team.map(gram, [tiles[share::shares] for share in range(shares)])
    for other in others:
        first += other
    return first
