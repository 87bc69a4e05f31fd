"""A model as the text that `svm-predict` reads. `modelling/libsvm_file.py` describes the format.

The text has no place for scaling. Where the kernel allows, the scaling is folded into the support vectors.
Otherwise it goes into a range file for `svm-scale`, as is usual with LIBSVM.
"""

import io
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.decision import KernelExpansion, LinearFunction
from widemargin.errors import InputError
from widemargin.exports import Export
from widemargin.files import atomic_path, write_text
from widemargin.kernels import Kernel
from widemargin.modelling.libsvm_file import KERNEL_KEYS, KERNEL_NAMES, range_path
from widemargin.modelling.model import Model
from widemargin.readers.cells import typed_labels
from widemargin.readers.options import quoted, some
from widemargin.readers.schema import MatrixSchema, TableSchema

SVM_TYPES = {"classify": "c_svc", "regress": "epsilon_svr", "novelty": "one_class"}
KERNEL_TYPES = {ours: theirs for theirs, ours in KERNEL_NAMES.items()}
FARTHEST_UNCENTRED = 10  # scales from zero. svm-scale prints six digits, which a far column would use up.
ONNX_CAN = "An ONNX export can: give -o NAME.onnx."


@dataclass(frozen=True)
class _Machines:
    """f(x) = sum_j coefficients[:, j] K(vectors[j], (x - offset) / scale) + intercept.

    An infinite scale leaves a feature out.
    """

    kernel: Kernel
    vectors: Matrix
    coefficients: sparse.csr_array
    intercept: Floats
    offset: Floats
    scale: Floats

    @property
    def needs_scaling(self) -> bool:
        return bool(self.offset.any() or (self.scale != 1).any())


def export(model: Model, path: Path, unclipped: bool = False) -> Export:
    """Write the model's text, and beside it a range file if it needs one."""
    notes = _differences(model, unclipped)
    schema, count = model.schema, len(model.feature_names)
    indices = schema.indices if isinstance(schema, MatrixSchema) else np.arange(1, count + 1)
    left_out = schema.left_out if isinstance(schema, MatrixSchema) else []
    machines = _folded(_machines(model), indices, may_ignore=bool(left_out))
    labels = _labels(model, notes)
    needs_ranges = machines.needs_scaling or (machines.kernel.name == "rbf" and bool(left_out))
    if machines.kernel.name == "rbf" and not needs_ranges and indices[-1] - indices[0] >= count:
        notes.append("LIBSVM counts an index that training never had in a row's distances, and we ignore it.")

    ranges, name = range_path(path), shlex.quote(str(path))
    with atomic_path(path) as scratch:
        with scratch.open("wb") as file:
            file.writelines(_lines(model, machines, indices, labels))
        if needs_ranges:
            write_text(ranges, _range_text(machines, indices, left_out))
        elif ranges.is_file():  # It was an earlier export's, and `predict` would scale by it.
            ranges.unlink()
            notes.append(f"Removed {ranges}, which this model must not be used with.")
    if not needs_ranges:
        return Export([path], model.feature_names, f"svm-predict ROWS {name} predictions", notes)
    notes.append(
        f"LIBSVM's text cannot hold this scaling, so rows must first pass through svm-scale -r {ranges}."
    )
    usage = f"svm-scale -r {shlex.quote(str(ranges))} ROWS > scaled && svm-predict scaled {name} predictions"
    return Export([path, ranges], model.feature_names, usage, notes)


