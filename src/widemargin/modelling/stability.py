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

from widemargin.modelling.evaluation import final_step, fit_rows
from widemargin.modelling.folds import Fold, resamples


@dataclass(frozen=True)
class Stability:
    """Which features each resample selected. `selection_stability` returns one.

    Attributes
    ----------
    selected : DataFrame
        One row a feature, by name, and one column of booleans a resample.

    Examples
    --------
    >>> import pandas as pd
    >>> from widemargin.modelling.stability import Stability
    >>> stability = Stability(pd.DataFrame([[True, True], [False, False]], index=["TP53", "MYC"]))
    >>> stability.frequencies.to_dict(), stability.agreement
    ({'TP53': 1.0, 'MYC': 0.0}, 1.0)
    """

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


def selection_stability(
    selector: BaseEstimator,
    X: Any,
    y: ArrayLike,
    folds: Iterable[Fold] | None = None,
    groups: ArrayLike | None = None,
) -> Stability:
    """Count how often each feature is selected when the samples change.

    Parameters
    ----------
    selector : estimator with `get_support`, or a Pipeline that ends in one
        Features are matched by the names that reach the selector, so a pipeline's earlier steps need
        `get_feature_names_out`, and may drop or add columns from fold to fold.
    X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
        The features.
    y : array-like of shape (n_samples,)
        The labels.
    folds : iterable of (training rows, held-out rows), optional
        The selector is fitted to the training rows of each. By default, 40 stratified draws of three
        quarters of the samples.
    groups : array-like of shape (n_samples,), optional
        Rows with the same value are drawn together, and stay together in a search inside the selector.

    Returns
    -------
    Stability
        Each resample's selection, with the features' `frequencies` and the resamples' `agreement`.

    Examples
    --------
    >>> import numpy as np
    >>> from widemargin import LqSVM, selection_stability
    >>> X, y = np.random.default_rng(0).normal(size=(40, 20)), np.arange(40) % 2
    >>> X[:, 7] += 4 * y
    >>> selection_stability(LqSVM(n_features=1), X, y).frequencies.nlargest(1).to_dict()
    {'x7': 1.0}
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
