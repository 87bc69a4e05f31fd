"""What the kernel machines of `sklearn.svm` have in common: their parameters, and their attributes' form."""

from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_array, check_is_fitted, check_X_y

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.estimators.base import read_only
from widemargin.estimators.dual import KernelMachine
from widemargin.estimators.parameters import (
    NOT_NEGATIVE,
    Constraints,
    at_least,
    checked_weights,
    count_samples,
    one_of,
)
from widemargin.kernels import Kernel


class BaseSVM(KernelMachine):
    """A kernel machine with scikit-learn's conventions."""

    _parameter_constraints: ClassVar[Constraints] = {
        **KernelMachine._parameter_constraints,
        "gamma": [one_of("scale", "auto"), NOT_NEGATIVE],
        "shrinking": ["boolean"],  # It never changes the answer. The solver shrinks when that saves time.
        "max_iter": [at_least(-1, Integral), None],
    }
    _if_constant = None

    @property
    def dual_coef_(self) -> Matrix:
        """The coefficients of the support vectors. They are sparse if those are."""
        check_is_fitted(self)
        return self._like_support_vectors(self.sparse_dual_coef_.toarray())

    @property
    def coef_(self) -> Matrix:
        """Each machine's w, with a linear kernel. It is sparse if the support vectors are."""
        return self._like_support_vectors(self._sign * super().coef_)

    @property
    def intercept_(self) -> Floats:
        """Each machine's b."""
        return read_only(self._sign * super().intercept_)

    @property
    def _sign(self) -> float:
        """The factor that takes our machines to the direction in which scikit-learn shows them."""
        return 1.0

    @property
    def fit_status_(self) -> int:
        """0 if every machine met its tolerance, and otherwise 1."""
        check_is_fitted(self)
        return int(not self.certificate_.converged)

    @property
    def _gamma(self) -> float:
        # It is private in scikit-learn, but the only way there to learn what "scale" came to.
        return self.kernel_.gamma

    @property
    def _max_steps(self) -> int | None:
        return None if self.max_iter in (None, -1) else max(self.max_iter or 0, 1)

    def _like_support_vectors(self, values: Floats) -> Matrix:
        vectors: Any = getattr(self, "support_vectors_", None)
        if not sparse.issparse(vectors):
            return read_only(values)
        matrix = vectors.__class__(values)
        matrix.data.flags.writeable = False
        return matrix

    def _validated(self, X: Any, **options: Any) -> Any:
        """A callable kernel gets the samples as they were given, which need not be numbers."""
        if not callable(self.kernel):
            return super()._validated(X, **options)
        if options.pop("reset", True):
            self._training_samples_ = X
        values = self.kernel(X, self._training_samples_)
        values = values.toarray() if sparse.issparse(values) else values
        shape = count_samples(X), count_samples(self._training_samples_)
        if np.shape(values) != shape:
            raise ValueError(f"The kernel function must return the shape {shape}, not {np.shape(values)}.")
        return (check_X_y if "y" in options else check_array)(values, dtype=np.float64, **options)

    def _kernel(self, X: Matrix, gamma: float | str, weights: Floats | None = None) -> Kernel:
        """As in scikit-learn, "scale" takes no account of weights."""
        self.shape_fit_ = X.shape
        return Kernel("precomputed") if callable(self.kernel) else super()._kernel(X, gamma, None)

    def _weights(self, sample_weight: ArrayLike | None, X: Matrix) -> Floats:
        """As in scikit-learn, a negative weight counts as zero."""
        weights = np.maximum(checked_weights(sample_weight, X, may_be_negative=True), 0.0)
        if not weights.any():
            raise ValueError("sample_weight has no weight above zero, so there is nothing to train on.")
        return weights


class SingleMachine(BaseSVM):
    """A regression or one-class machine."""

    @property
    def n_support_(self) -> Indices:
        """The number of support vectors, in an array of shape (1,)."""
        check_is_fitted(self)
        return np.array([self.sparse_dual_coef_.shape[1]], np.int32)

    def _iterations(self) -> Any:
        return self.certificate_[0].n_iter
