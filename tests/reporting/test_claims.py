from dataclasses import asdict

import pytest

from widemargin.reporting import differences
from widemargin.reporting.article import paragraph, prose, write_article
from widemargin.reporting.choices import open_choices
from widemargin.reporting.claims import Under, claim, decide
from widemargin.reporting.marks import FITTED, OUR_QUESTION, OWN_POINTS, Reading
from widemargin.reporting.published import Published
from widemargin.reporting.records import DataUsed, JobResult, Record
from widemargin.reporting.results import Results
from widemargin.reporting.storage import write_csv
from widemargin.reporting.tabled import as_tabled, judged_cells
from widemargin.reporting.tables import Row
from widemargin.reporting.tallies import count_verdicts
from widemargin.reporting.values import arithmetic, error_rate, fitted

REAL, STAND_IN = DataUsed("usps"), DataUsed("gisette", "gisette_like")
MAIN, OTHER = Reading("Scale", "unit", main=True), Reading("Scale", "raw")
PRINTED = [
    Published(table="Table 1", row=row, column="error", value="1.1", unit="%", kind="result", source="")
    for row in "ab"
]


def results(*data, **options):
    jobs = [JobResult("paper", each.name, each, {}, [Record("SVM", data=each)]) for each in data or [REAL]]
    return Results(jobs, printed=PRINTED, **options)


def judged(test, *data, **options):
    return list(claim("It is so.", "*", **options)(test).judge(results(*data), "so"))


def row(label, errors, reading=MAIN, mark=lambda value: value):
    return Row(label, Record("SVM", data=REAL), {"error": mark(error_rate(errors, 10_000))}, reading)


@pytest.mark.parametrize(
    ("holds", "fails", "verdict"),
    [(1, 0, "holds"), (0, 1, "fails"), (0, 0, "undecided"), (1, 1, "undecided")],
)
def test_the_room_between_two_answers_is_undecided(holds, fails, verdict):
    assert judged(lambda _: (decide(holds=holds, fails=fails), ""))[0].verdict == verdict


@pytest.mark.parametrize(
    ("data", "marks", "verdict", "marked"),
    [
        (REAL, [FITTED], "fails", ["fitted"]),
        (STAND_IN, [], "undecided", ["stand-in"]),
        (REAL, [OWN_POINTS], "undecided", ["own points"]),
        (STAND_IN, [OUR_QUESTION], "fails", ["our question", "stand-in"]),
    ],
)
def test_a_papers_claim_fails_only_on_its_own_data(data, marks, verdict, marked):
    (judgement,) = judged(lambda _: (False, ""), data, marks=marks)
    assert (judgement.verdict, judgement.outcome, judgement.marks) == (verdict, "fails", marked)


def test_a_claim_cannot_fail_in_a_reduced_run():
    (judgement,) = claim("It is so.")(lambda _: (False, "")).judge(results(reduced=True))
    assert (judgement.verdict, judgement.outcome) == ("undecided", "fails")


def test_stand_ins_can_be_left_out():
    (both,) = judged(lambda found: (len(found) == 1, ""), REAL, STAND_IN, stand_ins=False)
    (alone,) = judged(lambda _: (True, ""), STAND_IN, stand_ins=False)
    assert (both.verdict, both.data, both.marks, alone.verdict) == ("holds", "usps", [], "not tested")


@pytest.mark.parametrize(("other", "verdict"), [(True, "undecided"), (False, "fails"), (None, "fails")])
def test_a_claim_fails_only_under_every_reading(other, verdict):
    main, second = judged(lambda _: [Under(OTHER, (other, "")), Under(MAIN, (False, ""))])
    assert (main.reading, main.verdict, second.marks) == ("unit", verdict, ["other reading"])


@pytest.mark.parametrize(("errors", "verdict"), [((103, 120), "holds"), ((103, 154), "fails")])
def test_a_claim_takes_the_tables_verdict_and_its_fitted_mark(errors, verdict):
    rows = [row("a", errors[0]), row("b", errors[1], mark=fitted), "A note."]
    (judgement,) = judged(lambda found: as_tabled(found, rows, "Table 1"))
    assert (judgement.verdict, judgement.marks) == (verdict, ["fitted"])
    assert "1.03% (interval 0.85 to 1.25) against the paper's 1.1%" in judgement.evidence


def test_a_reduced_run_does_not_test_a_tabled_claim():
    ((_, (verdict, evidence), _),) = as_tabled(results(reduced=True), [row("a", 103)], "Table 1")
    assert verdict is None
    assert "reduced" in evidence


def test_marked_results_are_counted_apart_and_turned_verdicts_are_listed():
    rows = [row("a", 103), row("b", 154, mark=arithmetic), row("a", 154, OTHER), row("b", 154, OTHER)]
    cells = judged_cells(results(), rows, "Table 1")
    readings = judged(lambda found: as_tabled(found, rows, "Table 1", row="a"))
    tallies = count_verdicts(cells, readings + judged(lambda _: (False, ""), STAND_IN))
    assert {
        each.mark: [*each.number_counts().values(), *each.claim_counts().values()] for each in tallies
    } == {
        "": ["1 agrees", "1 holds"],
        "arithmetic": ["1 differs"],
        "stand-in": ["1 undecided (1 did not hold there)"],
        "other reading": ["2 differ", "1 fails"],
    }
    scale, solver = open_choices({"Solver": "Ours.", "Scale": "Unit length."}, cells, [readings])
    assert scale.turns == {"raw": ["“It is so”: holds → fails.", "Of 2 numbers: 1 agrees → differs."]}
    assert not solver.turns


@pytest.mark.parametrize(
    ("holds", "data", "found"),
    [
        (True, REAL, ["Yes."]),
        ("undecided", REAL, ["Maybe."]),
        (False, STAND_IN, ["No. Data: gisette_like (stand-in for gisette)."]),
        (None, REAL, []),
    ],
)
def test_prose_follows_the_verdict_and_names_a_stand_in(holds, data, found):
    says = paragraph("found", "*")(lambda _, v: v.say("so", holds="Yes.", fails="No.", undecided="Maybe."))
    paragraphs = [says, prose("method", "One\n  line.\n\nTwo.")]
    article = write_article(paragraphs, results(data), judged(lambda _: (holds, ""), data))
    assert (article["found"], article["method"]) == (found, ["One line.", "Two."])


@pytest.mark.parametrize(("second", "listed", "status"), [(True, 0, 0), ("undecided", 1, 0), (False, 1, 1)])
def test_the_claims_that_differ_between_two_runs(tmp_path, capsys, second, listed, status):
    for name, holds in (("a.csv", True), ("b.csv", second)):
        rows = [asdict(each) | {"paper": "smith"} for each in judged(lambda _, holds=holds: (holds, ""))]
        write_csv(tmp_path / name, list(rows[0]), rows)
    assert differences.main([str(tmp_path / "a.csv"), str(tmp_path / "b.csv")]) == status
    assert capsys.readouterr().out.count("smith | It is so. | usps") == listed
