import csv
import shutil
import subprocess

import numpy as np
import pytest

from widemargin.reporting.exhibits import Exhibit
from widemargin.reporting.formats import write_table
from widemargin.reporting.layout import arrange, number
from widemargin.reporting.marks import Reading
from widemargin.reporting.published import Published, read_published
from widemargin.reporting.records import DataUsed, Record
from widemargin.reporting.tables import Judge, Row
from widemargin.reporting.values import draws, fitted, support_vectors
from widemargin.reporting.verdicts import Rules

RULES = Rules(level=0.95, support_tolerance=0.25, ratio_factor=1.5, magnitude_decades=0.5)
REAL = Record("SVM", data=DataUsed("usps"))
STAND_IN = Record("SVM", data=DataUsed("usps", stand_in="digits"))
HEADER = "table,row,column,value,unit,kind,source\n"


def printed(*rows, kind="result"):
    shared = {"table": "Table 1", "column": "count", "value": "100", "unit": "", "source": ""}
    return [Published(row=row, kind=kind, **shared) for row in rows]


def row(label, count, source=REAL):
    return Row(label, source, {"count": support_vectors(count)})


def verdicts(rows, published=(), asked=(), **options):
    cells = Judge("Table 1", published, RULES, **options).cells(rows, asked)
    return {cell.row: cell.verdict for cell in cells}


def table(rows, published=(), layout="grid", caption="Caption"):
    judge = Judge("Table 1", published, RULES)
    cells = judge.cells(rows, [])
    return Exhibit("paper", "table1", "Table 1", caption, False, [], judge.notes, layout, cells)


def test_only_results_on_the_papers_data_are_compared():
    rows = [row("a", 100), row("b", 10), row("c", 100, [REAL, STAND_IN]), row("human", 100), row("new", 1)]
    assert verdicts(rows, printed(*"abcd") + printed("human", kind="quoted")) == {
        "a": "agrees",
        "b": "differs",
        "c": "not comparable",
        "d": "not run",
        "human": "",
        "new": "",
    }


def test_a_reduced_run_is_not_compared():
    assert verdicts([row("a", 100)], printed("a"), reduced=True) == {"a": "not comparable"}


def test_lost_values_and_a_missing_data_set():
    found = verdicts([row("colon", 5)], asked=[DataUsed("bladder", missing=True)], lost=True)
    assert found == {"colon": "not comparable", "bladder": "not run"}


def test_a_cell_given_twice_is_an_error():
    with pytest.raises(ValueError, match=r"'a'.*'count'"):
        verdicts([row("a", 1), row("a", 2)])


def test_spread_void_draws_and_fitted_cells_are_shown():
    grid = arrange(table([Row("a", REAL, {"count": fitted(draws([90, np.nan, 110]))})], printed("a")))
    assert [str(line.places[0]) for line in grid.lines] == ["✓ 100† (1.00) [90.5, 110]", "100"]
    assert "1 of 3 draws" in grid.notes[0]
    assert "matches the paper" in grid.notes[-1]


def test_transposing_swaps_rows_and_columns():
    grid = arrange(table([row("a", 1), row("b", 2)], layout="transposed"))
    assert grid.headers == ["a", "b"]
    assert [(line.labels, [place.text for place in line.places]) for line in grid.lines] == [
        (["count"], ["1", "2"])
    ]


@pytest.mark.parametrize(
    ("value", "text"), [(0, "0"), (4.5341, "4.53"), (33152, "33152"), (2.86e6, "2.86e6"), (1e-5, "1e-5")]
)
def test_numbers(value, text):
    assert number(value) == text


def test_csv_has_ours_beside_the_published(tmp_path):
    write_table(table([row("a", 110, STAND_IN)], printed("a")), tmp_path / "table1")
    assert list(csv.DictReader((tmp_path / "table1.csv").read_text().splitlines())) == [
        {
            "row": "a",
            "count": "110",
            "count published": "100",
            "count verdict": "not comparable",
            "count marks": "stand-in",
            "data": "digits (stand-in for usps)",
        }
    ]


