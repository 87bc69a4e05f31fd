"""The variables of a MATLAB file: by SciPy up to version 7, and by h5py for 7.3."""

import re
from collections.abc import Callable, Iterator
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

_is_plain_class = re.compile(r"double|single|logical|u?int\d+|char|cell|canonical empty").fullmatch
Variables = Iterator[tuple[str, Any]]


class Unreadable(NamedTuple):
    """An object such as a string, categorical or table, whose storage MathWorks does not document."""

    matlab_class: str


def read_mat(path: Path, require_room: Callable[[float], None]) -> dict[str, Any]:
    """Arrays by name, with a struct's fields as `name.field`. `require_room` is told each size first."""
    from scipy.io import matlab

    if (version := matlab.matfile_version(path, appendmat=False)[0]) == 2:
        import h5py

        with h5py.File(path) as file:
            return dict(_hdf5_variables(file, "", require_room))

    arrays: dict[str, Any] = {}
    with path.open("rb") as file:
        # SciPy cannot list a file that holds an object, and calls every object None. So take one at a time.
        for name, part in matlab.varmats_from_mat(file) if version == 1 else [("all", file)]:
            if not name:  # the objects' shared storage
                continue
            if name != "None":
                contents = matlab.whosmat(part)
                require_room(
                    sum(8 * prod(shape) for _, shape, kind in contents if kind not in ("sparse", "logical"))
                )
            for key, value in matlab.loadmat(part, spmatrix=False).items():
                if not key.startswith("__"):
                    arrays.update(_variables(key, value))
    return arrays


def _variables(name: str, value: Any) -> Variables:
    if type(value).__name__ == "MatlabOpaque":
        words = [word.decode() if isinstance(word, bytes) else word for word in value.item()[:-1]]
        yield words[0] if name == "None" else name, Unreadable(words[-1])
    elif value.dtype.names and value.size == 1:
        for field, content in zip(value.dtype.names, value.item(), strict=True):
            yield from _variables(f"{name}.{field}", content)
    elif value.dtype == object:
        yield name, _as_text(list(value.ravel()), value.shape)
    else:
        yield name, value


def _hdf5_variables(group: Any, prefix: str, require_room: Callable[[float], None]) -> Variables:
    for key in group:
        if key.startswith("#"):  # the contents of cells and objects
            continue
        item = group[key]
        if item.attrs.get("MATLAB_class") == b"struct" and hasattr(item, "keys"):
            yield from _hdf5_variables(item, f"{prefix}{key}.", require_room)
        else:
            yield prefix + key, _hdf5_array(item, require_room)


def _hdf5_array(item: Any, require_room: Callable[[float], None]) -> Any:
    """HDF5 has the dimensions in reverse."""
    kind = item.attrs.get("MATLAB_class", b"double")
    kind = kind.decode() if isinstance(kind, bytes) else kind
    if "MATLAB_sparse" in item.attrs:
        require_room(sum(part.nbytes for part in item.values()))
        shape = int(item.attrs["MATLAB_sparse"]), len(item["jc"]) - 1
        if "data" not in item:
            return sparse.csc_array(shape)
        return sparse.csc_array((item["data"][()], item["ir"][()], item["jc"][()]), shape)
    if not _is_plain_class(kind) or hasattr(item, "keys"):
        return Unreadable(kind)
    if item.attrs.get("MATLAB_empty"):
        return np.empty(0)
    if item.nbytes > 2**20:  # Asking costs more than a small array, of which a cell array has many.
        require_room(item.nbytes)
    values = item[()].T
    if kind == "char":
        return np.array([row.astype("<u2").tobytes().decode("utf-16-le", "replace") for row in values])
    if kind == "cell" and min(values.shape) == 1:
        return _as_text([_hdf5_array(item.file[cell], require_room) for cell in values.ravel()], values.shape)
    return Unreadable(kind) if kind == "cell" else values


def _as_text(cells: list[Any], shape: tuple[int, ...]) -> Any:
    """A cell array whose cells each hold one text or number, or nothing."""
    if not all(type(cell) is np.ndarray and cell.size <= 1 and cell.dtype.kind in "Ubiuf" for cell in cells):
        return Unreadable("cell")
    values = [cell.item() if cell.size else "" for cell in cells]
    return np.array([v if isinstance(v, str) else f"{v:.15g}" for v in values], dtype=str).reshape(shape)
