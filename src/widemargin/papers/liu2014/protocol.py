"""The paper's experiment on one split of one data set, and the growth of a fit's time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from time import process_time

import numpy as np
from sklearn.utils import resample

from widemargin.arrays import Floats, Indices
from widemargin.data.dataset import Dataset
from widemargin.estimators.lq import lq_path
from widemargin.modelling.evaluation import stratified_folds
from widemargin.papers.liu2014 import grids
from widemargin.papers.liu2014.baseline import TunedLSSVM
from widemargin.papers.liu2014.choosing import BY_FOLDS, chosen
from widemargin.papers.liu2014.settings import Baseline, Grid, Task
from widemargin.papers.liu2014.tasks import Split, split
from widemargin.reporting.records import Record
from widemargin.solvers.lq import cg

CONSTANTS = {
    "tau1": cg.TAU_1,
    "tau2_degrees": np.degrees(cg.TAU_2),
    "tau3": cg.TAU_3,
    "iteration_limit": cg.MAX_ITER,
}


def search(
    data: Dataset,
    task: Task,
    grid: Grid,
    folds: int,
    baseline: Baseline,
    seed: int,
    further_qs: list[float] | None,
) -> Iterator[Record]:
    """The grid by the paper's method, carried and restarted, and the baseline.

    Unless `further_qs` is None, two more searches follow: with pruned weights frozen, and by the fast solver
    on the grid with those values of q added.
    """
    parts, name = split(data, task, seed), {"set": task.name}
    _seconds_of_one_fit(parts, 1.0, 2.0)  # This keeps compiling out of the times.
    held_out = _held_out(parts.y, folds, seed)

    if task.choosing_rows and task.choosing_rows < len(parts.y):
        paper = search_on_a_sample(parts, task.choosing_rows, folds, seed, grid.cs, grid.qs)
    else:
        paper = search_grid(grids.carried, parts, held_out, grid.cs, grid.qs)
    best = paper.rows[chosen(paper, BY_FOLDS)]
    paper.metrics |= CONSTANTS | {f"chosen_{key}": best[key] for key in ("c", "q", "errors", "kept")}
    paper.metrics["fit_seconds"] = _seconds_of_one_fit(parts, best["c"], best["q"])
    yield replace(paper, params=name)
    yield replace(search_grid(grids.restarted, parts, [], grid.cs, grid.qs), params=name)
    if further_qs is not None:
        yield replace(search_grid(grids.frozen, parts, held_out, grid.cs, grid.qs), params=name)
        yield replace(search_grid(grids.fast, parts, held_out, grid.cs, grid.qs + further_qs), params=name)

    machine = TunedLSSVM(baseline, folds, seed).fit(parts.X, parts.y)
    wrong = machine.predict(parts.X_test) != parts.y_test
    metrics = {"C": machine.C_, "sig": machine.sig_, "errors": wrong.sum(), "test_size": len(wrong)}
    yield Record("L2 LS-SVM", name, metrics, arrays={"wrong": wrong})


def search_grid(
    solve: Callable[..., Iterator[grids.Fitted]],
    parts: Split,
    held_out: Sequence[np.ndarray],
    cs: Sequence[float],
    qs: Sequence[float],
) -> Record:
    """One row for each point, with its errors in the `held_out` folds and its fit to all training rows.

    The array `wrong` says which test samples each point gets wrong.
    """
    A, A_test, y = _with_ones(parts.X), _with_ones(parts.X_test), parts.y.astype(float)
    masks = np.ones((len(held_out) + 1, len(y)))  # The last fit has all the training rows.
    for mask, fold in zip(masks, held_out, strict=False):
        mask[fold] = 0
    folds = [(A[fold], y[fold]) for fold in held_out]
    rows = [{"c": c, "q": q, "cv_errors": 0, "cv_squares": 0.0} for c, q in grids.points(cs, qs)]
    wrong = np.zeros((len(rows), len(A_test)), dtype=bool)
    start = process_time()
    for fit in solve(A, y, masks, cs, qs):
        row = rows[fit.point]
        if fit.mask < len(folds):
            samples, labels = folds[fit.mask]
            outputs = samples @ fit.w
            row["cv_errors"] += int(np.sum((outputs > 0) != (labels > 0)))
            row["cv_squares"] += float(np.sum((outputs - labels) ** 2))
        else:
            wrong[fit.point] = (A_test @ fit.w > 0) != (parts.y_test > 0)
            row |= {"errors": int(wrong[fit.point].sum()), "kept": int(np.count_nonzero(fit.w[:-1]))}
            row |= {
                "objective": fit.objective,
                "iterations": fit.iterations,
                "converged": bool(fit.converged),
            }
    sizes = {"features": parts.X.shape[1], "train_size": len(y), "test_size": len(A_test)}
    metrics = sizes | {"search_seconds": process_time() - start}
    return Record(solve.__name__, metrics=metrics, rows=rows, arrays={"wrong": wrong})


def search_on_a_sample(
    parts: Split, size: int, folds: int, seed: int, cs: Sequence[float], qs: Sequence[float]
) -> Record:
    """The paper's search for a large set: the folds take `size` of the training rows, and every fit all."""
    rows = resample(
        np.arange(len(parts.y)), replace=False, n_samples=size, stratify=parts.y, random_state=seed
    )
    held_out = [rows[fold] for fold in _held_out(parts.y[rows], folds, seed)]
    found = search_grid(grids.carried_on_a_sample(rows), parts, held_out, cs, qs)
    return replace(found, method="carried", metrics=found.metrics | {"choosing_rows": size})


def growth(sizes: list[int], seed: int) -> Iterator[Record]:
    """The time of an iteration of the paper's method on wide random data, as each dimension grows."""
    rng = np.random.default_rng(seed)
    least, most = min(sizes), max(sizes)
    shapes = {
        "samples": [(size, 4 * most) for size in sizes],
        "features": [(least, 4 * most * size // least) for size in sizes],
    }
    for growing, each in shapes.items():
        rows = []
        for m, n in each:
            X = rng.uniform(-1, 1, (m, n))
            rows.append({"samples": m, "features": n, "seconds": min(_iteration(X) for _ in range(3))})
        lengths, times = (np.log([row[key] for row in rows]) for key in (growing, "seconds"))
        yield Record("CG", {"growing": growing}, {"exponent": np.polyfit(lengths, times, 1)[0]}, rows)


def _iteration(X: Floats) -> float:
    start, y = process_time(), np.arange(len(X)) % 2
    certificates = lq_path(X, y, [1.0], [1.4], solver="cg", max_iter=50, return_certificates=True)[2]
    return (process_time() - start) / certificates.item().n_iter


def _seconds_of_one_fit(parts: Split, c: float, q: float) -> float:
    A, start = _with_ones(parts.X), process_time()
    list(grids.restarted(A, parts.y.astype(float), np.ones((1, len(A))), [c], [q]))
    return process_time() - start


def _held_out(y: Indices, folds: int, seed: int) -> list[np.ndarray]:
    return [test for _, test in stratified_folds(y, n_folds=folds, seed=seed)]


def _with_ones(X: Floats) -> Floats:
    return np.column_stack([X, np.ones(len(X))])
