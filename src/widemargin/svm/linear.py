"""Linear machines with LIBLINEAR's objective, in which the intercept is the weight of a constant feature."""

from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.linear_model._base import SparseCoefMixin

from widemargin.arrays import Floats, Matrix
from widemargin.decision import LinearFunction
from widemargin.estimators.base import CALLER, MarginClassifier, MarginRegressor
from widemargin.estimators.linear import ADVICE, LinearMachine
from widemargin.estimators.machines import Machine, TrainingSet
from widemargin.estimators.parameters import NOT_NEGATIVE, POSITIVE, Constraints, at_least, one_of
from widemargin.solvers.certificate import Certificate, Certificates
from widemargin.solvers.linear import Problem, Rows, Watch, solve
from widemargin.solvers.lq import squared_hinge

Fitted = tuple[Floats, Certificate]  # The weights end with that of the constant feature.


class BaseLinear(LinearMachine):
    """A linear machine with scikit-learn's conventions, by which `coef_` and `intercept_` can be assigned."""

    _parameter_constraints: ClassVar[Constraints] = {
        **LinearMachine._parameter_constraints,
        "C": [POSITIVE],
        "fit_intercept": ["boolean"],
        "intercept_scaling": [POSITIVE],
        "dual": ["boolean", one_of("auto")],  # It chooses LIBLINEAR's method, and never changes the answer.
        "max_iter": [at_least(0, Integral)],
    }
    fit_intercept: bool
    intercept_scaling: float
    tol: float
    max_iter: int

    @property
    def coef_(self) -> Matrix:
        """Each machine's w. To assign other values voids the certificate."""
        coef = super().coef_
        return sparse.csr_matrix(coef) if getattr(self, "_is_sparse_", False) else coef

    @coef_.setter
    def coef_(self, values: Matrix) -> None:
        self._assign("coef", np.atleast_2d(values.toarray() if sparse.issparse(values) else values))
        self._is_sparse_ = sparse.issparse(values)

    @property
    def intercept_(self) -> Any:
        """Each machine's b, or 0.0 if none was fitted. To assign other values voids the certificate."""
        intercept = super().intercept_
        return intercept if self.fit_intercept or intercept.any() else 0.0

    @intercept_.setter
    def intercept_(self, values: Floats | float) -> None:
        self._assign("intercept", np.zeros(len(self.function_.intercept)) + values)

    def _assign(self, name: str, values: Floats) -> None:
        if not hasattr(self, "function_"):  # A model can be built from stored weights.
            self.function_ = LinearFunction(coef=np.empty(0), intercept=np.zeros(len(values)))
        if name == "coef":
            self.n_features_in_ = values.shape[1]
        if not np.array_equal(values, getattr(self.function_, name)):
            changes: dict[str, Any] = {name: np.array(values, np.float64)}
            self.function_ = replace(self.function_, **changes)
            self.certificate_ = Certificates(Certificate(np.nan, False, 0) for _ in values)

    def _extended(self, X: Matrix) -> Matrix:
        if not self.fit_intercept:
            return X
        # Float32 data stay so, unless that would round the constant.
        is_exact = float(X.dtype.type(self.intercept_scaling)) == self.intercept_scaling
        constant = np.full((X.shape[0], 1), self.intercept_scaling, X.dtype if is_exact else np.float64)
        if sparse.issparse(X):
            return sparse.hstack([X, sparse.csr_array(constant)], format="csr")
        return np.hstack([X, constant])

    @property
    def _max_iter(self) -> int:
        return max(self.max_iter, 1)

    def _solved(self, rows: Rows, problems: list[Problem]) -> list[Fitted]:
        def work(problem: Problem, watch: Watch) -> Fitted:
            solution = solve(problem, self.tol, self._max_iter, watch=watch)
            return solution.w, solution.certificate

        return self._each(rows, work, problems)

    def _keep(self, rows: Rows, machines: list[Fitted]) -> None:
        coef, intercept = rows.columns.widen(np.array([w for w, _ in machines])), np.zeros(len(machines))
        if self.fit_intercept:
            coef, intercept = coef[:, :-1].copy(), coef[:, -1] * self.intercept_scaling
        function = LinearFunction(coef=coef, intercept=intercept)
        self._set_fitted(function, [each for _, each in machines], ADVICE, stacklevel=CALLER + 1)

    def _iterations(self) -> int:
        return max(machine.n_iter for machine in self.certificate_)


