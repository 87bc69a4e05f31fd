"""From a table's cells to a matrix: numbers stay numbers, and words become indicators."""

from collections import Counter
from typing import Any

import numpy as np
from scipy import sparse

from widemargin.errors import InputError
from widemargin.readers import cells
from widemargin.readers.numbers import Numbers
from widemargin.readers.options import quoted, some
from widemargin.readers.roles import unified
from widemargin.readers.table import Table

FEW_VALUES = 10


def sort_columns(
    numbers: Numbers, columns: list[int], text: set[int], number: set[int], notes: list[str]
) -> tuple[list[int], dict[str, list[str]]]:
    """Which columns are numbers, and the categories of those that are words. The rest are left out."""
    table = numbers.table
    has_words, has_numbers = np.any(numbers.is_word, 0), np.any(numbers.is_number, 0)
    numeric, categories = [], {}
    left_out: dict[str, list[str]] = {"empty or constant": [], "dates": [], "names or free text": []}
    for column in columns:
        name = table.names[column]
        if column in number or (has_numbers[column] and not has_words[column] and column not in text):
            numeric.append(column)
            continue
        words = table.words(column)
        counts = Counter(filter(None, words))
        if len(set(words)) == 1:
            left_out["empty or constant"].append(name)
        elif column not in text and 2 * sum(1 for word in counts if cells.is_date(word)) > len(counts):
            left_out["dates"].append(name)
        elif column not in text and _is_meant_as_numbers(counts):
            row = int(numbers.is_word[:, column].argmax())
            raise InputError(
                f"{table.place(row, column)}: {quoted(table.cell(row, column))} is not a plain number, "
                "in a column that looks numeric. Correct it, or name the column in --text or --ignore."
            )
        elif column not in text and len(counts) > max(2 * FEW_VALUES, counts.total() / 2):
            left_out["names or free text"].append(name)
        else:
            if name not in table.categories:
                words = unified(words, f"column {quoted(name)}", notes)
            categories[name] = sorted(set(words) - {""})
    notes += [f"Left out as {reason}: {some(names)}." for reason, names in left_out.items() if names]
    if categories:
        notes.append(f"Read as categories: {some(categories, 20)}.")
    return numeric, categories


def _is_meant_as_numbers(counts: Counter[str]) -> bool:
    words = [word for word in counts if word.lower() not in cells.MISSING_NUMBER]
    numeric = [word for word in words if cells.is_number(word) or cells.is_dressed_number(word)]
    if len(words) <= FEW_VALUES and all(word.isalnum() and not word.isdecimal() for word in numeric):
        return False  # a few codes, such as 1st and 2nd
    return 2 * len(numeric) >= len(words) or 2 * sum(counts[word] for word in numeric) >= counts.total()


def with_indicators(
    X: np.ndarray, table: Table, columns: list[int], categories: dict[str, list[str]], notes: list[str]
) -> Any:
    """`X` and a 0/1 column for each category. A missing or unseen value has 0 in all of its columns."""
    blocks = []
    for column, (name, values) in zip(columns, categories.items(), strict=True):
        words = table.words(column)
        codes = cells.positions(words, values)
        if unseen := Counter(word for word, code in zip(words, codes, strict=True) if word and code < 0):
            notes.append(
                f"Not seen in training, so read as missing in {unseen.total():,} rows of {quoted(name)}: "
                f"{some(unseen)}."
            )
        rows = np.flatnonzero(codes >= 0)
        blocks.append(sparse.csr_matrix((np.ones(len(rows)), (rows, codes[rows])), (len(words), len(values))))
    if not blocks:
        return X
    indicators = sparse.hstack(blocks, format="csr")
    if indicators.shape[1] > max(1000, 3 * X.shape[1]):  # as a dense array, it would be nearly all zeros
        return sparse.hstack([sparse.csr_matrix(X), indicators], format="csr")
    return np.hstack([X, indicators.toarray()])
