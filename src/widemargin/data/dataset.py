"""A public data set in memory, and its file between workflow jobs."""

import json
import os
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from widemargin.files import atomic_path

_ARRAYS = ("X", "y", "X_test", "y_test", "feature_names")
_CSR_PARTS = ("data", "indices", "indptr", "shape")


@dataclass(frozen=True, eq=False)
class Dataset:
    """A data set as distributed: all classes, raw values, and NaN where a value is missing.

    Attributes
    ----------
    name, source : the catalogue names of the set that was asked for and of the set that this is.
    title, credit : of `source`, for captions.
    X, y : floats, dense or CSR, and integer labels.
    X_test, y_test : None where the set has no split of its own.
    checksum : SHA-256 over the content of the files.
    note : for a stand-in, what is missing and how to supply it.
    passing : for a stand-in, whether a download failed in a way that may be over by the next run.
    image_shape, value_range : for images, `X[i].reshape(image_shape)` is upright; (least, greatest) pixel.
    """

    name: str
    source: str
    X: Any
    y: np.ndarray
    X_test: Any = None
    y_test: np.ndarray | None = None
    feature_names: np.ndarray | None = None
    image_shape: tuple[int, int] | None = None
    value_range: tuple[float, float] | None = None
    title: str = ""
    credit: str = ""
    checksum: str = ""
    note: str = ""
    passing: bool = False

    @property
    def stand_in(self) -> bool:
        """Whether this is another set than the one asked for."""
        return self.source != self.name

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write plain arrays and JSON to one .npz file, atomically."""
        facts = {key: value for key, value in vars(self).items() if key not in _ARRAYS}
        arrays: dict[str, Any] = {"facts": json.dumps(facts)}
        for key in _ARRAYS:
            value = getattr(self, key)
            if sparse.issparse(value):
                arrays |= {f"{key}.{part}": getattr(value.tocsr(), part) for part in _CSR_PARTS}
            elif value is not None:
                arrays[key] = value
        with atomic_path(path) as scratch, scratch.open("wb") as stream:
            np.savez(stream, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read what `save` wrote."""
        with np.load(path, allow_pickle=False) as stored:
            fields = json.loads(stored["facts"].item())
            fields = {
                key: tuple(value) if isinstance(value, list) else value for key, value in fields.items()
            }
            for key in _ARRAYS:
                if key in stored:
                    fields[key] = stored[key]
                elif f"{key}.data" in stored:
                    *parts, shape = (stored[f"{key}.{part}"] for part in _CSR_PARTS)
                    fields[key] = sparse.csr_matrix(tuple(parts), shape=tuple(shape))
        return cls(**fields)
