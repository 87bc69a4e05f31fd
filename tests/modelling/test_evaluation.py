import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_iris, make_classification
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from widemargin.modelling.evaluation import evaluate, fit_rows, stratified_folds


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.coo_matrix])
def test_scores_are_scikit_learns(container):
    X, y = make_classification(80, 6, weights=[0.7], flip_y=0.2, random_state=0)
    X[3, 2], y = np.nan, np.array(["ill", "well"])[y]
    model = make_pipeline(SimpleImputer(), StandardScaler(with_mean=False), LogisticRegression())
    folds = stratified_folds(y, repeats=2)
    theirs = cross_validate(model, X, y, cv=folds, scoring=["accuracy", "balanced_accuracy", "roc_auc"])
    ours = evaluate(model, container(X), y, folds)
    assert_allclose(ours.scores.accuracy, theirs["test_accuracy"])
    assert_allclose(ours.scores.balanced_accuracy, theirs["test_balanced_accuracy"])
    assert_allclose(ours.scores.auc, theirs["test_roc_auc"])
    assert ours.summary().loc["auc", "std"] == pytest.approx(theirs["test_roc_auc"].std(ddof=1))
    assert (ours.predictions.row.value_counts() == 2).all()


def test_auc_of_many_classes_is_each_against_the_rest():
    X, y = load_iris(return_X_y=True)
    model, folds = KNeighborsClassifier(), stratified_folds(y)
    theirs = cross_validate(model, X[:, :2], y, cv=folds, scoring="roc_auc_ovr")["test_score"]
    assert_allclose(evaluate(model, X[:, :2], y, folds).scores.auc, theirs)


def test_the_majority_baseline_scores_its_share():
    summary = evaluate(DummyClassifier(), np.zeros((40, 1)), [0] * 30 + [1] * 10).summary()
    assert_allclose(summary["mean"], [0.75, 0.5, 0.5])


def test_selection_inside_the_folds_finds_nothing_in_noise():
    X, y = np.random.default_rng(0).normal(size=(60, 5000)), np.arange(60) % 2
    honest = evaluate(make_pipeline(SelectKBest(k=30), RidgeClassifier(100)), X, y)
    leaky = evaluate(RidgeClassifier(100), SelectKBest(k=30).fit_transform(X, y), y)
    assert honest.scores.accuracy.mean() < 0.65 < 0.9 < leaky.scores.accuracy.mean()


def test_groups_stay_whole_in_outer_and_inner_folds():
    rng = np.random.default_rng(0)
    groups = np.repeat([f"patient {number}" for number in range(40)], 3)
    X, y = np.repeat(rng.normal(size=(40, 5)), 3, axis=0), np.repeat(np.arange(40) % 2, 3)
    search = make_pipeline(StandardScaler(), GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 9]}))
    assert evaluate(search, X, y).scores.accuracy.mean() > 0.85  # it recognises the patient
    grouped = evaluate(search, X, y, groups=groups)
    assert grouped.scores.accuracy.mean() < 0.7
    assert all(choice["n_neighbors"] in (1, 9) for choice in grouped.chosen)
    inner = fit_rows(search, X, y, np.arange(30, 120), groups)[-1].cv
    assert all(set(groups[30:][train]).isdisjoint(groups[30:][test]) for train, test in inner)


def test_a_rare_class_lowers_the_number_of_folds():
    y = np.array([0] * 20 + [1] * 3)
    assert [y[test].sum() for _, test in stratified_folds(y)] == [1, 1, 1]


def test_repeats_differ_and_a_seed_repeats_them():
    y = np.arange(30) % 2
    first, again = ([list(test) for _, test in stratified_folds(y, repeats=2)] for _ in range(2))
    assert first == again
    assert first[:5] != first[5:]


@pytest.mark.parametrize(
    ("y", "groups", "message"),
    [
        (["a", "a", "b"], None, "Class 'b' has only one sample"),
        ([0, 0, 1, 1], [1, 2, 3, 3], "Class '1' has only one group"),
        ([0, 0, 1, 1], [1, 2, np.nan, 3], "Sample 3 has no group"),
    ],
)
def test_folds_that_cannot_be_made_are_refused(y, groups, message):
    with pytest.raises(ValueError, match=message):
        stratified_folds(y, groups)
