"""A trained model with all that it needs to read new data as it read its own."""

import os
import warnings
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_classifier, is_regressor

from widemargin.arrays import Floats, Matrix
from widemargin.decision import DecisionFunction
from widemargin.errors import InputError, InputWarning
from widemargin.estimators.base import MarginEstimator
from widemargin.modelling.calls import Calls, Threshold, call
from widemargin.modelling.ranges import Ranges
from widemargin.modelling.scaling import Scaler
from widemargin.probability import Sigmoids
from widemargin.readers.cells import typed_labels
from widemargin.readers.matrices import conformed, require_finite
from widemargin.readers.options import Options, Task
from widemargin.readers.samples import frame_samples, read_samples
from widemargin.readers.schema import MatrixSchema, Samples, Schema, TableSchema


class ForeignMachines(NamedTuple):
    """What stands for the estimator in a model that LIBSVM trained. Nothing certifies it."""

    function_: DecisionFunction
    task: Task
    n_jobs: None = None
    break_ties: bool = False


@dataclass(frozen=True, eq=False)
class Model:
    """A trained model, as `widemargin train` makes it and `load_model` returns it.

    It treats new data as `widemargin predict` does. That command's errors are `InputError`, and its notes
    are `InputWarning`.

    Attributes
    ----------
    estimator : estimator
        The fitted machines, which see scaled features. Its `certificate_` is that of the fit. Of a model that
        LIBSVM trained there is only its `function_`.
    classes : list
        The labels, in the order of the scores. A regression has none, and novelty detection has the label of
        novel rows and then that of usual ones.
    schema : TableSchema or MatrixSchema
        The columns or indices that the features come from.
    scaler : Scaler or None
        None if the features go in as they are.
    about : dict
        The method, its parameters and its held-out scores.
    ranges : Ranges or None
        The features' training ranges. A model made from an estimator, or saved in format 1, has none.
    sigmoids : Sigmoids or None
        What turns the machines' outputs into probabilities, if the model has any.
    target : (float, float) or None
        A regression's centre and spread, if its estimator predicts (y - centre) / spread.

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

    estimator: Any
    classes: list[Any]
    schema: Schema
    scaler: Scaler | None = None
    about: dict[str, Any] = field(default_factory=dict)
    ranges: Ranges | None = None
    sigmoids: Sigmoids | None = None
    target: tuple[float, float] | None = None

    @classmethod
    def of(cls, estimator: MarginEstimator) -> Self:
        """Wrap a fitted estimator.

        Parameters
        ----------
        estimator : estimator
            Any of this package's estimators.

        Returns
        -------
        Model
            It matches columns by name if the estimator was fitted to a DataFrame, and else by position.
        """
        if not isinstance(estimator, MarginEstimator) or not hasattr(estimator, "certificate_"):
            raise TypeError(f"Expected a fitted widemargin estimator, not {estimator!r}.")
        width = estimator.n_features_in_
        schema: Schema = MatrixSchema(np.arange(1, width + 1), 1, width, is_from_array=True)
        if hasattr(estimator, "feature_names_in_"):
            schema = TableSchema(estimator.feature_names_in_.tolist())
        classes = (
            [] if is_regressor(estimator) else np.asarray(getattr(estimator, "classes_", [-1, 1])).tolist()
        )
        return cls(estimator, classes, schema, sigmoids=getattr(estimator, "sigmoids_", None))

    @property
    def task(self) -> Task:
        """What the model does: "classify", "regress" or "novelty"."""
        if self.is_foreign:
            return self.estimator.task
        return (
            "classify"
            if is_classifier(self.estimator)
            else "regress"
            if is_regressor(self.estimator)
            else "novelty"
        )

    @property
    def is_foreign(self) -> bool:
        """Whether the model was read from LIBSVM's text."""
        return isinstance(self.estimator, ForeignMachines)

    @property
    def has_libsvm_ties(self) -> bool:
        """Whether a tie in the votes of pairs of classes goes to the first class, and not to the surest."""
        return len(self.classes) > 2 and not getattr(self.estimator, "break_ties", True)

    @property
    def feature_names(self) -> list[str]:
        """The name of each feature that the estimator sees. A category's is `column=value`."""
        return self.schema.feature_names

    @property
    def classes_(self) -> np.ndarray:
        """The `classes` as `predict` gives them. Those that a file spelt as numbers are numbers."""
        is_from_file = "held_out" in self.about  # An estimator's own labels already have their type.
        return typed_labels(self.classes) if is_from_file and self.classes else np.asarray(self.classes)

    def predict(
        self, data: Any, *, extrapolate: bool = False, threshold: Threshold | None = None, **options: Any
    ) -> np.ndarray:
        """Predict a label, or a regression's target, for each row.

        Parameters
        ----------
        data : path, DataFrame, array or sparse matrix
            A table's columns are matched by name, and a matrix's by position.
        extrapolate : bool, default=False
            Predict even where values are far outside their training ranges.
        threshold : float or dict, optional
            Call classes by their probabilities, and not by their scores. `{label: p}` calls that class from
            the probability p. A bare p is for the later of two classes; of more, the most probable is called
            if it reaches p.
        **options
            How to read a file: the command line's options, such as `encoding="cp1252"` or `shift_indices=1`.

        Returns
        -------
        ndarray of shape (n_rows,)
            The labels. If a row cannot be predicted, the array holds objects and that row's is None. A
            regression gives floats, and NaN.

        Raises
        ------
        InputError
            If the data lacks a feature, or a whole column is empty or far outside its training range.
        """
        scores, codes, *_ = self._call_and_warn(data, options, extrapolate, threshold)
        if self.task == "regress":
            return scores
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
            cannot be predicted has NaN. A regression's scores are its predictions.
        """
        return self._call_and_warn(data, options, extrapolate).scores

    def predict_proba(self, data: Any, *, extrapolate: bool = False, **options: Any) -> Floats:
        """Give each class a probability, which assumes that the classes are as common as in training.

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
        ndarray of shape (n_rows, n_classes)
            In the order of `classes`. A row that cannot be predicted has NaN.

        Raises
        ------
        InputError
            If the model has no probabilities.
        """
        self._require_probabilities("predict_proba")
        return np.asarray(self._call_and_warn(data, options, extrapolate, None, True).probabilities)

    def _require_probabilities(self, what: str) -> None:
        if self.task != "classify":
            raise InputError(f"{what} needs the probabilities of classes, and this model is no classifier.")
        if self.sigmoids is None:
            how = "svm-train -b 1" if self.is_foreign else "`widemargin train`, or with probability=True"
            raise InputError(
                f"{what} needs probabilities, and the model has none. Train it again with {how}."
            )

    def _features(self, X: Matrix) -> Matrix:
        """Return some rows as the estimator saw its own."""
        if self.scaler:
            return self.scaler.transform(X)
        X = X if X.dtype == np.float32 else X.astype(np.float64, copy=False)
        return np.nan_to_num(X) if isinstance(X, np.memmap) else X  # Rows with gaps get no prediction.

    def _call_and_warn(self, data: Any, options: dict[str, Any], *choices: Any) -> Calls:
        samples = self._samples(data, options)
        calls = call(self, samples, *choices)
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
