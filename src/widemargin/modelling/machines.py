"""The fitted machines in a model file: from an estimator to plain arrays, and back."""

from typing import Any

import numpy as np
from scipy import sparse

from widemargin.estimators.kernel import KernelSVM
from widemargin.estimators.linear import LinearSVM
from widemargin.kernels import Kernel
from widemargin.solvers.certificate import Certificate, Certificates

KERNELS = ("poly", "rbf", "potential")
CERTIFIED = ("objective", "converged", "n_iter", "dual_objective", "violation", "rounding")


def stored(estimator: Any) -> dict[str, Any]:
    """The keys of a model file's document that hold the estimator."""
    certificates = [{key: getattr(each, key) for key in CERTIFIED} for each in estimator.certificate_]
    return {"machines": _describe(estimator), "certificates": certificates}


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


def restored(document: dict[str, Any], width: int) -> Any:
    """The estimator that a document holds, for `width` features. Parts that disagree raise ValueError."""
    classes, machines = document["classes"], document["machines"]
    count = (
        len(classes) * (len(classes) - 1) // 2
        if machines["multiclass"] == "ovo" or len(classes) == 2
        else len(classes)
    )
    shapes: list[tuple[Any, tuple[int, ...]]] = [(machines["intercept"], (count,))]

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
    return estimator
