"""The two machines that the paper compares, and what is measured of one fit."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from widemargin import LPSVM, KernelSVM
from widemargin.estimators.lp import ZeroSolutionError
from widemargin.kernels import Kernel
from widemargin.kernels.geometry import enclosing_ball, largest_norm, weight_norm
from widemargin.programs import highs
from widemargin.programs.dual_qp import dual_qp
from widemargin.reporting.records import Record, certify

Samples = tuple[np.ndarray, np.ndarray]

METHODS = "LP", "QP"
LINEAR = Kernel("linear")
TABLED = "error", "train_errors", "build", "solve", "capacity_ball", "capacity_origin"
NOT_AVERAGED = "zero", "active_set", "active_set_tried"


def rbf(p: float) -> Kernel:
    """exp(-|u - v|^2 / (2 p^2)), as the paper writes it."""
    return Kernel("rbf", gamma=1 / (2 * p**2))


@dataclass(frozen=True)
class Task:
    """Training and test samples, and the kernel that they are seen through."""

    train: Samples
    test: Samples
    kernel: Kernel

    def radii(self) -> dict[str, float]:
        K = self.kernel.matrix(self.train[0])
        return {"ball": enclosing_ball(K)[0], "origin": largest_norm(K)}


@dataclass(frozen=True)
class Fit:
    """``model`` is None if the LP's optimum was the zero solution."""

    model: Any
    row: dict[str, float]


def fit(method: str, task: Task, C: float | None, solver: str, radii: dict[str, float] | None = None) -> Fit:
    """Train and test one machine. With ``radii``, also measure its margin and R^2/m^2."""
    _warm_up(method, task.kernel.name, solver)
    model = _machine(method, task.kernel, C, solver)
    started = time.perf_counter()
    try:
        model.fit(*task.train)
    except ZeroSolutionError:
        return Fit(None, {"zero": 1} | dict.fromkeys(TABLED, np.nan))
    row = {"zero": 0, "seconds": time.perf_counter() - started, **model.certificate_[0].seconds}
    train_errors, errors = (np.count_nonzero(model.predict(X) != y) for X, y in (task.train, task.test))
    row |= {"train_errors": train_errors, "errors": errors, "error": 100 * errors / len(task.test[1])}
    if radii:
        if task.kernel == LINEAR:
            norm = float(np.linalg.norm(model.coef_))
        else:
            norm = weight_norm(task.kernel.matrix(task.train[0], rows=model.support_), model.dual_coef_[0])
        r = model.margin_[0] if method == "LP" else 1.0
        row |= {"r": r, "margin": r / norm}
        row |= {f"capacity_{name}": (radius * norm / r) ** 2 for name, radius in radii.items()}
    return Fit(model, row)


def add_active_set(qp: Fit, task: Task, C: float) -> None:
    """Add the time of HiGHS's active-set method to a QP that was solved: NaN, if it misses that optimum."""
    X, labels = task.train
    K, y = task.kernel(X), np.where(labels == labels.max(), 1.0, -1.0)
    # The interior-point method gets the same centring and scaling, neither of which changes the machine.
    K += K.mean() - K.mean(axis=0) - K.mean(axis=1, keepdims=True)
    scale = K.diagonal().mean()
    outcome = highs.solve(
        lambda: dual_qp(K / scale, y, np.ones(len(y)), C * scale, "hinge"),
        solver="qpasm",
        qp_iteration_limit=20 * len(y),
        small_matrix_value=1e-12,
    )
    optimum = scale * qp.model.certificate_[0].dual_objective
    is_solved = outcome.is_optimal and np.isclose(outcome.results.incumbent_objective, optimum, 1e-4, 0)
    qp.row.update(active_set=outcome.seconds["solve"] if is_solved else np.nan, active_set_tried=1)


def record(name: str, fits: Sequence[Fit], params: dict[str, Any], **arrays: np.ndarray) -> Record:
    """One row for each fit, and their means over those that gave a classifier."""
    solved = [each for each in fits if each.model is not None]
    columns = [column for column in (solved[0].row if solved else ()) if column not in NOT_AVERAGED]
    means = {f"mean_{column}": np.mean([each.row[column] for each in solved]) for column in columns}
    return Record(
        name,
        params=params,
        metrics=means | {"zero_solutions": len(fits) - len(solved)},
        rows=[each.row for each in fits],
        arrays=arrays,
        certificate=certify(each.model.certificate_[0] for each in solved),
    )


def _machine(method: str, kernel: Kernel, C: Any, solver: str) -> Any:
    estimator = LPSVM if method == "LP" else KernelSVM
    return estimator(C=C, kernel=kernel.name, gamma=kernel.gamma, solver=solver)


@cache
def _warm_up(method: str, kernel: str, solver: str) -> None:
    """Keep imports and compiling out of the times."""
    _machine(method, Kernel(kernel), np.inf, solver).fit(np.eye(4), [0, 0, 1, 1])
