from types import SimpleNamespace

import numpy as np
import pytest

from widemargin.data.dataset import Dataset
from widemargin.papers.zhou2002 import cdma, claims, digits, plane, signals, tables
from widemargin.papers.zhou2002.fits import LINEAR, Task, add_active_set, fit
from widemargin.papers.zhou2002.settings import Detectors, Spirals, Squares, Users
from widemargin.reporting.records import GENERATED, JobResult
from widemargin.reporting.results import Results

DETECTORS = Detectors(linear_C=10, rbf_C=1e4, p=406)


def results(job, records, **settings):
    return Results([JobResult("zhou2002", job, GENERATED, {}, list(records))], SimpleNamespace(**settings))


def verdict(claim, found):
    return next(claim.judge(found)).verdict


@pytest.mark.parametrize(("method", "squared_margin"), [("LP", 8), ("QP", 10)])
def test_capacity_solved_by_hand(method, squared_margin):
    # The points differ by (6, 2). The QP's w lies along that, and the LP's is (1, 1), with r = 4.
    samples = np.array([[1.0, 1.0], [7.0, 3.0]]), np.array([-1, 1])
    task = Task(samples, samples, LINEAR)
    row = fit(method, task, np.inf, "pyomo", task.radii()).row
    assert row["capacity_ball"] == pytest.approx(10 / squared_margin, rel=1e-4)
    assert row["capacity_origin"] == pytest.approx(58 / squared_margin, rel=1e-4)


def test_the_squares_margins_are_in_the_order_that_the_norms_imply():
    found = results("squares", plane.squares(Squares(train_size=30, test_size=50), seed=0, draws=3))
    assert verdict(claims.margins_are_equivalent, found) == verdict(claims.larger_capacity, found) == "holds"
    found.one(method="QP").rows[1]["margin"] *= 2
    assert verdict(claims.margins_are_equivalent, found) == "fails"


def test_the_spirals_are_separated():
    assert [each["mean_errors"] for each in plane.spirals(Spirals(train_size=160, test_size=628, p=8))] == [
        0,
        0,
    ]


def test_the_papers_way_and_the_fast_way_give_the_same_detectors():
    data = signals.generate(Users(powers_db=[0, 10, 20], paths=3), 40, 500, seed=0, draws=2)
    general, fast = (cdma.detect(data, DETECTORS, [-8], solver) for solver in ("pyomo", "auto"))
    for one, other in zip(general, fast, strict=True):
        assert one["r"] == pytest.approx(other["r"], rel=1e-3)
        assert one["capacity_ball"] == pytest.approx(other["capacity_ball"], rel=0.02)
        assert one["errors"] == pytest.approx(other["errors"], abs=1)


def test_the_active_set_is_timed_only_if_it_reaches_the_optimum():
    X = np.random.default_rng(0).normal(size=(30, 2))
    task = Task((X, np.where(X[:, 0] > 0, 9, 6)), (X, X[:, 0]), LINEAR)
    qp = fit("QP", task, 5.0, "pyomo")
    add_active_set(qp, task, 5.0)
    assert qp.row["active_set"] > 0
    add_active_set(qp, task, 0.5)  # Another C has another optimum.
    assert np.isnan(qp.row["active_set"])


def test_zero_solutions_are_counted_and_shown():
    data = signals.generate(Users(powers_db=[0, 10], paths=None), 120, 200, seed=0, draws=2)
    records = cdma.detect(data, DETECTORS.model_copy(update={"p": 20}), [20, -16], "pyomo")
    found = results("cdma-synchronous", records, draws=2, radius=SimpleNamespace(cdma="origin"))
    drowned = found.one(method="linear LP", noise_db=20)
    assert drowned["zero_solutions"] == 2
    assert np.isnan(drowned["error"]).all()
    assert "Zero solutions in 2 draws: 2 for linear LP at 20 dB." in list(tables.table4(found))
    assert found.one(method="linear LP", noise_db=-16)["mean_error"] == 0
    assert verdict(claims.equal_training_errors, found) != "holds"


def test_strong_users_defeat_the_matched_filter_but_not_the_others():
    data = signals.generate(
        Users(powers_db=[0, 20, 20, 20], paths=2, path_power="shared"), 100, 2000, seed=0, draws=1
    )
    errors = {each.method: each["mean_error"] for each in cdma.curves(data, DETECTORS, [-12])}
    assert errors["matched filter"] > 10 > errors["linear LP"] >= errors["single-user bound"]
    assert errors["MMSE"] < 1


def test_digits_are_the_first_sixes_and_nines_and_sizes_beyond_the_data_are_left_out():
    y = np.tile([6, 9, 9, 3], 10)
    X = np.random.default_rng(0).uniform(0, 20, (40, 5)) + 25 * y[:, None]
    data = Dataset("mnist", "mnist", X, y, X, y, value_range=(0, 255))
    records = list(digits.fast(data, 3, [4, 15, "all"]))
    assert [each["images"] for each in records] == ["4+4", "4+4", "10+20", "10+20"]
    assert {(each["test_size"], each["mean_errors"]) for each in records} == {(30, 0)}


def test_all_digits_are_not_fitted_twice_when_another_size_takes_them_all():
    y = np.tile([6, 9], 10)
    X = np.random.default_rng(0).uniform(0, 20, (20, 5)) + 25 * y[:, None]
    data = Dataset("mnist", "mnist_5k", X, y, X, y, value_range=(0, 255))
    records = list(digits.fast(data, 3, [4, 10, "all"]))
    assert [each["images"] for each in records] == ["4+4", "4+4", "10+10", "10+10"]
