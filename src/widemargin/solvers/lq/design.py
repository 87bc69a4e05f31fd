"""Weighted least squares with a free intercept, as the plain problem |t - B w|^2 / 2.

B is the data with its columns centred and its rows scaled by the roots of the weights. Solvers see B only
through `Design`, so each has one body for dense and sparse data.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.threads import stop_if_abandoned

DENSE_SHARE = 0.25  # a sparse matrix fuller than this is faster as an array, and hardly larger
MAX_COMPRESSED = 1000
MAX_FACTORED = 8000  # a system of this size takes 512 MB
BLAS_GAIN = 12  # a matrix product does this many multiplications in the time of one in a pass over the data


@dataclass(frozen=True, eq=False)
class Design:
    """The matrix B, held as B' = columns - outer(offsets, unit), so that centring keeps sparse data sparse.

    `unit` is the normalised root of the sample weights. Dense columns are centred in place: no `offsets`.
    """

    columns: Matrix  # features x samples
    squared_norms: Floats
    offsets: Floats | None = None
    unit: Floats = field(default_factory=lambda: np.empty(0))

    @classmethod
    def of(cls, columns: Floats) -> "Design":
        return cls(columns, np.einsum("ij,ij->i", columns, columns))

    @property
    def n_features(self) -> int:
        return self.columns.shape[0]

    @property
    def n_samples(self) -> int:
        return self.columns.shape[1]

    @property
    def is_dense(self) -> bool:
        return isinstance(self.columns, np.ndarray)

    def apply(self, w: Floats) -> Floats:
        """B w, for a vector or for each row of a matrix."""
        outputs = w @ self.columns if self.is_dense else (self._rows @ w.T).T
        return outputs if self.offsets is None else outputs - (w @ self.offsets)[..., None] * self.unit

    def correlate(self, r: Floats) -> Floats:
        """B' r, for a vector or for each row of a matrix."""
        stop_if_abandoned()
        products = r @ self.columns.T if self.is_dense else (self.columns @ r.T).T
        return products if self.offsets is None else products - (r @ self.unit)[..., None] * self.offsets

    def select(self, features: Indices) -> "Design":
        offsets = None if self.offsets is None else self.offsets[features]
        columns = self.columns[features]
        if not self.is_dense and columns.nnz >= DENSE_SHARE / 2 * len(features) * self.n_samples:
            columns = columns.toarray()
            columns, offsets = (columns if offsets is None else columns - np.outer(offsets, self.unit)), None
        return replace(self, columns=columns, squared_norms=self.squared_norms[features], offsets=offsets)

    @cached_property
    def gram(self) -> Floats:
        """B' B."""
        product = self.columns @ self._rows
        product = product if self.is_dense else product.toarray()
        return product if self.offsets is None else product - np.outer(self.offsets, self.offsets)

    def sample_gram(self, scales: Floats) -> Floats:
        """B diag(scales) B'."""
        if self.is_dense:
            scaled = self.columns * np.sqrt(scales)[:, None]
            return scaled.T @ scaled
        product = (self._rows @ sparse.diags_array(scales) @ self.columns).toarray()
        if self.offsets is not None:
            for _ in range(2):  # centre the rows, then the columns
                product = (product - np.outer(product @ self.unit, self.unit)).T
        return product

    def sample_diagonal(self, scales: Floats) -> Floats:
        """About the diagonal of B diag(scales) B': what centring takes from sparse data is left in."""
        if self.is_dense:
            return np.einsum("ij,ij,i->j", self.columns, self.columns, scales)
        return self._rows.power(2) @ scales

    def passes_to_factor(self, size: int) -> float:
        """What it costs to form and factorise a Gram matrix with `size` rows, in products with B."""
        if size > MAX_FACTORED:
            return np.inf
        entries = max(self.columns.size, 1)
        fill = entries / max(self.n_features * self.n_samples, 1)
        forming = size / (2 * BLAS_GAIN) if self.is_dense else 12 * size * fill + 5 * size**2 / entries
        return forming + size**3 / (3 * BLAS_GAIN * entries)

    @cached_property
    def _rows(self) -> Matrix:
        return self.columns.T


