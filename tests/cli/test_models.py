"""`train` and `predict`."""

import io
import json
import os
import subprocess
import sys
import zipfile
from types import SimpleNamespace

import numpy as np
import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import dump_svmlight_file, make_classification
from sklearn.svm import SVC

from widemargin import ProjectedSVM
from widemargin.training import fitting, methods, tuning


@pytest.mark.parametrize("method", ["auto", *methods.METHODS])
def test_each_method_learns_a_raw_table_and_predicts_with_the_users_names(run, patients, method):
    trained = run(f"train patients.csv --method {method} -o m --json")
    assert trained["held_out"]["accuracy"]["mean"] > 0.9
    assert trained["certificate"]["converged"]
    assert trained["parameters"]
    patients[::-1].iloc[:, ::-1].to_csv("new.csv", index=False, sep=";", decimal=",")
    predicted = run("predict m new.csv -o out.csv --json")
    table = pd.read_csv("out.csv", dtype={"id": str})
    assert table["id"].tolist() == patients["id"][::-1].tolist()
    assert ((table["score"] > 0) == (table["prediction"] == "well")).all()
    assert predicted["accuracy"] == np.mean(table["prediction"] == patients["label"][::-1].to_numpy()) > 0.9


def test_fixed_parameters_without_scaling_give_libsvms_model(run):
    X, y = make_classification(60, 5, random_state=0)
    dump_svmlight_file(X, 2 * y - 1, "train")
    run("train train --set C=3 --set gamma=0.2 --set tol=1e-6 --no-scale -o m")
    scores = pd.read_csv(io.StringIO(run("predict m train")))["score"]
    assert_allclose(scores, SVC(C=3, gamma=0.2, tol=1e-6).fit(X, y).decision_function(X), atol=1e-3)


def test_settings_choose_the_method_fix_values_and_give_grids(run, patients):
    assert run("train patients.csv --set q=1 -o m --json")["method"] == "lq"
    parameters = run("train patients.csv --set C=2,7 --set gamma=scale -o m --json")["parameters"]
    assert parameters["C"] in (2, 7)
    assert parameters["gamma"] == "scale"


def test_class_weights_go_by_the_users_labels(run, patients):
    run(
        [
            "train",
            "patients.csv",
            "--ignore",
            "marker",
            "--set",
            'class_weight={"ill": 1000}',
            "--set",
            "C=0.01",
            "--method",
            "linear",
            "-o",
            "m",
        ]
    )
    assert {row["prediction"] for row in run("predict m patients.csv --json")["predictions"]} == {"ill"}


def test_many_classes_get_a_score_each_and_an_unknown_label_counts_as_an_error(run, tmp_path):
    (tmp_path / "a.csv").write_text(
        "x,label\n" + "".join(f"{c}.{i},{c}\n" for c in (2, 10, 30) for i in range(6))
    )
    (tmp_path / "b.csv").write_text("x,label\n2.1,2.0\n10.1,7\n30.1,\n")
    run("train a.csv -o m")
    result = run("predict m b.csv --json")
    assert list(result["predictions"][0]) == [
        "row",
        "prediction",
        *(f"{kind} {c}" for kind in ("score", "probability") for c in (2, 10, 30)),
        "note",
    ]
    assert [row["prediction"] for row in result["predictions"]] == ["2", "10", "30"]
    assert (result["accuracy"], result["labelled"]) == (0.5, 2)


def test_two_rows_are_enough_to_train_but_get_no_score(run, tmp_path):
    (tmp_path / "train").write_text("1 0:1 2:1\n-1 1:1\n")
    (tmp_path / "test").write_text("1 2:1\n")
    assert run("train train -o m --json")["held_out"] is None
    assert run("predict m test --json")["accuracy"] == 1


def test_a_formula_in_an_id_or_a_label_stays_text(run, patients):
    patients.assign(id="=1+" + patients["id"], label="@" + patients["label"]).to_csv("a.csv", index=False)
    run("train a.csv --method linear -o m")
    assert run("predict m a.csv").splitlines()[1].startswith("'=1+000,'@ill,-")


