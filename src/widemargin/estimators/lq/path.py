"""A whole grid of fits in one call."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from widemargin.estimators.lq.base import ADVICE, exponent, grid_in_order
from widemargin.estimators.lq.svm import LqSVM
from widemargin.threads import team_of


def lq_path(
    X: ArrayLike,
    y: ArrayLike,
    cs: ArrayLike,
    qs: ArrayLike,
    fit_intercept: bool = True,
    solver: str = "auto",
    *,
    sample_weight: ArrayLike | None = None,
    class_weight: dict[Any, float] | str | None = None,
    tol: float | None = None,
    max_iter: int | None = None,
    n_jobs: int | None = None,
    return_certificates: bool = False,
) -> tuple[Any, ...]:
    """Fit `LqSVM` at every pair of c and q, sharing work between them.

    Parameters
    ----------
    X, y
        The data, with two classes. The one that sorts last is positive.
    cs, qs : list of float
        The grid, in any order.
    fit_intercept, solver, sample_weight, class_weight, tol, max_iter, n_jobs
        As for `LqSVM`.
    return_certificates : bool
        Whether to return each fit's certificate, in place of a warning about those that missed `tol`.

    Returns
    -------
    coefs : array of shape (len(qs), len(cs), n_features)
        Each fit's w.
    intercepts : array of shape (len(qs), len(cs))
        Each fit's b.
    certificates : array of `Certificate`, of shape (len(qs), len(cs))
        Only with `return_certificates`.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(80, 200))
    >>> coefs, intercepts = lq_path(X, X[:, 7] > 0, cs=[100, 40], qs=[1])
    >>> np.count_nonzero(coefs, axis=2).tolist()
    [[0, 1]]
    """
    model = LqSVM(
        fit_intercept=fit_intercept,
        solver=solver,
        class_weight=class_weight,
        tol=tol,
        max_iter=max_iter,
        n_jobs=n_jobs,
    )
    data = model._training_set(X, y, sample_weight)
    if data.n_classes > 2:
        raise ValueError(f"lq_path takes two classes, but y has {data.n_classes}. Pass y == one_class.")
    c_values, q_values = grid_in_order("cs", cs), grid_in_order("qs", qs)
    points, shape = [(c, exponent(q)) for q in q_values for c in c_values], (len(q_values), len(c_values))
    with team_of(n_jobs) as team:
        solutions = model._solve(model._task(data), points, team)
    path = solutions.columns.widen(solutions.coefs).reshape(*shape, -1), solutions.intercepts.reshape(shape)
    if return_certificates:
        return *path, np.array(solutions.certificates, dtype=object).reshape(shape)
    if solutions.n_unconverged:
        message = f"{solutions.n_unconverged} of {len(points)} fits missed their tolerance. {ADVICE[solver]}"
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return path
