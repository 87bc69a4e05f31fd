"""`widemargin.svm` beside scikit-learn and its Intel extension: python benchmarks/drop_in.py [CASE ...]

A run of all the cases writes its tables into docs/scikit-learn.md. The data sets are read from the folder
that WIDEMARGIN_DATA names.
"""

import argparse
import re
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import sklearn.svm
import sklearnex.svm
from defaults import MIRROR, a9a, letter
from kernel_cases import real
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler, scale
from sklearn.utils import gen_batches, shuffle
from timing import machine, race

from widemargin import svm

PAGE = Path(__file__).parents[1] / "docs" / "scikit-learn.md"
CACHE_MB = 2048
PILOT_ROWS, FAR_BEHIND = 4000, 1.15
PATIENCE = 4  # A contender that has used this many seconds is not repeated.
GRID = {"C": [0.1, 1.0, 10.0, 100.0], "epsilon": [0.02, 0.1, 0.5], "gamma": [1 / 32, 1 / 8, 1 / 2]}


def measurements(name, rows=None):
    """A regression set in a random order, with its features and its target standardised."""
    if name == "california":
        table = pd.read_csv(MIRROR / name / "housing.csv.xz").drop(columns="ocean_proximity").dropna()
    else:
        table = pd.read_csv(MIRROR / name / "data.csv.gz", header=None)
    values = shuffle(scale(table.to_numpy(float)), random_state=0)[:rows]
    return np.ascontiguousarray(values[:, :-1]), values[:, -1].copy()


def classes(name):
    if name == "a9a":
        X, X_test, y, y_test = a9a()
        return X[:12_000], y[:12_000], X_test[:5000], y_test[:5000]
    if name == "letter":
        X, X_test, y, y_test = letter()
        scaler = StandardScaler().fit(X)
        return scaler.transform(X), y, scaler.transform(X_test), y_test
    if name == "usps":
        return real("usps", dtype=np.float64)()
    return real("mnist", 4000, 1 / 255, lambda y: y % 2, np.float64)()


def kernel_peers(name, **parameters):
    """Each peer's estimator, and the precision of the data that it is given."""
    peers = {"scikit-learn": (getattr(sklearn.svm, name)(**parameters, cache_size=CACHE_MB), np.float64)}
    if hasattr(sklearnex.svm, name):
        for dtype in (np.float32, np.float64):
            peer = getattr(sklearnex.svm, name)(**parameters, cache_size=CACHE_MB)
            peers[f"intelex {np.dtype(dtype)}"] = peer, dtype
    return peers


def wrapped(wrap, peers):
    """Each peer in a meta-estimator, which either fits in turn or puts a fit on each core."""
    entries = {}
    for key, (peer, dtype) in peers.items():
        if key != "scikit-learn":
            entries[key] = wrap(peer), dtype
            peer = clone(peer).set_params(n_jobs=1)
        entries[f"{key}, a fit on each core"] = wrap(peer, n_jobs=-1), dtype
    return entries


def contest(ours, peers, X, y, pilot=None):
    """Time ours beside the peers that keep up in a pilot. Return the table's columns, and both fitted models.

    The pilot takes the first rows. A meta-estimator gives its own `pilot`, which makes one that does less.
    """

    def fit(model, dtype, rows=None):
        targets = y[:rows].astype(dtype) if y.dtype.kind == "f" else y[:rows]
        return partial(model.fit, X[:rows].astype(dtype), targets)

    pilot = pilot or clone
    for model, dtype in peers.values():
        fit(pilot(model), dtype, 500)()
    clone(ours).fit(X, y)  # Some of the solver is compiled only when a large fit first needs it.
    pilots = race({key: fit(pilot(model), dtype, PILOT_ROWS) for key, (model, dtype) in peers.items()}, 1)
    best = min(timing.seconds for timing in pilots.values())
    kept = sorted(peers, key=lambda key: pilots[key].seconds)[:2]
    runs = {key: fit(*peers[key]) for key in kept if pilots[key].seconds <= FAR_BEHIND * best}
    timings = race({"ours": fit(ours, np.float64), **runs}, patience=PATIENCE)
    mine, peer = timings["ours"], min(runs, key=lambda key: timings[key].seconds)
    columns = {
        "Rows x features": "{:,} x {:,}".format(*X.shape),
        "Ours (s)": f"{mine.seconds:.3g}",
        "Peer (s)": f"{timings[peer].seconds:.3g}",
        "Ratio": f"**{mine.speed_up_over(timings[peer]):.1f}**",
        "Fastest peer": peer,
    }
    return columns, (mine.result, timings[peer].result)