@dataclass(frozen=True, eq=False)
class Regression:
    """Several targets on one design, and what turns their weights back into the data's terms."""

    design: Design
    targets: Floats  # one row a machine
    features: Indices  # the columns of the data that the design keeps
    column_means: Floats
    target_means: Floats
    total_weight: float


def regression(X: Matrix, signs: Floats, weights: Floats, centre: bool, reduce: bool = True) -> Regression:
    """The problem of fitting each row of `signs`. `reduce` drops idle columns and compresses tall data."""
    shares, roots = weights / weights.sum(), np.sqrt(weights)
    features = np.arange(X.shape[1])
    if sparse.issparse(X) and reduce:
        features, indices = _renumbered(X.indices, X.shape[1])
        X = sparse.csr_array((X.data, indices, X.indptr), shape=(X.shape[0], len(features)))
    if sparse.issparse(X) and X.nnz >= DENSE_SHARE * X.shape[0] * X.shape[1]:
        X = X.toarray()
    design, means = (_sparse_design if sparse.issparse(X) else _dense_design)(X, shares, roots, centre)
    target_means = signs @ shares if centre else np.zeros(len(signs))
    targets = (signs - target_means[:, None]) * roots
    if not np.isfinite(design.squared_norms).all():
        raise ValueError("X holds values whose squares overflow; rescale it.")
    if reduce and not design.squared_norms.all():
        varying = np.flatnonzero(design.squared_norms)
        design, features, means = design.select(varying), features[varying], means[varying]
    if reduce and design.is_dense and 0 < design.n_features <= min(design.n_samples / 3, MAX_COMPRESSED):
        design, targets = _compressed(design, targets)
    return Regression(design, targets, features, means, target_means, float(weights.sum()))


def _renumbered(indices: Indices, width: int) -> tuple[Indices, Indices]:
    is_used = np.zeros(width, dtype=bool)
    is_used[indices] = True
    return np.flatnonzero(is_used), np.cumsum(is_used, dtype=indices.dtype)[indices] - 1


def _dense_design(X: Floats, shares: Floats, roots: Floats, centre: bool) -> tuple[Design, Floats]:
    # Taking off one row first turns a constant column into exact zeros, which its rounded mean would not.
    means = X[0].astype(np.float64) if centre else np.zeros(X.shape[1])
    columns = np.subtract(X.T, means[:, None], order="C")
    if centre:
        rest = columns @ shares
        columns -= rest[:, None]
        means += rest
    if (roots != 1).any():
        columns *= roots
    return Design.of(columns), means


def _sparse_design(X: Matrix, shares: Floats, roots: Floats, centre: bool) -> tuple[Design, Floats]:
    columns = sparse.csr_array(X.T, dtype=np.float64)
    counts, origins = np.diff(columns.indptr), np.zeros(X.shape[1])
    if centre and (is_full := counts == X.shape[0]).any():
        # Only a column without zeros can lie so far from zero that implicit centring loses its digits.
        origins[is_full] = columns.data[columns.indptr[:-1][is_full]]
        columns.data -= np.repeat(origins, counts)
    means = columns @ shares if centre else origins
    if (roots != 1).any():
        columns.data *= roots[columns.indices]
    squares = sparse.csr_array((columns.data**2, columns.indices, columns.indptr), columns.shape).sum(axis=1)
    if not centre:
        return Design(columns, squares), means
    offsets = means * np.linalg.norm(roots)
    return Design(columns, np.maximum(squares - offsets**2, 0), offsets, np.sqrt(shares)), origins + means


def _compressed(design: Design, targets: Floats) -> tuple[Design, Floats]:
    """The same problem on one row a feature: the triangular factor of [B t], which keeps all lengths."""
    products = design.correlate(targets)
    gram = np.block([[design.gram, products.T], [products, targets @ targets.T]])
    factor, failed = linalg.lapack.dpotrf(gram)
    # Cholesky is several times faster than QR, but loses twice the digits to collinear columns.
    if failed or (factor.diagonal() ** 2 < 1e-6 * gram.diagonal()).any():
        stacked = np.vstack([design.columns, targets]).T
        factor = linalg.qr(stacked, mode="raw", overwrite_a=True, check_finite=False)[1]
    columns = np.ascontiguousarray(factor.T)
    return Design.of(columns[: design.n_features]), columns[design.n_features :]
