"""The kernels that are functions of a distance.

|u - v|^2 = |u|^2 + |v|^2 - 2 u.v turns all the distances of a block into one matrix product. But it cancels
for close points that lie far from the origin, such as two samples with the same missing-value code. Where
that could show in the kernel's value, the distance is taken directly from the original data instead.
"""

from functools import cached_property
from math import factorial, log
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np
from numba import njit
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix, even_slices
from widemargin.kernels.matrices import ProductMatrix, Rounding
from widemargin.kernels.points import Points
from widemargin.matrix import bulk_origin

if TYPE_CHECKING:
    from widemargin.kernels.kernel import Kernel

MOST_GAIN = 32  # A value may magnify the rounding of its inner product by this much.
PAIRS_AT_ONCE = 2**13
SAMPLE = 48  # So many samples show how narrow a kernel is.
NARROW = 0.007  # A narrow kernel's median value is less. The default gamma gives about 0.14.

# These are the Taylor series of 2^x, highest power first. They are accurate to rounding for |x| <= 1/2.
SERIES_32 = tuple(np.float32(log(2) ** k / factorial(k)) for k in range(7, -1, -1))
SERIES_64 = tuple(log(2) ** k / factorial(k) for k in range(13, -1, -1))


class RBFMatrix(ProductMatrix):
    """exp(-gamma |u - v|^2)."""

    is_squared: ClassVar[bool] = True

    @classmethod
    def of(cls, kernel: "Kernel", X: Matrix, rows: Indices, dtype: np.dtype, centre: bool) -> Self:
        scale = kernel.gamma**0.5 if cls.is_squared else kernel.gamma
        return cls.embedded(kernel, X, rows, bulk_origin(X), scale, dtype)

    def between(self, left: Points, right: Points) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):  # Pairs that overflow are taken directly too.
            values = left.inner_products(right)
        resolution, farthest = self._limits
        norms = left.squared_norms, right.squared_norms
        if _exponentiate(values, *norms, self.is_squared, resolution, farthest):
            i, j = np.divmod(np.flatnonzero(values < 0), values.shape[1])
            pairs = left.source, left.rows[i], right.source, right.rows[j]
            squares = _squared_distances(*pairs, self.embedding.scale)
            values[i, j] = np.exp(-np.minimum(squares if self.is_squared else np.sqrt(squares), farthest))
        return values

    @cached_property
    def _limits(self) -> tuple[float, float]:
        """The relative error of an inner product, and the exponent beyond which values would be subnormal."""
        number = self.dtype.type
        return number(self.roundings.max() * self.roundoff), number(-log(np.finfo(number).tiny) - 8)

    @cached_property
    def median(self) -> float:
        """An estimate of the median value between the samples of the rows."""
        some = self.left.select(slice(None, None, -(-self.shape[0] // SAMPLE)))
        return float(np.sort(self.between(some, some), axis=None)[len(some.rows) ** 2 // 2])

    @property
    def is_narrow(self) -> bool:
        return self.median < NARROW

    def diagonal(self) -> Floats:
        return np.ones(self.shape[0])

    def rounding(self) -> Rounding:
        # An exponent is off by at most `error` times the pair's squared norms, and the value by that share.
        norms, error = self.left.squared_norms.astype(np.float64), self.roundings * self.roundoff
        with np.errstate(over="ignore"):
            relative = np.expm1(error * (1 + norms + norms.max() if self.is_squared else np.inf))
        gain = np.minimum(1 + 2 * norms, MOST_GAIN)
        absolute = np.minimum(relative, 3 * MOST_GAIN * error)
        return Rounding(np.ones(len(norms)), absolute, relative, gain * self.roundings**0.5 / 2)


class PotentialMatrix(RBFMatrix):
    """exp(-gamma |u - v|)."""

    is_squared = False


def _squared_distances(A: Matrix, i: Indices, B: Matrix, j: Indices, scale: float) -> Floats:
    """Return |scale (A[i] - B[j])|^2 for each pair, from the differences themselves."""
    if not (sparse.issparse(A) or sparse.issparse(B)):
        return _dense_squared_distances(A, i, B, j, scale)
    squares = np.empty(len(i))
    for part in even_slices(len(i), PAIRS_AT_ONCE):
        left, right = (sparse.csr_array(rows, dtype=np.float64) for rows in (A[i[part]], B[j[part]]))
        with np.errstate(over="ignore"):
            squares[part] = ((left - right) * scale).power(2).sum(axis=1)
    return squares


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _dense_squared_distances(A: Floats, i: Indices, B: Floats, j: Indices, scale: float) -> Floats:
    squares = np.empty(len(i))
    for pair in range(len(i)):
        u, v, total = A[i[pair]], B[j[pair]], 0.0
        for k in range(len(u)):
            total += _scaled_difference(u[k], v[k], scale) ** 2
        squares[pair] = total
    return squares


@njit(cache=True, fastmath=False)
def _scaled_difference(a: float, b: float, scale: float) -> float:
    """It has a function of its own, so that the compiler may not scale before it subtracts."""
    return (np.float64(a) - np.float64(b)) * scale


@njit(cache=True, fastmath={"contract"})
def _exp(x: float) -> float:
    """Return e^x for a normal result. Unlike the C library's function, it vectorises inside a loop."""
    if isinstance(x, np.float32):
        series, exponent = SERIES_32, x * np.float32(1 / log(2))
        whole = np.rint(exponent)
        power = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    else:
        series, exponent = SERIES_64, x * (1 / log(2))
        whole = np.rint(exponent)
        power = np.int64((np.int32(whole) + 1023) << 52).view(np.float64)
    fraction, total = exponent - whole, series[0]
    for coefficient in series[1:]:
        total = total * fraction + coefficient
    return total * power


@njit(cache=True, nogil=True, fastmath={"nsz", "contract"}, error_model="numpy")
def _exponentiate(
    products: Floats, left: Floats, right: Floats, is_squared: bool, resolution: float, farthest: float
) -> bool:
    """Turn inner products into kernel values, or into -1 where cancellation may show. Tell if any is -1.

    `left` and `right` are squared norms. A squared distance is off by at most `resolution` times their sum.
    """
    number = products.dtype.type
    zero, one, most_gain = number(0), number(1), number(MOST_GAIN)
    beyond = farthest if is_squared else farthest * farthest
    any_unsure, largest = False, zero
    for j in range(len(right)):
        largest = max(largest, right[j])
    for i in range(len(left)):
        row, norm = products[i], left[i]
        if is_squared and norm + largest <= min(most_gain, one / resolution):  # No pair can be unsure.
            for j in range(len(right)):
                exponent = row[j] + row[j] - (norm + right[j])
                row[j] = _exp(exponent if exponent < zero else zero)
            continue
        for j in range(len(right)):
            norms = norm + right[j]
            square, error = norms - row[j] - row[j], resolution * norms
            distance = square if square > zero else zero
            distance = distance if is_squared else np.sqrt(distance)
            value = _exp(-(distance if distance < farthest else farthest))
            is_accurate = (value * norms <= most_gain * (one if is_squared else distance)) & (error <= one)
            is_sure = is_accurate | (square - error > beyond)  # A NaN from an overflow fails both tests.
            row[j] = value if is_sure else -one
            any_unsure |= not is_sure
    return any_unsure
