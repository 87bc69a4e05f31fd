"""Values of c chosen from the data. Each follows the data's scale: rescaling X only rescales w."""

import numpy as np

from widemargin.arrays import Floats
from widemargin.solvers.lq.descent import Descent
from widemargin.solvers.lq.design import Regression
from widemargin.solvers.lq.objective import critical_c, entry_thresholds

NOISE_SHARE = 0.25
MOST_HALVINGS = 28
BISECTIONS = 7


def natural_c(data: Regression, q: float) -> float:
    """A c for one fit without a search.

    Among d columns of typical norm, the largest correlation with random labels is about
    sd(t) norm sqrt(2 log 2d). For q <= 1, a weight enters at a fixed share of that, or of the largest real
    correlation if that is less. For q > 1, that share is the penalty's slope at a weight of typical size.
    """
    design = data.design
    if not design.n_features:
        return 1.0
    spread = np.sqrt((data.targets**2).sum(axis=1).mean() / data.total_weight)
    norms = np.sqrt(design.squared_norms)
    # The mean suits text, where most words are rare; but a few columns in large units must not set it.
    norm = np.clip(3 * np.median(norms), 1e-4 * norms.mean(), norms.mean())
    slope = NOISE_SHARE * spread * norm * np.sqrt(2 * np.log(2 * design.n_features))
    if q <= 1:
        c = float((slope / entry_thresholds(norm**2, q)) ** (2 - q))
        return min([c, *(NOISE_SHARE ** (2 - q) * top for top in _critical_cs(data, q))])
    weight = spread * np.sqrt(data.total_weight / design.n_features) / norm
    if abs((q - 1) * np.log10(weight)) > 250:
        raise ValueError(f"At q={q:g}, |w|^q is out of range on data of this scale; lower q or rescale X.")
    return float(slope / weight ** (q - 1))


def c_grid(data: Regression, q: float, count: int) -> Floats:
    """Decreasing values for a search. With more samples than features, it goes on to almost no penalty."""
    natural = natural_c(data, q)
    depth = 1e-3 if data.total_weight > 2 * data.design.n_features else 0.2
    if q > 1:
        return natural * np.geomspace(10 ** min(q, 2), depth / 2, count)
    return np.geomspace(0.7 * min(_critical_cs(data, q), default=natural), natural * depth ** (2 - q), count)


def c_for_count(data: Regression, q: float, wanted: int) -> float:
    """For q <= 1: a c at which the machines together keep as near to `wanted` features as can be found.

    Of the values that keep that many, it takes a small one, which shrinks their weights least.
    """
    design, tops = data.design, _critical_cs(data, q)
    if not tops:
        return natural_c(data, q)
    solvers = [Descent(design, t, q) for t in data.targets]
    most = min(design.n_features, len(solvers) * (design.n_samples - 1))

    def kept(c: float) -> int:
        return int(np.any([solver.solve(c)[0] for solver in solvers], axis=0).sum())

    high, at_high = max(tops), 0
    for _ in range(int(MOST_HALVINGS * (2 - q))):
        low, at_low = high / 2, kept(high / 2)
        if at_low > wanted:
            break
        if at_low >= most:
            return low / 2
        high, at_high = low, at_low
    else:
        return high
    for step in range(3 * BISECTIONS):
        if step >= (3 if at_high == wanted else BISECTIONS) and at_high:
            break
        middle = np.sqrt(low) * np.sqrt(high)
        if (count := kept(middle)) > wanted:
            low, at_low = middle, count
        else:
            high, at_high = middle, count
    return float(high if at_high and wanted - at_high <= at_low - wanted else low)


def _critical_cs(data: Regression, q: float) -> list[float]:
    """`critical_c` of each machine whose labels correlate with some feature by more than rounding."""
    design = data.design
    return [
        critical_c(design, t, q)
        for t in data.targets
        if (design.correlate(t) ** 2 > 1e-24 * (t @ t) * design.squared_norms).any()
    ]
