"""From a data set as distributed to a two-class problem, split and scaled."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.data.dataset import Dataset
from widemargin.papers.liu2014.settings import Task


@dataclass(frozen=True)
class Split:
    X: Floats
    y: Indices
    X_test: Floats
    y_test: Indices


def preprocessing() -> Pipeline:
    """The steps that learn from training rows."""
    clip = FunctionTransformer(np.clip, kw_args={"a_min": -1, "a_max": 1}, feature_names_out="one-to-one")
    return make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), clip)


def two_classes(data: Dataset, task: Task, test_part: bool = False) -> tuple[Floats, Indices]:
    """Dense features and labels of +1 and -1, before anything is learnt from them."""
    X: Matrix
    X, labels = (data.X_test, np.asarray(data.y_test)) if test_part else (data.X, data.y)
    values, counts = np.unique(data.y, return_counts=True)
    positive = task.classes[0] if task.classes else values[counts.argmax()]
    rows = np.flatnonzero(np.isin(labels, task.classes or values))
    if task.most_rows and len(rows) > task.most_rows and not test_part:
        rows = rows[np.linspace(0, len(rows) - 1, task.most_rows).astype(int)]
    X = (X[rows].toarray() if sparse.issparse(X) else X[rows]).astype(np.float64)
    # A stand-in is no table of intensities, and may hold zeros.
    return np.log(X) if task.logarithm and not data.stand_in else X, np.where(labels[rows] == positive, 1, -1)


def split(data: Dataset, task: Task, seed: int) -> Split:
    X, y = two_classes(data, task)
    if data.X_test is None:
        X, X_test, y, y_test = train_test_split(X, y, test_size=0.25, stratify=y, random_state=seed)
    else:
        X_test, y_test = two_classes(data, task, test_part=True)
    steps = preprocessing()
    return Split(steps.fit_transform(X), y, steps.transform(X_test), y_test)
