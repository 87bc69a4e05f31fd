"""A trained model with all that it needs to read new data as it read its own."""

import os
import warnings
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.decision import winners
from widemargin.errors import InputError, InputWarning
from widemargin.estimators.base import MarginClassifier
from widemargin.modelling.ranges import Ranges, missing_numbers, missing_shares
from widemargin.modelling.scaling import Scaler
from widemargin.readers.cells import typed_labels
from widemargin.readers.matrices import conformed, require_finite
from widemargin.readers.options import Options
from widemargin.readers.samples import frame_samples, read_samples
from widemargin.readers.schema import MatrixSchema, Samples, Schema, TableSchema

MOST_NAMED = 3


class Calls(NamedTuple):
    """Each row's scores and class code. A row with no prediction has NaN, the code -1 and a reason."""

    scores: Floats
    codes: Indices
    reasons: dict[int, str]


@dataclass(frozen=True, eq=False)
class Model:
    """A trained model, as `widemargin train` makes it and `load_model` returns it.

    It treats new data as `widemargin predict` does. That command's errors are `InputError`, and its notes
    are `InputWarning`.

    Attributes
    ----------
    estimator : classifier
        The fitted machines, which see scaled features. Its `certificate_` is that of the fit.
    classes : list
        The labels, in the order of the scores.
    schema : TableSchema or MatrixSchema
        The columns or indices that the features come from.
    scaler : Scaler or None
        None if the features go in as they are.
    about : dict
        The method, its parameters and its held-out scores.
    ranges : Ranges or None
        The features' training ranges. A model made from an estimator, or saved in format 1, has none.

    Examples
    --------
    >>> import pandas as pd
    >>> from widemargin import LinearSVM
    >>> from widemargin.modelling.model import Model
    >>> frame = pd.DataFrame({"dose": [1.0, 2.0, 8.0, 9.0], "age": [0.3, 0.5, 0.4, 0.3]})
    >>> model = Model.of(LinearSVM().fit(frame, ["well", "well", "ill", "ill"]))
    >>> model.predict(frame[["age", "dose"]]).tolist()
    ['well', 'well', 'ill', 'ill']
    """

    estimator: MarginClassifier
    classes: list[Any]
    schema: Schema
    scaler: Scaler | None = None
    about: dict[str, Any] = field(default_factory=dict)
    ranges: Ranges | None = None

    @classmethod
    def of(cls, estimator: MarginClassifier) -> Self:
        """Wrap a fitted estimator.

        Parameters
        ----------
        estimator : classifier
            Any of this package's estimators.

        Returns
        -------
        Model
            It matches columns by name if the estimator was fitted to a DataFrame, and else by position.
        """
        if not isinstance(estimator, MarginClassifier) or not hasattr(estimator, "certificate_"):
            raise TypeError(f"Expected a fitted widemargin estimator, not {estimator!r}.")
        width = estimator.n_features_in_
        schema: Schema = MatrixSchema(np.arange(1, width + 1), 1, width, is_from_array=True)
        if hasattr(estimator, "feature_names_in_"):
            schema = TableSchema(estimator.feature_names_in_.tolist())
        return cls(estimator, estimator.classes_.tolist(), schema)

    @property
    def feature_names(self) -> list[str]:
        """The name of each feature that the estimator sees. A category's is `column=value`."""
        return self.schema.feature_names

    @property
    def classes_(self) -> np.ndarray:
        """The `classes` as `predict` gives them. Those that a file spelt as numbers are numbers."""
        is_from_file = "held_out" in self.about  # An estimator's own labels already have their type.
        return typed_labels(self.classes) if is_from_file else np.asarray(self.classes)

    def predict(self, data: Any, *, extrapolate: bool = False, **options: Any) -> np.ndarray:
        """Predict a label for each row.

        Parameters
        ----------
        data : path, DataFrame, array or sparse matrix
            A table's columns are matched by name, and a matrix's by position.
        extrapolate : bool, default=False
            Predict even where values are far outside their training ranges.
        **options
            How to read a file: the command line's options, such as `encoding="cp1252"` or `shift_indices=1`.

        Returns
        -------
        ndarray of shape (n_rows,)
            The labels. If a row cannot be predicted, the array holds objects and that row's is None.

        Raises
        ------
        InputError
            If the data lacks a feature, or a whole column is empty or far outside its training range.
        """
        codes = self._call_and_warn(data, extrapolate, options).codes
        labels = self.classes_[codes]
        return np.where(codes < 0, np.array(None), labels.astype(object)) if (codes < 0).any() else labels

    def decision_function(self, data: Any, *, extrapolate: bool = False, **options: Any) -> Floats:
        """Score each row.

        Parameters
        ----------
        data : path, DataFrame, array or sparse matrix
            As for `predict`.
        extrapolate : bool, default=False
            As for `predict`.
        **options
            As for `predict`.

        Returns
        -------
        ndarray of shape (n_rows, n_classes) or (n_rows,)
            A score for each class; with two classes, one score that is positive for `classes[1]`. A row that
            cannot be predicted has NaN.
        """
        return self._call_and_warn(data, extrapolate, options).scores

    def _features(self, X: Matrix) -> Matrix:
        """Return some rows as the estimator saw its own."""
        if self.scaler:
            return self.scaler.transform(X)
        X = X if X.dtype == np.float32 else X.astype(np.float64, copy=False)
        return np.nan_to_num(X) if isinstance(X, np.memmap) else X  # Rows with gaps get no prediction.

    def _call_and_warn(self, data: Any, extrapolate: bool, options: dict[str, Any]) -> Calls:
        samples = self._samples(data, options)
        calls = call(self, samples, extrapolate)
        for note in samples.notes:
            warnings.warn(note, InputWarning, stacklevel=3)
        return calls

    def _samples(self, data: Any, options: dict[str, Any]) -> Samples:
        if isinstance(data, str | os.PathLike):
            return read_samples(data, Options(**options), self.schema)
        if options:
            raise TypeError(f"{min(options)} is an option for reading a file.")
        if isinstance(self.schema, TableSchema):
            if not isinstance(data, pd.DataFrame):
                raise InputError("The model matches columns by name, so it needs a DataFrame or a file.")
            return frame_samples(data, self.schema)
        # By way of COO, entries that repeat are summed.
        X = sparse.coo_matrix(data).tocsr() if sparse.issparse(data) else np.asanyarray(data)
        if X.ndim != 2 or not X.shape[0]:
            raise InputError(f"Expected one row a sample, not an array of shape {X.shape}.")
        X, notes = X if X.dtype.kind in "biuf" else X.astype(float), list[str]()
        require_finite("The matrix", X)
        return Samples(conformed("The matrix", X, 1, self.schema, notes), self.schema, notes=notes)