def _differences(model: Model, unclipped: bool) -> list[str]:
    """Refuse what LIBSVM cannot do, and describe what it does otherwise."""
    function, scaler, notes = model.estimator.function_, model.scaler, []
    if model.is_foreign:
        raise InputError("The model is LIBSVM's text already.")
    if model.schema.correction:
        raise InputError(f"The model takes logarithms of raw values, and LIBSVM cannot. {ONNX_CAN}")
    if isinstance(function, KernelExpansion) and function.kernel.name not in KERNEL_TYPES:
        raise InputError(f"LIBSVM has no {function.kernel.name} kernel. {ONNX_CAN}")
    if scaler and (is_range := scaler.limits_[0] < scaler.limits_[1]).any():
        names = some(model.feature_names[j] for j in scaler.clipped_[is_range])
        if not unclipped:
            raise InputError(
                f"The model clips far values of {names}, and LIBSVM cannot. {ONNX_CAN} Or give "
                "--unclipped, and rows with such values get other predictions than ours."
            )
        notes.append(f"Rows with far values of {names} are not clipped, and get other predictions than ours.")
    if len(model.classes) > 2 and function.multiclass == "ovo" and not model.has_libsvm_ties:
        notes.append("Where classes tie in votes, LIBSVM calls the first of them, and we call the surest.")
    if model.sigmoids and _has_pairs(model):
        notes.append("svm-predict -b 1 gives the probabilities, and then calls the most probable class.")
    elif model.sigmoids:
        notes.append(f"LIBSVM cannot hold the probabilities of each class against the rest. {ONNX_CAN}")
    if isinstance(model.schema, TableSchema):
        first = ", ".join(f"{index}:{quoted(name)}" for index, name in enumerate(model.feature_names[:12], 1))
        more = " and so on; --json lists them all" * (len(model.feature_names) > 12)
        notes.append(f"The indices are {first}{more}. A value that is left out is 0, and not missing.")
    return notes


def _has_pairs(model: Model) -> bool:
    return len(model.classes) <= 2 or model.estimator.function_.multiclass == "ovo"


def _labels(model: Model, notes: list[str]) -> list[int]:
    """LIBSVM's labels are whole numbers of 32 bits."""
    if model.task == "novelty":
        notes.append("svm-predict gives -1 for a novel row, and 1 for a usual one.")
    if model.task != "classify":
        return []
    values = typed_labels(model.classes)
    if values.dtype.kind in "iuf" and not (values % 1).any() and np.abs(values).max() < 2**31:
        return values.astype(int).tolist()
    named = ", ".join(f"{code} for {quoted(str(name))}" for code, name in enumerate(model.classes))
    notes.append(f"LIBSVM's labels are whole numbers: {named}.")
    return list(range(len(values)))


def _machines(model: Model) -> _Machines:
    """The model with a machine for each pair of classes, or one that gives the target in its own units."""
    function, scaler, count = model.estimator.function_, model.scaler, len(model.feature_names)
    offset, scale = (scaler.offset_, scaler.scale_.copy()) if scaler else (np.zeros(count), np.ones(count))
    if scaler:  # A column that was constant in training is held at its centre.
        scale[scaler.clipped_[scaler.limits_[0] == scaler.limits_[1]]] = np.inf
    if isinstance(function, LinearFunction):  # Each w is a support vector.
        kernel, vectors, weights = Kernel("linear"), function.coef, sparse.eye_array(len(function.coef))
    else:
        kernel, vectors, weights = function.kernel, function.support_vectors, function.coefficients
    centre, spread = model.target or (0.0, 1.0)
    mixing = spread * sparse.eye_array(len(function.intercept), format="csr")
    if not _has_pairs(model):  # The class of the highest score is the one that wins all its pairs.
        earlier, later = np.triu_indices(len(model.classes), 1)
        mixing = mixing[later] - mixing[earlier]
    intercept = mixing @ function.intercept + centre
    vectors = vectors.astype(np.float64)
    return _Machines(kernel, vectors, sparse.csr_array(mixing @ weights), intercept, offset, scale)


