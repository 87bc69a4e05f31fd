"""Weighted least squares with a free intercept, as the plain problem |t - B w|^2 / 2.

B is the data with its columns centred and its rows scaled by the roots of the weights. Solvers see B only
through `Design`, so each has one body for dense and sparse data.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg, sparse

from widemargin.arrays import Floats, Matrix
from widemargin.matrix import Columns, DataMatrix, in_best_format
from widemargin.threads import stop_if_abandoned

MAX_COMPRESSED = 1000
MAX_FACTORED = 8000  # A system of this size takes 512 MB.
BLAS_GAIN = 12  # A matrix product does this many multiplications in the time of one in a pass over the data.


class Design(DataMatrix):
    """The matrix B, held as B' with a row for each feature: `combine` is B w, and `correlate` is B' r."""

    @property
    def n_features(self) -> int:
        return self.shape[0]

    @property
    def n_samples(self) -> int:
        return self.shape[1]

    @property
    def precision(self) -> np.dtype:
        return self.values.dtype

    def correlate(self, x: Floats) -> Floats:
        stop_if_abandoned()  # Every solver calls this in every round.
        return super().correlate(x)

    def passes_to_factor(self, size: int) -> float:
        """Return what it costs to form and factorise a Gram matrix with `size` rows, in products with B."""
        if size > MAX_FACTORED:
            return np.inf
        entries = max(self.values.size, 1)
        fill = entries / max(self.n_features * self.n_samples, 1)
        forming = size / (2 * BLAS_GAIN) if self.is_dense else 12 * size * fill + 5 * size**2 / entries
        return forming + size**3 / (3 * BLAS_GAIN * entries)


@dataclass(frozen=True, eq=False)
class Regression:
    """Several targets on one design, and what turns their weights back into the data's terms."""

    design: Design
    targets: Floats  # There is one row for each machine.
    columns: Columns  # These are the columns of the data that the design keeps.
    column_means: Floats
    target_means: Floats
    total_weight: float


def regression(X: Matrix, signs: Floats, weights: Floats, centre: bool) -> Regression:
    """Pose the problem of fitting each row of `signs`, without idle columns and with tall data compressed."""
    shares, roots, columns = weights / weights.sum(), np.sqrt(weights), Columns.used_by(X)
    X = in_best_format(columns.take(X))
    design, means = (_sparse_design if sparse.issparse(X) else _dense_design)(X, shares, roots, centre)
    target_means = signs @ shares if centre else np.zeros(len(signs))
    targets = (signs - target_means[:, None]) * roots
    if not np.isfinite(design.squared_norms).all():
        raise ValueError("X holds values whose squares overflow; rescale it.")
    if not design.squared_norms.all():
        varying = np.flatnonzero(design.squared_norms)
        design, columns, means = (
            design.select(varying),
            Columns(columns.kept[varying], columns.width),
            means[varying],
        )
    if design.is_dense and 0 < design.n_features <= min(design.n_samples / 3, MAX_COMPRESSED):
        design, targets = _compressed(design, targets)
    return Regression(design, targets, columns, means, target_means, float(weights.sum()))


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
    return Design(columns), means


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
    if not centre:
        return Design(columns), means
    return Design(columns, means * np.linalg.norm(roots), np.sqrt(shares)), origins + means


def _compressed(design: Design, targets: Floats) -> tuple[Design, Floats]:
    """Return the same least-squares problem with one row a feature: the R of [B t] = QR."""
    products = design.correlate(targets)
    gram = np.block([[design.gram, products.T], [products, targets @ targets.T]])
    factor, failed = linalg.lapack.dpotrf(gram)
    # Cholesky is several times faster than QR, but loses twice the digits to collinear columns.
    if failed or (factor.diagonal() ** 2 < 1e-6 * gram.diagonal()).any():
        stacked = np.vstack([design.values, targets]).T
        factor = linalg.qr(stacked, mode="raw", overwrite_a=True, check_finite=False)[1]
    columns = np.ascontiguousarray(factor.T)
    return Design(columns[: design.n_features]), columns[design.n_features :]
