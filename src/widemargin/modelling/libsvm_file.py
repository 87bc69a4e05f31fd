"""The models that LIBSVM's `svm-train` writes, and the range files of its `svm-scale`.

A model has a header of `key values` lines, the line `SV`, and a line for each support vector: k - 1
coefficients and then index:value pairs. The vectors come class by class. The machine of the classes i < j
takes coefficient j - 1 of the vectors of i and coefficient i of those of j, subtracts rho, and is positive
for i. Our machines are positive for j, so every sign turns round.
"""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from widemargin.arrays import Floats, Indices
from widemargin.decision import DecisionFunction, KernelExpansion, LinearFunction
from widemargin.errors import InputError
from widemargin.kernels import Kernel
from widemargin.modelling.model import ForeignMachines, Model
from widemargin.modelling.scaling import Scaler
from widemargin.probability import Sigmoids
from widemargin.readers.formats import text
from widemargin.readers.options import LARGEST, Task, quoted, require_memory
from widemargin.readers.roles import MOST_CLASSES
from widemargin.readers.schema import MatrixSchema

TASKS: dict[str, Task] = {
    "c_svc": "classify",
    "nu_svc": "classify",
    "epsilon_svr": "regress",
    "nu_svr": "regress",
    "one_class": "novelty",
}
KERNEL_NAMES = {"linear": "linear", "polynomial": "poly", "rbf": "rbf", "sigmoid": "sigmoid"}
KERNEL_KEYS = {"poly": ("degree", "gamma", "coef0"), "rbf": ("gamma",), "sigmoid": ("gamma", "coef0")}
KEYS = {
    "svm_type",
    "kernel_type",
    "degree",
    "gamma",
    "coef0",
    "nr_class",
    "total_sv",
    "rho",
    "label",
    "nr_sv",
}
KEYS |= {"probA", "probB", "prob_density_marks"}
Line = tuple[int, list[bytes]]  # its number, and its words


def is_libsvm_model(path: Path) -> bool:
    """Whether a file starts as the models of LIBSVM, or of LIBLINEAR, do."""
    with path.open("rb") as file:
        return file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"svm_type", b"solver_type"))


def range_path(model: Path) -> Path:
    """Where `widemargin export` puts the scaling that a model's text cannot hold."""
    return model.with_name(f"{model.name}.range")


def read_model(path: Path, ranges: Path | None = None) -> Model:
    """The model that predicts as `svm-predict` does, after `svm-scale -r ranges` if that is given."""
    lines = _lines(path, must_end=True)
    header = _Header.read(path, lines)
    task, kernel = TASKS[header.word("svm_type", list(TASKS))], header.kernel()
    n_classes = header.count("nr_class", 2, MOST_CLASSES if task == "classify" else 2)
    n_machines, total = n_classes * (n_classes - 1) // 2, header.count("total_sv", 0, 2**31)
    rho = header.numbers("rho", n_machines)
    weights, vectors = _support_vectors(path, list(lines), total, n_classes - 1)

    classes: list = [-1, 1] if task == "novelty" else []
    coefficients, intercept, sigmoids = sparse.csr_array(weights.T), -rho, None
    if task == "classify":
        classes, sizes = header.whole("label", n_classes).tolist(), header.whole("nr_sv", n_classes)
        if len(set(classes)) < n_classes or sizes.min() < 0 or sizes.sum() != total:
            raise InputError(f"{path}: the labels must differ, and nr_sv must add up to total_sv.")
        # Two classes are put in order, as in all our models. With more, the file's order breaks ties.
        sign = -1 if n_classes == 2 and classes[0] > classes[1] else 1
        classes, coefficients, intercept = classes[::sign], -sign * _by_machine(weights, sizes), sign * rho
        if "probA" in header.lines:
            slope, offset = -header.numbers("probA", n_machines), header.numbers("probB", n_machines)
            sigmoids = Sigmoids(slope=slope, offset=sign * offset, multiclass="ovo")

    scaling = None if ranges is None else _Scaling.read(ranges)
    indices = np.union1d(vectors.indices, scaling.indices if scaling else []).astype(np.int64)
    indices = indices if len(indices) else np.ones(1, np.int64)
    # The last column is for all the indices that the model lacks. See `MatrixSchema.has_rest`.
    shape, base = (total, len(indices) + 1), int(indices[0] > 0)
    vectors = sparse.csr_matrix(
        (vectors.data, np.searchsorted(indices, vectors.indices), vectors.indptr), shape
    )
    schema = MatrixSchema(indices, base, int(indices[-1]) + 1 - base, has_rest=True)
    function: DecisionFunction = KernelExpansion(
        kernel=kernel,
        support_vectors=vectors,
        coefficients=coefficients,
        intercept=intercept,
        multiclass="ovo",
    )
    if kernel.name == "linear":
        require_memory(8 * n_machines * shape[1], f"{path}", "Is it a model?")
        function = LinearFunction(
            coef=(coefficients @ vectors).toarray(), intercept=intercept, multiclass="ovo"
        )
    model = Model(ForeignMachines(function, task), classes, schema, sigmoids=sigmoids)
    if scaling is None:
        return model
    about = {"range": str(ranges)}
    return replace(model, scaler=scaling.scaler(indices), target=scaling.target, about=about)


