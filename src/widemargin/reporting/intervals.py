"""Confidence intervals, with which a claim tells a difference from chance."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

LEVEL = 0.95


@dataclass(frozen=True)
class Interval:
    """An estimate, and how far its 95% interval reaches on each side."""

    mean: float
    reach: float

    @property
    def low(self) -> float:
        return self.mean - self.reach

    @property
    def high(self) -> float:
        return self.mean + self.reach

    def __format__(self, spec: str) -> str:
        spec = spec.replace(".", "z.")  # A small negative number must not print as -0.0.
        ends = f"95% interval {self.low:{spec}} to {self.high:{spec}}"
        return f"{self.mean:{spec}} ({ends if np.isfinite(self.reach) else 'too few values for an interval'})"

    @classmethod
    def of_mean(cls, values: ArrayLike, overlap: float = 0.0) -> Self:
        """Student's interval. For repeated splits of one data set, `overlap` is test rows over training rows.

        That is Nadeau and Bengio's correction, as such splits are not independent.
        """
        each = np.asarray(values, dtype=float)
        if len(each) < 2:
            return cls(float(each.mean()), np.inf)
        error = each.std(ddof=1) * np.sqrt(1 / len(each) + overlap)
        return cls(float(each.mean()), float(_quantile(len(each) - 1) * error))

    @classmethod
    def of_slope(cls, x: ArrayLike, y: ArrayLike) -> Self:
        """The slope of the least-squares line through at least three points."""
        line = stats.linregress(x, y)
        return cls(float(line.slope), float(_quantile(np.size(x) - 2) * line.stderr))

    @classmethod
    def of_average(cls, independent: Sequence["Interval"]) -> Self:
        reach = np.linalg.norm([each.reach for each in independent]) / len(independent)
        return cls(float(np.mean([each.mean for each in independent])), float(reach))


def _quantile(freedom: int) -> float:
    return float(stats.t.ppf((1 + LEVEL) / 2, freedom))
