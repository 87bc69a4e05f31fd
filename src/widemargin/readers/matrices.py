"""Samples from a matrix whose columns have numbers and no names."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from widemargin.errors import InputError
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


def schema_of(source: str, X: Any, first_index: int) -> MatrixSchema:
    """`first_index` numbers X's first column. Columns with no entry get no place, so width costs nothing."""
    if sparse.issparse(X):
        indices = np.sort(pd.unique(X.indices)).astype(np.int64) + first_index
    else:
        indices = np.arange(X.shape[1]) + first_index
    if not len(indices):
        raise InputError(f"{source} has no features.")
    base = int(indices[0] > 0)
    return MatrixSchema(indices, base, X.shape[1] + first_index - base, is_from_array=bool(first_index))


def aligned(source: str, X: Any, schema: MatrixSchema, shift: int | None, notes: list[str]) -> Any:
    """LIBSVM text with its indices as the model counts them. Files count from 0 or 1 without saying."""
    if not X.nnz:
        return X
    if shift is None:
        if not schema.is_from_array:
            _require_same_base(source, X, schema)
            return X
        shift = _shift_for_array(source, X, schema, notes)
    if X.indices.min() + shift < 0:
        raise InputError(f"{source} has the index {X.indices.min()}, which --shift-indices makes negative.")
    shape = (X.shape[0], X.shape[1] + shift)
    return sparse.csr_matrix((X.data, X.indices.astype(np.int64) + shift, X.indptr), shape) if shift else X


def _shift_for_array(source: str, X: Any, schema: MatrixSchema, notes: list[str]) -> int:
    if X.indices.min() == 0:
        notes.append(f"{source} counts from 0, so its index 0 is the model's first feature.")
        return 1
    if X.indices.max() < schema.width:
        raise InputError(
            f"{source} has neither the index 0 nor {schema.width}, so it could count from 0 or from 1. "
            "Give --shift-indices 1 if it counts from 0, and --shift-indices 0 if from 1."
        )
    return 0


def _require_same_base(source: str, X: Any, schema: MatrixSchema) -> None:
    """Refuse indices that fit the training file's far better when they are moved by one."""
    known, (indices, counts) = (
        np.union1d(schema.indices, schema.left_out),
        np.unique(X.indices, return_counts=True),
    )
    if 2 * len(indices) < len(known) and indices[0] > 0:  # so few indices may fit by chance
        return
    unseen = {shift: counts[~np.isin(indices + shift, known)].sum() for shift in (0, 1, -1)}
    for shift in (1, -1):
        if 4 * unseen[shift] < unseen[0]:
            raise InputError(
                f"{source} seems to count its indices from {int(shift < 0)}, and the model from "
                f"{int(shift > 0)}. Give --shift-indices {shift} if so, or else --shift-indices 0."
            )


def conformed(source: str, X: Any, first_index: int, schema: MatrixSchema, notes: list[str]) -> Any:
    """X with the schema's columns. LIBSVM text (`first_index` 0) goes by index, an array by position."""
    if schema.has_rest and (not first_index or X.shape[1] >= schema.width):
        return _with_rest(sparse.csr_matrix(X, dtype=np.float64), schema.base * first_index, schema)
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
        indices = X.indices[unseen] + (schema.base if first_index else 0)
        if len(new := indices[~np.isin(indices, schema.left_out)]):
            note = (
                f"Ignored {len(new):,} values of features that training did not have: {some(np.unique(new))}."
            )
            notes.append(note + " The training file counted from 1; check that this one does." * (0 in new))
        data, columns, starts = data[~unseen], columns[~unseen], np.append(0, np.cumsum(~unseen))[starts]
    return sparse.csr_matrix((data, columns, starts), shape=(X.shape[0], len(wanted)))


def _with_rest(X: Any, first_index: int, schema: MatrixSchema) -> Any:
    """The schema's columns, and then the norm of all others."""
    rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
    columns = pd.Index(schema.indices).get_indexer(X.indices + first_index)
    is_known, shape = columns >= 0, (X.shape[0], len(schema.indices))
    known = sparse.csr_matrix((X.data[is_known], (rows[is_known], columns[is_known])), shape)
    rest = np.sqrt(np.bincount(rows[~is_known], X.data[~is_known] ** 2, X.shape[0]))
    return sparse.hstack([known, sparse.csr_matrix(rest[:, None])], format="csr")