def _lines(path: Path, must_end: bool = False) -> Iterator[Line]:
    last = b""
    for number, line in enumerate(text.lines(path, "utf-8"), 1):
        last = line or last
        if words := line.split():
            yield number, words
    if must_end and not last[-1:].isspace():  # Nothing else shows that the last vector is whole.
        raise InputError(f"{path} stops in the middle of a line. If it is whole, end it with a line break.")


def _numbers(path: Path, line: Line, count: int) -> Floats:
    number, words = line
    try:
        values = np.array(words, np.float64)
    except ValueError:
        values = np.array([np.nan])
    if len(values) != count or not (np.abs(values) <= LARGEST).all():
        shown = quoted(b" ".join(words).decode(errors="replace"))
        raise InputError(
            f"{path}, line {number}: {shown} should be {count:,} finite number{'s' * (count > 1)}."
        )
    return values


@dataclass(frozen=True)
class _Header:
    path: Path
    lines: dict[str, Line]

    @classmethod
    def read(cls, path: Path, lines: Iterator[Line]) -> "_Header":
        found: dict[str, Line] = {}
        for number, (first, *rest) in lines:
            key = first.decode(errors="replace")
            if key == "SV" and not rest:
                return cls(path, found)
            if key == "solver_type":
                raise InputError(
                    f"{path} is a model of LIBLINEAR. Only those of LIBSVM's svm-train are read."
                )
            if key not in KEYS or key in found:
                raise InputError(f"{path}, line {number}: a LIBSVM model has no {quoted(key)} here.")
            found[key] = number, rest
        raise InputError(f"{path} is cut short: it ends before the line SV.")

    def line(self, key: str) -> Line:
        if key not in self.lines:
            raise InputError(f"{self.path} lacks the line {key}.")
        return self.lines[key]

    def word(self, key: str, known: list[str]) -> str:
        number, words = self.line(key)
        if (word := b" ".join(words).decode(errors="replace")) not in known:
            raise InputError(
                f"{self.path}, line {number}: {key} is {quoted(word)}, not one of {', '.join(known)}."
            )
        return word

    def numbers(self, key: str, count: int) -> Floats:
        return _numbers(self.path, self.line(key), count)

    def whole(self, key: str, count: int) -> Indices:
        values = self.numbers(key, count)
        if (values % 1).any() or np.abs(values).max() > 2**31:
            raise InputError(f"{self.path}, line {self.line(key)[0]}: {key} takes whole numbers, up to 2^31.")
        return values.astype(np.intp)

    def count(self, key: str, least: int, most: int) -> int:
        if not least <= (value := int(self.whole(key, 1)[0])) <= most:
            place = f"{self.path}, line {self.line(key)[0]}"
            raise InputError(f"{place}: {key} is {value:,}, and must be from {least} to {most:,}.")
        return value

    def kernel(self) -> Kernel:
        name = KERNEL_NAMES[self.word("kernel_type", list(KERNEL_NAMES))]
        values = {key: float(self.numbers(key, 1)[0]) for key in KERNEL_KEYS.get(name, ())}
        if values.get("gamma", 0) < 0:
            raise InputError(f"{self.path}, line {self.line('gamma')[0]}: gamma is negative.")
        degree = self.count("degree", 0, 1000) if name == "poly" else 3
        return Kernel(name, values.get("gamma", 1.0), degree, values.get("coef0", 0.0))


