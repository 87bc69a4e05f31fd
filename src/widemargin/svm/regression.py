"""Support vector regression with a kernel."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from widemargin.arrays import Floats, Matrix
from widemargin.estimators.parameters import NOT_NEGATIVE, POSITIVE_OR_INFINITE, Constraints
from widemargin.formulations import regression
from widemargin.formulations.regression import Tubes
from widemargin.svm.base import SingleMachine


class BaseSVR(RegressorMixin, SingleMachine):
    """A regressor of one kernel machine."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the machine. If that fails, the estimator is left as it was.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples, without missing values. With a precomputed kernel, their square kernel matrix.
        y : array of shape (n_samples,)
            The targets.
        sample_weight : array of shape (n_samples,), optional
            Each sample's factor of C. A weight of 0 or less leaves the row out.

        Returns
        -------
        self
            The fitted estimator.
        """
        with self._replacing_fit():
            self._fit(*self._training_data(X, y, sample_weight))
        return self

    def predict(self, X: ArrayLike) -> Floats:
        """Estimate the targets.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples. With a precomputed kernel, their kernel values with the training samples.

        Returns
        -------
        array of shape (n_samples,)
            f(x) for each sample.
        """
        return self._outputs(X)

    def _training_data(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Matrix, Floats, Floats]:
        self._validate_params()
        matrix, targets = self._validated(X, y=y, y_numeric=True, **self._validation)
        return matrix, targets.astype(np.float64), self._weights(sample_weight, matrix)

    def _fit(self, X: Matrix, y: Floats, weights: Floats) -> None:
        raise NotImplementedError


class SVR(BaseSVR):
    """Support vector regression: minimises w.w / 2 + C sum_i s_i max(|y_i - f(x_i)| - epsilon, 0).

    It takes the place of `sklearn.svm.SVR`. Here s are the sample weights, and f(x) = w.x + b in the kernel's
    feature space. C, epsilon and tol are in the units of y, and their defaults suit a y of variance 1.

    Parameters
    ----------
    kernel, degree, gamma, coef0
        As in `SVC`.
    tol : float, default=1e-3
        The largest violation of the optimality conditions to accept.
    C : float, default=1.0
        The cost of an error beyond epsilon.
    epsilon : float, default=0.1
        The largest error that costs nothing.
    shrinking, cache_size, verbose, max_iter
        As in `SVC`.

    Attributes
    ----------
    support_ : ndarray of shape (n_support_vectors,)
        The rows of X that are support vectors, ascending.
    dual_coef_ : ndarray or sparse matrix of shape (1, n_support_vectors)
        Their coefficients, so that f is K(X, support_vectors_) @ dual_coef_[0] + intercept_[0].
    n_iter_ : int
        The solver's steps.
    support_vectors_, intercept_, coef_, n_support_, fit_status_, shape_fit_, certificate_, function_, kernel_
        As in `SVC`, for one machine.

    References
    ----------
    A. J. Smola and B. Schölkopf, "A tutorial on support vector regression", Statistics and Computing 14,
    2004.

    Examples
    --------
    >>> model = SVR(kernel="linear", C=10, epsilon=0.5).fit([[0.0], [1.0], [2.0]], [0.0, 2.0, 4.0])
    >>> model.predict([[0.0], [2.0]]).round(2)
    array([0.5, 3.5])
    >>> model.certificate_.converged
    True
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **BaseSVR._parameter_constraints,
        "C": [POSITIVE_OR_INFINITE],
        "epsilon": [NOT_NEGATIVE],
    }

    def __init__(
        self,
        *,
        kernel: str | Callable[[Any, Any], Matrix] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        C: float = 1.0,
        epsilon: float = 0.1,
        shrinking: bool = True,
        cache_size: float | str = 200,
        verbose: int = False,
        max_iter: int = -1,
    ) -> None:
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.C = C
        self.epsilon = epsilon
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter

    def _fit(self, X: Matrix, y: Floats, weights: Floats) -> None:
        kernel = self._kernel(X, self.gamma)
        train = partial(regression.train, Tubes.of(y, [weights]), float(self.C), float(self.epsilon))
        self._keep(X, kernel, self._solved(X, kernel, train))
