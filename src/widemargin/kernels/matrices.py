"""Kernel matrices that are never held whole."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations_with_replacement, product
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix, Selection, even_slices
from widemargin.kernels.points import DeferredPoints, Embedding, Points
from widemargin.threads import Team

if TYPE_CHECKING:
    from widemargin.kernels.kernel import Kernel
    from widemargin.kernels.local import Tiles

ALL = slice(None)
TILE = 400  # A square block of this side keeps BLAS near its peak, and fits in the processor's cache.
FEATURES_PER_COST, COSTLY_FROM, THREADS_FROM = 25, 20, 60_000  # See `KernelMatrix.cost`.
OTHER_ROUNDINGS = 16  # Embedding two points and applying a kernel round no more often than this.


class Rounding(NamedTuple):
    """Bounds on the error of the computed values of a square kernel matrix, with an entry for each sample.

    |K[i, j]| is at most sizes[i] * sizes[j]. In the worst case, its error is at most absolute[i] * sizes[j],
    and at most relative[i] times the computed value. Errors that are independent add up to far less: about
    typical[i] * sizes[j] times the precision's machine epsilon.
    """

    sizes: Floats
    absolute: Floats
    relative: Floats
    typical: Floats


class KernelMatrix(ABC):
    """The kernel between two fixed sets of samples."""

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.float64)

    @property
    def cost(self) -> float:
        """The time that a value takes to compute, where 1 is that of a kernel on no features."""
        return 1.0

    @property
    def is_costly(self) -> bool:
        """Whether a value takes much longer to compute than to fetch from memory."""
        return self.cost > COSTLY_FROM

    def suits_threads(self, side: float) -> bool:
        """Tell whether square blocks of this side take so long that threads do not just wait for Python."""
        return side**2 * self.cost > THREADS_FROM

    @property
    def is_narrow(self) -> bool:
        """Whether most values are near zero, so that a sample interacts only with its neighbours."""
        return False

    @property
    def omitted(self) -> float:
        """The largest value that may be left out of a weighted sum of rows."""
        return 0.0

    @property
    def tile(self) -> int:
        """The side of the square blocks to compute. Long points need a larger one, to repay their copying."""
        return 2 * TILE if self.is_costly else TILE

    @abstractmethod
    def block(self, rows: Selection = ALL, columns: Selection = ALL) -> Floats:
        """Return K[rows][:, columns] as a new C-ordered array."""

    @abstractmethod
    def against(self, X: Matrix) -> "KernelMatrix":
        """Return the matrix with the same rows, and a column for each sample of `X`."""

    def prepared(self) -> "KernelMatrix":
        """Return the same matrix, with all the work that its rows need done now, at a cost in memory."""
        return self

    def on_columns(self, columns: Selection) -> Callable[[Selection], Floats]:
        """Return `block` for these columns, for when it will be asked for many sets of rows."""
        return lambda rows: self.block(rows, columns)

    def tiles(self, columns: Indices | None) -> "Tiles | None":
        """Divide these columns, or all, so that most of a row can be left out, if this matrix allows that."""
        return None

    def diagonal(self) -> Floats:
        """Return K(x, x) for the samples of a square matrix, in float64."""
        parts = even_slices(self.shape[0], 64)
        return np.concatenate([self.block(part, part).diagonal() for part in parts], dtype=np.float64)

    def rounding(self) -> Rounding:
        """Bound the errors of a square matrix. By default, its values are taken as exact."""
        sizes, exact = np.abs(self.diagonal()) ** 0.5, np.zeros(self.shape[0])
        return Rounding(np.where(sizes > 0, sizes, sizes.mean()), exact, exact, exact)

    def outputs(self, support: Indices, coefficients: Floats, others: Indices, team: Team) -> Floats:
        """Return coefficients @ K[support] at the columns `support` and then `others`, for a square matrix.

        Each value between two members of `support` is computed once, and used for both.
        """
        samples = np.concatenate([support, others])
        if len(samples) <= TILE:
            return coefficients @ self.block(support, samples)
        own = even_slices(len(support), self.tile)
        rest = [
            slice(len(support) + s.start, len(support) + s.stop) for s in even_slices(len(others), self.tile)
        ]
        tiles = [*combinations_with_replacement(own, 2), *product(own, rest)]

        def multiply(tile: tuple[slice, slice]) -> list[tuple[slice, Floats]]:
            down, across = tile
            rows = samples[down]
            block = self.block(rows, rows if across is down else samples[across])
            is_mirrored = down.stop <= across.start < len(support)
            mirrored = [(down, block @ coefficients[across])] if is_mirrored else []
            return [(across, coefficients[down] @ block), *mirrored]

        sums = np.zeros(len(samples))
        for parts in team.map(multiply, tiles):
            for place, part in parts:
                sums[place] += part
        return sums


@dataclass(frozen=True, eq=False)
class ProductMatrix(KernelMatrix):
    """A kernel whose values follow from the inner products of embedded samples."""

    kernel: "Kernel"
    embedding: Embedding
    left: Points | DeferredPoints
    right: Points | DeferredPoints

    @classmethod
    def embedded(
        cls, kernel: "Kernel", X: Matrix, rows: Indices, origin: Floats, scale: float, dtype: np.dtype
    ) -> Self:
        embedding = Embedding.suited_to(X, origin, scale, dtype)
        points = embedding.points(X, rows)
        return cls(kernel, embedding, points, points)

    @abstractmethod
    def between(self, left: Points, right: Points) -> Floats:
        """Return the kernel's values between two sets of points."""

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.left.rows), len(self.right.rows)

    @property
    def dtype(self) -> np.dtype:
        return self.embedding.dtype

    @property
    def cost(self) -> float:
        return float(1 + self.left.source.shape[1] / FEATURES_PER_COST)

    def block(self, rows: Selection = ALL, columns: Selection = ALL) -> Floats:
        left = self.left.select(rows)
        # Given one array twice, NumPy computes only half of the symmetric product.
        is_symmetric = rows is columns and self.left is self.right
        return self.between(left, left if is_symmetric else self.right.select(columns))

    def against(self, X: Matrix) -> KernelMatrix:
        return replace(self, right=self.embedding.points(X, np.arange(X.shape[0])))

    def prepared(self) -> KernelMatrix:
        left = self.left.select(ALL)
        return replace(self, left=left, right=left if self.right is self.left else self.right)

    def on_columns(self, columns: Selection) -> Callable[[Selection], Floats]:
        right = self.right.select(columns)
        return lambda rows: self.between(self.left.select(rows), right)

    @cached_property
    def roundings(self) -> Floats:
        """How often a value of each row can be rounded. A product with zero adds nothing, exactly."""
        return self.left.nonzeros + float(OTHER_ROUNDINGS)

    @property
    def roundoff(self) -> float:
        """The largest relative error of one rounding, with room for the float64 steps of the embedding."""
        return float(np.finfo(self.dtype).eps) / 2 + 2 * float(np.finfo(np.float64).eps)


