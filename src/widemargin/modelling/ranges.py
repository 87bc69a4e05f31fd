"""What the training data looked like, so that data unlike it is caught at prediction."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from widemargin.arrays import Floats, Indices, Mask, Matrix
from widemargin.modelling.outliers import inlier_range
from widemargin.modelling.scaling import column_range
from widemargin.readers.matrices import row_blocks
from widemargin.readers.options import quoted, some
from widemargin.readers.schema import Schema, TableSchema

SAMPLED_VALUES = 2**22  # that quantiles and medians are taken from
LEAST_VARIED = 0.05  # the share of a column's values that must differ from its median for it to have a range
FEWEST_ROWS = 5  # whose median says where a new column lies
ONE_IN = 100  # of many heavy-tailed columns, a few are always far out; up to one in so many may be
FEWEST_FOR_QUARTILES = 20  # rows; then a quarter of a column is enough to show that it has moved
FEWEST_IN_PROFILE = 50  # features, of which the share that is out of range says something about a row
FEWEST_NON_ZERO = 10  # values in every training row, for a row of zeros to be taken for an empty one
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
    most_outside : the greatest share of these features in which a training row lay outside all the others.
    fewest_non_zero : the least number of values other than zero in a training row.
    usually_given : the positions of the file's columns in which most training rows had a value.
    """

    columns: Indices
    low: Floats
    high: Floats
    reach: Floats
    drift: Floats
    smallest: Floats
    most_missing: float
    most_outside: float
    fewest_non_zero: int
    usually_given: Indices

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
        arrays = (columns, low, high, reach, drift, np.minimum(small, typical / 8))
        has_range = is_varied & (span > 0)
        columns, low, high, reach, drift, smallest = (each[has_range] for each in arrays)
        return cls(
            columns,
            low,
            high,
            reach,
            drift,
            smallest,
            most_missing=float(missing_shares(X, schema).max()),
            most_outside=_most_outside(sample[:, has_range]),
            fewest_non_zero=int(_non_zero_counts(X).min()),
            usually_given=np.flatnonzero(2 * _given_counts(X, schema) > count),
        )

    def shifted_columns(self, X: Matrix, names: list[str]) -> list[str]:
        """A description of each column that lies, as a whole, far from its training range."""
        sample = _sample(X, self.columns)
        counts, quartiles = np.sum(~np.isnan(sample), axis=0), _quantiles(sample, [0.25, 0.5, 0.75])
        median, excesses, is_enough = quartiles[1], self._excess(quartiles), counts >= FEWEST_ROWS
        is_far = is_enough & (excesses[1] > self.reach)
        # Other codes, such as 1 and 2 for 0 and 1, move only a part of a column out of its range.
        excess = np.where(counts >= FEWEST_FOR_QUARTILES, excesses.max(axis=0), excesses[1])
        shown = np.where(excesses[1] > self.drift, median, np.choose(excesses.argmax(axis=0), quartiles))
        # Larger units shrink a column towards zero, which may be inside its range.
        sizes = np.nan_to_num(np.abs(sample))
        has_shrunk = (np.count_nonzero(sizes, axis=0) >= 2 * FEWEST_ROWS) & (
            sizes.max(axis=0) <= self.smallest
        )
        is_doubtful = has_shrunk | ((counts > 1) & (excess > np.where(is_enough, self.drift, self.reach)))
        found = is_far | (is_doubtful & self._are_many(is_doubtful))
        return [
            f"{quoted(names[self.columns[j]])} is often about {shown[j]:.4g}, and was {self._text(j)}"
            for j in np.flatnonzero(found)
        ]

    def shifted_profiles(self, X: Matrix) -> list[str]:
        """A description, if many features have each moved a little, as with another base of logarithms."""
        if len(self.columns) < FEWEST_IN_PROFILE or X.shape[0] < FEWEST_ROWS:
            return []
        share = np.median(np.mean(self._excess(_sample(X, self.columns)) > 0, axis=1))
        is_shifted = share > self.most_outside + (1 - self.most_outside) / 4
        return [f"a typical row has {share:.0%} of its values outside their training ranges"] * bool(
            is_shifted
        )

    def empty_columns(self, X: Matrix, schema: Schema) -> list[str]:
        """A description of each column that training relied on, and that now has no usable value."""
        empty = self.usually_given[_given_counts(X, schema)[self.usually_given] == 0]
        if X.shape[0] < FEWEST_ROWS or len(empty) <= len(self.usually_given) // ONE_IN:
            return []
        names = schema.columns if isinstance(schema, TableSchema) else schema.feature_names
        categories = schema.categories if isinstance(schema, TableSchema) else {}
        return [
            f"{quoted(name)} "
            + (f"has none of {some(categories[name])}" if name in categories else "is empty")
            for name in (names[j] for j in empty)
        ]

    def far_rows(self, X: Matrix, names: list[str]) -> dict[int, str]:
        """The rows that are unlike any training row, each with the reason."""
        found = {}
        step = SAMPLED_VALUES // (len(self.columns) + 1) + 1
        for start in range(0, X.shape[0], step):
            block = _dense(X[start : start + step], self.columns)
            reaches = np.nan_to_num(self._excess(block)) / self.reach
            if len(self.columns) >= FEWEST_IN_PROFILE:
                shares = np.mean(reaches > 0, axis=1)
                for row in np.flatnonzero(shares > (1 + self.most_outside) / 2):
                    found[start + int(row)] = (
                        f"{shares[row]:.0%} of its values are outside their training ranges"
                    )
            for row in np.flatnonzero(self._are_many(reaches > 1) | (reaches > ABSURD).any(axis=1)):
                j = reaches[row].argmax()
                name = quoted(names[self.columns[j]])
                found[start + int(row)] = (
                    f"{name} is {block[row, j]:.6g}, and was {self._text(j)} in training"
                )
        if self.fewest_non_zero >= FEWEST_NON_ZERO:
            blank = np.flatnonzero(_non_zero_counts(X) == 0).tolist()
            found |= dict.fromkeys(blank, "it has nothing but zeros in the model's features")
        return found

    def _excess(self, values: Floats) -> Floats:
        """How far values are beyond the ranges; negative within them."""
        excess = np.maximum(self.low - values, values - self.high)
        # Below a range of positive amounts, ratios count: 5 is far from 50 to 170, though 45 is a small step.
        is_positive = self.low > 0
        low, high = self.low[is_positive], self.high[is_positive]
        ratios = low / np.maximum(values[:, is_positive], low / 30)
        by_ratio = np.log(ratios) / np.log1p((high - low) / low) * (high - low)
        excess[:, is_positive] = np.maximum(excess[:, is_positive], by_ratio)
        return excess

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


