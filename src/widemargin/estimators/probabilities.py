"""`probability=True`, for any classifier that can compute held-out outputs."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from widemargin.arrays import Floats, Indices
from widemargin.estimators.base import MarginClassifier
from widemargin.estimators.machines import Split, TrainingSet
from widemargin.estimators.parameters import Constraints
from widemargin.probability import Sigmoids

N_FOLDS = 5


def _gives_probabilities(estimator: "ProbabilityMixin") -> bool:
    if not estimator._wants_probabilities:
        raise AttributeError(f"{type(estimator).__name__} gives probabilities only with probability=True.")
    return True


class ProbabilityMixin(MarginClassifier):
    """For a classifier with the parameter `probability`, whose fit then sets `sigmoids_`."""

    _probability_constraints: ClassVar[Constraints] = {"probability": ["boolean"]}
    probability: bool | str
    sigmoids_: Sigmoids

    @available_if(_gives_probabilities)
    def predict_proba(self, X: ArrayLike) -> Floats:
        """Estimate each class's probability. Near a boundary, the likeliest may not be that of `predict`.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples. With a precomputed kernel, their kernel values with the training samples.

        Returns
        -------
        array of shape (n_samples, n_classes)
            The probabilities, in the order of `classes_`.
        """
        check_is_fitted(self)
        if not hasattr(self, "sigmoids_"):
            raise NotFittedError("probability=True was set after the fit. Fit again to get probabilities.")
        return self.function_.in_batches(self._validated(X, reset=False), self.n_jobs, None, self.sigmoids_)

    @available_if(_gives_probabilities)
    def predict_log_proba(self, X: ArrayLike) -> Floats:
        """Compute the logarithms of `predict_proba`.

        Parameters
        ----------
        X : array, sparse matrix or DataFrame of shape (n_samples, n_features)
            The samples. With a precomputed kernel, their kernel values with the training samples.

        Returns
        -------
        array of shape (n_samples, n_classes)
            The natural logarithms, in the order of `classes_`.
        """
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))

    @property
    def _wants_probabilities(self) -> bool:
        return not isinstance(self.probability, str) and bool(self.probability)

    def _folds(self, codes: Indices) -> Indices:
        """Deal each class's rows out to the folds in a random order, by default always the same."""
        seed: Any = getattr(self, "random_state", None)
        order = check_random_state(0 if seed is None else seed).permutation(len(codes))
        folds = np.empty(len(codes), np.int64)
        folds[order[np.argsort(codes[order], kind="stable")]] = np.arange(len(codes)) % N_FOLDS
        return folds


def fitted_sigmoids(data: TrainingSet, splits: list[Split], outputs: Floats, multiclass: str) -> Sigmoids:
    """Fit the sigmoids to the folds' held-out outputs (rows x machines), which are laid end to end."""
    rows = np.concatenate([split.test for split in splits])
    return Sigmoids.fit(
        outputs, data.codes[rows], multiclass, None if data.copies is None else data.copies[rows]
    )
