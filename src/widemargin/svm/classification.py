"""Classification with a kernel, one against one."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.decision import most_voted
from widemargin.estimators.dual import Trained
from widemargin.estimators.kernel import KernelClassifier
from widemargin.estimators.machines import TrainingSet
from widemargin.estimators.parameters import POSITIVE_OR_INFINITE, SHARE, Constraints, one_of
from widemargin.formulations import LOSSES, nu
from widemargin.kernels import Kernel
from widemargin.solvers.kernel import DualSolution, Workspace
from widemargin.svm.base import BaseSVM


class BaseSVC(BaseSVM, KernelClassifier):
    """A kernel classifier that shows its machines as LIBSVM does.

    `function_` and `machine_scores` are positive for each pair's second class, as everywhere in widemargin.
    With more than two classes, scikit-learn's attributes are positive for the first.
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **KernelClassifier._parameter_constraints,
        **BaseSVM._parameter_constraints,
        "probability": ["boolean", one_of("deprecated")],  # The latter is scikit-learn's word for False.
        "decision_function_shape": [one_of("ovr", "ovo")],
        "break_ties": ["boolean"],
    }
    _stored_attributes: ClassVar[tuple[str, ...]] = ("n_support_", "class_weight_")
    _balances_weights = False
    _if_too_many_classes = "wrap the estimator in OneVsRestClassifier"
    loss, multiclass = "hinge", "ovo"
    gamma: float | str
    decision_function_shape: str
    break_ties: bool

    def decision_function(self, X: ArrayLike) -> Floats:
        """Score each class, or each pair of classes.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples. With a precomputed kernel, their kernel values with the training samples.

        Returns
        -------
        array of shape (n_samples,), (n_samples, n_classes) or (n_samples, n_pairs)
            With two classes there is one score, which is positive for `classes_[1]`. Otherwise "ovr" gives
            each class's votes, plus less than a third for its confidence, and "ovo" each pair's output,
            which is positive for the pair's first class.
        """
        if self.decision_function_shape == "ovo" and self._sign < 0:
            return -self.machine_scores(X)
        return super().decision_function(X)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Choose the class with the most votes: in a tie the first, or with `break_ties` the surest.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples. With a precomputed kernel, their kernel values with the training samples.

        Returns
        -------
        array of shape (n_samples,)
            Labels from `classes_`.
        """
        check_is_fitted(self)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise ValueError('break_ties=True needs decision_function_shape="ovr", whose scores settle ties.')
        if self.break_ties and len(self.classes_) > 2:
            return super().predict(X)
        samples = self._validated(X, reset=False)
        return self.classes_[self.function_.in_batches(samples, self.n_jobs, None, most_voted)]

    @property
    def dual_coef_(self) -> Matrix:
        """Each support vector's coefficient against each other class, of shape (n_classes - 1, n_SV)."""
        sign, entries, count = self._sign, self.sparse_dual_coef_.tocoo(), len(self.classes_)
        own = np.arange(count).repeat(self.n_support_)[entries.col]
        other = np.add(*np.triu_indices(count, 1))[entries.row] - own
        packed = np.zeros((count - 1, entries.shape[1]))
        packed[other - (other > own), entries.col] = sign * entries.data
        return self._like_support_vectors(packed)

    @property
    def _sign(self) -> float:
        check_is_fitted(self)
        return 1.0 if len(self.classes_) == 2 else -1.0

    def _fit(self, data: TrainingSet) -> None:
        kernel, codes = self._kernel(data.X, self.gamma), data.codes
        self.class_weight_ = np.ones(data.n_classes)
        if self.class_weight is not None:
            labels = data.labels[codes >= 0]
            self.class_weight_ = compute_class_weight(self.class_weight, classes=data.classes, y=labels)
        trained = self._trained(data, kernel)
        self._keep(data.X, kernel, trained, sorted_by=codes)
        self.n_support_: Indices = np.bincount(codes[self.support_], minlength=data.n_classes).astype(
            np.int32
        )
        if self._wants_probabilities:
            self._fit_sigmoids(data, kernel, trained[0])

    def _trained(self, data: TrainingSet, kernel: Kernel) -> Trained:
        raise NotImplementedError


