"""NumPy and MATLAB files. Nothing is unpickled."""

import zipfile
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from widemargin.errors import InputError
from widemargin.readers.options import Options, require_memory, some

MATRIX_NAMES = ("x", "data", "fea", "features")
LABEL_NAMES = ("y", "label", "labels", "gnd", "target")


def read_arrays(path: Path, kind: str) -> dict[str, Any]:
    """A file's arrays by name. A .npy file is mapped, not read."""
    try:
        if kind == "npy":
            return {path.name: np.lib.format.open_memmap(path, mode="r")}
        _require_room(path, path.stat().st_size)
        return _npz(path) if kind == "npz" else _mat(path)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has its own ways to fail on a damaged file
        reason = "it holds Python objects, which could run code" if "object" in str(error).lower() else error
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


def _mat(path: Path) -> dict[str, Any]:
    from scipy.io import matlab

    if matlab.matfile_version(path, appendmat=False)[0] < 2:
        contents = matlab.whosmat(path, appendmat=False)
        _require_room(
            path, sum(8 * prod(shape) for _, shape, kind in contents if kind not in ("sparse", "logical"))
        )
        arrays = matlab.loadmat(path, appendmat=False, spmatrix=False)
        return {
            name: _cell_strings(arrays[name]) if kind == "cell" else arrays[name]
            for name, _, kind in contents
        }

    import h5py

    arrays = {}
    with h5py.File(path) as file:  # version 7.3 is HDF5, with the dimensions in reverse
        for name, item in file.items():
            if "MATLAB_sparse" in item.attrs:
                shape = int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1
                arrays[name] = sparse.csc_array((item["data"][()], item["ir"][()], item["jc"][()]), shape)
            elif isinstance(item, h5py.Dataset) and item.attrs.get("MATLAB_class") not in (b"char", b"cell"):
                _require_room(path, item.nbytes)
                arrays[name] = item[()].T
    return arrays


def _cell_strings(cells: np.ndarray) -> np.ndarray:
    return np.array(["".join(map(str, np.ravel(cell))) for cell in cells.ravel()]).reshape(cells.shape)


def matrix_and_labels(
    path: Path, arrays: dict[str, Any], options: Options, notes: list[str]
) -> tuple[Any, np.ndarray | None]:
    """The samples in rows, and their labels if the file has them."""
    numeric = {
        name: a for name, a in arrays.items() if a.ndim == 2 and a.dtype.kind in "biuf" and min(a.shape)
    }
    matrices = [name for name, array in numeric.items() if min(array.shape) > 1]
    name = _choose(path, numeric, options.variable, MATRIX_NAMES, matrices or list(numeric), "--variable")
    if name is None:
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

    vectors = {
        key: a for key, a in arrays.items() if key != name and prod(a.shape) == max(a.shape, default=0)
    }
    fitting = [key for key, vector in vectors.items() if max(vector.shape) == X.shape[0]]
    label = _choose(path, vectors, options.label, LABEL_NAMES, fitting, "--label")
    if label is None:
        return X, None
    y = np.ravel(arrays[label].toarray() if sparse.issparse(arrays[label]) else arrays[label])
    if len(y) not in X.shape:
        raise InputError(f"{path}: {label!r} has {len(y):,} labels, and {name!r} has shape {X.shape}.")
    layout = "rows" if len(y) == X.shape[0] else "columns"
    notes.append(f"The samples are the {layout} of {name!r}, and the label is {label!r}.")
    if layout == "columns":
        X = X.T.tocsr() if sparse.issparse(X) else X.T
    return X, y


def _choose(
    path: Path,
    arrays: dict[str, Any],
    given: str | None,
    usual: tuple[str, ...],
    fitting: list[str],
    option: str,
) -> str | None:
    if given and given not in arrays:
        raise InputError(
            f"{path} has nothing named {given!r} that suits {option}. It has: {some(arrays) or 'none'}."
        )
    names = [given] if given else [name for name in arrays if name.lower() in usual] or fitting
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
