"""A ranked list of features by the Lq SVM, with how stable it is and how well it predicts."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline

from widemargin.modelling.evaluation import Evaluation, fit_rows
from widemargin.modelling.folds import Fold
from widemargin.modelling.model import Model
from widemargin.modelling.panel import on_panel
from widemargin.modelling.ranges import Ranges
from widemargin.modelling.stability import selection_stability
from widemargin.readers.schema import Samples
from widemargin.solvers.certificate import Certificates
from widemargin.training import chance
from widemargin.training.calibration import calibrated
from widemargin.training.fitting import cross_validate, progress, summarise
from widemargin.training.recipe import Recipe

SIZES = (1, 2, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class Selection:
    """A selection, and all that is needed to question it further.

    Attributes
    ----------
    table : each feature that the fit to all the samples, or to any resample, selected. Its index is the
        feature's column.
    fitted : the pipeline, fitted to all the samples.
    resampled : the pipeline that was fitted to each of the `draws`.
    """

    samples: Samples
    recipe: Recipe
    folds: list[Fold]
    draws: list[Fold]
    fitted: Pipeline
    resampled: Pipeline
    table: pd.DataFrame
    evaluation: Evaluation
    agreement: float

    @property
    def parameters(self) -> dict[str, Any]:
        return {"c": self.fitted[-1].estimator_.c_, "q": self.fitted[-1].estimator_.q_}

    @property
    def certificate(self) -> Certificates:
        return self.fitted[-1].certificate_

    @property
    def first_round(self) -> list[Fold]:
        """The folds up to where a sample is held out for the second time."""
        predictions = self.evaluation.predictions
        return self.folds[: predictions["fold"][~predictions["row"].duplicated()].max() + 1]

    def model(self) -> Model:
        """The fit to all the samples, with probabilities. It reads only the features that it uses."""
        (scaler, tuned), samples = self.fitted, self.samples
        settled = make_pipeline(scaler, copy(tuned).settled(tuned.best_params_))
        sigmoids = calibrated(settled, samples.X, samples.y, self.first_round)
        parameters = {**self.recipe.settings, **self.parameters}
        about = {"method": "lq", "parameters": parameters, "held_out": summarise(self.evaluation)}
        ranges = Ranges.of(samples.X, samples.schema)
        model = Model(tuned.estimator_, samples.classes, samples.schema, scaler, about, ranges, sigmoids)
        return on_panel(model, samples.X)

    def scores_by_size(self) -> pd.DataFrame:
        """The held-out balanced accuracy of each number of features (a row) on each fold (a column)."""
        X, y, asked = self.samples.X, self.samples.y, self.recipe.settings.get("n_features")
        # The lasso keeps fewer features than there are samples, for each machine.
        machines = len(self.certificate)
        most = min(X.shape[1], machines * (min(len(train) for train, _ in self.folds) - 1))
        sizes = sorted({min(size, most) for size in SIZES} | {asked or 1})
        c = self.recipe.settings.get("c", "auto") if asked else "auto"
        trials = [chance.Trial(y, {"n_features": size, "c": c, "q": self.parameters["q"]}) for size in sizes]
        return pd.DataFrame(chance.held_out_scores(self.fitted, X, self.folds, trials, "sizes"), sizes)

    def by_chance(self, permutations: int) -> chance.Chance:
        """Repeat the cross-validation, and the resampling, with shuffled labels."""
        X, y, folds = self.samples.X, self.samples.y, self.first_round
        shuffled = chance.shuffles(y, folds, self.recipe.splitter(self.samples), permutations)
        trials = list(map(chance.Trial, [y, *shuffled]))
        observed, *scores = chance.held_out_scores(self.fitted, X, folds, trials, "shuffles").mean(axis=1)
        frequencies = chance.ranked_frequencies(
            self.resampled, X, self.draws, shuffled[: chance.FREQUENCY_SHUFFLES]
        )
        each = chance.feature_p_values(self.fitted[0].transform(X), y, shuffled)
        return chance.Chance(float(observed), np.array(scores), frequencies, each)


def select(samples: Samples, recipe: Recipe, folds: list[Fold], resamples: int = 40) -> Selection:
    """Select on all the samples, on each resample, and inside each fold to score the procedure."""
    X, y = samples.X, samples.y
    recipe = replace(recipe, method="lq", settings={"q": 1.0, **recipe.settings})
    fitted = fit_rows(replace(recipe, probability=False).pipeline(samples), X, y)
    estimator, resampled = fitted[-1].estimator_, clone(fitted)

    draws = recipe.splitter(samples).draws(y, resamples)
    if not recipe.settings.get("n_features"):
        # The loss is a sum over samples, so c shrinks with their number.
        share = np.mean([len(train) for train, _ in draws]) / len(y)
        resampled[-1].settled({"c": estimator.c_ * share, "q": estimator.q_})
    stability = selection_stability(resampled, X, y, progress(draws, "resamples"))

    weights = ["weight"] if len(samples.classes) == 2 else [f"weight {name}" for name in samples.classes]
    table = pd.DataFrame(estimator.coef_.T + 0.0, columns=weights)
    table.insert(0, "feature", samples.schema.feature_names)
    table["frequency"], table["selected"] = stability.frequencies.to_numpy(), estimator.get_support()
    order = np.lexsort((-estimator.feature_importances_, -table["frequency"], ~table["selected"]))
    table = table.iloc[order].query("selected or frequency > 0")
    table.insert(0, "rank", np.arange(len(table)) + 1)
    evaluation = cross_validate(samples, recipe, folds)
    return Selection(samples, recipe, folds, draws, fitted, resampled, table, evaluation, stability.agreement)
