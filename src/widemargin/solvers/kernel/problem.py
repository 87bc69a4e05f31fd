"""What the kernel solvers take and give."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.kernels import KernelMatrix
from widemargin.solvers.certificate import Certificate


class Problem(Protocol):
    """A binary problem on some rows of the data."""

    @property
    def rows(self) -> Indices: ...
    @property
    def signs(self) -> Floats: ...
    @property
    def weights(self) -> Floats: ...


@dataclass(frozen=True)
class Solution:
    coefficients: Matrix  # y * alpha; sparse, machines x rows of the data
    intercepts: Floats  # for the kernel with `centre=True`
    certificates: list[Certificate]
    is_constant: bool  # no machine tells any two of its samples apart
    precision: str  # of kernel values that are good enough for these coefficients


def checked_diagonal(K: KernelMatrix) -> Floats:
    diagonal = K.diagonal()
    if not np.abs(diagonal).max() < 1e300:
        raise ValueError(
            "The kernel's values overflow float64. Rescale the features, or lower gamma or degree."
        )
    return diagonal
