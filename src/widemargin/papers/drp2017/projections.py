"""Experiment 1: the full SVM, rp and drp at each projected dimension (Figures 2 and 3, Tables 1 and 2).

LIBLINEAR is timed, as in the paper. It does not return the multipliers that drp needs, so the classifiers
come from our solver of the same problem.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from widemargin.arrays import Floats, Indices, Matrix
from widemargin.data.dataset import Dataset
from widemargin.modelling.folds import stratified_folds
from widemargin.papers.drp2017.methods import margin, means, measures, seeds, signs, timed, training_set
from widemargin.papers.drp2017.settings import Protocol
from widemargin.reporting.records import Record, certify
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.linear import Problem, Rows, Solution, solve
from widemargin.solvers.projection import Projection
from widemargin.solvers.recovery import recover

TOL = 1e-4  # The duality gap, as a share of the objective.
LIBLINEAR_DEFAULTS = {"loss": "squared_hinge", "dual": True, "tol": 0.1, "fit_intercept": False}


@dataclass(frozen=True)
class Model:
    """The SVM of LIBLINEAR's defaults, with or without the intercept that the constraint (4) implies."""

    y: Floats
    C: float
    intercept: bool

    def solve(self, rows: Rows, train: Indices | None = None) -> Solution:
        return solve(self._problem(rows, train), TOL)

    def recover(self, rows: Rows, projected: Solution, train: Indices | None = None) -> Solution:
        return recover(self._problem(rows, train), projected, None, TOL)

    def _problem(self, rows: Rows, train: Indices | None) -> Problem:
        weights = np.ones(len(self.y)) if train is None else np.bincount(train, minlength=len(self.y))
        return Problem(rows, self.y, weights.astype(float), self.C, "squared_hinge", self.intercept)


def compare(data: Dataset, protocol: Protocol, dimensions: list[int], folds: int) -> Iterator[Record]:
    """The first repeat finds the best dimension. The others time LIBLINEAR and cross-validate only there."""
    X, y = training_set(data, protocol)
    original, width = Rows.of(X), X.shape[1]
    models = [Model(y, protocol.C, intercept) for intercept in (False, True)]
    best_ws = [original.columns.widen(model.solve(original).w) for model in models]
    small = Rows.of(Projection("gaussian", 16, 0).apply(X))
    models[0].recover(original, models[0].solve(small))  # This keeps compiling out of the times.
    rows: dict[tuple[str, int | None, bool], list[dict[str, float]]] = defaultdict(list)
    certificates: dict[tuple[str, int | None, bool], list[Certificate]] = defaultdict(list)

    best = None
    for seed in seeds(protocol):
        splits = stratified_folds(y, n_folds=folds, seed=seed)
        for k in (None, *dimensions):
            projection = Projection("gaussian", k, seed) if k else None
            Z, projecting = timed(projection.apply, X) if projection else (X, 0.0)
            solved = Rows.of(Z) if projection else original
            for model, best_w in zip(models, best_ws, strict=True):
                found = dict(_fit(data, model, original, solved, projection, best_w))
                extra: dict[str, dict[str, float]] = defaultdict(dict)
                if k is None or best in (None, k):
                    extra = _cross_validate(model, original, solved, splits)
                    if not model.intercept:
                        seconds = timed(_liblinear, Z, y, protocol.C, seed)[1]
                        extra = {name: each | {"liblinear_seconds": seconds} for name, each in extra.items()}
                for method, (row, certificate) in found.items():
                    rows[method, k, model.intercept].append(
                        row | extra[method] | {"projection_seconds": projecting}
                    )
                    certificates[method, k, model.intercept].append(certificate)
            del Z, solved  # Two projections of RCV1 at once would take a gigabyte more.
        # Without an intercept drp's accuracy can be mere noise, which must not pick the dimension.
        best = best or max(
            sorted(dimensions),
            key=lambda k: max(rows["drp", k, model.intercept][0]["cv_accuracy"] for model in models),
        )

    for (method, k, intercept), each in rows.items():
        params = {"k": k or width, "intercept": intercept, "tabled": k in (None, best)}
        sizes = {"train_size": len(y), "test_size": data.X_test.shape[0], "features": width}
        yield Record(
            method, params, means(each) | sizes, each, certificate=certify(certificates[method, k, intercept])
        )


def _fit(
    data: Dataset, model: Model, original: Rows, solved: Rows, projection: Projection | None, best_w: Floats
) -> Iterator[tuple[str, tuple[dict[str, float], Certificate]]]:
    """The full SVM, or rp and drp from one optimisation, each with the certificate of that optimisation."""
    found, seconds = timed(model.solve, solved)
    if projection is None:
        answers = {"full": (original.columns.widen(found.w), found, 0.0)}
    else:
        recovered, recovering = timed(model.recover, original, found)
        answers = {
            "rp": (projection.lift(found.w, np.arange(len(best_w))), found, 0.0),
            "drp": (original.columns.widen(recovered.w), recovered, recovering),
        }
    for method, (w, solution, recovering) in answers.items():
        row = {"margin": margin(solution.w), "solver_seconds": seconds, "recovery_seconds": recovering}
        yield method, (row | measures(data, w, solution.b, best_w), found.certificate)


def _cross_validate(model: Model, original: Rows, solved: Rows, splits: list) -> dict[str, dict[str, float]]:
    """Each method's held-out accuracy. The folds share one projection."""
    right: dict[str, float] = defaultdict(float)
    for train, test in splits:
        found = model.solve(solved, train)
        if solved is original:
            answers = {"full": (solved, found)}
        else:
            answers = {"rp": (solved, found), "drp": (original, model.recover(original, found, train))}
        for method, (rows, answer) in answers.items():
            right[method] += np.sum(signs(rows.correlate(answer.w, test) + answer.b) == model.y[test])
    return {method: {"cv_accuracy": 100 * count / len(model.y)} for method, count in right.items()}


def _liblinear(X: Matrix, y: Floats, C: float, seed: int) -> LinearSVC:
    # Stopping after 1,000 sweeps is one of LIBLINEAR's defaults too.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return LinearSVC(C=C, random_state=seed, **LIBLINEAR_DEFAULTS).fit(X, y)
