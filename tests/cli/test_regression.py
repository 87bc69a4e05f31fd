"""Regression on the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import dump_svmlight_file
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.svm import SVR

from widemargin import load_model
from widemargin.readers.options import Options
from widemargin.training import fitting, methods
from widemargin.training.preparation import training_samples

pytestmark = pytest.mark.filterwarnings("ignore::widemargin.errors.InputWarning")
FIXED = "--set C=10 --set gamma=0.1 --set epsilon=1000"


def houses(rows=120, seed=0):
    """The noise is 5,000, and the price's spread about 45,000."""
    random = np.random.default_rng(seed)
    area, age, luck = random.uniform(-2, 2, (3, rows))
    side = random.choice(["north", "south"], rows)
    price = 3e5 + 5e4 * np.sin(1.5 * area) + 2e4 * age + 2e4 * (side == "south") + random.normal(0, 5e3, rows)
    return pd.DataFrame(
        {"area": 100 + 30 * area, "age": age / 100, "side": side, "luck": luck, "price": price}
    )


def screened(table, **options):
    table.to_csv("a.csv", index=False)
    return training_samples("a.csv", Options(**{"task": "auto", "label": "price"} | options))


def test_the_default_learns_a_curve_and_reports_errors_in_the_targets_units(run):
    houses().to_csv("a.csv", index=False)
    (new := houses(300, 1)).to_csv("new.csv", index=False, sep=";", decimal=",")
    trained = run("train a.csv --label price -o m --json")
    assert (trained["task"], trained["method"]) == ("regress", "kernel")
    assert 4e3 < trained["held_out"]["rmse"]["mean"] < 1.1e4
    assert 100 < trained["parameters"]["epsilon"] < 2e4
    found, table = run("predict m new.csv -o out.csv --json"), pd.read_csv("out.csv")
    assert list(table) == ["row", "prediction", "note"]
    assert_allclose(table["prediction"], load_model("m").predict(new), rtol=1e-9)
    scores = root_mean_squared_error, mean_absolute_error, r2_score
    expected = [score(new["price"], table["prediction"]) for score in scores]
    assert_allclose([found["rmse"], found["mae"], found["r2"]], expected, rtol=1e-6)
    assert found["rmse"] < 1e4


def test_the_targets_unit_and_origin_change_nothing(run):
    predictions = []
    for factor, origin in [(1, 0), (1e-9, 0), (1e3, 1e12)]:
        houses(60).assign(price=lambda table: origin + factor * table["price"]).to_csv("a.csv", index=False)  # noqa: B023
        run("train a.csv --label price --set C=1,10 --set gamma=0.2 -o m")
        predictions.append((load_model("m").predict("a.csv") - origin) / factor)
    assert_allclose(predictions[1:], [predictions[0]] * 2, atol=200)


def test_fixed_parameters_without_scaling_give_libsvms_model(run):
    X, y = np.random.default_rng(0).normal(size=(80, 3)), houses(80)["price"] / 1000
    dump_svmlight_file(X, y := y + 30 * X[:, 0], "rows")
    run("train rows --no-scale --set C=40 --set gamma=0.3 --set epsilon=5 --set tol=1e-7 -o m")
    expected = SVR(C=40, gamma=0.3, epsilon=5, tol=1e-7).fit(X, y).predict(X)
    assert_allclose(load_model("m").predict("rows"), expected, atol=1e-3)


@pytest.mark.parametrize("option", ["--no-scale", "--scale"])
def test_the_reported_parameters_give_the_same_model_again(run, option):
    houses(60).drop(columns="area").to_csv("a.csv", index=False)
    chosen = run(f"train a.csv --label price --set gamma=0.1 {option} -o m --json")["parameters"]
    run(
        f"train a.csv --label price {option} -o again "
        + " ".join(f"--set {k}={v}" for k, v in chosen.items())
    )
    assert_allclose(load_model("again").predict("a.csv"), load_model("m").predict("a.csv"), atol=100)


def test_many_rows_are_tuned_on_a_sample_and_refined(run, monkeypatch):
    monkeypatch.setitem(methods.REGRESSORS, "kernel", methods.REGRESSORS["kernel"]._replace(grid_rows=100))
    monkeypatch.setattr(fitting, "MOST_NESTED", 100)
    houses(1000).to_csv("a.csv", index=False)
    held_out = run("train a.csv --label price -o m --json")["held_out"]
    assert (held_out["folds"], held_out["samples"]) == (1, 200)
    assert held_out["rmse"]["mean"] < 6e3
    assert held_out["r2"]["mean"] == pytest.approx(
        1 - (held_out["rmse"]["mean"] / held_out["rmse_of_mean"]) ** 2
    )


