"""The fitted function that estimators hold and model files store. Scoring with it needs no scikit-learn."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, fields
from functools import cached_property
from math import isqrt
from typing import Any

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix, even_slices
from widemargin.kernels import Kernel, KernelMatrix
from widemargin.kernels.expansion import Expansion
from widemargin.kernels.local import localised
from widemargin.threads import LEAST_SHARED, Team, team_of

# Rows are scored in batches, so that memory does not grow with their number.
SCORES_AT_ONCE = 2**24  # A few hundred classes make tens of thousands of machines.
KERNEL_ROWS_AT_ONCE = 2**14
LINEAR_VALUES_AT_ONCE = 2**18  # The product copies float32 values to float64, which is quickest in the cache.
TRANSFORMED_VALUES_AT_ONCE = 2**23


@dataclass(frozen=True, eq=False, kw_only=True)
class DecisionFunction(ABC):
    """One or more fitted machines f(x), and the rule that turns their outputs into scores for classes.

    It is either a `LinearFunction` or a `KernelExpansion`, and never changes once it is made. Call it on a
    float32 or float64 array or CSR matrix for the scores of `decision_function`.

    Parameters
    ----------
    intercept : array of shape (n_machines,)
        Each machine's b.
    multiclass : {"ovr", "ovo"}, default="ovr"
        Whether several machines are one for each class, or one for each pair of classes.

    Examples
    --------
    >>> from widemargin import LinearSVM
    >>> function = LinearSVM(C=np.inf).fit([[0.0], [2.0]], ["no", "yes"]).function_
    >>> function(np.array([[4.0]])).round(2)
    array([3.])
    """

    intercept: Floats
    multiclass: str = "ovr"

    def __call__(
        self, X: Matrix, n_jobs: int | None = None, transform: Callable[[Matrix], Matrix] | None = None
    ) -> Floats:
        """Return a score for each class, or one score for two. `transform` is applied a batch at a time."""
        return self.in_batches(X, n_jobs, transform, lambda outputs: class_scores(outputs, self.multiclass))

    def machine_scores(self, X: Matrix, n_jobs: int | None = None) -> Floats:
        """Compute each machine's output.

        Parameters
        ----------
        X : array or CSR matrix of shape (n_samples, n_features)
            The samples, as float32 or float64.
        n_jobs : int, optional
            Threads. By default, as many as BLAS may use.

        Returns
        -------
        array of shape (n_samples, n_machines)
            f(x) for each sample and machine.
        """
        return self.in_batches(X, n_jobs, None, lambda outputs: outputs)

    def in_batches(
        self,
        X: Matrix,
        n_jobs: int | None,
        transform: Callable[[Matrix], Matrix] | None,
        finish: Callable[[Floats], Floats],
    ) -> Floats:
        """Compute the machines' outputs a batch of rows at a time, and keep only what `finish` makes of them.

        Parameters
        ----------
        X, n_jobs
            As in `machine_scores`.
        transform : callable or None
            It is applied to each batch of `X` first.
        finish : callable
            It takes a batch's outputs (samples x machines), and returns a row or a value for each sample.

        Returns
        -------
        array
            The results of `finish`, joined.
        """
        is_dense = not sparse.issparse(transform(X[:1]) if transform else X)
        most = min(SCORES_AT_ONCE // len(self.intercept), self._rows_at_once(X.shape[1], is_dense))
        if transform and is_dense:
            most = min(most, TRANSFORMED_VALUES_AT_ONCE // X.shape[1])
        batches = [X] if X.shape[0] <= most else (X[rows] for rows in even_slices(X.shape[0], most + 1))
        with self._threads(n_jobs, X.shape[0]) as team:
            sums = (self._sums(transform(batch) if transform else batch, team) for batch in batches)
            return np.concatenate([finish(np.add(each, self.intercept, out=each)) for each in sums])

    @abstractmethod
    def _sums(self, X: Matrix, team: Team) -> Floats:
        """Return the machines' outputs without their intercepts, as a new array of samples x machines."""

    @abstractmethod
    def _rows_at_once(self, width: int, is_dense: bool) -> int: ...

    def _threads(self, n_jobs: int | None, n_rows: int) -> AbstractContextManager[Team]:
        return nullcontext(Team())

    def __getstate__(self) -> dict[str, Any]:
        # What was prepared for scoring is quicker to prepare again than to store.
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearFunction(DecisionFunction):
    """Machines of the form f(x) = w.x + b.

    Parameters
    ----------
    intercept, multiclass
        As in `DecisionFunction`.
    coef : array of shape (n_machines, n_features)
        Each machine's w.

    Examples
    --------
    >>> LinearFunction(coef=np.array([[2.0, 0.0]]), intercept=np.array([-1.0]))(np.array([[3.0, 5.0]]))
    array([5.])
    """

    coef: Floats

    def _sums(self, X: Matrix, team: Team) -> Floats:
        return X @ self.coef.T

    def _rows_at_once(self, width: int, is_dense: bool) -> int:
        return LINEAR_VALUES_AT_ONCE // width if is_dense else SCORES_AT_ONCE


