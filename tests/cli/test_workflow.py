"""`reproduce` and `ui`."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from widemargin.cli import main


def test_a_file_named_in_the_config_gets_the_comparison_of_the_command(run, patients):
    trial = "{path: patients.csv, ignore: [marker], methods: [linear], folds: 3}"
    section = f"{{trial: {trial}, levels: {{path: patients.csv, label: marker, methods: [linear]}}}}"
    Path("mine.yaml").write_text(f"papers: [own_data]\nown_data: {section}\n")
    target = "reports/own_data/comparison.csv"
    subprocess.run(
        [
            sys.executable,
            "-m",
            "widemargin",
            "reproduce",
            target,
            "--cores",
            "1",
            "--configfile",
            "mine.yaml",
        ],
        check=True,
    )
    ours = run("compare patients.csv --ignore marker --method linear --folds 3 --json")["methods"]
    table = pd.read_csv(target, index_col="row")
    assert table["AUC"].dropna().to_dict() == pytest.approx(
        {f"trial: {name}": ours[name]["auc"]["mean"] for name in ours}
    )
    ours = run("compare patients.csv --label marker --method linear --json")["methods"]
    assert table["RMSE"].dropna().to_dict() == pytest.approx(
        {f"levels: {name}": ours[name]["rmse"]["mean"] for name in ours}, rel=1e-4
    )


@pytest.fixture
def started(monkeypatch):
    calls = []
    monkeypatch.setattr(os, "execv", lambda _, *rest: calls.extend(rest))
    return calls


def test_quick_goes_below_the_users_config(run, started):
    run("reproduce --configfile mine.yaml --quick --cores 2")
    flag, quick, *rest = started[0][-5:]
    assert (flag, rest) == ("--configfile", ["mine.yaml", "--cores", "2"])
    assert Path(quick).is_file()


@pytest.mark.parametrize(("command", "module"), [("reproduce", "snakemake"), ("ui", "mlflow")])
def test_a_missing_extra_is_one_line(monkeypatch, command, module):
    monkeypatch.setitem(sys.modules, module, None)
    result = CliRunner().invoke(main, [command])
    assert result.exit_code == 1
    remedy = 'In a widemargin clone, run: pip install ".[reproduce]"'
    assert result.output == f"Error: widemargin {command} needs {module}. {remedy}\n"
