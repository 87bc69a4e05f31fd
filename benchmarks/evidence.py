"""How long `select --report` takes, and how often the pages find something in pure noise.

python benchmarks/evidence.py [time] [noise]

The targets are a minute for 100 x 20,000 on two cores, and false alarms no more often than the level of 5%.
The tables are written to docs/reports.md.
"""

import re
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest
from timing import machine

from widemargin.evidence.held_out import HeldOut
from widemargin.readers.schema import MatrixSchema, Samples
from widemargin.training import comparison, selection
from widemargin.training.fitting import outer_folds
from widemargin.training.recipe import Recipe

PAGE = Path(__file__).parents[1] / "docs" / "reports.md"
TABLES = 100  # of each design


def times():
    yield "`python benchmarks/evidence.py time` runs `select --report` on a CSV of 100 x 20,000."
    yield f"These are from {machine()}."
    yield "\n| Labels | Options | Seconds |\n|---|---|--:|"
    y = np.arange(100) % 2
    with tempfile.TemporaryDirectory() as folder:
        for labels, options in [
            ("20 true features", "--features 20"),
            ("20 true features", ""),
            ("Noise", ""),
        ]:
            X = np.random.default_rng(0).normal(8, 1, (100, 20_000))
            X[:, :20] += y[:, None] * (labels != "Noise")
            table = pd.DataFrame(X.round(3)).add_prefix("G")
            table.join(pd.Series(y, name="label")).to_csv(Path(folder, "a.csv"), index=False)
            start, command = time.perf_counter(), f"widemargin select a.csv --report a.html {options}"
            subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
            yield f"| {labels} | {options or 'none'} | {time.perf_counter() - start:.0f} |"


def noise(seed, copies):
    """Thirty subjects, each measured `copies` times on 60 features that say nothing of their class."""
    random, subjects = np.random.default_rng(seed), np.arange(30).repeat(copies)
    X = random.normal(size=(30, 60))[subjects] + 0.5 * random.normal(size=(len(subjects), 60))
    labels = np.where(subjects < 12, "ill", "well")
    return Samples(X, MatrixSchema(np.arange(1, 61), 1, 60), labels, groups=subjects if copies > 1 else None)


def alarms(samples, seed):
    recipe = Recipe("lq", {"n_features": 3}, seed=seed, probability=True)
    folds = outer_folds(samples, recipe, 3, 1)
    found = selection.select(samples, recipe, folds, resamples=2)
    evaluations = dict(comparison.compare(samples, Recipe(seed=seed), folds, ["linear", "lq"]))
    chance = found.by_chance(19)
    return {
        "`select`: better than chance, by 19 shuffles": not chance.is_noise,
        "`select`: any feature has a p-value of 0.05": bool((chance.feature_p_values <= 0.05).any()),
        "`cv`: better than guessing": HeldOut(samples, found.evaluation).beats_guessing,
        "`compare`: one of two methods beats the baseline": bool(
            comparison.answer(samples, evaluations).best
        ),
    }


def false_alarms():
    warnings.simplefilter("ignore")
    found = pd.DataFrame(alarms(noise(seed, 1 + 2 * (seed % 2)), seed) for seed in range(2 * TABLES))
    yield f"`python benchmarks/evidence.py noise` judges {len(found)} tables of pure noise,"
    yield "of 30 subjects and 60 features, in three folds. In half of them each subject has three samples."
    yield "The level is 5%."
    yield "\n| Wrong answer | Tables | Share (95% interval) |\n|---|--:|--:|"
    for name, count in found.sum().items():
        low, high = binomtest(count, len(found)).proportion_ci()
        yield f"| {name} | {count} | {count / len(found):.1%} ({low:.1%} to {high:.1%}) |"


if __name__ == "__main__":
    for part in sys.argv[1:] or ["time", "noise"]:
        print(table := "\n".join({"time": times, "noise": false_alarms}[part]()))
        page = re.sub(
            rf"(?s)(?<=<!-- {part} -->\n).*(?=<!-- /{part} -->)", f"{table}\n", PAGE.read_text("utf-8")
        )
        PAGE.write_text(page, "utf-8")
