import numpy as np
import pytest

from widemargin.modelling.folds import Splitter, stratified_folds


@pytest.mark.parametrize("seed", range(20))
def test_folds_divide_no_group_and_test_each_row_at_most_once(seed):
    random = np.random.default_rng(seed)
    y = random.choice(3, 60, p=[0.6, 0.37, 0.03])
    groups = random.integers(0, 25, 60) if seed % 2 else None
    times = random.integers(0, 30, 60) if seed % 4 > 1 else None
    folds = Splitter(groups, times, seed).folds(y)
    tested = np.concatenate([test for _, test in folds])
    assert len(set(tested)) == len(tested) > 45
    for train, test in folds:
        assert sorted([*train, *test]) == list(range(60))
        assert groups is None or set(groups[train]).isdisjoint(groups[test])


def test_blocks_of_time_start_with_the_latest_and_keep_a_day_whole():
    times = np.array([5, 5, 1, 1, 3, 3, 3, 3, 2, 2, 4, 4])
    folds = Splitter(times=times).folds(np.arange(12) % 2, 3)
    assert [sorted(set(times[test])) for _, test in folds] == [[4, 5], [3], [1, 2]]


def test_thousands_of_groups_stay_whole_and_share_out_a_rare_class():
    groups = np.arange(6000) // 2
    y = (np.arange(6000) % 600 == 1).astype(int)
    for train, test in stratified_folds(y, groups):
        assert set(groups[train]).isdisjoint(groups[test])
        assert (len(test), y[test].sum()) == (1200, 2)
