"""95% intervals for figures that are computed from held-out predictions.

Rows that belong together, such as one patient's samples or one sample's rounds of folds, are not independent.
So each interval takes `units`, which has one number for all such rows, and counts them as one observation.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats
from sklearn.metrics import roc_auc_score

from widemargin.arrays import Floats, Indices, Mask
from widemargin.reporting.intervals import LEVEL

Z = float(stats.norm.ppf((1 + LEVEL) / 2))
RESAMPLES = 1_000


class Estimate(NamedTuple):
    """A figure and the ends of its interval. All three are NaN where it is undefined."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


def effective_size(units: Indices) -> float:
    """The number of independent rows that would say as much, if the rows of a unit were all alike."""
    sizes = np.bincount(units)
    return float(sizes.sum() ** 2 / (sizes @ sizes))


def proportion(hits: Mask, units: Indices) -> Estimate:
    """Wilson's interval."""
    if not len(hits):
        return Estimate()
    share, weight = float(np.mean(hits)), Z**2 / effective_size(units)
    centre, reach = share + weight / 2, np.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return Estimate(
        share, max((centre - reach) / (1 + weight), 0.0), min((centre + reach) / (1 + weight), 1.0)
    )


def average(independent: Sequence[Estimate]) -> Estimate:
    """The mean of estimates. On each side, the squares of their intervals' reaches add up."""
    values, lows, highs = np.transpose([each for each in independent if not np.isnan(each.value)])
    below, above = (float(np.linalg.norm(ends - values)) / len(values) for ends in (lows, highs))
    return Estimate(float(values.mean()), values.mean() - below, values.mean() + above)


def area_under_roc(is_positive: Mask, scores: Floats, units: Indices) -> Estimate:
    """Newcombe's score interval, his method 5. Unlike DeLong's, it has a width when the area is 1."""
    if is_positive.all() or not is_positive.any():
        return Estimate()
    area = float(roc_auc_score(is_positive, scores))
    m, n = effective_size(units[is_positive]), effective_size(units[~is_positive])

    def excess(true: float) -> float:
        others = ((m + n) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
        return (true - area) ** 2 - Z**2 * true * (1 - true) * (1 + others) / (m * n)

    inside = float(np.clip(area, 1e-12, 1 - 1e-12))
    low, high = (end if area == end else optimize.brentq(excess, end, inside) for end in (0.0, 1.0))
    return Estimate(area, low, high)


def bootstrap(figures: Callable[[Floats], Floats], columns: Floats, units: Indices) -> list[Estimate]:
    """Percentile intervals for functions of some columns' means, from resamples of whole units."""
    units = np.unique(units, return_inverse=True)[1]
    sums = np.array([np.bincount(units, column) for column in (*columns, np.ones(len(units)))])
    random, count = np.random.default_rng(0), sums.shape[1]
    copies = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    totals = np.transpose([sums.sum(axis=1), *(sums @ each for each in copies)])
    with np.errstate(divide="ignore", invalid="ignore"):
        values = figures(totals[:-1] / totals[-1])
    ends = np.nanquantile(values[:, 1:], [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=1, method="nearest")
    return [Estimate(*map(float, each)) for each in zip(values[:, 0], *ends, strict=True)]
