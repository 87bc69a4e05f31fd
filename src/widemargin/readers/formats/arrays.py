"""NumPy and MATLAB files. Nothing is unpickled."""

import zipfile
from collections.abc import Iterable
from functools import partial
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from widemargin.errors import InputError
from widemargin.readers.formats.matlab import Unreadable, read_mat
from widemargin.readers.options import Options, require_memory, some

MATRIX_NAMES = ("x", "data", "fea", "features")
LABEL_NAMES = ("y", "label", "labels", "gnd", "target")
MATLAB_REMEDIES = {
    "string": "save cellstr({}) in its place",
    "categorical": "save cellstr({}) in its place",
    "table": "write it as CSV with writetable",
}


def read_arrays(path: Path, kind: str) -> dict[str, Any]:
    """A file's arrays by name. A .npy file is mapped, not read."""
    try:
        if kind == "npy":
            return {path.name: np.lib.format.open_memmap(path, mode="r")}
        _require_room(path, path.stat().st_size)
        return _npz(path) if kind == "npz" else read_mat(path, partial(_require_room, path))
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has its own ways to fail on a damaged file
        is_pickled = kind != "mat" and "object" in str(error).lower()
        reason = "it holds Python objects, which could run code" if is_pickled else error
        raise InputError(f"{path} is not a readable .{kind} file: {reason}.") from None


def _require_room(path: Path, size: float) -> None:
    require_memory(size, f"Loading {path}", "Save the matrix as .npy, which is read in passes.")


def _npz(path: Path) -> dict[str, Any]:
    with zipfile.ZipFile(path) as archive:
        _require_room(path, sum(member.file_size for member in archive.infolist()))
    with np.load(path, allow_pickle=False) as archive:
        if {"format", "shape", "data"} <= set(archive.files):
            return {"X": sparse.load_npz(path)}
        return {name: archive[name] for name in archive.files}


def matrix_and_labels(
    path: Path, arrays: dict[str, Any], options: Options, needs_labels: bool, notes: list[str]
) -> tuple[Any, np.ndarray | None]:
    """The samples in rows, and their labels if the file has them."""
    objects = {name: value for name, value in arrays.items() if isinstance(value, Unreadable)}
    arrays = {name: value for name, value in arrays.items() if name not in objects}
    _refuse_objects(path, objects, options.variable, () if _named(arrays, MATRIX_NAMES) else MATRIX_NAMES)
    numeric = {
        name: a for name, a in arrays.items() if a.ndim == 2 and a.dtype.kind in "biuf" and min(a.shape)
    }
    matrices = [name for name, array in numeric.items() if min(array.shape) > 1]
    # A vector is a single feature, unless the features are in an array of more dimensions.
    vectors = [] if any(array.ndim > 2 for array in arrays.values()) else list(numeric)
    likely = _named(numeric, MATRIX_NAMES) or matrices or vectors
    name = _choose(path, numeric, options.variable, likely, "--variable")
    if name is None:
        _refuse_objects(path, objects, next(iter(objects), None), ())
        shapes = ", ".join(
            f"{name} is {array.dtype} {array.shape}" for name, array in list(arrays.items())[:5]
        )
        raise InputError(f"{path} has no two-dimensional array of numbers ({shapes or 'it is empty'}).")
    X = arrays[name].T if options.transpose else arrays[name]
    if sparse.issparse(X):
        if hasattr(X, "check_format"):
            X.check_format(full_check=True)
        X = X.tocsr()
    if options.labels:
        return X, None
    if options.label in ("first", "last") or (options.label or "").isdecimal():
        return _without_column(path, X, options.label or "")

    others = {key: _as_vector(array, X.shape) for key, array in arrays.items() if key != name}
    fitting = [key for key, array in others.items() if array.shape == X.shape[:1]]
    # A variable with a label's name is the label or a fault: no other vector takes its place.
    named = _named(others, LABEL_NAMES)
    named = [key for key in named if others[key].shape in (X.shape[:1], X.shape[1:])] or named
    _refuse_objects(path, objects, options.label, ())
    if not (options.label or named):
        texts = [key for key, value in objects.items() if value.matlab_class in ("string", "categorical")]
        if doubtful := _named(objects, LABEL_NAMES) or texts:
            if not needs_labels:
                return X, None
            choice = f" Or give --label {fitting[0]}, if that is the label." if fitting else ""
            _refuse_objects(path, objects, doubtful[0], (), choice)
    label = _choose(path, others, options.label, named or fitting, "--label")
    if label is None:
        return X, None
    y = others[label]
    if y.ndim != 1:
        raise InputError(f"{path}: {label!r} has shape {y.shape}, and each sample must have one label.")
    if len(y) not in X.shape:
        raise InputError(f"{path}: {label!r} has {len(y):,} labels, and {name!r} has shape {X.shape}.")
    layout = "rows" if len(y) == X.shape[0] else "columns"
    notes.append(f"The samples are the {layout} of {name!r}, and the label is {label!r}.")
    if layout == "columns":
        X = X.T.tocsr() if sparse.issparse(X) else X.T
    return X, y


def _as_vector(array: Any, sizes: tuple[int, int]) -> Any:
    """A row or column as a vector, and one-hot rows as their classes' numbers from 1. Others stay."""
    if prod(array.shape) == max(array.shape, default=0):
        return np.ravel(array.toarray() if sparse.issparse(array) else array)
    if isinstance(array, np.ndarray) and array.ndim == 2 and array.dtype.kind in "biuf":
        for rows in (array, array.T):
            if (
                len(rows) in sizes
                and (np.count_nonzero(rows, axis=1) == 1).all()
                and rows.max(axis=1).min() == 1
            ):
                return rows.argmax(axis=1) + 1
    return array


def _named(names: Iterable[str], usual: tuple[str, ...]) -> list[str]:
    """Those that have a usual name, also as a struct's field."""
    return [name for name in names if name.rpartition(".")[2].lower() in usual]


def _refuse_objects(
    path: Path, objects: dict[str, Unreadable], given: str | None, usual: tuple[str, ...], choice: str = ""
) -> None:
    """Refuse if the variable that is wanted, by its `given` or a `usual` name, is one that cannot be read."""
    for name in [given] if given else _named(objects, usual):
        if name in objects:
            kind = objects[name].matlab_class
            remedy = MATLAB_REMEDIES.get(kind, "save it as numbers or a cell array of text").format(name)
            raise InputError(
                f"{path}: {name!r} is a MATLAB {kind}, which cannot be read. In MATLAB, {remedy}.{choice}"
            )


def _choose(
    path: Path, arrays: dict[str, Any], given: str | None, likely: list[str], option: str
) -> str | None:
    if given and given not in arrays:
        raise InputError(
            f"{path} has nothing named {given!r} that suits {option}. It has: {some(arrays) or 'none'}."
        )
    names = [given] if given else likely
    if len(names) > 1:
        raise InputError(f"{path} has {some(names)}. Choose one with {option}.")
    return names[0] if names else None


def _without_column(path: Path, X: Any, label: str) -> tuple[Any, np.ndarray]:
    width = X.shape[1]
    column = 0 if label == "first" else width - 1 if label == "last" else int(label) - 1
    if not 0 <= column < width:
        raise InputError(f"{path} has {width:,} columns, so --label {label} is none of them.")
    # A slice keeps a memory map mapped.
    rest = slice(1, None) if column == 0 else slice(-1) if column == width - 1 else np.arange(width) != column
    y = X[:, [column]]
    return X[:, rest], np.ravel(y.toarray() if sparse.issparse(y) else y)
