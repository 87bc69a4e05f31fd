"""Shuffled labels respect the folds and the rows' ties, and the permutation test keeps its level."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.feature_selection import f_classif

from widemargin.modelling.folds import Splitter
from widemargin.readers.schema import MatrixSchema, Samples
from widemargin.training import chance
from widemargin.training.recipe import Recipe
from widemargin.training.selection import select

RECIPE = Recipe("lq", {"n_features": 2})


def noise(seed):
    X = np.random.default_rng(seed).normal(size=(24, 30))
    return Samples(X, MatrixSchema(np.arange(1, 31), 1, 30), np.array(["a", "b"] * 12))


@settings(max_examples=15)
@given(st.integers(0, 1000))
def test_each_fold_keeps_its_classes(seed):
    y, splitter = np.random.default_rng(seed).permutation(np.arange(40) % 7 % 3), Splitter(seed=seed)
    folds = splitter.folds(y)
    shuffled = np.array(chance.shuffles(y, folds, splitter, 10))
    assert len(np.unique([y, *shuffled], axis=0)) == 11
    for _, test in folds:
        assert (np.sort(shuffled[:, test]) == np.sort(y[test])).all()


def test_a_subject_keeps_one_label_and_a_pair_keeps_both():
    groups = np.arange(60) // 2
    y, splitter = np.where(groups < 20, groups % 2, np.arange(60) % 2), Splitter(groups)
    pairs = np.reshape(chance.shuffles(y, splitter.folds(y), splitter, 50), (50, 30, 2))
    assert (pairs[:, :20, 0] == pairs[:, :20, 1]).all()
    assert (pairs[:, 20:].sum(axis=2) == 1).all()
    assert np.ptp(pairs, axis=0).mean() > 0.9


def test_labels_in_time_keep_their_runs():
    times = np.random.default_rng(0).permutation(60)
    y, splitter = times // 10 % 2, Splitter(times=times)
    in_order = np.array(chance.shuffles(y, splitter.folds(y), splitter, 20))[:, np.argsort(times)]
    assert_array_equal(np.count_nonzero(in_order != np.roll(in_order, 1, axis=1), axis=1), 6)
    assert len(np.unique(in_order, axis=0)) > 5


@pytest.mark.parametrize("recipe", [RECIPE, Recipe("lq")], ids=["a number of features", "tuned"])
def test_the_shuffles_go_through_the_very_procedure_that_is_reported(recipe, monkeypatch):
    samples = noise(0)
    found = select(samples, recipe, Splitter().folds(samples.y, 3, repeats=2), resamples=4)
    monkeypatch.setattr(chance, "shuffles", lambda y, *_: [y])
    same = found.by_chance(1)
    assert same.observed == pytest.approx(found.evaluation.scores["balanced_accuracy"][:3].mean())
    assert same.p_value == 1
    assert_array_equal(same.frequencies[0, : len(found.table)], np.sort(found.table["frequency"])[::-1])


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_matrix])
def test_a_features_p_value_sets_its_f_statistic_against_each_shuffles_greatest(kind):
    random, y = np.random.default_rng(0), np.arange(30) % 5 % 3
    X = random.normal(size=(30, 20)) + np.outer(y, np.linspace(0, 1.5, 20))
    shuffled = [random.permutation(y) for _ in range(39)]
    greatest = np.array([f_classif(X, each)[0].max() for each in shuffled])
    wanted = (1 + np.sum(greatest[:, None] >= f_classif(X, y)[0], axis=0)) / 40
    assert_array_equal(chance.feature_p_values(kind(X), y, shuffled), wanted)
    assert len(set(wanted)) > 5


@pytest.mark.parametrize(
    ("reached", "is_weak", "is_noise"), [(0, False, False), (4, True, False), (5, False, True)]
)
def test_the_verdict_follows_how_many_of_99_shuffles_did_as_well(reached, is_weak, is_noise):
    found = chance.Chance(0.7, np.where(np.arange(99) < reached, 0.7, 0.5), np.empty(0), np.empty(0))
    assert (found.p_value, found.is_weak, found.is_noise) == ((reached + 1) / 100, is_weak, is_noise)


def test_on_noise_the_real_labels_rank_like_any_shuffle():
    """With four shuffles the level is a fifth. benchmarks/evidence.py measures it at a twentieth."""
    p_values = []
    for seed in range(60):
        samples, splitter = noise(seed), Splitter(seed=seed)
        folds = splitter.folds(samples.y, 2)
        trials = list(map(chance.Trial, [samples.y, *chance.shuffles(samples.y, folds, splitter, 4)]))
        real, *others = chance.held_out_scores(RECIPE.pipeline(samples), samples.X, folds, trials, "").mean(
            axis=1
        )
        p_values.append(chance.p_values(np.array([real]), np.array(others))[0])
    assert 0.05 < np.mean(np.array(p_values) <= 0.2) < 0.3
    assert 0.55 < np.mean(p_values) < 0.75
