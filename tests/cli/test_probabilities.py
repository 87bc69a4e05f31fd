"""Probabilities and thresholds."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax

from widemargin import KernelSVM, LinearSVM, load_model, save_model
from widemargin.readers.options import Options
from widemargin.training import calibration, fitting, methods
from widemargin.training.preparation import training_samples
from widemargin.training.recipe import Recipe

pytestmark = pytest.mark.filterwarnings("ignore::widemargin.errors.InputWarning")


def gaussians(name, rows, shares, seed=0):
    """Save classes a, b, ... with these shares, and return their true probabilities."""
    random, centres = np.random.default_rng(seed), 1.5 * np.eye(len(shares), 4)
    codes = random.choice(len(shares), rows, p=shares)
    X = random.normal(size=(rows, 4)) + centres[codes]
    pd.DataFrame(X).add_prefix("x").assign(label=np.array(list("abcd"))[codes]).to_csv(name, index=False)
    return softmax(X @ centres.T + np.log(shares), axis=1)


@pytest.mark.parametrize("method", methods.METHODS)
@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.5, 0.3, 0.2)])
def test_every_method_comes_near_the_true_probabilities(run, method, shares):
    gaussians("a.csv", 300, shares)
    truth = gaussians("new.csv", 500, shares, 1)
    fixed = {"kernel": "C=1 --set gamma=0.05", "lp": "gamma=0.05", "lq": "c=1 --set q=1"}.get(method, "C=1")
    run(f"train a.csv --method {method} --set {fixed} -o m")
    run("predict m new.csv -o out.csv")
    probabilities = pd.read_csv("out.csv").filter(like="probability").to_numpy()
    assert np.abs(probabilities - truth[:, len(shares) == 2 :]).mean() < 0.06
    assert_allclose(load_model("m").predict_proba("new.csv")[:, len(shares) == 2 :], probabilities, atol=1e-6)


def test_a_rare_class_keeps_its_real_share_and_is_called_from_the_stated_probability(run, monkeypatch):
    monkeypatch.setattr(
        calibration, "MOST_ROWS", 200
    )  # This sample has far more than the rare class's share.
    gaussians("a.csv", 5000, (0.96, 0.04))
    truth = gaussians("new.csv", 3000, (0.96, 0.04), 1)
    threshold = run("train a.csv --method linear -o m --json")["threshold"]
    assert run("predict m new.csv -o out.csv --json")["threshold"] == threshold
    table = pd.read_csv("out.csv")
    assert 0.02 < threshold < 0.08  # With equal weights, the best rule calls it from its share.
    assert_array_equal(table["prediction"] == "b", table["probability"] > threshold)
    assert table["probability"].mean() == pytest.approx(truth[:, 1].mean(), abs=0.01)
    assert f"b, which is called from {threshold:.3f}" in run("predict m new.csv -o out.csv")


def test_repeated_measurements_of_noise_give_no_confidence(run):
    random = np.random.default_rng(0)
    table = (
        pd.DataFrame(random.normal(size=(60, 8))).add_prefix("x").assign(donor=range(60), label=[0, 1] * 30)
    )
    pd.concat([table] * 3).to_csv("a.csv", index=False)
    new, confidence = pd.DataFrame(random.normal(size=(200, 8))).add_prefix("x"), []
    for options in ("--group donor", "--ignore donor --shuffle"):
        run(f"train a.csv {options} --set C=10 --set gamma=0.3 -o m")
        confidence.append(load_model("m").predict_proba(new).max(axis=1).mean())
    assert confidence[0] < 0.65 < 0.75 < confidence[1]


@pytest.mark.parametrize("rows", [200, 2500])
def test_the_fits_that_score_a_model_also_calibrate_it(run, monkeypatch, rows):
    gaussians("a.csv", rows, (0.5, 0.5))
    sizes, fit = [], KernelSVM.fit
    monkeypatch.setattr(KernelSVM, "fit", lambda self, X, *rest: sizes.append(len(X)) or fit(self, X, *rest))
    run("train a.csv --set C=1 --set gamma=0.1 -o m")
    assert sizes == [0.8 * rows] * (5 if rows == 200 else 1) + [rows]


def test_a_class_of_one_sample_and_a_file_of_two_rows_get_probabilities(run, patients):
    patients.assign(label=["odd", *patients["label"][1:]]).to_csv("a.csv", index=False)
    patients[:2].to_csv("two.csv", index=False)
    for name in ("a.csv", "two.csv"):
        run(f"train {name} --set C=10 --set gamma=0.2 -o m")
        model = load_model("m")
        probabilities = model.predict_proba(name)
        assert_allclose(probabilities.sum(axis=1), 1)
        assert np.mean(model.classes_[probabilities.argmax(axis=1)] == pd.read_csv(name)["label"]) > 0.9


def test_cross_validation_can_keep_each_samples_held_out_probability(run):
    truth = gaussians("a.csv", 300, (0.6, 0.4))
    samples, recipe = training_samples("a.csv", Options()), Recipe("linear", probability=True)
    table = fitting.cross_validate(samples, recipe, fitting.outer_folds(samples, recipe, 3, 1)).predictions
    assert_array_equal(table["score"] > 0, table["prediction"])
    assert np.abs(table["probability"] - truth[table["row"], 1]).mean() < 0.06


def test_a_threshold_moves_the_calls(run):
    def calls(threshold):
        result = run(f"predict m a.csv --threshold {threshold} --json")
        return pd.DataFrame(result["predictions"])

    gaussians("a.csv", 200, (0.5, 0.5))
    run("train a.csv --method linear --set C=1 -o m")
    table = calls(0.8)
    assert_array_equal(table["prediction"] == "b", table["probability"] >= 0.8)
    assert_array_equal(calls("a=0.2")["prediction"], table["prediction"])
    assert_array_equal(load_model("m").predict("a.csv", threshold={"a": 0.2}), table["prediction"])

    gaussians("a.csv", 200, (0.4, 0.3, 0.3))
    run("train a.csv --method linear --set C=1 -o m")
    table = calls(0.7)
    probabilities = table.filter(like="probability").rename(columns=lambda name: name[-1])
    assert_array_equal(
        table["prediction"], probabilities.idxmax(axis=1).where(probabilities.max(axis=1) >= 0.7, "")
    )
    assert set(table["note"][table["prediction"] == ""]) == {"no class has a probability of 0.7 or more"}
    others = np.where(table["score a"] > table["score b"], "a", "b")
    assert_array_equal(calls("c=0.6")["prediction"], np.where(probabilities["c"] >= 0.6, "c", others))


def test_a_threshold_that_cannot_be_applied_is_refused(run, patients):
    run("train patients.csv --method linear --set C=1 -o m")
    assert "the classes are 'ill', 'well'" in run("predict m patients.csv --threshold sick=0.2", fails=True)
    for value in ("20", "ill=", "nan", "0,5"):
        assert "threshold" in run(f"predict m patients.csv --threshold {value}", fails=True)
    save_model(LinearSVM().fit(patients[["marker"]], patients["label"]), "m")
    assert "probability=True" in run("predict m patients.csv --threshold 0.2", fails=True)