@dataclass(frozen=True, eq=False, kw_only=True)
class KernelExpansion(DecisionFunction):
    """Machines of the form f(x) = sum_j beta_j K(x_j, x) + b.

    The support vectors are prepared for scoring once, on the first call.

    Parameters
    ----------
    intercept, multiclass
        As in `DecisionFunction`.
    kernel : Kernel
        K.
    support_vectors : array or CSR matrix of shape (n_support_vectors, n_features)
        The x_j. For a precomputed kernel, this is an array of the columns that hold their kernel values.
    coefficients : sparse matrix of shape (n_machines, n_support_vectors)
        Each machine's beta.
    precision : {"float64", "float32"}, default="float64"
        The precision of the kernel values. Sums are always float64.

    Examples
    --------
    >>> function = KernelExpansion(
    ...     kernel=Kernel("poly", degree=2),
    ...     support_vectors=np.array([[1.0], [2.0]]),
    ...     coefficients=sparse.csr_array([[-1.0, 1.0]]),
    ...     intercept=np.array([0.5]),
    ... )
    >>> function(np.array([[2.0]]))
    array([12.5])
    """

    kernel: Kernel
    support_vectors: Matrix
    coefficients: Matrix
    precision: str = "float64"

    def _sums(self, X: Matrix, team: Team) -> Floats:
        if not self.coefficients.nnz:
            return np.zeros((X.shape[0], len(self.intercept)))
        with np.errstate(over="ignore", invalid="ignore"):
            sums = self._expansion(self._prepared.against(X), team)
            if self.precision != "float64" and not np.isfinite(sums).all():  # New samples may be far larger.
                sums = self._expansion(self._matrix("float64").against(X), team)
        if not np.isfinite(sums).all():
            raise ValueError("The kernel's values on X overflow float64. Scale X as in training.")
        return sums.T

    def _rows_at_once(self, width: int, is_dense: bool) -> int:
        return KERNEL_ROWS_AT_ONCE

    def _threads(self, n_jobs: int | None, n_rows: int) -> AbstractContextManager[Team]:
        # For so little work, BLAS keeps to one thread unasked.
        is_tiny = n_rows * self.support_vectors.size < LEAST_SHARED
        return nullcontext(Team()) if is_tiny else team_of(n_jobs)

    def _matrix(self, precision: str) -> KernelMatrix:
        rows = self.support_vectors if self.kernel.name == "precomputed" else None
        return self.kernel.matrix(self.support_vectors, rows, precision)

    @cached_property
    def _prepared(self) -> KernelMatrix:
        return localised(self._matrix(self.precision)).prepared()

    @cached_property
    def _expansion(self) -> Expansion:
        return Expansion(self.coefficients)


def class_scores(outputs: Floats, multiclass: str) -> Floats:
    """Turn machines' outputs (samples x machines) into a score for each class, or one score for two."""
    if outputs.shape[1] == 1:
        return outputs[:, 0]
    if multiclass == "ovr":
        return outputs
    n_classes = isqrt(2 * outputs.shape[1]) + 1
    votes, confidence = np.zeros((2, n_classes, len(outputs)))
    ends = np.arange(n_classes - 1, 1, -1).cumsum()
    # Each class is the negative one of a machine with each later class.
    for negative, scores in enumerate(np.split(outputs.T, ends)):
        wins = scores > 0
        votes[negative + 1 :] += wins
        votes[negative] += len(wins) - wins.sum(axis=0)
        confidence[negative + 1 :] += scores
        confidence[negative] -= scores.sum(axis=0)
    # Squeezed into (-1/3, 1/3), confidence breaks ties and never overturns a vote.
    return (votes + confidence / (3 * (np.abs(confidence) + 1))).T


def winners(scores: Floats) -> Indices:
    """Return the position of the class that each row of class scores chooses."""
    return (scores > 0).astype(np.intp) if scores.ndim == 1 else scores.argmax(axis=1)


def most_voted(outputs: Floats) -> Indices:
    """Return the classes that LIBSVM chooses from one-against-one outputs (samples x machines).

    An output of zero is a vote for the later class, and of the classes with the most votes the first wins.
    """
    return winners(class_scores(np.where(outputs >= 0, 1.0, -1.0), "ovo").round())
