"""Imputation and scaling, learnt from training rows alone."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from widemargin.arrays import Floats, Matrix, column_moments

WIDEST = 8  # a scaled column's range, at most: a column that is rarely non-zero would swamp the others


class Scaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fills each gap with its column's mean, then subtracts `offset_` and divides by `scale_`.

    Dense columns are standardised, except those of 0 and 1. Sparse data stays sparse: it is only shrunk,
    column by column, into [-1, 1]. A sparse matrix that is over half full counts as dense.
    """

    fill_: Floats
    offset_: Floats
    scale_: Floats

    def __init__(self, scale: bool = True) -> None:
        self.scale = scale

    @classmethod
    def of(cls, fill: Floats, offset: Floats, scale: Floats) -> Self:
        scaler = cls()
        scaler.fill_, scaler.offset_, scaler.scale_ = fill, offset, scale
        return scaler

    def fit(self, X: Matrix, y: Any = None) -> Self:
        if sparse.issparse(X) and 2 * X.nnz > X.shape[0] * X.shape[1]:
            X = X.toarray()
        self.n_features_in_ = width = X.shape[1]
        self.fill_, self.offset_, self.scale_ = _means(X), np.zeros(width), np.ones(width)
        if not self.scale:
            return self
        X = self.transform(X)
        if sparse.issparse(X):
            np.maximum.at(self.scale_, X.indices, np.abs(X.data))
            return self
        span = np.ptp(X, axis=0).astype(np.float64)
        is_measured = (span > 0) & ~((X == 0) | (X == 1)).all(axis=0)
        self.scale_[is_measured] = np.maximum(np.sqrt(column_moments(X)[1]), span / WIDEST)[is_measured]
        self.offset_ = np.where(span > 0, self.fill_, X[0])
        return self

    def transform(self, X: Matrix) -> Matrix:
        dtype = np.float32 if X.dtype == np.float32 else np.float64
        if sparse.issparse(X) and not self.offset_.any():
            X = sparse.csr_matrix(X, dtype=dtype, copy=True)
            gaps = np.isnan(X.data)
            X.data[gaps] = self.fill_[X.indices[gaps]]
            X.data /= self.scale_[X.indices]
            return X
        X = X.astype(dtype).toarray() if sparse.issparse(X) else np.array(X, dtype, order="C")
        np.copyto(X, self.fill_, where=np.isnan(X))
        X -= self.offset_
        X /= self.scale_
        return X


def _means(X: Matrix) -> Floats:
    """Of the values that are present; 0 for a column that has none."""
    if sparse.issparse(X):
        gaps = np.isnan(X.data)
        sums = np.bincount(X.indices[~gaps], X.data[~gaps], X.shape[1])
        counts = X.shape[0] - np.bincount(X.indices[gaps], minlength=X.shape[1])
    else:
        present = ~np.isnan(X)
        sums, counts = np.sum(X, axis=0, dtype=np.float64, where=present), present.sum(axis=0)
    return np.asarray(sums / np.maximum(counts, 1))
