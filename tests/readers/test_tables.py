"""Tables as people save them give the result of the clean one, or an error with the place."""

import bz2
import csv
import gzip
import io
import lzma
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal

from widemargin.errors import InputError
from widemargin.readers import grid
from widemargin.readers.formats.delimited import delimited_rows
from widemargin.readers.rows import Row
from widemargin.readers.samples import read_samples

HEADER = "id,sex,age,dose,label\n"
BODY = "p1,male,31,1234.5,ill\np2,female,,0.25,well\np3,female,45,-2,ill\np4,male,28,1.125,well\n"
CLEAN = HEADER + BODY
X = [[31, 1234.5, 0, 1], [np.nan, 0.25, 1, 0], [45, -2, 1, 0], [28, 1.125, 0, 1]]
LABELS = ["ill", "well", "ill", "well"]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")

SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",,", ",NA,").replace(",", "  "),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1234,5", "1.234,5"),
    "thousands commas": CLEAN.replace("1234.5", '"1,234.5"'),
    "thousands spaces": GERMAN.replace("1234,5", "1\N{NO-BREAK SPACE}234,5"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,,,\n"),
    "title": "Trial 7, spring\n\n" + CLEAN,
    "padded title": "Trial 7,,,,\nRows:,4,,,\n,,,,\n" + CLEAN,
    "column groups": "Who,,,What,\n" + CLEAN,
    "separator hint": "sep=;\n" + GERMAN,
    "stray spaces": CLEAN.replace(",", " , "),
    "spaces around quotes": CLEAN.replace(",male,", ', "male" ,').replace("ill", '"ill" '),
    "NA": CLEAN.replace(",,", ",NA,"),
    "failed formula": CLEAN.replace(",,", ",#DIV/0!,"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEADER + BODY.replace("\n", ",\n"),
    "R's row names": CLEAN.removeprefix("id,"),
    "pandas' index": CLEAN.removeprefix("id"),
    "letter case": CLEAN.replace("p4,male", "p4,Male").replace("1.125,well", "1.125,WELL"),
    "typographic minus": CLEAN.replace("-2", "\N{MINUS SIGN}2"),
    "totals": CLEAN + "Total,,104,1233.875,\n",
    "unlabelled row": CLEAN + "p5,male,1,1,\n",
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_each_way_of_saving_gives_the_same_samples(read, form):
    trained = read(CLEAN)
    for samples in (read(SAVED_AS[form]), read(SAVED_AS[form], like=trained)):
        rows = np.flatnonzero(samples.ids != "")[:4]
        assert_array_equal(samples.X[rows], X)
        assert samples.schema.feature_names == ["age", "dose", "sex=female", "sex=male"]
        assert [label.lower() for label in samples.labels if label] == LABELS
        assert samples.ids[rows].tolist() == ["p1", "p2", "p3", "p4"]


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".XZ", lzma)])
def test_compressed_text_is_read_and_a_cut_file_refused(read, suffix, module):
    content = module.compress(CLEAN.encode())
    assert_array_equal(read(content, f"data.csv{suffix}").X, X)
    with pytest.raises(InputError, match="cannot be read"):
        read(content[:-9], f"data.csv{suffix}")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n ,\n", "is empty"),
        (HEADER, "no rows"),
        (CLEAN.replace("well", "ill"), "only one class, 'ill'"),
        ("x,label\n1,0.13\n2,0.57\n3,0.91\n4,0.2\n", "'label' is continuous"),
        ("x,label\n" + "".join(f"{i % 3},{i % 40}\n" for i in range(70)), "'label' is continuous"),
        (CLEAN.replace("45,", ""), "line 4 has 4 cells, and the table has 5"),
        (CLEAN.replace("-2", "-2,5"), "line 4 has 6 cells"),
        ("1,2\n1,2,0,1\n3,4,1,0\n5,6,1,1\n", "line 1 has 2 cells"),
        ("a,label\n1.5,2,0\n2.5,3,1\n3.5,3,1\n", "line 1: the header has 2 cells"),
        (CLEAN.replace("-2", "inf"), "line 4, column 'dose': 'inf' is infinite"),
        (CLEAN.replace("-2", "1e999"), "line 4, column 'dose'"),
        (CLEAN.replace("p3", "p1"), "line 4, column 'id': the id 'p1' is also on line 2"),
        (CLEAN.replace("45", "forty"), "line 4, column 'age': 'forty' is not a plain number.*--text"),
        (CLEAN.replace("1234.5", "high"), "line 2, column 'dose': 'high'"),
        (re.sub(r"(\d),(ill|well)", r"\1 mg,\2", CLEAN), "line 2, column 'dose': '1234.5 mg'"),
        (CLEAN + CLEAN, "line 7, column 'id'"),
        (CLEAN.replace("p2,", 'p2,"'), "line 3: a quotation mark"),
        (CLEAN.replace("0.25", '"0,25"'), "line 3, column 'dose': '0,25' has another decimal mark"),
        ("x;label\n1,234;a\n2,500;b\n3,000;a\n", "line 2, column 'x'.*--decimal"),
        ("x;label\n1.234;a\n2.500;b\n3.000;a\n", "line 2, column 'x'.*--decimal"),
        ("x\tlabel\n987\ta\n1.770\tb\n2.401\ta\n", "line 3, column 'x'.*--decimal"),
        ("kind,x,sex\na,1.5,m\nb,2.5,f\na,3.5,f\nb,0.5,m\n", "--label COLUMN, from 'kind', 'x', 'sex'"),
        ("400,402,kind\n1.5,2.5,a\n2.5,1.5,b\n3.5,0.5,a\n4.5,1,b\n", "line 1 could be a header.*--header 1"),
        ("label,x,label\na,1,a\nb,2,b\n", "two columns named 'label'"),
        (CLEAN.replace("male", "mâle").encode("cp1252"), "--encoding"),
        (CLEAN.encode("utf-16"), "--encoding"),
    ],
)
def test_a_faulty_or_ambiguous_table_is_refused_with_the_place(read, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        read(content)
    assert "\n" not in str(refusal.value)
    assert "data.csv" in str(refusal.value)


def test_a_row_of_units_has_no_label_and_so_is_no_sample(read):
    assert_array_equal(read(HEADER + ",,years,mg,\n" + BODY).X, X)


def test_options_settle_what_is_ambiguous(read):
    doubtful = "x;label\n1,234;a\n2,500;b\n3,000;a\n"
    assert read(doubtful, decimal=",").X[0, 0] == 1.234
    assert read(doubtful, decimal=".").X[0, 0] == 1234
    spectra = "400,402,kind\n1.5,2.5,a\n2.5,1.5,b\n3.5,0.5,a\n4.5,1,b\n"
    assert (
        read(spectra, header=1).schema.numbers == read(spectra, label="kind").schema.numbers == ["400", "402"]
    )
    assert read(spectra, header=0, label="last").X.shape == (5, 2)
    assert "age=forty" in read(CLEAN.replace("45", "forty"), text=("age",)).schema.feature_names
    assert_array_equal(read(CLEAN.encode("utf-16"), encoding="utf-16").X, X)
    grouped = read(CLEAN.replace("p3", "p1"), group="id")
    assert grouped.groups.tolist() == ["p1", "p2", "p1", "p4"]
    assert_array_equal(grouped.X, X)


@pytest.mark.parametrize("cells", [("9.870", "1.770", "2.401"), ("9", "1.77", "2.401")])
def test_three_decimals_among_tabs_are_decimals(read, cells):
    assert read("x\tlabel\n{}\ta\n{}\tb\n{}\ta\n".format(*cells)).X[:, 0].tolist() == list(map(float, cells))


def test_a_doubtful_column_takes_the_decimal_mark_of_the_others(read):
    assert_array_equal(read("a;b;label\n1.234;0,5;x\n2.000;1,5;y\n").X, [[1234, 0.5], [2000, 1.5]])
    assert_array_equal(read("a;b;label\n1.234;0.5;x\n2.000;1.5;y\n").X, [[1.234, 0.5], [2, 1.5]])


@pytest.mark.parametrize(
    ("content", "first_row", "labels"),
    [
        ("1,0.5,2.5\n0,1.5,3.5\n1,2.5,4.5\n0,3.5,0.1\n", [0.5, 2.5], "1010"),
        ("0.5,2.5,a\n1.5,3.5,b\n2.5,4.5,a\n3.5,0.1,b\n", [0.5, 2.5], "abab"),
        (",,a\n1.5,3.5,b\n2.5,4.5,a\n3.5,0.1,b\n", [np.nan, np.nan], "abab"),
        ("Trial 7\n0.5;2.5;a\n1.5;3.5;b\n2.5;4.5;a\n3.5;0.1;b\n", [0.5, 2.5], "abab"),
        (
            "1\u00a0000,5;2\u00a0000;No\n1,5;3,5;b\n2,5;4,5;no\n3,5;0,1;b\n3;1;no\n3;2;b\n",
            [1000.5, 2000],
            "nob" * 3,
        ),
        ("0,1,2,3\n0.5,2.5,7,1\n1.5,3.5,7,0\n2.5,4.5,7,1\n3.5,0.1,7,0\n", [0.5, 2.5, 7], "1010"),
    ],
)
def test_without_names_no_row_is_lost_or_gained(read, content, first_row, labels):
    samples = read(content)
    assert_array_equal(samples.X[0], first_row)
    assert "".join(samples.labels) == labels


def test_a_table_of_words_may_have_a_header_or_none(read):
    rows = "red,round,a\nblue,flat,b\nred,flat,a\nblue,round,b\n"
    assert (
        read("colour,shape,kind\n" + rows, label="last").X.shape == read(rows, label="last").X.shape == (4, 4)
    )


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("PatientId", [f"{7919 * i % 1000}" for i in range(30)]),
        ("code", [f"s{i}" for i in range(30)]),
        ("n", [f"{i + 1}" for i in range(30)]),
        ("record", [f"{1000 + 17 * i}" for i in range(30)]),
    ],
)
def test_an_id_is_no_feature_and_the_user_is_told(read, name, values):
    content = f"{name},x,label\n" + "".join(f"{v},{i % 7}.5,{i % 2}\n" for i, v in enumerate(values))
    samples = read(content)
    assert (samples.schema.feature_names, samples.ids.tolist()) == (["x"], values)
    assert f"Left out as ids: '{name}'." in samples.notes


