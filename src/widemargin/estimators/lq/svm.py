"""One fit at one (c, q)."""

from typing import Any, ClassVar, Self

from numpy.typing import ArrayLike
from sklearn.utils._param_validation import StrOptions

from widemargin.estimators.base import COUNT, POSITIVE
from widemargin.estimators.lq.base import ADVICE, LqClassifier, exponent
from widemargin.solvers.lq.strength import c_for_count, natural_c
from widemargin.threads import team_of


class LqSVM(LqClassifier):
    """A least-squares SVM with an Lq penalty: a linear classifier and a feature selector.

    With labels y of +1 and -1, sample weights s and f(x) = w.x + b, it minimises

        (1/2) sum_i s_i (1 - y_i f(x_i))^2 + (c/q) sum_j |w_j|^q.

    q = 2 is ridge regression and q = 1 the lasso. For q <= 1 most weights are exactly zero. The penalty
    depends on each column's unit, so standardise columns that are not comparable. More than two classes are
    fitted one against the rest.

    Parameters
    ----------
    c : float or "auto"
        The penalty's strength. "auto" takes it from the data's scale, or from `n_features`.
    q : float
        The penalty's exponent, above 0.
    fit_intercept : bool
        Whether to fit b. It is not penalised, except by `solver="cg"`.
    solver : "auto" or "cg"
        "auto" reaches the optimum for q >= 1, and for q < 1 a point that no single weight can improve.
        "cg" is the paper's reweighted conjugate-gradient method, which may stop far from either.
    n_features : int or None
        How many features to select. With q <= 1, `c="auto"` and the default solver, c is searched so that
        about this many weights are not zero. Otherwise at most this many are selected, by importance, and
        `predict` still uses every weight.
    class_weight : dict, "balanced" or None
        Multiplies the sample weights.
    tol : float or None
        The duality gap, or for q < 1 the gain from any one weight, as a share of the objective; by default
        1e-8. For "cg" it is the change in the objective at which to stop; by default the paper's 1e-5.
    max_iter : int or None
        The most rounds at one c; by default 1000 for q <= 1, and 500 for q > 1 and for "cg".
    n_jobs : int or None
        Threads. They do not change the result.

    Attributes
    ----------
    coef_ : array of shape (n_machines, n_features_in_)
    intercept_ : array of shape (n_machines,)
    c_, q_ : float
        The values used.
    feature_importances_ : array of shape (n_features_in_,)
        A weight's size times its column's standard deviation; the largest over the machines.
    selected_ : boolean array of shape (n_features_in_,)
        What `get_support` and `transform` use. For q <= 1, the features of non-zero importance. For q > 1,
        which gives no zeros, those of at least the mean importance. `n_features` changes both.
    certificate_ : Certificates
    """

    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **LqClassifier._parameter_constraints,
        "c": [POSITIVE, StrOptions({"auto"})],
        "q": [POSITIVE],
        "n_features": [COUNT, None],
    }

    def __init__(
        self,
        c: float | str = "auto",
        q: float = 1.0,
        fit_intercept: bool = True,
        solver: str = "auto",
        *,
        n_features: int | None = None,
        class_weight: dict[Any, float] | str | None = None,
        tol: float | None = None,
        max_iter: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.c = c
        self.q = q
        self.fit_intercept = fit_intercept
        self.solver = solver
        self.n_features = n_features
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit to dense, sparse or DataFrame `X` and any labels `y`."""
        task = self._task(self._training_set(X, y, sample_weight))
        q, most_features = exponent(self.q), self.n_features
        with team_of(self.n_jobs) as team:
            if self.c != "auto":
                c = float(self.c)
            elif self.n_features and q <= 1 and self.solver == "auto":
                c, most_features = c_for_count(task.regression, q, self.n_features), None
            else:
                c = natural_c(task.regression, q)
            solutions = self._fit_at(task, c, q, team, most_features)
        self._certify(solutions.certificates[0], ADVICE[self.solver])
        return self