def _folded(machines: _Machines, indices: Indices, may_ignore: bool) -> _Machines:
    """The same machines, with as much of the scaling as can be in their vectors, kernel and intercept."""
    kernel, vectors, offset, scale = machines.kernel, machines.vectors, machines.offset, machines.scale
    raw = replace(machines, offset=np.zeros_like(offset), scale=np.ones_like(scale))
    if kernel.name != "rbf":
        vectors, is_centred = vectors @ sparse.diags_array(1 / scale), offset / scale != 0
        if kernel.name == "linear" or not is_centred.any():
            return replace(
                raw, vectors=vectors, intercept=raw.intercept - raw.coefficients @ (vectors @ offset)
            )
        if indices[0] == 0 and is_centred[0]:
            raise InputError(f"The model centres the index 0, and svm-scale cannot. {ONNX_CAN}")
        return machines
    # Distances do not change when rows and vectors move together, and rows that are not centred stay sparse.
    is_common = np.ptp(1 / scale) == 0 and np.isfinite(scale[0]) and not may_ignore
    is_moved = is_common | (np.abs(offset) <= FARTHEST_UNCENTRED * scale) | (indices == 0)
    if (shift := np.where(is_moved, offset / scale, 0.0)).any():
        vectors = (vectors.toarray() if sparse.issparse(vectors) else vectors) + shift
        vectors[np.abs(vectors) < 1e-6 * np.minimum(np.abs(shift), 1)] = 0  # These were zeros before scaling.
    if is_common:
        return replace(
            raw, vectors=vectors * scale[0], kernel=replace(kernel, gamma=kernel.gamma / scale[0] ** 2)
        )
    return replace(machines, vectors=vectors, offset=np.where(is_moved, 0.0, offset))


def _lines(model: Model, machines: _Machines, indices: Indices, labels: list[int]) -> Iterator[bytes]:
    kernel = machines.kernel
    header: dict[str, Iterable[Any]] = {
        "svm_type": [SVM_TYPES[model.task]],
        "kernel_type": [KERNEL_TYPES[str(kernel.name)]],
        **{key: [getattr(kernel, key)] for key in KERNEL_KEYS.get(str(kernel.name), ())},
        "nr_class": [max(len(labels), 2)],
    }
    if labels:
        rows, weights, sizes = _by_class(-machines.coefficients, len(labels))
        header |= {"total_sv": [len(rows)], "rho": machines.intercept, "label": labels}
        if model.sigmoids and _has_pairs(model):
            header |= {"probA": -model.sigmoids.slope, "probB": model.sigmoids.offset}
        header["nr_sv"] = sizes
    else:
        rows, weights = machines.coefficients.indices, machines.coefficients.data[:, None]
        header |= {"total_sv": [len(rows)], "rho": -machines.intercept}
    header["SV"] = []
    for key, values in header.items():
        yield " ".join([key, *map(str, values)]).encode() + b"\n"
    if len(rows):
        vectors, pairs = sparse.csr_matrix(machines.vectors)[rows].sorted_indices(), io.BytesIO()
        parts = vectors.data, indices[vectors.indices].astype(np.int32), vectors.indptr
        dump_svmlight_file(
            sparse.csr_matrix(parts, (len(rows), indices[-1] + 1)), np.zeros(len(rows), int), pairs
        )
        for own, line in zip(weights.tolist(), pairs.getvalue().splitlines(), strict=True):
            yield " ".join(f"{weight:.17g}" for weight in own).encode() + line[1:].rstrip() + b" \n"


def _by_class(coefficients: sparse.csr_array, n_classes: int) -> tuple[Indices, Floats, Indices]:
    """LIBSVM's layout: which vector each line has, its coefficients, and each class's number of lines.

    A term is listed under the class that it speaks for, which for an SVM is the vector's own class.
    """
    terms, count = coefficients.tocoo(), max(coefficients.shape[1], 1)
    earlier, later = (each[terms.row] for each in np.triu_indices(n_classes, 1))
    own, other = np.where(terms.data > 0, [earlier, later], [later, earlier])
    keys, lines = np.unique(own * count + terms.col, return_inverse=True)
    weights = np.zeros((len(keys), n_classes - 1))
    weights[lines, other - (other > own)] = terms.data
    return keys % count, weights, np.bincount(keys // count, minlength=n_classes)


def _range_text(machines: _Machines, indices: Indices, left_out: list[int]) -> str:
    """svm-scale takes each feature's two values to 0 and 1, and drops a feature if they are equal."""
    tops = machines.offset + np.where(np.isfinite(machines.scale), machines.scale, 0)
    ends = dict.fromkeys(left_out, (0.0, 0.0))
    ends |= zip(indices.tolist(), zip(machines.offset.tolist(), tops.tolist(), strict=True), strict=True)
    return "x\n0 1\n" + "".join(f"{index} {low!r} {high!r}\n" for index, (low, high) in sorted(ends.items()))
