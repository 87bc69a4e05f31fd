"""What the experiments share: their data, their clock, and what is measured of a classifier."""

from collections.abc import Callable
from time import process_time
from typing import TypeVar

import numpy as np
from sklearn.metrics import roc_auc_score

from widemargin.arrays import Floats, Matrix
from widemargin.data.dataset import Dataset
from widemargin.papers.drp2017.settings import Protocol

Result = TypeVar("Result")


def training_set(data: Dataset, protocol: Protocol) -> tuple[Matrix, Floats]:
    X, y = data.X.astype(np.float32, copy=False), signs(data.y)
    if protocol.train_size is None:
        return X, y
    rows = np.random.default_rng(protocol.seed).permutation(len(y))[: protocol.train_size]
    return X[rows], y[rows]


def seeds(protocol: Protocol) -> range:
    """One for each repeat. Runs with different seeds share none."""
    return range(protocol.seed * protocol.repeats, (protocol.seed + 1) * protocol.repeats)


def timed(function: Callable[..., Result], *arguments: object) -> tuple[Result, float]:
    """The result and its processor time, which other programs' load hardly changes."""
    start = process_time()
    return function(*arguments), process_time() - start


def measures(data: Dataset, w: Floats, b: float, best_w: Floats) -> dict[str, float]:
    """How the classifier w.x + b does on the test set, and how far w is from the full SVM's `best_w`."""
    assert data.y_test is not None
    scores = data.X_test @ w.astype(data.X_test.dtype) + b
    truth, predicted = signs(data.y_test), signs(scores)
    return {
        "accuracy": 100 * np.mean(predicted == truth),
        "error": 100 * np.mean(predicted != truth),
        "mean_squared_error": np.mean((predicted - truth) ** 2),
        "squared_correlation": np.corrcoef(predicted, truth)[0, 1] ** 2 if np.ptp(predicted) else 0.0,
        "auc": roc_auc_score(truth, scores),
        "distance": distance(w, best_w),
    }


def distance(w: Floats, best_w: Floats) -> float:
    """|w - w*| / |w*|, which (13) and (16) bound."""
    return float(np.linalg.norm(w - best_w) / np.linalg.norm(best_w))


def signs(values: np.ndarray) -> Floats:
    return np.where(values > 0, 1.0, -1.0)


def margin(w: Floats) -> float:
    return float(2 / np.linalg.norm(w))


def means(rows: list[dict[str, float]]) -> dict[str, float]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {f"mean_{name}": float(np.mean([row[name] for row in rows if name in row])) for name in names}
