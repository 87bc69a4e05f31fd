"""Measured values. The way that a value was measured decides how it is held against the paper's."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Value:
    """A table's cell. Make one with the functions below."""

    ours: float
    kind: Literal["plain", "draws", "binomial", "support", "ratio", "magnitude", "time"] = "plain"
    unit: str = ""
    draws: tuple[float, ...] = ()
    trials: int = 0
    fitted: bool = False


def draws(values: ArrayLike, unit: str = "") -> Value:
    """The mean and spread over random draws. Draws that are NaN are left out, and the table counts them."""
    each = np.ravel(np.asarray(values, dtype=float))
    known = each[~np.isnan(each)]
    return Value(float(known.mean()) if len(known) else np.nan, "draws", unit, tuple(each.tolist()))


def error_rate(errors: float, trials: int) -> Value:
    """One fit's errors, as a percentage of its trials."""
    return Value(100 * errors / trials, "binomial", "%", trials=trials)


def error_count(errors: float, trials: int) -> Value:
    """One fit's errors, as a count."""
    return Value(errors, "binomial", trials=trials)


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


def fitted(value: Value) -> Value:
    """Mark a value that rests on a convention chosen because it matches the paper."""
    return replace(value, fitted=True)
