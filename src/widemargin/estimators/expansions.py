"""What the estimators that expand in samples share: f(x) = sum_j beta_j K(x_j, x) + b."""

from collections.abc import Callable
from typing import ClassVar

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.decision import DecisionFunction, KernelExpansion, LinearFunction
from widemargin.estimators.parameters import DEGREE, POSITIVE, REAL, Constraints, one_of
from widemargin.kernels import KERNELS, Kernel, resolve_gamma
from widemargin.matrix import shifted

GAMMA = [one_of("scale", "auto"), POSITIVE]


class ExpansionMixin:
    """For an estimator with the parameters `kernel`, `degree` and `coef0`. It knows nothing of labels."""

    _kernel_constraints: ClassVar[Constraints] = {
        "kernel": [one_of(*KERNELS), callable],
        "degree": [DEGREE],
        "coef0": [REAL],
    }
    kernel: str | Callable[[Matrix, Matrix], Matrix]
    degree: int
    coef0: float
    multiclass: str

    @property
    def dual_coef_(self) -> Floats:
        """Each machine's beta, of shape (n_machines, n_support_vectors)."""
        return self.sparse_dual_coef_.toarray()

    def _kernel(self, X: Matrix, gamma: float | str, weights: Floats | None) -> Kernel:
        if self.kernel == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(f"A precomputed kernel must be a square matrix, not of shape {X.shape}.")
        gamma = resolve_gamma(gamma, self.kernel, X, weights)
        return Kernel(self.kernel, gamma, int(self.degree), float(self.coef0))

    def _expansion(
        self,
        X: Matrix,
        kernel: Kernel,
        support: Indices,
        coefficients: Matrix,
        intercept: Floats,
        precision: str = "float64",
        origin: Floats | None = None,
    ) -> DecisionFunction:
        """Set the attributes that describe the support vectors, and return their function.

        `coefficients` has a column for each row of `X`. A linear kernel may have been taken about an
        `origin`.
        """
        is_given = kernel.name == "precomputed"
        self.kernel_, self.precision_ = kernel, precision
        self.support_, self.support_vectors_ = support, np.empty((0, 0)) if is_given else X[support]
        self.sparse_dual_coef_ = beta = coefficients[:, support]
        if kernel.name == "linear":
            origin = np.zeros(X.shape[1]) if origin is None else origin
            coef = beta @ shifted(self.support_vectors_, origin)
            coef = coef.toarray() if sparse.issparse(coef) else coef
            return LinearFunction(coef=coef, intercept=intercept - coef @ origin, multiclass=self.multiclass)
        return KernelExpansion(
            kernel=kernel,
            support_vectors=support if is_given else self.support_vectors_,
            coefficients=beta,
            intercept=intercept,
            precision=precision,
            multiclass=self.multiclass,
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags
