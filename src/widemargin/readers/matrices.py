"""Samples from a matrix whose columns have numbers and no names."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.errors import InputError
from widemargin.readers import roles
from widemargin.readers.options import LARGEST, some
from widemargin.readers.schema import MatrixSchema

BLOCK = 2**22  # values looked at in one step


def row_blocks(X: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """(first row, rows), in pieces that are small beside a memory map."""
    step = BLOCK // max(X.shape[1], 1) + 1
    return ((start, np.asarray(X[start : start + step])) for start in range(0, X.shape[0], step))


def require_finite(source: str, X: Any) -> None:
    """NaN is a missing value, but infinity is a fault."""
    for start, block in (
        row_blocks(X.data[:, None] if sparse.issparse(X) else X) if X.dtype.kind == "f" else ()
    ):
        if (faults := np.abs(block) > min(LARGEST, float(np.finfo(X.dtype).max))).any():
            row, column = np.argwhere(faults)[0] + (start, 0)
            if sparse.issparse(X):
                row, column = np.searchsorted(X.indptr, row, side="right") - 1, X.indices[row]
            raise InputError(
                f"{source}, row {row + 1}, column {column + 1}: the value is infinite or too large."
            )


def as_words(y: np.ndarray) -> list[str]:
    """Labels as text: 1 for 1.0, and "" for NaN."""
    values, codes = np.unique(y + 0.0 if y.dtype.kind == "f" else y, return_inverse=True)  # -0.0 is 0.0
    words = [value.decode(errors="replace") if isinstance(value, bytes) else str(value) for value in values]
    if y.dtype.kind == "f":
        words = ["" if word == "nan" else word.removesuffix(".0") for word in words]
    return [words[code].strip() for code in codes]


def require_classes(where: str, labels: list[str]) -> None:
    if "" in labels:
        raise InputError(f"{where} is missing for sample {labels.index('') + 1}.")
    if objection := roles.objection_to_classes(labels):
        raise InputError(f"{where} {objection}.")


def schema_of(source: str, X: Any, first_index: int) -> MatrixSchema:
    """`first_index` numbers X's first column. Columns with no entry get no place, so width costs nothing."""
    if sparse.issparse(X):
        indices = np.sort(pd.unique(X.indices)).astype(np.int64) + first_index
    else:
        indices = np.arange(X.shape[1]) + first_index
    if not len(indices):
        raise InputError(f"{source} has no features.")
    base = int(indices[0] > 0)
    return MatrixSchema(indices, base, X.shape[1] + first_index - base)


def conformed(source: str, X: Any, first_index: int, schema: MatrixSchema, notes: list[str]) -> Any:
    """X with the schema's columns. LIBSVM text (`first_index` 0) goes by index, an array by position."""
    if first_index and X.shape[1] != schema.width:
        advice = " If its samples are in columns, give --transpose." if X.shape[0] == schema.width else ""
        raise InputError(
            f"{source} has {X.shape[1]:,} columns, and the model needs {schema.width:,}.{advice}"
        )
    wanted = schema.indices - (schema.base if first_index else 0)
    if not sparse.issparse(X):
        return X if len(wanted) == X.shape[1] else X[:, wanted]
    columns = pd.Index(wanted).get_indexer(X.indices).astype(np.int32)
    data, starts = X.data.astype(np.float64, copy=False), X.indptr
    if (unseen := columns < 0).any():
        indices = np.unique(X.indices[unseen]) + (schema.base if first_index else 0)
        note = f"Ignored {unseen.sum():,} values of features that training did not have: {some(indices)}."
        notes.append(
            note + " The training file counted from 1; check that this one does." * int(indices[0] == 0)
        )
        data, columns, starts = data[~unseen], columns[~unseen], np.append(0, np.cumsum(~unseen))[starts]
    return sparse.csr_matrix((data, columns, starts), shape=(X.shape[0], len(wanted)))
