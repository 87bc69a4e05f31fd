"""All the methods on the same folds, beside always answering with the commonest class or the mean."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.dummy import DummyClassifier, DummyRegressor

from widemargin.modelling.evaluation import Evaluation, evaluate
from widemargin.modelling.folds import Fold
from widemargin.readers.schema import Samples
from widemargin.training.fitting import cross_validate
from widemargin.training.methods import BY_TASK
from widemargin.training.recipe import Recipe

BASELINES = {"classify": "majority", "regress": "mean"}
LEVEL = 0.05


class Answer(NamedTuple):
    """The method to use, if any beats the baseline, with those that are level with it or clearly behind."""

    metric: str
    best: str | None
    level: list[str]
    behind: list[str]

    @property
    def advice(self) -> str:
        if not self.best:
            return "No method clearly beats the baseline." if self.level else "No method could be run."
        if self.level and not self.behind:
            return f"No method clearly differs from the others. Use {self.best}."
        return f"Use {self.best}."

    @property
    def reason(self) -> str:
        if not self.best:
            doubt = "The features may say nothing about the label, or there are too few samples to show it."
            return doubt if self.level else "Each one's reason is given with the scores."
        score = "lowest RMSE" if self.metric == "rmse" else "highest balanced accuracy"
        beaten = ", ".join(self.behind) + " and " * bool(self.behind) + "the baseline"
        level = f" Its lead on {', '.join(self.level)} may be chance." * bool(self.level)
        return f"It has the {score}, and clearly beats {beaten}.{level}"


def answer(samples: Samples, evaluations: dict[str, Evaluation]) -> Answer:
    """Judge the evaluations, of which the first is the baseline's. Of equal methods, the linear SVM wins."""
    baseline, *names = evaluations
    metric, sign = ("rmse", -1) if samples.task == "regress" else ("balanced_accuracy", 1)
    names.sort(
        key=lambda name: (-sign * round(evaluations[name].scores[metric].mean(), 12), name != "linear")
    )

    def beats(rival: str) -> bool:
        # The best of several was picked after the fact, so the level is shared among them.
        return _p_value(samples, evaluations[names[0]], evaluations[rival]) < LEVEL / len(names)

    if not names or not beats(baseline):
        return Answer(metric, None, names, [])
    behind = list(filter(beats, names[1:]))
    return Answer(metric, names[0], [name for name in names[1:] if name not in behind], behind)


def _p_value(samples: Samples, first: Evaluation, second: Evaluation) -> float:
    """A paired, two-sided t-test of the held-out losses; 1 unless the first is ahead.

    A sample's rounds of folds, a group's rows, and a block of time are each one observation.
    """
    rows, truth = (first.predictions[name].to_numpy() for name in ("row", "label"))
    ours, theirs = (each.predictions["prediction"].to_numpy() for each in (first, second))
    units = rows if samples.groups is None else pd.factorize(samples.groups)[0][rows]
    units = units if samples.times is None else first.predictions["fold"].to_numpy()
    if samples.task == "regress":
        gains, strata = (theirs - truth) ** 2 - (ours - truth) ** 2, np.zeros(len(rows), int)
    else:
        gains, strata = 1.0 * (ours == truth) - (theirs == truth), np.unique(truth, return_inverse=True)[1]
    sizes = np.bincount(strata)
    means, counts = np.bincount(strata, gains) / sizes, pd.Series(units).groupby(strata).nunique().to_numpy()
    count = len(np.unique(units))
    variance = (
        np.sum(np.bincount(units, (gains - means[strata]) / sizes[strata]) ** 2) * count / max(count - 1, 1)
    )
    if (
        samples.task == "classify"
    ):  # A few samples that all agree show no spread, so each class gets one that differs.
        variance += np.sum(1 / np.bincount(strata[np.unique(rows, return_index=True)[1]]) ** 2)
    if means.sum() <= 0:
        return 1.0
    # Small classes have most of the variance, and so set the degrees of freedom.
    freedom = min(
        np.sum(1 / counts) ** 2 / np.sum(1 / counts**2 / np.maximum(counts - 1, 1)), max(count - 1, 1)
    )
    return float(2 * stats.t.sf(means.sum() / np.sqrt(variance), freedom)) if variance else 0.0


def compare(
    samples: Samples, recipe: Recipe, folds: list[Fold], methods: Sequence[str] = ()
) -> Iterator[tuple[str, Evaluation | str]]:
    """Each method's evaluation, or why it was not run. With no `methods`, all that are practical are run."""
    known, dummy = BY_TASK[samples.task], DummyRegressor() if samples.task == "regress" else DummyClassifier()
    yield BASELINES[samples.task], evaluate(dummy, samples.X, samples.y, folds)
    for name in dict.fromkeys(methods or known):
        if not methods and len(samples.y) > (most := known[name].practical_rows):
            yield name, f"it is slow beyond {most:,} samples; name it among the methods to run it anyway"
            continue
        try:
            yield name, cross_validate(samples, replace(recipe, method=name), folds)
        except ValueError as refusal:  # one method's refusal should not cost the others' results
            yield name, str(refusal)
