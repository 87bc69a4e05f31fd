"""Kernel matrices that are never held whole."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numba import njit
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix, Selection
from widemargin.kernels.points import DeferredPoints, Points

ALL = slice(None)
Side: TypeAlias = Points | DeferredPoints


class KernelMatrix(ABC):
    """The kernel between two fixed sets of samples."""

    shape: tuple[int, int]
    dtype: np.dtype = np.dtype(np.float64)
    depth = 0  # the length of the dense products behind its values

    @abstractmethod
    def block(self, rows: Selection = ALL, columns: Selection = ALL) -> Floats:
        """K[rows][:, columns], as a new C-ordered array."""

    def on_columns(self, columns: Selection) -> Callable[[Selection], Floats]:
        """`block` for these columns, for when it will be asked for many sets of rows."""
        return lambda rows: self.block(rows, columns)

    def diagonal(self) -> Floats:
        """K(x, x) for the samples of a square matrix, in float64."""
        parts = [slice(start, start + 64) for start in range(0, self.shape[0], 64)]
        return np.concatenate([self.block(part, part).diagonal() for part in parts], dtype=np.float64)

    def magnitudes(self) -> Floats:
        """A number for each row that grows with the rounding in its values."""
        return self.diagonal()


class _ProductMatrix(KernelMatrix):
    def __init__(self, left: Side, right: Side) -> None:
        self.left, self.right = left, right
        self.shape, self.dtype = (len(left), len(right)), left.dtype
        self.depth = left.depth

    def block(self, rows: Selection = ALL, columns: Selection = ALL) -> Floats:
        left = self.left[rows]
        # Given one array twice, NumPy computes half of the symmetric product.
        return self._between(
            left, left if rows is columns and self.left is self.right else self.right[columns]
        )

    def on_columns(self, columns: Selection) -> Callable[[Selection], Floats]:
        right = self.right[columns]
        return lambda rows: self._between(self.left[rows], right)

    def magnitudes(self) -> Floats:
        return self.left.squared_norms

    @abstractmethod
    def _between(self, left: Points, right: Points) -> Floats: ...


class PowerMatrix(_ProductMatrix):
    """(u.v + offset)^degree."""

    def __init__(self, left: Side, right: Side, degree: int, offset: float) -> None:
        super().__init__(left, right)
        self.degree, self.offset = int(degree), self.dtype.type(offset)

    def _between(self, left: Points, right: Points) -> Floats:
        values = left.inner_products(right)
        if self.degree != 1 or self.offset:
            _raise_to_power(values, self.offset, self.degree)
        return values

    def diagonal(self) -> Floats:
        with np.errstate(over="ignore"):
            return (self.left.squared_norms.astype(np.float64) + self.offset) ** self.degree


class DistanceMatrix(_ProductMatrix):
    """exp(-|u - v|^2), or exp(-|u - v|)."""

    def __init__(self, left: Side, right: Side, squared: bool) -> None:
        super().__init__(left, right)
        self.squared = squared
        limits = np.finfo(self.dtype)
        self.resolution = 4 * limits.eps if squared else 64 * limits.eps
        self.farthest = -np.log(limits.tiny) - 8  # subnormal results would be slow

    def _between(self, left: Points, right: Points) -> Floats:
        values = left.inner_products(right)
        norms = left.squared_norms, right.squared_norms
        _negative_distances(values, *norms, self.squared, self.resolution, self.farthest)
        return np.exp(values, out=values)

    def diagonal(self) -> Floats:
        return np.where(np.isfinite(self.left.squared_norms), 1.0, np.inf)


class GivenMatrix(KernelMatrix):
    """Values from the user's array, which has a row for each of our columns."""

    def __init__(self, values: Matrix, rows: Indices, columns: Indices) -> None:
        self.values, self.rows, self.columns = values, rows, columns
        self.shape = len(rows), len(columns)

    def block(self, rows: Selection = ALL, columns: Selection = ALL) -> Floats:
        return _as_block(self.values[np.ix_(self.columns[columns], self.rows[rows])].T)


class CalledMatrix(KernelMatrix):
    """Values from the user's function."""

    def __init__(self, function: Callable[[Matrix, Matrix], Matrix], A: Matrix, B: Matrix | None) -> None:
        self.function, self.A, self.B = function, A, A if B is None else B
        self.shape = self.A.shape[0], self.B.shape[0]

    def block(self, rows: Selection = ALL, columns: Selection = ALL) -> Floats:
        A, B = self.A[rows], self.B[columns]
        values = _as_block(self.function(A, B))
        if values.shape != (A.shape[0], B.shape[0]):
            raise ValueError(
                f"Given {A.shape[0]} and {B.shape[0]} rows, the kernel function must return a matrix of "
                f"shape {(A.shape[0], B.shape[0])}, not {values.shape}."
            )
        if not np.isfinite(values).all():
            raise ValueError("The kernel function returned NaN or infinity.")
        return values


def _as_block(values: Matrix) -> Floats:
    return np.array(values.toarray() if sparse.issparse(values) else values, dtype=np.float64, order="C")


@njit(cache=True, nogil=True)
def _raise_to_power(values: Floats, offset: float, degree: int) -> None:
    # One pass over a row for each factor: unlike a call to pow, these loops are vectorised.
    base = np.empty_like(values[0]) if len(values) else np.empty(0, values.dtype)
    for i in range(len(values)):
        row = values[i]
        for j in range(len(row)):
            base[j] = row[j] + offset
            row[j] = 1
        for _ in range(degree):
            for j in range(len(row)):
                row[j] *= base[j]


@njit(cache=True, nogil=True, fastmath={"nsz", "contract"})
def _negative_distances(
    products: Floats, left: Floats, right: Floats, squared: bool, resolution: float, farthest: float
) -> None:
    zero = resolution - resolution  # in the working precision
    for i in range(len(left)):
        row, norm = products[i], left[i]
        for j in range(len(right)):
            norms = norm + right[j]
            distance = norms - row[j] - row[j]
            distance = zero if distance < resolution * norms else distance  # so little is only rounding
            if not squared:
                distance = np.sqrt(distance)
            row[j] = -(distance if distance < farthest else farthest)
