"""The kernels that are powers of an inner product."""

from typing import TYPE_CHECKING, Self

import numpy as np
from numba import njit

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.kernels.matrices import ProductMatrix, Rounding
from widemargin.kernels.points import Points
from widemargin.matrix import bulk_origin, shifted
from widemargin.threads import Team

if TYPE_CHECKING:
    from widemargin.kernels.kernel import Kernel


class PolynomialMatrix(ProductMatrix):
    """(gamma u.v + coef0)^degree."""

    @classmethod
    def of(cls, kernel: "Kernel", X: Matrix, rows: Indices, dtype: np.dtype, centre: bool) -> Self:
        return cls.embedded(kernel, X, rows, np.zeros(X.shape[1]), kernel.gamma**0.5, dtype)

    @property
    def terms(self) -> tuple[float, int]:
        """The constant and the degree."""
        return self.kernel.coef0, int(self.kernel.degree)

    def between(self, left: Points, right: Points) -> Floats:
        values, (constant, degree) = left.inner_products(right), self.terms
        if degree != 1 or constant:
            _raise_to_power(values, self.dtype.type(constant), degree)
        return values

    def diagonal(self) -> Floats:
        constant, degree = self.terms
        with np.errstate(over="ignore"):
            return (self.left.squared_norms.astype(np.float64) + constant) ** degree

    def rounding(self) -> Rounding:
        # By the Cauchy-Schwarz inequality, the terms of u.v + coef0 have a total size of at most this root.
        constant, degree = self.terms
        with np.errstate(over="ignore"):
            sizes = (self.left.squared_norms.astype(np.float64) + abs(constant)) ** (degree / 2)
            absolute = sizes * np.expm1(degree * self.roundings * self.roundoff)
        return Rounding(
            sizes, absolute, np.full(len(sizes), np.inf), sizes * degree * self.roundings**0.5 / 2
        )


class LinearMatrix(PolynomialMatrix):
    """u.v."""

    @classmethod
    def of(cls, kernel: "Kernel", X: Matrix, rows: Indices, dtype: np.dtype, centre: bool) -> Self:
        return cls.embedded(kernel, X, rows, bulk_origin(X) if centre else np.zeros(X.shape[1]), 1.0, dtype)

    @property
    def terms(self) -> tuple[float, int]:
        return 0.0, 1

    def outputs(self, support: Indices, coefficients: Floats, others: Indices, team: Team) -> Floats:
        # Through the weight vector, the cost grows with the samples and not with their pairs.
        samples = self.left.rows[np.concatenate([support, others])]
        moved = shifted(self.left.source[samples], self.embedding.origin)
        return moved @ (coefficients @ moved[: len(support)])


@njit(cache=True, nogil=True)
def _raise_to_power(values: Floats, constant: float, degree: int) -> None:
    # Each factor takes one pass over a row. Unlike a call to pow, these loops are vectorised.
    base = np.empty(values.shape[1], values.dtype)
    for i in range(len(values)):
        row = values[i]
        for j in range(len(row)):
            base[j] = row[j] + constant
            row[j] = 1
        for _ in range(degree):
            for j in range(len(row)):
                row[j] *= base[j]
