"""Tables 4 and 5: one user's bits, detected among stronger users'."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from widemargin.data.cdma import Channel
from widemargin.papers.zhou2002.fits import LINEAR, METHODS, Task, add_active_set, fit, rbf, record
from widemargin.papers.zhou2002.settings import Detectors
from widemargin.papers.zhou2002.signals import Signals
from widemargin.reporting.records import Record

ACTIVE_SET_DRAWS = 3  # The active-set method is timed on the first draws only, as each needs its own model.


def detect(data: Signals, detectors: Detectors, levels: list[float], solver: str) -> Iterator[Record]:
    """The paper's four detectors, with `solver` as "pyomo" or "auto"."""
    for noise_db in levels:
        for family, C, tasks in _families(_tasks(data, noise_db), detectors):
            radii = [task.radii() for task in tasks]
            for method in METHODS:
                fits = [fit(method, task, C, solver, own) for task, own in zip(tasks, radii, strict=True)]
                if method == "QP" and solver == "pyomo":
                    for result, task in zip(fits[:ACTIVE_SET_DRAWS], tasks, strict=False):
                        add_active_set(result, task, C)
                params = {"noise_db": noise_db, "C": C, "test_size": data["test_bits"].shape[1]}
                yield record(f"{family} {method}", fits, params)


def curves(data: Signals, detectors: Detectors, levels: list[float]) -> Iterator[Record]:
    """The same four by the fast solvers, the LP with its default nu, and detectors that know the channel."""
    channels = [Channel(signatures) for signatures in data["signatures"]]
    for noise_db in levels:
        params, linear = {"noise_db": noise_db}, _tasks(data, noise_db)
        for family, C, tasks in _families(linear, detectors):
            for method in METHODS:
                yield record(
                    f"{family} {method}", [fit(method, task, C, "auto") for task in tasks], params | {"C": C}
                )
        yield record("linear LP, default nu", [fit("LP", task, None, "auto") for task in linear], params)

        rates = [_classical(channel, task, noise_db) for channel, task in zip(channels, linear, strict=True)]
        for name in rates[0]:
            errors = [100 * each[name] for each in rates]
            metrics = {"mean_error": np.mean(errors), "zero_solutions": 0}
            yield Record(name, params, metrics, [{"error": error} for error in errors])


def _tasks(data: Signals, noise_db: float) -> list[Task]:
    def part(name: str, draw: int) -> tuple[np.ndarray, np.ndarray]:
        channel = Channel(data["signatures"][draw])
        return channel.receive(data[f"{name}_bits"][draw], data[f"{name}_noise"][draw], noise_db)

    return [Task(part("train", draw), part("test", draw), LINEAR) for draw in range(len(data["signatures"]))]


def _families(linear: list[Task], detectors: Detectors) -> Iterator[tuple[str, float, list[Task]]]:
    yield "linear", detectors.linear_C, linear
    yield "RBF", detectors.rbf_C, [replace(task, kernel=rbf(detectors.p)) for task in linear]


def _classical(channel: Channel, task: Task, noise_db: float) -> dict[str, float]:
    X, y = task.test
    filters = {
        "matched filter": channel.matched_filter(),
        "decorrelator": channel.decorrelator(),
        "MMSE": channel.mmse(noise_db),
    }
    rates = {name: float(np.mean(np.sign(X @ w) != y)) for name, w in filters.items()}
    return rates | {"single-user bound": channel.single_user_bound(noise_db)}
