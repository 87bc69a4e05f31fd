"""DataFrames and Parquet, and the types of labels that come back from a model."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from widemargin import LinearSVM
from widemargin.errors import InputError
from widemargin.modelling.model_file import load_model, save_model
from widemargin.readers.formats import frames
from widemargin.readers.samples import frame_samples
from widemargin.readers.schema import TableSchema
from widemargin.training.fitting import Recipe, train

FRAME = pd.DataFrame(
    {"dose": [1.234, 0.1 + 0.2, None, 4.0], "sex": ["m", "f", None, "f"], "label": [1, 0, 1, 0]},
    index=["p1", "p2", "p3", "p4"],
)


def test_parquet_gives_what_the_same_csv_does(read, tmp_path):
    FRAME.assign(scan=[[1, 2]] * 4).to_parquet(tmp_path / "data.parquet")
    expected = read(FRAME.to_csv())
    for samples in (read(None, "data.parquet"), read((tmp_path / "data.parquet").read_bytes(), "no suffix")):
        assert_array_equal(samples.X, expected.X)
        assert samples.schema.feature_names == ["dose", "sex=f", "sex=m"]
        assert (samples.labels.tolist(), samples.ids.tolist()) == (list("1010"), list(FRAME.index))
        assert "'scan'" in samples.notes[0]


def test_a_parquet_column_of_bytes_is_no_fault_of_encoding(read, tmp_path):
    FRAME.assign(image=[b"\xff\x00"] * 4).to_parquet(tmp_path / "data.parquet")
    assert read(None, "data.parquet").schema.columns == ["dose", "sex"]


def test_numbers_of_every_type_are_taken_without_text(monkeypatch):
    monkeypatch.delattr(frames, "_as_text")
    frame = pd.DataFrame(
        {
            "float32": np.float32([0.1, np.nan]),
            "nullable": pd.array([3, None], "Int64"),
            "object": pd.array([1.234, None], object),
            "decimal": [Decimal("1.5"), None],
            "category": pd.Categorical([7, None]),
            "boolean": pd.array([True, None], "boolean"),
            "sparse": pd.arrays.SparseArray([2.0, np.nan]),
        }
    )
    samples = frame_samples(frame, TableSchema(list(frame)))
    assert_array_equal(samples.X, [[float(np.float32(0.1)), 3, 1.234, 1.5, 7, 1, 2], [np.nan] * 7])


def test_a_fault_in_a_frame_has_its_place():
    with pytest.raises(InputError, match="row 2, column 'dose': 'inf' is infinite"):
        frame_samples(pd.DataFrame({"dose": [1, np.inf]}), TableSchema(["dose"]))
    with pytest.raises(InputError, match="no rows"):
        frame_samples(FRAME[:0], TableSchema(["dose"]))


def test_truth_values_match_the_categories_of_a_csv(read):
    trained = read("smokes,x,label\nTRUE,1,a\nFALSE,2,b\n")
    frame = pd.DataFrame({"smokes": [True, False], "x": [1, 2]})
    assert_array_equal(frame_samples(frame, trained.schema).X, trained.X)


def test_a_model_takes_the_dummies_that_it_was_fitted_on(tmp_path):
    frame = pd.get_dummies(pd.DataFrame({"x": np.arange(8.0), "kind": ["a", "A", "b ", "b"] * 2}))
    estimator = LinearSVM().fit(frame, ["1", "2"] * 4)
    save_model(estimator, tmp_path / "model")
    model = load_model(tmp_path / "model")
    assert_allclose(model.decision_function(frame), estimator.decision_function(frame))
    assert model.predict(frame).tolist() == estimator.predict(frame).tolist()


def test_true_and_false_in_a_file_are_numbers_where_the_model_needs_numbers(read):
    assert read("a,b\nTrue,1\nFALSE,2\n", like=read("a,b,label\n1,2,x\n0,4,y\n")).X.tolist() == [
        [1, 1],
        [0, 2],
    ]


@pytest.mark.parametrize(
    ("spelt", "typed"),
    [
        (["-1", "+1"], [-1, 1]),
        (["0.5", "1.5"], [0.5, 1.5]),
        (["False", "True"], [False, True]),
        (["007", "010"], ["007", "010"]),
        (["1", "high"], ["1", "high"]),
    ],
)
def test_labels_come_back_in_their_own_type(read, tmp_path, spelt, typed):
    samples = read("x,label\n" + "".join(f"{i % 2 * 9 + i / 10},{spelt[i % 2]}\n" for i in range(8)))
    save_model(train(samples, Recipe("linear", {"C": 1}))[0], tmp_path / "model")
    predicted = load_model(tmp_path / "model").predict("data.csv").tolist()
    assert repr(predicted) == repr(typed * 4)
