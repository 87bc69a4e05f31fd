"""The pages of `cv`, `select` and `compare`, and the model that `select` saves."""

import base64
import html
import io
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import dump_svmlight_file

from widemargin import load_model

QUICK = "--folds 2 --resamples 4"


def genes(shift, classes=("ill", "well"), count=36):
    y = np.arange(count) % len(classes)
    X = np.random.default_rng(1).normal(size=(count, 40)) + shift * np.eye(40)[y]
    table = pd.DataFrame(X).add_prefix("G").assign(label=np.array(classes)[y])
    table.to_csv("a.csv", index=False)
    return table


def opened(name):
    """A page's words, its figures' titles, and its CSV files. It must fetch nothing."""
    page = Path(name).read_text("utf-8")
    assert not re.search(r'<script|src="(?!data:)|href="(?!data:|#|https://doi\.org/)|url\(|@import', page)
    figures = {
        title: base64.b64decode(data) for data, title in re.findall(r'base64,([^"]*)" alt="([^"]*)"', page)
    }
    assert all(ElementTree.fromstring(svg).tag.endswith("svg") for svg in figures.values())
    files = re.findall(r'base64,([^"]*)" download="([^"]*)"', page)
    tables = {name: pd.read_csv(io.BytesIO(base64.b64decode(data))) for data, name in files}
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page)).split()), list(figures), tables


def test_cvs_page_has_each_samples_held_out_prediction(run, patients):
    result = run("cv patients.csv --method linear --set C=1 --folds 3 --repeats 2 --report a.html --json")
    text, figures, tables = opened("a.html")
    assert figures == ["ROC curve", "Precision and recall", "Calibration"]
    calls = tables["held-out.csv"]
    assert calls["id"].tolist() == np.arange(60).repeat(2).tolist()
    assert calls["label"].tolist() == patients["label"].repeat(2).tolist()
    assert (calls["label"] == calls["prediction"]).mean() == pytest.approx(
        result["held_out"]["accuracy"]["mean"]
    )
    assert ((calls["probability well"] > 0.5) == (calls["label"] == "well")).mean() > 0.9
    assert "The model predicts better than guessing" in text
    assert "stratified 3-fold cross-validation, repeated 2 times" in text
    assert (
        "widemargin cv patients.csv --method linear --set C=1 --report a.html --folds 3 --repeats 2" in text
    )


def test_a_regression_has_its_own_figures(run, patients):
    run("cv patients.csv --label marker --method linear --folds 2 --report a.html")
    text, figures, tables = opened("a.html")
    assert figures == ["Predictions", "Errors", "Spread of the errors"]
    assert_allclose(tables["held-out.csv"]["label"], patients["marker"], rtol=1e-5)
    assert "better than guessing" in text
    assert run("compare patients.csv --label marker --method linear --folds 2 --json")["best"] == "linear"
    assert opened("comparison.html")[1] == ["RMSE on each fold"]


def test_a_signature_is_tested_saved_and_needs_only_its_own_genes(run):
    table = genes(shift=4)
    result = run(f"select a.csv --features 3 {QUICK} --permutations 19 --report a.html --model m --json")
    text, figures, tables = opened("a.html")
    assert figures[:4] == ["Heat map", "Accuracy against size", "Permutation test", "Frequencies"]
    assert result["permutation_test"]["p_value"] == 0.05
    assert "The signature predicts better than chance" in text
    assert tables["selection.csv"].equals(pd.read_csv("selection.csv"))
    model, weights = load_model("m"), {each["feature"]: each["weight"] for each in result["selected"]}
    assert dict(zip(model.feature_names, model.estimator.coef_[0], strict=True)) == weights
    table[[*weights, "label"]].to_csv("panel.csv", index=False)
    assert run("predict m panel.csv -o p.csv --json")["accuracy"] == 1
    assert "probability" in pd.read_csv("p.csv")


def test_a_list_from_noise_is_called_noise(run):
    genes(shift=0)
    printed = run(f"select a.csv --features 3 {QUICK} --permutations 19 --report a.html")
    assert "cannot be told from noise" in printed
    assert "This list cannot be told from noise" in opened("a.html")[0]
    run("cv a.csv --method linear --set C=1 --folds 2 --report a.html")
    assert "not clearly better than guessing" in opened("a.html")[0]


def test_users_names_stay_text(run):
    classes = ("<script>x</script>", "$\\bad$ & 肺", "_=1+1", "=1+1")
    genes(shift=5, classes=classes).rename(columns={"G0": "<img src=x>\x1b"}).to_csv("a.csv", index=False)
    result = run(f"select a.csv --features 4 {QUICK} --permutations 0 --report a.html --json")
    text, _, tables = opened("a.html")
    assert all(name in text for name in (*classes, "<img src=x>"))
    assert "'=1+1" in set(tables["held-out.csv"]["label"])
    assert result["warnings"] == []


def test_a_page_copes_with_sparse_data_a_lone_class_and_an_empty_selection(run):
    table = genes(shift=4)
    X, y = table.drop(columns="label").clip(lower=1) - 1, np.where(np.arange(36) == 0, 2, np.arange(36) % 2)
    dump_svmlight_file(X, y, "a.libsvm", zero_based=False)
    run(f"select a.libsvm {QUICK} --permutations 0 --report a.html --model m")
    assert "learnt but never tested" in opened("a.html")[0]
    assert run("predict m a.libsvm --json")["accuracy"] > 0.9
    run(f"select a.csv --set c=1e9 {QUICK} --permutations 19 --report a.html --model m")
    assert "No feature was selected" in opened("a.html")[0]


def test_compare_says_when_nothing_beats_the_baseline(run):
    genes(shift=0)
    assert run("compare a.csv --method linear --method lq --folds 2 --json")["command"] is None
    assert "No method clearly beats the baseline" in opened("comparison.html")[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model selection.csv", "a name of their own"),
        ("--model patients.csv", "would be overwritten"),
        ("--permutations 5", "19 or more"),
        ("--report a.pdf", "is not NAME.html"),
    ],
)
def test_bad_requests_are_refused(run, patients, options, message):
    assert message in run(f"select patients.csv {options}", fails=True)