def test_genes_with_id_like_names_are_features(read):
    assert read("ID1,BID,MID1,label\n1,2,3,a\n4,5,6,b\n").schema.numbers == ["ID1", "BID", "MID1"]


def test_genotypes_keep_their_case(read):
    samples = read("snp,x,label\nAA,1,a\nAa,2,b\naa,3,a\nAa,4,b\n")
    assert samples.schema.categories == {"snp": ["AA", "Aa", "aa"]}


def test_prediction_matches_columns_by_name_and_keeps_every_row(read):
    samples = read("note,DOSE,Sex,age\nx,1,FEMALE,2\ny,3,other,4\nz,,,\n", like=read(CLEAN))
    assert_array_equal(samples.X, [[2, 1, 1, 0], [4, 3, 0, 0], [np.nan, np.nan, 0, 0]])
    assert samples.labels is None
    assert any("'sex'" in note and "'other'" in note for note in samples.notes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("sex,age\nmale,3\n", "lacks columns that the model needs: 'dose'"),
        ("sex,age,dose\nmale,old,1\n", "line 2, column 'age': 'old' is not a number"),
        ("sex,age,dose,age\nmale,1,2,3\n", "two columns named 'age'"),
        (BODY, "It has no header"),
    ],
)
def test_prediction_refuses_what_it_cannot_match(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, like=read(CLEAN))


