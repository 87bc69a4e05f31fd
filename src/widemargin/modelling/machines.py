"""The fitted machines in a model file: from an estimator to plain values and arrays, and back."""

from dataclasses import asdict
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import is_classifier

import widemargin
from widemargin import svm
from widemargin.decision import DecisionFunction, KernelExpansion, LinearFunction
from widemargin.estimators.base import MarginEstimator
from widemargin.kernels import Kernel
from widemargin.solvers.certificate import Certificate

CERTIFIED = ("objective", "converged", "n_iter", "dual_objective", "violation", "rounding")
# Format 1 names no estimator, but its files from the command line name their method.
FORMAT_1_METHODS = {"kernel": "KernelSVM", "lp": "LPSVM", "lq": "LqSVM", "projected": "ProjectedSVM"}


def stored(estimator: MarginEstimator) -> dict[str, Any]:
    """Return the keys of a model file's document that hold the estimator."""
    attributes = [name for name in _stored_attributes(type(estimator)) if hasattr(estimator, name)]
    public = next(cls for cls in type(estimator).__mro__ if _public_class(cls.__name__) is cls)
    return {
        "machines": _stored_function(estimator.function_),
        "certificates": [{key: getattr(each, key) for key in CERTIFIED} for each in estimator.certificate_],
        "estimator": {
            "name": public.__name__,
            "parameters": _stored_parameters(estimator._fitted_params, public),
            "attributes": {name: _stored_attribute(getattr(estimator, name)) for name in attributes},
        },
    }


def restored(document: dict[str, Any], width: int) -> MarginEstimator:
    """Return the estimator that a document holds, for `width` features. It raises if the parts disagree."""
    classes, function = document["classes"], _function(document["machines"])
    pairs = max(len(classes) * (len(classes) - 1) // 2, 1)
    _check_shapes(function, pairs if function.multiclass == "ovo" or pairs == 1 else len(classes), width)
    if len(document["certificates"]) != len(function.intercept):
        raise ValueError("it has not one certificate for each machine")

    described = document.get("estimator") or _described_in_format_1(document, function)
    cls, parameters = _public_class(described["name"]), described["parameters"]
    if not issubclass(cls, MarginEstimator):
        raise ValueError("it names no estimator")
    if isinstance(parameters.get("class_weight"), list):
        parameters["class_weight"] = dict(parameters["class_weight"])
    estimator = cls(**parameters)
    for name in described["attributes"].keys() & _stored_attributes(cls):
        value = described["attributes"][name]
        setattr(estimator, name, np.asarray(value) if isinstance(value, list) else value)
    if isinstance(function, KernelExpansion):
        estimator.kernel_, estimator.precision_ = function.kernel, function.precision
        estimator.support_vectors_, estimator.sparse_dual_coef_ = (
            function.support_vectors,
            function.coefficients,
        )
    estimator.n_features_in_ = width
    if is_classifier(estimator):
        estimator.classes_ = np.asarray(classes)
    estimator._set_fitted(function, [Certificate(**each) for each in document["certificates"]], advice=None)
    return estimator


def _public_class(name: str) -> Any:
    return next((getattr(home, name) for home in (widemargin, svm) if name in home.__all__), object)


def _stored_function(function: DecisionFunction) -> dict[str, Any]:
    machines = {"multiclass": function.multiclass, "intercept": function.intercept}
    if isinstance(function, LinearFunction):
        return machines | {"coef": function.coef}
    assert isinstance(function, KernelExpansion)
    if callable(function.kernel.name) or function.kernel.name == "precomputed":
        raise ValueError("A model file cannot hold a precomputed kernel or a Python function.")
    return machines | {
        "kernel": asdict(function.kernel),
        "precision": function.precision,
        "support_vectors": function.support_vectors,
        "dual_coef": function.coefficients,
    }


def _function(machines: dict[str, Any]) -> DecisionFunction:
    shared = {"intercept": machines["intercept"], "multiclass": machines["multiclass"]}
    if machines["multiclass"] not in ("ovo", "ovr"):
        raise ValueError("its way to combine machines is unknown")
    if "kernel" not in machines:
        return LinearFunction(coef=machines["coef"], **shared)
    kernel = Kernel(**machines["kernel"])
    is_sound = 0 <= kernel.gamma < np.inf and kernel.degree in range(1001) and np.isfinite(kernel.coef0)
    if not is_sound or kernel.name == "precomputed" or machines["precision"] not in ("float32", "float64"):
        raise ValueError("its kernel is not valid")
    return KernelExpansion(
        kernel=kernel,
        support_vectors=machines["support_vectors"],
        coefficients=sparse.csr_array(machines["dual_coef"]),
        precision=machines["precision"],
        **shared,
    )


def _check_shapes(function: DecisionFunction, count: int, width: int) -> None:
    shapes: list[tuple[Any, tuple[int, ...]]] = [(function.intercept, (count,))]
    if isinstance(function, KernelExpansion):
        n_vectors = function.support_vectors.shape[0]
        shapes += [
            (function.support_vectors, (n_vectors, width)),
            (function.coefficients, (count, n_vectors)),
        ]
    elif isinstance(function, LinearFunction):
        shapes += [(function.coef, (count, width))]
    if any(array.shape != shape for array, shape in shapes):
        raise ValueError("its arrays do not fit together")


def _described_in_format_1(document: dict[str, Any], function: DecisionFunction) -> dict[str, Any]:
    parameters: dict[str, Any] = {"kernel": "linear", "multiclass": function.multiclass}
    if isinstance(function, KernelExpansion):
        parameters |= asdict(function.kernel) | {"kernel": function.kernel.name}
    is_plain = isinstance(function, LinearFunction) and function.multiclass == "ovr"
    name = FORMAT_1_METHODS.get(document["about"].get("method"), "LinearSVM" if is_plain else "KernelSVM")
    known = getattr(widemargin, name)().get_params()
    return {
        "name": name,
        "parameters": {key: parameters[key] for key in parameters.keys() & known},
        "attributes": {},
    }


def _stored_attributes(cls: type) -> list[str]:
    return [name for each in cls.__mro__ for name in vars(each).get("_stored_attributes", ())]


def _stored_attribute(value: Any) -> Any:
    """A model file's arrays hold only finite numbers, so any other array becomes a list."""
    is_other = isinstance(value, np.ndarray) and (value.dtype == bool or not np.isfinite(value).all())
    return value.tolist() if is_other else value


def _stored_parameters(parameters: dict[str, Any], cls: type) -> dict[str, Any]:
    """Keep the parameters that are plain values. A splitter, a scorer or a random generator is left out."""
    kept: dict[str, Any] = {}
    for name in cls().get_params().keys() & parameters.keys():
        value = parameters[name]
        if value is None or isinstance(value, str | Real | np.bool_):
            kept[name] = value
        elif isinstance(value, dict):
            kept[name] = list(value.items())
        elif name != "cv" and isinstance(value, list | tuple | np.ndarray):
            kept[name] = np.ravel(value).tolist()
    return dict(sorted(kept.items()))
