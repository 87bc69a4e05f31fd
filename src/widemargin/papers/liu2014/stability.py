"""Beyond the paper: how much a selection of genes changes with the samples."""

from collections.abc import Iterator

import numpy as np
from sklearn.pipeline import Pipeline

from widemargin.data.dataset import Dataset
from widemargin.estimators.lq import LqSVM
from widemargin.modelling.stability import resamples, selection_stability
from widemargin.papers.liu2014.settings import Stability, Task
from widemargin.papers.liu2014.tasks import preprocessing, two_classes
from widemargin.reporting.records import Record

SELECTING_QS = (1.0, 0.5)


def measure(data: Dataset, task: Task, stability: Stability, seed: int) -> Iterator[Record]:
    X, y = two_classes(data, task)
    # Gene names repeat, so each comes with its column.
    names = data.feature_names if data.feature_names is not None else ["feature"] * X.shape[1]
    labels = np.array([f"{gene} #{column}" for column, gene in enumerate(names, start=1)])
    draws = resamples(y, count=stability.resamples, seed=seed)
    for q in SELECTING_QS:
        selector = Pipeline([*preprocessing().steps, ("model", LqSVM(q=q, n_features=stability.genes))])
        found = selection_stability(selector, X, y, draws)
        metrics = {"agreement": found.agreement, "mean_selected": found.frequencies.sum()}
        arrays = {"genes": labels, "frequencies": found.frequencies.to_numpy()}
        yield Record("selection", {"set": task.name, "q": q}, metrics, arrays=arrays)
