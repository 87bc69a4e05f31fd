"""What the training data looked like, so that data unlike it is caught at prediction."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Indices, Mask, Matrix
from widemargin.modelling.outliers import inlier_range
from widemargin.modelling.scaling import column_range
from widemargin.readers.matrices import row_blocks
from widemargin.readers.options import quoted
from widemargin.readers.schema import Schema, TableSchema

SAMPLED_VALUES = 2**22  # that quantiles and medians are taken from
LEAST_VARIED = 0.05  # the share of a column's values that must differ from its median for it to have a range
FEWEST_ROWS = 5  # whose median says where a new column lies
ONE_IN = 100  # of many heavy-tailed columns, a few are always far out; up to one in so many may be
ABSURD = 1_000  # reaches; one such value is enough


@dataclass(frozen=True, eq=False)
class Ranges:
    """The training ranges of the features that vary enough to have one.

    Attributes
    ----------
    columns : those features' positions.
    low, high : the least and the greatest training value.
    reach : how far beyond them a single new value is still believable. It is longer for heavy tails.
    drift : how far beyond them the median of a new column is.
    smallest : a magnitude that nearly all of the non-zero training values exceed.
    most_missing : the greatest share of its values that a training row lacked.
    """

    columns: Indices
    low: Floats
    high: Floats
    reach: Floats
    drift: Floats
    smallest: Floats
    most_missing: float

    @classmethod
    def of(cls, X: Matrix, schema: Schema) -> Self:
        count = X.shape[0]
        columns = np.arange(len(schema.numbers) if isinstance(schema, TableSchema) else X.shape[1])
        if sparse.issparse(X):
            columns = columns[np.bincount(X.indices, minlength=X.shape[1])[columns] >= LEAST_VARIED * count]
        sample = _sample(X, columns)
        lower, median, upper = _quantiles(sample, [0.1, 0.5, 0.9])
        is_varied = np.sum((sample < median) | (sample > median), axis=0) >= max(
            LEAST_VARIED * len(sample), 3
        )
        low, high = (end[columns] for end in column_range(X))

        # One or two outliers are slips, and must not vouch for others. More may be a rare class.
        least, greatest = inlier_range(sample)
        inner_low, inner_high = np.maximum(low, least), np.minimum(high, greatest)
        low = np.where(np.sum(sample < least, axis=0) < 3, inner_low, low)
        high = np.where(np.sum(sample > greatest, axis=0) < 3, inner_high, high)

        span = high - low
        tail = np.clip(span / np.maximum(2 * (upper - lower), 1e-300 + span / 10), 1, None)
        # Amounts that differ severalfold, such as doses and counts, have long tails even if none shows yet.
        tail = np.where((low >= 0) & (3 * low <= median), np.maximum(tail, 5), tail)
        small, typical = _quantiles(np.where(sample == 0, np.nan, np.abs(sample)), [0.05, 0.5])
        # A few rows show less of a column's range than many do.
        reach, drift = span * tail * (1.5 + 30 / count), span * (0.5 + 30 / count)
        arrays = (columns, low, high, reach, drift, np.minimum(small, typical / 20))
        columns, low, high, reach, drift, smallest = (each[is_varied & (span > 0)] for each in arrays)
        return cls(columns, low, high, reach, drift, smallest, float(missing_shares(X, schema).max()))

    def shifted_columns(self, X: Matrix, names: list[str]) -> list[str]:
        """A description of each column that lies, as a whole, far from its training range."""
        sample = _sample(X, self.columns)
        counts, (median,) = np.sum(~np.isnan(sample), axis=0), _quantiles(sample, [0.5])
        excess, is_enough = self._excess(median), counts >= FEWEST_ROWS
        is_far = is_enough & (excess > self.reach)
        # Larger units shrink a column towards zero, which may be inside its range.
        sizes = np.nan_to_num(np.abs(sample))
        has_shrunk = (np.count_nonzero(sizes, axis=0) >= 2 * FEWEST_ROWS) & (
            sizes.max(axis=0) < self.smallest
        )
        is_doubtful = has_shrunk | ((counts > 1) & (excess > np.where(is_enough, self.drift, self.reach)))
        found = is_far | (is_doubtful & self._are_many(is_doubtful))
        return [
            f"{quoted(names[self.columns[j]])} is about {median[j]:.4g}, and was {self._text(j)}"
            for j in np.flatnonzero(found)
        ]

    def far_rows(self, X: Matrix, names: list[str]) -> dict[int, str]:
        """The rows with values far outside the training ranges, each with its farthest."""
        found = {}
        step = SAMPLED_VALUES // (len(self.columns) + 1) + 1
        for start in range(0, X.shape[0], step):
            block = _dense(X[start : start + step], self.columns)
            reaches = np.nan_to_num(self._excess(block)) / self.reach
            for row in np.flatnonzero(self._are_many(reaches > 1) | (reaches > ABSURD).any(axis=1)):
                j = reaches[row].argmax()
                name = quoted(names[self.columns[j]])
                found[start + int(row)] = (
                    f"{name} is {block[row, j]:.6g}, and was {self._text(j)} in training"
                )
        return found

    def _excess(self, values: Floats) -> Floats:
        return np.maximum(self.low - values, values - self.high)

    def _are_many(self, flags: Mask) -> Mask:
        return flags.sum(axis=-1) > len(self.columns) // ONE_IN

    def _text(self, j: int | np.integer) -> str:
        return f"from {self.low[j]:.4g} to {self.high[j]:.4g}"


def missing_numbers(X: Matrix) -> Indices:
    """How many NaN each row has."""
    if sparse.issparse(X):
        rows = np.searchsorted(X.indptr, np.flatnonzero(np.isnan(X.data)), side="right") - 1
        return np.bincount(rows, minlength=X.shape[0])
    return np.concatenate([np.isnan(block).sum(axis=1) for _, block in row_blocks(X)])


def missing_shares(X: Matrix, schema: Schema) -> Floats:
    """The share of the file's columns in which each row has no value, or a category that is unknown."""
    gaps = missing_numbers(X)
    if not isinstance(schema, TableSchema):
        return gaps / X.shape[1]
    known = np.ravel(X[:, len(schema.numbers) :].sum(axis=1))
    return (gaps + len(schema.categories) - known) / len(schema.columns)


def _dense(X: Matrix, columns: Indices) -> Floats:
    return np.asarray(X[:, columns].toarray() if sparse.issparse(X) else X[:, columns], np.float64)


def _sample(X: Matrix, columns: Indices) -> Floats:
    """Evenly spaced rows of some columns."""
    most = max(SAMPLED_VALUES // (len(columns) + 1), 100)
    return _dense(X[:: X.shape[0] // most + 1], columns)


def _quantiles(values: Floats, shares: list[float]) -> Floats:
    """Of each column's values that are present. NumPy's `nanquantile` takes columns one by one, slowly."""
    last = np.maximum(np.sum(~np.isnan(values), axis=0) - 1, 0)
    places = np.rint(np.outer(shares, last)).astype(int)
    return np.take_along_axis(np.sort(values, axis=0), places, axis=0)
