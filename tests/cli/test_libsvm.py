"""LIBSVM's model text, written and read, against LIBSVM's own programs."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file

from widemargin import InputError, load_model, save_model, svm

pytestmark = pytest.mark.filterwarnings("ignore::widemargin.errors.InputWarning")
needs_libsvm = pytest.mark.skipif(not shutil.which("svm-train"), reason="LIBSVM's programs are not installed")
MODEL = """svm_type c_svc
kernel_type rbf
gamma 0.5
nr_class 2
total_sv 2
rho 0.25
label 7 3
nr_sv 1 1
SV
2 1:1 3:-1
-2 2:1
"""


def shell(command):
    subprocess.run(command, shell=True, check=True, capture_output=True)


def write(labels, name="rows", rows=90, is_sparse=False, first_index=1):
    """Columns of very different scales, one far from zero, one constant, and an index that is never used."""
    random = np.random.default_rng(rows)
    codes = np.arange(rows) % max(len(labels), 1)
    Z = random.normal(size=(rows, 6)) + 1.5 * np.eye(6)[codes]
    X = Z * [1, 100, 0.01, 1, 5, 0] + [0, 50, 0, 2020, 0, 3]
    X = Z * [1, 100, 0.01, 1, 5, 1] * (random.random(Z.shape) < 0.4) if is_sparse else X
    y = np.array(labels)[codes] if labels else 5000 + 300 * np.sin(Z[:, 0]) + 100 * Z[:, 1] + 30 * Z[:, 4]
    dump_svmlight_file(np.insert(X, 2, 0, axis=1), y, name, zero_based=not first_index)


@needs_libsvm
@pytest.mark.parametrize(
    ("labels", "options", "data", "n_files"),
    [
        ([-1, 1], "--set C=3 --set gamma=0.2", {}, 2),
        ([-1, 1], "--set C=3 --set gamma=0.2", {"first_index": 0}, 2),
        ([-1, 1], "--set C=3 --set gamma=1e-4 --no-scale", {}, 1),
        ([-1, 1], "--set C=1 --method linear", {}, 1),
        ([-1, 1], "--set C=1 --set kernel=sigmoid --set gamma=0.05 --set coef0=-0.3", {}, 2),
        ([-1, 1], "--method lp --set gamma=0.2", {}, 2),
        ([2, 5, 11, 40], "--set C=3 --set gamma=0.2", {}, 2),
        ([2, 5, 11, 40], "--set C=3 --set gamma=0.2 --set multiclass=ovr", {}, 2),
        ([2, 5, 11], "--set C=1 --set kernel=linear", {}, 1),
        ([2, 5, 11], "--set C=1 --set kernel=poly --set gamma=0.3 --set coef0=1", {}, 2),
        ([2, 5, 11], "--set C=1 --set kernel=poly --set gamma=2 --set coef0=1", {"is_sparse": True}, 1),
        ([2, 5, 11], "--set C=1 --set gamma=2", {"is_sparse": True}, 2),
        ([2, 5, 11], "--method lq --set c=1 --set q=1", {}, 1),
        ([], "--set C=3 --set gamma=0.2 --set epsilon=10", {}, 2),
        ([], "--set C=1 --method linear", {}, 1),
        ([1], "--task novelty --set nu=0.2", {}, 2),
    ],
)
def test_svm_predict_gives_our_predictions_on_raw_rows(run, labels, options, data, n_files):
    write(labels, **data)
    write(labels, "new", 200, **data)
    run(f"train rows {options} -o m")
    exported = run("export m -o m.libsvm --json")
    assert len(exported["files"]) == n_files
    shell(exported["usage"].replace("ROWS", "new"))
    model, theirs, again = load_model("m"), np.loadtxt("predictions"), load_model("m.libsvm")
    ours, scores = model.predict("new", extrapolate=True), model.decision_function("new", extrapolate=True)
    if not labels:
        assert_allclose(theirs, ours, atol=0.3)  # The target's spread is 200.
        assert_allclose(again.predict("new"), ours, atol=0.3)
        return
    ours = np.where(ours == "usual", 1, -1) if labels == [1] else ours
    is_clear = np.abs(scores) > 1e-3 if scores.ndim == 1 else np.full(200, True)
    if any("tie in votes" in note for note in exported["notes"]):
        is_clear = np.diff(np.sort(scores.round())[:, -2:])[:, 0] > 0
    assert is_clear.mean() > 0.9
    assert len(set(ours)) > 1
    assert_array_equal(theirs[is_clear], ours[is_clear])
    assert_array_equal(again.predict("new")[is_clear], ours[is_clear])
    if any("-b 1" in note for note in exported["notes"]):
        shell(exported["usage"].replace("ROWS", "new").replace("svm-predict", "svm-predict -b 1"))
        # LIBSVM stops its iteration for more than two classes at about this error.
        error = 5e-3 if len(labels) > 2 else 1e-3
        theirs = np.loadtxt("predictions", skiprows=1)[:, 1:]
        assert_allclose(theirs, model.predict_proba("new", extrapolate=True), atol=error)
    else:
        assert len(labels) != 2


@needs_libsvm
def test_a_tables_export_names_its_indices_and_its_labels(run, patients):
    run("train patients.csv --set C=1 --set gamma=0.5 -o m")
    exported = run("export m -o m.libsvm --json")
    assert exported["features"] == ["marker", "noise", "site=north", "site=south"]
    assert any("0 for 'ill', 1 for 'well'" in note for note in exported["notes"])
    whole = patients.dropna()
    X = pd.get_dummies(whole[["marker", "noise", "site"]], dtype=float)
    dump_svmlight_file(X, np.zeros(len(X)), "new", zero_based=False)
    shell(exported["usage"].replace("ROWS", "new"))
    assert_array_equal(
        np.array(["ill", "well"])[np.loadtxt("predictions", int)], load_model("m").predict(whole)
    )


@needs_libsvm
def test_an_index_that_training_left_out_stays_out(run):
    X, y = np.random.default_rng(0).normal(size=(80, 3)), np.arange(80) % 2
    dump_svmlight_file(np.column_stack([np.arange(1, 81), X + y[:, None]]), y, "rows", zero_based=False)
    run("train rows --no-scale --set C=1 --set gamma=0.3 -o m")
    shell(run("export m -o m.libsvm --json")["usage"].replace("ROWS", "rows"))
    assert load_model("m").schema.left_out == [1]
    assert_array_equal(np.loadtxt("predictions"), load_model("m").predict("rows"))


def test_what_libsvm_cannot_do_is_refused_with_the_reason(run, patients):
    run("train patients.csv --set C=1 --set gamma=1 --set kernel=potential -o m")
    assert "no potential kernel" in run("export m -o m.libsvm", fails=True)
    assert "neither NAME.onnx" in run("export m -o m.txt", fails=True)
    assert "would be overwritten" in run("export m -o m --format libsvm", fails=True)
    patients.assign(noise=[1e9, *patients["noise"][1:]]).to_csv("a.csv", index=False)
    run("train a.csv --set C=1 --set gamma=1 -o m")
    assert "clips far values of 'noise'" in run("export m -o m.libsvm", fails=True)
    assert any("not clipped" in note for note in run("export m -o m.libsvm --unclipped --json")["notes"])
    assert "text already" in run("export m.libsvm -o again.libsvm", fails=True)


def test_an_export_that_needs_no_range_file_leaves_no_old_one(run, patients):
    for options, has_ranges in [("--set gamma=1", True), ("--method linear", False)]:
        run(f"train patients.csv --set C=1 {options} -o m")
        run("export m -o m.libsvm")
        assert Path("m.libsvm.range").exists() == has_ranges


@needs_libsvm
@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ([1, -1], "-b 1"),
        ([0, 1], "-b 1 -t 0"),
        ([5, 2, 40, 11], "-b 1 -g 1"),
        ([5, 2, 40, 11, 3], "-s 1 -t 1 -d 2 -r 1"),
        ([5, 2, 40], "-t 3 -r -0.5"),
        ([1], "-s 2 -n 0.3"),
        ([], "-s 3 -b 1"),
        ([], "-s 4 -t 0"),
    ],
)
def test_predict_gives_what_svm_predict_gives_for_libsvms_own_models(run, labels, options):
    write(labels)
    write(labels, "raw", 300)
    shell(f"svm-scale -s ranges {'' if labels else '-y 0 1'} rows > scaled && svm-train {options} scaled m")
    shell("svm-scale -r ranges raw > new")
    # An index that no support vector has counts in LIBSVM's distances.
    Path("odd").write_text(Path("new").read_text().replace("\n", " 12:0.8\n"))
    for data in ("odd", "new"):
        shell(f"svm-predict {data} m predictions")
        run(f"predict m {data} -o ours.csv")
        theirs = np.loadtxt("predictions")
        assert_allclose(pd.read_csv("ours.csv")["prediction"], theirs, atol=1e-8)
    run("predict m raw --range ranges -o scaled.csv")
    if not labels:
        low, high = np.loadtxt("ranges", skiprows=2, max_rows=1)
        theirs = low + (high - low) * theirs
    assert_allclose(pd.read_csv("scaled.csv")["prediction"], theirs, rtol=1e-5)
    if labels and "-b 1" in options:
        shell("svm-predict -b 1 new m predictions")
        theirs, ours = pd.read_csv("predictions", sep=" "), pd.read_csv("ours.csv")
        names = {"probability": "1"} if len(labels) == 2 else {f"probability {c}": str(c) for c in labels}
        assert_allclose(ours[list(names)], theirs[list(names.values())], atol=5e-3)


@needs_libsvm
def test_an_svc_exports_with_its_own_rule_for_ties(run):
    random = np.random.default_rng(0)
    X, y, new = random.normal(size=(100, 3)), np.arange(100) % 10, random.normal(size=(300, 3))
    estimator = svm.SVC(gamma=1.0).fit(X, y)
    save_model(estimator, "m")
    dump_svmlight_file(new, np.zeros(300), "new", zero_based=False)
    shell(run("export m -o m.libsvm --json")["usage"].replace("ROWS", "new"))
    assert (estimator.predict(new) != estimator.decision_function(new).argmax(axis=1)).sum() > 5
    assert_array_equal(np.loadtxt("predictions"), estimator.predict(new))
    assert_array_equal(load_model("m").predict(new), estimator.predict(new))


@pytest.mark.parametrize(
    "text", [MODEL, "\ufeff" + MODEL.replace("\n", " \r\n") + "\r\n", MODEL.replace(" ", "\t")]
)
def test_a_small_model_gives_the_scores_worked_out_by_hand(tmp_path, text):
    (tmp_path / "m").write_bytes(text.encode())
    model, rows = load_model(tmp_path / "m"), [[1, 0, -1, 0], [0, 1, 0, 2]]
    expected = [2 - 2 * np.exp(-1.5) - 0.25, 2 * np.exp(-3.5) - 2 * np.exp(-2) - 0.25]
    assert_allclose(model.decision_function(rows), expected)
    assert model.predict(rows).tolist() == [7, 3]
    with pytest.raises(ValueError, match="Keep its own file"):
        save_model(model, tmp_path / "again")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("svm_type c_svc", "solver_type L2R_LR", "LIBLINEAR"),
        ("rbf", "precomputed", "line 2: kernel_type is 'precomputed'"),
        ("gamma 0.5\n", "", "lacks the line gamma"),
        ("gamma 0.5", "gamma 0,5", "line 3: '0,5' should be 1 finite number"),
        ("gamma 0.5", "gama 0.5", "line 3: a LIBSVM model has no 'gama'"),
        ("nr_class 2", "nr_class 1", "line 4: nr_class is 1"),
        ("rho 0.25", "rho nan", "line 6"),
        ("label 7 3", "label 7 7", "labels must differ"),
        ("nr_sv 1 1", "nr_sv 1 2", "add up"),
        ("-2 2:1\n", "", "has 1 support vectors, and its total_sv is 2"),
        ("2:1\n", "2:1", "middle of a line"),
        ("1:1 3:-1", "3:1 1:-1", "line 10: after the coefficients"),
        ("-2 2:1", "2:1", "line 11: '2:1' should be"),
    ],
)
def test_a_faulty_model_is_refused_with_the_place(run, old, new, message):
    Path("m").write_text(MODEL.replace(old, new))
    Path("rows").write_text("7 1:1\n")
    assert message in run("predict m rows -o out.csv", fails=True)


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.integers(9, len(MODEL)), st.integers(0, 6), st.text("0123456789 \n:.-e", max_size=4))
def test_any_edit_gives_a_model_that_predicts_or_a_clear_error(tmp_path_factory, start, length, text):
    path = tmp_path_factory.getbasetemp() / "edited.libsvm"
    path.write_text(MODEL[:start] + text + MODEL[start + length :])
    try:
        model = load_model(path)
    except InputError as error:
        assert path.name in str(error)  # noqa: PT017
    else:
        assert np.isfinite(model.decision_function(np.ones((1, model.schema.width)))).all()
