"""Novelty detection with a one-class machine."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.estimators.parameters import SHARE, Constraints
from widemargin.formulations import one_class
from widemargin.svm.base import SingleMachine


class OneClassSVM(OutlierMixin, SingleMachine):
    """The one-class SVM: minimises w.w / 2 + nu sum(s) b + sum_i s_i max(-f(x_i), 0).

    It takes the place of `sklearn.svm.OneClassSVM`. Here s are the sample weights, and f(x) = w.x + b in the
    kernel's feature space. f is positive where the training samples are dense.

    Parameters
    ----------
    kernel, degree, gamma, coef0
        As in `SVC`.
    tol : float, default=1e-3
        The largest violation of the optimality conditions to accept.
    nu : float, default=0.5
        At most this share of the training samples lies outside, and at least this share are support vectors.
    shrinking, cache_size, verbose, max_iter
        As in `SVC`.

    Attributes
    ----------
    offset_ : ndarray of shape (1,)
        -b, so that `decision_function` is `score_samples` less this.
    support_, support_vectors_, dual_coef_, intercept_, coef_, n_support_, n_iter_, certificate_, function_
        As in `SVR`.

    References
    ----------
    B. Schölkopf, J. C. Platt, J. Shawe-Taylor, A. J. Smola and R. C. Williamson, "Estimating the support of a
    high-dimensional distribution", Neural Computation 13, 2001.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> OneClassSVM(nu=0.1, gamma=0.1).fit(X).predict([[0.0, 0.0], [5.0, 5.0]])
    array([ 1, -1])
    """

    _parameter_constraints: ClassVar[Constraints] = {**SingleMachine._parameter_constraints, "nu": [SHARE]}
    _sums_to_zero = False
    _advice = "Raise max_iter or tol, or scale the features."

    def __init__(
        self,
        *,
        kernel: str | Callable[[Any, Any], Matrix] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        tol: float = 1e-3,
        nu: float = 0.5,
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
        self.nu = nu
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter

    def fit(self, X: ArrayLike, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn where the samples lie. If that fails, the estimator is left as it was.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples, without missing values. With a precomputed kernel, their square kernel matrix.
        y : None
            It is not used, and is here for pipelines.
        sample_weight : array of shape (n_samples,), optional
            How many samples each row stands for. A weight of 0 or less leaves the row out.

        Returns
        -------
        self
            The fitted estimator.
        """
        with self._replacing_fit():
            self._validate_params()
            matrix = self._validated(X, **self._validation)
            self._fit(matrix, self._weights(sample_weight, matrix))
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Compute f, which is positive for ordinary samples.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples. With a precomputed kernel, their kernel values with the training samples.

        Returns
        -------
        array of shape (n_samples,)
            f(x) for each sample.
        """
        check_is_fitted(self)
        return self.function_(self._validated(X, reset=False), self.n_jobs)

    def score_samples(self, X: ArrayLike) -> Floats:
        """Compute f without its intercept.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples. With a precomputed kernel, their kernel values with the training samples.

        Returns
        -------
        array of shape (n_samples,)
            The lower the score, the more unusual the sample.
        """
        return self.decision_function(X) + self.offset_

    def predict(self, X: ArrayLike) -> Indices:
        """Tell ordinary samples from novel ones.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples. With a precomputed kernel, their kernel values with the training samples.

        Returns
        -------
        array of shape (n_samples,)
            1 where `decision_function` is positive, and -1 elsewhere.
        """
        return np.where(self.decision_function(X) > 0, 1, -1).astype(np.intp)

    @property
    def offset_(self) -> Floats:
        """The score below which a sample is novel, in an array of shape (1,)."""
        return -self.intercept_

    def _fit(self, X: Matrix, weights: Floats) -> None:
        kernel = self._kernel(X, self.gamma)
        self._keep(X, kernel, self._solved(X, kernel, partial(one_class.train, weights, float(self.nu))))
