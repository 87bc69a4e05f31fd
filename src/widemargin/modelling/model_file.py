"""Model files: a zip of one JSON document and plain arrays. Loading one runs no code from it.

A file holds the decision function, not an estimator's attributes, so it outlives changes to the estimators.
docs/files.md describes each version. A later one only adds keys, whose defaults give the earlier behaviour.
"""

import json
import math
import os
import zipfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import IO, Any

import numpy as np
from scipy import sparse

from widemargin.errors import InputError
from widemargin.estimators.base import MarginEstimator
from widemargin.files import atomic_path
from widemargin.modelling import libsvm_file, machines
from widemargin.modelling.model import Model
from widemargin.modelling.ranges import Ranges
from widemargin.modelling.scaling import Scaler
from widemargin.probability import Sigmoids
from widemargin.readers.correction import Correction
from widemargin.readers.options import require_memory
from widemargin.readers.schema import MatrixSchema, TableSchema

FORMAT, VERSION = "widemargin model", 3
SCALER_ARRAYS = ("fill", "offset", "scale", "clipped", "limits")
LARGEST_DOCUMENT = 2**27  # bytes of JSON: the names of several million columns
MOST_EXPANSION = 200  # times the file's size. Models are saved uncompressed, but a user may zip one again.


def save_model(model: Model | MarginEstimator, path: str | os.PathLike[str]) -> None:
    """Write a model file, atomically.

    Parameters
    ----------
    model : Model or fitted estimator
        Any of this package's estimators, except with a callable or precomputed kernel.
    path : str or path
        Where to write. Missing folders are made.

    Raises
    ------
    TypeError
        If `model` is no fitted estimator of this package. A pipeline is none.
    ValueError
        If its kernel is a function or is precomputed, or it was read from LIBSVM's text.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from widemargin import KernelSVM, load_model, save_model
    >>> with TemporaryDirectory() as folder:
    ...     save_model(KernelSVM().fit([[0.0], [1.0]], ["no", "yes"]), f"{folder}/mine.model")
    ...     load_model(f"{folder}/mine.model").classes
    ['no', 'yes']
    """
    model = model if isinstance(model, Model) else Model.of(model)
    if model.is_foreign:
        raise ValueError("A model that LIBSVM trained has no certificate to save. Keep its own file.")
    document = {
        "format": FORMAT,
        "version": VERSION,
        "about": model.about,
        "classes": model.classes,
        "table" if isinstance(model.schema, TableSchema) else "matrix": asdict(model.schema),
        "scaler": model.scaler and {name: getattr(model.scaler, f"{name}_") for name in SCALER_ARRAYS},
        "ranges": model.ranges and asdict(model.ranges),
        "sigmoids": model.sigmoids and {"slope": model.sigmoids.slope, "offset": model.sigmoids.offset},
        "target": model.target,
        **machines.stored(model.estimator),
    }
    with atomic_path(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:

        def store(value: Any) -> Any:
            if sparse.issparse(value):
                value = value.tocsr()
                return {"$csr": [value.data, value.indices, value.indptr], "shape": value.shape}
            if isinstance(value, np.generic):
                return value.item()
            name = f"{len(archive.filelist)}.npy"
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, np.asarray(value), allow_pickle=False)
            return {"$array": name}

        archive.writestr(zipfile.ZipInfo("model.json"), json.dumps(document, indent=1, default=store))


def load_model(path: str | os.PathLike[str], range_file: str | os.PathLike[str] | None = "auto") -> Model:
    """Read a model file of this or an earlier release, or a model of LIBSVM.

    Parameters
    ----------
    path : str or path
        A file from `widemargin train`, `save_model` or LIBSVM's `svm-train`.
    range_file : str, path or None, default="auto"
        For a model of LIBSVM, the file of `svm-scale -s` by which to scale new rows. "auto" is the model's
        name with `.range` added, as `widemargin export` writes it, if that exists.

    Returns
    -------
    Model
        Its `predict` and `decision_function` take a file, a DataFrame or a matrix.

    Raises
    ------
    InputError
        If the file is damaged, or is from a later release.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> from widemargin import LinearSVM, load_model, save_model
    >>> with TemporaryDirectory() as folder:
    ...     save_model(LinearSVM().fit([[-1.0], [1.0]], [3, 7]), f"{folder}/mine.model")
    ...     model = load_model(f"{folder}/mine.model")
    >>> model.predict([[-2.0], [0.5]]).tolist()
    [3, 7]
    """
    if libsvm_file.is_libsvm_model(path := Path(path)):
        if range_file == "auto":
            range_file = beside if (beside := libsvm_file.range_path(path)).exists() else None
        return libsvm_file.read_model(path, None if range_file is None else Path(range_file))
    with path.open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                _require_modest(archive, path, os.fstat(stream.fileno()).st_size)
                model = _model(_document(archive, path))
        except (InputError, MemoryError):
            raise
        except Exception as error:  # damage can break any step, in any way
            reason = f"{type(error).__name__}: {error}"
            raise InputError(
                f"{path} is damaged, or is not a widemargin model or one of LIBSVM ({reason})."
            ) from None
    if range_file not in ("auto", None):
        raise InputError(f"A range file is for a model of LIBSVM, and {path} holds its own scaling.")
    return model