class LinearSVC(BaseLinear, MarginClassifier, SparseCoefMixin):
    """A linear classifier: minimises (w.w + (b / intercept_scaling)^2) / 2 + C sum_i s_i loss_i.

    It takes the place of `sklearn.svm.LinearSVC`. Here s are the weights, and loss_i is
    max(1 - y_i (w.x_i + b), 0) or its square. More than two classes are taken one against the rest.
    `LinearSVM` does not penalise b, and does not copy X.

    Parameters
    ----------
    penalty : {"l2", "l1"}, default="l2"
        "l1" has |w|_1 + |b / intercept_scaling| in place of the squares, and so sets weights to zero.
    loss : {"squared_hinge", "hinge"}, default="squared_hinge"
        The sum of the slacks' squares, or of the slacks.
    dual : "auto" or bool, default="auto"
        It never changes the answer, and has no effect here. The solver works on both problems.
    tol : float, default=1e-4
        The duality gap to reach, as a share of the objective.
    C : float, default=1.0
        The cost of slack.
    multi_class : {"ovr"}, default="ovr"
        "crammer_singer" raises an error.
    fit_intercept : bool, default=True
        Whether to fit b.
    intercept_scaling : float, default=1
        The larger it is, the less b is penalised.
    class_weight : dict or "balanced", optional
        Each class's factor of C.
    verbose : int, default=0
        Show the iterations and the gap.
    random_state : int or RandomState, optional
        It has no effect, as every fit gives the same result.
    max_iter : int, default=1000
        The most sweeps of coordinate descent plus Newton steps, for each machine.

    Attributes
    ----------
    coef_, intercept_, certificate_, classes_, function_, n_features_in_, feature_names_in_
        As in `LinearSVM`.
    n_iter_ : int
        The most iterations that any machine took.

    References
    ----------
    R.-E. Fan, K.-W. Chang, C.-J. Hsieh, X.-R. Wang and C.-J. Lin, "LIBLINEAR: a library for large linear
    classification", Journal of Machine Learning Research 9, 2008.

    Examples
    --------
    >>> LinearSVC().fit([[-1.0], [1.0]], ["low", "high"]).coef_.round(2)
    array([[-0.8]])
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **MarginClassifier._parameter_constraints,
        **BaseLinear._parameter_constraints,
        "penalty": [one_of("l1", "l2")],
        "loss": [one_of("hinge", "squared_hinge")],
        "multi_class": [one_of("ovr", "crammer_singer")],
    }

    def __init__(
        self,
        penalty: str = "l2",
        loss: str = "squared_hinge",
        *,
        dual: bool | str = "auto",
        tol: float = 1e-4,
        C: float = 1.0,
        multi_class: str = "ovr",
        fit_intercept: bool = True,
        intercept_scaling: float = 1,
        class_weight: dict[Any, float] | str | None = None,
        verbose: int = 0,
        random_state: Any = None,
        max_iter: int = 1000,
    ) -> None:
        self.penalty = penalty
        self.loss = loss
        self.dual = dual
        self.tol = tol
        self.C = C
        self.multi_class = multi_class
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.class_weight = class_weight
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter

    def _fit(self, data: TrainingSet) -> None:
        if self.penalty == "l1" and self.loss == "hinge":
            raise ValueError('penalty="l1" is implemented only for loss="squared_hinge".')
        if self.multi_class != "ovr":
            raise ValueError('multi_class="crammer_singer" is not implemented. Use multi_class="ovr".')
        rows = Rows.of(self._extended(data.X))
        problems = [self._problem(rows, machine, data) for machine in data.machines("ovr")]
        self._keep(rows, (self._solved if self.penalty == "l2" else self._solved_with_l1)(rows, problems))

    def _solved_with_l1(self, rows: Rows, problems: list[Problem]) -> list[Fitted]:
        X = rows.values.astype(np.float64, copy=False)

        def work(problem: Problem, watch: Watch) -> Fitted:
            return squared_hinge.solve(X, problem.y, self.C * problem.weights, self.tol, self._max_iter)

        return self._each(rows, work, problems)

    def _problem(self, rows: Rows, machine: Machine, data: TrainingSet) -> Problem:
        signs, weights = machine.over_all(rows.n)
        if data.n_classes > 2:  # In LIBLINEAR, a class's weight counts only in that class's own machine.
            weights = np.where(signs > 0, weights, 1.0 if data.copies is None else data.copies)
            weights[data.codes < 0] = 0.0
        return Problem(rows, signs, weights, self.C, self.loss, has_intercept=False)


class LinearSVR(BaseLinear, MarginRegressor):
    """Linear regression: minimises (w.w + (b / intercept_scaling)^2) / 2 + C sum_i s_i loss_i.

    It takes the place of `sklearn.svm.LinearSVR`. Here s are the sample weights, and loss_i is
    max(|y_i - w.x_i - b| - epsilon, 0) or its square.

    Parameters
    ----------
    epsilon : float, default=0.0
        The largest error that costs nothing.
    loss : {"epsilon_insensitive", "squared_epsilon_insensitive"}, default="epsilon_insensitive"
        The sum of the errors beyond epsilon, or of their squares.
    tol, C, fit_intercept, intercept_scaling, dual, verbose, random_state, max_iter
        As in `LinearSVC`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        w.
    intercept_, certificate_, function_, n_iter_, n_features_in_, feature_names_in_
        As in `LinearSVC`, for one machine.

    References
    ----------
    C.-H. Ho and C.-J. Lin, "Large-scale linear support vector regression", Journal of Machine Learning
    Research 13, 2012.

    Examples
    --------
    >>> LinearSVR(C=100).fit([[0.0], [1.0], [2.0]], [1.0, 3.0, 5.0]).predict([[3.0]]).round(2)
    array([7.])
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **BaseLinear._parameter_constraints,
        "epsilon": [NOT_NEGATIVE],
        "loss": [one_of("epsilon_insensitive", "squared_epsilon_insensitive")],
    }

    def __init__(
        self,
        *,
        epsilon: float = 0.0,
        tol: float = 1e-4,
        C: float = 1.0,
        loss: str = "epsilon_insensitive",
        fit_intercept: bool = True,
        intercept_scaling: float = 1.0,
        dual: bool | str = "auto",
        verbose: int = 0,
        random_state: Any = None,
        max_iter: int = 1000,
    ) -> None:
        self.epsilon = epsilon
        self.tol = tol
        self.C = C
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.intercept_scaling = intercept_scaling
        self.dual = dual
        self.verbose = verbose
        self.random_state = random_state
        self.max_iter = max_iter

    @property
    def coef_(self) -> Floats:
        """w, of shape (n_features,). To assign other values voids the certificate."""
        return super().coef_[0]

    @coef_.setter
    def coef_(self, values: Floats) -> None:
        self._assign("coef", np.atleast_2d(values))

    def _fit(self, X: Matrix, y: Floats, weights: Floats) -> None:
        # The loss is two hinges: one asks for f >= y - epsilon, and the other for -f >= -y - epsilon.
        twice, signs = np.tile(np.arange(len(y)), 2), np.repeat([1.0, -1.0], len(y))
        rows, targets = Rows.of(self._extended(X)[twice]), signs * y[twice] - self.epsilon
        loss = "hinge" if self.loss == "epsilon_insensitive" else "squared_hinge"
        problem = Problem(rows, signs, weights[twice], self.C, loss, False, targets)
        self._keep(rows, self._solved(rows, [problem]))
