"""The examples in the README and the docs, run as they are written.

The guides and the page on adding a paper are followed by tests of their own.
"""

import pkgutil
import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import make_classification

from widemargin.cli import main

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    if page.parent.name != "guides" and page.name != "add-a-paper.md"
]
COMMAND = re.compile(r"^widemargin ((?:train|predict|export|cv|select|compare) .*)", re.MULTILINE)


def examples(page):
    for language, block in BLOCK.findall(page.read_text()):
        if language == "python":
            yield block
        else:
            yield from (shlex.split(line, comments=True) for line in COMMAND.findall(block))


@pytest.fixture
def users_files(tmp_path, monkeypatch):
    """The files that the examples take a user to have."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("WIDEMARGIN_OFFLINE", "1")
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.delenv("WIDEMARGIN_DATA", raising=False)
    X, y = make_classification(60, 40, class_sep=2, random_state=0)
    np.save("features.npy", X)
    np.save("labels.npy", y)
    table, labels = pd.DataFrame(X).add_prefix("x").rename("S{}".format), np.array(["ill", "well"])[y]
    table.assign(diagnosis=labels).to_csv("patients.csv", index=False)
    table.to_csv("new.csv", index=False)
    table.iloc[:, :4].assign(price=1e5 + 1e4 * (X[:, 0] + X[:, 5])).to_csv("houses.csv", index=False)
    table.T.to_csv("expression.tsv", sep="\t", index_label="gene")
    pd.Series(labels, table.index, name="label").to_csv("samples.csv", index_label="sample")
    yield
    if mlflow := sys.modules.get("mlflow"):  # An example's store must not outlast it.
        mlflow.set_tracking_uri(None)


@pytest.mark.usefixtures("users_files")
@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name)
def test_a_pages_examples_run(page):
    variables = {}
    if "import onnxruntime" in page.read_text():
        pytest.importorskip("onnxruntime")
    for example in examples(page):
        if isinstance(example, str):
            exec(example, variables)
        else:
            result = CliRunner().invoke(main, example, catch_exceptions=False)
            assert result.exit_code == 0, result.output


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_a_pages_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize(
    "name",
    [
        "data.cdma:Channel",
        "data.obtain:obtain",
        "estimators.lp:ZeroSolutionError",
        "modelling.evaluation:evaluate",
        "modelling.evaluation:stratified_folds",
        "modelling.model_file:load_model",
        "modelling.model_file:save_model",
        "modelling.stability:selection_stability",
        "programs.margin_lp:lp5",
    ],
)
def test_the_names_that_released_docs_show_are_where_they_were(name):
    assert callable(pkgutil.resolve_name(f"widemargin.{name}"))
