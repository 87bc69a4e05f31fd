"""A trained model with all that it needs to read new data as it read its own."""

import os
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.arrays import Floats, Matrix
from widemargin.errors import InputError
from widemargin.estimators.base import MarginClassifier
from widemargin.estimators.machines import winners
from widemargin.modelling.scaling import Scaler
from widemargin.readers.cells import typed_labels
from widemargin.readers.matrices import conformed
from widemargin.readers.samples import frame_samples, read_samples
from widemargin.readers.schema import MatrixSchema, Schema, TableSchema

BATCH = 2**23  # values that are scaled at a time


@dataclass(frozen=True, eq=False)
class Model:
    """What `widemargin train` makes. `model_file` saves and loads it.

    Attributes
    ----------
    estimator : the fitted machines, which see scaled features. Its `certificate_` is that of the fit.
    classes : the labels, in the order of the scores.
    schema : the columns or indices that the features come from.
    scaler : None if the features go in as they are.
    about : the method, its parameters and its held-out scores.
    """

    estimator: MarginClassifier
    classes: list[Any]
    schema: Schema
    scaler: Scaler | None = None
    about: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, estimator: MarginClassifier) -> Self:
        """Wrap any of this package's fitted estimators."""
        if not isinstance(estimator, MarginClassifier) or not hasattr(estimator, "certificate_"):
            raise TypeError(f"Expected a fitted widemargin estimator, not {estimator!r}.")
        width = estimator.n_features_in_
        schema: Schema = MatrixSchema(np.arange(1, width + 1), 1, width)
        if hasattr(estimator, "feature_names_in_"):
            schema = TableSchema(estimator.feature_names_in_.tolist())
        return cls(estimator, estimator.classes_.tolist(), schema)

    @property
    def feature_names(self) -> list[str]:
        return self.schema.feature_names

    @property
    def classes_(self) -> np.ndarray:
        """The `classes` as `predict` gives them. Those that a file spelt as numbers are numbers."""
        is_from_file = "held_out" in self.about  # An estimator's own labels already have their type.
        return typed_labels(self.classes) if is_from_file else np.asarray(self.classes)

    def predict(self, data: Any) -> np.ndarray:
        """The label of each row of a file, a DataFrame (matched by column name) or a matrix."""
        return self.classes_[winners(self.decision_function(data))]

    def decision_function(self, data: Any) -> Floats:
        """A score for each class; with two classes, one score that is positive for `classes[1]`."""
        return self.scores(self._features(data))

    def scores(self, X: Matrix) -> Floats:
        """`decision_function`, for a matrix that already has the schema's features."""
        is_dense = not sparse.issparse(X) or (self.scaler and self.scaler.offset_.any())
        step = BATCH // X.shape[1] + 1 if is_dense else X.shape[0]
        batches: Any = (X[start : start + step] for start in range(0, X.shape[0], step))
        if self.scaler:
            batches = map(self.scaler.transform, batches)
        if hasattr(self.estimator, "feature_names_in_"):
            batches = (pd.DataFrame(batch, columns=self.feature_names) for batch in batches)
        return np.concatenate([self.estimator.decision_function(batch) for batch in batches])

    def _features(self, data: Any) -> Matrix:
        if isinstance(data, str | os.PathLike):
            return read_samples(data, schema=self.schema).X
        if isinstance(self.schema, TableSchema):
            if not isinstance(data, pd.DataFrame):
                raise InputError("The model matches columns by name, so it needs a DataFrame or a file.")
            return frame_samples(data, self.schema).X
        X = sparse.csr_matrix(data) if sparse.issparse(data) else np.asanyarray(data)
        if X.ndim != 2:
            raise InputError(f"Expected one row a sample, not an array of shape {X.shape}.")
        return conformed("The matrix", X, 1, self.schema, [])