def test_prediction_without_a_header_goes_by_position_with_or_without_the_label(read):
    trained = read("1,0.5,2.5\n0,1.5,3.5\n1,2.5,4.5\n0,3.5,0.1\n")
    assert_array_equal(read("7,8\n", like=trained).X, [[7, 8]])
    assert_array_equal(read("0,7,8\n", like=trained).X, [[7, 8]])
    assert_array_equal(read("0,7,8,\n", like=trained).X, [[7, 8]])
    with pytest.raises(InputError, match="unclear whether the label"):
        read("7,8,\n", like=trained)
    with pytest.raises(InputError, match="4 columns"):
        read("0,7,8,9\n", like=trained)


def test_a_row_of_only_missing_values_is_still_predicted(read):
    trained = read("a,b,label\n1,2,x\n3,4,y\n")
    assert read("a,b\nNA,NA\n1,2\n", like=trained).X.shape == (2, 2)


GENES = "gene\tabout\ts1\ts2\ts3\ts4\nTP53\tp53\t1\t2\t3\t4\nMYC\tmyc\t5\t6\tNA\t8\nMYC\tmyc\t9\t0\t1\t2\n"


@pytest.mark.parametrize(
    "labels",
    [
        "sample,kind\ns4,b\ns1,a\ns9,a\ns3,b\ns2,a\n",
        "S4;b\nS1;a\nS9;a\nS3;b\nS2;a\n",
        "kind,id\nb,s4\na,s1\na,s9\nb,s3\na,s2\n",
    ],
)
def test_genes_in_rows_are_joined_to_their_labels_by_id(read, tmp_path, labels):
    (tmp_path / "labels.csv").write_text(labels)
    samples = read(GENES, "genes.tsv", labels="labels.csv")
    assert_array_equal(samples.X, [[1, 5, 9], [2, 6, 0], [3, np.nan, 1], [4, 8, 2]])
    assert samples.schema.feature_names == ["TP53", "MYC", "MYC (2)"]
    assert dict(zip(samples.ids, samples.labels, strict=True)) == {"s1": "a", "s2": "a", "s3": "b", "s4": "b"}
    assert "'s9'" in " ".join(samples.notes).lower()
    for again in (GENES, "id,TP53,MYC,MYC\ns1,1,5,9\ns2,2,6,0\ns3,3,,1\ns4,4,8,2\n"):
        assert_array_equal(read(again, like=samples).X, samples.X)


