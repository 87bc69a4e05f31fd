"""Constraints on parameters. This is the one module that uses scikit-learn's private validation."""

from inspect import signature
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from sklearn.utils._param_validation import Interval, StrOptions
from sklearn.utils.validation import _check_sample_weight, _num_samples

from widemargin.arrays import Floats, Matrix

Constraints: TypeAlias = dict[str, list[Any]]

REAL = Interval(Real, None, None, closed="neither")
POSITIVE = Interval(Real, 0, None, closed="neither")
POSITIVE_OR_INFINITE = Interval(Real, 0, np.inf, closed="right")
NOT_NEGATIVE = Interval(Real, 0, None, closed="left")
SHARE = Interval(Real, 0, 1, closed="right")
COUNT = Interval(Integral, 1, None, closed="left")
DEGREE = Interval(Integral, 0, 1000, closed="both")


def one_of(*names: str) -> Any:
    return StrOptions(set(names))


def at_least(least: float, kind: type = Real) -> Any:
    return Interval(kind, least, None, closed="left")


def checked_weights(sample_weight: Any, X: Matrix, may_be_negative: bool = False) -> Floats:
    """Return a weight for each row of `X`, which is 1 if none are given."""
    return _check_sample_weight(sample_weight, X, dtype=np.float64, ensure_non_negative=not may_be_negative)


def count_samples(X: Any) -> int:
    """Return the length of an array, a sparse matrix or a list of anything."""
    return _num_samples(X)


def accepts_weights(scorer: Any) -> bool:
    """Tell whether a scorer, or a plain function that acts as one, takes `sample_weight`."""
    return "sample_weight" in signature(getattr(scorer, "_score_func", scorer)).parameters


def needs_probabilities(scorer: Any) -> bool:
    """Tell whether one of scikit-learn's scorers can work from nothing but `predict_proba`."""
    return getattr(scorer, "_response_method", None) in ("predict_proba", ("predict_proba",))
