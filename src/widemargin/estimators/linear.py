"""The exact linear SVM."""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from tqdm import tqdm

from widemargin.arrays import Floats
from widemargin.decision import LinearFunction
from widemargin.errors import DegenerateModelWarning
from widemargin.estimators.base import CALLER, MarginClassifier
from widemargin.estimators.machines import Machine, TrainingSet
from widemargin.estimators.parameters import POSITIVE_OR_INFINITE, Constraints, one_of
from widemargin.solvers.linear import Bracket, Problem, Rows, Solution, Watch, solve
from widemargin.threads import blas_threads, stop_if_abandoned, team_of, thread_count

Task = TypeVar("Task")
Result = TypeVar("Result")

ADVICE = "Raise max_iter or tol, or standardise the features."


class BaseLinearSVM(MarginClassifier):
    """What the estimators on the exact linear solver share."""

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
    n_jobs: int | None
    verbose: int

    def _problem(self, rows: Rows, machine: Machine, C: float) -> Problem:
        # The rows outside the machine weigh nothing, so X need not be copied.
        signs, weights = np.ones(rows.n), np.zeros(rows.n)
        signs[machine.rows], weights[machine.rows] = machine.signs, machine.weights
        return Problem(rows, signs, weights, C, self.loss, self.fit_intercept)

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

    def _solve(self, data: TrainingSet, rows: Rows, C: float) -> list[Solution]:
        def work(machine: Machine, watch: Watch) -> Solution:
            return solve(self._problem(rows, machine, C), self.tol, self.max_iter, watch=watch)

        return self._each(rows, work, data.machines(self.multiclass))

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


class LinearSVM(BaseLinearSVM):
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

    Attributes
    ----------
    coef_ : ndarray of shape (n_machines, n_features)
        Each machine's w.
    intercept_ : ndarray of shape (n_machines,)
        Each machine's b.
    certificate_ : Certificates
        Each machine's objective, a lower bound on the optimum, and whether they are within `tol`.
    classes_, function_, n_iter_, n_features_in_, feature_names_in_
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
    ) -> None:
        self.C = C
        self.loss = loss
        self.fit_intercept = fit_intercept
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _fit(self, data: TrainingSet) -> None:
        rows = Rows.of(data.X)
        self._keep(rows, self._solve(data, rows, self.C))
