"""LPSVM against highspy given the whole linear programme as arrays.

    python benchmarks/lp_svm.py [CASE ...]

Both start from X and y. Where LPSVM chooses nu itself, the peer is told its choice for free. The peer's time
is that of its fastest method: each is run once, and stopped when it has taken as long as the best so far.
If the winner is quick, it is then timed five times, in turn with LPSVM. Presolve is off, which makes the
peer much faster; on the sixes and nines it is also run once with its default options.
"""

import argparse
from collections.abc import Callable
from functools import cache, partial
from time import perf_counter
from typing import Any

import highspy
import numpy as np
from scipy import sparse
from sklearn.datasets import make_blobs, make_classification, make_moons
from sklearn.metrics.pairwise import rbf_kernel
from timing import Timing, measured, pass_seconds, product_rate, race, report

from widemargin import LPSVM
from widemargin.data.obtain import obtain

Samples = tuple[np.ndarray, np.ndarray]

ROWS = 2000
PEER_METHODS = "simplex", "hipo", "ipx"
PEER_LIMIT = 600.0
REPEATED_UNDER = 2.5  # seconds
PAPER = {"C": np.inf, "gamma": 1 / (2 * 30**2)}  # Table 3 of Zhou, Zhang & Jiao
load = cache(obtain)


def digits(name: str, positive: list[int], negative: list[int], size: int | None = ROWS) -> Samples:
    data = load(name)
    if data.stand_in:
        raise SystemExit(data.note)
    rows = np.flatnonzero(np.isin(data.y, positive + negative))[:size]
    return data.X[rows].astype(np.float64) / data.value_range[1], np.isin(data.y[rows], positive)


def odd_even(name: str) -> Samples:
    return digits(name, [1, 3, 5, 7, 9], [0, 2, 4, 6, 8])


def arcene() -> Samples:
    data = load("arcene")
    return np.vstack([data.X, data.X_test]), np.append(data.y, data.y_test) > 0


def noisy(size: int) -> Samples:
    return make_classification(size, 20, n_informative=8, flip_y=0.1, random_state=1)


CASES: dict[str, tuple[Callable[[], Samples], dict[str, Any]]] = {
    "6-9": (lambda: digits("mnist", [9], [6]), {}),
    "6-9-paper": (lambda: digits("mnist", [9], [6]), PAPER),
    "odd-even": (lambda: odd_even("mnist"), {}),
    "odd-even-hard": (lambda: odd_even("mnist"), {"C": np.inf}),
    "usps-odd-even": (lambda: odd_even("usps"), {}),
    "noisy": (lambda: noisy(ROWS), {}),
    "moons": (lambda: make_moons(ROWS, noise=0.3, random_state=1), {}),
    "clouds": (lambda: make_blobs(ROWS, centers=[[0, 0], [1.2, 1.2]], random_state=1), {}),
    "linear-wide": (arcene, {"kernel": "linear"}),
    "linear-tall": (lambda: noisy(20_000), {"kernel": "linear"}),
}
ALONE = {"6-9-all": {}, "6-9-all-paper": PAPER}  # too large for the peer


def terms(X: np.ndarray, model: LPSVM) -> np.ndarray:
    return X if model.kernel == "linear" else rbf_kernel(X, gamma=model.gamma_)


def objective(M: np.ndarray, y: np.ndarray, costs: np.ndarray, a: np.ndarray, b: float, r: float) -> float:
    """r - c.xi, from the coefficients alone."""
    return r - costs @ np.maximum(r - y * (M @ np.clip(a, -1, 1) + b), 0)


