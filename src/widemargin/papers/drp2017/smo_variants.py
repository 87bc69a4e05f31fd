"""Experiment 2: full-SMO, rp-SMO and drp-SMO (Figure 4)."""

import tracemalloc
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from widemargin.arrays import Floats
from widemargin.data.dataset import Dataset
from widemargin.papers.drp2017.methods import means, measures, seeds, timed, training_set
from widemargin.papers.drp2017.settings import Protocol, Smo
from widemargin.papers.drp2017.smo import Trained, best_intercept, smo
from widemargin.reporting.records import Record, certify
from widemargin.solvers.projection import Projection

MEGABYTE = 2**20


def compare(data: Dataset, protocol: Protocol, settings: Smo) -> Iterator[Record]:
    X, y = training_set(data, protocol)
    C, tol, width = protocol.C, settings.tol, X.shape[1]
    toy, toy_labels = np.eye(2, dtype=X.dtype), np.array([-1.0, 1.0])
    for original in (None, toy):  # Compile, so that neither time nor memory counts it.
        smo(Projection("gaussian", 4, 0).apply(toy), toy_labels, C, tol, original)

    rows, certificates, best_w = defaultdict(list), defaultdict(list), None
    for seed in seeds(protocol):
        projection = Projection("gaussian", settings.dimension, seed)
        Z, projecting = timed(projection.apply, X)
        for method, held in {"full": [X], "rp": [Z], "drp": [Z, X]}.items():
            found, row = _measured(held, y, C, tol)
            w, b = found.z, found.b
            if method == "full":
                best_w = w
            elif method == "rp":
                w = projection.lift(found.z, np.arange(width))
            assert best_w is not None
            if found.w is not None:
                w, b = found.w, best_intercept(X @ found.w.astype(X.dtype), y)
                row["error_projected_intercept"] = measures(data, w, found.b, best_w)["error"]
            row["projection_seconds"] = 0.0 if method == "full" else projecting
            rows[method].append(row | measures(data, w, b, best_w))
            certificates[method].append(found.certificate)

    for method, each in rows.items():
        params = {"k": width if method == "full" else settings.dimension}
        yield Record(f"{method}-SMO", params, means(each), each, certificate=certify(certificates[method]))


def _measured(held: list[Floats], y: Floats, C: float, tol: float) -> tuple[Trained, dict[str, float]]:
    """Run SMO on the first matrix of `held`. Its memory is those matrices and the most that it allocates."""
    tracemalloc.start()
    try:
        found, seconds = timed(smo, held[0], y, C, tol, *held[1:])
        working = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    return found, {
        "solver_seconds": seconds,
        "steps": found.certificate.n_iter,
        "megabytes": (sum(each.nbytes for each in held) + working) / MEGABYTE,
        "optimisation_megabytes": (held[0].nbytes + working) / MEGABYTE,
    }
