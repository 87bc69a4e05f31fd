"""Time and peak memory at 1, 3 and 10 times a usual size: python benchmarks/growth.py [CASE ...]

Each point is a fresh process, so that no memory is left over from the last. With all the cases, it also draws
docs/growth.png.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context, set_forkserver_preload
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file, make_classification
from timing import measured, report

import widemargin
from widemargin.readers.options import Options
from widemargin.readers.samples import read_samples
from widemargin.reporting import style

SCALES = (1, 3, 10)
FIGURE = Path(__file__).parents[1] / "docs" / "growth.png"


def table(rows, features=40):
    return make_classification(rows, features, n_informative=10, flip_y=0.02, class_sep=1.5, random_state=0)


def genes(features, rows=100):
    X, y = np.random.default_rng(0).normal(size=(rows, features)), np.arange(rows) % 2
    X[:, :20] += y[:, None]
    return X, y


def text(rows, words=50_000):
    random = np.random.default_rng(0)
    X = sparse.random(rows, words, 60 / words, "csr", rng=random) / 4
    return X, X @ random.normal(size=words) > 0


def frame(X, y):
    return pd.DataFrame(X.round(4)).add_prefix("x").assign(label=y)


def write_csv(path, X, y):
    frame(X, y).to_csv(path, index=False)


def write_sheet(path, X, y):
    frame(X, y).to_excel(path, index=False)


def write_arff(path, X, y):
    attributes = "".join(f"@attribute x{j} numeric\n" for j in range(X.shape[1]))
    rows = frame(X, y).to_csv(index=False, header=False)
    path.write_text(f"@relation growth\n{attributes}@attribute label {{0,1}}\n@data\n{rows}")


# The data, its usual size, and what grows.
ESTIMATORS = {
    "KernelSVM": (table, 10_000, "rows"),
    "KernelSVMCV": (table, 1000, "rows"),
    "LPSVM": (table, 1000, "rows"),
    "LinearSVM": (text, 20_000, "rows"),
    "LinearSVMCV": (table, 10_000, "rows"),
    "ProjectedSVM": (partial(table, features=500), 10_000, "rows"),
    "LqSVM": (genes, 20_000, "features"),
    "LqSVMCV": (genes, 20_000, "features"),
}
READERS = {
    "tall.csv": (table, 20_000, "rows", write_csv),
    "wide.csv": (partial(genes, rows=60), 10_000, "features", write_csv),
    "book.xlsx": (table, 1000, "rows", write_sheet),
    "table.arff": (table, 5000, "rows", write_arff),
    "text.svm": (text, 10_000, "rows", lambda path, X, y: dump_svmlight_file(X, y, str(path))),
    "arrays.mat": (table, 100_000, "rows", lambda path, X, y: io.savemat(path, {"X": X, "y": y})),
    "arrays.npz": (table, 100_000, "rows", lambda path, X, y: np.savez(path, X=X, y=y)),
    "array.npy": (table, 100_000, "rows", lambda path, X, y: np.save(path, np.column_stack([X, y]))),
}


def fit(estimator, small, data):
    estimator().fit(*small)
    return measured(partial(estimator().fit, *data))


def read(small, path):
    options = Options(label="last" if path.suffix == ".npy" else None)
    read_samples(small, options)
    return measured(partial(read_samples, path, options))


def written(name, size, folder):
    make, _, _, write = READERS[name]
    path = Path(folder, f"{size}-{name}")
    write(path, *make(size))
    return path


def alone(function, *arguments):
    with ProcessPoolExecutor(1, get_context("forkserver")) as process:
        return process.submit(function, *arguments).result()


def grow(name):
    """Seconds and megabytes (scales x 2)."""
    if name in ESTIMATORS:
        (make, usual, _), estimator = ESTIMATORS[name], getattr(widemargin, name)
        small = make(max(usual // 4, 600))  # large enough to load the same compiled code
        return np.array([alone(fit, estimator, small, make(scale * usual)) for scale in SCALES])
    with TemporaryDirectory() as folder:
        small, sizes = written(name, 200, folder), [scale * READERS[name][1] for scale in SCALES]
        return np.array([alone(read, small, written(name, size, folder)) for size in sizes])


def draw(results):
    style.use_style()
    figure, axes = style.canvas(2, 2, height=6, sharex=True)
    for (seconds, memory), cases in zip(axes, (ESTIMATORS, READERS), strict=True):
        for index, name in enumerate(cases):
            look = style.series(index) | {"linestyle": "-" if index < len(style.COLOURS) else "--"}
            seconds.loglog(SCALES, results[name][:, 0], **look)
            memory.loglog(SCALES, results[name][:, 1].clip(min=1), label=name, **look)
        for panel, unit in ((seconds, "Seconds"), (memory, "Added megabytes")):
            low = panel.get_ylim()[0]
            for power, words, dashes in ((1, "linear growth", ":"), (2, "quadratic growth", "-.")):
                guide = low * np.power(SCALES, power)
                panel.loglog(SCALES, guide, color=style.GREY, linestyle=dashes, linewidth=0.8, label=words)
            panel.set_ylabel(unit)
            panel.set_xticks(SCALES, [f"{scale}x" for scale in SCALES])
            panel.set_xticks([], minor=True)
        memory.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.supxlabel("Size, over the usual one", size="medium")
    figure.savefig(FIGURE, dpi=130)


def row(name, result):
    usual, unit = (ESTIMATORS | READERS)[name][1:3]
    powers = np.log(result[-1] / result[-2].clip(min=1e-3)) / np.log(SCALES[-1] / SCALES[-2])
    return {
        "case": name,
        "1x": f"{usual:,} {unit}",
        "seconds": ", ".join(f"{value:.2g}" for value in result[:, 0]),
        "power": round(powers[0], 1),
        "added MB": ", ".join(f"{value:.0f}" for value in result[:, 1]),
        "its power": round(powers[1], 1),
    }


if __name__ == "__main__":
    set_forkserver_preload(["sklearn.datasets", "matplotlib.figure", "pandas", "numba", "pyarrow.compute"])
    results = {name: grow(name) for name in sys.argv[1:] or ESTIMATORS | READERS}
    report([row(*each) for each in results.items()])
    if not sys.argv[1:]:
        draw(results)
