"""`cv`, `select` and `compare`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from widemargin.training import methods


@pytest.mark.parametrize("command", ["cv", "select --features 10 --resamples 2"])
def test_pure_noise_scores_near_one_half(run, command):
    np.savez("noise.npz", X=np.random.default_rng(0).normal(size=(60, 20_000)), y=np.arange(60) % 2)
    assert 0.3 < run(f"{command} noise.npz --json")["held_out"]["accuracy"]["mean"] < 0.7


def test_groups_stop_repeated_measurements_from_leaking(run):
    random = np.random.default_rng(0)
    table = (
        pd.DataFrame(random.normal(size=(30, 8))).add_prefix("x").assign(donor=range(30), label=[0, 1] * 15)
    )
    pd.concat([table] * 3).to_csv("a.csv", index=False)
    assert run("cv a.csv --ignore donor --shuffle --json")["held_out"]["accuracy"]["mean"] > 0.9
    assert run("cv a.csv --group donor --json")["held_out"]["accuracy"]["mean"] < 0.7


def test_select_finds_the_signal_whatever_its_scale_and_the_threads(run):
    random = np.random.default_rng(0)
    y = np.arange(40) % 2
    table = pd.DataFrame(random.normal(size=(40, 30))).add_prefix("g")
    table = table.assign(
        **{"$\\up$": (5 * y + random.normal(size=40)) * 1e-6, "zeros": 0, "constant": 0.1, "label": y}
    )
    table.assign(twin=table["g0"]).to_csv("a.csv", index=False)
    for threads in (1, 2):
        with threadpool_limits(threads):
            result = run(
                f"select a.csv --features 3 --resamples 8 --set n_jobs={threads} -o {threads}.csv --json"
            )
    assert Path("1.csv").read_text() == Path("2.csv").read_text()
    best = result["selected"][0]
    assert (best["feature"], best["frequency"], best["weight"] > 0) == ("$\\up$", 1, True)
    assert not {"zeros", "constant"} & set(pd.read_csv("1.csv")["feature"])
    assert Path("1.png").read_bytes().startswith(b"\x89PNG")


def test_select_gives_each_of_many_classes_its_weight(run):
    y = np.arange(45) % 3
    X = np.random.default_rng(0).normal(size=(45, 6)) + 8 * np.eye(6)[y]
    pd.DataFrame(X, columns=list("abcdef")).assign(label=np.array(list("ABC"))[y]).to_csv(
        "a.csv", index=False
    )
    run("select a.csv --resamples 4")
    weights = pd.read_csv("selection.csv", index_col="feature").filter(like="weight")
    assert weights.idxmax().to_dict() == {"weight A": "a", "weight B": "b", "weight C": "c"}


def test_compare_sets_every_method_beside_the_baseline(run, patients, monkeypatch):
    monkeypatch.setitem(methods.METHODS, "lp", methods.METHODS["lp"]._replace(practical_rows=10))
    patients.assign(label="<b>" + patients["label"]).to_csv("a.csv", index=False)
    result = run("compare a.csv --folds 2 -o out/a.csv -o out/a.html --json")
    accuracy = pd.read_csv("out/a.csv", index_col="method")["accuracy_mean"]
    assert accuracy.pop("majority") == pytest.approx(2 / 3, abs=1e-5)
    assert list(accuracy.index) == ["kernel", "linear", "lq", "projected"]
    assert accuracy.min() > 0.9
    assert list(result["not_run"]) == ["lp"]
    page = Path("out/a.html").read_text()
    assert "&lt;b&gt;ill" in page
    assert "lp was not run" in page


def test_compare_writes_only_the_named_file_and_says_what_to_train(run, patients):
    Path("keep.html").write_text("mine")
    run("compare patients.csv --method linear --folds 2 -o keep.csv")
    assert Path("keep.html").read_text() == "mine"
    assert pd.read_csv("keep.csv")["method"].tolist() == ["majority", "linear"]
    text = run("compare patients.csv --ignore site --method linear --folds 2")
    assert "widemargin train patients.csv --ignore site --method linear -o linear.model" in text
    assert run("compare patients.csv --ignore marker --method linear --json")["best"] is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("select patients.csv -o patients.csv", "would be overwritten"),
        ("compare patients.csv -o patients.csv", "would be overwritten"),
        ("compare patients.csv -o out.pdf", "out.pdf is neither"),
        ("cv patients.csv --keep absent", "is not among"),
        ("cv patients.csv --time site", "must hold dates or numbers"),
        ("cv patients.csv --group label --label label", "only one group"),
    ],
)
def test_bad_requests_are_refused(run, patients, line, message):
    assert message in run(line, fails=True)
