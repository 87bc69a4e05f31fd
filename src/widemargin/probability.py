"""From machines' outputs to the probabilities of classes. Like `decision`, it needs no scikit-learn."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations
from math import isqrt
from typing import NamedTuple

import numpy as np
from numba import njit
from scipy.special import expit, log_expit, softmax

from widemargin.arrays import Floats, Indices, Mask, even_slices

LEAST_PAIRWISE = 1e-7  # As in LIBSVM, no pair is quite certain, so that no class gets a probability of zero.
COUPLED_VALUES_AT_ONCE = 2**18
MOST_NEWTON_STEPS = 100
FACTORS = 0.8, 2.5  # `tempered` chooses between these.
SAMPLE_SIZES = 300, 2000  # It looks at so many rows, at the least and at the most.
TINY = np.finfo(np.float64).tiny


class HeldOut(NamedTuple):
    """One machine's samples, its outputs on them when it was trained without them, and their sides."""

    rows: Indices
    outputs: Floats
    is_positive: Mask


@dataclass(frozen=True, eq=False, kw_only=True)
class Sigmoids:
    """A sigmoid for each machine, and the rule that joins them into probabilities of classes.

    A machine's positive side has the probability 1 / (1 + exp(-(slope f(x) + offset))). One against the rest,
    these are divided by their sum. One against one, they are coupled by the second method of Wu, Lin & Weng.
    Call it on the machines' outputs (samples x machines) for the probabilities (samples x classes).

    Parameters
    ----------
    slope, offset : array of shape (n_machines,)
        Each machine's sigmoid.
    multiclass : {"ovr", "ovo"}, default="ovr"
        As in `DecisionFunction`.

    References
    ----------
    J. Platt, "Probabilistic outputs for support vector machines and comparisons to regularized likelihood
    methods", Advances in Large Margin Classifiers, 1999.

    T.-F. Wu, C.-J. Lin and R. C. Weng, "Probability estimates for multi-class classification by pairwise
    coupling", Journal of Machine Learning Research 5, 2004.

    Examples
    --------
    >>> sigmoids = Sigmoids.fit(np.array([[-1.0], [-1.0], [1.0], [1.0]]), np.array([0, 0, 1, 1]))
    >>> sigmoids(np.array([[0.0], [1.0]])).round(2)
    array([[0.5 , 0.5 ],
           [0.25, 0.75]])
    """

    slope: Floats
    offset: Floats
    multiclass: str = "ovr"

    def __call__(self, outputs: Floats) -> Floats:
        """Return the probabilities (samples x classes) for the machines' outputs (samples x machines)."""
        logits = outputs * self.slope + self.offset
        if len(self.slope) == 1:
            return expit(np.hstack([-logits, logits]))
        if self.multiclass == "ovr":
            return softmax(log_expit(logits), axis=1)
        n_classes = _classes_in_pairs(len(self.slope))
        batches = even_slices(len(logits), COUPLED_VALUES_AT_ONCE // n_classes**2 + 1) or [slice(0)]
        return np.concatenate([_coupled(expit(logits[rows]), n_classes) for rows in batches])

    @staticmethod
    def fit(
        outputs: Floats, codes: Indices, multiclass: str = "ovr", weights: Floats | None = None
    ) -> "Sigmoids":
        """Fit the sigmoids to outputs on samples that the machines were not trained on.

        Parameters
        ----------
        outputs : array of shape (n_samples, n_machines)
            The held-out outputs, as `machine_scores` gives them. Those that are NaN are left out.
        codes : array of shape (n_samples,)
            The position of each sample's class among the classes, or -1 to leave the sample out.
        multiclass : {"ovr", "ovo"}, default="ovr"
            As in `DecisionFunction`.
        weights : array of shape (n_samples,), optional
            How many samples each row stands for.

        Returns
        -------
        Sigmoids
            No slope is negative. A machine whose outputs tell nothing gets the share of its positives.
        """
        count, weights = outputs.shape[1], np.ones(len(codes)) if weights is None else weights
        if multiclass == "ovr" and count > 1:
            sides = [(np.flatnonzero(codes >= 0), positive) for positive in range(count)]
        else:
            members = [np.flatnonzero(codes == code) for code in range(_classes_in_pairs(count))]
            pairs = combinations(range(len(members)), 2)
            sides = [
                (np.append(members[negative], members[positive]), positive) for negative, positive in pairs
            ]
        machines = (
            HeldOut(rows, outputs[rows, machine], codes[rows] == positive)
            for machine, (rows, positive) in enumerate(sides)
        )
        rows = sample_to_couple(
            (codes >= 0) & (weights > 0) & ~np.isnan(outputs).any(axis=1), codes.max() + 1
        )
        return fitted_apart(machines, weights, multiclass).tempered(outputs[rows], codes[rows], weights[rows])

    def tempered(self, outputs: Floats, codes: Indices, weights: Floats) -> "Sigmoids":
        """Multiply all slopes and offsets by the one factor that makes the classes' probabilities likeliest.

        Each sigmoid leaves a little to the wrong side. With many classes that adds up to far too much.

        Parameters
        ----------
        outputs, codes, weights
            As in `fit`, with nothing to leave out.

        Returns
        -------
        Sigmoids
            The new sigmoids. A single one is returned as it is.
        """
        if len(self.slope) == 1 or not len(codes):
            return self
        from scipy.optimize import minimize_scalar  # It is slow to import, and scoring does without it.

        doubt = 1 / (len(codes) + 2)  # As with Platt's targets, even a sample without errors leaves some.

        def times(log_factor: float) -> "Sigmoids":
            return replace(
                self, slope=self.slope * np.exp(log_factor), offset=self.offset * np.exp(log_factor)
            )

        def loss(log_factor: float) -> float:
            logs = np.log(np.maximum(times(log_factor)(outputs), TINY))
            return -weights @ ((1 - doubt) * logs[np.arange(len(codes)), codes] + doubt * logs.mean(axis=1))

        return times(minimize_scalar(loss, bounds=np.log(FACTORS), options={"xatol": 0.05}).x)


def fitted_apart(machines: Iterable[HeldOut], weights: Floats, multiclass: str) -> Sigmoids:
    """Fit each machine's sigmoid to its own held-out outputs."""
    slope, offset = np.array([_platt(outputs, sides, weights[rows]) for rows, outputs, sides in machines]).T
    return Sigmoids(slope=slope.copy(), offset=offset.copy(), multiclass=multiclass)


def sample_to_couple(is_usable: Mask, n_classes: int) -> Indices:
    """Return enough rows to fit one factor on, and the fewer the more each costs to couple."""
    count = int(np.clip(2**23 // max(n_classes, 1) ** 3, *SAMPLE_SIZES))
    return np.sort(np.random.default_rng(0).permutation(np.flatnonzero(is_usable))[:count])


def _classes_in_pairs(n_machines: int) -> int:
    return isqrt(2 * n_machines) + 1


def _coupled(wins: Floats, n_classes: int) -> Floats:
    """Return the p that sums to 1 and minimises the sum of (r[j, i] p[i] - r[i, j] p[j])^2 over the pairs.

    r[i, j] is the probability of class i, given that it is i or j. `wins` has it for each pair's later class.
    """
    earlier, later = np.triu_indices(n_classes, 1)
    r, diagonal = np.zeros((len(wins), n_classes, n_classes)), np.arange(n_classes)
    r[:, later, earlier] = wins = np.clip(wins, LEAST_PAIRWISE, 1 - LEAST_PAIRWISE)
    r[:, earlier, later] = 1 - wins
    # The sum is p'Qp. Adding 1 to each entry of Q adds only a constant, and makes the matrix invertible.
    Q = 1 - r * r.transpose(0, 2, 1)
    Q[:, diagonal, diagonal] += np.einsum("sji,sji->si", r, r)
    p = np.maximum(np.linalg.solve(Q, np.ones(n_classes)), TINY)
    return p / p.sum(axis=1, keepdims=True)


def _platt(outputs: Floats, is_positive: Mask, weights: Floats) -> tuple[float, float]:
    """Return the slope and the offset of the likeliest sigmoid that does not fall."""
    kept = (weights > 0) & ~np.isnan(outputs)
    if not kept.any():
        return 0.0, 0.0
    outputs, is_positive, weights = outputs[kept], is_positive[kept], weights[kept]
    weights = weights / min(weights.mean(), 1.0)  # Weights that are shares do not make the samples fewer.
    negatives, positives = np.bincount(is_positive, weights, 2)
    # Platt's targets stop short of 0 and 1, so that the slope is finite even if the outputs make no error.
    targets = np.where(is_positive, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    shares = weights / (negatives + positives)
    rate, centre = float(shares @ targets), float(shares @ outputs)
    flat, spread = np.log(rate / (1 - rate)), np.abs(outputs - centre).max()
    if spread <= 1e-12 * abs(centre) or (shares * (targets - rate)) @ (outputs - centre) <= 0:
        return 0.0, flat
    slope, offset = _newton((outputs - centre) / spread, targets, shares, flat)
    return slope / spread, offset - slope * centre / spread


@njit(cache=True, nogil=True, error_model="numpy")
def _newton(x: Floats, targets: Floats, shares: Floats, offset: float) -> tuple[float, float]:
    """Minimise the cross-entropy of the sigmoid of slope * x + offset, halving any step that raises it."""
    slope, slope_step, offset_step, least = 0.0, 0.0, 0.0, np.inf
    for _ in range(MOST_NEWTON_STEPS):
        loss = by_slope = by_offset = xx = x1 = ones = 0.0
        for i in range(len(x)):
            logit = (slope + slope_step) * x[i] + offset + offset_step
            odds = np.exp(-abs(logit))
            loss += shares[i] * (max(logit, 0.0) - targets[i] * logit + np.log(1 + odds))
            error = shares[i] * ((1.0 if logit > 0 else odds) / (1 + odds) - targets[i])
            curvature = shares[i] * odds / (1 + odds) ** 2
            by_slope, by_offset = by_slope + error * x[i], by_offset + error
            xx, x1, ones = xx + curvature * x[i] ** 2, x1 + curvature * x[i], ones + curvature
        if not loss <= least:
            slope_step, offset_step = slope_step / 2, offset_step / 2
            continue
        slope, offset, least = slope + slope_step, offset + offset_step, loss
        determinant = xx * ones - x1**2
        slope_step = (x1 * by_offset - ones * by_slope) / determinant
        offset_step = (x1 * by_slope - xx * by_offset) / determinant
        if -(slope_step * by_slope + offset_step * by_offset) < 1e-8 * loss:
            return slope + slope_step, offset + offset_step
    return slope, offset
