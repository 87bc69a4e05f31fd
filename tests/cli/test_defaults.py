"""Useful models: the choice of method, tuning, rare classes, bad cells and --set."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import dump_svmlight_file, make_circles
from sklearn.svm import SVC

from widemargin.modelling.model_file import load_model
from widemargin.training import fitting, methods, tuned


def save(X, y, name="a.csv"):
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(name, index=False)


def chessboard(rows, squares, seed=0):
    X = np.random.default_rng(seed).uniform(0, squares, (rows, 2))
    return X, X.astype(int).sum(axis=1) % 2


@pytest.fixture
def small_samples(monkeypatch):
    """Treat a few thousand rows as the command treats a few hundred thousand."""
    monkeypatch.setitem(methods.METHODS, "kernel", methods.METHODS["kernel"]._replace(grid_rows=150))
    monkeypatch.setattr(fitting, "MOST_NESTED", 100)


def test_circles_get_a_kernel_however_many_rows_there_are(run):
    X, y = make_circles(100_001, noise=0.05, factor=0.5, random_state=0)
    np.savez("a.npz", X=X, y=y)
    result = run("train a.npz -o m --json")
    assert (result["method"], result["held_out"]["accuracy"]["mean"] > 0.999) == ("kernel", True)


def test_wide_data_gets_a_kernel_only_if_it_needs_one(run):
    random = np.random.default_rng(0)
    hidden, y = make_circles(100, noise=0.05, factor=0.3, random_state=0)
    loadings, blur = random.normal(size=(2, 150)), 0.1 * random.normal(size=(100, 150))
    for labels, method in [(y, "kernel"), (hidden[:, 0] > 0, "linear")]:
        save(hidden @ loadings + blur, labels)
        result = run("cv a.csv --folds 2 --json")
        assert (result["method"], result["held_out"]["accuracy"]["mean"] > 0.9) == (method, True)


def test_a_grid_grows_past_an_edge_unless_the_user_gave_it(run, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_NESTED", 100)
    save(*chessboard(900, 6))
    result = run("train a.csv --set C=10 -o m --json")
    assert result["parameters"]["gamma"] > 4 / 2  # the usual grid ends at 4 over the number of features
    assert result["held_out"]["accuracy"]["mean"] > 0.85
    assert run("train a.csv --set C=10 --set gamma=0.5,2 -o m --json")["parameters"]["gamma"] == 2


def test_tuning_carries_over_from_a_sample_that_is_too_small_to_show_the_detail(run, small_samples):
    def rippled(rows, seed):
        X = np.random.default_rng(seed).uniform(-1, 1, (rows, 2))
        return X, X[:, 1] > 0.25 * np.sin(16 * X[:, 0])

    save(*rippled(3000, 0))
    save(*rippled(3000, 1), "test.csv")
    run("train a.csv -o m")
    peer = max(SVC(C=100, gamma=gamma).fit(*rippled(3000, 0)).score(*rippled(3000, 1)) for gamma in (10, 40))
    assert run("predict m test.csv -o out.csv --json")["accuracy"] > peer - 0.01


def test_a_kernel_fit_that_would_take_too_long_is_made_on_a_sample(run, small_samples, monkeypatch):
    monkeypatch.setattr(tuned, "KERNEL_WORK", 1e4)
    save(*make_circles(1000, noise=0.2, factor=0.5, random_state=0))
    result = run("train a.csv -o m --json")
    assert result["held_out"]["accuracy"]["mean"] > 0.8
    assert any("--method kernel to fit all" in note for note in result["notes"])
    assert not any("sample" in note for note in run("train a.csv --method kernel -o m --json")["notes"])


def test_a_rare_class_is_found(run, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_NESTED", 100)

    def rare(rows, seed):
        y = np.arange(rows) % 50 == 0
        return np.random.default_rng(seed).normal(size=(rows, 6)) + 1.3 * np.outer(y, np.arange(6) < 2), y

    save(*rare(1500, 0))
    X, y = rare(10_000, 1)
    save(X, y, "test.csv")
    result = run("train a.csv -o m --json")
    assert any("rare: 'True'" in note for note in result["notes"])
    is_right = load_model("m").predict("test.csv").astype(str) == y.astype(str)
    assert (is_right[y].mean() + is_right[~y].mean()) / 2 > 0.76  # the best possible is 0.82
    for options in ("--method linear --set class_weight=None", "--method linear --set C=1"):
        assert run(f"train a.csv {options} -o m --json")["held_out"]["balanced_accuracy"]["mean"] < 0.65


@pytest.mark.parametrize("rows", [[17], [17, 40, 41, 99, 200, 250], list(range(17, 300, 15))])
def test_bad_cells_do_not_flatten_their_column_and_are_named(run, rows):
    y = np.arange(300) % 2
    X = np.random.default_rng(0).normal(size=(300, 4)) + 2 * np.outer(y, [1, 0, 0, 0])
    scores = []
    for value in (X[rows, 0], 99999):
        X[rows, 0] = value
        save(X, y)
        result = run("cv a.csv --set C=1 --set gamma=0.1 --json")
        scores.append(result["held_out"]["accuracy"]["mean"])
    assert scores[1] > scores[0] - 0.025 > 0.78
    assert any("99999 in 'x0' of row 18" in note for note in result["notes"])


def test_parameters_that_libsvm_spells_alike_ask_what_is_meant(run, patients):
    assert "--set C=10, or add --method lq" in run("train patients.csv --set c=10 -o m", fails=True)
    assert "--method lp" in run("train patients.csv --set nu=0.5 -o m", fails=True)
    assert run("train patients.csv --set c=1 --set q=1 -o m --json")["method"] == "lq"
    assert run("train patients.csv --set loss=squared_sum -o m --json")["method"] == "kernel"


def test_gamma_auto_counts_the_indices_that_a_file_never_uses(run):
    X, y = np.zeros((40, 80)), np.arange(40) % 2
    X[:, 9::10] = np.random.default_rng(0).normal(size=(40, 8)) + y[:, None]
    dump_svmlight_file(X, y, "a.svm", zero_based=False)
    result = run("train a.svm --set gamma=auto --set C=1 --set tol=1e-6 --no-scale -o m --json")
    assert result["parameters"]["gamma"] == 1 / 80
    expected = SVC(gamma="auto", tol=1e-6).fit(X, y).decision_function(X)
    assert_allclose(load_model("m").decision_function("a.svm"), expected, atol=1e-3)
