"""A column of text as its spellings and a code for each cell, so that each spelling is worked on once."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa


class Words(NamedTuple):
    spellings: list[str]
    codes: np.ndarray
    uses: list[int]  # of each spelling

    @classmethod
    def of(cls, text: pa.Array | Iterable[str]) -> Self:
        array = text if isinstance(text, pa.Array) else pa.array(text, pa.large_string())
        encoded = array.dictionary_encode()
        codes = encoded.indices.to_numpy().astype(np.intp)
        return cls(encoded.dictionary.to_pylist(), codes, np.bincount(codes).tolist())

    def respelt(self, spell: Callable[[str], str]) -> Self:
        return self._replace(spellings=list(map(spell, self.spellings)))

    def without(self, missing: frozenset[str]) -> Self:
        """With "" in place of the `missing` spellings, which are given in lower case."""
        return self.respelt(lambda word: "" if word.lower() in missing else word)

    def is_filled(self) -> np.ndarray:
        is_word = np.array(list(map(bool, self.spellings)), dtype=bool)
        return np.ones(len(self.codes), bool) if is_word.all() else is_word.take(self.codes)

    def counts(self) -> Counter[str]:
        """How often each word occurs, but for "", in the order of their first use."""
        counts: Counter[str] = Counter()
        for word, count in zip(self.spellings, self.uses, strict=True):
            if word:
                counts[word] += count
        return counts

    def to_array(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.array(self.spellings, dtype=object).take(self.codes[rows])

    def to_list(self) -> list[str]:
        return self.to_array().tolist()
