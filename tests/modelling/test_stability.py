import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.pipeline import make_pipeline

from widemargin.modelling.stability import Stability, resamples, selection_stability


def test_a_real_signal_is_always_selected_and_noise_is_not():
    X, y = np.random.default_rng(0).normal(size=(60, 200)), np.arange(60) % 2
    X[:, 7] += 3 * y
    frequencies = selection_stability(SelectKBest(k=2), X, y).frequencies
    assert frequencies["x7"] == 1
    assert frequencies.drop("x7").max() < 0.8
    assert frequencies.sum() == pytest.approx(2)


def test_features_keep_their_names_when_a_fold_drops_a_column():
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    X = pd.DataFrame({"rare": np.eye(40)[0], "signal": y + rng.normal(0, 0.1, 40), "noise": rng.random(40)})
    stability = selection_stability(make_pipeline(VarianceThreshold(), SelectKBest(k=1)), X, y)
    assert stability.frequencies.to_dict() == {"rare": 0, "signal": 1, "noise": 0}
    assert stability.agreement == 1


def test_random_selections_agree_no_more_than_chance():
    selected = pd.DataFrame(np.random.default_rng(0).random((500, 30)) < 0.1)
    assert Stability(selected).agreement == pytest.approx(0, abs=0.02)


def test_resamples_take_three_quarters_of_the_groups():
    groups = np.repeat(np.arange(16), 2)
    draws = resamples(groups % 2, groups, count=7)
    assert len(draws) == 7
    assert all(len(train) == 24 and len(set(groups[train])) == 12 for train, _ in draws)
