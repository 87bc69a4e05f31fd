"""A file's columns, whether they became numbers, became indicators or were left out."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.errors import InputError
from widemargin.modelling.folds import strata, stratified_sample
from widemargin.readers.cells import positions
from widemargin.readers.options import some
from widemargin.readers.schema import Samples, TableSchema

MOST_SEARCHED = 100  # columns at each end of a wide table; between them are genes, words or pixels
GLANCE = 200  # rows that show whether a column is worth a closer look
MOST_MEASUREMENTS = 32  # columns that stand for all, in judging whether two rows are alike
_mentions_time = re.compile(
    r"^t$|(?i:(^|[^a-z])(time|date|day|week|month|year|datetime|timestamp)($|[^a-z]))"
)


@dataclass(frozen=True, eq=False)
class Column:
    """`values` are numbers, or positions in `words` if the column is text. NaN is missing."""

    name: str
    values: Floats
    words: list[str] | None = None
    is_feature: bool = True

    @cached_property
    def codes(self) -> Indices:
        """Each value's rank among the distinct values; -1 where it is missing."""
        return pd.factorize(self.values, sort=True)[0]

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def groups(self) -> Indices:
        """The `codes`, with a group of its own for each row that has no value."""
        return np.where(self.codes < 0, self.count + np.arange(len(self.codes)), self.codes)

    @cached_property
    def numbers(self) -> Floats:
        """The values that are present."""
        return self.values[~np.isnan(self.values)]

    @property
    def is_whole(self) -> bool:
        return self.words is None and bool((self.numbers % 1 == 0).all())

    @property
    def mentions_time(self) -> bool:
        return bool(_mentions_time.search(self.name))