@dataclass(frozen=True, eq=False)
class GivenMatrix(KernelMatrix):
    """Values from the user's array, which has a row for each of our columns."""

    values: Matrix
    rows: Indices
    columns: Indices

    @classmethod
    def of(cls, kernel: "Kernel", X: Matrix, rows: Indices, dtype: np.dtype, centre: bool) -> Self:
        return cls(X, rows, rows)

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.rows), len(self.columns)

    def block(self, rows: Selection = ALL, columns: Selection = ALL) -> Floats:
        return _as_block(self.values[np.ix_(self.columns[columns], self.rows[rows])].T)

    def against(self, X: Matrix) -> KernelMatrix:
        return GivenMatrix(X, self.rows, np.arange(X.shape[0]))


@dataclass(frozen=True, eq=False)
class CalledMatrix(KernelMatrix):
    """Values from the user's function."""

    function: Callable[[Matrix, Matrix], Matrix]
    A: Matrix
    B: Matrix

    @classmethod
    def of(cls, kernel: "Kernel", X: Matrix, rows: Indices, dtype: np.dtype, centre: bool) -> Self:
        assert callable(kernel.name)
        samples = X[rows]
        return cls(kernel.name, samples, samples)

    @property
    def shape(self) -> tuple[int, int]:
        return self.A.shape[0], self.B.shape[0]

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

    def against(self, X: Matrix) -> KernelMatrix:
        return replace(self, B=X)


def _as_block(values: Matrix) -> Floats:
    return np.array(values.toarray() if sparse.issparse(values) else values, dtype=np.float64, order="C")
