"""What reading gives: the samples, and what a later file must match to be read the same way."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from widemargin.readers.correction import Correction
from widemargin.readers.options import Task, quoted


@dataclass(frozen=True)
class TableSchema:
    """The features are the `numbers` columns, then one indicator for each of the `categories`."""

    numbers: list[str]
    categories: dict[str, list[str]] = field(default_factory=dict)
    label: str | None = None
    id: str | None = None
    left_out: list[str] = field(default_factory=list)
    decimal: str | None = None  # the mark, if the training file showed which it was
    unnamed_columns: list[str] | None = None  # all the columns of a file that had no header
    correction: Correction | None = None

    @property
    def columns(self) -> list[str]:
        return [*self.numbers, *self.categories]

    @property
    def feature_names(self) -> list[str]:
        indicators = (f"{name}={value}" for name, values in self.categories.items() for value in values)
        return [*self.numbers, *indicators]


@dataclass(frozen=True, eq=False)
class MatrixSchema:
    """The features are the `indices`, of the `width` that count from `base`."""

    indices: np.ndarray
    base: int
    width: int
    left_out: list[int] = field(default_factory=list)  # indices that the training file had, and that leak
    is_from_array: bool = False  # then nothing says whether LIBSVM text for it counts from 0 or from 1
    # One more feature is the norm of a row's other indices, which count in the distances of LIBSVM's models.
    has_rest: bool = False
    correction: Correction | None = None

    @property
    def feature_names(self) -> list[str]:
        return [f"feature {index}" for index in self.indices]


Schema = TableSchema | MatrixSchema


@dataclass(frozen=True, eq=False)
class Samples:
    """A file's rows, ready for a model.

    Attributes
    ----------
    X : floats, with NaN where missing: an array, a memory map or CSR.
    labels, ids, groups : text, with "" where missing; None if the file has none. The labels of a regression
        are floats, with NaN where missing.
    notes : each choice that was made in reading, for the user to see.
    times : each row's place in time, if the folds must be blocks of time.
    rows : each training sample's place among the file's rows of data, from 0; None if no row was left out.
    unused : in training, the text of the columns that are no features. They may show which rows are related.
    column_order : in training, the names of all of a table's columns.
    faults : in prediction, why a row is no sample. Its features are all missing.
    task : what is to be learnt from the rows.
    """

    X: Any
    schema: Schema
    labels: np.ndarray | None = None
    ids: np.ndarray | None = None
    groups: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)
    times: np.ndarray | None = None
    rows: np.ndarray | None = None
    unused: dict[str, list[str]] = field(default_factory=dict)
    column_order: list[str] = field(default_factory=list)
    faults: dict[int, str] = field(default_factory=dict)
    task: Task = "classify"

    def note(self, text: str) -> None:
        """Add a note once, however many folds or methods come to the same choice."""
        if text not in self.notes:
            self.notes.append(text)

    def row_name(self, row: int) -> str:
        if self.ids is not None and self.ids[row]:
            return f"sample {quoted(self.ids[row])}"
        return f"row {(row if self.rows is None else self.rows[row]) + 1}"

    @cached_property
    def classes(self) -> list[str]:
        """The distinct labels in order: by value if all are numbers, so that +1 comes after -1."""
        if self.labels is None or self.task != "classify":
            return []
        names = sorted(set(self.labels) - {""})
        try:
            return sorted(names, key=float)
        except ValueError:
            return names

    @cached_property
    def y(self) -> np.ndarray:
        """Each training sample's position in `classes`, or its target. Novelty detection has one class, 0."""
        if self.task == "novelty":
            return np.zeros(self.X.shape[0], np.intp)
        assert self.labels is not None
        if self.task == "regress":
            return self.labels
        codes = {name: code for code, name in enumerate(self.classes)}
        return np.array([codes[label] for label in self.labels])

    @property
    def majority(self) -> float:
        """The share of the commonest class."""
        return float(np.bincount(self.y).max() / len(self.y))


def as_array(words: list[str] | None) -> np.ndarray | None:
    return None if words is None else np.array(words, dtype=object)
