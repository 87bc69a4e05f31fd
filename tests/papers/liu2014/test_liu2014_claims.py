"""Each claim's rule, on made-up records that should make it hold, fail and stay undecided."""

import numpy as np
import pytest

from widemargin.papers.liu2014 import claims
from widemargin.reporting.records import GENERATED, DataUsed, Record

TEST_SIZE = 200


def searched(points, l2=20, name="toy", data=GENERATED):
    """One split's records. A point is (q, errors in cross-validation, test errors, features kept)."""
    rows = [
        {"c": 1, "q": q, "cv_errors": cv, "cv_squares": 0, "errors": errors, "kept": kept}
        for q, cv, errors, kept in points
    ]
    wrong = np.arange(TEST_SIZE) < np.array([[row["errors"]] for row in rows])
    sizes = {"features": 100, "train_size": 3 * TEST_SIZE, "test_size": TEST_SIZE}
    grids = [
        Record(method, {"set": name}, sizes, rows, {"wrong": wrong}, data=data)
        for method in ("carried", "restarted", "frozen", "fast")
    ]
    return [
        *grids,
        Record("L2 LS-SVM", {"set": name}, arrays={"wrong": np.arange(TEST_SIZE) < l2}, data=data),
    ]


def splits(each):
    return {f"cancer-toy-{number}": searched(points) for number, points in enumerate(each)}


@pytest.mark.parametrize(
    ("lq", "expected"), [(5, "holds"), (18, "undecided"), (20, "undecided"), (40, "fails")]
)
def test_beats_l2_on_one_split(outcome, lq, expected):
    assert outcome(claims.beats_l2, {"other-toy": searched([(1, 0, lq, 9)])}) == expected


@pytest.mark.parametrize(
    ("lq", "expected"),
    [
        ([5, 6, 5, 6], "holds"),
        ([0, 30, 0, 30], "undecided"),
        ([19] * 4, "undecided"),
        ([40, 42, 41, 40], "fails"),
    ],
)
def test_a_lead_must_stand_out_from_the_splits_spread(outcome, lq, expected):
    assert outcome(claims.beats_l2, splits([(1, 0, errors, 9)] for errors in lq)) == expected


def test_a_loss_is_undecided_while_another_reading_wins(made_up):
    jobs = {"other-toy": searched([(1, 0, 40, 9), (2, 1, 5, 9)])}
    main, on_test_rows, _ = claims.beats_l2.judge(made_up("liu2014", jobs))
    assert (main.outcome, main.verdict, on_test_rows.verdict) == ("fails", "undecided", "holds")


def test_a_stand_in_has_no_say(outcome):
    jobs = {
        "other-toy": searched([(1, 0, 5, 9)]),
        "other-Gisette": searched([(1, 0, 150, 9)], name="Gisette", data=DataUsed("gisette_scale", "like")),
    }
    assert outcome(claims.beats_l2, jobs) == "holds"


@pytest.mark.parametrize(("sparse", "expected"), [(11, "holds"), (8, "undecided"), (1, "fails")])
def test_selects_features(outcome, sparse, expected):
    jobs = splits([(1, 0, 5, 9 if split < sparse else 90), (0.2, 1, 0, 1)] for split in range(12))
    assert outcome(claims.selects_features, jobs) == expected


@pytest.mark.parametrize(("other", "expected"), [(5, "holds"), (20, "undecided"), (40, "fails")])
def test_other_values_of_q(outcome, other, expected):
    jobs = splits([[(1, 1, 20, 9), (2, 2, 20, 9), (3, 0, other, 9)]])
    assert outcome(claims.searching_q_pays, jobs) == expected
    assert outcome(claims.further_q_helps, splits([[(1, 0, 20, 9), (5, 1, other, 9)]])) == expected


@pytest.mark.parametrize(("power", "expected"), [(1.2, "holds"), (2.2, "undecided"), (3, "fails")])
def test_cost(outcome, power, expected):
    fits = [
        Record("CG", {"growing": name}, {"exponent": each})
        for name, each in [("samples", power), ("features", 1)]
    ]
    assert outcome(claims.cost, {"growth": fits}) == expected


def test_a_lost_remark_is_not_tested(outcome):
    assert outcome(claims.singled_out, {"other-PIE0102": searched([(1, 0, 5, 9)])}) == "not tested"
