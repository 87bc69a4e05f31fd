"""A kernel and its parameters."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from widemargin.arrays import Floats, Indices, Matrix, column_moments
from widemargin.kernels.matrices import CalledMatrix, DistanceMatrix, GivenMatrix, KernelMatrix, PowerMatrix
from widemargin.kernels.points import bulk_origin, embed

KERNEL_NAMES = frozenset({"linear", "poly", "rbf", "potential", "precomputed"})


@dataclass(frozen=True)
class Kernel:
    """One of these, or a function of two sets of rows that returns their kernel matrix.

    linear       u.v
    poly         (gamma u.v + coef0)^degree
    rbf          exp(-gamma |u - v|^2)
    potential    exp(-gamma |u - v|), equation 36 of Cortes & Vapnik with gamma = 1 / sigma
    precomputed  a sample is its row of kernel values with the training samples
    """

    name: str | Callable[[Matrix, Matrix], Matrix] = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def __call__(self, A: Matrix, B: Matrix | None = None) -> Floats:
        """The whole matrix K(A, B), in float64."""
        return self.matrix(A, B).block()

    def matrix(
        self,
        A: Matrix,
        B: Matrix | None = None,
        *,
        rows: Indices | None = None,
        dtype: DTypeLike = np.float64,
        centre: bool = False,
    ) -> KernelMatrix:
        """K(A[rows], B), to be computed on demand. Without `B`, it is K(A[rows], A[rows]).

        `centre` moves a linear kernel's origin to `bulk_origin(A)`, which saves its digits and changes
        nothing but the intercept of an SVM. A precomputed kernel reads only `rows` and `B`, if it has `B`.
        """
        rows = np.arange(A.shape[0]) if rows is None else rows
        if callable(self.name):
            return CalledMatrix(self.name, A[rows], B)
        if self.name == "precomputed":
            return GivenMatrix(A, rows, rows) if B is None else GivenMatrix(B, rows, np.arange(B.shape[0]))
        if self.name == "linear":
            return PowerMatrix(*embed(A, B, rows, bulk_origin(A) if centre else None, 1.0, dtype), 1, 0.0)
        if self.name == "poly":
            return PowerMatrix(*embed(A, B, rows, None, self.gamma**0.5, dtype), self.degree, self.coef0)
        if self.name == "rbf":
            return DistanceMatrix(*embed(A, B, rows, bulk_origin(A), self.gamma**0.5, dtype), squared=True)
        return DistanceMatrix(*embed(A, B, rows, bulk_origin(A), self.gamma, dtype), squared=False)

    @property
    def has_gamma(self) -> bool:
        return self.name in ("poly", "rbf", "potential")

    @property
    def suits_float32(self) -> bool:
        """The potential's square root magnifies rounding, and users' own values are taken as they come."""
        return self.name in ("linear", "poly", "rbf")


def resolve_gamma(gamma: float | str, kernel: object, X: Matrix, weights: Floats | None = None) -> float:
    """A number for "scale" and "auto", which mean what they do in scikit-learn's `SVC`."""
    if not isinstance(gamma, str):
        return float(gamma)
    if kernel not in ("poly", "rbf", "potential"):
        return 1.0
    variance = 1.0
    if gamma == "scale":
        with np.errstate(over="ignore", invalid="ignore"):
            means, variances = column_moments(X, weights)
            variance = float(variances.mean() + means.var())
        if not np.isfinite(variance):
            raise ValueError("The variance of X overflows float64. Rescale the features.")
    value = 1 / (X.shape[1] * variance) if variance > 0 else 1.0
    return value**0.5 if kernel == "potential" else value  # its distance is not squared
