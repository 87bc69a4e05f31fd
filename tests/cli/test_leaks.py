"""Honest scores: what leaks is found, and what only looks like a leak is left alone."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import dump_svmlight_file, load_breast_cancer, load_digits, load_iris, load_wine

from widemargin.readers.options import Options
from widemargin.training.preparation import training_samples
from widemargin.training.recipe import Recipe

ROWS = 120
SORTED = np.repeat([0, 1], ROWS // 2)
MIXED = np.random.default_rng(0).permutation(SORTED)


def noise(y=SORTED, width=4, seed=1, **columns):
    values = np.random.default_rng(seed).normal(size=(len(y), width))
    return pd.DataFrame(values).add_prefix("x").assign(**columns, label=np.array(["ill", "well", "new"])[y])


def draw(low, high, size=ROWS):
    return np.random.default_rng(2).integers(low, high, size)


@pytest.fixture
def prepare(tmp_path):
    def prepare(table, header=True, **options):
        table.to_csv(tmp_path / "a.csv", index=False, header=header)
        return training_samples(tmp_path / "a.csv", Options(**options))

    return prepare


def held_out(run, table, options=""):
    table.to_csv("a.csv", index=False)
    return run(f"cv a.csv --set C=10 --set gamma=0.2 {options} --json")["held_out"]["accuracy"]["mean"]


@pytest.mark.parametrize(
    "values",
    [
        SORTED,
        7.5 - 2 * SORTED,
        np.array(["no", "yes"])[SORTED],
        np.where(np.arange(ROWS) % 7 == 0, np.nan, SORTED),
        np.where(np.arange(ROWS) == 3, 1, SORTED),
        np.where(SORTED == 0, np.array(["heart", "lung", "fall"])[draw(0, 3)], ""),
        np.where(SORTED == 0, draw(1, 2000), np.nan),
        np.where(SORTED == 0, draw(1, 5), 0),
        np.where(SORTED == 0, np.array(["basal", "luminal"])[draw(0, 2)], "normal"),
        np.linspace(0, 1, ROWS).round(4),
        2015 + np.arange(ROWS)[::-1] / 52,
        np.random.default_rng(0).permutation(ROWS) * 10 + 1000,
        100_000 + 5_000 * SORTED + draw(0, 4_000),
        44_000 + 200 * SORTED + draw(0, 200),
        np.arange(ROWS) + 1001,
        np.arange(ROWS)[::-1] * 10,
        np.cumsum(draw(1, 50)) + 70_000,
        np.arange(ROWS) % 60 + 1 + 5000 * SORTED,
        np.concatenate([np.random.default_rng(0).permutation(60) + 60 * k for k in (0, 1)]),
        45_000 + np.arange(ROWS) // 3,
        45_000 + np.arange(ROWS) / 7,
        1_700_000_000 + np.cumsum(draw(1, 9999)),
        pd.date_range("2021-01-01", periods=ROWS).strftime("%Y%m%d").astype(int),
    ],
)
def test_a_column_that_restates_the_label_or_numbers_the_rows_is_left_out_unless_kept(prepare, values):
    table = noise(extra=values)
    samples = prepare(table)
    assert samples.schema.columns == ["x0", "x1", "x2", "x3"]
    assert any("'extra'" in note and "--keep" in note for note in samples.notes)
    assert "extra" in prepare(table, keep=("extra",)).schema.columns


def test_a_copy_of_the_label_and_a_record_number_score_as_chance(run):
    table = noise(alive=np.array(["no", "yes"])[SORTED], visit=np.arange(ROWS) + 500)
    assert held_out(run, table) < 0.65
    assert held_out(run, table, "--keep alive") > 0.95
    run("train a.csv --method linear -o m")
    table.drop(columns=["alive", "visit"]).to_csv("new.csv", index=False)
    assert run("predict m new.csv --json")["not_predicted"] == 0


def test_indicators_of_all_the_classes_are_left_out_and_a_trait_of_one_class_is_kept(prepare):
    y = np.arange(ROWS) % 3
    indicators = {f"is{k}": (y == k).astype(int) for k in range(3)}
    assert prepare(noise(y, 1, **indicators)).schema.columns == ["x0"]
    assert prepare(noise(y, 1, milk=indicators["is0"])).schema.columns == ["x0", "milk"]


def test_long_codes_in_the_first_column_of_a_file_without_a_header_are_left_out(prepare):
    table = noise(MIXED)
    table.insert(0, "code", 840_000 + 70_000 * MIXED + draw(0, 9_999))
    assert prepare(table, header=False, label="last").X.shape[1] == 4
    assert prepare(table, header=False, label="last", keep=("1",)).X.shape[1] == 5


def test_a_gas_called_no_is_a_feature_to_the_end(prepare):
    y = np.arange(40) % 2
    assert "NO" in prepare(noise(y, 2, NO=20 + np.arange(40) // 2 + 40 * y)).schema.columns


def test_leaks_are_found_in_libsvm_text_and_are_not_missed_at_prediction(run):
    X = np.column_stack([noise().iloc[:, :4], SORTED, np.arange(ROWS) + 1])
    dump_svmlight_file(X, SORTED, "a.svm", zero_based=False)
    trained = run("train a.svm --method linear -o m --json")
    assert (trained["features"], trained["held_out"]["accuracy"]["mean"] < 0.65) == (4, True)
    assert run("predict m a.svm --json")["notes"] == []


def marker(y, scale=1.0):
    return scale * (20 + 10 * y + np.random.default_rng(3).normal(size=len(y)))


@pytest.mark.parametrize(
    "table",
    [
        noise(marker=marker(SORTED)),
        noise(marker=marker(SORTED)).sort_values("marker"),
        noise(marker=marker(SORTED, 10_000).round()),
        noise(marker=marker(SORTED, 100_000).round()).sort_values("marker"),
        noise(marker=np.where(SORTED, marker(SORTED, 10).round(), 0)),
        noise(marker=np.where(np.arange(ROWS) % 20 == 0, 1 - SORTED, SORTED)),
        noise((draw(20, 60) > 40).astype(int), marker=draw(20, 60)),
        noise((draw(20, 60) > 40).astype(int), marker=draw(20, 60)).sort_values("marker"),
        noise(draw(0, 6) % 2, marker=np.array(list("abcdef"))[draw(0, 6)]),
        noise(T=marker(SORTED)).sort_values("T"),
        noise(np.arange(10) % 2, marker=np.arange(10) % 2),
        noise(MIXED, time=draw(1, 900)).rename(columns={"time": "marker time"}),
    ],
)
def test_a_real_marker_is_kept_even_if_it_separates_the_classes(prepare, table):
    samples = prepare(table)
    assert len(samples.schema.columns) == 5
    assert (samples.groups, samples.times) == (None, None)


@pytest.mark.parametrize(("rows", "width"), [(40, 4), (120, 500)])
def test_among_genotypes_a_flawless_one_is_a_marker_unless_named_after_the_label(prepare, rows, width):
    y = np.arange(rows) % 2
    table = pd.DataFrame(draw(0, 3, (rows, width))).add_prefix("rs").assign(rs2=2 * y, is_ill=1 - y)
    samples = prepare(table.assign(label=np.array(["ill", "well"])[y]))
    assert samples.schema.columns == list(table)[:-1]


def test_a_whole_number_that_the_other_measurements_follow_names_no_subjects(prepare):
    speed = draw(0, 40, 2000)
    table = noise((speed > 25).astype(int))
    table.iloc[:, :4] = table.iloc[:, :4] / 100 + np.sqrt(speed)[:, None]
    samples = prepare(table.assign(speed=speed))
    assert ("speed" in samples.schema.columns, samples.groups) == (True, None)


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer, load_digits])
def test_ordinary_data_loses_no_column_and_keeps_random_folds(prepare, load):
    table = load(as_frame=True).frame
    samples = prepare(table)
    assert (samples.X.shape[1], samples.times) == (table.shape[1] - 1, None)
    assert samples.groups is None or len(set(samples.groups)) == len(table.drop_duplicates())


def visits(name, spell, alike=True, is_sorted=False):
    """Five rows for each of 30 subjects, whose labels have nothing to do with their features."""
    random = np.random.default_rng(4)
    subject = np.repeat(np.arange(30), 5)
    y = (np.arange(30) // 15 if is_sorted else random.permutation(30) % 2)[subject]
    table = noise(y, 6, **{name: [spell(each) for each in subject]})
    table.iloc[:, :6] += alike * 5 * random.normal(size=(30, 6))[subject]
    return table.sample(frac=1, random_state=0)


@pytest.mark.parametrize("alike", [True, False])
@pytest.mark.parametrize("is_sorted", [True, False])
@pytest.mark.parametrize(
    ("name", "spell"), [("donor", "D{}".format), ("patient_id", int), ("bird", "b{}".format), ("plot", int)]
)
def test_subjects_are_found_by_name_or_by_content(prepare, name, spell, alike, is_sorted):
    table = visits(name, spell, alike, is_sorted)
    samples = prepare(table)
    assert name not in samples.schema.columns
    assert (pd.factorize(samples.groups)[0] == pd.factorize(table[name])[0]).all()


@pytest.mark.parametrize(("name", "count"), [("donor", 4), ("line", 8), ("family", 30)])
def test_a_few_subjects_with_many_rows_each_are_found(prepare, name, count):
    subject = np.repeat(np.arange(count), 30)
    table = noise(subject % 2, 6, **{name: [f"n{each}" for each in subject]})
    table.iloc[:, :6] += 1.5 * np.random.default_rng(4).normal(size=(count, 6))[subject]
    samples = prepare(table)
    assert (samples.X.shape[1], pd.factorize(samples.groups)[0].tolist()) == (6, subject.tolist())


@pytest.mark.parametrize("form", ["P{:02}_v{}", "TCGA-A1-{:04}-0{}A"])
def test_subjects_are_found_at_the_start_of_the_ids(prepare, form):
    table = visits("donor", int)
    donors = table.pop("donor")
    samples = prepare(table.assign(sample=[form.format(donors[row], row % 5) for row in table.index]))
    assert (pd.factorize(samples.groups)[0] == pd.factorize(donors)[0]).all()


def test_ids_that_start_with_a_class_or_a_plate_name_no_subjects(prepare):
    for ids in ([f"k{y}_{i}" for i, y in enumerate(MIXED)], [f"plate{i % 15}_{i}" for i in range(ROWS)]):
        assert prepare(noise(MIXED, sample=ids)).groups is None


@pytest.mark.parametrize("blur", [0, 0.02])
def test_replicates_stay_together_though_their_rows_differ(run, blur):
    table = pd.concat([noise(MIXED[:50], 8, run=number) for number in (1, 2, 3)])
    table.iloc[:, :8] += blur * np.random.default_rng(5).normal(size=(150, 8))
    assert held_out(run, table.sample(frac=1, random_state=0)) < 0.7
    assert held_out(run, table, "--shuffle") > 0.85


def test_small_tight_classes_are_no_replicates(prepare):
    y = np.arange(24) % 3
    table = noise(y, 8)
    table.iloc[:, :8] += 50 * np.random.default_rng(5).normal(size=(3, 8))[y]
    assert prepare(table).groups is None


def test_visits_score_as_they_do_with_group(run):
    table = visits("donor", "D{:02}".format)
    assert held_out(run, table) == held_out(run, table, "--group donor") < 0.7
    assert held_out(run, table, "--ignore donor") < 0.7
    assert held_out(run, table, "--shuffle") > 0.95


def test_subjects_are_found_in_the_labels_file(prepare, tmp_path):
    table = visits("donor", "D{}".format).assign(sample=[f"S{row}" for row in range(150)])
    table[["sample", "donor", "label"]][::-1].to_csv(tmp_path / "labels.csv", index=False)
    samples = prepare(table.drop(columns=["donor", "label"]), labels=tmp_path / "labels.csv")
    assert (pd.factorize(samples.groups)[0] == pd.factorize(table["donor"])[0]).all()


def test_repeats_of_a_row_stay_together(run):
    table = pd.concat([noise(MIXED[:50], 8)] * 3).sample(frac=1, random_state=0)
    assert held_out(run, table) < 0.7
    assert held_out(run, table, "--shuffle") > 0.9


@pytest.mark.parametrize("levels", [2, 4])
def test_a_table_of_a_few_discrete_columns_is_learnt(run, levels):
    a, b, c = draw(0, levels, (3, 400))
    words = np.array(list("pqrs"))
    table = pd.DataFrame({"a": words[a], "b": words[b], "c": c, "label": (a + b) % 2})
    assert held_out(run, table) > 0.95


def walks(seed, days=400):
    steps = np.random.default_rng(seed).normal(size=(days + 20, 7)).cumsum(axis=0)
    table = pd.DataFrame(steps[:days, :6]).add_prefix("x")
    return table.assign(label=np.where(steps[20:, 6] > steps[:days, 6], "up", "down"))


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%Y%m%d", "%b %d, %Y", "%A, %d %B %Y"])
def test_dated_rows_are_held_out_in_blocks_of_time_whatever_their_order(prepare, form):
    table = walks(0)
    table.insert(3, "when", pd.date_range("2020-01-01", periods=400).strftime(form))
    table = table.sample(frac=1, random_state=0)
    samples = prepare(table)
    days = [sorted(table.index[test]) for _, test in Recipe().splitter(samples).folds(samples.y)]
    assert days == [list(range(start, start + 80)) for start in (320, 240, 160, 80, 0)]


def test_random_walks_score_as_chance_with_or_without_dates(run):
    dates = pd.date_range("2020-01-01", periods=400)
    assert np.mean([held_out(run, walks(seed).assign(date=dates)) for seed in range(3)]) < 0.6
    assert held_out(run, walks(0)) == held_out(run, walks(0).assign(t=range(400)), "--time t") < 0.7
    assert held_out(run, walks(0).assign(date=dates), "--shuffle") > 0.8


def test_numbered_days_are_time_whatever_their_order(prepare):
    table = walks(0).assign(day=range(400)).sample(frac=1, random_state=0)
    assert prepare(table).times.tolist() == table["day"].tolist()


def test_dates_that_say_nothing_of_the_label_keep_random_folds(prepare):
    assert prepare(noise(MIXED, born=pd.date_range("1970-01-01", periods=ROWS))).times is None


def test_select_resamples_blocks_of_time(run):
    walks(0).to_csv("a.csv", index=False)
    result = run("select a.csv --features 2 --resamples 4 --json")
    assert result["held_out"]["accuracy"]["mean"] < 0.7
