"""The guides' code and commands, as they are written."""

import re
from pathlib import Path

import pandas as pd
from sklearn.datasets import load_digits

GUIDES = Path(__file__).parents[2] / "docs" / "guides"


def follow(name, run):
    variables = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", (GUIDES / name).read_text(), re.DOTALL):
        if language == "python":
            exec(block, variables)
        else:
            for line in block.splitlines():
                run(
                    line.removeprefix("widemargin ")
                    + " --permutations 19 --resamples 12" * ("--report" in line)
                )
    return variables


def test_the_gene_guide_singles_out_the_true_genes(run):
    tissue = follow("gene-table.md", run)["tissue"]
    assert set(pd.read_csv("genes.csv").query("p_value <= 0.05")["feature"]) == {
        f"G000{i}" for i in range(1, 6)
    }
    assert (pd.read_csv("predictions.csv", index_col="id")["prediction"] == tissue).mean() > 0.9


def test_the_libsvm_guide_reads_digits(run):
    labels, truth = follow("libsvm-file.md", run)["labels"], load_digits().target[400:]
    assert (pd.read_csv("predictions.csv")["prediction"] == truth).mean() > 0.8
    assert (labels.astype(int) == truth).mean() > 0.8
    assert Path("comparison.html").is_file()
