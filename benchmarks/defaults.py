"""`widemargin train` with no options, beside a grid search: python benchmarks/defaults.py [SET ...]

Both are judged on test rows that neither has seen, and the table is written to docs/defaults.md. The files
come from the folder WIDEMARGIN_DATA. Each grid search runs once and is then kept in the user's cache folder,
as is the last default run of each set that is not named.
"""

import argparse
import json
import lzma
import os
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file
from sklearn.model_selection import StratifiedShuffleSplit, train_test_split
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from timing import machine

from widemargin import KernelSVMCV
from widemargin.data.obtain import obtain

MIRROR = Path(os.environ.get("WIDEMARGIN_DATA", "."))
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "widemargin" / "defaults"
TABLE = Path(__file__).parents[1] / "docs" / "defaults.md"


def mnist():
    data = obtain("mnist")
    if data.stand_in:
        sys.exit(data.note)
    return data.X.astype(np.float32), data.X_test.astype(np.float32), data.y, data.y_test


def skin():
    data = np.load(MIRROR / "skin" / "33_skin.npz")
    return train_test_split(data["X"].astype(float), data["y"], test_size=0.2, random_state=0)


def letter():
    table = pd.read_csv(MIRROR / "letter" / "letter-recognition.data.xz")
    X, y = table.iloc[:, 1:].to_numpy(float), pd.factorize(table["Letter"], sort=True)[0]
    return X[:16_000], X[16_000:], y[:16_000], y[16_000:]


def a9a():
    def read(name):
        with lzma.open(MIRROR / "a9a" / name) as stream:
            X, y = load_svmlight_file(stream, n_features=123)
        return X.toarray(), y.astype(int)

    (X, y), (X_test, y_test) = read("a9a.xz"), read("a9a.t.xz")
    return X, X_test, y, y_test


# Each set's loader, the scaling that is usual for it, and the values of C and gamma to search.
SETS = {
    "letter": (letter, StandardScaler(), [1, 3, 10, 30, 100, 300], [0.03, 0.06, 0.12, 0.25, 0.5, 1]),
    "a9a": (
        a9a,
        FunctionTransformer(),
        [0.3, 1, 3, 10, 30, 100, 300],
        [0.0004, 0.0013, 0.004, 0.012, 0.04, 0.12],
    ),
    "skin": (skin, StandardScaler(), [1, 10, 100, 1000], [1, 4, 16, 64, 256, 1024]),
    "mnist": (mnist, FunctionTransformer(lambda X: X / 255), [1, 3, 10, 30], [0.012, 0.025, 0.05]),
}


def grid_search(name):
    """Every point of the grid is fitted to four fifths of the training rows, and the best to all of them."""
    load, scaler, Cs, gammas = SETS[name]
    X, X_test, y, y_test = load()
    start = process_time()
    search = KernelSVMCV(Cs, gammas, cv=StratifiedShuffleSplit(1, test_size=0.2, random_state=0))
    search.fit(scaler.fit_transform(X), y)
    seconds = process_time() - start
    accuracy = search.score(scaler.transform(X_test), y_test)
    return {"accuracy": accuracy, "seconds": seconds, "parameters": search.best_params_, "shape": X.shape}


def default(name):
    def run(line):
        command = [sys.executable, "-m", "widemargin", *line.split(), "--json"]
        return json.loads(subprocess.check_output(command, cwd=folder))

    X, X_test, y, y_test = SETS[name][0]()
    with TemporaryDirectory() as folder:
        np.savez(Path(folder) / "train.npz", X=X, y=y)
        np.savez(Path(folder) / "test.npz", X=X_test, y=y_test)
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        trained = run("train train.npz -o model")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        predicted = run("predict model test.npz -o predictions.csv")
    return {
        # A row that gets no prediction counts as an error.
        "accuracy": predicted["accuracy"] * predicted["labelled"] / len(y_test),
        "not_predicted": predicted["not_predicted"],
        "seconds": after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime,
        "held_out": trained["held_out"]["accuracy"]["mean"],
        "method": trained["method"],
        "parameters": trained["parameters"],
    }


def cached(name, side, measure, is_stale=False):
    path = CACHE / f"{name}.{side}.json"
    if is_stale or not path.exists():
        result = measure(name)
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(result))
    return json.loads(path.read_text())


def row(name, ours, theirs):
    def listed(parameters):
        return ", ".join(f"{key} {value:.3g}" for key, value in parameters.items())

    return {
        "Set": name,
        "Training rows": "{:,} x {:,}".format(*theirs["shape"]),
        "Default (%)": f"{100 * ours['accuracy']:.2f}",
        "Grid (%)": f"{100 * theirs['accuracy']:.2f}",
        "Difference": f"{100 * (ours['accuracy'] - theirs['accuracy']):+.2f}",
        "Not predicted": ours["not_predicted"],
        "Printed score (%)": f"{100 * ours['held_out']:.2f}",
        "Default's choice": f"{ours['method']}, {listed(ours['parameters'])}",
        "Grid's choice": listed(theirs["parameters"]),
        "Default (CPU s)": f"{ours['seconds']:.0f}",
        "Grid (CPU s)": f"{theirs['seconds']:.0f}",
    }


PAGE = """\
# The defaults beside a grid search

Written by `python benchmarks/defaults.py`, on {machine}.

{table}

Both accuracies are on test rows that neither side trained or tuned on: the sets' own for MNIST and a9a, the
last 4,000 rows of letter, and a random fifth of skin, whose colours recur in its training rows. A row that
gets no prediction counts as an error. The printed score is the held-out accuracy that `train` reports.

The default is `widemargin train` on the raw values, with no options; its time includes reading and scoring.
The grid search is of an RBF kernel SVM. It fits every point to four fifths of the training rows, scores it
on the rest, and fits the best to all of them. MNIST is divided by 255, a9a is left as it is, and the others
are standardised. The two sides scale differently, so their gammas cannot be compared.

{grids}
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", metavar="SET", help=f"any of {', '.join(SETS)}; all by default")
    named = parser.parse_args().sets or SETS
    rows = [
        row(name, cached(name, "default", default, name in named), cached(name, "grid", grid_search))
        for name in SETS
    ]
    grids = [
        {"Set": name, "C": ", ".join(map(str, Cs)), "gamma": ", ".join(map(str, gammas))}
        for name, (_, _, Cs, gammas) in SETS.items()
    ]
    table, grids = (
        pd.DataFrame(each).to_markdown(index=False, disable_numparse=True) for each in (rows, grids)
    )
    TABLE.write_text(PAGE.format(machine=machine(), table=table, grids=grids), encoding="utf-8")
    print(table)


if __name__ == "__main__":
    main()
