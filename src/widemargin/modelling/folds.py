"""Every way in which rows are divided between training and testing."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold
from sklearn.utils import check_consistent_length

from widemargin.arrays import Indices
from widemargin.estimators.search import DEFAULT_FOLDS, Fold

# scikit-learn places groups one at a time, which is slow. So many groups are well balanced by chance.
MOST_PLACED_GROUPS = 1_000
DRAWN_BLOCKS = 20
STRATA = 3  # of a regression's targets: low, middling and high


def stratified_folds(
    y: ArrayLike,
    groups: ArrayLike | None = None,
    n_folds: int = DEFAULT_FOLDS,
    repeats: int = 1,
    seed: int = 0,
) -> list[Fold]:
    """Make shuffled folds that keep the classes' shares and never divide a group.

    Parameters
    ----------
    y : array-like of shape (n_samples,)
        The labels.
    groups : array-like of shape (n_samples,), optional
        Rows with the same value are held out together.
    n_folds : int, default=5
        The folds in each repeat. There are fewer if the rarest class has fewer samples, or groups.
    repeats : int, default=1
        How many times to shuffle and divide.
    seed : int, default=0
        The same seed gives the same folds.

    Returns
    -------
    list of (ndarray, ndarray)
        The training rows and the held-out rows of each fold.

    Examples
    --------
    >>> from widemargin.modelling.evaluation import stratified_folds
    >>> [len(test) for train, test in stratified_folds(["ill", "well"] * 6, n_folds=3)]
    [4, 4, 4]
    """
    if n_folds < 2 or repeats < 1:
        raise ValueError(f"Cross-validation needs 2 folds and 1 repeat or more; got {n_folds} and {repeats}.")
    check_consistent_length(y, groups)
    labels = np.asarray(y)
    units = _units(groups, len(labels))
    counts = pd.Series(units).groupby(labels).nunique()
    if counts.min() < 2:
        unit = "sample" if groups is None else "group"
        raise ValueError(
            f"Class {str(counts.idxmin())!r} has only one {unit}, so it cannot be both learnt and tested."
        )
    n_folds, random = min(n_folds, counts.min()), np.random.RandomState(seed)
    if groups is not None and units.max() >= MOST_PLACED_GROUPS:
        return [fold for _ in range(repeats) for fold in _dealt(labels, units, n_folds, random)]
    kind = StratifiedKFold if groups is None else StratifiedGroupKFold
    splitter = kind(n_folds, shuffle=True, random_state=random)
    return [
        (train, test)
        for _ in range(repeats)
        for train, test in splitter.split(labels, labels, None if groups is None else units)
        if len(test)
    ]


def resamples(y: ArrayLike, groups: ArrayLike | None = None, count: int = 40, seed: int = 0) -> list[Fold]:
    """`count` stratified draws of three quarters of the samples (or groups), each with the rest."""
    return stratified_folds(y, groups, *_rounds(count), seed)[:count]


def strata(y: NDArray[Any]) -> Indices:
    """Class codes as they are. Floats are a regression's targets, and get the third in which each lies."""
    if y.dtype.kind != "f":
        return y
    thirds = (STRATA * (pd.Series(y).rank().to_numpy() - 0.5) / len(y)).astype(np.intp)
    return np.unique(thirds, return_inverse=True)[1]


