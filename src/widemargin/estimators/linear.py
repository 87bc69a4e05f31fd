"""The exact linear SVM, and its search over C."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils._param_validation import StrOptions
from tqdm import tqdm

from widemargin.arrays import Floats, column_moments
from widemargin.estimators.base import COUNT, POSITIVE_OR_INFINITE, DegenerateModelWarning, LinearClassifier
from widemargin.estimators.machines import Machine, TrainingSet
from widemargin.estimators.search import Fold, GridSearchMixin, checked_grid
from widemargin.solvers.linear import Bracket, Problem, Rows, Solution, Watch, solve
from widemargin.threads import blas_threads, stop_if_abandoned, team_of, thread_count

Task = TypeVar("Task")
Result = TypeVar("Result")

ADVICE = "Raise max_iter or tol, or standardise the features."


def padded(machine: Machine, n_rows: int) -> tuple[Floats, Floats]:
    """Signs and weights for every row. Those outside the machine weigh nothing, so X need not be copied."""
    signs, weights = np.ones(n_rows), np.zeros(n_rows)
    signs[machine.rows], weights[machine.rows] = machine.signs, machine.weights
    return signs, weights


class BaseLinearSVM(LinearClassifier):
    """What the estimators on the exact linear solver share."""

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **LinearClassifier._parameter_constraints,
        "C": [POSITIVE_OR_INFINITE],
        "loss": [StrOptions({"hinge", "squared_hinge"})],
        "fit_intercept": ["boolean"],
    }
    loss: str
    fit_intercept: bool
    tol: float
    max_iter: int | None
    n_jobs: int | None
    verbose: int

    def _problem(self, rows: Rows, machine: Machine, C: float) -> Problem:
        return Problem(rows, *padded(machine, rows.n), C, self.loss, self.fit_intercept)

    def _each(
        self, rows: Rows, work: Callable[[Task, Watch], Result], tasks: Sequence[Task], in_turn: bool = False
    ) -> list[Result]:
        """Do the tasks on a thread each or, if they go in turn on large data, with the threads in BLAS."""

        def watch(bracket: Bracket) -> None:
            stop_if_abandoned()
            if self.verbose:
                progress.set_postfix_str(f"gap {bracket.gap:.1e}", refresh=False)
                progress.update()

        with tqdm(desc=type(self).__name__, unit=" iterations", disable=not self.verbose) as progress:
            if in_turn or len(tasks) == 1:
                # NumPy and SciPy each bring a BLAS, and on small products their idle threads compete.
                is_large = rows.n * rows.row_size * min(rows.n, rows.row_size) > 2e10
                with blas_threads(thread_count(self.n_jobs) if is_large else 1):
                    return [work(task, watch) for task in tasks]
            with team_of(self.n_jobs) as team:
                return team.map(lambda task: work(task, watch), tasks)

    def _fit_exactly(self, data: TrainingSet, rows: Rows, C: float) -> list[Solution]:
        def work(machine: Machine, watch: Watch) -> Solution:
            return solve(self._problem(rows, machine, C), self.tol, self.max_iter, watch=watch)

        solutions = self._each(rows, work, data.machines(self.multiclass))
        self._adopt(rows, solutions)
        return solutions

    def _adopt(self, rows: Rows, solutions: Sequence[Solution]) -> None:
        self.coef_ = np.array([rows.widen(solution.w) for solution in solutions])
        self.intercept_ = np.array([solution.b for solution in solutions])
        if all(solution.is_trivial for solution in solutions):
            message = (
                f"{type(self).__name__} fits the data no better than a constant. If the features are tiny, "
                'scale them or raise C; if a class is rare, try class_weight="balanced".'
            )
            warnings.warn(message, DegenerateModelWarning, stacklevel=2)


class LinearSVM(BaseLinearSVM):
    """A linear support vector machine, solved to a certified duality gap.

    Minimises w.w / 2 + C sum_i s_i loss(1 - y_i (w.x_i + b)), with s the weights and b not penalised.
    The features need be neither scaled nor centred. More than two classes are taken one against the rest.

    Parameters
    ----------
    C : float, default=1.0
        The price of slack. `inf` is the hard margin, and an error if the classes are not separable.
    loss : {"squared_hinge", "hinge"}, default="squared_hinge"
    fit_intercept : bool, default=True
    class_weight : dict, "balanced" or None, default=None
    tol : float, default=1e-4
        The duality gap to reach, as a share of the objective.
    max_iter : int or None, default=None
        The most sweeps of coordinate descent plus Newton steps, for each machine.
    n_jobs : int or None, default=None
        Threads. `None` is as many as BLAS may use.
    verbose : bool, default=False
        Show the iterations and the gap.

    Attributes
    ----------
    coef_ : ndarray of shape (n_machines, n_features)
    intercept_ : ndarray of shape (n_machines,)
    certificate_ : Certificates
        Each machine's objective, a lower bound on the optimum, and whether they are within `tol`.
    classes_, n_iter_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> model = LinearSVM(C=10, loss="hinge").fit([[100.0], [102.0]], ["low", "high"])
    >>> model.predict([[100.9], [101.1]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        C: float = 1.0,
        loss: str = "squared_hinge",
        fit_intercept: bool = True,
        *,
        class_weight: dict[Any, float] | str | None = None,
        tol: float = 1e-4,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.C = C
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to dense, sparse or DataFrame input. A sample's weight multiplies its C."""
        data = self._training_set(X, y, sample_weight, ensure_all_finite=False)  # the solver checks
        solutions = self._fit_exactly(data, Rows(data.X), self.C)
        self._certify((solution.certificate for solution in solutions), ADVICE)
        return self


class LinearSVMCV(GridSearchMixin, BaseLinearSVM):
    """`LinearSVM` with C chosen by cross-validation, then fitted to all the data.

    Each fold is solved from the smallest C up, starting from the last solution. No fold copies the data.

    Parameters
    ----------
    Cs : int or array-like, default=10
        The values to try, or how many to spread over a range that suits the features' variances.
        Among equal scores the smallest C wins.
    cv : int, splitter, iterable of splits or None, default=None
        `None` is stratified five-fold, or fewer folds if a class has fewer than five samples.
    scoring : str, callable or None, default=None
        A scikit-learn scorer that needs only predictions or decisions. `None` is accuracy.
    loss, fit_intercept, class_weight, tol, max_iter, n_jobs, verbose
        As in `LinearSVM`.

    Attributes
    ----------
    best_params_, best_score_, best_index_, cv_results_
        As in `GridSearchCV`. The other attributes are those of `LinearSVM`.
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaseLinearSVM._parameter_constraints,
        **GridSearchMixin._search_constraints,
        "Cs": [COUNT, "array-like"],
    }

    def __init__(
        self,
        Cs: int | ArrayLike = 10,
        loss: str = "squared_hinge",
        fit_intercept: bool = True,
        *,
        cv: Any = None,
        scoring: Any = None,
        class_weight: dict[Any, float] | str | None = None,
        tol: float = 1e-4,
        max_iter: int | None = None,
        n_jobs: int | None = None,
        verbose: int = False,
    ) -> None:
        self.Cs = Cs
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.cv = cv
        self.scoring = scoring
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Search, then fit. `groups` goes to the splitter."""
        data = self._training_set(X, y, sample_weight)
        rows, folds = Rows(data.X), self._folds(data, groups)
        Cs, machines = self._grid(data, rows), data.machines(self.multiclass)
        converged: list[bool] = []

        def held_out_outputs(task: tuple[Fold, Machine], watch: Watch) -> Floats:
            (train, test), machine = task
            machine = machine.within(train)
            outputs = np.full((len(Cs), len(test)), machine.only_sign or 0.0)
            solution = None
            for index, C in enumerate(Cs if machine.only_sign is None else []):
                solution = solve(
                    self._problem(rows, machine, C), self.tol, self.max_iter, solution, watch=watch
                )
                outputs[index] = rows.multiply(solution.w, test) + solution.b
                converged.append(solution.certificate.converged)
            return outputs

        outputs = self._each(
            rows, held_out_outputs, [(fold, machine) for fold in folds for machine in machines]
        )
        scores = np.empty((len(Cs), len(folds)))
        for index, (_, test) in enumerate(folds):
            of_fold = np.stack(outputs[index * len(machines) : (index + 1) * len(machines)], axis=-1)
            scores[:, index] = [self._held_out_score(data, test, at_C) for at_C in of_fold]
        self._warn_of_misses(converged.count(False), ADVICE)

        solutions = self._fit_exactly(data, rows, self._choose([{"C": C} for C in Cs], scores)["C"])
        self._certify((solution.certificate for solution in solutions), ADVICE)
        return self

    def _grid(self, data: TrainingSet, rows: Rows) -> list[float]:
        if not isinstance(self.Cs, int | np.integer):
            return checked_grid("Cs", self.Cs, finite=False).tolist()
        # From where even the largest features are held back to where a typical one is free.
        _, variances = column_moments(rows.X, data.weights)
        variances = variances[variances > 0] if variances.any() else np.ones(1)
        low, high = (
            0.01 / variances.sum(),
            100 / min(variances.sum(), 10 * len(variances) * np.median(variances)),
        )
        return sorted({float(f"{C:.2g}") for C in np.geomspace(low, high, int(self.Cs))})
