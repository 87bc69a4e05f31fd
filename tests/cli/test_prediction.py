"""Safe prediction, on the command line and from Python alike."""

import io
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import dump_svmlight_file

from widemargin import KernelSVM, LinearSVM
from widemargin.errors import InputError, InputWarning
from widemargin.modelling.model_file import load_model, save_model
from widemargin.modelling.ranges import Ranges
from widemargin.readers.schema import MatrixSchema

QUICK = "--method linear --set C=1 -o m"


def people(rows, seed):
    random, y = np.random.default_rng(seed), np.arange(rows) % 2
    return pd.DataFrame(
        {
            "build": random.choice(["slight", "average", "heavy"], rows),
            "height": random.normal(165 + 14 * y, 7).round(1),
            "weight": random.normal(70, 11, rows).round(1),
            "dose": np.where(random.random(rows) < 0.2, 0, random.lognormal(3, 1, rows)).round(4),
            "label": np.array(["short", "tall"])[y],
        }
    )


@pytest.fixture
def new(run):
    people(200, 0).to_csv("train.csv", index=False)
    run(f"train train.csv {QUICK}")
    return people(30, 1).drop(columns="label")


def predicted(run, name="new.csv", options=""):
    return pd.read_csv(io.StringIO(run(f"predict m {name} {options}")), keep_default_na=False)


@pytest.mark.parametrize(
    ("line", "place", "reason"),
    [
        (",,,", 3, "all of its values are missing"),
        ("NA,NA,NA,NA", 3, "all of its values are missing"),
        (",,,", 30, "all of its values are missing"),
        ("heavy,,,", 3, "75% of its values are missing"),
        (",cm,kg,mg", 0, "text in place of its numbers"),
        ("heavy,1.8,80,20", 3, "'height' is 1.8, and was from"),
        ("heavy,180,0,20", 3, "'weight' is 0"),
        ("heavy,180,99999,20", 3, "'weight' is 99999"),
    ],
)
def test_a_row_that_cannot_be_called_keeps_its_place_and_gets_a_reason(run, new, line, place, reason):
    new.to_csv("new.csv", index=False)
    expected, lines = predicted(run), Path("new.csv").read_text().splitlines()
    lines.insert(1 + place, line)
    Path("new.csv").write_text("\n".join(lines))
    table = predicted(run)
    assert table["row"].tolist() == list(range(1, 32))
    assert (table.loc[place, ["prediction", "score"]] == "").all()
    assert reason in table.loc[place, "note"]
    assert table.drop(place)["prediction"].tolist() == expected["prediction"].tolist()
    assert set(table.drop(place)["note"]) == {""}
    with pytest.warns(InputWarning) as caught:
        labels = load_model("m").predict("new.csv")
    assert labels.tolist() == [label or None for label in table["prediction"]]
    assert [str(each.message) for each in caught] == run("predict m new.csv --json")["notes"]


def test_a_last_row_is_a_sample_unless_it_holds_the_totals(run, new):
    new.assign(build=["heavy"] * 29 + ["average"]).to_csv("new.csv", index=False)
    assert (predicted(run)["prediction"] != "").sum() == 30
    new["build"] = "heavy"
    new.loc[30] = ["Total", *new.iloc[:, 1:].sum()]
    Path("new.csv").write_text(new.to_csv(index=False) + ",,,\n")
    notes = predicted(run)["note"].tolist()
    assert notes == [""] * 30 + ["it is a row of totals", "all of its values are missing"]


@pytest.mark.parametrize(
    ("name", "factor"),
    [
        ("height", 0.01),
        ("height", 1 / 2.54),
        ("weight", 2.2),
        ("weight", 1 / 6.35),
        ("dose", 1e3),
        ("dose", 1e-3),
    ],
)
def test_a_column_in_other_units_is_refused_unless_allowed(run, new, name, factor):
    new[name] *= factor
    new.to_csv("new.csv", index=False)
    assert f"'{name}' is often about" in run("predict m new.csv -o out.csv", fails=True)
    with pytest.raises(InputError, match=f"'{name}' is often about"):
        load_model("m").predict(new)
    with pytest.warns(InputWarning):
        labels = load_model("m").predict(new, extrapolate=True)
    assert labels.tolist() == predicted(run, options="--extrapolate")["prediction"].tolist()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda new: new.assign(build=new["build"].str[0]), "'build' has none of 'average', 'heavy'"),
        (lambda new: new.assign(height=np.nan), "'height' is empty"),
        (lambda new: new.rename(columns={"height": "weight", "weight": "height"}), "'height' is often about"),
    ],
)
def test_a_column_that_holds_something_else_is_refused_unless_allowed(run, new, change, message):
    change(new).to_csv("new.csv", index=False)
    assert message in run("predict m new.csv", fails=True)
    assert (predicted(run, options="--extrapolate")["prediction"] != "").all()