class Columns:
    """The columns of some samples, by name. A matrix's columns are called `feature 1` and so on."""

    def __init__(self, samples: Samples) -> None:
        self.samples, schema = samples, samples.schema
        self.y = strata(samples.y)  # A target's thirds stand in for classes.
        self.numbers = schema.numbers if isinstance(schema, TableSchema) else schema.feature_names
        self.categories = schema.categories if isinstance(schema, TableSchema) else {}
        self.is_named = isinstance(schema, TableSchema) and not schema.unnamed_columns
        self.features = {name: slice(j, j + 1) for j, name in enumerate(self.numbers)}
        start = len(self.numbers)
        for name, values in self.categories.items():
            self.features[name] = slice(start, start + len(values))
            start += len(values)

    def __getitem__(self, name: str) -> Column:
        if name not in self.features:
            words = pd.Series(self.samples.unused[name], dtype=object).replace("", None)
            codes, distinct = pd.factorize(words, sort=True)
            numbers = pd.to_numeric(distinct, errors="coerce").to_numpy(float)
            if not np.isfinite(numbers).all():
                return Column(name, np.where(codes < 0, np.nan, codes), list(distinct), is_feature=False)
            return Column(name, np.append(numbers, np.nan)[codes], is_feature=False)
        block = self._by_columns[:, self.features[name]]
        if name not in self.categories:
            return Column(name, np.ravel(_dense(block)).astype(np.float64, copy=False))
        ranks = block @ np.arange(1.0, block.shape[1] + 1)
        return Column(name, np.where(ranks > 0, ranks - 1, np.nan), self.categories[name])

    def find(self, name: str, option: str, must_be_feature: bool = False) -> str:
        """The column that the user means by a name or a position. With no `option`, it need not exist."""
        names = [*self.features, *([] if must_be_feature else self.samples.unused)]
        order = self.samples.column_order
        place = int(name) - 1 if name.isdecimal() else {"first": 0, "last": len(order) - 1}.get(name, -1)
        wanted = [name, f"feature {name}", *order[place : place + 1]]
        if found := [names[position] for position in positions(wanted, names) if position >= 0]:
            return found[0]
        if option:
            advice = " A column that is left out in reading needs --number or --text." * must_be_feature
            raise InputError(f"{option} {name!r} is not among {some(names, 12)}.{advice}")
        return name

    def discrete(self) -> list[Column]:
        """The columns that could name, number or date the rows: text, whole numbers and times."""
        glance = self.samples.X[:GLANCE][:, self.full]
        glance = np.nan_to_num(_dense(glance).astype(np.float64))
        is_whole = (glance % 1 == 0).all(axis=0) & (np.abs(glance).max(axis=0, initial=0) > 1)
        is_in_order = np.abs(np.sign(np.diff(glance, axis=0)).mean(axis=0)) > 0.8
        is_near_end = np.minimum(self.full, len(self.numbers) - self.full) <= MOST_SEARCHED
        names = [self.numbers[j] for j in self.full[(is_whole & is_near_end) | is_in_order]]
        if self.is_named:
            names += filter(_mentions_time.search, self.numbers[:MOST_SEARCHED])
        return [self[name] for name in dict.fromkeys([*names, *self.categories, *self.samples.unused])]

    @cached_property
    def are_calls(self) -> bool:
        """Whether nearly every column has two or three values, as with genotypes, mutations or words."""
        ordered = np.sort(_dense(self.samples.X[:GLANCE][:, self.full]), axis=0)
        varied = np.count_nonzero((np.diff(ordered, axis=0) > 0).sum(axis=0) > 2)
        varied += sum(len(words) > 3 for words in self.categories.values())
        return bool(varied <= len(self.features) / 10)

    def with_gaps(self) -> list[str]:
        """The numeric columns that lack a value somewhere."""
        return [self.numbers[j] for j in np.flatnonzero(np.isnan(np.ravel(self.samples.X.sum(axis=0))))]

    @cached_property
    def measurements(self) -> pd.DataFrame:
        """Some of the numeric columns with more than two values, standardised, and 0 where missing."""
        rows = stratified_sample(self.y, GLANCE, seed=0, least=1)
        ordered = np.sort(_dense(self.samples.X[rows][:, self.full]), axis=0)
        varied = self.full[(np.diff(ordered, axis=0) > 0).sum(axis=0) > 1]
        chosen = varied[:: len(varied) // MOST_MEASUREMENTS + 1]
        values = _dense(self._by_columns[:, chosen]).astype(np.float64)
        table = pd.DataFrame(values, columns=[self.numbers[j] for j in chosen])
        return ((table - table.mean()) / table.std()).fillna(0.0)

    def without(self, names: set[str]) -> Samples:
        if not names:
            return self.samples
        is_kept, schema = np.ones(self.samples.X.shape[1], bool), self.samples.schema
        for name in names:
            is_kept[self.features[name]] = False
        if isinstance(schema, TableSchema):
            schema = replace(
                schema,
                numbers=[name for name in schema.numbers if name not in names],
                categories={name: words for name, words in schema.categories.items() if name not in names},
                left_out=sorted({*schema.left_out, *names}),
            )
        else:
            schema = replace(
                schema, indices=schema.indices[is_kept], left_out=schema.indices[~is_kept].tolist()
            )
        return replace(self.samples, X=self.samples.X[:, np.flatnonzero(is_kept)], schema=schema)

    @cached_property
    def _by_columns(self) -> Matrix:
        return self.samples.X.tocsc() if sparse.issparse(self.samples.X) else self.samples.X

    @cached_property
    def full(self) -> Indices:
        """The numeric columns, but for those of a sparse matrix that are mostly zero."""
        X, width = self.samples.X, len(self.numbers)
        if not sparse.issparse(X):
            return np.arange(width)
        return np.flatnonzero(2 * np.bincount(X.indices, minlength=width)[:width] > X.shape[0])


def _dense(X: Matrix) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else np.asarray(X)


def agreement(same: float, pairs: float, independent_pairs: float, y: Indices) -> tuple[float, float]:
    """How far beyond chance some pairs of rows share their label: Cohen's kappa, and in standard errors."""
    chance = np.sum((np.bincount(y) / len(y)) ** 2)
    if chance == 1:  # Novelty detection has one class.
        return 0.0, 0.0
    excess = same / pairs - chance
    return excess / (1 - chance), excess / np.sqrt(chance * (1 - chance) / independent_pairs)
