"""KernelSVM beside scikit-learn-intelex and scikit-learn: python benchmarks/kernel_svm.py [CASE ...]

Each peer runs in the precisions and with the caches that may suit it, and the fastest is the one to beat.
A peer that is far behind another on the first few thousand rows is left out of the whole, as it would take
minutes.
"""

import argparse
from functools import partial
from itertools import combinations
from statistics import geometric_mean

import numpy as np
from kernel_cases import CASES
from scipy import sparse
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.svm import SVC
from sklearn.utils import compute_sample_weight, gen_batches
from sklearnex.svm import SVC as IntelexSVC
from threadpoolctl import threadpool_limits
from timing import product_rate, race, report

from widemargin import KernelSVM
from widemargin.kernels import resolve_gamma
from widemargin.memory import peak_megabytes

PILOT_ROWS, FAR_BEHIND = 4000, 2.5


def contenders(case, X):
    """Each contender's estimator, and the data in the precision that it is given."""
    caches = [case.cache_size] if case.cache_size else [200, 2048]
    entries = {
        "ours": (KernelSVM(**case.parameters, cache_size=case.cache_size or "auto", n_jobs=case.threads), X)
    }
    for dtype, cache in [*((np.float32, cache) for cache in caches), (np.float64, caches[-1])]:
        peer = IntelexSVC(**case.parameters, cache_size=cache, n_jobs=case.threads)
        entries[f"intelex {np.dtype(dtype)} {cache} MB"] = peer, X.astype(dtype)
    entries["scikit-learn"] = SVC(**case.parameters, cache_size=caches[-1]), X.astype(np.float64)
    return entries


def in_the_running(entries, y):
    """Also warms them up."""
    pilots = {key: partial(model.fit, X[:PILOT_ROWS], y[:PILOT_ROWS]) for key, (model, X) in entries.items()}
    for model, X in entries.values():
        model.fit(X[:1000], y[:1000]).predict(X[:10])
    seconds = {key: timing.seconds for key, timing in race(pilots, repeats=1).items()}
    best = min(value for key, value in seconds.items() if key != "ours")
    return {key: entries[key] for key in entries if key == "ours" or seconds[key] <= FAR_BEHIND * best}


def floors(model, X, y, X_test):
    """Seconds of float32 matrix products for the kernel values that a fit's proof and a prediction need.

    A proof needs each support vector against every sample of the classes that its machines see.
    """
    if sparse.issparse(X):
        return np.nan, np.nan
    sizes, pairs = np.unique(y, return_counts=True)[1], combinations(range(len(model.classes_)), 2)
    is_needed = np.zeros((len(sizes), len(model.support_)), bool)
    for pair, coefficients in zip(pairs, model.dual_coef_, strict=True):
        is_needed[list(pair)] |= coefficients != 0
    per_value = X.shape[1] / product_rate(np.float32)
    return per_value * (sizes @ is_needed).sum(), per_value * len(model.support_) * X_test.shape[0]


def pair_coefficients(model, codes):
    """y * alpha for each pair of classes (pairs x support vectors), positive for the second class."""
    if isinstance(model, KernelSVM):
        return model.dual_coef_
    packed = model.dual_coef_.toarray() if sparse.issparse(model.dual_coef_) else model.dual_coef_
    alpha, own = np.abs(packed).astype(np.float64), codes[model.support_]
    pairs = combinations(range(len(model.classes_)), 2)
    return np.array([alpha[a] * (own == b) - alpha[b - 1] * (own == a) for a, b in pairs])


def evaluate(model, X, y, costs, parameters):
    """The summed dual objective and the worst KKT violation, in float64, from the coefficients alone."""
    X, codes, kernel = (
        X.astype(np.float64),
        np.unique(y, return_inverse=True)[1],
        parameters.get("kernel", "rbf"),
    )
    gamma = resolve_gamma(parameters.get("gamma", "scale"), kernel, X)
    options = {"gamma": gamma, "degree": parameters.get("degree", 3), "coef0": parameters.get("coef0", 0)}
    coefficients, support = pair_coefficients(model, codes), X[model.support_]
    outputs = np.hstack(
        [
            coefficients @ pairwise_kernels(support, X[batch], kernel, filter_params=True, **options)
            for batch in gen_batches(len(y), 1000)
        ]
    )
    objective = violation = 0.0
    for m, (negative, positive) in enumerate(combinations(range(codes.max() + 1), 2)):
        beta, signs = np.zeros(len(y)), 1.0 * (codes == positive) - (codes == negative)
        beta[model.support_] = coefficients[m]
        gradient, slack = signs - outputs[m], 1e-6 * costs  # a float32 coefficient is only near its bound
        can_rise = np.where(signs > 0, beta < costs - slack, beta < 0)
        can_fall = np.where(signs < 0, beta > slack - costs, beta > 0)
        objective += beta @ (signs + gradient) / 2
        violation = max(violation, gradient[can_rise].max() - gradient[can_fall].min())
    return objective, violation


def measure(name, repeats):
    case = CASES[name]
    X, y, X_test, y_test = case.load()
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y)) if case.weighted else None
    entries = in_the_running(contenders(case, X), y)
    fits = race(
        {key: partial(model.fit, data, y, weights) for key, (model, data) in entries.items()}, repeats, 6
    )
    tests = {key: X_test.astype(data.dtype) for key, (_, data) in entries.items()}
    predictions = race({key: partial(fits[key].result.predict, tests[key]) for key in fits}, repeats, 2)
    fit_peer, predict_peer = (
        min(list(each)[1:], key=lambda key: each[key].seconds) for each in (fits, predictions)
    )

    costs = case.parameters.get("C", 1) * compute_sample_weight(case.parameters.get("class_weight"), y)
    costs = costs if weights is None else costs * weights
    ours, theirs = (evaluate(fits[key].result, X, y, costs, case.parameters) for key in ("ours", fit_peer))
    errors = [100 * np.mean(predictions[key].result != y_test) for key in ("ours", fit_peer)]
    fit_floor, predict_floor = floors(fits["ours"].result, X, y, X_test)
    return {
        "case": name + "*" * case.tuned,
        "rows x features": "{:,} x {:,}".format(*X.shape),
        "fit s": fits["ours"].seconds,
        "peer s": fits[fit_peer].seconds,
        "fit ratio": fits["ours"].speed_up_over(fits[fit_peer]),
        "fit over floor": fits["ours"].seconds / fit_floor,
        "predict s": predictions["ours"].seconds,
        "predict ratio": predictions["ours"].speed_up_over(predictions[predict_peer]),
        "predict over floor": predictions["ours"].seconds / predict_floor,
        "peak MB": round(peak_megabytes(partial(entries["ours"][0].fit, X, y, weights))),
        "objective, ours / peer - 1": f"{ours[0] / theirs[0] - 1:.0e}",
        "KKT, ours / peer": f"{ours[1]:.1e} / {theirs[1]:.1e}",
        "test error %": "{:.2f} / {:.2f}".format(*errors),
        "fastest peer": fit_peer,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    rows = []
    for name in arguments.cases or CASES:
        with threadpool_limits(CASES[name].threads):
            rows.append(measure(name, arguments.repeats))
        print(*rows[-1].values(), sep="  ", flush=True)
    report(rows)
    timed = [row["fit ratio"] for row in rows if row["peer s"] >= 0.02] or [np.nan]
    print(f"\nFits of 20 ms or more: geometric mean {geometric_mean(timed):.1f}x, least {min(timed):.1f}x")


if __name__ == "__main__":
    main()