def gaps(models, X, loss):
    """Each model's relative duality gap, in float64 from its coefficients alone, with gamma="scale".

    `loss(f, b, beta)` gives the primal's and the dual's terms other than w.w / 2.
    """
    betas = np.zeros((len(models), len(X)))
    for beta, model in zip(betas, models, strict=True):
        beta[model.support_] = model.dual_coef_[0]
    support, gamma = np.flatnonzero(betas.any(axis=0)), 1 / (X.shape[1] * X.var())
    vectors, coefficients = X[support], betas[:, support]
    sums = np.hstack([coefficients @ rbf_kernel(vectors, X[rows], gamma) for rows in gen_batches(len(X), 64)])
    found = []
    for beta, outputs, model in zip(betas, sums, models, strict=True):
        b = float(np.ravel(model.intercept_)[0])
        half_norm, (primal, dual) = beta @ outputs / 2, loss(outputs + b, b, beta)
        found.append(f"{(2 * half_norm + primal - dual) / abs(dual - half_norm):.0e}")
    return {"Gap, ours / peer": " / ".join(found)}


def regression(name, C=10, epsilon=0.1):
    def loss(f, b, beta):
        return C * np.maximum(abs(y - f) - epsilon, 0).sum(), y @ beta - epsilon * abs(beta).sum()

    X, y = measurements(name)
    columns, models = contest(svm.SVR(C=C, cache_size=CACHE_MB), kernel_peers("SVR", C=C), X, y)
    return columns | gaps(models, X, loss)


def novelty(file, nu):
    X = shuffle(scale(np.load(MIRROR / "anomalies" / file)["X"].astype(float)), random_state=0)
    ours, peers = svm.OneClassSVM(nu=nu, cache_size=CACHE_MB), kernel_peers("OneClassSVM", nu=nu)
    columns, models = contest(ours, peers, X, np.ones(len(X)))
    return columns | gaps(models, X, lambda f, b, beta: (nu * len(X) * b + np.maximum(-f, 0).sum(), 0.0))


def probabilities(name, C):
    X, y, X_test, y_test = classes(name)
    peers = wrapped(partial(CalibratedClassifierCV, ensemble=False), kernel_peers("SVC", C=C))
    ours = svm.SVC(C=C, probability=True, cache_size=CACHE_MB)
    columns, models = contest(ours, peers, X, y, lambda peer: clone(peer).set_params(cv=2))
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        libsvm = sklearn.svm.SVC(C=C, probability=True, cache_size=CACHE_MB, random_state=0).fit(X, y)
    losses = [log_loss(y_test[:5000], model.predict_proba(X_test[:5000])) for model in (*models, libsvm)]
    return columns | {"Log loss, ours / peer / `SVC`": "{:.4f} / {:.4f} / {:.4f}".format(*losses)}


def search(name, rows):
    X, y = measurements(name, rows)
    peers = wrapped(partial(GridSearchCV, param_grid=GRID), kernel_peers("SVR"))
    ours = svm.SVRCV(GRID["C"], GRID["gamma"], GRID["epsilon"])
    middle = {"C": [1.0, 100.0], "gamma": [1 / 8]}
    columns, models = contest(ours, peers, X, y, lambda peer: clone(peer).set_params(param_grid=middle, cv=4))
    difference = np.subtract(*(model.cv_results_["mean_test_score"] for model in models))
    return columns | {"Largest difference in R²": f"{np.abs(difference).max():.0e}"}


TABLES = {
    "`SVR(C=10)`": {name: partial(regression, name) for name in ("california", "kin40k", "protein")},
    "`OneClassSVM`": {
        "shuttle, nu 0.1": partial(novelty, "32_shuttle.npz", 0.1),
        "mammography, nu 0.5": partial(novelty, "23_mammography.npz", 0.5),
        "annthyroid, nu 0.1": partial(novelty, "2_annthyroid.npz", 0.1),
    },
    "`SVC(probability=True)`": {
        "a9a, C 1": partial(probabilities, "a9a", 1),
        "letter, C 10": partial(probabilities, "letter", 10),
        "usps, C 10": partial(probabilities, "usps", 10),
        "mnist odd or even, C 10": partial(probabilities, "mnist", 10),
    },
    "`SVRCV`": {
        "california, searched": partial(search, "california", 2000),
        "kin40k, searched": partial(search, "kin40k", 1500),
        "protein, searched": partial(search, "protein", 2000),
    },
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="part of a case's name; all by default")
    wanted, tables = parser.parse_args().cases, []
    for title, cases in TABLES.items():
        rows = []
        for name, run in cases.items():
            if not wanted or any(part in name for part in wanted):
                rows.append({title: name.removesuffix(", searched"), **run()})
                print(*rows[-1].values(), sep="  ", flush=True)
        tables += [pd.DataFrame(rows).to_markdown(index=False, disable_numparse=True)] if rows else []
    text = "\n\n".join([f"Measured on {machine()}.", *tables])
    print(f"\n{text}")
    if not wanted:
        block = re.compile(r"(?<=<!-- speed -->\n).*(?=<!-- /speed -->)", re.DOTALL)
        PAGE.write_text(block.sub(lambda _: f"{text}\n", PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
