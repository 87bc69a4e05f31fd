"""Tables 1 and 2: the squares and the spirals."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import KDTree

from widemargin.data.synthetic import two_spirals, two_squares
from widemargin.papers.zhou2002.fits import LINEAR, METHODS, Fit, Task, add_active_set, fit, rbf, record
from widemargin.papers.zhou2002.settings import Spirals, Squares
from widemargin.reporting.records import Record

GRID_SIDE = 241


def squares(sizes: Squares, seed: int, draws: int) -> Iterator[Record]:
    tasks = [
        Task(two_squares(sizes.train_size, random), two_squares(sizes.test_size, random), LINEAR)
        for random in np.random.default_rng(seed).spawn(draws)
    ]
    for method in METHODS:
        fits = [fit(method, task, np.inf, "pyomo", task.radii()) for task in tasks]
        if method == "QP":
            for result, task in zip(fits, tasks, strict=True):
                add_active_set(result, task, np.inf)
        yield record(method, fits, {"test_size": sizes.test_size}, **_picture(fits[0], tasks[0]))


def spirals(curve: Spirals) -> Iterator[Record]:
    task = Task(two_spirals(curve.train_size), two_spirals(curve.test_size), rbf(curve.p))
    for method in METHODS:
        result = fit(method, task, np.inf, "pyomo", task.radii())
        if result.model is None:
            raise ValueError(f"With p = {curve.p:g} the kernel cannot separate the spirals. Lower it.")
        if method == "QP":
            add_active_set(result, task, np.inf)
        picture = _picture(result, task)
        result.row["misplaced_area"] = _misplaced_area(picture)
        yield record(method, [result], {"test_size": curve.test_size}, **picture)


def _picture(result: Fit, task: Task) -> dict[str, np.ndarray]:
    """The training points, and f / r on a grid around them."""
    X, y = task.train
    border = 0.06 * np.ptp(X, axis=0)
    across, up = np.linspace(X.min(axis=0) - border, X.max(axis=0) + border, GRID_SIDE).T
    f = result.model.decision_function(_grid(across, up)).reshape(GRID_SIDE, -1) / result.row["r"]
    return {"X": X, "y": y, "across": across, "up": up, "f": f.astype(np.float32)}


def _misplaced_area(picture: dict[str, np.ndarray]) -> float:
    """The percentage of the plane between the arms that is not given to the nearer spiral."""
    curves, labels = two_spirals(4000)
    grid = _grid(picture["across"], picture["up"])
    distance, nearest = KDTree(curves).query(grid)
    # The arms are 9 and 8 pi - 9 apart. Farther out than that, no boundary is better than another.
    between = distance < 4 * np.pi - 4.5
    return 100 * float(np.mean(np.sign(picture["f"].ravel())[between] != labels[nearest[between]]))


def _grid(across: np.ndarray, up: np.ndarray) -> np.ndarray:
    return np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)