def _support_vectors(
    path: Path, lines: list[Line], total: int, count: int
) -> tuple[Floats, sparse.csr_matrix]:
    """The `count` coefficients of each vector, and the vectors, whose columns are their indices."""
    if len(lines) != total:
        raise InputError(f"{path} has {len(lines):,} support vectors, and its total_sv is {total:,}.")
    weights = np.array([_numbers(path, (number, words[:count]), count) for number, words in lines])
    rows = [b" ".join([b"0", *words[count:]]) for _, words in lines]
    if (vectors := _parsed(rows)) is None:
        number = next(number for (number, _), row in zip(lines, rows, strict=True) if _parsed([row]) is None)
        raise InputError(
            f"{path}, line {number}: after the coefficients come index:value pairs, with rising indices and "
            "finite values."
        )
    return weights.reshape(total, count), vectors


def _parsed(rows: list[bytes]) -> sparse.csr_matrix | None:
    try:
        X, _ = load_svmlight_file(io.BytesIO(b"\n".join(rows)), zero_based=True)
    except (ValueError, OverflowError):
        return None
    return X if (np.abs(X.data) <= LARGEST).all() else None


def _by_machine(weights: Floats, sizes: Indices) -> sparse.csr_array:
    """The coefficients with a row for each pair of classes, in LIBSVM's signs."""
    vectors, places = np.nonzero(weights)
    own = np.repeat(np.arange(len(sizes)), sizes)[vectors]
    other, pairs = places + (places >= own), np.zeros((len(sizes),) * 2, np.intp)
    pairs[np.triu_indices(len(sizes), 1)] = machines = np.arange(len(sizes) * (len(sizes) - 1) // 2)
    entries = (pairs + pairs.T)[own, other], vectors
    return sparse.csr_array((weights[vectors, places], entries), (len(machines), len(weights)))


@dataclass(frozen=True)
class _Scaling:
    """A range file. It takes each of the `indices` to (x - offset) / scale, and drops all others."""

    indices: Indices
    offset: Floats
    scale: Floats
    target: tuple[float, float] | None

    @classmethod
    def read(cls, path: Path) -> "_Scaling":
        lines, target = list(_lines(path)), None
        if len(lines) > 2 and lines[0][1] == [b"y"]:
            offset, scale = _affine(path, lines[1], *_numbers(path, lines[2], 2))
            lines, target = lines[3:], (float(offset), float(scale))
        if len(lines) < 2 or lines[0][1] != [b"x"]:
            raise InputError(f"{path} is no range file of svm-scale, which starts with the line x or y.")
        indices, least, greatest = np.reshape([_numbers(path, line, 3) for line in lines[2:]], (-1, 3)).T
        if (is_odd := (indices % 1 != 0) | (np.diff(indices, prepend=-1) <= 0) | (indices >= 2**31)).any():
            raise InputError(
                f"{path}, line {lines[2 + is_odd.argmax()][0]}: the indices must be whole, and rise."
            )
        varies = least != greatest
        return cls(
            indices[varies].astype(np.intp), *_affine(path, lines[1], least[varies], greatest[varies]), target
        )

    def scaler(self, indices: Indices) -> Scaler:
        offset, scale = np.zeros(len(indices) + 1), np.full(len(indices) + 1, np.inf)
        places = np.searchsorted(indices, self.indices)
        offset[places], scale[places] = self.offset, self.scale
        return Scaler.of(offset, offset, scale)


def _affine(path: Path, limits: Line, least: Floats, greatest: Floats) -> tuple[Floats, Floats]:
    """The offset and the scale that take `least` and `greatest` to a line's two limits."""
    lower, upper = _numbers(path, limits, 2)
    if lower >= upper:
        raise InputError(f"{path}, line {limits[0]}: the lower limit must be below the upper one.")
    scale = (greatest - least) / (upper - lower)
    return least - lower * scale, scale
