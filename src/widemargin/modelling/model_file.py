"""Model files: a zip of one JSON document and plain arrays. Loading one runs no code from it.

A file holds the decision function, not an estimator's attributes, so it outlives changes to the estimators.
docs/files.md describes version 1.
"""

import json
import os
import zipfile
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import sparse

from widemargin.errors import InputError
from widemargin.estimators.base import MarginClassifier
from widemargin.files import atomic_path
from widemargin.modelling import machines
from widemargin.modelling.model import Model
from widemargin.modelling.scaling import Scaler
from widemargin.readers.options import require_memory
from widemargin.readers.schema import MatrixSchema, TableSchema

FORMAT, VERSION = "widemargin model", 1


def save_model(model: Model | MarginClassifier, path: str | os.PathLike[str]) -> None:
    """Write a `Model`, or any of this package's fitted estimators, atomically."""
    model = model if isinstance(model, Model) else Model.of(model)
    scaler = model.scaler
    document = {
        "format": FORMAT,
        "version": VERSION,
        "about": model.about,
        "classes": model.classes,
        "table" if isinstance(model.schema, TableSchema) else "matrix": asdict(model.schema),
        "scaler": scaler and {"fill": scaler.fill_, "offset": scaler.offset_, "scale": scaler.scale_},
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


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model file. Raises `InputError` if it is damaged, or from a later release."""
    with open(path, "rb") as stream:  # noqa: PTH123
        try:
            with zipfile.ZipFile(stream) as archive:
                require_memory(sum(each.file_size for each in archive.filelist), f"{path}", "Is it a model?")
                return _model(_document(archive, path))
        except (InputError, MemoryError):
            raise
        except Exception as error:  # damage can break any step, in any way
            reason = f"{type(error).__name__}: {error}"
            raise InputError(f"{path} is damaged, or is not a widemargin model ({reason}).") from None


def _document(archive: zipfile.ZipFile, path: object) -> dict[str, Any]:
    def fetch(node: dict[str, Any]) -> Any:
        if isinstance(node.get("$array"), str):
            with archive.open(node["$array"]) as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1) or not np.isfinite(array).all():  # reading to the end checks the CRC
                    raise ValueError(f"{node['$array']} is corrupt")
            return array
        if node.keys() == {"$csr", "shape"}:
            matrix = sparse.csr_matrix(tuple(node["$csr"]), shape=tuple(node["shape"]))
            matrix.check_format(full_check=True)
            return matrix
        return node

    text = archive.read("model.json")
    head = json.loads(text)
    if head["format"] != FORMAT:
        raise ValueError("its format is unknown")
    if head["version"] > VERSION:
        raise InputError(
            f"{path} has format version {head['version']}, and this release reads up to {VERSION}. "
            "Upgrade widemargin."
        )
    return json.loads(text, object_hook=fetch)


def _model(document: dict[str, Any]) -> Model:
    schema = TableSchema(**document["table"]) if "table" in document else MatrixSchema(**document["matrix"])
    scaling = document["scaler"]
    width = len(schema.indices if isinstance(schema, MatrixSchema) else schema.feature_names)
    if any(array.shape != (width,) for array in (scaling or {}).values()):
        raise ValueError("its arrays do not fit together")
    estimator = machines.restored(document, width)
    return Model(estimator, document["classes"], schema, scaling and Scaler.of(**scaling), document["about"])
