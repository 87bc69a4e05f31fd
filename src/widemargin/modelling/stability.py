"""How often a feature selector makes the same choice when the samples change."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import check_consistent_length

from widemargin.modelling.evaluation import Fold, final_step, fit_rows, stratified_folds


@dataclass(frozen=True)
class Stability:
    """`selected` has one row a feature, by name, and one column of booleans a resample."""

    selected: pd.DataFrame

    @property
    def frequencies(self) -> pd.Series:
        """The share of resamples that selected each feature."""
        return self.selected.mean(axis=1).rename("frequency")

    @property
    def agreement(self) -> float:
        """1 if all resamples select the same features, and about 0 if they select at random.

        It is one minus the variance of each feature's selection, over what that variance would be if every
        feature were equally likely. Resamples share samples, so even pure noise scores above 0.
        """
        share = self.selected.to_numpy().mean()
        return 1.0 if share in (0, 1) else float(1 - self.selected.var(axis=1).mean() / (share * (1 - share)))


def resamples(y: ArrayLike, groups: ArrayLike | None = None, count: int = 40, seed: int = 0) -> list[Fold]:
    """`count` stratified draws of three quarters of the samples (or groups), each with the rest."""
    return stratified_folds(y, groups, n_folds=4, repeats=(count + 1) // 2, seed=seed)[:count]


def selection_stability(
    selector: BaseEstimator,
    X: Any,
    y: ArrayLike,
    folds: Iterable[Fold] | None = None,
    groups: ArrayLike | None = None,
) -> Stability:
    """Fit a selector, or a pipeline that ends in one, to the training rows of each fold.

    `folds` defaults to `resamples(y, groups)`. Features are matched by the names that reach the selector, so
    a pipeline's earlier steps need `get_feature_names_out`, and may drop or add columns from fold to fold.
    """
    check_consistent_length(X, y, groups)
    choices = []
    for train, _ in resamples(y, groups) if folds is None else folds:
        model = fit_rows(selector, X, y, train, groups)
        support = final_step(model).get_support()
        if isinstance(model, Pipeline) and len(model) > 1:
            names = model[:-1].get_feature_names_out()
        elif hasattr(model, "feature_names_in_"):
            names = model.feature_names_in_
        else:
            names = np.array([f"x{column}" for column in range(len(support))])
        choices.append(pd.Series(support, names))
    return Stability(pd.concat(choices, axis=1).eq(True))
