"""Support vector regression with a kernel."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from widemargin.arrays import Floats, Matrix
from widemargin.estimators.base import MarginRegressor
from widemargin.estimators.parameters import NOT_NEGATIVE, POSITIVE, POSITIVE_OR_INFINITE, SHARE, Constraints
from widemargin.formulations import nu, regression
from widemargin.formulations.regression import Tubes
from widemargin.solvers.kernel import DualSolution, Workspace
from widemargin.svm.base import SingleMachine


class BaseSVR(SingleMachine, MarginRegressor):
    """A regressor of one kernel machine."""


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


class NuSVR(BaseSVR):
    """`SVR` with epsilon chosen so that about a share nu of the samples lies outside the tube.

    It takes the place of `sklearn.svm.NuSVR`, and minimises
    w.w / 2 + C sum_i s_i (nu epsilon + max(|y_i - f(x_i)| - epsilon, 0)) over f and epsilon >= 0.

    Parameters
    ----------
    nu : float, default=0.5
        At most this share of the samples lies outside the tube, and at least this share are support vectors.
    C : float, default=1.0
        The cost of an error beyond epsilon.
    kernel, degree, gamma, coef0, shrinking, tol, cache_size, verbose, max_iter
        As in `SVR`.

    Attributes
    ----------
    epsilon_ : float
        The tube's half-width. Unless it is zero, the sizes of `dual_coef_` sum to nu C sum(s).
    certificate_ : Certificates
        That of `SVR` at `epsilon_`. Its gap is also the gap of the problem above.
    support_, support_vectors_, dual_coef_, intercept_, coef_, n_support_, n_iter_, function_
        As in `SVR`.

    References
    ----------
    B. Schölkopf, A. J. Smola, R. C. Williamson and P. L. Bartlett, "New support vector algorithms", Neural
    Computation 12, 2000.

    Examples
    --------
    >>> X, y = [[0.0], [0.0], [2.0], [2.0]], [-1.0, 1.0, 3.0, 5.0]
    >>> model = NuSVR(nu=0.2, C=100, kernel="linear").fit(X, y)
    >>> round(model.epsilon_, 2), model.predict([[1.0]]).round(2)
    (1.0, array([2.]))
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **BaseSVR._parameter_constraints,
        "nu": [SHARE],
        "C": [POSITIVE],
    }
    _stored_attributes: ClassVar[tuple[str, ...]] = ("epsilon_",)

    def __init__(
        self,
        *,
        nu: float = 0.5,
        C: float = 1.0,
        kernel: str | Callable[[Any, Any], Matrix] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        tol: float = 1e-3,
        cache_size: float | str = 200,
        verbose: int = False,
        max_iter: int = -1,
    ) -> None:
        self.nu = nu
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.tol = tol
        self.shrinking = shrinking
        self.cache_size = cache_size
        self.verbose = verbose
        self.max_iter = max_iter

    def _fit(self, X: Matrix, y: Floats, weights: Floats) -> None:
        def train(workspace: Workspace, tol: float) -> DualSolution:
            solution, self.epsilon_ = nu.regress(Tubes.of(y, [weights]), self.nu, self.C, workspace, tol)
            return solution

        kernel = self._kernel(X, self.gamma)
        self._keep(X, kernel, self._solved(X, kernel, train, n_fits=nu.N_FITS))
