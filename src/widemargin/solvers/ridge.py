"""The linear system of a ridge regression, which is what each Newton step of the linear methods solves.

For a matrix A and weights h >= 0, the unknowns x and s satisfy

    x + A's = g,    s = h (e + A x).

Eliminating s leaves one unknown for each column of A, and eliminating x leaves one for each row. Either
system is the identity plus a Gram matrix, and is factorised or solved by conjugate gradients.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from widemargin.arrays import Floats
from widemargin.matrix import DataMatrix
from widemargin.solvers.cholesky import cholesky

JITTERS = 10.0 ** np.arange(-15, 4, 2)


class Iterations(NamedTuple):
    """Limits for conjugate gradients, and the share of the Gram matrix's diagonal that preconditions them."""

    most: int
    rtol: float
    damping: float = 1.0


def conjugate_gradients(
    multiply: Callable[[Floats], Floats], diagonal: Floats, right: Floats, limits: Iterations
) -> tuple[Floats, bool]:
    """Return an approximate solution, and whether it met `rtol`. The system is scaled to a unit diagonal."""
    scale = diagonal**-0.5
    operator = LinearOperator((len(right),) * 2, lambda x: scale * multiply(scale * x), dtype=np.float64)
    x, unfinished = cg(operator, scale * right, rtol=limits.rtol, maxiter=limits.most)
    return scale * x, not unfinished


class RidgeSystem(NamedTuple):
    """Each method factorises, unless it is given `iterations`. It also tells whether it succeeded."""

    A: DataMatrix
    h: Floats
    g: Floats
    e: Floats | None = None

    def by_columns(self, iterations: Iterations | None = None) -> tuple[Floats, bool]:
        """Return x."""
        A, h, g, e = self
        right = g if e is None else g - A.combine(h * e)
        if iterations is None:
            return _factorised(lambda: A.scatter(h), right)
        diagonal = 1 + iterations.damping * A.scatter_diagonal(h)
        return conjugate_gradients(lambda x: x + A.scatter_product(h, x), diagonal, right, iterations)

    def by_rows(self, iterations: Iterations | None = None) -> tuple[Floats, Floats, bool]:
        """Return x and s."""
        A, h, g, e = self
        roots = np.sqrt(h)
        right = roots * (A.correlate(g) if e is None else A.correlate(g) + e)

        def multiply(z: Floats) -> Floats:
            return z + roots * A.correlate(A.combine(roots * z))

        if iterations is None:
            z, is_solved = _factorised(lambda: roots[:, None] * A.gram * roots, right)
        else:
            diagonal = 1 + iterations.damping * h * A.squared_norms
            z, is_solved = conjugate_gradients(multiply, diagonal, right, iterations)
        return g - A.combine(roots * z), roots * z, is_solved


def _factorised(gram: Callable[[], Floats], right: Floats) -> tuple[Floats, bool]:
    factor = cholesky(gram, 1.0, JITTERS)
    return (np.zeros_like(right), False) if factor is None else (factor.solve(right), True)
