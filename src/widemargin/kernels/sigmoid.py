"""The sigmoid kernel. Its matrix is seldom positive semidefinite."""

import numpy as np

from widemargin.arrays import Floats
from widemargin.kernels.matrices import Rounding
from widemargin.kernels.points import Points
from widemargin.kernels.powers import PolynomialMatrix


class SigmoidMatrix(PolynomialMatrix):
    """tanh(gamma u.v + coef0): the hyperbolic tangent of a polynomial kernel of the first degree."""

    @property
    def terms(self) -> tuple[float, int]:
        return self.kernel.coef0, 1

    def between(self, left: Points, right: Points) -> Floats:
        values = super().between(left, right)
        return np.tanh(values, out=values)

    def diagonal(self) -> Floats:
        return np.tanh(super().diagonal())

    def rounding(self) -> Rounding:
        # The tangent is no larger than 1 or than its argument, and never magnifies the argument's error.
        inner = super().rounding()
        longest = inner.sizes.max()
        size = min(longest, 1.0) or 1.0
        absolute, typical = (each * longest / size for each in (inner.absolute, inner.typical))
        return Rounding(np.full(len(absolute), size), absolute, inner.relative, typical)
