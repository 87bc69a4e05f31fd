"""`ProjectedSVM` on a memory-mapped file: `python benchmarks/projected_svm.py [--rows N] [--folder PATH]`.

The file is float32: rank 50 plus noise, with 5% of the labels flipped. At the default size it takes 4 GB of
disk until the run ends, and the exact solver's turn takes as much memory.
"""

import argparse
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from timing import measured, report

from widemargin import LinearSVM, ProjectedSVM

RANK, NOISE, FLIPPED, BLOCK = 50, 0.1, 0.05, 2000


def fill(X: np.ndarray, seed: int) -> np.ndarray:
    """Fill X with rows whose entries have variance 1 + NOISE^2, and return their labels."""
    shared, generator = np.random.default_rng(0), np.random.default_rng(seed)
    basis = shared.standard_normal((RANK, X.shape[1]), np.float32) / RANK**0.5
    latent = generator.standard_normal((len(X), RANK), np.float32)
    for start in range(0, len(X), BLOCK):
        signal = latent[start : start + BLOCK] @ basis
        X[start : start + BLOCK] = signal + NOISE * generator.standard_normal(signal.shape, np.float32)
    return (latent @ shared.standard_normal(RANK) > 0) ^ (generator.random(len(X)) < FLIPPED)


def measure(name: str, model: Any, X: np.ndarray, y: np.ndarray, test: tuple[Any, Any]) -> dict[str, Any]:
    seconds, megabytes = measured(partial(model.fit, X, y))
    return {
        "model": name,
        "seconds": seconds,
        "passes": getattr(model, "n_passes_", None),
        "added MB": round(megabytes),
        "test accuracy": f"{model.score(*test):.2%}",
        "objective": f"{model.certificate_[0].objective:,.0f}",
        "relative gap": model.certificate_[0].relative_gap,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000)
    parser.add_argument("--features", type=int, default=5000)
    parser.add_argument("--folder", help="where to write the file (default: the temporary folder)")
    options = parser.parse_args()

    X_test = np.empty((20_000, options.features), np.float32)
    test = X_test, fill(X_test, seed=1)
    ProjectedSVM().fit(X_test[:500, :20], test[1][:500])  # compile
    with TemporaryDirectory(dir=options.folder) as folder:
        path, shape = Path(folder, "X.npy"), (options.rows, options.features)
        y = fill(np.lib.format.open_memmap(path, "w+", np.float32, shape), seed=2)
        X = np.load(path, mmap_mode="r")
        results = [measure("ProjectedSVM", ProjectedSVM(random_state=0), X, y, test)]
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            for name, recovery in (("rp", "none"), ("drp", "dual")):
                model = ProjectedSVM(recovery=recovery, refine=False, random_state=0)
                results.append(measure(f"{name} (refine=False)", model, X, y, test))
        results.append(measure("LinearSVM, X in memory", LinearSVM(), np.array(X), y, test))
    report(results)


if __name__ == "__main__":
    main()
