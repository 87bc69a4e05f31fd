import _thread
import signal
import threading

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from widemargin import DegenerateModelWarning, LqSVM, LqSVMCV, lq_path
from widemargin.modelling.evaluation import evaluate, stratified_folds
from widemargin.solvers.lq import cg


@pytest.fixture
def genes():
    """Three informative columns among 300."""
    X, y = np.random.default_rng(0).normal(size=(60, 300)), np.arange(60) % 2
    X[:, :3] += 1.8 * y[:, None]
    return X, y


@pytest.mark.parametrize("q", [0.3, 1, 1.5, 2, 4])
@pytest.mark.parametrize("factor", [1e-9, 1e9])
def test_the_default_c_follows_the_scale(genes, q, factor):
    X, y = genes
    plain, rescaled = LqSVM(q=q).fit(X, y), LqSVM(q=q).fit((X + 5) * factor, y)
    assert_allclose(rescaled.coef_ * factor, plain.coef_, atol=1e-7)
    assert plain.score(X, y) > 0.9


@pytest.mark.parametrize("c", ["auto", 1.0])
def test_selection_has_no_hidden_threshold(c):
    y = np.arange(20) % 2
    X = np.column_stack([(y + np.sin(np.arange(20)) / 4) * 1e6, np.zeros(20), np.full(20, 0.1)])
    model = LqSVM(c).fit(X, y)
    assert list(model.get_support()) == [True, False, False]
    assert model.score(X, y) == 1


