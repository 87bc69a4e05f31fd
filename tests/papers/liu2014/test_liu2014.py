from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import rbf_kernel
from widemargin.papers.liu2014.nested import evaluation

from widemargin import LqSVM
from widemargin.data.dataset import Dataset
from widemargin.papers.liu2014 import claims
from widemargin.papers.liu2014.baseline import TunedLSSVM, held_out_outputs
from widemargin.papers.liu2014.protocol import search_grid
from widemargin.papers.liu2014.settings import Baseline, Grid, Nested, Task
from widemargin.papers.liu2014.tasks import split, two_classes
from widemargin.reporting.records import GENERATED, JobResult, Record
from widemargin.reporting.results import Results

BASELINE = Baseline(Cs=[1, 100], widths=[0.25, 4], folds=4, tuning_rows=40)
TASK = Task(name="toy", data="toy")


def noise(n=62, d=300):
    return Dataset("toy", "toy", np.random.default_rng(0).normal(size=(n, d)), np.arange(n) % 2)


def ls_svm(K, y, C):
    """The intercept and multipliers, from the bordered system as textbooks write it."""
    ones = np.ones((len(y), 1))
    solution = np.linalg.solve(np.block([[0, ones.T], [ones, K + np.eye(len(y)) / C]]), [0, *y])
    return solution[0], solution[1:]


def test_held_out_outputs_are_those_of_refitting():
    X, y = noise(30, 4).X, np.where(np.arange(30) % 3, 1, -1)
    K, folds = rbf_kernel(X), np.array_split(np.arange(30), 4)
    for C, outputs in zip([0.5, 1e3], held_out_outputs(K, y, [0.5, 1e3], folds), strict=True):
        for test in folds:
            train = np.setdiff1d(np.arange(30), test)
            b, a = ls_svm(K[np.ix_(train, train)], y[train], C)
            assert_allclose(outputs[test], K[np.ix_(test, train)] @ a + b, atol=1e-8)


def test_the_baseline_is_the_ls_svm_on_all_rows():
    X = noise(90, 2).X
    y = np.where((X**2).sum(axis=1) > 1.4, 1, -1)
    model = TunedLSSVM(BASELINE).fit(X, y)
    K = rbf_kernel(X, gamma=model.sig_**-2)
    b, a = ls_svm(K, y, model.C_)
    assert_allclose(model.decision_function(X), K @ a + b, atol=1e-8)
    assert model.score(X, y) > 0.9


def test_tasks_take_a_named_pair_or_the_largest_class():
    data = Dataset("toy", "toy", np.arange(1.0, 7)[:, None], np.array([5, 7, 7, 7, 9, 9]))
    assert list(two_classes(data, TASK)[1]) == [-1, 1, 1, 1, -1, -1]
    X, y = two_classes(data, Task(name="toy", data="toy", classes=(9, 5), logarithm=True))
    assert list(y) == [-1, 1, 1]
    assert_allclose(X[:, 0], np.log([1, 5, 6]))


@pytest.mark.parametrize(("samples", "test_size"), [(57, 15), (62, 16), (96, 24)])
def test_splits_have_the_papers_sizes(samples, test_size):
    assert len(split(noise(samples, 3), TASK, 0).y_test) == test_size


def test_scaling_learns_nothing_from_the_test_rows():
    data = noise(20, 3)
    data.X[0, 0] = np.nan
    plain, shifted = (
        split(replace(data, X_test=data.X + shift, y_test=data.y), TASK, 0) for shift in (0, 50)
    )
    assert_array_equal(plain.X, shifted.X)
    assert (shifted.X_test[1:] == 1).all()


def test_each_row_of_a_search_is_that_fits_test_error():
    parts = split(noise(), TASK, 0)
    record = search_grid(parts, [0.5, 2.0], [0.5, 1.0, 3.0], "auto")
    for row in record.rows:
        model = LqSVM(row["grid_c"], row["grid_q"]).fit(parts.X, parts.y)
        assert row["grid_errors"] == np.sum(model.predict(parts.X_test) != parts.y_test)
        assert row["grid_kept"] == np.count_nonzero(model.coef_)
    assert record["errors"] == record["grid_errors"].min()


@pytest.mark.filterwarnings("ignore::widemargin.DegenerateModelWarning")
def test_on_noise_the_papers_protocol_looks_good_and_the_nested_one_does_not():
    grid = Grid(log2_cs=[-3, -2, -1, 0, 1, 2], qs=[0.2, 0.6, 1, 2])
    nested = Nested(splits=8, inner_folds=3, genes=5, resamples=2)
    errors = {
        r.method: r.metrics.get("mean_error") for r in evaluation(noise(), TASK, grid, BASELINE, nested, 0)
    }
    assert 40 < errors["Lq, nested"] < 70
    assert errors["Lq, optimistic"] < errors["Lq, nested"] - 5


def judged(claim, job, records):
    return next(claim.judge(Results([JobResult("liu2014", job, GENERATED, {}, records)]))).verdict


@pytest.mark.parametrize(("lq", "verdict"), [([1, 2, 1, 2], "holds"), ([0, 15, 0, 15], "fails")])
def test_a_nested_win_must_stand_out_from_the_splits_spread(lq, verdict):
    errors = {"Lq, optimistic": [0] * 4, "Lq, nested": lq, "L2 LS-SVM, nested": [10] * 4}
    records = [
        Record(k, {}, {"mean_error": np.mean(v)}, [{"error": e} for e in v]) for k, v in errors.items()
    ]
    assert judged(claims.beats_l2_when_nested, "nested-toy", records) == verdict


@pytest.mark.parametrize(("errors", "verdict"), [(2, "holds"), (3, "fails")])
def test_a_tie_with_l2_is_no_win(errors, verdict):
    records = [Record(k, {"set": "toy"}, {"errors": v}) for k, v in {"CG": errors, "L2 LS-SVM": 3}.items()]
    assert judged(claims.beats_l2, "cancer-toy", records) == verdict
