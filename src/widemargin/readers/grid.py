"""A rectangle of cells, read as numbers all at once and as text only on demand."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widemargin.readers import cells

NUMBER, EMPTY, MISSING, WORD = range(4)  # the kinds of cell
BYTES_PER_CELL = 32  # beside its text: an offset, a value, a kind, and the copy that a model gets
PIECE = 2**18  # cells that a thread reads at a time
TEXT = pa.large_string()

_STARTS_NUMBER = np.isin(np.arange(256), list(b"0123456789+-."))
_PROBE = 499  # One cell in so many is tried first, since Arrow is slow to fail on each cell of a text column.


class Reading(NamedTuple):
    """The cells under one decimal mark."""

    values: np.ndarray  # NaN where the kind is not NUMBER
    kinds: np.ndarray
    has_commas: bool  # in a cell that is a number under either mark


@dataclass(frozen=True)
class Grid:
    """`text(columns, rows)` gives those cells' text, column after column and perhaps with spaces around it.

    `typed` has the values, in pieces, of the columns that came as numbers. They hold under the `typed_marks`.
    `coded` has the columns that came as a few spellings, and a code for each cell.
    """

    shape: tuple[int, int]
    text: Callable[[np.ndarray, slice], pa.Array]
    typed: dict[int, list[np.ndarray]] = field(default_factory=dict)
    typed_marks: str = ".,"
    coded: dict[int, pa.DictionaryArray] = field(default_factory=dict)

    @classmethod
    def of_rows(cls, text: pa.Array, width: int) -> Self:
        """From the cells' text, row after row."""
        starts = np.arange(0, len(text), width)
        return cls(
            (len(starts), width), lambda columns, rows: text.take(np.add.outer(columns, starts[rows]).ravel())
        )

    @classmethod
    def of_columns(cls, table: pa.Table, as_text: Callable[[], pa.Table]) -> Self:
        """From columns of text, and of numbers parsed with a decimal point, whose text `as_text` can give."""
        given, all_text = table.columns, cache(lambda: as_text().columns)
        coded = {j: each.chunk(0) for j, each in enumerate(given) if pa.types.is_dictionary(each.type)}
        typed = {
            j: [chunk.to_numpy() for chunk in column.chunks]
            for j, column in enumerate(given)
            if column.type != TEXT and j not in coded
        }

        def gather(columns: np.ndarray, rows: slice) -> pa.Array:
            parts = ((all_text() if column in typed else given)[column] for column in columns)
            parts = parts if rows == slice(None) else (part[rows] for part in parts)
            return pa.concat_arrays([chunk.cast(TEXT) for part in parts for chunk in part.chunks])

        return cls(table.shape, gather, typed, typed_marks=".", coded=coded)

    @cached_property
    def with_point(self) -> Reading:
        return self._read(".")

    @cached_property
    def with_comma(self) -> Reading:
        return self._read(",")

    def _read(self, mark: str) -> Reading:
        height, width = self.shape
        values, kinds = np.empty((width, height)), np.zeros((width, height), np.uint8)
        typed = self.typed if mark in self.typed_marks else {}

        def copy(columns: np.ndarray) -> None:
            for column in columns:
                np.concatenate(typed[column], out=values[column])
                if typed[column][0].dtype.kind == "f" and np.isnan(values[column].max()):
                    kinds[column, np.isnan(values[column])] = MISSING

        def decode(column: int) -> bool:
            encoded = self.coded[column]
            spelt, codes = _read_spellings(encoded.dictionary, mark), encoded.indices.to_numpy()
            if (spelt.kinds == WORD).all():
                values[column], kinds[column] = np.nan, WORD
            else:
                spelt.values.take(codes, out=values[column], mode="clip")
                spelt.kinds.take(codes, out=kinds[column], mode="clip")
            return spelt.has_commas

        def read(columns: np.ndarray, rows: slice) -> bool:
            text, has_commas = self.text(columns, rows), False
            numbers = _cast(text) if mark == "." else None
            if numbers is None or np.isnan(numbers.max()):  # The cast takes "nan" for a number.
                numbers, kind, has_commas = _read_unclean(text, mark)
                kinds[columns, rows] = kind.reshape(len(columns), -1)
            values[columns, rows] = numbers.reshape(len(columns), -1)
            return has_commas

        # Short columns are read many at a time, and long ones in pieces.
        untyped, step = np.delete(np.arange(width), [*typed, *self.coded]), PIECE // height + 1
        groups = [untyped[start : start + step] for start in range(0, len(untyped), step)]
        spans = [slice(at, at + PIECE) for at in range(0, height, PIECE)] if height > PIECE else [slice(None)]
        with ThreadPoolExecutor(pa.cpu_count()) as threads:
            decoded = threads.map(decode, self.coded)
            list(threads.map(copy, np.array_split(list(typed), 4 * pa.cpu_count())))
            has_commas = [*decoded, *threads.map(lambda piece: read(*piece), product(groups, spans))]
        return Reading(values.T, kinds.T, any(has_commas))


def _read_unclean(text: pa.Array, mark: str) -> Reading:
    """Cast the cells that start and end as numbers do, if that works, and look at the others."""
    if mark == "." and _is_numeral(_probe(text)).any():
        is_plain = _is_numeral(text)
        if (numbers := _cast(text.filter(is_plain))) is not None:
            values, kinds = np.empty(len(text)), np.zeros(len(text), np.uint8)
            values[is_plain] = numbers
            values[~is_plain], kinds[~is_plain], has_commas = _read_spellings(text.filter(~is_plain), mark)
            return Reading(values, kinds, has_commas)
    return _read_spellings(text, mark)


def _read_spellings(text: pa.Array, mark: str) -> Reading:
    encoded = text.dictionary_encode()
    spellings, codes = pc.utf8_trim_whitespace(encoded.dictionary), encoded.indices.to_numpy()
    numbers = cells.numbers(spellings, mark)
    is_empty = pc.binary_length(spellings).to_numpy() == 0
    is_missing = pc.is_in(pc.utf8_lower(spellings), pa.array(sorted(cells.MISSING_NUMBER), TEXT))
    kinds = np.select([~np.isnan(numbers), is_empty, np.asarray(is_missing)], [NUMBER, EMPTY, MISSING], WORD)
    return Reading(
        numbers.take(codes), kinds.astype(np.uint8).take(codes), cells.has_number_with_comma(spellings)
    )


def _is_numeral(text: pa.Array) -> np.ndarray:
    """Whether each cell starts with a digit, sign or point, and ends with a digit."""
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int64)[text.offset :][: len(text) + 1]
    if bounds[0] == bounds[-1]:
        return np.zeros(len(text), bool)
    characters = np.frombuffer(data, np.uint8)
    first, last = (characters.take(ends, mode="clip") for ends in (bounds[:-1], bounds[1:] - 1))
    return _STARTS_NUMBER[first] & (last >= ord("0")) & (last <= ord("9")) & (np.diff(bounds) > 0)


def _probe(text: pa.Array) -> pa.Array:
    return text.take(np.arange(0, len(text), _PROBE))


def _cast(text: pa.Array) -> np.ndarray | None:
    try:
        _probe(text).cast(pa.float64())
        return text.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
