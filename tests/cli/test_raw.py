"""Raw counts and intensities are corrected, ordinary tables are not, and a model needs only its own genes."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter1d

from widemargin import load_model
from widemargin.errors import InputError
from widemargin.readers.options import Options
from widemargin.training.preparation import training_samples

Y = np.arange(60) % 2
SIGNATURE = "--method lq --set n_features=5"


def counts(depths=1.0, effect=1.0, seed=0, genes=600):
    """Negative binomial reads. The first five genes are `effect` times as high in class 1."""
    levels, random = np.random.default_rng(99).lognormal(3.5, 1.8, genes), np.random.default_rng(seed)
    levels[:5] = 200
    means = levels * np.reshape(depths, (-1, 1)) * random.gamma(10, 0.1, (len(Y), genes))
    means[Y == 1, :5] *= effect
    return pd.DataFrame(random.poisson(means)).add_prefix("G").rename("S{}".format)


def save(table, name="counts.tsv"):
    table.T.to_csv(name, sep="\t", index_label="gene")
    pd.Series(Y, table.index, name="label").to_csv("samples.csv", index_label="sample")
    return f"{name} --labels samples.csv"


def prepared(tmp_path, values, names="G{}", **options):
    table = pd.DataFrame(values).rename(columns=names.format)
    table.assign(label=np.arange(len(table)) % 2).to_csv(tmp_path / "a.csv", index=False)
    return training_samples(tmp_path / "a.csv", Options(shuffle=True, **options))


def test_depth_alone_is_no_signature(run):
    data = save(counts(depths=np.where(Y, 3.0, 1.0) * np.random.default_rng(1).lognormal(0, 0.2, 60)))
    raw, result = (run(f"cv {data} {SIGNATURE} {option} --json") for option in ("--correct none", ""))
    assert raw["held_out"]["accuracy"]["mean"] > 0.9
    assert result["held_out"]["accuracy"]["mean"] < 0.68
    assert any("raw counts" in note and "--correct none" in note for note in result["notes"])


def test_the_depths_are_the_true_ones(tmp_path):
    depths = np.random.default_rng(1).lognormal(0, 0.6, 60)
    table = counts(depths)
    found = prepared(tmp_path, table.to_numpy()).schema.correction.depths(table.to_numpy(float), list(table))
    assert np.log(found / depths).std() < 0.08


def test_a_model_of_counts_calls_a_panel_at_another_depth(run):
    run(f"train {save(counts(effect=4))} {SIGNATURE} -o m")
    model, new = load_model("m"), counts(depths=6.0, effect=4, seed=1)
    reference = list(model.schema.correction.reference)
    assert set(model.feature_names) == {*reference, "G0", "G1", "G2", "G3", "G4"}
    panel = new[model.feature_names[::-1]].copy()
    panel.iloc[3] = 0
    assert run(f"predict m {save(panel, 'panel.tsv')} -o p.csv --json")["accuracy"] > 0.95
    calls = pd.read_csv("p.csv")
    assert calls["prediction"].isna().tolist() == [row == 3 for row in range(60)]
    assert "almost no reads" in calls["note"][3]
    assert_allclose(model.decision_function(new)[4:], calls["score"][4:], rtol=1e-4)

    save(new.iloc[:, :5], "five.tsv")
    assert "50 of the 50 steady genes" in run("predict m five.tsv", fails=True)
    with pytest.raises(InputError, match=r"raw counts|unlike"):
        model.predict(np.log2(new + 1))


def test_a_signature_needs_only_its_own_columns_and_scores_as_the_whole_model(run, monkeypatch):
    table = np.log2(counts(effect=1.5) + 1).assign(site=np.where(Y ^ (np.arange(60) < 4), "north", "south"))
    table.assign(label=Y).to_csv("a.csv", index=False)
    run("train a.csv --method lq --set n_features=6 -o panel")
    monkeypatch.setattr("widemargin.training.fitting.on_panel", lambda model, X: model)
    run("train a.csv --method lq --set n_features=6 -o whole")
    panel = load_model("panel")
    assert len(panel.schema.columns) <= 6
    assert "site" in panel.schema.columns
    assert_allclose(
        panel.decision_function(table[panel.schema.columns]), load_model("whole").decision_function(table)
    )


def test_a_signature_from_an_array_takes_the_array(run):
    X = counts(effect=4).to_numpy()
    np.savez("a.npz", X=X, y=Y)
    run(f"train a.npz {SIGNATURE} -o m")
    assert (load_model("m").predict(counts(3.0, effect=4, seed=1).to_numpy()) == Y).mean() > 0.95


def test_a_repeated_name_in_a_signature_is_not_confused_with_its_twin(run):
    table = np.log2(counts(effect=4, genes=60) + 1).rename(columns={"G50": "G0"})
    run(f"train {save(table)} {SIGNATURE} -o m")
    save(table.iloc[:, ::-1], "reversed.tsv")
    assert "cannot be told apart" in run("predict m reversed.tsv", fails=True)
    assert run(f"predict m {save(table.iloc[:, 4::-1], 'panel.tsv')} --json")["accuracy"] > 0.95


def test_intensities_are_logged_above_their_noise_and_age_is_left(tmp_path):
    random = np.random.default_rng(0)
    X = random.lognormal(5, 1.5, 400) * random.lognormal(0, 0.5, (40, 400)) + random.normal(0, 60, (40, 400))
    table = pd.DataFrame(X.round()).add_prefix("P").assign(age=random.uniform(20, 80, 40).round(1))
    samples = prepared(tmp_path, table, names="{}")
    offset = samples.schema.correction.offset
    assert 15 < offset < 60
    assert_allclose(samples.X[:, :400], np.log2(X.round().clip(0) + offset))
    assert_array_equal(samples.X[:, 400], table["age"])


RANDOM = np.random.default_rng(0)
PEOPLE = RANDOM.lognormal(9, 1, (50, 1)) * RANDOM.uniform(0.01, 0.3, 300) * RANDOM.gamma(20, 0.05, (50, 300))
SMOOTH = gaussian_filter1d(RANDOM.normal(size=(50, 400)), 4)
ORDINARY = {
    "pixels": (RANDOM.integers(256, size=(50, 400)) * RANDOM.uniform(0.3, 1, (50, 1)).round(0), "pixel{}"),
    "photographs": ((RANDOM.uniform(30, 120, (50, 1)) * np.exp(SMOOTH)).round().clip(0, 250), "x{}"),
    "spectra": (1000 * np.exp(3 * SMOOTH), "W{}"),
    "a wide census": (PEOPLE.round(), "households_{}"),
    "a tall census": (PEOPLE.round().T, "B{}"),
    "sensors": (RANDOM.lognormal(4, 2, 300) * RANDOM.normal(1, 0.1, (50, 300)), "T{}"),
    "whole sensor readings": (RANDOM.normal(2000, 100, (50, 300)).round(), "T{}"),
    "logarithms": (np.log2(counts().to_numpy() + 1), "G{}"),
    "genotypes": (RANDOM.binomial(2, 0.3, (50, 400)), "SNP{}"),
    "words": (RANDOM.poisson(30 / np.arange(1, 401), (50, 400)), "W{}"),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_tables_are_left_as_they_are(tmp_path, name):
    values, names = ORDINARY[name]
    samples = prepared(tmp_path, values, names)
    assert samples.schema.correction is None
    assert_array_equal(samples.X, values)


def test_the_correction_can_be_overruled_either_way(run, tmp_path):
    small = counts(genes=30).to_numpy()
    assert prepared(tmp_path, small).schema.correction is None
    assert_allclose(prepared(tmp_path, small, correct="log").X, np.log2(small + 1))
    assert prepared(tmp_path, small, correct="depth").schema.correction.reference
    run(f"train {save(counts())} --method linear --set C=1 --no-scale -o m")
    assert load_model("m").schema.correction is None
    Path("b.csv").write_text("a,label\n1,x\n2,y\n3,x\n4,y\n")
    assert "needs three features" in run("cv b.csv --correct depth", fails=True)
