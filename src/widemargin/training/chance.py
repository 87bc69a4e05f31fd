"""What a selection achieves when the labels are shuffled, and so what chance alone could explain."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from widemargin.arrays import Floats, Indices, Matrix, column_moments
from widemargin.errors import DegenerateModelWarning
from widemargin.modelling.evaluation import balanced_accuracy
from widemargin.modelling.folds import Fold, Splitter
from widemargin.threads import team_of
from widemargin.training.fitting import progress
from widemargin.training.tuned import Tuned

LEVEL = 0.05
FREQUENCY_SHUFFLES = 19  # The real labels beat them all one time in twenty. Each costs every resample.
WORTH_THREADS = 500_000  # values; a smaller fit is mostly Python, which threads only slow down
Result = TypeVar("Result")


class Trial(NamedTuple):
    """Labels for all the samples, and any settings that differ from the selector's own."""

    y: Indices
    settings: dict[str, Any] | None = None


@dataclass(frozen=True)
class Chance:
    """The real labels' held-out balanced accuracy beside that of each shuffle.

    `frequencies` has a row for each of the first shuffles: its features' frequencies, highest first.
    `feature_p_values` is from the function of that name.
    """

    observed: float
    scores: Floats
    frequencies: Floats
    feature_p_values: Floats

    @property
    def p_value(self) -> float:
        return float(p_values(np.array([self.observed]), self.scores)[0])

    @property
    def is_noise(self) -> bool:
        return self.p_value > LEVEL

    @property
    def is_weak(self) -> bool:
        """Whether it passes so narrowly that some shuffle did as well."""
        return not self.is_noise and self.p_value > max(0.01, 1 / (1 + len(self.scores)))


def p_values(observed: Floats, shuffled: Floats) -> Floats:
    """For each observed value, the share of all runs, its own included, that reach it."""
    reached = len(shuffled) - np.searchsorted(np.sort(shuffled), observed - 1e-12)
    return (1 + reached) / (1 + len(shuffled))


def feature_p_values(X: Matrix, y: Indices, shuffled: list[Indices]) -> Floats:
    """How often any feature differs between shuffled classes as much as each does between the real ones.

    This is Westfall and Young's single-step correction of the F test for the number of features.
    Frequencies would serve badly here: they stop at 1, which noise can reach.
    """
    means, variances = column_moments(X)

    def explained(labels: Indices) -> Floats:
        members = 1.0 * (labels == np.unique(labels)[:, None])
        sizes = members.sum(axis=1)
        between = (X.T @ members.T / sizes - means[:, None]) ** 2 @ sizes / len(labels)
        return np.divide(between, variances, out=np.zeros_like(between), where=variances > 0)

    return p_values(explained(y), np.array([explained(labels).max() for labels in shuffled]))


def shuffles(y: Indices, folds: list[Fold], splitter: Splitter, count: int) -> list[Indices]:
    """Labels that are as likely as `y` if the features say nothing, given these folds and the rows' ties.

    The folds were stratified by `y`, so labels move only within a fold. A group of one class swaps its label
    with another such group, and a mixed group shuffles its own. Labels in time are only rotated.
    """
    random = np.random.default_rng(splitter.seed)
    if splitter.times is not None:
        order = np.argsort(splitter.times, kind="stable")
        return [np.roll(y[order], shift)[np.argsort(order)] for shift in random.integers(len(y), size=count)]
    fold_of = np.full(len(y), -1)
    for number, (_, test) in enumerate(folds):
        fold_of[test] = number
    groups = np.arange(len(y)) if splitter.groups is None else pd.factorize(splitter.groups)[0]
    is_mixed = pd.Series(y).groupby(groups).transform("nunique").to_numpy() > 1
    # A unit carries one label, and swaps it with the other units of its stratum.
    keys = np.where(is_mixed, len(y) + np.arange(len(y)), groups)
    _, firsts, unit_of = np.unique(keys, return_index=True, return_inverse=True)
    strata = np.where(is_mixed, len(folds) + groups, fold_of)[firsts]
    places = np.argsort(np.argsort(strata, kind="stable"))
    return [
        y[firsts][np.lexsort((random.random(len(strata)), strata))][places][unit_of] for _ in range(count)
    ]


def held_out_scores(
    selector: Pipeline, X: Matrix, folds: list[Fold], trials: Sequence[Trial], label: str
) -> Floats:
    """The balanced accuracy of each trial (a row) on each fold (a column)."""

    def score(fit: Tuned | None, y: Indices, fold: Fold, held_out: Matrix) -> float:
        train, test = fold
        return balanced_accuracy(y[test], fit.predict(held_out) if fit else y[train[:1]].repeat(len(test)))

    return np.transpose([_on_fold(selector, X, fold, trials, score) for fold in progress(folds, label)])


def ranked_frequencies(selector: Pipeline, X: Matrix, draws: list[Fold], labels: Iterable[Indices]) -> Floats:
    """For each set of labels, the share of the draws that select each feature, highest first."""

    def support(fit: Tuned | None, *_: Any) -> Indices:
        return np.flatnonzero(fit.get_support() if fit else [])

    trials = list(map(Trial, labels))
    counts = np.zeros((len(trials), X.shape[1]))
    for draw in progress(draws, "shuffled resamples"):
        for row, selected in zip(counts, _on_fold(selector, X, draw, trials, support), strict=True):
            row[selected] += 1
    return -np.sort(-counts) / len(draws)


def _on_fold(
    selector: Pipeline,
    X: Matrix,
    fold: Fold,
    trials: Sequence[Trial],
    read: Callable[[Tuned | None, Indices, Fold, Matrix], Result],
) -> list[Result]:
    """Fit each trial to the fold's training rows, and `read` the fit, which is None if they have one class.

    Scaling sees no labels, so it is done once for them all.
    """
    (train, test), tuned = fold, selector[-1]
    scaler = clone(selector[0]).fit(X[train])
    features, held_out = scaler.transform(X[train]), scaler.transform(X[test])

    def run(trial: Trial) -> Result:
        settings = tuned.settings | (trial.settings or {}) | {"n_jobs": 1}
        fit, y = Tuned(tuned.methods, settings, tuned.cv.of(train)), trial.y[train]
        return read(fit.fit(features, y) if np.ptp(y) else None, trial.y, fold, held_out)

    # Shuffled labels often leave nothing to select, which is no news to the user.
    quiet = warnings.catch_warnings(action="ignore", category=DegenerateModelWarning)
    with quiet, team_of(tuned.settings.get("n_jobs") if features.size > WORTH_THREADS else 1) as team:
        return team.map(run, trials)