def _given_counts(X: Matrix, schema: Schema) -> Floats:
    """How many rows have a number, or a known category, in each of the file's columns."""
    if sparse.issparse(X):
        given = X.shape[0] - np.bincount(X.indices[np.isnan(X.data)], minlength=X.shape[1])
    else:
        given = np.sum([np.sum(~np.isnan(block), axis=0) for _, block in row_blocks(X)], axis=0)
    if not isinstance(schema, TableSchema):
        return given
    width, sizes = len(schema.numbers), list(map(len, schema.categories.values()))
    owners = np.repeat(np.arange(len(sizes)), sizes)
    return np.append(given[:width], np.bincount(owners, np.ravel(X[:, width:].sum(axis=0)), len(sizes)))


def _non_zero_counts(X: Matrix) -> Indices:
    if sparse.issparse(X):
        return np.ravel((X != 0).sum(axis=1))
    return np.concatenate([np.count_nonzero(block, axis=1) for _, block in row_blocks(X)])


def _most_outside(values: Floats) -> float:
    """The greatest share of the columns in which one row alone has the least or the greatest value."""
    ends = (values == end for end in column_range(values))
    is_alone = sum(is_at_end & (is_at_end.sum(axis=0) == 1) for is_at_end in ends)
    return float(np.sum(is_alone, axis=1).max() / max(values.shape[1], 1))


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