def call(model: Model, samples: Samples, extrapolate: bool = False) -> Calls:
    """Score the rows that can be scored, and say why the others cannot."""
    X, count = samples.X, samples.X.shape[0]
    reasons = _unlike_training(model, samples, extrapolate) | _too_empty(model, X) | samples.faults
    rows = np.setdiff1d(np.arange(count), list(reasons))
    scores = np.full((count, len(model.classes)) if len(model.classes) > 2 else count, np.nan)
    codes = np.full(count, -1)
    if len(rows):
        score = partial(model.estimator.function_, n_jobs=model.estimator.n_jobs, transform=model._features)
        # Taking rows from a memory map would copy it into memory.
        scores[rows] = score(X)[rows] if not reasons or isinstance(X, np.memmap) else score(X[rows])
        codes[rows] = winners(scores[rows])
    if reasons:
        named = "; ".join(
            f"{samples.row_name(row)}, as {reasons[row]}" for row in sorted(reasons)[:MOST_NAMED]
        )
        more = "; and others" * (len(reasons) > MOST_NAMED)
        samples.note(f"No prediction for {len(reasons):,} of {count:,} rows: {named}{more}.")
    return Calls(scores, codes, reasons)


def _unlike_training(model: Model, samples: Samples, extrapolate: bool) -> dict[int, str]:
    if model.ranges is None:
        return {}
    X, names = samples.X, model.feature_names
    odd = model.ranges.shifted_columns(X, names) + model.ranges.empty_columns(X, model.schema)
    if odd := odd or model.ranges.shifted_profiles(X):
        more = f"; and {len(odd) - MOST_NAMED:,} more" * (len(odd) > MOST_NAMED)
        problem = f"The data is unlike that of training: {'; '.join(odd[:MOST_NAMED])}{more}."
        if not extrapolate:
            raise InputError(
                f"{problem} Check its units and codes, and that it was prepared as in training. To "
                "predict anyway, give --extrapolate (in Python, extrapolate=True)."
            )
        samples.note(problem)
    far = model.ranges.far_rows(X, names)
    if far and extrapolate:
        samples.note(f"Rows far outside the training ranges are predicted all the same: {len(far):,}.")
    return {} if extrapolate else far


def _too_empty(model: Model, X: Matrix) -> dict[int, str]:
    """Rows that lack all their values, or most of them and more than any training row did."""
    shares = missing_shares(X, model.schema)
    allowed = max(model.ranges.most_missing, 0.5) if model.ranges else 1.0
    reasons = {
        row: f"{shares[row]:.0%} of its values are missing"
        for row in np.flatnonzero(shares > allowed).tolist()
    }
    if model.scaler is None:
        gaps = np.flatnonzero(missing_numbers(X)).tolist()
        reasons = dict.fromkeys(gaps, "it lacks a number, and the model has none to fill in") | reasons
    return reasons | dict.fromkeys(np.flatnonzero(shares == 1).tolist(), "all of its values are missing")
