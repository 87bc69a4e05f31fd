"""All the methods on the same folds, beside always answering with the commonest class or the mean."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sklearn.dummy import DummyClassifier, DummyRegressor

from widemargin.modelling.evaluation import Evaluation, evaluate
from widemargin.modelling.folds import Fold
from widemargin.readers.schema import Samples
from widemargin.training.fitting import cross_validate
from widemargin.training.methods import BY_TASK
from widemargin.training.recipe import Recipe

BASELINES = {"classify": "majority", "regress": "mean"}


def best_method(evaluations: dict[str, Evaluation]) -> str | None:
    """The method of the best balanced accuracy or RMSE, if its lead on the baseline exceeds its spread."""
    baseline = next(iter(evaluations))
    metric, sign = ("rmse", -1) if baseline == BASELINES["regress"] else ("balanced_accuracy", 1)
    scores = {name: sign * each.scores[metric] for name, each in evaluations.items()}
    best = max(scores, key=lambda name: scores[name].mean())
    lead = scores[best] - scores[baseline]
    return best if lead.mean() > lead.std() else None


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
