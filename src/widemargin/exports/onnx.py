"""A model as an ONNX graph of standard operators, in float64: preparation, machines, calls and probabilities.

ONNX's own SVM operators are float32, and know neither our preparation nor all of our kernels.
"""

import json
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from scipy import sparse

from widemargin.decision import DecisionFunction, KernelExpansion, LinearFunction
from widemargin.errors import InputError
from widemargin.exports import Export
from widemargin.files import atomic_path
from widemargin.modelling.model import Model
from widemargin.probability import LEAST_PAIRWISE, Sigmoids
from widemargin.readers.cells import positions
from widemargin.readers.correction import LEAST_DEPTH, Correction
from widemargin.readers.options import require_memory, some
from widemargin.readers.schema import MatrixSchema, TableSchema

OPSET, IR_VERSION = 19, 9  # the first in which strings can be compared
LARGEST_FILE = 2**31 - 2**24  # bytes: the limit of protocol buffers, less room for the nodes
DOUBLE, STRING = TensorProto.DOUBLE, TensorProto.STRING


class Graph:
    """Nodes, in order. A value is its name, and a number or an array given as an input becomes a constant."""

    def __init__(self) -> None:
        self.nodes, self.constants, self.inputs, self.outputs = (list[Any]() for _ in range(4))
        self.size = 0

    def __call__(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        result = f"{operator.lower()}_{len(self.nodes)}"
        results = [result, f"{result}_places"] if operator == "TopK" else [result]
        self.nodes.append(helper.make_node(operator, names, results, **attributes))
        return result

    def constant(self, value: Any) -> str:
        self.size += 8 * int(np.prod(np.shape(value)))
        if self.size > LARGEST_FILE:
            raise InputError(
                "The model's arrays are over the 2 GB that an ONNX file holds, since ONNX stores every zero. "
                "LIBSVM's text does not: give -o NAME.libsvm."
            )
        require_memory(4 * self.size, "The ONNX graph", "LIBSVM's text needs less: give -o NAME.libsvm.")
        array = value.toarray() if sparse.issparse(value) else np.asarray(value)
        array = array.astype({"f": np.float64, "i": np.int64, "U": object}.get(array.dtype.kind, array.dtype))
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def input(self, name: str, kind: int, width: int) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, kind, ["rows", width]))
        return name

    def output(self, name: str, value: str, kind: int = DOUBLE, *width: int) -> None:
        self.nodes.append(helper.make_node("Identity", [value], [name]))
        self.outputs.append(helper.make_tensor_value_info(name, kind, ["rows", *width]))


def export(model: Model, path: Path) -> Export:
    """Write the graph. Its metadata names the inputs' columns and the classes."""
    graph, schema = Graph(), model.schema
    X = _features(graph, model)
    X = _corrected(graph, schema.correction, X, model.feature_names) if schema.correction else X
    outputs = _machines(graph, model.estimator.function_, _scaled(graph, model, X))
    if model.task == "regress":
        centre, spread = model.target or (0.0, 1.0)
        graph.output("prediction", graph("Add", graph("Mul", graph("Squeeze", outputs, [1]), spread), centre))
    else:
        _add_calls(graph, model, outputs)

    if isinstance(schema, TableSchema):
        columns: dict[str, Any] = {"numbers": schema.numbers, "categories": schema.categories}
        names = schema.columns
    else:
        columns, names = {"first_index": schema.base}, []
    body = helper.make_graph(graph.nodes, "widemargin", graph.inputs, graph.outputs, graph.constants)
    proto = helper.make_model(
        body,
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="widemargin",
        producer_version=version("widemargin"),
    )
    about = {"task": model.task, "classes": model.classes_.tolist(), **columns}
    helper.set_model_props(proto, {key: json.dumps(value) for key, value in about.items()})
    with atomic_path(path) as scratch:
        scratch.write_bytes(proto.SerializeToString())
    return Export([path], names or model.feature_names, _usage(graph, model), [])


def _usage(graph: Graph, model: Model) -> str:
    schema = model.schema
    if isinstance(schema, TableSchema):
        parts = [f"numbers (float64: {some(schema.numbers)})"] * bool(schema.numbers)
        parts += [f"categories (strings: {some(schema.categories)})"] * bool(schema.categories)
    else:
        parts = [f"numbers (float64: the indices {schema.base} to {schema.base + schema.width - 1:,})"]
    return f"{' and '.join(parts)} in; {', '.join(each.name for each in graph.outputs)} out"