def stratified_sample(y: NDArray[Any], most: int, seed: int, least: int = 25) -> Indices:
    """About `most` rows, in order, that keep the classes' shares and up to `least` rows of every class."""
    if len(y) <= most:
        return np.arange(len(y))
    y, shuffled = strata(y), np.random.default_rng(seed).permutation(len(y))
    members = (shuffled[y[shuffled] == code] for code in np.unique(y))
    return np.sort(np.concatenate([rows[: max(len(rows) * most // len(y), least)] for rows in members]))


@dataclass(frozen=True, eq=False)
class Splitter:
    """What ties rows together: a group for each, a time for each, both or neither.

    It makes folds for all the rows or, through `of`, for a training fold, so that tuning keeps the same ties.
    """

    groups: NDArray[Any] | None = None
    times: NDArray[Any] | None = None
    seed: int = 0

    def of(self, rows: Indices) -> Self:
        groups, times = (None if each is None else each[rows] for each in (self.groups, self.times))
        return replace(self, groups=groups, times=times)

    def untestable(self, y: Indices) -> Indices:
        """The classes with only one sample or group, which are trained on in every fold."""
        counts = pd.Series(_units(self.groups, len(y))).groupby(y).nunique()
        return counts.index[counts == 1].to_numpy()

    def folds(self, y: NDArray[Any], n_folds: int = DEFAULT_FOLDS, repeats: int = 1) -> list[Fold]:
        """Blocks of time, the latest first, or stratified folds. Empty if too few rows can be tested.

        `y` holds class codes, or floats where there are no classes that each fold must have.
        """
        units = _units(self.groups, len(y))
        if y.dtype.kind == "f":
            return self._classless_folds(strata(y), units, n_folds, repeats)
        is_tested = np.ones(len(y), bool)
        while len(lonely := self.of(np.flatnonzero(is_tested)).untestable(y[is_tested])):
            is_tested &= ~np.isin(units, units[np.isin(y, lonely)])
        always, rest = np.flatnonzero(~is_tested), np.flatnonzero(is_tested)
        if len(np.unique(y[rest])) < 2:
            return []
        if self.times is None:
            folds = stratified_folds(y[rest], self.of(rest).groups, n_folds, repeats, self.seed)
        else:
            folds = _blocks(self._mean_times(units)[rest], n_folds)
        folds = [(np.union1d(rest[train], always), rest[test]) for train, test in folds]
        return [(train, test) for train, test in folds if len(np.unique(y[train])) > 1]

    def _classless_folds(self, y: Indices, units: Indices, n_folds: int, repeats: int) -> list[Fold]:
        if self.times is not None:
            folds = _blocks(self._mean_times(units), n_folds)
        else:
            random = np.random.RandomState(self.seed)
            n_folds = min(n_folds, max(len(y) // 2, 1))  # R squared needs two held-out rows.
            folds = [fold for _ in range(repeats) for fold in _dealt(y, units, n_folds, random)]
        return [(train, test) for train, test in folds if len(train) > 1]

    def _mean_times(self, units: Indices) -> NDArray[Any]:
        return pd.Series(self.times).groupby(units).transform("mean").to_numpy()

    def draws(self, y: Indices, count: int) -> list[Fold]:
        """As `resamples`. Time is cut into short blocks, which are drawn as groups are."""
        groups = self.groups
        if self.times is not None:
            groups = np.zeros(len(y), int)
            for number, (_, block) in enumerate(self.folds(y, DRAWN_BLOCKS), 1):
                groups[block] = number
        return Splitter(groups, None, self.seed).folds(y, *_rounds(count))[:count]


def _rounds(count: int) -> tuple[int, int]:
    """The folds and repeats that give `count` draws, even if a rare class fills only two folds."""
    return 4, (count + 1) // 2


def _units(groups: ArrayLike | None, count: int) -> Indices:
    """A number from 0 for each row's group. Without groups, each row is its own."""
    units = np.arange(count) if groups is None else pd.factorize(np.asarray(groups))[0]
    if (units < 0).any():
        raise ValueError(f"Sample {np.argmax(units < 0) + 1} has no group.")
    return units


def _dealt(labels: NDArray[Any], units: Indices, n_folds: int, random: np.random.RandomState) -> list[Fold]:
    """Deal the shuffled groups to the folds in turn, sorted by the rarest class that each holds."""
    codes = pd.factorize(labels)[0]
    rarity = np.argsort(np.argsort(np.bincount(codes), kind="stable"))[codes]
    rarest = pd.Series(rarity).groupby(units).min().to_numpy()
    turns = np.argsort(np.lexsort((random.permutation(len(rarest)), rarest)))
    return _held_out_in_turn(turns[units] % n_folds)


def _blocks(times: NDArray[Any], n_folds: int) -> list[Fold]:
    """Spans of time with about as many rows each. Rows of the same time stay together."""
    later = len(times) - np.searchsorted(np.sort(times), times, side="right")
    return _held_out_in_turn(later * n_folds // len(times))


def _held_out_in_turn(fold_of: Indices) -> list[Fold]:
    return [(np.flatnonzero(fold_of != k), np.flatnonzero(fold_of == k)) for k in np.unique(fold_of)]
