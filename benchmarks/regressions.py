"""This checkout beside an earlier commit, on the other benchmarks' cases.

    python benchmarks/regressions.py COMMIT [PATTERN ...]

Each version runs in a process of its own, and the two take turns. A ratio is this checkout's least time over
the commit's, so above 1 is slower. The least time is the one that other work on the machine disturbs least.
"""

import argparse
import subprocess
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, sleep

import joblib

ROOT = Path(__file__).resolve().parents[1]
MOST_REPEATS, FEWEST_REPEATS = 15, 3
loaded = {}  # A worker's case, and the model that it last fitted.


def cases():
    """Yield each case's name, and a function that gives its estimator, settings, data and test rows."""
    # These import widemargin, which a worker must not do until it has been told which version to use.
    import growth
    import kernel_cases
    import kernel_search
    import linear_svm
    import lp_svm
    import lq_svm
    import numpy as np
    import projected_svm

    def kernel(case):
        X, y, X_test, _ = case.load()
        weights = np.random.default_rng(0).uniform(0.5, 2, len(y)) if case.weighted else None
        settings = case.parameters | {"cache_size": case.cache_size or "auto", "n_jobs": case.threads}
        return "KernelSVM", settings, (X, y, weights), X_test

    def search(load):
        X, y = load()[:2]
        return "KernelSVMCV", {"Cs": kernel_search.CS, "gammas": kernel_search.gammas_of(X)}, (X, y), None

    def linear(name, loss, C):
        return "LinearSVM", {"C": C, "loss": loss, "fit_intercept": False}, linear_svm.load(name)[1:], None

    def path(name, q):
        _, X, y = lq_svm.load(name)
        cs, qs = (lq_svm.path_of_cs(X, y, q), [q]) if q else (lq_svm.PAPER_CS, lq_svm.PAPER_QS)
        return "lq_path", {"fit_intercept": False}, (X, y, cs, qs), None

    def projected(settings):
        X = np.empty((200_000, 5000), np.float32)
        return "ProjectedSVM", settings | {"random_state": 0}, (X, projected_svm.fill(X, seed=2)), None

    def plain(estimator, settings, make):
        return estimator, settings, make(), None

    for name, case in kernel_cases.CASES.items():
        yield f"kernel:{name}", partial(kernel, case)
    for name, load in kernel_search.CASES.items():
        yield f"search:{name}", partial(search, load)
    for name, (make, settings) in lp_svm.CASES.items():
        yield f"lp:{name}", partial(plain, "LPSVM", settings, make)
    for name, settings in lp_svm.ALONE.items():
        yield f"lp:{name}", partial(plain, "LPSVM", settings, partial(lp_svm.digits, "mnist", [9], [6], None))
    for name, case in linear_svm.CASES.items():
        yield f"linear:{name}", partial(linear, *case)
    yield "lq:grid", partial(path, "colon", None)
    for name in lq_svm.SETS:
        yield f"lq:lasso-{name}", partial(path, name, 1)
        yield f"lq:half-{name}", partial(path, name, 0.5)
    for name, (make, usual, _) in growth.ESTIMATORS.items():
        for scale in growth.SCALES:
            yield f"growth:{name}-{scale}x", partial(plain, name, {}, partial(make, scale * usual))
    yield "projected:exact", partial(projected, {})
    yield "projected:drp", partial(projected, {"refine": False})


def use_source(folder):
    sys.path.insert(0, str(folder))
    warnings.simplefilter("ignore")


def load(path):
    loaded["case"] = joblib.load(path, mmap_mode="r" if path.stat().st_size > 2**31 else None)


def seconds(step):
    import widemargin

    name, settings, data, X_test = loaded["case"]
    sleep(0.1)  # The other worker's threads spin for a while before they rest.
    start = perf_counter()
    if step == "predict":
        loaded["model"].predict(X_test)
    elif name == "lq_path":
        widemargin.lq_path(*data, **settings)
    else:
        loaded["model"] = getattr(widemargin, name)(**settings).fit(*data)
    return perf_counter() - start


def least_times(workers, step, patience):
    turns = []
    while len(turns) < FEWEST_REPEATS or (len(turns) < MOST_REPEATS and sum(map(sum, turns)) < patience):
        turns.append([worker.submit(seconds, step).result() for worker in workers])
    return [min(times) for times in zip(*turns, strict=True)]


def main():
    from timing import report

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commit")
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help='such as "kernel:*"; all by default')
    parser.add_argument(
        "--patience", type=float, default=3, help="seconds after which a case is not repeated"
    )
    options, rows = parser.parse_args(), []
    with TemporaryDirectory() as scratch:
        # The folder is kept, so that the commit's solvers are compiled only once.
        earlier, file = ROOT / "build" / options.commit, Path(scratch, "case")
        if not earlier.exists():
            subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, earlier], check=True)
            subprocess.run(["git", "-C", earlier, "checkout", "--quiet", options.commit], check=True)
        spawn = get_context("spawn")
        workers = [ProcessPoolExecutor(1, spawn, use_source, (tree / "src",)) for tree in (earlier, ROOT)]
        for name, make in cases():
            if options.patterns and not any(fnmatch(name, pattern) for pattern in options.patterns):
                continue
            joblib.dump(case := make(), file)
            steps, case = ["fit"] if case[-1] is None else ["fit", "predict"], None
            for worker in workers:
                worker.submit(load, file).result()
            for step in steps:
                before, now = least_times(workers, step, options.patience)
                rows.append(
                    {"case": name, "step": step, "before s": before, "now s": now, "ratio": now / before}
                )
                print(f"{name:32} {step:8} {before:9.4f} {now:9.4f} {now / before:6.2f}", flush=True)
    report(sorted(rows, key=lambda row: -row["ratio"])[:10])


if __name__ == "__main__":
    main()
