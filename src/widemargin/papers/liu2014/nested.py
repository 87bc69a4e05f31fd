"""Beyond the paper: what is left of its result when the test rows choose nothing."""

from collections.abc import Iterator

import numpy as np
from sklearn.pipeline import Pipeline

from widemargin.data.dataset import Dataset
from widemargin.estimators.lq import LqSVM, LqSVMCV
from widemargin.modelling.evaluation import evaluate
from widemargin.modelling.stability import resamples, selection_stability
from widemargin.papers.liu2014.baseline import TunedLSSVM
from widemargin.papers.liu2014.protocol import search_grid
from widemargin.papers.liu2014.settings import Baseline, Grid, Nested, Task
from widemargin.papers.liu2014.tasks import Split, preprocessing, two_classes
from widemargin.reporting.records import Record

SELECTING_QS = (1.0, 0.5)


def evaluation(
    data: Dataset, task: Task, grid: Grid, baseline: Baseline, nested: Nested, seed: int
) -> Iterator[Record]:
    """Each way of choosing a model, on the same 3:1 splits; then the stability of the selected genes."""
    X, y = two_classes(data, task)
    splits, name = resamples(y, count=nested.splits, seed=seed), {"set": task.name}

    rows = []
    for train, test in splits:
        steps = preprocessing()
        parts = Split(steps.fit_transform(X[train]), y[train], steps.transform(X[test]), y[test])
        best = search_grid(parts, grid.cs, grid.qs, "auto")
        converged = not best.certificate["unconverged"]
        rows.append(
            {
                "error": 100 * best["errors"] / len(test),
                "c": best["c"],
                "q": best["q"],
                "converged": converged,
            }
        )
    yield _record("Lq, optimistic", name, rows)

    for method, model in {
        "Lq, nested": LqSVMCV(grid.cs, grid.qs, cv=nested.inner_folds),
        "q = 1, nested": LqSVMCV(grid.cs, [1.0], cv=nested.inner_folds),
        "q = 2, nested": LqSVMCV(grid.cs, [2.0], cv=nested.inner_folds),
        "L2 LS-SVM, nested": TunedLSSVM(baseline, seed),
    }.items():
        found = evaluate(_after_preprocessing(model), X, y, splits)
        scores = zip(found.scores.accuracy, found.scores.converged, found.chosen, strict=True)
        yield _record(
            method, name, [{"error": 100 * (1 - a), **chosen, "converged": ok} for a, ok, chosen in scores]
        )

    # Gene names repeat, so each comes with its column.
    names = data.feature_names if data.feature_names is not None else ["gene"] * X.shape[1]
    labels = np.array([f"{gene} #{column}" for column, gene in enumerate(names, start=1)])
    draws = resamples(y, count=nested.resamples, seed=seed)
    for q in SELECTING_QS:
        stability = selection_stability(
            _after_preprocessing(LqSVM(q=q, n_features=nested.genes)), X, y, draws
        )
        metrics = {"agreement": stability.agreement, "mean_selected": stability.frequencies.sum()}
        arrays = {"genes": labels, "frequencies": stability.frequencies.to_numpy()}
        yield Record("selection", name | {"q": q}, metrics, arrays=arrays)


def _after_preprocessing(model: object) -> Pipeline:
    return Pipeline([*preprocessing().steps, ("model", model)])


def _record(method: str, params: dict[str, str], rows: list[dict[str, float]]) -> Record:
    return Record(method, params, {"mean_error": np.mean([row["error"] for row in rows])}, rows)
