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
from widemargin.estimators.kernel import KernelSVM
from widemargin.estimators.linear import LinearSVM
from widemargin.files import atomic_path
from widemargin.kernels import Kernel
from widemargin.modelling.model import Model
from widemargin.modelling.scaling import Scaler
from widemargin.readers.options import require_memory
from widemargin.readers.schema import MatrixSchema, TableSchema
from widemargin.solvers.certificate import Certificate, Certificates

FORMAT, VERSION = "widemargin model", 1
KERNELS = ("poly", "rbf", "potential")
CERTIFIED = ("objective", "converged", "n_iter", "dual_objective", "violation", "rounding")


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
        "machines": _describe(model.estimator),
        "certificates": [{key: getattr(c, key) for key in CERTIFIED} for c in model.estimator.certificate_],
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


def _describe(estimator: Any) -> dict[str, Any]:
    machines = {"multiclass": estimator.multiclass, "intercept": estimator.intercept_}
    name = getattr(estimator, "kernel", "linear")
    if name == "linear":
        return machines | {"coef": estimator.coef_}
    if name not in KERNELS:
        raise ValueError("A model file cannot hold a precomputed kernel or a Python function.")
    gamma = estimator.kernel_.gamma if hasattr(estimator, "kernel_") else estimator.gamma_
    coefficients = getattr(estimator, "sparse_dual_coef_", None)
    return machines | {
        "kernel": {"name": name, "gamma": gamma, "degree": estimator.degree, "coef0": estimator.coef0},
        "precision": np.dtype(getattr(estimator, "precision_", "float64")).name,
        "support_vectors": estimator.support_vectors_,
        "dual_coef": sparse.csr_matrix(estimator.dual_coef_) if coefficients is None else coefficients,
    }


def _model(document: dict[str, Any]) -> Model:
    schema = TableSchema(**document["table"]) if "table" in document else MatrixSchema(**document["matrix"])
    classes, machines, scaling = document["classes"], document["machines"], document["scaler"]
    width = len(schema.indices if isinstance(schema, MatrixSchema) else schema.feature_names)
    count = (
        len(classes) * (len(classes) - 1) // 2
        if machines["multiclass"] == "ovo" or len(classes) == 2
        else len(classes)
    )
    shapes: list[tuple[Any, tuple[int, ...]]]
    shapes = [(machines["intercept"], (count,)), *((array, (width,)) for array in (scaling or {}).values())]

    # Any method's machines predict as one of these two estimators does.
    estimator: Any
    if "kernel" in machines:
        kernel = Kernel(**machines["kernel"])
        estimator = KernelSVM(
            kernel=kernel.name, degree=kernel.degree, gamma=kernel.gamma, coef0=kernel.coef0
        )
        estimator._validate_params()
        estimator.kernel_, estimator.precision_ = kernel, machines["precision"]
        estimator.support_vectors_ = vectors = machines["support_vectors"]
        estimator.sparse_dual_coef_ = sparse.csr_array(machines["dual_coef"])
        shapes += [(vectors, (vectors.shape[0], width)), (machines["dual_coef"], (count, vectors.shape[0]))]
    else:
        estimator = LinearSVM()
        estimator.coef_ = machines["coef"]
        shapes += [(machines["coef"], (count, width))]
    if any(array.shape != shape for array, shape in shapes):
        raise ValueError("its arrays do not fit together")
    estimator.multiclass, estimator.intercept_ = machines["multiclass"], machines["intercept"]
    estimator.classes_, estimator.n_features_in_ = np.asarray(classes), width
    estimator.certificate_ = Certificates(Certificate(**each) for each in document["certificates"])
    return Model(estimator, classes, schema, scaling and Scaler.of(**scaling), document["about"])
