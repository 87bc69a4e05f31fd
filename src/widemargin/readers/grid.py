"""A rectangle of cells, read as numbers all at once and as text only on demand."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from widemargin.readers import cells

NUMBER, EMPTY, MISSING, WORD = range(4)  # the kinds of cell
BYTES_PER_CELL = 32  # beside its text: an offset, a value, a kind, and the copy that a model gets
TEXT = pa.large_string()

_IS_NUMERAL = np.isin(np.arange(256), list(b"0123456789+-."))
_PROBE = 97  # One cell in so many is tried first, since Arrow is slow to fail on each cell of a text column.


class Reading(NamedTuple):
    """The cells under one decimal mark."""

    values: np.ndarray  # NaN where the kind is not NUMBER
    kinds: np.ndarray
    has_commas: bool  # in a cell that is a number under either mark


@dataclass(frozen=True)
class Grid:
    """`text(columns, rows)` gives those cells' text, column after column and perhaps with spaces around it.

    A source that has types of its own gives the values of its `typed_columns`, whose text is never parsed.
    """

    shape: tuple[int, int]
    text: Callable[[np.ndarray, slice], pa.Array]
    typed_columns: np.ndarray = field(default_factory=lambda: np.empty(0, np.intp))
    typed_values: np.ndarray | None = None

    @classmethod
    def of_rows(cls, text: pa.Array, width: int) -> Self:
        """From the cells' text, row after row."""
        starts = np.arange(0, len(text), width)
        return cls(
            (len(starts), width), lambda columns, rows: text.take(np.add.outer(columns, starts[rows]).ravel())
        )

    @classmethod
    def of_columns(cls, text: list[pa.ChunkedArray]) -> Self:
        def gather(columns: np.ndarray, rows: slice) -> pa.Array:
            parts = (text[column] if rows == slice(None) else text[column][rows] for column in columns)
            return pa.concat_arrays([chunk for part in parts for chunk in part.chunks])

        return cls((len(text[0]), len(text)), gather)

    @cached_property
    def with_point(self) -> Reading:
        return self._read(".")

    @cached_property
    def with_comma(self) -> Reading:
        return self._read(",")

    def _read(self, mark: str) -> Reading:
        height, width = self.shape
        values, kinds = np.empty((width, height)), np.zeros((width, height), np.uint8)
        has_commas = False
        if self.typed_values is not None:
            values[self.typed_columns] = self.typed_values.T
            kinds[self.typed_columns] = np.isnan(self.typed_values.T) * np.uint8(EMPTY)
        # Short columns are read many at a time, and long ones in pieces.
        untyped, step = np.delete(np.arange(width), self.typed_columns), cells.CHUNK // height + 1
        for columns in (untyped[start : start + step] for start in range(0, len(untyped), step)):
            for start in range(0, height, cells.CHUNK):
                rows = slice(start, start + cells.CHUNK) if height > cells.CHUNK else slice(None)
                part = _read_cells(self.text(columns, rows), mark)
                values[columns, rows] = part.values.reshape(len(columns), -1)
                kinds[columns, rows] = part.kinds.reshape(len(columns), -1)
                has_commas |= part.has_commas
        return Reading(values.T, kinds.T, has_commas)


def _read_cells(text: pa.Array, mark: str) -> Reading:
    """Plain numbers are cast by Arrow. Only the other cells are looked at, once for each spelling."""
    values = _plain_numbers(text) if mark == "." else np.full(len(text), np.nan)
    kinds, is_left = np.zeros(len(text), np.uint8), np.isnan(values)
    if not is_left.any():
        return Reading(values, kinds, False)
    encoded = text.filter(is_left).dictionary_encode()
    spellings, codes = pc.utf8_trim_whitespace(encoded.dictionary), encoded.indices.to_numpy()
    numbers = cells.numbers(spellings, mark)
    is_empty = pc.binary_length(spellings).to_numpy() == 0
    is_missing = pc.is_in(pc.utf8_lower(spellings), pa.array(sorted(cells.MISSING_NUMBER), TEXT))
    kind = np.select([~np.isnan(numbers), is_empty, np.asarray(is_missing)], [NUMBER, EMPTY, MISSING], WORD)
    kinds[is_left], values = kind[codes], values.copy()
    values[is_left] = numbers[codes]
    return Reading(values, kinds, cells.has_number_with_comma(spellings))


def _plain_numbers(text: pa.Array) -> np.ndarray:
    """The values of plain numbers, as far as a cast finds them. NaN leaves a cell undecided."""
    if (values := _cast(text)) is not None:
        return values
    # Most often the others are words or missing values, which show at their first or last character.
    _, offsets, data = text.buffers()
    bounds = np.frombuffer(offsets, np.int64)[text.offset :][: len(text) + 1]
    if bounds[0] < bounds[-1]:
        characters = np.frombuffer(data, np.uint8)
        first, last = (characters.take(ends, mode="clip") for ends in (bounds[:-1], bounds[1:] - 1))
        is_numeric = _IS_NUMERAL[first] & (last >= ord("0")) & (last <= ord("9")) & (np.diff(bounds) > 0)
        if (found := _cast(text.filter(is_numeric))) is not None:
            values = np.full(len(text), np.nan)
            values[is_numeric] = found
            return values
    return np.full(len(text), np.nan)


def _cast(text: pa.Array) -> np.ndarray | None:
    try:
        text.take(np.arange(0, len(text), _PROBE)).cast(pa.float64())
        return text.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
