"""The exact linear SVM."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from tqdm import tqdm

from widemargin.arrays import Floats, Indices
from widemargin.decision import LinearFunction
from widemargin.errors import DegenerateModelWarning
from widemargin.estimators.base import CALLER, MarginClassifier, MarginEstimator
from widemargin.estimators.machines import Machine, Split, TrainingSet
from widemargin.estimators.parameters import POSITIVE_OR_INFINITE, Constraints, one_of
from widemargin.estimators.probabilities import ProbabilityMixin, fitted_sigmoids
from widemargin.solvers.linear import Bracket, Problem, Rows, Solution, Watch, solve
from widemargin.threads import blas_threads, stop_if_abandoned, team_of, thread_count

Task = TypeVar("Task")
Result = TypeVar("Result")

FOLD_TOL = 1e-3  # The fits behind probabilities need no smaller gap than this.
ADVICE = "Raise max_iter or tol, or standardise the features."


class LinearMachine(MarginEstimator):
    """An estimator that is trained by `solvers.linear`."""

    verbose: int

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


class BaseLinearSVM(LinearMachine, MarginClassifier):
    """What the linear classifiers with a free intercept share."""

    _parameter_constraints: ClassVar[Constraints] = {
        **MarginClassifier._parameter_constraints,
        "C": [POSITIVE_OR_INFINITE],
        "loss": [one_of("hinge", "squared_hinge")],
        "fit_intercept": ["boolean"],
    }
    loss: str
    fit_intercept: bool
    tol: float
    max_iter: int | None

    def _problem(self, rows: Rows, machine: Machine, C: float) -> Problem:
        return Problem(rows, *machine.over_all(rows.n), C, self.loss, self.fit_intercept)

    def _solve(self, data: TrainingSet, rows: Rows, C: float) -> list[Solution]:
        def work(machine: Machine, watch: Watch) -> Solution:
            return solve(self._problem(rows, machine, C), self.tol, self.max_iter, watch=watch)

        return self._each(rows, work, data.machines(self.multiclass))

    def _held_out(
        self,
        rows: Rows,
        splits: list[Split],
        Cs: list[float],
        tol: float,
        starts: list[Solution] | None = None,
    ) -> tuple[list[Floats], int]:
        """Return each fold's held-out outputs (Cs x rows x machines), and how many fits missed `tol`.

        Each C starts from the solution at the last, and the first from its machine's among `starts`.
        """
        converged = list[bool]()

        def follow(task: tuple[Indices, int, Machine], watch: Watch) -> Floats:
            test, number, machine = task
            outputs = np.full((len(Cs), len(test)), machine.only_sign or 0.0)
            solution = starts[number] if starts else None
            for index, C in enumerate(Cs if machine.only_sign is None else []):
                solution = solve(self._problem(rows, machine, C), tol, self.max_iter, solution, watch=watch)
                outputs[index] = rows.correlate(solution.w, test) + solution.b
                converged.append(solution.certificate.converged)
            return outputs

        tasks = [(split.test, *each) for split in splits for each in enumerate(split.train.machines("ovr"))]
        outputs, count = self._each(rows, follow, tasks), len(tasks) // len(splits)
        by_fold = [np.stack(outputs[first : first + count], axis=-1) for first in range(0, len(tasks), count)]
        return by_fold, converged.count(False)

    def _keep(
        self, rows: Rows, solutions: Sequence[Solution], advice: str = ADVICE, coef: Floats | None = None
    ) -> None:
        coef = rows.columns.widen(np.array([each.w for each in solutions])) if coef is None else coef
        function = LinearFunction(coef=coef, intercept=np.array([each.b for each in solutions]))
        self._set_fitted(function, [each.certificate for each in solutions], advice, stacklevel=CALLER + 1)
        if all(solution.is_trivial for solution in solutions):
            message = (
                f"{type(self).__name__} fits the data no better than a constant. If the features are tiny, "
                'scale them or raise C; if a class is rare, try class_weight="balanced".'
            )
            warnings.warn(message, DegenerateModelWarning, stacklevel=CALLER)


class LinearSVM(BaseLinearSVM, ProbabilityMixin):
    """A linear support vector machine, solved to a certified duality gap.

    Minimises w.w / 2 + C sum_i s_i loss(1 - y_i (w.x_i + b)), with s the weights and b not penalised.
    The features need be neither scaled nor centred. More than two classes are taken one against the rest.

    Parameters
    ----------
    C : float, default=1.0
        The price of slack. `inf` is the hard margin, and an error if the classes are not separable.
    loss : {"squared_hinge", "hinge"}, default="squared_hinge"
        The sum of the slacks' squares, or of the slacks.
    fit_intercept : bool, default=True
        Whether to fit b.
    class_weight : dict or "balanced", optional
        Multiplies each sample's loss, as `sample_weight` does.
    tol : float, default=1e-4
        The duality gap to reach, as a share of the objective.
    max_iter : int, optional
        The most sweeps of coordinate descent plus Newton steps, for each machine.
    n_jobs : int, optional
        Threads. By default, as many as BLAS may use.
    verbose : bool, default=False
        Show the iterations and the gap.
    probability : bool, default=False
        Also fit `predict_proba`, to the held-out outputs of five folds. The machines are the same either way.

    Attributes
    ----------
    coef_ : ndarray of shape (n_machines, n_features)
        Each machine's w.
    intercept_ : ndarray of shape (n_machines,)
        Each machine's b.
    certificate_ : Certificates
        Each machine's objective, a lower bound on the optimum, and whether they are within `tol`.
    classes_, function_, sigmoids_, n_iter_, n_features_in_, feature_names_in_
        As in `KernelSVM`.

    References
    ----------
    C.-J. Hsieh, K.-W. Chang, C.-J. Lin, S. S. Keerthi and S. Sundararajan, "A dual coordinate descent method
    for large-scale linear SVM", ICML 2008.

    S. S. Keerthi and D. DeCoste, "A modified finite Newton method for fast solution of large scale linear
    SVMs", Journal of Machine Learning Research 6, 2005.

    Examples
    --------
    >>> model = LinearSVM(C=10, loss="hinge").fit([[100.0], [102.0]], ["low", "high"])
    >>> model.predict([[100.9], [101.1]]).tolist()
    ['low', 'high']
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **BaseLinearSVM._parameter_constraints,
        **ProbabilityMixin._probability_constraints,
    }
    _validation: ClassVar[dict[str, Any]] = {"ensure_all_finite": False}  # The solver checks as it reads.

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
        probability: bool = False,
    ) -> None:
        self.C = C
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.probability = probability

    def _fit(self, data: TrainingSet) -> None:
        rows = Rows.of(data.X)
        solutions = self._solve(data, rows, self.C)
        self._keep(rows, solutions)
        if self.probability:
            folds = self._folds(data.codes)
            parts = [
                (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in np.unique(folds)
            ]
            splits = [Split(part := data.within(train), test, part.has_class) for train, test in parts]
            outputs, _ = self._held_out(rows, splits, [self.C], max(self.tol, FOLD_TOL), solutions)
            self.sigmoids_ = fitted_sigmoids(data, splits, np.hstack(outputs)[0], self.multiclass)