def _features(graph: Graph, model: Model) -> str:
    """The features before scaling, as the readers make them."""
    schema = model.schema
    if isinstance(schema, MatrixSchema):
        numbers, used = graph.input("numbers", DOUBLE, schema.width), schema.indices - schema.base
        parts = [numbers if len(used) == schema.width else graph("Gather", numbers, used, axis=1)]
        if schema.has_rest:
            squares = graph("Sub", *(graph("ReduceSumSquare", each, [1]) for each in (numbers, parts[0])))
            parts.append(graph("Sqrt", graph("Max", squares, 0.0)))
    else:
        parts = [graph.input("numbers", DOUBLE, len(schema.numbers))] if schema.numbers else []
        if values := list(schema.categories.values()):
            owners = np.repeat(np.arange(len(values)), list(map(len, values)))
            words = graph("Gather", graph.input("categories", STRING, len(values)), owners, axis=1)
            parts.append(graph("Cast", graph("Equal", words, np.concatenate(values)), to=DOUBLE))
    return graph("Concat", *parts, axis=1)


def _corrected(graph: Graph, correction: Correction, X: str, names: list[str]) -> str:
    """See `readers.correction`. A missing value stays missing."""
    values = graph("Where", graph("Less", X, 0.0), 0.0, X)
    if reference := correction.reference:
        counts = graph("Gather", X, positions(reference, names), axis=1)
        depths = _medians(graph, graph("Div", counts, np.array([*reference.values()], float)), len(reference))
        values = graph("Div", values, graph("Max", depths, LEAST_DEPTH))
    logs = graph("Div", graph("Log", graph("Add", values, float(correction.offset))), np.log(2))
    return graph("Where", correction.applies_to(names), logs, X)


def _medians(graph: Graph, X: str, width: int) -> str:
    """A column with the median of the values that each row has, or 0 if it lacks most of them."""
    is_gap = graph("IsNaN", X)
    ordered = graph("TopK", graph("Where", is_gap, np.inf, X), [width], largest=0)
    present = graph("ReduceSum", graph("Cast", graph("Not", is_gap), to=TensorProto.INT64), [1])
    middles = graph("GatherElements", ordered, graph("Div", graph("Sub", present, [1, 0]), 2), axis=1)
    is_too_few = graph("Less", graph("Mul", present, 2), width)
    return graph("Where", is_too_few, 0.0, graph("ReduceMean", middles, [1]))


def _scaled(graph: Graph, model: Model, X: str) -> str:
    if (scaler := model.scaler) is None:
        return X
    X = graph("Where", graph("IsNaN", X), scaler.fill_, X)
    if len(scaler.clipped_):
        limits = np.full((2, len(scaler.fill_)), [[-np.inf], [np.inf]])
        limits[:, scaler.clipped_] = scaler.limits_
        X = graph("Min", graph("Max", X, limits[0]), limits[1])
    return graph("Div", graph("Sub", X, scaler.offset_), scaler.scale_)


def _machines(graph: Graph, function: DecisionFunction, X: str) -> str:
    """Each machine's output: rows x machines."""
    if isinstance(function, LinearFunction):
        return graph("Add", graph("MatMul", X, function.coef.T), function.intercept)
    assert isinstance(function, KernelExpansion)
    kernel, vectors = function.kernel, function.support_vectors.astype(np.float64)
    if kernel.name in ("rbf", "potential"):
        if not sparse.issparse(vectors) and len(vectors):  # Far from the origin, distances would lose digits.
            centre = np.median(vectors, axis=0)
            X, vectors = graph("Sub", X, centre), vectors - centre
        norms = np.ravel((vectors.power(2) if sparse.issparse(vectors) else vectors**2).sum(axis=1))
        squares = graph("Add", graph("MatMul", X, -2 * vectors.T), norms)
        squares = graph("Max", graph("Add", squares, graph("ReduceSumSquare", X, [1])), 0.0)
        K = graph(
            "Exp",
            graph("Mul", squares if kernel.name == "rbf" else graph("Sqrt", squares), -float(kernel.gamma)),
        )
    else:
        K = graph("Add", graph("MatMul", X, kernel.gamma * vectors.T), float(kernel.coef0))
        match kernel.name:
            case "poly":
                K = graph("Pow", K, float(kernel.degree))
            case "sigmoid":
                K = graph("Tanh", K)
            case other:
                raise InputError(f"The ONNX export has no {other} kernel.")
    return graph("Add", graph("MatMul", K, function.coefficients.T), function.intercept)


