"""Measured values. The way that a value was measured decides how it is held against the paper's."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from widemargin.reporting.marks import ARITHMETIC, FITTED, PRINTED_TWICE


@dataclass(frozen=True)
class Value:
    """A table's cell. Make one with the functions below."""

    ours: float
    kind: Literal["plain", "draws", "binomial", "support", "ratio", "magnitude", "time"] = "plain"
    unit: str = ""
    draws: tuple[float, ...] = ()
    trials: int = 0
    machines: int = 1
    bound: Literal["", "at most", "at least"] = ""
    marks: tuple[str, ...] = ()


def draws(values: ArrayLike, unit: str = "", trials: int = 0) -> Value:
    """The mean and spread over random draws. Draws that are NaN are left out, and the table counts them.

    For error rates in percent, ``trials`` is the size of the test set.
    """
    each = np.ravel(np.asarray(values, dtype=float))
    known = each[~np.isnan(each)]
    mean = float(known.mean()) if len(known) else np.nan
    return Value(mean, "draws", unit, tuple(each.tolist()), trials)


def error_rate(errors: float, trials: int) -> Value:
    """One fit's errors, as a percentage of its trials."""
    return Value(100 * errors / trials, "binomial", "%", trials=trials)


def error_count(errors: float, trials: int, machines: int = 1) -> Value:
    """One fit's errors, as a count, or the mean count of several ``machines`` that each had these trials."""
    return Value(errors, "binomial", trials=trials, machines=machines)


def support_vectors(count: float) -> Value:
    return Value(count, "support")


def ratio(value: float) -> Value:
    """A ratio from one fit, such as R^2/m^2."""
    return Value(value, "ratio")


def magnitude(value: float) -> Value:
    """A number that the paper gives as a power of ten."""
    return Value(float(value), "magnitude")


def seconds(times: ArrayLike) -> Value:
    """One time or several. Times on different machines are never compared."""
    return replace(draws(times, "s"), kind="time")


def at_most(value: Value) -> Value:
    """The published number is an upper bound on this value: "at most", "as low as"."""
    return replace(value, bound="at most")


def at_least(value: Value) -> Value:
    """The published number is a lower bound on this value: "at least", "more than"."""
    return replace(value, bound="at least")


def marked(value: Value, *marks: str) -> Value:
    """Add any of the marks in ``widemargin.reporting.marks``."""
    return replace(value, marks=(*value.marks, *marks))


def arithmetic(value: Value) -> Value:
    """Mark a value that needs no experiment, such as a binomial coefficient."""
    return marked(value, ARITHMETIC)


def printed_twice(value: Value) -> Value:
    """Mark the second place where the paper prints one result."""
    return marked(value, PRINTED_TWICE)


def fitted(value: Value) -> Value:
    """Mark a value that rests on a convention chosen because it matches the paper."""
    return marked(value, FITTED)
