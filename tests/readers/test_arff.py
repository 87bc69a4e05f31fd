"""ARFF as Weka reads it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from widemargin.errors import InputError

HEAD = "% c\n@relation r\n@attribute 'a b' real\n@attribute g {1,2}\n@attribute kind {x,y}\n@data\n"
CLEAN = HEAD + "1.5,2,x\n?,1,y\n3,1,y\n"
X = [[1.5, 0, 1], [np.nan, 1, 0], [3, 1, 0]]
DIALECTS = {
    "clean": CLEAN,
    "sparse": HEAD + "{0 1.5, 1 2}\n{0 ?,2 y}\n{0 3, 2 'y'}\n",
    "an integer attribute with fractions": CLEAN.replace("real", "integer"),
    "a range": CLEAN.replace("real", "integer [0,9]"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing commas": CLEAN.replace("y\n", "y,\n"),
    "comments": CLEAN.replace("\n", " % it's so, {too}\n"),
    "weights": HEAD + "1.5,2,x,{5}\n?,1,y {0.5}\n{0 3, 2 y}, {2}\n",
    "capitals": CLEAN.replace("@attribute", "@ATTRIBUTE")
    .replace("real", "NUMERIC")
    .replace("@data", "@Data"),
    "quotes": CLEAN.replace("1.5,2,x", "'1.5',\"2\",'x'"),
    "no space before a brace": CLEAN.replace(" {", "{"),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "many values and a comment": CLEAN.replace(
        "{x,y}", "{x,y," + ",".join(f"v{i}" for i in range(30)) + "} % c"
    ),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_gives_the_same_samples(read, dialect):
    samples = read(DIALECTS[dialect], "data.txt" if dialect == "clean" else "data.arff")
    assert_array_equal(samples.X, X)
    assert (samples.schema.feature_names, "".join(samples.labels)) == (["a b", "g=1", "g=2"], "xyy")
    assert ("weights" in " ".join(samples.notes)) == (dialect == "weights")


@pytest.mark.parametrize(
    ("declaration", "values"),
    [
        ("date", ["2020-01-01T10:00:00", "2020-01-02T10:00:00"]),
        ('date "yyyyMMdd"', ["20200101", "20200102"]),
        ("date 'dd MMM yy HH:mm'", ["'01 Jan 20 10:00'", "'02 Jan 20 10:00'"]),
        ("relational\n@attribute inner real\n@end when", ["'1\\n2'", "'3\\n4'"]),
    ],
)
def test_dates_and_inner_tables_are_no_features(read, declaration, values):
    head = f"@relation r\n@attribute when {declaration}\n@attribute a real\n@attribute class {{x,y}}\n@data\n"
    samples = read(head + "{},1.5,x\n{},2.5,y\n".format(*values), "data.arff")
    assert samples.X.tolist() == [[1.5], [2.5]]


def test_declared_values_are_kept_and_kept_apart(read):
    values = ["NA", "Cat", "cat", "'?'", r"'it\'s, 5%'"]
    declared = "{" + ",".join(values) + "}"
    content = f"@relation r\n@attribute a {declared}\n@attribute class {declared}\n@data\n"
    trained = read(content + "".join(f"{value},{value}\n" for value in values) + "cat,?\n", "data.arff")
    assert trained.labels.tolist() == ["NA", "Cat", "cat", "?", "it's, 5%"]
    assert trained.schema.categories == {"a": sorted(trained.labels)}
    assert_array_equal(read(None, "data.arff", like=trained).X[:5], trained.X)


def test_a_row_may_follow_data_on_its_line_and_control_characters_are_spaces(read):
    content = "@relation r\n@attribute x real\n@attribute class {a,b}\n@data 1,a\n2,b\n\x1a"
    assert read(content, "a.arff").X.tolist() == [[1], [2]]


def test_a_class_at_each_end_is_asked_about(read):
    content = "@relation r\n@attribute class {a,b}\n@attribute word {0,1}\n@data\na,1\nb,0\n"
    with pytest.raises(InputError, match="'class' by its name, or 'word' by its place"):
        read(content, "a.arff")
    assert read(content, "a.arff", label="class").labels.tolist() == ["a", "b"]


def test_the_class_may_come_first(read):
    head = "@relation r\n@attribute class {ham,spam}\n@attribute prize real\n@attribute zebra real\n@data\n"
    samples = read(head + "{2 1}\n{0 spam,1 1}\n{}\n{0 spam,1 1,2 1}\n", "data.arff")
    assert (samples.schema.feature_names, samples.labels.tolist()) == (
        ["prize", "zebra"],
        ["ham", "spam"] * 2,
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "1,3,y\n", "line 10 is not valid ARFF: '3' is not among the values declared for 'g'"),
        (CLEAN + "1,,y\n", "line 10.*2 values for 3 attributes"),
        (CLEAN + "1,1,'y\n", "line 10.*quotation mark"),
        (CLEAN + "{2 y, 0 1}\n", "line 10.*indices must rise"),
        (CLEAN + "{0 1, 2}\n", "line 10.*pairs"),
        (CLEAN.replace("real", "float"), "line 3.*'float' is no type"),
        (CLEAN.replace("{1,2}", "{1,2"), "line 4.*closing brace"),
        (HEAD.replace("@data\n", ""), "ends before @data"),
        (HEAD, "no rows"),
    ],
)
def test_a_fault_is_named_with_its_line(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, "data.arff")
