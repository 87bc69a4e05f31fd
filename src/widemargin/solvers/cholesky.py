"""Cholesky factors of matrices that rounding may have made singular."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from widemargin.arrays import Floats


class Factor(NamedTuple):
    """The factor L of a matrix L L'. What lies above the diagonal of `lower` has no meaning."""

    lower: Floats

    def solve(self, right: Floats) -> Floats:
        return dpotrs(self.lower, right, lower=True)[0]


def cholesky(
    matrix: Callable[[], Floats], diagonal: Floats | float, jitters: Iterable[float]
) -> Factor | None:
    """Factorise matrix() + diag(diagonal), or return None if that is not positive definite.

    Its diagonal is raised by each share in `jitters` in turn, until the factorisation succeeds. `matrix`
    makes a new C-ordered array for each try, of which the upper triangle is read and overwritten.
    """
    for jitter in jitters:
        square = matrix()
        entries = np.einsum("ii->i", square)
        entries += diagonal + jitter * np.abs(entries + diagonal)
        lower, failed = dpotrf(square.T, lower=True, overwrite_a=True, clean=False)
        if not failed:
            return Factor(lower)
    return None
