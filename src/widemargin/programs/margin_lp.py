"""LP1 to LP5 of Zhou, Zhang & Jiao (2002) as Pyomo models."""

import numpy as np
import pyomo.environ as pyo
from numpy.typing import ArrayLike

from widemargin.arrays import Floats
from widemargin.programs import highs


def lp1(X: Floats, y: Floats) -> pyo.ConcreteModel:
    """State LP1: max r  subject to  y_i (w.x_i + b) >= r,  -1 <= w_j <= 1.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The samples.
    y : array of shape (n_samples,)
        Labels of +1 and -1.

    Returns
    -------
    pyomo.environ.ConcreteModel
        It has the variables `a`, `b` and `r`, and a constraint in `margin` for each sample.

    Examples
    --------
    >>> len(lp1(np.array([[0.0], [2.0]]), np.array([-1.0, 1.0])).margin)
    2
    """
    return _programme(X, y, None)


def lp2(X: Floats, y: Floats, C: ArrayLike) -> pyo.ConcreteModel:
    """State LP2: min -r + C sum xi_i  subject to  y_i (w.x_i + b) >= r - xi_i,  xi_i >= 0,  -1 <= w_j <= 1.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The samples.
    y : array of shape (n_samples,)
        Labels of +1 and -1.
    C : float or array of shape (n_samples,)
        The cost of slack.

    Returns
    -------
    pyomo.environ.ConcreteModel
        It has the variables `a`, `b` and `r`, and a constraint in `margin` for each sample.

    Examples
    --------
    >>> len(lp2(np.array([[0.0], [2.0]]), np.array([-1.0, 1.0]), C=1.0).margin)
    2
    """
    return _programme(X, y, C)


def lp3(K: Floats, y: Floats) -> pyo.ConcreteModel:
    """State LP3: LP1 for f(x_i) = sum a_j y_j K(x_j, x_i) + b, with -1 <= a_j <= 1.

    Parameters
    ----------
    K : array of shape (n_samples, n_samples)
        The samples' kernel matrix.
    y : array of shape (n_samples,)
        Labels of +1 and -1.

    Returns
    -------
    pyomo.environ.ConcreteModel
        It has the variables `a`, `b` and `r`, and a constraint in `margin` for each sample.

    Examples
    --------
    >>> len(lp3(np.eye(2), np.array([-1.0, 1.0])).margin)
    2
    """
    return _programme(K * y, y, None)


def lp4(K: Floats, y: Floats, C: ArrayLike) -> pyo.ConcreteModel:
    """State LP4: LP3 with the slacks of LP2.

    Parameters
    ----------
    K : array of shape (n_samples, n_samples)
        The samples' kernel matrix.
    y : array of shape (n_samples,)
        Labels of +1 and -1.
    C : float or array of shape (n_samples,)
        The cost of slack.

    Returns
    -------
    pyomo.environ.ConcreteModel
        It has the variables `a`, `b` and `r`, and a constraint in `margin` for each sample.

    Examples
    --------
    >>> len(lp4(np.eye(2), np.array([-1.0, 1.0]), C=1.0).margin)
    2
    """
    return _programme(K * y, y, C)


def lp5(X: Floats, y: Floats, C: ArrayLike) -> pyo.ConcreteModel:
    """State LP5: LP4 with the dot product for its kernel.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        The samples.
    y : array of shape (n_samples,)
        Labels of +1 and -1.
    C : float or array of shape (n_samples,)
        The cost of slack.

    Returns
    -------
    pyomo.environ.ConcreteModel
        It has the variables `a`, `b` and `r`, and a constraint in `margin` for each sample.

    Examples
    --------
    >>> len(lp5(np.array([[0.0], [2.0]]), np.array([-1.0, 1.0]), C=1.0).margin)
    2
    """
    return lp4(X @ X.T, y, C)


def _programme(terms: Floats, y: Floats, C: ArrayLike | None) -> pyo.ConcreteModel:
    """f(x_i) = terms[i].a + b. `C` is one cost, or one for each sample, or None for no slacks."""
    model = pyo.ConcreteModel()
    model.samples = pyo.RangeSet(0, len(y) - 1)
    model.a = pyo.Var(range(terms.shape[1]), bounds=(-1, 1), initialize=0)
    model.b = pyo.Var()
    model.r = pyo.Var(domain=pyo.NonNegativeReals)
    if C is None:
        xi = [0.0] * len(y)
        model.objective = pyo.Objective(expr=-model.r)
    else:
        xi = model.xi = pyo.Var(model.samples, domain=pyo.NonNegativeReals)
        model.objective = pyo.Objective(
            expr=-model.r + highs.dot(np.broadcast_to(C, y.shape), model.xi.values())
        )
    a = list(model.a.values())

    @model.Constraint(model.samples)
    def margin(model: pyo.ConcreteModel, i: int) -> object:
        return highs.dot(y[i] * terms[i], a) + float(y[i]) * model.b - model.r + xi[i] >= 0

    return model
