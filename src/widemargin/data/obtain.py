"""From a data set's name to its arrays, or to those of its best available stand-in."""

import hashlib
from dataclasses import replace

import numpy as np
from scipy import sparse

from widemargin.data.catalogue import Sources, entry
from widemargin.data.dataset import Dataset
from widemargin.data.fetch import Missing, discard_download, fetch
from widemargin.data.formats import PARSERS, Arrays


class Unavailable(Missing):
    """Neither a data set nor a stand-in can be had. The message says why and how to supply it.

    Attributes
    ----------
    passing : bool
        Whether a download failed in a way that may be over by the next try.

    Examples
    --------
    >>> from widemargin.data.catalogue import Sources
    >>> from widemargin.data.obtain import Unavailable, obtain
    >>> try:
    ...     obtain("arcene", Sources(cache="empty", mirror=None, offline=True))
    ... except Unavailable as reason:
    ...     print(reason)  # doctest: +ELLIPSIS
    Arcene is missing (arcene/arcene_train.data: ...; offline mode is on). To supply it, put ...
    """


class FetchFailed(Exception):
    """In strict mode, a set with public addresses cannot be had. Unlike `Unavailable`, it stops a run."""


def obtain(name: str, sources: Sources | None = None) -> Dataset:
    """Return one of the papers' data sets, or else the first of its stand-ins that can be had.

    Parameters
    ----------
    name : str
        A name in the catalogue, config/datasets.yaml, such as "usps" or "colon".
    sources : Sources, optional
        Where to look. By default that is ``resources/data`` under the current folder, then the folder that
        WIDEMARGIN_DATA names, and then the set's public addresses unless WIDEMARGIN_OFFLINE is set.

    Returns
    -------
    Dataset
        The set as distributed. If its ``stand_in`` is true, it is another set, and its ``note`` says why.

    Raises
    ------
    ValueError
        If the catalogue has no such name.
    Unavailable
        If neither the set nor a stand-in can be had.
    FetchFailed
        If ``sources.strict`` is set, and a set that has public addresses cannot be had.

    Examples
    --------
    With no files and no network, scikit-learn's small digits stand in for USPS.

    >>> from widemargin.data.catalogue import Sources
    >>> from widemargin.data.obtain import obtain
    >>> data = obtain("usps", Sources(cache="empty", mirror=None, offline=True))
    >>> data.stand_in, data.source, data.X.shape
    (True, 'digits', (1347, 64))
    """
    sources = sources or Sources()
    try:
        return _load(name, sources)
    except Missing as missing:
        owner = entry(name).built_from or name
        note = f"{entry(name).title} is missing ({missing}). {_how_to_supply(owner, missing.passing)}"
        passing = missing.passing
        if sources.strict and any(file.urls for file in entry(owner).files):
            raise FetchFailed(note) from None
    for stand_in in entry(name).stand_ins:
        try:
            return replace(_load(stand_in, sources), name=name, note=note, passing=passing)
        except Missing as missing:
            passing |= missing.passing
    raise Unavailable(note, passing)


def _how_to_supply(name: str, passing: bool) -> str:
    wanted = entry(name)
    names = ", ".join(f"{name}/{file.name}" for file in wanted.files)
    advice = f"To supply it, put {names} in the mirror folder (WIDEMARGIN_DATA)"
    if passing:
        advice += ", or run again with a network and offline mode off"
    elif all(file.urls for file in wanted.files):
        advice += ", or try the download again with `snakemake refetch`"
    return f"{advice}. {wanted.advice}".strip()


def _load(name: str, sources: Sources) -> Dataset:
    wanted = entry(name)
    arrays, checksum = _parse(name, sources)
    return Dataset(
        name=name,
        source=name,
        X=_by_rows(arrays.X),
        y=arrays.y.astype(np.int64),
        X_test=None if arrays.X_test is None else _by_rows(arrays.X_test),
        y_test=None if arrays.y_test is None else arrays.y_test.astype(np.int64),
        feature_names=arrays.feature_names,
        image_shape=wanted.image_shape,
        value_range=wanted.value_range,
        title=wanted.title,
        credit=wanted.credit,
        checksum=checksum,
    )


def _parse(name: str, sources: Sources) -> tuple[Arrays, str]:
    wanted = entry(name)
    found = [_parse(wanted.built_from, sources)] if wanted.built_from else []
    found_files = [fetch(name, file, sources) for file in wanted.files]
    inputs = [*found, *found_files]
    try:
        arrays = PARSERS[wanted.format](wanted, *(content for content, _ in inputs))
        _check_shape(arrays, (wanted.rows, wanted.test_rows, wanted.features))
    except ValueError as error:
        for file, copy in zip(wanted.files, found_files, strict=True):
            if file.sha256 is None:  # Only a file without a known checksum gets this far in a bad state.
                discard_download(*copy)
        raise Missing(f"the files in {name}/ cannot be read: {error}") from error
    content = " ".join(checksum for _, checksum in inputs).encode() or arrays.X.tobytes()
    return arrays, hashlib.sha256(content).hexdigest()


def _check_shape(arrays: Arrays, expected: tuple[int, int, int]) -> None:
    shape = (arrays.X.shape[0], 0 if arrays.X_test is None else arrays.X_test.shape[0], arrays.X.shape[1])
    if shape != expected:
        raise ValueError(f"they have (rows, test rows, features) = {shape}, not {expected}")


def _by_rows(X: np.ndarray | sparse.csr_matrix) -> np.ndarray | sparse.csr_matrix:
    return X if sparse.issparse(X) else np.ascontiguousarray(X)