@pytest.mark.parametrize(
    ("genes", "labels", "message"),
    [
        (GENES, "id,kind\nt1,a\nt2,b\n", "has none of them"),
        (GENES, "id,kind\ns1,a\ns2,b\ns1,b\n", "labels.csv, line 4.*'s1'"),
        ("s1,s2,gene\n1,2,A\n3,4,B\n", "id,kind\ns1,a\ns2,b\n", "'s1' is a sample"),
        (GENES.replace("s2", "s1"), "id,kind\ns1,a\ns3,b\n", "'s1' heads two columns"),
        (GENES.replace("\t6", "\tlow"), "id,kind\ns1,a\ns2,b\ns3,a\n", "line 3, column 's2': 'low'"),
    ],
)
def test_a_faulty_join_is_refused(read, tmp_path, genes, labels, message):
    (tmp_path / "labels.csv").write_text(labels)
    with pytest.raises(InputError, match=message):
        read(genes, "genes.tsv", labels="labels.csv")


def test_numeric_sample_ids_and_a_row_of_labels(read, tmp_path):
    (tmp_path / "labels.csv").write_text("13,b\n11,a\n12,b\n14,a\n")
    samples = read(",11,12,13,14\ng1,1,2,3,4\ng2,5,6,7,8\n", labels="labels.csv")
    assert (samples.X.tolist(), "".join(samples.labels)) == ([[1, 5], [2, 6], [3, 7], [4, 8]], "abba")
    inline = read("gene,11,12,13,14\nclass,a,b,b,a\ng1,1,2,3,4\ng2,5,6,7,8\n", transpose=True, label="class")
    assert (inline.X.tolist(), "".join(inline.labels)) == (samples.X.tolist(), "abba")


def test_the_label_does_not_leak_from_the_table_when_it_also_has_a_file(read, tmp_path):
    (tmp_path / "labels.csv").write_text("id,label\np1,1\np2,0\n")
    assert read("id,x,label\np1,0.5,1\np2,1.5,0\n", labels="labels.csv").schema.feature_names == ["x"]