def test_other_codes_are_refused(run):
    table = people(200, 0).assign(smokes=(np.arange(200) % 3 == 0).astype(int))
    table.to_csv("train.csv", index=False)
    run(f"train train.csv {QUICK}")
    with pytest.raises(InputError, match="'smokes' is often about 2, and was from 0 to 1"):
        load_model("m").predict(table.assign(smokes=table["smokes"] + 1))


@pytest.mark.filterwarnings("ignore::widemargin.errors.InputWarning")
def test_profiles_that_were_prepared_in_another_way_get_no_call(run):
    random = np.random.default_rng(0)
    counts = random.negative_binomial(5, 5 / (5 + random.lognormal(5, 1.5, 500)), (52, 500)).astype(float)
    np.savez("train.npz", X=counts[:40], y=np.arange(40) % 2)
    run(f"train train.npz {QUICK}")
    new = counts[40:].copy()
    new[3], new[7] = np.log2(1 + new[3]), 0
    assert np.flatnonzero(pd.isna(load_model("m").predict(new))).tolist() == [3, 7]

    np.savez("train.npz", X=np.log2(1 + counts[:40]), y=np.arange(40) % 2)
    run(f"train train.npz {QUICK}")
    assert not pd.isna(load_model("m").predict(np.log2(1 + counts[40:]))).any()
    with pytest.raises(InputError, match="unlike that of training"):
        load_model("m").predict(np.log1p(counts[40:]))


def test_libsvm_rows_with_none_of_the_model_s_features_get_no_call(run):
    X = 1.0 * (np.random.default_rng(0).random((40, 200)) < 0.2)
    dump_svmlight_file(X, np.arange(40) % 2, "train", zero_based=False)
    run(f"train train {QUICK}")
    Path("new").write_text("1\n0 999:1\n1 3:1 11:1\n")
    assert (predicted(run, "new")["prediction"] == "").tolist() == [True, True, False]


def test_a_memory_map_with_a_gap_is_scored_as_the_same_array_is(tmp_path):
    X = np.random.default_rng(0).normal(size=(30, 4))
    save_model(KernelSVM().fit(X, np.arange(30) % 2), tmp_path / "m")
    X[4, 1] = np.nan
    np.save(tmp_path / "a.npy", X)
    with pytest.warns(InputWarning, match="row 5"):
        mapped, plain = map(load_model(tmp_path / "m").decision_function, (tmp_path / "a.npy", X))
    assert_allclose(mapped, plain, atol=1e-5)
    assert np.flatnonzero(np.isnan(mapped)).tolist() == [4]


def test_raw_values_are_refused_by_a_model_of_logarithms(run):
    X = np.random.default_rng(0).normal(8, 1, (30, 500))
    np.savez("train.npz", X=X, y=np.arange(30) % 2)
    run(f"train train.npz {QUICK}")
    with pytest.raises(InputError, match="and 497 more"):
        load_model("m").predict(2**X)
    with pytest.warns(InputWarning, match="No prediction for 1 of 1"):
        assert load_model("m").predict(2 ** X[:1]).tolist() == [None]


