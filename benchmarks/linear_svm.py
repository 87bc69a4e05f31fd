"""`LinearSVM` against LIBLINEAR, to the same objective: `python benchmarks/linear_svm.py [CASE ...]`.

The peer gets every advantage that we could think of. Its own package and scikit-learn's copy are both tried,
with the primal and the dual solver, each at the loosest tolerance that brings its objective within 1e-4 of
the optimum. The fastest is timed. `LinearSVM` runs at its default tolerance, which proves the same 1e-4.
Neither fits an intercept, because LIBLINEAR would penalise it; the last column times `LinearSVM` with one.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from time import perf_counter
from typing import Any

import numpy as np
from liblinear import liblinearutil
from scipy import sparse
from sklearn.datasets import load_breast_cancer, make_classification
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from timing import pass_seconds, race, report
from tqdm import tqdm

from widemargin import LinearSVM
from widemargin.data.obtain import obtain

ACCURACY = 1e-4
PATIENCE = 5.0  # seconds, after which a peer's tolerance is tightened no further


@cache
def load(name: str) -> tuple[str, Any, np.ndarray]:
    if name == "noisy":
        X, y = make_classification(100_000, 50, n_informative=20, flip_y=0.1, random_state=0)
        return "generated, noisy", X, y
    if name == "cancer":
        return "breast cancer, unscaled", *load_breast_cancer(return_X_y=True)
    data = obtain(name)
    X = StandardScaler().fit_transform(data.X) if name == "sylva" else data.X
    return data.source, X.astype(np.float64), data.y == data.y.max()


CASES = {
    "dense": ("gisette_scale", "squared_hinge", 1.0),
    "sparse": ("rcv1.binary", "squared_hinge", 1.0),
    "sparse-hinge": ("rcv1.binary", "hinge", 1.0),
    "sparse-large-C": ("rcv1.binary", "squared_hinge", 30.0),
    "usps": ("usps", "squared_hinge", 1.0),
    "sylva": ("sylva", "squared_hinge", 1.0),
    "noisy": ("noisy", "squared_hinge", 1.0),
    "unscaled": ("cancer", "squared_hinge", 1.0),
}


def objective(w: np.ndarray, X: Any, y: np.ndarray, loss: str, C: float) -> float:
    slack = np.maximum(1 - y * (X @ w), 0)
    return float(w @ w / 2 + C * np.sum(slack**2 if loss == "squared_hinge" else slack))


def official(X: Any, y: np.ndarray, loss: str, C: float, dual: bool, tol: float) -> np.ndarray:
    solver = 3 if loss == "hinge" else 1 if dual else 2
    model = liblinearutil.train(y, X, f"-s {solver} -c {C} -e {tol} -q")
    return np.ctypeslib.as_array(model.w, (X.shape[1],)) * model.get_labels()[0]


def bundled(X: Any, y: np.ndarray, loss: str, C: float, dual: bool, tol: float) -> np.ndarray:
    return (
        LinearSVC(C=C, loss=loss, dual=dual, tol=tol, fit_intercept=False, random_state=0).fit(X, y).coef_[0]
    )


def peers(X: Any, y: np.ndarray, loss: str, C: float) -> Iterator[tuple[str, Callable[..., np.ndarray], Any]]:
    # LIBLINEAR's package wants a sparse matrix, and scikit-learn 32-bit indices. Converting is not timed.
    csr = sparse.csr_matrix(X)
    csr = sparse.csr_matrix((csr.data, csr.indices.astype(np.int32), csr.indptr.astype(np.int32)), csr.shape)
    for dual in (True, False) if loss == "squared_hinge" else (True,):
        tols = 3.0 ** -np.arange(0, 16) * (1 if dual else 1e-2)
        kind = "dual" if dual else "primal"
        yield f"LinearSVC, {kind}", partial(bundled, csr if sparse.issparse(X) else X, y, loss, C, dual), tols
        yield f"liblinear, {kind}", partial(official, csr, y, loss, C, dual), tols


def fastest_peer(X: Any, y: np.ndarray, loss: str, C: float, optimum: float) -> tuple[str, Callable[[], Any]]:
    """The fastest peer that is accurate enough or, if none is, the most accurate."""
    trials = []
    for name, fit, tols in peers(X, y, loss, C):
        for tol in tols:
            start = perf_counter()
            w = fit(tol)
            seconds, excess = perf_counter() - start, objective(w, X, y, loss, C) / optimum - 1
            trials.append((max(excess, ACCURACY), seconds, f"{name}, tol {tol:.1g}", partial(fit, tol)))
            best_excess, best_seconds, *_ = min(trials, key=lambda trial: trial[:2])
            if excess <= ACCURACY or seconds > (best_seconds if best_excess == ACCURACY else PATIENCE):
                break
    return min(trials, key=lambda trial: trial[:2])[2:]


def run(case: str) -> dict[str, Any]:
    name, loss, C = CASES[case]
    title, X, labels = load(name)
    y = np.where(labels, 1.0, -1.0)

    def ours(fit_intercept: bool = False, tol: float = ACCURACY) -> np.ndarray:
        return LinearSVM(C, loss, fit_intercept, tol=tol).fit(X, y).coef_[0]

    optimum = objective(ours(tol=1e-7), X, y, loss, C)
    peer_name, peer = fastest_peer(X, y, loss, C, optimum)
    timings = race({"ours": ours, "peer": peer, "intercept": partial(ours, True)}, repeats=7, patience=4)
    excess = {key: objective(timings[key].result, X, y, loss, C) / optimum - 1 for key in ("ours", "peer")}
    return {
        "data": f"{title}, {X.shape[0]:,} x {X.shape[1]:,}",
        "loss, C": f"{loss}, {C:g}",
        "fastest peer": peer_name,
        "peer s": timings["peer"].seconds,
        "ours s": timings["ours"].seconds,
        "ratio": timings["ours"].speed_up_over(timings["peer"]),
        "in passes": timings["ours"].seconds / pass_seconds(X),
        "peer's excess": excess["peer"],
        "our excess": excess["ours"],
        "with intercept s": timings["intercept"].seconds,
    }


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Liblinear failed to converge")
    report([run(case) for case in tqdm(sys.argv[1:] or CASES, unit="case")])
