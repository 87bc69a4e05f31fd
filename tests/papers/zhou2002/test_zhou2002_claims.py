"""Each claim's rule, on made-up records that should make it hold, fail and stay undecided."""

from collections import defaultdict

import numpy as np
import pytest

from widemargin.papers.zhou2002 import claims
from widemargin.reporting.records import Record

SIZES = np.array([200, 400, 600, 800, 1000])
SCATTER = np.array([-0.2, 0.1, 0.0, 0.2, -0.1])


def pair(lp, qp, family="", **params):
    """An LP's record and a QP's, each from a dict of columns."""
    records = []
    for method, columns in {"LP": lp, "QP": qp}.items():
        draws = zip(*np.broadcast_arrays(*map(np.atleast_1d, columns.values())), strict=True)
        rows = [{"zero": 0, **dict(zip(columns, draw, strict=True))} for draw in draws]
        means = {f"mean_{name}": np.mean(values) for name, values in columns.items()}
        records.append(Record(f"{family} {method}".strip(), params, means, rows))
    return records


def digits(lp_times, qp_times, active_set=np.nan):
    records = []
    for size, lp, qp, active in np.broadcast(SIZES, lp_times, qp_times, active_set):
        records += pair({"solve": lp}, {"solve": qp, "active_set": active}, size=size)
    return {"digits-pyomo": records}


def detectors(excess):
    return pair({"error": 5 + excess + SCATTER}, {"error": np.full(5, 5.0)}, "linear", noise_db=-8)


@pytest.mark.parametrize(("excess", "expected"), [(0.5, "holds"), (0.9, "undecided"), (2, "fails")])
def test_errors_are_close_within_one_point(outcome, excess, expected):
    assert outcome(claims.errors_are_close, {"squares": detectors(excess)}) == expected
    jobs = {"cdma-synchronous": detectors(excess), "cdma-asynchronous": detectors(0)}
    assert outcome(claims.fitted_errors_are_close, jobs) == expected


def test_the_papers_own_errors_are_close_by_that_rule(made_up):
    errors = defaultdict(list)
    for each in made_up("zhou2002", {}).printed:
        if each.column.endswith("error"):
            family = each.column.split()[0] if each.table in ("Table 4", "Table 5") else ""
            errors[each.table, family, "LP" in each.row + each.column].append(float(each.value))
    gaps = [np.mean(lp) - np.mean(errors[*key[:2], False]) for key, lp in errors.items() if key[2]]
    assert len(gaps) == 7
    assert claims.CLOSE / 2 < max(gaps) < claims.CLOSE


@pytest.mark.parametrize(("lp", "expected"), [(1.2, "holds"), (2, "undecided"), (4, "fails")])
def test_the_errors_of_single_fits_get_an_interval_too(outcome, lp, expected):
    fits = pair({"error": lp}, {"error": 1}, test_size=1967)
    assert outcome(claims.errors_are_close, {"digits-pyomo": fits}) == expected


@pytest.mark.parametrize(
    ("qp", "expected"), [(12, "holds"), ([1, 1, 2, 4, 11], "holds"), (7, "undecided"), (3, "fails")]
)
def test_ten_times_faster(outcome, qp, expected):
    assert outcome(claims.ten_times_faster, digits(1.0, qp)) == expected


def test_a_tenfold_gain_by_the_other_qp_method_saves_the_claim(made_up):
    main, other = claims.ten_times_faster.judge(made_up("zhou2002", digits(1.0, 3.0, active_set=20.0)))
    assert (main.outcome, main.verdict, other.verdict) == ("fails", "undecided", "holds")
    assert "own tables give 2.9 and 94" in main.evidence


def test_the_papers_own_times_pass_the_rules_on_speed(outcome):
    printed = digits([117.0, 369.3, 546.1, 823.3, 1076.0], [187.0, 2117.4, 5978.1, 18509.5, 100878.7])
    for claim in (claims.ten_times_faster, claims.lp_grows_linearly, claims.qp_grows_faster):
        assert outcome(claim, printed) == "holds"


@pytest.mark.parametrize(("power", "expected"), [(0.8, "holds"), (1.6, "undecided"), (2.2, "fails")])
def test_lp_grows_linearly(outcome, power, expected):
    assert outcome(claims.lp_grows_linearly, digits(SIZES**power * np.exp(SCATTER), 1.0)) == expected


@pytest.mark.parametrize(("power", "expected"), [(4, "holds"), (3, "undecided"), (2, "fails")])
def test_qp_grows_faster(outcome, power, expected):
    assert outcome(claims.qp_grows_faster, digits(SIZES**2.0, SIZES**power * np.exp(SCATTER))) == expected


@pytest.mark.parametrize(("lp", "expected"), [(5, "holds"), (3.1, "undecided"), (2, "fails")])
def test_lp_boundary_is_worse(outcome, lp, expected):
    fits = pair({"misplaced_area": lp}, {"misplaced_area": 3})
    assert outcome(claims.lp_boundary_is_worse, {"spirals": fits}) == expected


@pytest.mark.parametrize(("excess", "expected"), [(-1, "holds"), (-0.1, "undecided"), (1, "fails")])
def test_linear_lp_wins(outcome, excess, expected):
    assert outcome(claims.linear_lp_wins_synchronous, {"cdma-synchronous": detectors(excess)}) == expected
    jobs = {"cdma-asynchronous": detectors(excess), "other-path-power": detectors(-excess)}
    assert outcome(claims.linear_lp_wins_asynchronous, jobs) == expected


@pytest.mark.parametrize(("lp", "expected"), [([2, 1], "holds"), ([2, 0.5], "fails")])
def test_larger_capacity(outcome, lp, expected):
    fits = pair({"capacity_ball": lp}, {"capacity_ball": [1, 1]})
    assert outcome(claims.larger_capacity, {"squares": fits}) == expected


@pytest.mark.parametrize(
    ("lp", "expected"), [([0, 0, 1], "holds"), ([0, np.nan, 1], "undecided"), ([1, 2, 1], "fails")]
)
def test_equal_training_errors(outcome, lp, expected):
    fits = pair({"train_errors": lp}, {"train_errors": [0, 0, 1]})
    assert outcome(claims.equal_training_errors, {"cdma-synchronous": fits}) == expected


@pytest.mark.parametrize(("margin", "expected"), [(0.75, "holds"), (0.6, "fails")])
def test_margins_are_equivalent(outcome, margin, expected):
    fits = pair({"r": 1, "margin": margin}, {"margin": 0.9})
    assert outcome(claims.margins_are_equivalent, {"squares": fits}) == expected


@pytest.mark.parametrize(("qp", "expected"), [(3, "holds"), (1, "undecided"), (0.1, "fails")])
def test_faster_with_best_solvers(outcome, qp, expected):
    fits = pair({"seconds": 1.0}, {"seconds": qp}, size=100)
    assert outcome(claims.faster_with_best_solvers, {"digits-fast": fits}) == expected
