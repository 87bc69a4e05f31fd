"""Novelty detection on the command line."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import dump_svmlight_file
from sklearn.svm import OneClassSVM

from widemargin import load_model
from widemargin.training import tuned

pytestmark = pytest.mark.filterwarnings("ignore::widemargin.errors.InputWarning")


def readings(rows, seed):
    values = np.random.default_rng(seed).normal(size=(rows, 3)) * [1, 1000, 0.001]
    return pd.DataFrame(values, columns=["heat", "speed", "drift"]).assign(errors=0)


def test_rows_unlike_those_of_training_are_called_novel_and_none_is_refused(run):
    readings(500, 0).assign(serial_no=range(500)).to_csv("usual.csv", index=False)
    trained = run("train usual.csv --task novelty --set nu=0.1 -o m --json")
    assert load_model("m").feature_names == ["heat", "speed", "drift", "errors"]
    usual = readings(2000, 1)
    odd = [usual[:20].assign(drift=0.006), usual[:20].assign(speed=1e9), usual[:20].assign(errors=5)]
    pd.concat([usual.assign(kind="fine"), pd.concat(odd).assign(kind="broken")]).to_csv(
        "new.csv", index=False
    )
    result, table = run("predict m new.csv --label kind -o out.csv --json"), pd.read_csv("out.csv")
    assert list(table) == ["row", "prediction", "score", "note"]
    assert ((table["score"] > 0) == (table["prediction"] == "usual")).all()
    assert result["novel_by_label"]["broken"] == 1
    assert result["novel_by_label"]["fine"] == pytest.approx(
        trained["held_out"]["false_alarms"]["mean"], abs=0.03
    )
    assert set(load_model("m").predict(odd[1])) == {"novel"}


def test_without_scaling_it_is_libsvms_model_and_labels_are_no_features(run):
    X = np.random.default_rng(0).normal(size=(80, 3))
    dump_svmlight_file(X, np.arange(80) % 2, "rows")
    pd.DataFrame(X, columns=list("abc")).assign(label=np.arange(80) % 2).to_csv("a.csv", index=False)
    np.save("X.npy", X)
    expected = OneClassSVM(nu=0.05, tol=1e-7).fit(X).decision_function(X)
    for name in ("rows", "a.csv", "X.npy"):
        run(f"train {name} --task novelty --no-scale --set gamma=scale --set tol=1e-7 -o m")
        assert_allclose(load_model("m").decision_function(name), expected, atol=1e-4)


def test_few_rows_of_many_features_get_a_kernel_wide_enough_for_few_false_alarms(run):
    random = np.random.default_rng(0)
    np.save("X.npy", random.normal(size=(150, 20)))
    usual, shares = random.normal(size=(2000, 20)), []
    for option in ("--set gamma=scale", ""):
        reported = run(f"train X.npy --task novelty {option} -o m --json")["held_out"]["false_alarms"]["mean"]
        shares.append(np.mean(load_model("m").predict(usual) == "novel"))
        assert shares[-1] == pytest.approx(reported, abs=0.06)
    assert shares[1] < 0.15 < 0.25 < shares[0]
    assert np.mean(load_model("m").predict(usual + 1) == "novel") > 0.75


def test_a_fit_that_would_take_too_long_is_made_on_a_sample(run, monkeypatch):
    monkeypatch.setattr(tuned, "KERNEL_WORK", 2e3)
    readings(1000, 0).to_csv("a.csv", index=False)
    assert any(
        "fitted to a sample" in note for note in run("train a.csv --task novelty -o m --json")["notes"]
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train a.csv --task novelty --method linear -o m", "Novelty detection has no method linear"),
        ("train a.csv --task novelty --set nu=0.1,0.2 -o m", "nu takes one value."),
        ("train a.csv --task novelty --set nu=5 -o m", "'nu' parameter"),
        ("cv a.csv --task novelty", "--task"),
        ("predict m a.csv --threshold 0.5", "no classifier"),
    ],
)
def test_bad_requests_are_refused(run, line, message):
    readings(30, 0).to_csv("a.csv", index=False)
    run("train a.csv --task novelty -o m")
    assert message in run(line, fails=True)
