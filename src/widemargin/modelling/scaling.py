"""Imputation and scaling, learnt from training rows alone."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from widemargin.arrays import Floats, Indices, Mask, Matrix, column_moments
from widemargin.matrix import in_best_format
from widemargin.modelling.outliers import inlier_range

WIDEST = 8  # a scaled column's range, at most: a column that is rarely non-zero would swamp the others
OUTLIER_MARGIN = 0.25  # outliers end this share of the range beyond the rest, as they may mark a rare class
CENTRED_FROM = 0.5  # the share of stored entries from which a sparse matrix is scaled as a dense one
FEWEST_ALIKE = 16  # columns with one range that show a common unit, as pixels do


class Scaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Clips the columns `clipped_` to `limits_`, fills gaps with `fill_`, and takes (x - offset_) / scale_.

    Dense columns are standardised, except those of 0 and 1, and columns in a common unit share one scale.
    Sparse data stays sparse: it is only shrunk, column by column, into [-1, 1]. A sparse matrix that is
    half full counts as dense. Columns with outliers are clipped, and so are constant ones, in which a new
    value would put a sample far from every training sample.
    """

    fill_: Floats
    offset_: Floats
    scale_: Floats
    clipped_: Indices
    limits_: Floats  # the lower limits, then the upper ones

    def __init__(self, scale: bool = True) -> None:
        self.scale = scale

    @classmethod
    def of(
        cls,
        fill: Floats,
        offset: Floats,
        scale: Floats,
        clipped: Indices | None = None,
        limits: Floats | None = None,
    ) -> Self:
        """The scaler that a model file holds. Version 1 clips nothing."""
        scaler = cls()
        scaler.fill_, scaler.offset_, scaler.scale_ = fill, offset, scale
        scaler.clipped_ = np.empty(0, np.intp) if clipped is None else clipped
        scaler.limits_ = np.empty((2, 0)) if limits is None else limits
        return scaler

    def fit(self, X: Matrix, y: Any = None) -> Self:
        X = in_best_format(X, CENTRED_FROM)
        self.n_features_in_ = width = X.shape[1]
        self.offset_, self.scale_ = np.zeros(width), np.ones(width)
        self.clipped_, self.limits_ = np.empty(0, np.intp), np.empty((2, 0))
        if not self.scale:
            self.fill_ = _means(X)
            return self
        self._find_limits(X)
        X = self._clipped_copy(X)
        self.fill_ = _means(X)
        self._fill(X)
        if sparse.issparse(X):
            np.maximum.at(self.scale_, X.indices, np.abs(X.data))
            return self
        low, high = X.min(axis=0).astype(np.float64), X.max(axis=0).astype(np.float64)
        variances = column_moments(X)[1]
        is_measured = (high > low) & ~((X == 0) | (X == 1)).all(axis=0)
        self.scale_[is_measured] = np.maximum(np.sqrt(variances), (high - low) / WIDEST)[is_measured]
        if (is_alike := _in_common_unit(X, low, high, is_measured)).any():
            self.scale_[is_alike] = np.sqrt(variances[is_alike].mean())
        self.offset_ = np.where(high > low, self.fill_, low)
        return self

    def transform(self, X: Matrix) -> Matrix:
        X = self._clipped_copy(X.toarray() if sparse.issparse(X) and self.offset_.any() else X)
        self._fill(X)
        if sparse.issparse(X):
            X.data /= self.scale_[X.indices]
        else:
            X -= self.offset_
            X /= self.scale_
        return X

    def _find_limits(self, X: Matrix) -> None:
        low, high = inlier_range(X)
        is_clipped = np.isfinite(low) | np.isfinite(high)
        least, greatest = column_range(X)
        self.clipped_ = np.flatnonzero(is_clipped | ((least == greatest) & (not sparse.issparse(X))))
        low, high = np.maximum(low, least), np.minimum(high, greatest)
        margin = OUTLIER_MARGIN * (high - low)
        self.limits_ = np.array([low - margin, high + margin])[:, self.clipped_]

    def _clipped_copy(self, X: Matrix) -> Matrix:
        dtype = np.float32 if X.dtype == np.float32 else np.float64
        if not sparse.issparse(X):
            X = np.array(X, dtype, order="C")
            X[:, self.clipped_] = np.clip(X[:, self.clipped_], *self.limits_)
            return X
        X = sparse.csr_matrix(X, dtype=dtype, copy=True)
        if len(self.clipped_):
            limits = np.full((2, X.shape[1]), [[-np.inf], [np.inf]])
            limits[:, self.clipped_] = self.limits_
            X.data[:] = np.clip(X.data, *limits[:, X.indices])
        return X

    def _fill(self, X: Matrix) -> None:
        if sparse.issparse(X):
            gaps = np.isnan(X.data)
            X.data[gaps] = self.fill_[X.indices[gaps]]
        else:
            np.copyto(X, self.fill_, where=np.isnan(X))


def column_range(X: Matrix) -> tuple[Floats, Floats]:
    """The least and the greatest of the values that are present; 0 for a column that has none."""
    if sparse.issparse(X):
        ends = [np.ravel(end(axis=0).toarray()) for end in (X.nanmin, X.nanmax)]
    else:
        ends = [end.reduce(X, axis=0) for end in (np.fmin, np.fmax)]
    least, greatest = np.nan_to_num(np.array(ends, np.float64))
    return least, greatest


def _in_common_unit(X: Floats, low: Floats, high: Floats, is_measured: Mask) -> Mask:
    """Columns such as pixels, which mostly share one range. Scaled apart, the faint ones would be noise."""
    if is_measured.sum() < FEWEST_ALIKE:
        return np.zeros_like(is_measured)
    bottom, top = np.median(low[is_measured]), np.median(high[is_measured])
    is_full = is_measured & (low == bottom) & (high == top)
    if 2 * is_full.sum() <= is_measured.sum():
        return np.zeros_like(is_measured)
    is_faint = np.mean(np.equal(X, bottom), axis=0) > 0.5
    return is_measured & (low >= bottom) & (high <= top) & (is_faint | (2 * (high - low) >= top - bottom))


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