def whole_lp(M: np.ndarray, y: np.ndarray, costs: np.ndarray | None, method: str, limit: float) -> Any:
    """(a, b, r), or None if the method did not finish. Without costs there are no slacks."""
    n, m = M.shape
    slacks = 0 if costs is None else n
    dense = sparse.csc_array(np.column_stack([y[:, None] * M, y, -np.ones(n)]))
    A = sparse.hstack([dense, sparse.eye_array(n, slacks)], format="csc")
    cost = np.concatenate([np.zeros(m), [0, -1], costs if slacks else []])
    lower = np.concatenate([-np.ones(m), [-np.inf], np.zeros(1 + slacks)])
    upper = np.concatenate([np.ones(m), np.full(2 + slacks, np.inf)])
    solver = highspy.Highs()
    tuned = {} if method == "defaults" else {"solver": method, "presolve": "off", "run_crossover": "off"}
    for name, value in ({"output_flag": False, "time_limit": limit} | tuned).items():
        solver.setOptionValue(name, value)
    nothing = np.zeros(0, np.int32)
    solver.addRows(n, np.zeros(n), np.full(n, np.inf), 0, nothing, nothing, np.zeros(0))
    solver.addCols(len(cost), cost, lower, upper, A.nnz, A.indptr[:-1], A.indices, A.data)
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    x = np.array(solver.getSolution().col_value)
    return x[:m], x[m], x[m + 1]


def against_peer(name: str) -> dict[str, Any]:
    make, settings = CASES[name]
    X, labels = make()
    model, y = LPSVM(**settings).fit(X, labels), np.where(labels, 1.0, -1.0)
    is_hard = model.C is not None
    costs = np.ones(len(y)) if is_hard else 1 / (2 * model.nu_[0] * np.bincount(labels)[1 * labels])

    def peer(method: str, limit: float = PEER_LIMIT) -> Any:
        return whole_lp(terms(X, model), y, None if is_hard else costs, method, limit)

    best, best_method, answer = PEER_LIMIT, PEER_METHODS[0], None
    for method in PEER_METHODS:
        start = perf_counter()
        if (found := peer(method, best)) is not None and (seconds := perf_counter() - start) < best:
            best, best_method, answer = seconds, method, found
    contenders = {"ours": lambda: LPSVM(**settings).fit(X, labels)}
    if best < REPEATED_UNDER:
        contenders["peer"] = partial(peer, best_method)
    timings = race(contenders, repeats=5)
    ours, theirs = timings["ours"], timings.get("peer", Timing([best] * 5))
    untuned = race({"peer": partial(peer, "defaults")}, 1)["peer"].seconds if name.startswith("6-9") else None
    reached = partial(objective, terms(X, model), y, costs)
    a = model.coef_[0] if model.kernel == "linear" else model.dual_coef_[0]
    floor = pass_seconds(X) if model.kernel == "linear" else len(X) * X.size / 2 / product_rate(np.float64)
    return {
        "case": name,
        "rows x features": f"{len(X):,} x {X.shape[1]:,}",
        "nu": "hard" if is_hard else f"{model.nu_[0]:.3f}",
        "LPSVM s": ours.seconds,
        "highspy s": theirs.seconds,
        "its method": best_method,
        "speed-up": ours.speed_up_over(theirs),
        "over floor": ours.seconds / floor,
        "over its defaults": untuned and untuned / ours.seconds,
        "objective, ours / its - 1": reached(a, model.intercept_[0], model.margin_[0]) / reached(*answer) - 1
        if answer
        else np.nan,
    }


def alone(name: str) -> dict[str, Any]:
    X, y = digits("mnist", [9], [6], size=None)
    model = LPSVM(**ALONE[name])
    seconds, megabytes = measured(partial(model.fit, X, y))
    return {
        "case": name,
        "rows": f"{len(X):,}",
        "LPSVM s": seconds,
        "added MB": megabytes,
        "relative gap": model.certificate_[0].relative_gap,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES | ALONE)}; all by default")
    names = parser.parse_args().cases or [*CASES, *ALONE]
    if unknown := set(names) - {*CASES, *ALONE}:
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    LPSVM().fit(*make_moons(400, noise=0.3, random_state=0))  # loads the compiled kernels
    for cases, run in ((CASES, against_peer), (ALONE, alone)):
        if rows := [run(name) for name in names if name in cases]:
            report(rows)


if __name__ == "__main__":
    main()