@pytest.mark.parametrize("q", [0.5, 1, 2])
@pytest.mark.parametrize("wanted", [1, 3, 20])
def test_it_selects_about_as_many_features_as_asked(genes, q, wanted):
    model = LqSVM(q=q, n_features=wanted).fit(*genes)
    assert abs(model.get_support().sum() - wanted) <= (wanted // 5 if q < 1 else 0)
    assert model.get_support()[:3].sum() == min(wanted, 3)
    if q <= 1:
        assert_array_equal(model.get_support(), model.coef_[0] != 0)
        assert_array_equal(LqSVM(model.c_, q).fit(*genes).get_support(), model.get_support())


def test_asking_for_more_features_than_can_be_had_gives_the_most(genes):
    X, y = genes
    assert LqSVM(n_features=200).fit(X, y).get_support().sum() == len(X) - 1
    assert LqSVM(n_features=200).fit(X[:, :5], y).get_support().all()


def test_the_count_of_features_covers_all_classes():
    X, y = load_wine(return_X_y=True)
    assert LqSVM(n_features=6).fit(scale(X), y).transform(X).shape[1] == 6


def test_above_1_it_selects_features_of_at_least_mean_importance(genes):
    X, y = genes
    model = LqSVM(q=2).fit(X, y)
    importances = np.abs(model.coef_[0]) * X.std(axis=0)
    assert_allclose(model.feature_importances_, importances)
    assert_array_equal(model.get_support(), importances >= importances.mean())


def test_selected_features_keep_their_names(genes):
    X = pd.DataFrame(genes[0]).add_prefix("gene ")
    model = LqSVM(n_features=3).set_output(transform="pandas").fit(X, genes[1])
    assert list(model.get_feature_names_out()) == list(model.transform(X)) == ["gene 0", "gene 1", "gene 2"]


def test_threads_do_not_change_the_selection_among_duplicated_columns(genes):
    X, y = np.hstack([genes[0], genes[0][:, :3]]), genes[1]
    one, two = (LqSVMCV(n_jobs=n).fit(X, y) for n in (1, 2))
    assert_array_equal(one.coef_, two.coef_)
    assert_array_equal(one.cv_results_["mean_test_score"], two.cv_results_["mean_test_score"])


@pytest.fixture
def interruptible():
    """A process that was started in the background ignores Ctrl-C."""
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_ends_the_work_of_every_thread(genes, monkeypatch):
    """Each thread's grid would take thousands of iterations. The tenth brings the interrupt."""
    calls, step = [], cg._step

    def counted(*arguments):
        calls.append(threading.get_ident())
        if len(calls) == 10:
            _thread.interrupt_main()
        return step(*arguments)

    monkeypatch.setattr(cg, "_step", counted)
    with pytest.raises(KeyboardInterrupt):
        lq_path(
            *genes, np.geomspace(1e-9, 1e-8, 212), [1.0], solver="cg", tol=1e-300, max_iter=5000, n_jobs=2
        )
    assert len(calls) < 2500


def test_a_model_with_no_feature_warns(genes):
    with pytest.warns(DegenerateModelWarning, match="Lower c"):
        LqSVM(c=1e6).fit(*genes)


@pytest.mark.parametrize("model", [LqSVM(), LqSVM(q=3), LqSVM(n_features=1), LqSVMCV()], ids=repr)
@pytest.mark.parametrize("X", [np.ones((9, 2)), sparse.csr_array((9, 2))], ids=["constant", "empty"])
def test_data_that_say_nothing_give_the_majority(model, X):
    with pytest.warns(DegenerateModelWarning, match="Every column"):
        assert (model.fit(X, [0, 1, 1] * 3).predict(X) == 1).all()


def test_millions_of_empty_columns_cost_no_work():
    X = sparse.csr_array(([1.0, 1, 1, 1], ([0, 1, 2, 3], [7, 7, 1_999_999, 1_999_999])))
    assert list(LqSVMCV().fit(X, [0, 0, 1, 1]).predict(X)) == [0, 0, 1, 1]


@pytest.mark.parametrize("model", [LqSVM(n_features=20), LqSVMCV(qs=[1.0], cs=5)], ids=repr)
def test_pure_noise_scores_chance(model):
    X, y = np.random.default_rng(0).normal(size=(60, 20_000)), np.arange(60) % 2
    assert 0.3 < evaluate(make_pipeline(StandardScaler(), model), X, y).scores.accuracy.mean() < 0.7


@pytest.mark.parametrize("load", [load_breast_cancer, load_wine])
def test_defaults_work_on_unscaled_real_data(load):
    X, y = load(return_X_y=True)
    assert evaluate(LqSVM(), X, y).scores.accuracy.mean() > 0.92
    assert evaluate(LqSVMCV(), X, y).scores.accuracy.mean() > 0.93


def test_each_point_of_a_path_is_the_single_fit(genes):
    cs, qs = [2.0, 9.0, 0.3], [0.4, 3.0, 0.1 * 3 + 0.7, 1.5]
    coefs, intercepts = lq_path(*genes, cs, qs, tol=1e-13)
    for i, j in np.ndindex(intercepts.shape):
        model = LqSVM(cs[j], qs[i], tol=1e-13).fit(*genes)
        assert_allclose([*coefs[i, j], intercepts[i, j]], [*model.coef_[0], *model.intercept_], atol=1e-6)


def test_a_path_warns_of_unfinished_points(genes):
    with pytest.warns(ConvergenceWarning, match="2 of 2 fits"):
        lq_path(*genes, [1, 2], [3], max_iter=1)


@pytest.mark.parametrize(
    ("y", "cs", "qs", "message"),
    [([0, 1, 2], [1], [1], "two classes"), ([0, 1, 1], [0], [1], "cs must"), ([0, 1, 1], [1], [], "qs must")],
)
def test_a_path_refuses_bad_input(y, cs, qs, message):
    with pytest.raises(ValueError, match=message):
        lq_path(np.eye(3), y, cs, qs)


@pytest.mark.parametrize("scoring", [None, "f1_macro"])
def test_the_search_scores_as_grid_search_does(scoring):
    X, y = load_wine(return_X_y=True)
    X, folds = scale(X[:, :5]), stratified_folds(y, n_folds=3)
    ours = LqSVMCV([10.0, 0.5], [0.5, 1, 3], cv=folds, scoring=scoring).fit(X, y)
    grid = [{name: [value] for name, value in point.items()} for point in ours.cv_results_["params"]]
    theirs = GridSearchCV(LqSVM(), grid, cv=folds, scoring=scoring).fit(X, y)
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    assert ours.best_params_ == theirs.best_params_
    assert_allclose(ours.coef_, theirs.best_estimator_.coef_)


def test_the_search_passes_groups_to_its_splitter(genes):
    model = LqSVMCV(cv=GroupKFold(3)).fit(*genes, groups=np.arange(60) // 10)
    assert "split2_test_score" in model.cv_results_
    assert model.best_score_ > 0.8
