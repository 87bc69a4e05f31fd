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
    name : str
        The catalogue's name of the set that was asked for.
    source : str
        The catalogue's name of the set that this is. It differs from ``name`` for a stand-in.
    X : ndarray or CSR matrix of shape (n_samples, n_features)
        The training rows, as floats.
    y : ndarray of shape (n_samples,)
        Their labels, as integers.
    X_test, y_test : like ``X`` and ``y``, or None
        The test rows, where the set has a split of its own.
    feature_names : ndarray of str, or None
        The names of the columns, where the files give them.
    image_shape : (int, int) or None
        For images, ``X[i].reshape(image_shape)`` is upright.
    value_range : (float, float) or None
        For images, the least and the greatest value that a pixel can have.
    title, credit : str
        The title and the makers of ``source``, for captions.
    checksum : str
        A SHA-256 hash of the files' content.
    note : str
        For a stand-in, what is missing and how to supply it.
    passing : bool
        For a stand-in, whether a download failed in a way that may be over by the next run.

    Examples
    --------
    >>> from widemargin.data.obtain import obtain
    >>> data = obtain("digits")
    >>> data.X.shape, data.X_test.shape, data.image_shape, data.stand_in
    ((1347, 64), (450, 64), (8, 8), False)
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
        """Write plain arrays and JSON to one .npz file, atomically.

        Parameters
        ----------
        path : str or path
            The file, which gets exactly this name. Missing folders are made.
        """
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
        """Read a file that `save` wrote, such as the workflow's ``resources/prepared/usps.npz``.

        Parameters
        ----------
        path : str or path
            The file. Nothing in it is unpickled.

        Returns
        -------
        Dataset
        """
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
