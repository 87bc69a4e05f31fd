"""Whole commands, process start included, and the readers beside the libraries that users would call."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, load_svmlight_file, make_classification
from timing import race, report

from widemargin.readers.samples import read_samples


def write_inputs(folder: Path) -> None:
    random = np.random.default_rng(0)
    X, y = make_classification(270, 13, n_informative=6, flip_y=0.15, random_state=0)
    dump_svmlight_file(X, y, str(folder / "small.svm"))

    samples, y = [f"S{i}" for i in range(60)], np.arange(60) % 2
    genes = pd.DataFrame(random.normal(8, 1, (20_000, 60)), columns=samples).rename("G{}".format)
    genes.iloc[:10] += 1.5 * y
    genes.to_csv(folder / "genes.tsv", sep="\t", index_label="gene", float_format="%.4f")
    pd.Series(y, samples, name="label").to_csv(folder / "labels.csv", index_label="sample")

    X, y = make_classification(50_000, 40, n_informative=10, random_state=0)
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(
        folder / "tall.csv", index=False, float_format="%.4f"
    )

    words = sparse.random(20_000, 50_000, 0.0015, "csr", rng=random)
    dump_svmlight_file(words, words @ random.normal(size=50_000) > 0, str(folder / "text.svm"))


def time_commands(folder: Path, small: str) -> None:
    def run(line: str, **variables: str) -> None:
        command = [sys.executable, "-m", "widemargin", *(word.format(small) for word in line.split())]
        subprocess.run(command, cwd=folder, check=True, capture_output=True, env=os.environ | variables)

    def run_cold(line: str) -> None:
        """As on the first use after installing, with nothing compiled."""
        with TemporaryDirectory() as empty:
            run(line, NUMBA_CACHE_DIR=empty)

    lines = {
        "--help": "--help",
        f"train, {Path(small).name}": "train {} -o small.model",
        f"predict, {Path(small).name}": "predict small.model {} -o out.csv",
        f"compare, {Path(small).name}": "compare {}",
        "select, 60 x 20,000": "select genes.tsv --labels labels.csv",
        "select --features 20, 60 x 20,000": "select genes.tsv --labels labels.csv --features 20",
        "train, 50,000 x 40 CSV": "train tall.csv -o tall.model",
        "train, 20,000 x 50,000 LIBSVM": "train text.svm -o text.model",
    }
    for line in lines.values():
        run(line)
    warm = race({name: partial(run, line) for name, line in lines.items()}, patience=5)
    cold = race({name: partial(run_cold, line) for name, line in lines.items()}, repeats=1)
    report([{"command": name, "warm s": warm[name].seconds, "cold s": cold[name].seconds} for name in lines])


def time_readers(folder: Path) -> None:
    """LIBSVM text. reading.py times CSV."""
    path, peer = str(folder / "text.svm"), load_svmlight_file
    ours, theirs = race({"ours": partial(read_samples, path), "peer": partial(peer, path)}).values()
    times = {"ours (s)": ours.seconds, "peer (s)": theirs.seconds, "ratio": ours.speed_up_over(theirs)}
    report([{"file": "text.svm", "peer": peer.__name__, **times}])


if __name__ == "__main__":
    # An argument, such as LIBSVM's heart_scale, takes the place of the small generated file.
    with TemporaryDirectory() as scratch:
        write_inputs(Path(scratch))
        time_commands(Path(scratch), str(Path(sys.argv[1]).resolve()) if sys.argv[1:] else "small.svm")
        time_readers(Path(scratch))
