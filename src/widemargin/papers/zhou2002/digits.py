"""Table 3: MNIST's sixes against its nines, as in the paper and then on all of them."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from widemargin.data.dataset import Dataset
from widemargin.papers.zhou2002.fits import METHODS, Samples, Task, add_active_set, fit, rbf, record
from widemargin.reporting.records import Record

Count = int | Literal["all"]

DIGITS = 6, 9
REPEATS = 5
BRIEF = 0.3  # This is in seconds.


def through_pyomo(data: Dataset, p: float, per_class: list[int]) -> Iterator[Record]:
    return _by_size(data, p, list(per_class), "pyomo")


def fast(data: Dataset, p: float, per_class: list[Count]) -> Iterator[Record]:
    """Row and column generation for the LP, and SMO for the QP."""
    return _by_size(data, p, per_class, "auto")


def _by_size(data: Dataset, p: float, per_class: list[Count], solver: str) -> Iterator[Record]:
    """Sizes that the data cannot fill are left out, and so is "all" where it repeats another size."""
    assert data.y_test is not None
    test = _first(data, data.X_test, data.y_test, "all")
    fewest, most = sorted(np.count_nonzero(data.y == digit) for digit in DIGITS)
    for count in dict.fromkeys(per_class):
        if (fewest == most and most in per_class) if count == "all" else count > fewest:
            continue
        task = Task(_first(data, data.X, data.y, count), test, rbf(p))
        labels, radii = task.train[1], task.radii()
        sizes = {"size": len(labels), "test_size": len(test[1])}
        row = "+".join(str(np.count_nonzero(labels == digit)) for digit in DIGITS)
        for method in METHODS:
            result = fit(method, task, np.inf, solver, radii)
            if result.model is None:
                raise ValueError(f"With p = {p:g} the kernel cannot separate {row} digits. Lower it.")
            if solver == "auto":
                result.row["seconds"] = _steady_seconds(method, task, result.row["seconds"])
            elif method == "QP":
                add_active_set(result, task, np.inf)
            yield record(method, [result], {"solver": solver, "images": row, **sizes})


def _steady_seconds(method: str, task: Task, first: float) -> float:
    """A first fit may pay for compiling or for fresh memory, so all but large, slow LPs are timed again."""
    if method == "LP" and first > BRIEF and len(task.train[1]) > 2000:
        return first
    return float(np.median([fit(method, task, np.inf, "auto").row["seconds"] for _ in range(REPEATS)]))


def _first(data: Dataset, X: np.ndarray, y: np.ndarray, count: Count) -> Samples:
    """The first images of each digit, with pixels in [0, 1]."""
    assert data.value_range
    paper, ink = data.value_range
    rows = np.sort(
        np.concatenate([np.flatnonzero(y == digit)[: None if count == "all" else count] for digit in DIGITS])
    )
    return (X[rows].astype(np.float64) - paper) / (ink - paper), y[rows]
