"""The time to read a clean CSV into samples, beside the time that `pandas.read_csv` takes to parse it.

python benchmarks/reading.py

The target is a ratio of at most 1.5. The table is written to docs/files.md.
"""

import re
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from timing import machine

from widemargin.readers.samples import read_samples

PAGE = Path(__file__).parents[1] / "docs" / "files.md"
REPEATS = 9
RANDOM = np.random.default_rng(0)
TABLES = {
    "medium": lambda: RANDOM.normal(size=(50_000, 40)).round(4),
    "tall": lambda: RANDOM.normal(size=(200_000, 20)).round(4),
    "tall, all digits": lambda: RANDOM.normal(size=(100_000, 20)),
    "narrow": lambda: RANDOM.normal(size=(1_000_000, 3)).round(4),
    "whole numbers": lambda: RANDOM.integers(16, size=(300_000, 16)),
    "pixels": lambda: RANDOM.integers(256, size=(10_000, 784)) * (RANDOM.random((10_000, 784)) < 0.2),
    "wide": lambda: RANDOM.normal(size=(100, 20_000)).round(4),
}


def write(path, X, classes):
    columns = {f"x{j}": column for j, column in enumerate(X.T)}
    columns["label"] = RANDOM.choice(classes, len(X))
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def seconds(read, path):
    """Elapsed and CPU time."""
    start = np.array([time.perf_counter(), time.process_time()])
    read(path)
    return [time.perf_counter(), time.process_time()] - start


def main():
    lines = [
        "`python benchmarks/reading.py` reads a clean CSV into samples, in turns with `pandas.read_csv`.",
        f"The least of {REPEATS} times counts. These are from {machine()}, with pandas {pd.__version__}.",
        "",
        "| Table | Shape | widemargin, s | pandas, s | Ratio | Ratio of CPU time |",
        "|---|---|--:|--:|--:|--:|",
    ]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, make in TABLES.items():
            write(path, X := make(), [0, 1] if name in ("whole numbers", "pixels") else ["ill", "well"])
            np.testing.assert_array_equal(read_samples(path).X, X)
            times = [(seconds(read_samples, path), seconds(pd.read_csv, path)) for _ in range(REPEATS)]
            ours, theirs = np.min(times, axis=0)
            figures = " | ".join(f"{figure:.2f}" for figure in (ours[0], theirs[0], *ours / theirs))
            lines.append(f"| {name} | {len(X):,} x {X.shape[1]:,} | {figures} |")
    print(table := "\n".join(lines))
    page = re.sub(r"(?s)(?<=<!-- times -->\n).*(?=<!-- /times -->)", f"{table}\n", PAGE.read_text("utf-8"))
    PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    main()
