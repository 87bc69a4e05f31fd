"""A kernel and its parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from widemargin.arrays import Floats, Indices, Matrix, column_moments
from widemargin.kernels.distances import PotentialMatrix, RBFMatrix
from widemargin.kernels.matrices import CalledMatrix, GivenMatrix, KernelMatrix
from widemargin.kernels.powers import LinearMatrix, PolynomialMatrix
from widemargin.kernels.sigmoid import SigmoidMatrix


class Family(NamedTuple):
    """What the rest of the package needs to know about a kind of kernel."""

    matrix: Any  # This `KernelMatrix` class has `of(kernel, X, rows, dtype, centre)`.
    gamma_power: float | None  # Gamma multiplies a squared length to this power. None is no gamma.
    suits_float32: bool


KERNELS = {
    "linear": Family(LinearMatrix, None, suits_float32=True),
    "poly": Family(PolynomialMatrix, 1.0, suits_float32=True),
    "rbf": Family(RBFMatrix, 1.0, suits_float32=True),
    "sigmoid": Family(SigmoidMatrix, 1.0, suits_float32=True),
    "potential": Family(PotentialMatrix, 0.5, suits_float32=False),  # Its square root magnifies rounding.
    "precomputed": Family(GivenMatrix, None, suits_float32=False),
}
_CALLED = Family(CalledMatrix, None, suits_float32=False)


@dataclass(frozen=True)
class Kernel:
    """A kernel function with its parameters. Call it on two sets of rows for their kernel matrix.

    Parameters
    ----------
    name : str or callable, default="rbf"
        One of these, or a function of two sets of rows that returns their kernel matrix::

            linear       u.v
            poly         (gamma u.v + coef0)^degree
            rbf          exp(-gamma |u - v|^2)
            sigmoid      tanh(gamma u.v + coef0)
            potential    exp(-gamma |u - v|), equation 36 of Cortes & Vapnik with gamma = 1 / sigma
            precomputed  a sample is its row of kernel values with the training samples

    gamma : float, default=1.0
        The scale of inner products or distances.
    degree : int, default=3
        The polynomial's degree.
    coef0 : float, default=0.0
        The constant of the polynomial and sigmoid kernels.

    Examples
    --------
    >>> import numpy as np
    >>> Kernel("poly", degree=2, coef0=1.0)(np.array([[1.0, 2.0]]), np.array([[3.0, 0.0]]))
    array([[16.]])
    """

    name: str | Callable[[Matrix, Matrix], Matrix] = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def __post_init__(self) -> None:
        if not callable(self.name) and self.name not in KERNELS:
            raise ValueError(f"There is no kernel {self.name!r}. The kernels are {', '.join(KERNELS)}.")

    def __call__(self, A: Matrix, B: Matrix | None = None) -> Floats:
        """Return the whole matrix K(A, B) in float64. Without `B`, it is K(A, A)."""
        K = self.matrix(A)
        return (K if B is None else K.against(B)).block()

    def matrix(
        self, X: Matrix, rows: Indices | None = None, dtype: DTypeLike = np.float64, centre: bool = False
    ) -> KernelMatrix:
        """Return the square kernel matrix of some samples, whose values are computed on demand.

        Parameters
        ----------
        X : array or CSR matrix of shape (n_samples, n_features)
            The data.
        rows : array of int, optional
            The samples to take, in order. By default all.
        dtype : float64 or float32, default=float64
            The precision to compute in.
        centre : bool, default=False
            Move a linear kernel's origin to `bulk_origin(X)`. That saves its digits, and changes nothing but
            the intercept of a machine whose coefficients sum to zero.

        Returns
        -------
        KernelMatrix
            Its `against` gives the matrix between these samples and others.
        """
        rows = np.arange(X.shape[0]) if rows is None else rows
        return self.family.matrix.of(self, X, rows, np.dtype(dtype), centre)

    @property
    def family(self) -> Family:
        """What kind of kernel it is."""
        return _CALLED if callable(self.name) else KERNELS[self.name]

    @property
    def has_gamma(self) -> bool:
        """Whether its values depend on `gamma`."""
        return self.family.gamma_power is not None

    @property
    def is_indefinite(self) -> bool:
        """Whether it is known to make problems that are not convex. Users' own kernels are trusted."""
        return self.name == "sigmoid" or (self.name == "poly" and self.coef0 < 0 and self.degree > 1)


def resolve_gamma(gamma: float | str, kernel: Any, X: Matrix, weights: Floats | None = None) -> float:
    """Return a number for "scale" and "auto", which mean what they do in scikit-learn's `SVC`."""
    if not isinstance(gamma, str):
        return float(gamma)
    if (power := Kernel(kernel).family.gamma_power) is None:
        return 1.0
    variance = 1.0
    if gamma == "scale":
        with np.errstate(over="ignore", invalid="ignore"):
            means, variances = column_moments(X, weights)
            variance = float(variances.mean() + means.var())
        if not np.isfinite(variance):
            raise ValueError("The variance of X overflows float64. Rescale the features.")
    return (1 / (X.shape[1] * variance)) ** power if variance > 0 else 1.0
