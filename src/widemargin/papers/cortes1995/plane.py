"""Sections 2, 3 and 6.1: problems in the plane, small enough for the dual QP as the paper states it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from sklearn.preprocessing import PolynomialFeatures

from widemargin import KernelSVM
from widemargin.reporting.records import Record, certify

Points = dict[str, np.ndarray]

QUADRATIC: dict[str, Any] = {"kernel": "poly", "degree": 2, "gamma": 1.0, "coef0": 1.0, "loss": "squared_sum"}
AXIS = np.linspace(-1.1, 1.1, 111)
GRID = np.stack(np.meshgrid(AXIS, AXIS), axis=-1).reshape(-1, 2)


def points(seed: int, size: int) -> Points:
    """Rows of (x1, x2, label) in a square, split by a line, by a parabola, and by a blurred ring."""
    random = np.random.default_rng(seed)
    X = random.uniform(-1, 1, (3, 4 * size, 2))
    (u, v), (s, t), (p, q) = X.transpose(0, 2, 1)
    sides = {
        "line": (v - 0.6 * u, 0.25),
        "parabola": (t - 1.6 * s**2 + 0.5, 0.15),
        "ring": (0.75 - np.hypot(p, q) + random.normal(0, 0.15, len(p)), 0.0),
    }
    return {
        name: np.column_stack([each, np.sign(side)])[np.abs(side) > gap][:size]
        for each, (name, (side, gap)) in zip(X, sides.items(), strict=True)
    }


def boundaries(data: Points, C: float) -> Iterator[Record]:
    """The fits of Figures 2 and 5."""
    for name, rows in data.items():
        X, y = rows[:, :2], rows[:, 2]
        options = {"kernel": "linear", "C": np.inf} if name == "line" else QUADRATIC | {"C": C}
        model = KernelSVM(solver="pyomo", **options).fit(X, y)
        wrong = model.predict(X) != y
        surface = model.decision_function(GRID).reshape(len(AXIS), -1)
        yield Record(
            "dual QP",
            params={"points": name, "size": len(y), **options},
            metrics={
                "support_vectors": len(model.support_),
                "errors": wrong.sum(),
                "fewest_errors": fewest_errors(X, y),
            },
            arrays={"X": X, "y": y, "support": model.support_, "wrong": wrong, "axis": AXIS, "f": surface},
            certificate=certify(model.certificate_),
        )


def fewest_errors(X: np.ndarray, y: np.ndarray, largest: float = 1e3) -> int:
    """The errors of the best conic, from an integer program that pays 1 for each point that it gives up.

    Its coefficients are at most ``largest`` at a margin of 1. The count is that of the conic found.
    """
    signed = y[:, None] * PolynomialFeatures(2).fit_transform(X)
    count, terms = signed.shape
    given_up = np.diag(1 + largest * np.abs(signed).sum(axis=1))
    binary = np.arange(terms + count) >= terms
    solution = milp(
        binary,
        constraints=LinearConstraint(np.hstack([signed, given_up]), lb=1),
        integrality=binary,
        bounds=Bounds(np.where(binary, 0, -largest), np.where(binary, 1, largest)),
    )
    return int(np.count_nonzero(signed @ solution.x[:terms] <= 0))


def theory(data: Points, C: float, seed: int) -> Iterator[Record]:
    """The quantities in the paper's statements about the hard and the soft margin."""
    X, y = data["line"][:, :2], data["line"][:, 2]
    hard = KernelSVM(C=np.inf, kernel="linear", solver="pyomo").fit(X, y)
    w, multipliers = _weights(hard, X), np.abs(hard.dual_coef_)
    along = X @ w / np.linalg.norm(w)
    yield Record(
        "hard margin",
        metrics={
            "squared_norm": w @ w,
            "multiplier_sum": multipliers.sum(),
            "dual_objective": hard.certificate_[0].dual_objective,
            "margin": along[y > 0].min() - along[y < 0].max(),  # (12), from the points themselves
        },
        certificate=certify(hard.certificate_),
    )

    for loss in ("hinge", "squared_sum"):
        Cs = multipliers.max() * np.array([2, 200, 20_000, 200_000])
        models = [KernelSVM(C=each, kernel="linear", loss=loss, tol=1e-9).fit(X, y) for each in Cs]
        distances = [np.linalg.norm(_weights(model, X) - w) / np.linalg.norm(w) for model in models]
        yield Record(
            "soft margin",
            params={"loss": loss},
            rows=[{"large_C": each, "distance": far} for each, far in zip(Cs, distances, strict=True)],
            certificate=certify(each for model in models for each in model.certificate_),
        )

    yield _uniqueness(data["ring"], C, np.random.default_rng(seed))


def _uniqueness(rows: np.ndarray, C: float, random: np.random.Generator) -> Record:
    """Two solvers, with the rows in two orders, on data that has each point twice."""
    rows = np.tile(rows, (2, 1))
    surfaces, expansions, certificates = [], np.zeros((2, len(rows))), []
    for expansion, solver in zip(expansions, ("pyomo", "auto"), strict=True):
        order = random.permutation(len(rows))
        model = KernelSVM(C=C, solver=solver, tol=1e-7, **QUADRATIC).fit(rows[order, :2], rows[order, 2])
        surfaces.append(model.decision_function(GRID))
        expansion[order[model.support_]] = model.dual_coef_[0]
        certificates += model.certificate_
    differences = {"decision_difference": np.array(surfaces), "expansion_difference": expansions}
    return Record(
        "two solvers",
        metrics={name: np.ptp(pair, axis=0).max() / np.abs(pair).max() for name, pair in differences.items()},
        certificate=certify(certificates),
    )


def _weights(model: KernelSVM, X: np.ndarray) -> np.ndarray:
    return model.dual_coef_[0] @ X[model.support_]