def test_large_data_is_tuned_on_a_sample_and_scored_on_a_held_out_fifth(run, patients, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_NESTED", 10)
    monkeypatch.setitem(methods.METHODS, "kernel", methods.METHODS["kernel"]._replace(grid_rows=20))
    patients.assign(ward=np.arange(60) // 6).to_csv("a.csv", index=False)
    result = run("train a.csv --group ward --method kernel -o m --json")
    assert (result["held_out"]["folds"], result["held_out"]["samples"]) == (1, 12)
    assert (
        result["parameters"]["gamma"]
        == json.loads(zipfile.ZipFile("m").read("model.json"))["machines"]["kernel"]["gamma"]
    )


def test_a_large_npy_file_is_trained_from_its_memory_map(run, monkeypatch):
    X, y = make_classification(2000, 10, class_sep=3, n_clusters_per_class=1, random_state=0)
    np.save("X.npy", X.astype(np.float32))
    np.save("y.npy", y)
    seen = []
    fit = ProjectedSVM.fit
    monkeypatch.setattr(ProjectedSVM, "fit", lambda *a: seen.append(a[1:]) or fit(*a))
    monkeypatch.setattr(tuning, "MAPPED_SAMPLE", 2000)
    result = run("train X.npy --labels y.npy -o m --json")
    assert [(type(X), len(X)) for X, *_ in seen] == [(np.memmap, 2000)] * 2
    assert (seen[0][2].sum(), seen[1][2]) == (1600, None)
    assert result["held_out"]["accuracy"]["mean"] > 0.95
    assert run("predict m X.npy --labels y.npy -o out.csv --json")["accuracy"] > 0.95


def test_a_job_too_large_for_memory_is_refused(run, monkeypatch):
    np.save("X.npy", np.eye(100))
    np.save("y.npy", np.arange(100) % 2)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=1e5))
    assert "--method projected" in run("train X.npy --labels y.npy -o m", fails=True)
    np.savetxt("X.csv", np.eye(100))
    assert "Reading X.csv needs" in run("train X.csv -o m", fails=True)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train absent.csv -o m", "absent.csv does not exist"),
        ("train patients.csv --label lable -o m", "no column 'lable'"),
        ("train patients.csv --label marker --task classify -o m", "'marker' is continuous"),
        ("train patients.csv -o ./patients.csv", "would be overwritten"),
        ("train patients.csv -o .", "is a folder"),
        ("train patients.csv -o patients.csv/m", "cannot be written"),
        ("train patients.csv --set tolerence=1 -o m", "no parameter 'tolerence'"),
        ("train patients.csv --set C=-1 -o m", "'C' parameter"),
        ("train patients.csv --set C=0,5 -o m", "Decimals take a point"),
        ("train patients.csv --set C -o m", "NAME=VALUE"),
        ("train patients.csv --set n_features=1 --set q=1,2 -o m", "one value each"),
        ("train patients.csv --set degree=2,3 -o m", "takes one value"),
        (
            "train patients.csv --method lp --set kernel=linear --set C=10 --ignore marker -o m",
            "zero solution",
        ),
        ("predict patients.csv patients.csv -o m", "not a widemargin model"),
        ("ui", "no mlflow.db"),
    ],
)
def test_bad_input_fails_in_one_line_and_keeps_the_old_output(run, patients, tmp_path, line, message):
    (tmp_path / "m").write_text("old")
    assert message in run(line, fails=True)


def test_help_loads_nothing_heavy():
    code = "import sys, widemargin.cli; print({'numpy', 'pandas', 'pyarrow', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_second_process_compiles_nothing_and_survives_an_ascii_terminal(run, patients):
    patients.assign(label=patients["label"] + "é").to_csv("a.csv", index=False)
    run("train a.csv -o m")
    environment = os.environ | {"NUMBA_DEBUG_CACHE": "1", "PYTHONIOENCODING": "ascii"}
    command = [sys.executable, "-m", "widemargin", "train", "a.csv", "-o", "m"]
    output = subprocess.check_output(command, env=environment, stderr=subprocess.STDOUT, text=True)
    assert "data loaded" in output
    assert "data saved" not in output