def _add_calls(graph: Graph, model: Model, outputs: str) -> None:
    """The outputs `prediction`, `score` and `probability`, as `widemargin predict` has them."""
    count, labels = len(model.classes), model.classes_
    if count == 2:
        scores = graph("Squeeze", outputs, [1])
        codes = graph("Cast", graph("Greater", scores, 0.0), to=TensorProto.INT64)
    else:
        scores = ranks = outputs
        if model.estimator.function_.multiclass == "ovo":  # See `decision.class_scores`.
            earlier, later = (np.eye(count)[each] for each in np.triu_indices(count, 1))
            sides = graph.constant(later - earlier)

            def votes(comparison: str) -> str:
                wins = graph("Cast", graph(comparison, outputs, 0.0), to=DOUBLE)
                return graph("Add", graph("MatMul", wins, sides), earlier.sum(axis=0))

            confidence = graph("MatMul", outputs, sides)
            bound = graph("Mul", graph("Add", graph("Abs", confidence), 1.0), 3.0)
            scores = graph("Add", votes("Greater"), graph("Div", confidence, bound))
            ranks = votes("GreaterOrEqual") if model.has_libsvm_ties else scores
        codes = graph("ArgMax", ranks, axis=1, keepdims=0)
    prediction = graph("Gather", labels, codes)
    graph.output("prediction", prediction, graph.constants[-1].data_type)
    graph.output("score", scores, DOUBLE, *[count] * (count > 2))
    if model.sigmoids:
        graph.output("probability", _probabilities(graph, model.sigmoids, outputs, count), DOUBLE, count)


def _probabilities(graph: Graph, sigmoids: Sigmoids, outputs: str, count: int) -> str:
    """See `probability.Sigmoids`."""
    logits = graph("Add", graph("Mul", outputs, sigmoids.slope), sigmoids.offset)
    logits = graph("Mul", logits, [-1.0, 1.0]) if count == 2 else logits
    tail = graph("Log", graph("Add", graph("Exp", graph("Neg", graph("Abs", logits))), 1.0))
    logs = graph("Sub", graph("Min", logits, 0.0), tail)  # of the sigmoids, and they never overflow
    if count == 2 or sigmoids.multiclass == "ovr":
        return graph("Softmax", logs, axis=1)

    wins = graph("Min", graph("Max", graph("Exp", logs), LEAST_PAIRWISE), 1 - LEAST_PAIRWISE)
    (earlier, later), pairs, identity = np.triu_indices(count, 1), len(sigmoids.slope), np.eye(count)
    places = np.full((count, count), 2 * pairs)  # The diagonal takes the zero at the end.
    places[later, earlier], places[earlier, later] = np.arange(2 * pairs).reshape(2, -1)
    both = graph("Pad", graph("Concat", wins, graph("Sub", 1.0, wins), axis=1), [0, 0, 0, 1])
    r, transposed = (graph("Gather", both, each, axis=1) for each in (places, places.T))
    diagonal = graph("Mul", graph("ReduceSumSquare", r, [1]), identity)
    Q = graph("Add", graph("Sub", 1.0, graph("Mul", r, transposed)), diagonal)
    # ONNX cannot solve Q p = 1, so this is Gauss-Jordan elimination. A positive definite Q needs no pivots.
    system = graph("Pad", Q, [0, 0, 0, 0, 0, 1], 1.0)
    for j in range(count):
        row = graph("Gather", system, [j], axis=1)
        row = graph("Div", row, graph("Gather", row, [j], axis=2))
        column = graph("Sub", graph("Gather", system, [j], axis=2), identity[:, [j]])
        system = graph("Sub", system, graph("Mul", column, row))
    p = graph("Max", graph("Gather", system, count, axis=2), 0.0)
    return graph("Div", p, graph("ReduceSum", p, [1]))
