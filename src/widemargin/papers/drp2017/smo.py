"""Experiment 2: full-SMO, rp-SMO and drp-SMO (Figure 4)."""

from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context, set_forkserver_preload
from typing import Any

import numpy as np

from widemargin.arrays import Floats, Matrix
from widemargin.data.dataset import Dataset
from widemargin.estimators.kernel import KernelSVM
from widemargin.memory import peak_megabytes
from widemargin.papers.drp2017.methods import Fit, fit_full, fit_projected, means, training_set
from widemargin.papers.drp2017.settings import Protocol, Smo
from widemargin.reporting.records import Record, certify


def compare(data: Dataset, protocol: Protocol, smo: Smo) -> Iterator[Record]:
    X, y = training_set(data, protocol)
    options = {"C": protocol.C, "loss": "hinge", "tol": smo.tol}
    found: dict[str, list[tuple[Fit, float]]] = defaultdict(list)
    # A process keeps some of the memory that it frees, which would hide what the next fit takes.
    set_forkserver_preload([__name__])
    with ProcessPoolExecutor(1, get_context("forkserver"), max_tasks_per_child=1) as fresh:
        for seed in range(protocol.seed, protocol.seed + protocol.repeats):
            for projected in ({}, {"solver": "smo", "n_components": smo.dimension, "random_state": seed}):
                fits, megabytes = fresh.submit(_measure, X, y, options | projected).result()
                for method, fit in fits.items():
                    found[method].append((fit, megabytes))
    for method, repeats in found.items():
        rows = [fit.row(data) | {"megabytes": megabytes} for fit, megabytes in repeats]
        params = {"k": X.shape[1] if method == "full" else smo.dimension}
        yield Record(
            f"{method}-SMO",
            params,
            means(rows),
            rows,
            certificate=certify(fit.certificate for fit, _ in repeats),
        )


def _measure(X: Matrix, y: Floats, options: dict[str, Any]) -> tuple[dict[str, Fit], float]:
    def train(X: Matrix, y: Floats, **changes: int) -> dict[str, Fit]:
        if "n_components" in options:
            return fit_projected(X, y, **options | changes)[0]
        return {"full": fit_full(KernelSVM(kernel="linear", **options), X, y)}

    # Load the compiled code, with a fit too small to leave memory behind.
    easy = np.resize([-1.0, 1.0], 600)
    train(
        (easy[:, None] + np.random.default_rng(0).normal(0, 0.5, (600, 8))).astype(X.dtype),
        easy,
        n_components=8,
    )
    fits: dict[str, Fit] = {}
    megabytes = peak_megabytes(lambda: fits.update(train(X, y)))
    return fits, megabytes
