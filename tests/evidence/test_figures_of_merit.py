"""The pages' figures and intervals, against independent answers."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression

from widemargin import evaluate
from widemargin.evidence import intervals
from widemargin.evidence.drawing import MOST_TOLD_APART, line
from widemargin.evidence.held_out import HeldOut
from widemargin.modelling.evaluation import Evaluation
from widemargin.modelling.folds import stratified_folds
from widemargin.readers.schema import MatrixSchema, Samples
from widemargin.training.comparison import answer


def samples_of(y, **others):
    X = np.random.default_rng(0).normal(size=(len(y), 2)) + np.c_[y, -y]
    labels = y if others.get("task") == "regress" else y.astype(str)
    return Samples(X, MatrixSchema(np.array([1, 2]), 1, 2), labels, **others)


@pytest.mark.parametrize(("hits", "count"), [(0, 7), (3, 10), (40, 40), (81, 263)])
def test_a_proportion_has_wilsons_interval_however_often_its_rows_repeat(hits, count):
    wanted, rows = stats.binomtest(hits, count).proportion_ci(method="wilson"), np.arange(count)
    for units in (rows, rows.repeat(3)):
        assert_allclose(intervals.proportion(units < hits, units), [hits / count, *wanted], atol=1e-12)


def test_the_intervals_of_the_auc_and_the_balanced_accuracy_cover_the_truth():
    random, is_positive, units, covered = np.random.default_rng(0), np.arange(50) < 15, np.arange(50), []
    for _ in range(400):
        scores = random.normal(size=50) + 1.5 * is_positive
        area = intervals.area_under_roc(is_positive, scores, units)
        is_right = (scores > 0.75) == is_positive
        mean = intervals.average(
            [intervals.proportion(is_right[m], units[m]) for m in (is_positive, ~is_positive)]
        )
        truths = stats.norm.cdf([1.5 / 2**0.5, 0.75])
        covered.append(
            [each.low <= true <= each.high for each, true in zip((area, mean), truths, strict=True)]
        )
    assert_allclose(np.mean(covered, axis=0), 0.95, atol=0.03)


def test_a_perfect_auc_of_few_samples_is_not_certain():
    found = intervals.area_under_roc(np.arange(10) < 5, -np.arange(10.0), np.arange(10))
    assert (found.value, found.high) == (1, 1)
    assert 0.5 < found.low < 0.8


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_classifiers_figures_are_scikit_learns(n_classes):
    samples = samples_of(np.arange(90) % 5 % n_classes)
    found = evaluate(LogisticRegression(), samples.X, samples.y, stratified_folds(samples.y, repeats=2))
    held_out, (y, called) = HeldOut(samples, found), found.predictions[["label", "prediction"]].to_numpy().T
    stated = found.predictions.filter(like="probability").squeeze().to_numpy()
    classes = held_out.classes.values()
    assert_array_equal(held_out.confusion, metrics.confusion_matrix(y, called))
    assert_allclose(
        [each.sensitivity.value for each in classes], metrics.recall_score(y, called, average=None)
    )
    assert_allclose(
        [each.precision.value for each in classes], metrics.precision_score(y, called, average=None)
    )
    (negatives, false), _ = metrics.multilabel_confusion_matrix(y, called)[1]
    assert held_out.classes[1].specificity.value == pytest.approx(negatives / (negatives + false))
    area = metrics.roc_auc_score(y, stated, multi_class="ovr")
    assert np.mean([each.auc.value for each in classes]) == pytest.approx(area)
    assert held_out.brier[0] == pytest.approx(metrics.brier_score_loss(y, stated))
    assert held_out.balanced_accuracy.value == pytest.approx(metrics.balanced_accuracy_score(y, called))
    assert sum(each.samples for each in classes) == 90


def test_true_probabilities_lie_on_the_diagonal():
    random = np.random.default_rng(0)
    stated = random.random(20_000)
    y = (random.random(20_000) < stated).astype(int)
    predictions = pd.DataFrame({"row": range(len(y)), "label": y, "probability": stated})
    bins = HeldOut(samples_of(y), Evaluation(pd.DataFrame(), predictions, [])).calibration()
    assert_allclose([(mean, found.value) for mean, found in bins], np.c_[0.05:1:0.1, 0.05:1:0.1], atol=0.03)


def test_a_regressions_figures_are_scikit_learns():
    samples = samples_of(np.linspace(1e3, 1e3 + 5, 400), task="regress")
    found = evaluate(LinearRegression(), samples.X, samples.y)
    errors, (y, called) = (
        HeldOut(samples, found).errors,
        found.predictions[["label", "prediction"]].to_numpy().T,
    )
    scorers = metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score
    assert_allclose([each.value for each in errors.values()], [score(y, called) for score in scorers])
    reach = 1.96 * stats.sem(np.abs(y - called))
    assert errors["mae"].high - errors["mae"].low == pytest.approx(2 * reach, rel=0.15)


def test_no_two_classes_look_alike():
    assert len({tuple(line(index).values()) for index in range(MOST_TOLD_APART)}) == MOST_TOLD_APART > 9


@pytest.mark.parametrize(
    ("wrong", "groups", "advice"),
    [
        ({"kernel": 4, "linear": 60}, None, "Use kernel."),
        ({"kernel": 20, "linear": 22}, None, "No method clearly differs from the others. Use kernel."),
        ({"kernel": 20, "linear": 20}, None, "No method clearly differs from the others. Use linear."),
        ({"kernel": 92, "linear": 96}, None, "No method clearly beats the baseline."),
        ({"kernel": 60, "linear": 60}, None, "No method clearly differs from the others. Use linear."),
        ({"kernel": 60, "linear": 60}, np.arange(200) // 20, "No method clearly beats the baseline."),
        ({}, None, "No method could be run."),
    ],
)
def test_compares_answer(wrong, groups, advice):
    y, rows = np.arange(200) % 2, np.arange(200)
    calls = {"majority": 0 * y} | {name: y ^ (rows < count) for name, count in wrong.items()}
    evaluations = {
        name: Evaluation(
            pd.DataFrame({"balanced_accuracy": [np.mean(called == y)]}),
            pd.DataFrame({"row": rows, "label": y, "prediction": called}),
            [],
        )
        for name, called in calls.items()
    }
    assert answer(samples_of(y, groups=groups), evaluations).advice == advice
