"""The quickest way to read a table gives what Python's `csv` does, or leaves the table to it."""

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from widemargin.errors import InputError
from widemargin.readers.formats import clean, delimited
from widemargin.readers.samples import read_samples

pytestmark = pytest.mark.skipif(not clean.HAS_EXACT_PARSER, reason="needs pandas 3.1")
CELLS = ["1", "-2.5", "1e3", "", " ", "NA", "nan", "inf", "a", "True", '"b,c"', ' "d"', '"e\nf"', '"', " 3"]


def outcome(path):
    try:
        samples = read_samples(path)
    except InputError as error:
        return str(error)
    return np.nan_to_num(samples.X, nan=-99).tolist(), samples.labels.tolist(), samples.notes


@settings(max_examples=150)
@given(
    labels=st.sampled_from([("ill", "well"), ("0", "1"), ("-1", "+1"), ("true", "FALSE"), ("007", "08")]),
    tail=st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=2),
)
@example(labels=("ill", "well"), tail=[["1", "1"]])
@example(labels=("ill", "well"), tail=[["1", "1", '"e\nf"'], ["a", "1", "a"]])
def test_whatever_follows_a_clean_top_is_read_as_by_csv(tmp_path_factory, labels, tail):
    path = tmp_path_factory.getbasetemp() / "tall.csv"
    top = [f"{row / 7 + 0.1},{row % 9},{labels[row % 2]}" for row in range(120)]
    path.write_text("\n".join(["x,n,label", *top, *map(",".join, tail)]) + "\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "CLEAN_FROM", 0)
        quick = outcome(path)
        patch.setattr(delimited, "WIDEST_FOR_ARROW", 0)
        assert quick == outcome(path)


def test_a_large_clean_table_is_exact_and_never_held_as_text(read, monkeypatch):
    X = np.random.default_rng(0).normal(size=(30_000, 2)) * [1e-7, 1e9]
    labels = np.repeat(["ill", "well"], 15_000)
    rows = (
        f'p{i},{a!r},{b!r},"{label}"\n'
        for i, ((a, b), label) in enumerate(zip(X.tolist(), labels, strict=True))
    )
    monkeypatch.delattr(delimited.text, "read_text")
    samples = read("id,a,b,label\n" + "".join(rows))
    assert_array_equal(samples.X, X)
    assert_array_equal(samples.labels, labels)
    assert samples.ids[-1] == "p29999"


def test_a_label_among_the_numbers_keeps_its_spelling(read, monkeypatch):
    monkeypatch.setattr(delimited, "CLEAN_FROM", 0)
    samples = read("a,label,b\n0.5,01,1.5\n1.5,02,2.5\n2.5,01,0.5\n")
    assert samples.labels.tolist() == ["01", "02", "01"]
