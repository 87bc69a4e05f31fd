"""Experiment 1: the full SVM, rp and drp at each projected dimension (Figures 2 and 3, Tables 1 and 2)."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import StratifiedKFold

from widemargin.arrays import Floats, Matrix
from widemargin.data.dataset import Dataset
from widemargin.estimators.linear import LinearSVM
from widemargin.papers.drp2017.methods import fit_full, fit_projected, means, signs, training_set
from widemargin.papers.drp2017.settings import Protocol
from widemargin.reporting.records import Record, certify
from widemargin.solvers.certificate import Certificate
from widemargin.solvers.linear import Problem, Rows, solve
from widemargin.solvers.projection import Projection
from widemargin.solvers.recovery import recover


def compare(
    data: Dataset, protocol: Protocol, dimensions: list[int], folds: int, centred: bool
) -> Iterator[Record]:
    X, y = training_set(data, protocol)
    model = LinearSVM(protocol.C, fit_intercept=centred)
    rows: dict[tuple[str, int | None], list[dict[str, float]]] = defaultdict(list)
    certificates: dict[tuple[str, int | None], list[Certificate]] = defaultdict(list)
    fit_projected(X[:500], np.resize([-1, 1], len(y[:500])), n_components=16)  # compile
    model.fit(X, y)

    best = None
    for seed in range(protocol.seed, protocol.seed + protocol.repeats):
        splits = list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(X, y))
        for k in (None, *dimensions):
            if k is None:
                fits, projection = {"full": fit_full(model, X, y)}, None
            else:
                fits, projection = fit_projected(
                    X, y, C=protocol.C, fit_intercept=centred, n_components=k, random_state=seed
                )
            is_tabled = k is None or best in (None, k)
            accuracy, solved = _cross_validate(model, X, y, splits, projection) if is_tabled else ({}, [])
            for method, fit in fits.items():
                rows[method, k].append(
                    fit.row(data) | ({"cv_accuracy": accuracy[method]} if is_tabled else {})
                )
                certificates[method, k] += [fit.certificate, *solved]
        best = best or max(sorted(dimensions), key=lambda k: rows["drp", k][0]["cv_accuracy"])

    for (method, k), each in rows.items():
        params = {"k": k or X.shape[1], "tabled": k in (None, best)}
        yield Record(method, params, means(each), each, certificate=certify(certificates[method, k]))


def _cross_validate(
    model: LinearSVM, X: Matrix, y: Floats, splits: list, projection: Projection | None
) -> tuple[dict[str, float], list[Certificate]]:
    """Each method's held-out accuracy. The folds share one projection, so they call the solver itself."""
    original = Rows.of(X)
    solved = original if projection is None else Rows.of(projection.apply(X))
    right: dict[str, float] = defaultdict(float)
    certificates = []
    for train, test in splits:
        terms = (
            y,
            np.bincount(train, minlength=len(y)).astype(float),
            model.C,
            model.loss,
            model.fit_intercept,
        )
        found = solve(Problem(solved, *terms), model.tol)
        certificates.append(found.certificate)
        answers = {"full" if projection is None else "rp": (solved, found)}
        if projection is not None:
            answers["drp"] = original, recover(Problem(original, *terms), found, None, model.tol)
        for method, (rows, answer) in answers.items():
            right[method] += np.sum(signs(rows.correlate(answer.w, test) + answer.b) == y[test])
    return {method: 100 * count / len(y) for method, count in right.items()}, certificates