def test_a_workbook_gives_its_one_table(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on the trial"])
    sheet = book.create_sheet("Data")
    sheet.append(["Trial 7"])
    frame = pd.read_csv(io.StringIO(CLEAN)).replace(np.nan, None)
    for row in [frame.columns, *frame.to_numpy()]:
        sheet.append([None, *row])
    book.save(tmp_path / "data.xlsx")
    assert_array_equal(read(None, "data.xlsx").X, X)
    book.copy_worksheet(sheet)
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(InputError, match="--sheet"):
        read(None, "data.xlsx")
    assert_array_equal(read(None, "data.xlsx", sheet="Data").X, X)


def test_a_name_does_not_make_an_id_of_a_measurement(read):
    rows = "".join(
        f"{i % 5}.5,{20 + i // 2 + 40 * (i % 2)},{i % 6},{i + 1},{'ab'[i % 2]}\n" for i in range(40)
    )
    assert read("CO,NO,index,No,label\n" + rows).schema.feature_names == ["CO", "NO", "index"]


@pytest.mark.parametrize("classes", [("EU", "NA", "AS"), ("K", "Na", "Ca"), ("wild", "null", "mutant")])
def test_a_class_spelt_like_a_missing_value_is_asked_about(read, classes):
    content = "x,label\n" + "".join(f"{i}.5,{classes[i % 3]}\n" for i in range(45))
    with pytest.raises(InputError, match=f"line 3, column 'label': '{classes[1]}'.*--na-labels class"):
        read(content)
    assert read(content, na_labels="class").labels.tolist() == [*classes] * 15
    assert read(content, na_labels="missing").labels.tolist() == [*classes[::2]] * 15


@pytest.mark.parametrize("labels", [["ill", "well"] * 10 + ["NA"] * 2, ["0", "1"] * 10 + ["NA"] * 20])
def test_na_is_missing_where_it_is_unlike_the_classes(read, labels):
    assert len(read("x,label\n" + "".join(f"0.{i},{label}\n" for i, label in enumerate(labels))).labels) == 20


@pytest.mark.parametrize("label", ["NSP", None])
def test_the_header_may_stand_below_a_row_that_numbers_the_columns(read, label):
    rows = "".join(f"{i}.5,{i * i},{i % 2}\n" for i in range(8))
    samples = read("Trial 7\n,1,2\nLB,AC,NSP\n" + rows, label=label)
    assert (samples.schema.feature_names, samples.X.shape) == (["LB", "AC"], (8, 2))


def test_excel_s_separator_line_is_obeyed(read):
    assert read("sep=,\nx,label\n1,a;b\n2,c;d\n".replace("label", "la;bel"), label="last").X.tolist() == [
        [1],
        [2],
    ]
    assert read("sep=:\nx:label\n1:a\n2:b\n").X.tolist() == [[1], [2]]


def test_prediction_keeps_rows_of_separators_and_rows_that_look_like_totals(read):
    trained = read("grade,x,label\ngood,1,a\npoor,2,b\ngood,4,a\naverage,9,b\n")
    assert trained.labels.tolist() == list("abab")
    samples = read("grade,x\ngood,1\n,\n\npoor,2\naverage,1.5\n,\n", like=trained)
    assert_array_equal(samples.X[:, 0], [1, np.nan, 2, 1.5, np.nan])
    assert_array_equal(read("x\n1\n\n2\n\n", like=read("x,label\n1,a\n2,b\n")).X[:, 0], [1, np.nan, 2])


@pytest.mark.parametrize("last", ["Mean,2.33,a", "Total,7,b", "Sum:,7", "Total"])
def test_a_row_of_totals_is_known_by_its_arithmetic(read, last):
    assert read(f"grade,x,label\ngood,1,a\npoor,2,b\ngood,4,a\n{last}\n").X[:, 0].tolist() == [1, 2, 4]


def test_measurements_that_went_straight_to_numbers_can_still_be_quoted_and_read_again(read):
    with pytest.raises(InputError, match="line 3, column 'x': '1E200' is infinite"):
        read("x,label\n0.5,a\n1E200,b\n")
    assert read("x,label\n1.234,a\n2.500,b\n", decimal=",").X.tolist() == [[1234], [2500]]
    assert read("x,label\n1,0.50\n2,1.50\n").labels.tolist() == ["0.50", "1.50"]


def test_labels_and_ids_keep_their_spelling(read):
    samples = read("id,x,label\n007,1,+1\n12345678901234567891,2,-1\n12345678901234567892,3,+1\n")
    assert samples.ids.tolist() == ["007", "12345678901234567891", "12345678901234567892"]
    assert samples.labels.tolist() == ["+1", "-1", "+1"]


def test_a_long_table_is_read_in_pieces_with_the_right_places(read, monkeypatch):
    monkeypatch.setattr(grid, "PIECE", 64)
    rows = [f"{i}.5,{'NA' if i % 50 == 9 else i % 7},{'ab'[i % 2]}\n" for i in range(300)]
    expected = [[i + 0.5, np.nan if i % 50 == 9 else i % 7] for i in range(300)]
    assert_array_equal(read("x,z,label\n" + "".join(rows)).X, expected)
    for before, line in [("", 302), ("\n", 303), ('1,1,"a\nb"\n', 304)]:
        with pytest.raises(InputError, match=f"line {line}, column 'x': 'low'"):
            read("x,z,label\n" + "".join(rows) + before + "low,1,a\n")


def test_text_named_xls_is_read_and_other_bytes_get_no_advice_on_encodings(read):
    assert_array_equal(read(CLEAN.replace(",", "\t"), "data.xls").X, X)
    with pytest.raises(InputError, match="is not text, and its name") as refusal:
        read(gzip.compress(CLEAN.encode()))
    assert "--" not in str(refusal.value)


@given(
    st.lists(
        st.lists(
            st.sampled_from(["1", "-2.5", "", " ", "NA", "a", '"b,c"', ' "d"', '"e\nf"', '"']), max_size=3
        )
    )
)
def test_arrow_reads_what_csv_does_or_leaves_it_to_csv(lines):
    content = "\n".join(["0.5,y", *map(",".join, lines)]).encode()
    rows = delimited_rows("any.csv", content, ",")
    if body := rows.parse([Row(1, ["0.5", "y"])]):
        cells = body.grid.text(np.arange(2), slice(None)).to_pylist()
        found = zip(body.lines, np.reshape([cell.strip() for cell in cells], (2, -1)).T.tolist(), strict=True)
        assert list(found) == [(line, [cell.strip() for cell in row]) for line, row in rows.rows]


@given(
    values=arrays(float, (6, 3), elements=st.floats(-1e12, 1e12) | st.just(np.nan)),
    separator=st.sampled_from(",;\t"),
    mark=st.sampled_from(".,"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_pandas_writes_is_read_back_exactly(tmp_path_factory, values, separator, mark, quoting):
    values[0] = 0.5
    path = tmp_path_factory.getbasetemp() / "written.csv"
    frame = pd.DataFrame(values, columns=list("abc")).assign(label=list("xyxyxy"))
    frame.to_csv(path, sep=separator, decimal=mark, quoting=quoting)
    assert_array_equal(read_samples(path).X, values)


@given(st.lists(st.sampled_from([*'1,,;\n\n"a .-\t', "label", "NA", "2.5", "id"]), max_size=40).map("".join))
def test_any_text_is_read_or_refused(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_text(text)
    try:
        samples = read_samples(path)
    except InputError:
        return
    assert samples.X.shape == (len(samples.labels), len(samples.schema.feature_names))


def test_a_row_of_dashes_under_the_header_is_no_class(read):
    samples = read("age,dose,label\n-,-,-\n31,0.5,0\n45,1.5,1\n28,2.5,0\n")
    assert samples.classes == ["0", "1"]
    assert "Skipped as a row of units: line 2." in samples.notes
