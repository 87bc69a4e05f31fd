"""One fit at one (c, q)."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from widemargin.decision import LinearFunction
from widemargin.estimators.lq.base import LqClassifier, Task, exponent, importances
from widemargin.estimators.lq.refit import discriminant
from widemargin.estimators.machines import TrainingSet
from widemargin.estimators.parameters import COUNT, POSITIVE, Constraints, one_of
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
    c : float or "auto", default="auto"
        The penalty's strength. "auto" takes it from the data's scale, or from `n_features`.
    q : float, default=1.0
        The penalty's exponent, above 0.
    fit_intercept : bool, default=True
        Whether to fit b. It is not penalised, except by `solver="cg"`.
    solver : {"auto", "cg"}, default="auto"
        "auto" reaches the optimum for q >= 1, and for q < 1 a point that no single weight can improve.
        "cg" is the paper's reweighted conjugate-gradient method, which may stop far from either.
    n_features : int, optional
        How many features to select. With q <= 1, `c="auto"` and the default solver, c is searched so that
        about this many weights are not zero. Otherwise at most this many are selected, by importance. The
        classifier is then refitted to those features alone, as Fisher's discriminant with a ridge, and
        `coef_`, `intercept_` and `certificate_` are those of the refit.
    class_weight : dict or "balanced", optional
        Multiplies the sample weights. The refit counts every class equally unless this is a dict; with `{}`,
        a class counts by its number of samples.
    tol : float, optional
        The duality gap, or for q < 1 the gain from any one weight, as a share of the objective; by default
        1e-8. For "cg" it is the change in the objective at which to stop; by default the paper's 1e-5.
    max_iter : int, optional
        The most rounds at one c; by default 1000 for q <= 1, and 500 for q > 1 and for "cg".
    n_jobs : int, optional
        Threads. They do not change the result.

    Attributes
    ----------
    coef_ : array of shape (n_machines, n_features_in_)
        Each machine's w.
    intercept_ : array of shape (n_machines,)
        Each machine's b.
    c_, q_ : float
        The values used.
    feature_importances_ : array of shape (n_features_in_,)
        A weight's size times its column's standard deviation; the largest over the machines.
    selected_ : boolean array of shape (n_features_in_,)
        What `get_support` and `transform` use. For q <= 1, the features of non-zero importance. For q > 1,
        which gives no zeros, those of at least the mean importance. `n_features` changes both.
    classes_, function_, certificate_, n_iter_, n_features_in_, feature_names_in_
        As in `KernelSVM`.

    References
    ----------
    Liu, Li, Liu, Fu and Luo, on the q-norm least-squares SVM, Control Theory & Applications 31(3), 2014.
    doi:10.7641/CTA.2014.30690

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(80, 200))
    >>> model = LqSVM(n_features=2).fit(X, X[:, 7] - X[:, 42] > 0)
    >>> model.get_support(indices=True).tolist()
    [7, 42]
    """

    _parameter_constraints: ClassVar[Constraints] = {
        **LqClassifier._parameter_constraints,
        "c": [POSITIVE, one_of("auto")],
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

    def _fit(self, data: TrainingSet) -> None:
        task = self._task(data)
        q, most_features = exponent(self.q), self.n_features
        with team_of(self.n_jobs) as team:
            if self.c != "auto":
                c = float(self.c)
            elif self.n_features and q <= 1 and self.solver == "auto":
                c, most_features = c_for_count(task.regression, q, self.n_features), None
            else:
                c = natural_c(task.regression, q)
            self._fit_at(task, c, q, team, most_features)
        if self.n_features and self.selected_.any():
            self._refit(data, task)

    def _refit(self, data: TrainingSet, task: Task) -> None:
        """Replace the machines that selected the features by a discriminant on those features."""
        rows, columns = np.flatnonzero(data.weights), np.flatnonzero(self.selected_)
        codes, copies = data.label_codes[rows], data.copies
        is_weighted = isinstance(self.class_weight, dict)
        priors = np.bincount(codes, task.weights) if is_weighted else np.ones(data.n_classes)
        weights = np.ones(len(rows)) if copies is None else copies[rows]
        coef = np.zeros(self.coef_.shape)
        coef[:, columns], intercept, certificates = discriminant(
            task.X[:, columns], codes, weights, priors, self.fit_intercept
        )
        self.feature_importances_ = importances(coef, task)
        # A selection that stopped short has been warned of, and still counts.
        certificates = [
            replace(refit, converged=refit.converged and selection.converged)
            for refit, selection in zip(certificates, self.certificate_, strict=True)
        ]
        self._set_fitted(LinearFunction(coef=coef, intercept=intercept), certificates, advice=None)
