import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from widemargin.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Run a command line in an empty folder. It must succeed, or fail in one line and write nothing."""
    monkeypatch.chdir(tmp_path)

    def run(line, fails=False):
        before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
        result = CliRunner().invoke(main, line, catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        if fails:
            assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
            assert result.stderr.splitlines()[-1].startswith("Error: ")
            return result.stderr.splitlines()[-1]
        return json.loads(result.stdout) if "--json" in line else result.stdout

    return run


@pytest.fixture
def patients(tmp_path):
    """60 rows whose label follows `marker`, on a scale a million times smaller than that of `noise`."""
    random = np.random.default_rng(0)
    is_ill = np.arange(60) % 3 == 0
    table = pd.DataFrame(
        {
            "id": [f"{row:03}" for row in range(60)],
            "marker": (6 * is_ill + random.normal(size=60)) * 1e-3,
            "noise": np.where(np.arange(60) == 5, np.nan, random.normal(size=60) * 1e3),
            "site": random.choice(["north", "south"], 60),
            "label": np.where(is_ill, "ill", "well"),
        }
    )
    table.to_csv(tmp_path / "patients.csv", index=False)
    return table
