"""A labelled, weighted training set, and its division into binary machines."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from widemargin.arrays import Floats, Indices, Matrix


@dataclass(frozen=True)
class Machine:
    """One binary problem: rows of the training set, their signs (+1 or -1) and their weights."""

    rows: Indices
    signs: Floats
    weights: Floats

    def within(self, rows: Indices) -> "Machine":
        """The same problem on those of its rows that are among `rows`, as for a fold."""
        kept = np.isin(self.rows, rows, kind="table")
        return replace(self, rows=self.rows[kept], signs=self.signs[kept], weights=self.weights[kept])

    @property
    def only_sign(self) -> float | None:
        """The constant to answer with if a fold lacks a side (0 if it lacks both), else None."""
        has_positives, has_negatives = bool((self.signs > 0).any()), bool((self.signs < 0).any())
        return None if has_positives and has_negatives else float(has_positives - has_negatives)


@dataclass(frozen=True)
class TrainingSet:
    """Validated input. `X` keeps every row; those of zero weight have code -1 and join no machine."""

    X: Matrix
    codes: Indices  # positions in `classes_`
    n_classes: int
    weights: Floats  # sample weight times class weight
    sample_weight: Floats | None  # as given: what scores and data-derived defaults are weighted by

    def machines(self, multiclass: str) -> list[Machine]:
        """The binary problems, in the order of their outputs.

        Two classes give one machine, positive for the second. Otherwise "ovr" gives one for each class,
        and "ovo" one for each pair (0, 1), (0, 2), ..., positive for the pair's second class.
        """
        if multiclass == "ovr" and self.n_classes > 2:
            rows = np.flatnonzero(self.codes >= 0)
            return [self._machine(rows, positive) for positive in range(self.n_classes)]
        members = [np.flatnonzero(self.codes == code) for code in range(self.n_classes)]
        return [
            self._machine(np.sort(np.concatenate([members[negative], members[positive]])), positive)
            for negative, positive in combinations(range(self.n_classes), 2)
        ]

    def _machine(self, rows: Indices, positive: int) -> Machine:
        return Machine(rows, np.where(self.codes[rows] == positive, 1.0, -1.0), self.weights[rows])


def class_scores(machine_scores: Floats, n_classes: int, multiclass: str) -> Floats:
    """The decision function, from the machines' outputs (samples x machines)."""
    if n_classes == 2:
        return machine_scores[:, 0]
    if multiclass == "ovr":
        return machine_scores
    votes = np.zeros((n_classes, len(machine_scores)))
    confidence = np.zeros_like(votes)
    ends = np.arange(n_classes - 1, 1, -1).cumsum()
    for negative, scores in enumerate(np.split(machine_scores.T, ends)):  # its pairs with each later class
        wins = scores > 0
        votes[negative + 1 :] += wins
        votes[negative] += len(wins) - wins.sum(axis=0)
        confidence[negative + 1 :] += scores
        confidence[negative] -= scores.sum(axis=0)
    # Squeezed into (-1/3, 1/3), confidence breaks ties and never overturns a vote.
    return (votes + confidence / (3 * (np.abs(confidence) + 1))).T


def winners(decisions: Floats) -> Indices:
    """The code of the class that each row of a decision function chooses."""
    return (decisions > 0).astype(np.intp) if decisions.ndim == 1 else decisions.argmax(axis=1)
