"""`lq_path` beside the paper's conjugate gradients, celer and skglm.

python benchmarks/lq_svm.py [grid] [lasso] [lasso_objective] [half] [defaults]
"""

import sys
import warnings
from functools import cache, partial

import celer
import numpy as np
import skglm
from scipy import sparse
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import scale
from timing import pass_seconds, race, report

from widemargin import LqSVM, LqSVMCV, lq_path
from widemargin.data.obtain import Unavailable, obtain
from widemargin.solvers.lq.objective import entry_thresholds

PAPER_CS, PAPER_QS = 2.0 ** np.arange(-4, 14), np.arange(1, 21) / 5
GAP = 1e-6
SETS = ["colon", "lymphoma", "arcene", "sylva", "gisette_scale", "tr11", "rcv1.binary"]


@cache
def load(name):
    """A title, features, and labels of +1 for the largest class. Dense features are standardised."""
    data = obtain(name)
    X, y = data.X.astype(np.float64), np.where(data.y == np.argmax(np.bincount(data.y + 1)) - 1, 1.0, -1.0)
    if sparse.issparse(X):
        X = X[:, X.getnnz(axis=0) > 0]
        X.data = np.log1p(X.data) if name == "tr11" else X.data
    else:
        X = SimpleImputer().fit_transform(np.log(X) if data.source == "colon" else X)
        X = np.clip(scale(X[:, X.std(axis=0) > 0]), -1, 1)
    return f"{data.source} {X.shape[0]:,} x {X.shape[1]:,}", X, y


def available(names=None):
    for name in names or SETS:
        try:
            yield load(name)
        except Unavailable as error:
            print(error)


def objectives(X, y, coefs, cs, q):
    """One value for each c, recomputed from the weights alone."""
    return ((y[:, None] - X @ coefs.T) ** 2).sum(axis=0) / 2 + cs / q * (np.abs(coefs) ** q).sum(axis=1)


def lasso_bounds(X, y, coefs, cs):
    """For each c, the dual's value at the residual, scaled to be feasible."""
    r = y[:, None] - X @ coefs.T
    r /= np.maximum(np.abs(X.T @ r).max(axis=0) / cs, 1)
    return y @ r - (r**2).sum(axis=0) / 2


def worst_gap(X, y, coefs, cs, bounds=None):
    bounds = lasso_bounds(X, y, coefs, cs) if bounds is None else bounds
    return np.max(1 - bounds / objectives(X, y, coefs, cs, 1))


def path_of_cs(X, y, q):
    """Twenty values, down to where a weight enters at a hundredth of the largest correlation."""
    norms = np.asarray((X.multiply(X) if sparse.issparse(X) else X**2).sum(axis=0)).ravel()
    top = np.max(np.abs(X.T @ y) / entry_thresholds(norms, q))
    return (top * np.geomspace(0.9, 0.01, 20)) ** (2 - q)


def by_columns(X):
    return X.tocsc() if sparse.issparse(X) else np.asfortranarray(X)


def by_celer(X, y, cs, tol):
    return celer.celer_path(X, y, "lasso", alphas=cs / len(y), tol=tol, max_iter=100, prune=True)[1].T


def by_skglm(X, y, cs, q, tol):
    """Its loss is ours over n, and its penalty alpha |w|^q. Each c starts from the last."""
    penalty = skglm.penalties.L1(1.0) if q == 1 else skglm.penalties.L0_5(1.0)
    strategy = "subdiff" if q == 1 else "fixpoint"
    solver = skglm.solvers.AndersonCD(tol=tol, fit_intercept=False, ws_strategy=strategy, max_iter=100)
    return solver.path(X, y, skglm.datafits.Quadratic(), penalty, alphas=cs / (q * len(y)))[1].T


def ours(X, y, cs, q, tol=None):
    return lq_path(X, y, cs, [q], fit_intercept=False, tol=tol)[0][0]


