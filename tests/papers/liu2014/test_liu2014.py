from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from widemargin import LqSVM
from widemargin.data.dataset import Dataset
from widemargin.papers.liu2014 import grids
from widemargin.papers.liu2014.baseline import TunedLSSVM, held_out_outputs
from widemargin.papers.liu2014.choosing import BY_FOLDS, BY_TEST_ROWS, chosen
from widemargin.papers.liu2014.protocol import search_grid, search_on_a_sample
from widemargin.papers.liu2014.settings import Baseline, Task
from widemargin.papers.liu2014.tasks import split, two_classes
from widemargin.solvers.lq import cg

BASELINE = Baseline(Cs=[1, 100], widths=[0.25, 4], tuning_rows=40)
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
    model = TunedLSSVM(BASELINE, folds=4).fit(X, y)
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


def test_thinning_leaves_a_sets_own_test_part_whole():
    data = noise(90, 3)
    parts = split(replace(data, X_test=data.X, y_test=data.y), Task(name="toy", data="toy", most_rows=40), 0)
    assert (len(parts.y), len(parts.y_test)) == (40, 90)


def folds_of(parts):
    return [np.arange(fold, len(parts.y), 3) for fold in range(3)]


def test_each_row_of_a_search_is_that_fits_errors():
    parts = split(noise(), TASK, 0)
    A, A_test = (np.column_stack([X, np.ones(len(X))]) for X in (parts.X, parts.X_test))
    record = search_grid(grids.fast, parts, folds_of(parts), [0.5, 2.0], [1.0, 2.0, 3.0])
    for row in record.rows:
        model = LqSVM(row["c"], row["q"], fit_intercept=False).fit(A, parts.y)
        held_out = cross_val_predict(model, A, parts.y, cv=PredefinedSplit(np.arange(len(A)) % 3))
        assert row["cv_errors"] == np.sum(held_out != parts.y)
        assert row["errors"] == np.sum(model.predict(A_test) != parts.y_test)
        assert row["kept"] == np.count_nonzero(model.coef_[0, :-1])


@pytest.mark.parametrize("solve", [grids.carried, grids.frozen, grids.restarted])
@pytest.mark.parametrize(("shape", "zeros"), [((40, 60), 0), ((200, 8), 0), ((80, 60), 0.95)])
def test_the_papers_way_reaches_the_fast_ways_optimum_on_wide_tall_and_sparse_data(solve, shape, zeros):
    data = noise(*shape)
    data.X[np.random.default_rng(1).random(shape) < zeros] = 0
    parts = split(data, TASK, 0)
    paper, fast = (
        search_grid(each, parts, folds_of(parts), [4.0, 16.0], [1.6, 2.0]) for each in (solve, grids.fast)
    )
    assert_allclose(paper["objective"], fast["objective"], rtol=1e-3)
    assert_allclose(paper["cv_squares"], fast["cv_squares"], rtol=0.02)


def test_a_carried_point_starts_where_the_last_one_ended():
    parts = split(noise(), TASK, 0)
    carried, restarted = (
        search_grid(each, parts, [], [4.0, 4.0], [2.0]) for each in (grids.carried, grids.restarted)
    )
    assert carried["iterations"][1] < 3 < restarted["iterations"][1]


def test_on_a_sample_the_folds_are_the_samples_own_and_each_line_starts_from_its_w(monkeypatch):
    parts, rows, cs, qs = split(noise(), TASK, 0), np.arange(0, 46, 2), [1.0, 8.0], [1.4, 3.0]
    A, y = parts.X, parts.y.astype(float)
    masks = 1.0 * (np.arange(46) % 3 != np.arange(4)[:, None])
    found, alone = (
        {(fit.mask, fit.point): fit.w for fit in fits}
        for fits in (
            grids.carried_on_a_sample(rows)(A, y, masks, cs, qs),
            grids.carried(A[rows], y[rows], masks[:, rows], cs, qs),
        )
    )
    assert found.keys() == alone.keys()
    assert all(np.array_equal(found[key], alone[key]) == (key[0] < 3) for key in found)

    def stay(design, t, chains, starts=None, **options):
        """Where starts are given, report them in place of the weights."""
        solved = solve(design, t, chains, starts=starts, **options)
        return solved if starts is None else (each._replace(w=starts[each.chain]) for each in solved)

    solve = cg.reweighted_cg
    monkeypatch.setattr(cg, "reweighted_cg", stay)
    starts = {fit.point: fit.w for fit in grids.carried_on_a_sample(rows)(A, y, masks, cs, qs)}
    assert (starts[0] == 1).all()
    assert_array_equal(starts[2], alone[3, 1])


def test_only_the_folds_take_the_sample():
    parts, grid = split(noise(120, 50), TASK, 0), ([4.0, 16.0], [1.6, 2.0])
    sampled = search_on_a_sample(parts, 40, 4, 0, *grid)
    whole = search_grid(grids.fast, parts, folds_of(parts), *grid)
    assert (sampled.method, sampled["train_size"], sampled["choosing_rows"]) == ("carried", 90, 40)
    assert_allclose(sampled["objective"], whole["objective"], rtol=1e-3)
    assert (sampled["cv_errors"] > 0).all()
    assert (sampled["cv_squares"] < 0.7 * whole["cv_squares"]).all()


def test_the_test_rows_play_no_part_in_the_papers_choice():
    parts = split(noise(), TASK, 0)
    searches = [
        search_grid(grids.carried, each, folds_of(parts), [0.25, 1.0, 4.0], [0.6, 1.0, 2.0])
        for each in (parts, replace(parts, y_test=-parts.y_test))
    ]
    assert len({chosen(each, BY_FOLDS) for each in searches}) == 1
    assert len({chosen(each, BY_TEST_ROWS) for each in searches}) == 2


def test_a_pruned_weight_comes_back_only_as_printed():
    parts = split(noise(), TASK, 0)
    printed, frozen = (
        search_grid(each, parts, [], [4.0], [0.2, 1.8])["kept"] for each in (grids.carried, grids.frozen)
    )
    assert frozen[1] <= frozen[0] < printed[1]