@pytest.mark.parametrize(("rows", "width"), [(12, 6), (12, 3000), (40, 20), (40, 3000), (1000, 20)])
@pytest.mark.parametrize("kind", ["normal", "lognormal", "counts", "rare"])
def test_ordinary_new_data_is_not_refused(rows, width, kind):
    random = np.random.default_rng(0)
    X = random.normal(size=(rows + 300, width))
    X = {
        "normal": X,
        "lognormal": np.exp(X),
        "counts": random.negative_binomial(2, 2 / (2 + random.lognormal(2, 2, width)), X.shape).astype(float),
        "rare": np.maximum(X - 1.3, 0),
    }[kind]
    schema = MatrixSchema(np.arange(width), 0, width)
    ranges = Ranges.of(X[:rows], schema)
    assert len(ranges.far_rows(X[rows:], schema.feature_names)) <= (6 if rows < 20 else 1)
    for count in (2, 5, 12, 300):
        assert ranges.shifted_columns(X[rows : rows + count], schema.feature_names) == []
        assert ranges.shifted_profiles(X[rows : rows + count]) == []


def test_a_model_without_ranges_calls_no_row_that_lacks_a_number(tmp_path):
    save_model(LinearSVM().fit([[0.0, 1], [1, 0]], [3, 7]), tmp_path / "m")
    with pytest.warns(InputWarning, match="none to fill in"):
        assert load_model(tmp_path / "m").predict([[np.nan, 1], [1, 0]]).tolist() == [None, 7]


def test_genes_that_share_a_name_are_matched_only_in_the_training_order(run):
    y = np.arange(12) // 6
    values = np.random.default_rng(0).normal(8, 0.3, (4, 12)) + 3 * np.outer([1, 0, 0, 0], y)
    genes = pd.DataFrame(values, ["1-Mar", "1-Mar", "G3", "G4"], [f"S{i}" for i in range(12)])
    genes.to_csv("train.csv", index_label="gene")
    pd.Series(y, genes.columns, name="label").to_csv("labels.csv", index_label="sample")
    run(f"train train.csv --labels labels.csv {QUICK}")
    assert predicted(run, "train.csv")["prediction"].tolist() == y.tolist()
    genes[::-1].to_csv("new.csv", index_label="gene")
    assert "cannot be told apart: '1-Mar'" in run("predict m new.csv", fails=True)
    genes.set_axis(["1-Mar", "1-Mar (2)", "G3", "G4"])[::-1].to_csv("new.csv", index_label="gene")
    assert predicted(run)["prediction"].tolist() == y.tolist()


@pytest.mark.filterwarnings("ignore::widemargin.errors.InputWarning")
@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_text_is_aligned_with_a_model_of_an_array_or_the_doubt_is_named(tmp_path, zero_based):
    X, y, path = np.random.default_rng(0).normal(size=(30, 6)), np.arange(30) % 2, str(tmp_path / "a.svm")
    estimator = LinearSVM().fit(X, y)
    save_model(estimator, tmp_path / "m")
    model = load_model(tmp_path / "m")
    dump_svmlight_file(X, y, path, zero_based=zero_based)
    assert_allclose(model.decision_function(path), estimator.decision_function(X))
    X[:, [0, -1]] = 0
    dump_svmlight_file(X, y, path, zero_based=zero_based)
    with pytest.raises(InputError, match="from 0 or from 1"):
        model.predict(path)
    assert_array_equal(model.predict(path, shift_indices=int(zero_based)), estimator.predict(X))


@pytest.mark.parametrize("shift", [1, -1])
def test_libsvm_files_that_count_differently_are_refused_until_shifted(run, shift):
    X, y = np.random.default_rng(0).normal(size=(30, 6)), np.arange(30) % 2
    dump_svmlight_file(X, y, "train", zero_based=shift < 0)
    dump_svmlight_file(X, y, "new", zero_based=shift > 0)
    run(f"train train {QUICK}")
    assert f"--shift-indices {shift} if so" in run("predict m new", fails=True)
    assert run(f"predict m new --shift-indices {shift}") == run("predict m train")


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_output_that_is_cut_short_fails_in_one_line(new):
    import resource

    load_model("m").predict(new)  # compiled code is cached before the limit applies
    with Path("out.csv").open("wb") as output:
        result = subprocess.run(
            [sys.executable, "-m", "widemargin", "predict", "m", "train.csv"],
            stdout=output,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": "1", "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024)),
        )
    assert result.returncode == 1
    assert result.stderr.splitlines()[-1] == "Error: The output is incomplete: File too large."
