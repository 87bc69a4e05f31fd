"""The paper's baseline: the L2 least-squares SVM with an RBF kernel, tuned by cross-validation."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator, ClassifierMixin

from widemargin.arrays import Floats, Indices
from widemargin.kernels import Kernel
from widemargin.modelling.evaluation import stratified_folds
from widemargin.papers.liu2014.settings import Baseline


class TunedLSSVM(ClassifierMixin, BaseEstimator):
    """Solves (K + I/C) a + b = y with sum(a) = 0, for labels of +1 and -1.

    Its candidates for sig² are the settings' `widths` times the mean squared distance between samples. The
    least cross-validated error wins, and then the least squared residual.
    """

    def __init__(self, settings: Baseline, folds: int, seed: int = 0) -> None:
        self.settings = settings
        self.folds = folds
        self.seed = seed

    def fit(self, X: Floats, y: Indices) -> Self:
        rows = np.random.default_rng(self.seed).permutation(len(y))[: self.settings.tuning_rows]
        folds = [test for _, test in stratified_folds(y[rows], n_folds=self.folds, seed=self.seed)]
        candidates: list[tuple[float, float, float, float]] = []
        for sig in np.sqrt(np.multiply(self.settings.widths, 2 * X.var(axis=0).sum())):
            outputs = held_out_outputs(_rbf(sig, X[rows]), y[rows], self.settings.Cs, folds)
            errors, squares = np.mean((outputs > 0) != (y[rows] > 0), axis=1), (outputs - y[rows]) ** 2
            candidates += zip(errors, squares.sum(axis=1), self.settings.Cs, [sig] * len(errors), strict=True)
        self.cv_error_, _, self.C_, self.sig_ = min(candidates)

        system = _rbf(self.sig_, X)
        system.flat[:: len(y) + 1] += 1 / self.C_
        factor = linalg.cho_factor(system.T, overwrite_a=True)
        of_labels, of_ones = linalg.cho_solve(factor, np.column_stack([y, np.ones(len(y))])).T
        self.intercept_ = of_labels.sum() / of_ones.sum()
        self.X_, self.dual_coef_ = X, of_labels - self.intercept_ * of_ones
        self.classes_ = np.array([-1, 1])
        return self

    def decision_function(self, X: Floats) -> Floats:
        return _rbf(self.sig_, X, self.X_) @ self.dual_coef_ + self.intercept_

    def predict(self, X: Floats) -> Indices:
        return np.where(self.decision_function(X) > 0, 1, -1)


def held_out_outputs(K: Floats, y: Indices, Cs: Sequence[float], folds: Sequence[Indices]) -> Floats:
    """For each C, each sample's output from the machine fitted without its fold.

    With a = M y for the machine fitted to all samples, fold I's held-out residuals are inverse(M_II) a_I.
    So one eigendecomposition serves every C and fold.
    """
    values, vectors = linalg.eigh(K, driver="evd")
    outputs = np.empty((len(Cs), len(y)))
    for row, C in zip(outputs, Cs, strict=True):
        root = vectors / np.sqrt(np.maximum(values, 0) + 1 / C)
        of_ones = root @ root.sum(axis=0)
        a = root @ (y @ root) - of_ones * (of_ones @ y) / of_ones.sum()
        for fold in folds:
            block = root[fold] @ root[fold].T - np.outer(of_ones[fold], of_ones[fold]) / of_ones.sum()
            row[fold] = y[fold] - np.linalg.solve(block, a[fold])
    return outputs


def _rbf(sig: float, A: Floats, B: Floats | None = None) -> Floats:
    return Kernel("rbf", gamma=sig**-2)(A, B)