def test_compare_sets_both_methods_beside_the_mean(run):
    houses().to_csv("a.csv", index=False)
    result = run("compare a.csv --label price --folds 2 -o a.html -o scores.csv --json")
    errors = pd.read_csv("scores.csv", index_col="method")["rmse_mean"]
    assert (list(errors.sort_values().index), result["best"]) == (["kernel", "linear", "mean"], "kernel")
    assert errors["mean"] == pytest.approx(houses()["price"].std(), rel=0.05)
    assert "RMSE" in Path("a.html").read_text()


def test_noise_explains_nothing(run):
    random = np.random.default_rng(0)
    np.savez("a.npz", X=random.normal(size=(60, 500)), y=random.normal(size=60))
    assert run("cv a.npz --folds 3 --json")["held_out"]["r2"]["mean"] < 0.05


def test_a_slip_in_the_target_is_named_and_does_not_spoil_the_model(run):
    houses().assign(price=lambda table: table["price"].mask(table.index == 6, 1e9)).to_csv(
        "a.csv", index=False
    )
    houses(200, 1).to_csv("new.csv", index=False)
    notes = run(f"train a.csv --label price {FIXED} -o m --json")["notes"]
    assert any("1e+09" in note and "row 7" in note for note in notes)
    houses().to_csv("clean.csv", index=False)
    run(f"train clean.csv --label price {FIXED} -o clean")
    assert run("predict m new.csv --json")["rmse"] < 1.2 * run("predict clean new.csv --json")["rmse"]


@pytest.mark.parametrize(
    ("values", "options", "task"),
    [
        (np.arange(120) % 6 + 3, {}, "classify"),
        (np.arange(120) % 6 + 3, {"task": "regress"}, "regress"),
        (np.arange(120) % 3 / 2, {}, "classify"),
        (np.arange(120) * 37 % 101, {}, "regress"),
        (np.append(np.arange(119) % 30, 77), {}, "regress"),
        (np.append(np.arange(119) % 30, 77), {"task": "classify"}, "classify"),
    ],
)
def test_a_label_of_a_few_numbers_stays_classes(run, values, options, task):
    assert screened(houses().assign(price=values), **options).task == task


def test_targets_are_read_as_features_are_from_any_source(run):
    table = houses(30).round({"price": 2}).rename("H{}".format)
    expected, features = table["price"].drop("H4"), table.drop(columns="price")
    table.loc["H4", "price"] = np.nan
    table.rename(columns={"price": "target"}).to_csv("named.csv", index=False, sep=";", decimal=",")
    table.assign(price=table["price"].map("{:,.2f}".format)).to_csv("grouped.csv", index=False)
    table.to_parquet("a.parquet", index=False)
    features.to_csv("features.csv", index_label="id")
    table["price"][::-1].to_csv("prices.csv", index_label="id", sep=";", decimal=",", na_rep="NA")
    for name, options in [
        ("named.csv", {}),
        ("grouped.csv", {"label": "price"}),
        ("a.parquet", {"label": "price"}),
        ("features.csv", {"labels": "prices.csv"}),
    ]:
        assert training_samples(name, Options(task="auto", **options)).y.tolist() == expected.tolist()


def test_a_row_that_cannot_be_predicted_keeps_its_place(run):
    houses().to_csv("a.csv", index=False)
    run(f"train a.csv --label price {FIXED} -o m")
    Path("new.csv").write_text(
        "area,age,side,luck,price\nm2,years,,points,EUR\n90,0,north,0,\n90,0,north,1,3e5\n"
    )
    result = run("predict m new.csv --json")
    assert [row["prediction"] is None for row in result["predictions"]] == [True, False, False]
    assert result["labelled"] == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train a.csv -o m", "cannot tell which column is the label"),
        ("train a.csv --task regress -o m", "Give --label"),
        ("train a.arff -o m", "nothing names it as the label"),
        ("train a.csv --label side --task regress -o m", "line 2, column 'side'"),
        ("train slip.csv --label price -o m", "line 5, column 'price': '12..5' is not a number"),
        ("train flat.csv --label price --task regress -o m", "is 7 in every row"),
        ("train a.csv --label price --method lq -o m", "Regression has no method lq"),
        ("train a.csv --label price --set class_weight=balanced -o m", "no parameter 'class_weight'"),
        ("train a.csv --label price --set epsilon=wide -o m", "'epsilon' parameter"),
        ("train a.csv --label price --set scoring=accuracy -o m", "scoring is one of neg_mean_squared_error"),
        ("select a.csv --label price", "'price' is continuous"),
    ],
)
def test_bad_requests_are_refused(run, line, message):
    table = houses(40).drop(columns="luck")[["area", "side", "age", "price"]]
    table.to_csv("a.csv", index=False)
    table.assign(price=[*table["price"][:3], "12..5", *table["price"][4:]]).to_csv("slip.csv", index=False)
    table.assign(price=7).to_csv("flat.csv", index=False)
    rows = table[["area", "price"]].to_csv(index=False, header=False)
    Path("a.arff").write_text(
        f"@relation a\n@attribute area numeric\n@attribute price numeric\n@data\n{rows}"
    )
    assert message in run(line, fails=True)


