"""A labelled, weighted training set, and its division into binary machines."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from widemargin.arrays import Floats, Indices, Mask, Matrix


class Machine(NamedTuple):
    """One binary problem: rows of the training set, their signs (+1 or -1) and their weights."""

    rows: Indices
    signs: Floats
    weights: Floats

    @property
    def only_sign(self) -> float | None:
        """The constant to answer with if a fold lacks a side (0 if it lacks both), or else None."""
        has_positives, has_negatives = bool((self.signs > 0).any()), bool((self.signs < 0).any())
        return None if has_positives and has_negatives else float(has_positives - has_negatives)

    def over_all(self, n_rows: int) -> tuple[Floats, Floats]:
        """Return a sign and a weight for every row. Those outside weigh nothing, so X need not be copied."""
        signs, weights = np.ones(n_rows), np.zeros(n_rows)
        signs[self.rows], weights[self.rows] = self.signs, self.weights
        return signs, weights


@dataclass(frozen=True)
class TrainingSet:
    """Validated input. `X` keeps every row, and those of zero weight join no machine.

    labels           The labels as they were given.
    classes          The labels that have some weight, in order.
    label_codes      Each label's position in `classes`, or -1.
    given_weights    The sample weights as they were given, or None.
    weights          Sample weight times class weight.
    is_balanced      Whether the class weights follow from the rows, so that a fold has its own.
    """

    X: Matrix
    labels: NDArray[Any]
    classes: NDArray[Any]
    label_codes: Indices
    given_weights: Floats | None
    weights: Floats
    is_balanced: bool

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @property
    def codes(self) -> Indices:
        """Each row's position in `classes`, or -1 for a row of zero weight."""
        return np.where(self.weights > 0, self.label_codes, -1)

    @property
    def has_class(self) -> Mask:
        """Whether each class has some weight here. Only a fold can lack one."""
        return np.bincount(self.codes + 1, minlength=self.n_classes + 1)[1:] > 0

    @property
    def copies(self) -> Floats | None:
        """How many samples each row stands for, in defaults that follow the data. None is one each."""
        is_counted = self.weights > 0
        if self.given_weights is None:
            return None if is_counted.all() else is_counted.astype(np.float64)
        return self.given_weights * is_counted

    def within(self, rows: Indices) -> "TrainingSet":
        """Return the set that `rows` would make on their own, with these classes and no copy of X."""
        repeats = np.bincount(rows, minlength=len(self.weights))
        weights = self.weights * repeats
        if self.is_balanced and weights.any():
            copies = repeats * (1.0 if (own := self.copies) is None else own)
            totals = np.bincount(self.label_codes + 1, copies)
            class_totals = (totals + (totals == 0))[self.label_codes + 1]
            weights = copies * copies.sum() / np.count_nonzero(totals) / class_totals
        return replace(self, weights=weights)

    def machines(self, multiclass: str) -> list[Machine]:
        """Return the binary problems, in the order of their outputs.

        Two classes give one machine, positive for the second. Otherwise "ovr" gives one for each class,
        and "ovo" one for each pair (0, 1), (0, 2), ..., positive for the pair's second class.
        """
        codes = self.codes

        def machine(rows: Indices, positive: int) -> Machine:
            return Machine(rows, np.where(codes[rows] == positive, 1.0, -1.0), self.weights[rows])

        if multiclass == "ovr" or self.n_classes == 2:
            rows = np.flatnonzero(codes >= 0)
            return [machine(rows, positive) for positive in range(self.n_classes == 2, self.n_classes)]
        members = [np.flatnonzero(codes == code) for code in range(self.n_classes)]
        return [
            machine(np.sort(np.concatenate([members[negative], members[positive]])), positive)
            for negative, positive in combinations(range(self.n_classes), 2)
        ]


class Split(NamedTuple):
    """One fold: the data with weight on its training rows alone, and the rows that are held out."""

    train: TrainingSet
    test: Indices
    has_class: Mask
