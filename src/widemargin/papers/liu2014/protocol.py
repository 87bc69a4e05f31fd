"""The paper's own protocol: one split, the whole grid, and the pair of least test error."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from time import process_time
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from widemargin.data.dataset import Dataset
from widemargin.estimators.lq import LqSVM, lq_path
from widemargin.papers.liu2014.baseline import TunedLSSVM
from widemargin.papers.liu2014.settings import Baseline, Grid, Task
from widemargin.papers.liu2014.tasks import Split, split
from widemargin.reporting.records import Record, certify
from widemargin.solvers.lq import cg


def search(
    data: Dataset,
    task: Task,
    grid: Grid,
    further_qs: list[float],
    baseline: Baseline,
    compare: bool,
    seed: int,
) -> Iterator[Record]:
    """The grid by the paper's method, and the baseline. `compare` adds the default solver's grid."""
    parts = split(data, task, seed)
    name = {"set": task.name}
    lq_path([[0.0], [1.0]], [0, 1], [0.1], [0.5])  # so that no time includes compiling

    paper = search_grid(parts, grid.cs, grid.qs, "cg")
    model = LqSVM(paper["c"], paper["q"], solver="cg", n_jobs=1)
    start = process_time()
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the record counts them
        model.fit(parts.X, parts.y)
    paper.metrics |= {
        "fit_seconds": process_time() - start,
        "fit_iterations": model.n_iter_[0],
        "tau1": cg.TAU_1,
        "tau2_degrees": np.degrees(cg.TAU_2),
        "tau3": cg.TAU_3,
        "iteration_limit": cg.MAX_ITER,
    }
    yield replace(paper, params=name)
    if further_qs:
        yield replace(search_grid(parts, grid.cs, further_qs, "cg"), method="CG, further q", params=name)
    if compare:
        yield replace(search_grid(parts, grid.cs, grid.qs, "auto", absorb_intercept=True), params=name)

    machine = TunedLSSVM(baseline, seed).fit(parts.X, parts.y)
    metrics = {"C": machine.C_, "sig": machine.sig_, "cv_error_percent": 100 * machine.cv_error_}
    errors = np.sum(machine.predict(parts.X_test) != parts.y_test)
    yield Record("L2 LS-SVM", name, metrics | {"errors": errors, "test_size": len(parts.y_test)})


def search_grid(
    parts: Split, cs: Sequence[float], qs: Sequence[float], solver: str, absorb_intercept: bool = False
) -> Record:
    """One row a grid point. The metrics `c`, `q`, `errors` and `kept` are those of the least test error.

    `absorb_intercept` gives the default solver the paper's objective, with a penalised column of ones.
    """
    X = np.column_stack([parts.X, np.ones(len(parts.y))]) if absorb_intercept else parts.X
    start = process_time()
    coefs, intercepts, certificates = lq_path(
        X, parts.y, cs, qs, not absorb_intercept, solver, return_certificates=True
    )
    seconds = process_time() - start
    if absorb_intercept:
        coefs, intercepts = coefs[..., :-1], coefs[..., -1]
    errors = ((coefs @ parts.X_test.T + intercepts[..., None] > 0) != (parts.y_test > 0)).sum(axis=-1)
    rows: list[dict[str, Any]] = [
        {
            "grid_c": cs[j],
            "grid_q": qs[i],
            "grid_errors": int(errors[i, j]),
            "grid_kept": int(np.count_nonzero(coefs[i, j])),
            "objective": certificate.objective,
            "iterations": certificate.n_iter,
            "converged": certificate.converged,
        }
        for (i, j), certificate in np.ndenumerate(certificates)
    ]
    best = min(rows, key=lambda row: (row["grid_errors"], row["grid_kept"], row["grid_q"], -row["grid_c"]))
    metrics = {
        **{key: best[f"grid_{key}"] for key in ("c", "q", "errors", "kept")},
        "features": parts.X.shape[1],
        "train_size": len(parts.y),
        "test_size": len(parts.y_test),
        "grid_seconds": seconds,
    }
    method = "CG" if solver == "cg" else "default solver"
    return Record(method, metrics=metrics, rows=rows, certificate=certify(certificates.ravel()))


def growth(sizes: list[int], seed: int) -> Iterator[Record]:
    """The time of 100 iterations of the paper's method on wide random data, as each dimension grows."""
    rng = np.random.default_rng(seed)
    least, most = min(sizes), max(sizes)
    shapes = {
        "samples": [(size, 4 * most) for size in sizes],
        "features": [(most, 4 * most * size // least) for size in sizes],
    }
    for growing, each in shapes.items():
        rows = []
        for m, n in each:
            X, y = rng.uniform(-1, 1, (m, n)), np.arange(m) % 2
            start = process_time()
            certificates = lq_path(X, y, [1.0], [1.4], solver="cg", max_iter=100, return_certificates=True)[2]
            rows.append(
                {
                    "samples": m,
                    "features": n,
                    "seconds": (process_time() - start) / certificates.item().n_iter,
                }
            )
        lengths, times = (np.log([row[key] for row in rows]) for key in (growing, "seconds"))
        yield Record("CG", {"growing": growing}, {"exponent": np.polyfit(lengths, times, 1)[0]}, rows)