def grid():
    """The paper's 360 points on colon, with its penalised intercept as a column of ones."""
    title, X, y = load("colon")
    A = np.column_stack([X, np.ones(len(y))])
    path = partial(lq_path, A, y, fit_intercept=False)
    path([1], [0.5, 1.5]), path([1], [0.5], solver="cg")
    timings = race(
        {
            "lq_path": lambda: path(PAPER_CS, PAPER_QS)[0],
            "lq_path, free intercept": lambda: lq_path(X, y, PAPER_CS, PAPER_QS),
            "CG, whole grid": lambda: path(PAPER_CS, PAPER_QS, solver="cg"),
            "CG, point by point": lambda: np.array(
                [[path([c], [q], solver="cg")[0][0, 0] for c in PAPER_CS] for q in PAPER_QS]
            ),
        },
        patience=12,
    )
    slow = timings["CG, point by point"]
    report([{title: name, "s": t.seconds, "speed-up": t.speed_up_over(slow)} for name, t in timings.items()])
    pairs = zip(slow.result, timings["lq_path"].result, PAPER_QS, strict=True)
    ratios = np.array(
        [objectives(A, y, a, PAPER_CS, q) / objectives(A, y, b, PAPER_CS, q) for a, b, q in pairs]
    )
    report(
        [
            {
                "CG's objective over ours": name,
                "points": part.size,
                "ours lower": np.sum(part > 1 + 1e-8),
                "ours higher": np.sum(part < 1 - 1e-8),
                "least": f"{part.min():.9f}",
                "median": np.median(part),
                "greatest": part.max(),
            }
            for name, part in {"q >= 1": ratios[PAPER_QS >= 1], "q < 1": ratios[PAPER_QS < 1]}.items()
        ]
    )


def lasso(shared_bound=False):
    """q = 1. Each tool gets the loosest tolerance at which its whole path has a relative gap under GAP."""
    rows = []
    for title, X, y in available():
        cs, columns = path_of_cs(X, y, 1), by_columns(X)
        bounds = lasso_bounds(X, y, ours(X, y, cs, 1, 1e-10), cs) if shared_bound else None
        tools = {
            "ours": partial(ours, X, y, cs, 1),
            "celer": partial(by_celer, columns, y, cs),
            "skglm": partial(by_skglm, columns, y, cs, 1),
        }
        contenders = {}
        for name, run in tools.items():
            for tol in 10.0 ** -np.arange(3 if shared_bound else 6, 13):
                if worst_gap(X, y, run(tol), cs, bounds) <= GAP:
                    break
            contenders[name] = partial(run, tol)
        timings = race(contenders, patience=4)
        rows.append(
            {
                "q = 1": title,
                **{f"{name} s": timing.seconds for name, timing in timings.items()},
                "speed-up": min(timings["ours"].speed_up_over(timings[peer]) for peer in ("celer", "skglm")),
                "in passes": timings["ours"].seconds / pass_seconds(X),
                **{f"{name} gap": worst_gap(X, y, t.result, cs, bounds) for name, t in timings.items()},
            }
        )
    report(rows)


def lasso_objective():
    """The same, with one tight bound for all, so that a tool needs a low objective but no proof of it."""
    lasso(shared_bound=True)


def half():
    """q = 1/2, where the two may find different minima. celer has no such penalty."""
    rows = []
    for title, X, y in available():
        cs = path_of_cs(X, y, 0.5)
        tools = {
            "ours": partial(ours, X, y, q=0.5),
            "skglm": partial(by_skglm, by_columns(X), y, q=0.5, tol=1e-5),
        }
        for run in tools.values():
            run(cs=cs[:3])
        timings = race({name: partial(run, cs=cs) for name, run in tools.items()}, patience=4)
        ratios = np.divide(*(objectives(X, y, timing.result, cs, 0.5) for timing in timings.values()))
        rows.append(
            {
                "q = 1/2": title,
                **{f"{name} s": timing.seconds for name, timing in timings.items()},
                "speed-up": timings["ours"].speed_up_over(timings["skglm"]),
                "ours lower": np.sum(ratios < 1 - 1e-6),
                "ours higher": np.sum(ratios > 1 + 1e-6),
                "mean objective ratio": ratios.mean(),
                "worst": ratios.max(),
            }
        )
    report(rows)


def defaults():
    """The estimators as users call them."""
    models = [LqSVM(), LqSVM(q=0.5), LqSVM(q=1.5), LqSVM(q=3), LqSVM(n_features=20), LqSVMCV()]
    rows = []
    for title, X, y in available(["colon", "arcene", "sylva", "tr11"]):
        LqSVMCV().fit(X[::10, :50], np.arange(len(y[::10])) % 2)
        timings = race({f"{model} s": partial(model.fit, X, y) for model in models}, patience=0.5)
        seconds = {name: timing.seconds for name, timing in timings.items()}
        rows.append({"data": title, **seconds})
    report(rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # accuracy is judged here, from the weights
    parts = {part.__name__: part for part in (grid, lasso, lasso_objective, half, defaults)}
    for name in sys.argv[1:] or parts:
        parts[name]()
