"""The ONNX export, run by onnxruntime."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from widemargin import KernelSVM, errors, load_model, save_model, svm

onnx, onnxruntime = map(pytest.importorskip, ["onnx", "onnxruntime"])
pytestmark = pytest.mark.filterwarnings("ignore::widemargin.errors.InputWarning")


def served(run, name, **inputs):
    run(f"export {name} -o m.onnx")
    onnx.checker.check_model("m.onnx", full_check=True)
    session = onnxruntime.InferenceSession("m.onnx")
    about = {key: json.loads(value) for key, value in session.get_modelmeta().custom_metadata_map.items()}
    if "table" in inputs:
        table = inputs.pop("table")
        inputs["numbers"] = table[about["numbers"]].to_numpy(float)
        if about["categories"]:
            inputs["categories"] = table[list(about["categories"])].fillna("").to_numpy(object)
    return dict(zip([each.name for each in session.get_outputs()], session.run(None, inputs), strict=True))


def table(rows, n_classes):
    """Gaps, a slip that training clips, a constant column, a column far from zero, and two of text."""
    random, codes = np.random.default_rng(rows), np.arange(rows) % max(n_classes, 1)
    Z = random.normal(size=(rows, 5)) + 1.5 * np.eye(5)[codes]
    frame = pd.DataFrame(Z * [1, 100, 0.01, 1, 1] + [0, 0, 0, 1e6, 0], columns=list("abcde")).assign(
        constant=3.0,
        site=random.choice(["north", "süd", None], rows),
        ward=np.where(Z[:, 0] > 0.5, "x", "y"),
        label=np.array(["well", "ill", "é", "B", "a"])[codes]
        if n_classes
        else 1e4 + 300 * np.sin(Z[:, 0]) + 50 * Z[:, 1],
    )
    frame.loc[3, "a"], frame.loc[5:8, "b"] = 99999, np.nan
    return frame


@pytest.mark.parametrize(
    ("n_classes", "options"),
    [
        (2, "--set C=3 --set gamma=0.2"),
        (2, "--set C=3 --set gamma=1e-4 --no-scale"),
        (2, "--set C=3 --set gamma=0.3 --set kernel=potential"),
        (2, "--set C=1 --set gamma=0.05 --set kernel=sigmoid --set coef0=-0.2"),
        (2, "--method lp --set gamma=0.2"),
        (3, "--set C=1 --set gamma=0.3 --set kernel=poly --set coef0=1 --set multiclass=ovr"),
        (3, "--set C=1 --method linear"),
        (5, "--set C=3 --set gamma=0.2"),
        (0, "--set C=3 --set gamma=0.2 --set epsilon=10"),
        (0, "--set C=1 --method linear"),
        (1, "--task novelty --set nu=0.2"),
    ],
)
def test_onnxruntime_gives_our_answers_on_a_raw_table(run, n_classes, options):
    table(100, n_classes).to_csv("a.csv", index=False)
    run(f"train a.csv {options} -o m")
    new, model = table(150, n_classes), load_model("m")
    new.loc[10, "site"], new.loc[11, "constant"] = "elsewhere", 4.0
    answers = served(run, "m", table=new)
    ours, scores = model.predict(new, extrapolate=True), model.decision_function(new, extrapolate=True)
    assert len(answers) == {0: 1, 1: 2}.get(n_classes, 3)
    if not n_classes:
        assert_allclose(answers["prediction"], ours, atol=0.3)  # The target's spread is 200.
        return
    assert_array_equal(answers["prediction"], ours)
    assert_allclose(answers["score"], scores, atol=1e-3)
    if n_classes > 1:
        assert_allclose(answers["probability"], model.predict_proba(new, extrapolate=True), atol=1e-3)


@pytest.mark.parametrize(
    "options", ["--correct depth --set C=1", "--correct log --method lq --set n_features=4"]
)
def test_raw_counts_are_corrected_in_the_graph_and_refused_by_libsvm(run, options):
    random, y = np.random.default_rng(0), np.arange(40) % 2
    means = (
        random.lognormal(4, 1, 40) * random.lognormal(0, 0.5, (40, 1)) * (1 + np.outer(y, np.arange(40) < 4))
    )
    counts = pd.DataFrame(random.poisson(means).astype(float)).add_prefix("G")
    counts = counts.assign(age=random.normal(size=40) + y, site=random.choice(["x", "y"], 40), label=y)
    counts.to_csv("a.csv", index=False)
    run(f"train a.csv {options} -o m")
    counts.iloc[:, :40] = counts.iloc[:, :40].mask(random.random((40, 40)) < 0.05)
    answers, model = served(run, "m", table=counts), load_model("m")
    scores = model.decision_function(counts, extrapolate=True)
    assert model.schema.correction
    assert np.isfinite(scores).all()
    assert_allclose(answers["score"], scores, atol=1e-3)
    assert "takes logarithms" in run("export m -o m.libsvm", fails=True)


def test_a_libsvm_file_with_unused_indices_is_served_as_a_dense_matrix(run):
    X = sparse.random(80, 30, density=0.2, random_state=0).toarray() * (np.arange(30) % 7 > 0) * 9
    dump_svmlight_file(
        X, np.where(X[:, :15].sum(axis=1) > X[:, 15:].sum(axis=1), 1, -1), "rows", zero_based=False
    )
    run("train rows --set C=5 --set gamma=0.5 -o m")
    run("export m -o m.libsvm")
    for name in ("m", "m.libsvm"):
        answers = served(run, name, numbers=X)
        assert_array_equal(answers["prediction"], load_model("m").predict("rows"), strict=True)
        assert_allclose(answers["score"], load_model("m").decision_function("rows"), atol=1e-3)
    # Without the range file, LIBSVM's model counts the indices that it lacks in the distances.
    Path("m.libsvm.range").unlink()
    X[:, 7] = 1
    assert_allclose(served(run, "m.libsvm", numbers=X)["score"], load_model("m.libsvm").decision_function(X))


@pytest.mark.parametrize("kind", [KernelSVM, svm.SVC])
def test_an_estimator_keeps_its_rule_for_ties_and_its_probabilities(run, kind):
    random = np.random.default_rng(0)
    X, y, new = random.normal(size=(120, 3)), np.arange(120) % 8, random.normal(size=(300, 3))
    estimator = kind(gamma=1.0, tol=1e-8, probability=True).fit(X + 0.1 * y[:, None], y)
    save_model(estimator, "m")
    answers = served(run, "m", numbers=new)
    assert_array_equal(answers["prediction"], estimator.predict(new))
    assert_allclose(answers["probability"], estimator.predict_proba(new), atol=1e-7)


def test_a_missing_extra_and_a_model_that_is_too_large_are_named(run, patients, monkeypatch):
    run("train patients.csv --set C=1 --set gamma=1 -o m")
    Path("m.onnx").write_text("old")
    monkeypatch.setattr("widemargin.exports.onnx.LARGEST_FILE", 500)
    assert "NAME.libsvm" in run("export m -o m.onnx", fails=True)
    monkeypatch.setattr(errors, "find_spec", lambda name: None)
    assert 'pip install ".[onnx]"' in run("export m -o m.onnx", fails=True)