def _require_modest(archive: zipfile.ZipFile, path: object, packed: int) -> None:
    size = sum(member.file_size for member in archive.filelist)
    if size > max(MOST_EXPANSION * packed, 2**24):
        raise ValueError(f"it expands to over {MOST_EXPANSION} times its size")
    if archive.getinfo("model.json").file_size > LARGEST_DOCUMENT:
        raise ValueError(f"model.json is over {LARGEST_DOCUMENT >> 20} MB")
    require_memory(size, f"{path}", "Is it a model?")


def _document(archive: zipfile.ZipFile, path: object) -> dict[str, Any]:
    unread = {member.filename: member for member in archive.filelist}

    def fetch(node: dict[str, Any]) -> Any:
        if isinstance(name := node.get("$array"), str):
            if name not in unread:  # reading each member once bounds the memory
                raise ValueError(f"{name} is absent, or is used twice")
            with archive.open(name) as member:
                return _array(member, name, unread.pop(name).file_size)
        if node.keys() == {"$csr", "shape"}:
            matrix = sparse.csr_matrix(tuple(node["$csr"]), shape=tuple(node["shape"]))
            matrix.check_format(full_check=True)
            return matrix
        return node

    with archive.open("model.json") as member:
        text = member.read(LARGEST_DOCUMENT)
    head = json.loads(text)
    if head["format"] != FORMAT:
        raise ValueError("its format is unknown")
    if head["version"] > VERSION:
        raise InputError(
            f"{path} has format version {head['version']}, and this release reads up to {VERSION}. "
            "Upgrade widemargin."
        )
    return json.loads(text, object_hook=fetch)


def _array(member: IO[bytes], name: str, size: int) -> np.ndarray:
    """NumPy allocates whatever an array's header claims, so the claim is checked first."""
    np.lib.format.read_magic(member)
    shape, _, dtype = np.lib.format.read_array_header_1_0(member)
    if dtype.kind not in "iuf" or member.tell() + math.prod(shape) * dtype.itemsize != size:
        raise ValueError(f"{name} does not hold the numbers that its header says")
    member.seek(0)
    array = np.lib.format.read_array(member, allow_pickle=False)
    if member.read(1) or not np.isfinite(array).all():  # reading to the end checks the CRC
        raise ValueError(f"{name} is corrupt")
    return array


def _model(document: dict[str, Any]) -> Model:
    schema = TableSchema(**document["table"]) if "table" in document else MatrixSchema(**document["matrix"])
    if stored := document["table" if "table" in document else "matrix"].get("correction"):
        schema = replace(schema, correction=Correction(**stored))
    scaler = document["scaler"] and Scaler.of(**document["scaler"])
    ranges = Ranges(**document["ranges"]) if document.get("ranges") else None
    width, classes = len(schema.feature_names), document["classes"]
    estimator, target = machines.restored(document, width), document.get("target")
    function = estimator.function_
    sigmoids = document.get("sigmoids") and Sigmoids(**document["sigmoids"], multiclass=function.multiclass)
    model = Model(
        estimator, classes, schema, scaler, document["about"], ranges, sigmoids, target and tuple(target)
    )
    counts = {"classify": len(classes) > 1, "regress": not classes, "novelty": len(classes) == 2}
    agreements = [len(set(classes)) == len(classes), counts[model.task]]
    if schema.correction:
        agreements += [schema.correction.is_sound(schema.feature_names)]
    if target:
        agreements += [len(target) == 2, math.isfinite(target[0]), 0 < target[1] < math.inf]
    if sigmoids:
        agreements += [sigmoids.slope.shape == sigmoids.offset.shape == function.intercept.shape]
        if getattr(estimator, "probability", False) not in (False, "deprecated"):
            estimator.sigmoids_ = sigmoids
    if isinstance(schema, MatrixSchema):
        agreements += [schema.base in (0, 1), not schema.has_rest]
        agreements += [_are_positions(schema.indices - schema.base, schema.width)]
    if scaler:
        agreements += [array.shape == (width,) for array in (scaler.fill_, scaler.offset_, scaler.scale_)]
        agreements += [_are_positions(scaler.clipped_, width), bool((scaler.scale_ > 0).all())]
        agreements += [scaler.limits_.shape == (2, len(scaler.clipped_))]
    if ranges:
        arrays = (ranges.low, ranges.high, ranges.reach, ranges.drift, ranges.smallest)
        agreements += [array.shape == ranges.columns.shape for array in arrays]
        agreements += [_are_positions(ranges.columns, width), 0 <= ranges.most_missing <= 1]
        file_width = len(schema.columns) if isinstance(schema, TableSchema) else width
        agreements += [_are_positions(ranges.usually_given, file_width), 0 <= ranges.most_outside <= 1]
        agreements += [0 <= ranges.fewest_non_zero <= width]
    if not all(agreements):
        raise ValueError("its arrays do not fit together")
    return model


def _are_positions(array: np.ndarray, width: int) -> bool:
    """Whether an array is a rising list of whole numbers from 0 to below `width`."""
    is_list = array.ndim == 1 and array.dtype.kind == "i"
    return is_list and bool((np.diff(array, prepend=-1) > 0).all() and (array < width).all())