AWKWARD = r"[x] | <b> 50% & R²/m² ε_1 \input{y} #$~^"


def test_text_stays_text_in_markdown_and_csv(tmp_path):
    write_table(table([row(AWKWARD, 1), row("=1+1", 2), row("-8 dB", -3)]), tmp_path / "table1")
    assert r"| [x] \| \<b\> 50% & R²/m² ε\_1 \\input{y} #$~^ | 1 |" in " ".join(
        (tmp_path / "table1.md").read_text().split()
    )
    assert (tmp_path / "table1.csv").read_text().splitlines()[2:] == ["'=1+1,2,usps", "-8 dB,-3,usps"]


def test_latex_keeps_the_marks(tmp_path):
    write_table(table([row("a", 100), row("b", 1)], printed("a", "b")), tmp_path / "table1")
    latex = (tmp_path / "table1.tex").read_text()
    assert r"a & ours & {\checkmark} 100" in latex
    assert r"b & ours & {\texttimes} 1" in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles(tmp_path):
    rows = [row("a", 100), row("b", 1), Row(AWKWARD, REAL, {AWKWARD: fitted(draws([1, 2], "%"))})]
    write_table(table(rows, printed("a", "b"), caption=AWKWARD), tmp_path / "table1")
    document = r"\documentclass{article}\usepackage{amssymb,booktabs,graphicx}"
    document += r"\begin{document}\input{table1}\end{document}"
    latex = subprocess.run(["pdflatex", "-halt-on-error", document], cwd=tmp_path, capture_output=True)
    assert latex.returncode == 0, latex.stdout.decode()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + "Table 1,a,count,many,,result,\n", "line 2: value"),
        (HEADER + "Table 1,a,count,1,,result,\nTable 1,b,count,1,,reslt,\n", "line 3: kind"),
        (HEADER + "Table 1,a,count,1,,result,\n" * 2, "line 3: .* twice"),
        (HEADER.replace("unit,", "") + "Table 1,a,count,1,result,\n", "lacks unit"),
    ],
)
def test_a_bad_file_of_published_values_is_refused_by_place(tmp_path, text, cause):
    (tmp_path / "paper.csv").write_text(text)
    with pytest.raises(ValueError, match=f"paper.csv.*{cause}"):
        read_published(tmp_path / "paper.csv")


def test_published_values_as_a_spreadsheet_saves_them(tmp_path):
    text = (
        "\ufeffRow;Table;Column;Value;Unit;Kind;Source;\r\n;;;;;;;\r\na ;Table\xa01;count;100;;result;;\r\n"
    )
    (tmp_path / "paper.csv").write_bytes(text.encode())
    assert read_published(tmp_path / "paper.csv") == printed("a")


def test_readings_stand_side_by_side_in_every_format(tmp_path):
    readings = {Reading("Scale", "raw"): 10, Reading("Scale", "unit", main=True, fitted=True): 110}
    rows = [Row("a", REAL, {"count": support_vectors(count)}, reading) for reading, count in readings.items()]
    exhibit = table(rows, printed("a"))
    assert [(*line.labels, str(line.places[0])) for line in arrange(exhibit).lines] == [
        ("a", "unit", "✓ 110† (1.10)"),
        ("", "raw", "× 10 (0.10)"),  # noqa: RUF001
        ("", "published", "100"),
    ]
    write_table(exhibit, tmp_path / "table1")
    written = csv.DictReader((tmp_path / "table1.csv").read_text().splitlines())
    assert [(each["reading"], each["count marks"]) for each in written] == [
        ("unit", "fitted"),
        ("raw", "other reading"),
    ]
    assert (
        "\\caption{Caption (Table 1 of the paper.)}\n\\label{tab:paper-table1}"
        in (tmp_path / "table1.tex").read_text()
    )


def test_a_wide_table_is_cut_into_panels_that_lose_no_column():
    panels = list(arrange(table([Row("a", REAL, {str(n): n for n in range(12)})])).panels())
    assert [[place.text for place in panel.lines[0].places] for panel in panels] == [
        list(map(str, range(6))),
        list(map(str, range(6, 12))),
    ]