@pytest.mark.parametrize(
    "leaks",
    [
        lambda price, noise: {"log": np.log(price)},
        lambda price, noise: {"thousands": (price / 1000).round()},
        lambda price, noise: {"discount": -0.1 * price.mask(price.index == 3, 1e5)},
        lambda price, noise: {"band": pd.qcut(price, 4, labels=["poor", "fair", "good", "fine"])},
        lambda price, noise: {"dear": (price > price.median()).astype(int)},
        lambda price, noise: {"land": 4e4 * noise, "building": price - 4e4 * noise},
        lambda price, noise: {"record": price.index + 1000},
    ],
)
def test_the_target_in_other_words_is_left_out(run, leaks):
    table = houses(200)
    columns = leaks(table["price"], np.random.default_rng(1).normal(size=200))
    assert screened(table.assign(**columns)).schema.columns == ["area", "age", "luck", "side"]
    assert set(columns) <= set(screened(table.assign(**columns), keep=tuple(columns)).schema.columns)


def test_strong_causes_and_good_measurements_are_kept(run):
    table, random = houses(240), np.random.default_rng(1)
    dose = random.permutation(np.arange(240) % 12 + 1)
    for columns in [
        {"valuation": table["price"] + random.normal(0, 1e3, 240)},
        {"treated": dose % 2, "price": table["price"] + 1e6 * (dose % 2)},
        {"dose": dose, "price": table["price"] + 3e5 * dose},
        {"price": 3 * table["area"] + 0.5 * table["luck"]},
    ]:
        samples = screened(table.assign(**columns))
        assert (samples.schema.left_out, samples.groups, samples.times) == (["price"], None, None)


def test_the_doses_of_a_small_experiment_are_kept(run):
    random = np.random.default_rng(0)
    dose = random.permutation(np.repeat(0.5 * np.arange(10), 3))
    table = pd.DataFrame({"dose": dose, "heat": random.normal(size=30)})
    assert screened(table.assign(price=dose + random.normal(0, 0.01, 30))).schema.columns == ["dose", "heat"]


def test_a_file_sorted_by_its_target_is_not_scored_on_extrapolation_alone(run):
    random = np.random.default_rng(0)
    y = np.sort(random.uniform(0, 10, 150))
    pd.DataFrame(y[:, None] + random.normal(0, 0.3, (150, 6))).add_prefix("x").assign(target=y).to_csv(
        "a.csv", index=False
    )
    assert (
        run("cv a.csv --set C=10 --set gamma=0.1 --set epsilon=0.1 --json")["held_out"]["r2"]["mean"] > 0.98
    )


def test_a_subjects_visits_stay_together(run):
    random = np.random.default_rng(0)
    person = random.permutation(np.arange(120) % 30)
    X, y = (
        random.normal(size=(30, 8))[person] + random.normal(0, 0.3, (120, 8)),
        random.normal(size=30)[person],
    )
    table = pd.DataFrame(X).add_prefix("x").assign(code=[f"K{each}" for each in person])
    table.assign(target=y + random.normal(0, 0.3, 120)).to_csv("a.csv", index=False)
    line = "cv a.csv --set C=3 --set gamma=0.1 --set epsilon=0.1 --json"
    assert run(f"{line} --shuffle --ignore code")["held_out"]["r2"]["mean"] > 0.5
    assert run(line)["held_out"]["r2"]["mean"] < 0.1


def test_neighbours_in_time_stay_together(run):
    walks = np.random.default_rng(0).normal(size=(300, 6)).cumsum(axis=0)
    pd.DataFrame(walks, columns=[*"abcde", "target"]).to_csv("a.csv", index=False)
    line = "cv a.csv --set C=10 --set gamma=0.5 --set epsilon=0.1 --json"
    assert run(f"{line} --shuffle")["held_out"]["r2"]["mean"] > 0.8
    assert run(line)["held_out"]["r2"]["mean"] < 0.1