class SVC(BaseSVC):
    """Support vector classification: each pair of classes minimises w.w / 2 + C sum_i s_i hinge_i.

    It takes the place of `sklearn.svm.SVC`. Here s are the weights, and hinge_i = max(1 - y_i f(x_i), 0) for
    f(x) = w.x + b in the kernel's feature space. It uses as many threads as BLAS may.

    Parameters
    ----------
    C : float, default=1.0
        The cost of slack. `inf` is the hard margin, which raises an error if the classes are not separable.
    kernel : {"rbf", "linear", "poly", "sigmoid", "potential", "precomputed"} or callable, default="rbf"
        See `Kernel`. A callable takes two sets of samples of any kind, and returns their kernel matrix.
    degree : int, default=3
        The degree of the polynomial kernel.
    gamma : float, "scale" or "auto", default="scale"
        "scale" is 1 / (n_features X.var()), and "auto" is 1 / n_features.
    coef0 : float, default=0.0
        The constant of the polynomial and sigmoid kernels.
    shrinking : bool, default=True
        It never changes the answer, and has no effect here. The solver shrinks when that saves time.
    probability : bool, default=False
        Also fit `predict_proba`, to held-out outputs. The machines are the same either way.
    tol : float, default=1e-3
        The largest violation of the optimality conditions to accept.
    cache_size : float or "auto", default=200
        Megabytes for kernel values. "auto" takes what the fit uses, up to 2,048, and speeds up large fits.
    class_weight : dict or "balanced", optional
        Each class's factor of C.
    verbose : bool, default=False
        Show progress.
    max_iter : int, default=-1
        The most SMO steps for each machine, or -1 for no limit.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        Whether `decision_function` has a column for each class, or for each pair of classes.
    break_ties : bool, default=False
        Settle tied votes by `decision_function`, and not in favour of the first class.
    random_state : int or RandomState, optional
        It draws the folds for probabilities. By default they are the same in every fit.

    Attributes
    ----------
    classes_, class_weight_ : ndarray of shape (n_classes,)
        The labels, and each one's factor of C.
    support_ : ndarray of shape (n_support_vectors,)
        The rows of X that are support vectors, class by class.
    support_vectors_ : ndarray or sparse matrix of shape (n_support_vectors, n_features)
        Those rows. It is empty if the kernel is precomputed or a callable.
    n_support_ : ndarray of shape (n_classes,)
        How many of them each class has.
    dual_coef_ : ndarray or sparse matrix of shape (n_classes - 1, n_support_vectors)
        y * alpha, in scikit-learn's layout.
    intercept_, n_iter_ : ndarray of shape (n_pairs,)
        Each machine's b, and its steps.
    coef_ : ndarray or sparse matrix of shape (n_pairs, n_features)
        Each machine's w, with a linear kernel.
    fit_status_, shape_fit_, n_features_in_, feature_names_in_
        As in scikit-learn.
    certificate_, function_, kernel_, sigmoids_
        As in `KernelSVM`.

    References
    ----------
    C. Cortes and V. Vapnik, "Support-vector networks", Machine Learning 20, 1995.

    C.-C. Chang and C.-J. Lin, "LIBSVM: a library for support vector machines", ACM Transactions on
    Intelligent Systems and Technology 2, 2011.

    Examples
    --------
    >>> model = SVC(kernel="linear").fit([[0.0], [2.0], [3.0]], ["no", "yes", "yes"])
    >>> model.support_.tolist(), model.dual_coef_.round(2), model.predict([[1.2]]).tolist()
    ([0, 1], array([[-0.5,  0.5]]), ['yes'])
    >>> model.certificate_.converged
    True
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **BaseSVC._parameter_constraints,
        "C": [POSITIVE_OR_INFINITE],
    }

    def __init__(
        self,
        *,
        C: float = 1.0,
        kernel: str | Callable[[Any, Any], Matrix] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool | str = False,
        tol: float = 1e-3,
        cache_size: float | str = 200,
        class_weight: dict[Any, float] | str | None = None,
        verbose: int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state

    def _trained(self, data: TrainingSet, kernel: Kernel) -> Trained:
        return self._train(data, kernel, float(self.C))


class NuSVC(BaseSVC):
    """`SVC` with each pair's C chosen so that about a share nu of its samples lies inside the margin.

    It takes the place of `sklearn.svm.NuSVC`. Each pair of classes minimises
    w.w / 2 + sum_i s_i (max(rho - y_i f(x_i), 0) - nu rho) over f and rho. Divided by rho, f is the
    function of `SVC` at C = 1 / rho, and that is what is returned.

    Parameters
    ----------
    nu : float, default=0.5
        At most this share of a pair's samples lies inside the margin, and at least this share supports it.
    class_weight : dict or "balanced", optional
        Each class's factor of the C that nu has chosen.
    kernel, degree, gamma, coef0, shrinking, probability, tol, cache_size, verbose, max_iter
        As in `SVC`.
    decision_function_shape, break_ties, random_state
        As in `SVC`.

    Attributes
    ----------
    C_ : ndarray of shape (n_pairs,)
        Each machine's C. Without class weights, the sizes of its coefficients sum to nu C sum(s).
    certificate_ : Certificates
        That of `SVC` at `C_`. Without class weights, the problem above has that gap times rho^2.
    classes_, support_, support_vectors_, n_support_, dual_coef_, intercept_, coef_, n_iter_, function_
        As in `SVC`.

    References
    ----------
    B. Schölkopf, A. J. Smola, R. C. Williamson and P. L. Bartlett, "New support vector algorithms", Neural
    Computation 12, 2000.

    Examples
    --------
    >>> model = NuSVC(nu=0.5, kernel="linear").fit([[0.0], [1.0], [3.0], [4.0]], [0, 0, 1, 1])
    >>> model.support_.tolist(), model.predict([[1.9], [2.1]]).tolist()
    ([1, 2], [0, 1])
    """

    _parameter_constraints: ClassVar[Constraints] = {**BaseSVC._parameter_constraints, "nu": [SHARE]}
    _stored_attributes: ClassVar[tuple[str, ...]] = ("C_",)
    _advice = "If nu is less than the classes' overlap there is no margin, so raise nu. Or raise max_iter."

    def __init__(
        self,
        *,
        nu: float = 0.5,
        kernel: str | Callable[[Any, Any], Matrix] = "rbf",
        degree: int = 3,
        gamma: float | str = "scale",
        coef0: float = 0.0,
        shrinking: bool = True,
        probability: bool | str = False,
        tol: float = 1e-3,
        cache_size: float | str = 200,
        class_weight: dict[Any, float] | str | None = None,
        verbose: int = False,
        max_iter: int = -1,
        decision_function_shape: str = "ovr",
        break_ties: bool = False,
        random_state: Any = None,
    ) -> None:
        self.nu = nu
        self.kernel = kernel
        self.degree = degree
        self.gamma = gamma
        self.coef0 = coef0
        self.shrinking = shrinking
        self.probability = probability
        self.tol = tol
        self.cache_size = cache_size
        self.class_weight = class_weight
        self.verbose = verbose
        self.max_iter = max_iter
        self.decision_function_shape = decision_function_shape
        self.break_ties = break_ties
        self.random_state = random_state

    def _trained(self, data: TrainingSet, kernel: Kernel) -> Trained:
        weighted = self._examples(data, self._machines(data))
        examples = weighted._replace(weights=weighted.weights / self.class_weight_[data.codes[weighted.rows]])

        def train(workspace: Workspace, tol: float) -> DualSolution:
            solution, self.C_ = nu.classify(examples, self.nu, workspace, tol)
            if (self.class_weight_ == 1).all():
                return solution
            costs = weighted.weights * weighted.machines.repeat(self.C_)
            return LOSSES["hinge"](weighted._replace(weights=costs), 1.0, workspace, tol)

        return self._solved(data.X, kernel, train, len(examples.machines), nu.N_FITS)
