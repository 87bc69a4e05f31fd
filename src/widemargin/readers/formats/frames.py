"""DataFrames and Parquet files. A column of numbers is taken as it is, and never goes through text."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from widemargin.errors import InputError
from widemargin.readers.formats.text import require_modest_expansion
from widemargin.readers.grid import BYTES_PER_CELL, TEXT, Grid
from widemargin.readers.options import require_memory, some
from widemargin.readers.rows import Body, Row, Rows

_NUMERIC_OBJECTS = ("floating", "integer", "mixed-integer-float", "decimal", "boolean")


def frame_rows(frame: pd.DataFrame) -> Rows:
    """True and False are the numbers 1 and 0, as `pd.get_dummies` means them, and also keep their names."""

    def is_numeric(column: int, dtype: np.dtype) -> bool:
        if dtype.kind != "O" or isinstance(dtype, pd.StringDtype):
            return dtype.kind in "biuf"
        return pd.api.types.infer_dtype(frame.iloc[:, column].astype(object).dropna()) in _NUMERIC_OBJECTS

    def text(columns: np.ndarray, rows: slice) -> pa.Array:
        return pa.concat_arrays([_as_text(frame.iloc[rows, column]) for column in columns])

    dtypes = list(frame.dtypes)
    typed = np.flatnonzero([is_numeric(column, dtype) for column, dtype in enumerate(dtypes)])
    numbers = frame.iloc[:, typed]
    if any(dtypes[column].kind == "O" for column in typed):
        numbers = numbers.astype(object).where(numbers.notna(), np.nan)
    values = {
        int(j): [column] for j, column in zip(typed, numbers.astype(np.float64).to_numpy().T, strict=True)
    }
    names = list(map(str, frame.columns))
    return Rows(
        unit="row",
        header=Row(0, names),
        body=Body(Grid(frame.shape, text, values), np.arange(1, len(frame) + 1)),
        categories=tuple(n for n, dtype in zip(names, dtypes, strict=True) if dtype.name == "category"),
    )


def _as_text(column: pd.Series) -> pa.Array:
    if pd.api.types.infer_dtype(column) == "bytes":  # Bytes may be text, or an image.
        column = column.map(lambda cell: cell.decode(errors="replace") if isinstance(cell, bytes) else cell)
    words = column.astype("string")
    if column.dtype.kind == "f":
        words = words.str.removesuffix(".0")
    return pa.array(words.to_numpy(object, na_value=""), TEXT)


def parquet_rows(path: Path, notes: list[str]) -> Rows:
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path) as file:
            about = file.metadata
            count = about.num_rows * about.num_columns
            size = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
            require_modest_expansion(path, path.stat().st_size, max(count, size), "Save it as CSV.")
            require_memory(size + BYTES_PER_CELL * count, f"The table in {path}", "Use a .npy file.")
            nested = [field.name for field in file.schema_arrow if pa.types.is_nested(field.type)]
            flat = [name for name in file.schema_arrow.names if name not in nested]
            frame = file.read(flat, use_pandas_metadata=True).to_pandas(integer_object_nulls=True)
    except InputError:
        raise
    except (pa.ArrowException, ValueError, KeyError, TypeError) as error:  # also in pandas' metadata
        raise InputError(f"{path} is not a readable Parquet file: {str(error).rstrip('.')}.") from None
    if nested:
        notes.append(f"Left out, as their cells hold lists or records: {some(nested)}.")
    if not isinstance(frame.index, pd.RangeIndex):  # Row names come first, as in the CSV that pandas writes.
        frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
    return frame_rows(frame)
