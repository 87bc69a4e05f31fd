"""The sigmoids and their coupling, against general optimisers."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from widemargin.probability import Sigmoids


def coupled(pairwise):
    ones = np.ones(len(pairwise))
    return Sigmoids(slope=ones, offset=0 * ones, multiclass="ovo")(logit(pairwise)[None])[0]


@given(
    n=st.integers(6, 300),
    distance=st.sampled_from([2.0, 30.0]),
    unit=st.sampled_from([1e-6, 1.0, 1e6]),
    seed=st.integers(0, 999),
)
def test_a_sigmoid_is_a_logistic_regression_on_platts_targets(n, distance, unit, seed):
    rng, codes = np.random.default_rng(seed), (np.arange(n) % 3 == 0).astype(int)
    x, weights = (
        rng.normal(size=(n, 1)) / 2 + distance * codes[:, None] + 5,
        rng.integers(1, 4, n).astype(float),
    )
    positives, negatives = weights @ codes, weights @ (1 - codes)
    targets = np.where(codes, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    peer = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    peer.fit(np.vstack([x, x]), np.repeat([1, 0], n), np.append(targets * weights, (1 - targets) * weights))
    assert_allclose(
        Sigmoids.fit(unit * x, codes, weights=weights)(unit * x), peer.predict_proba(x), atol=1e-5
    )


@given(st.lists(st.floats(0.01, 1), min_size=3, max_size=9))
def test_coupling_recovers_probabilities_that_all_pairs_agree_with(values):
    p = np.array(values) / sum(values)
    earlier, later = np.triu_indices(len(p), 1)
    assert_allclose(coupled(p[later] / (p[earlier] + p[later])), p, atol=1e-9)


@given(st.lists(st.floats(1e-4, 1 - 1e-4), min_size=6, max_size=6))
def test_coupling_minimises_the_disagreement_of_the_pairs(values):
    def disagreement(p):
        return np.sum((wins * p[earlier] - (1 - wins) * p[later]) ** 2)

    wins, (earlier, later) = np.array(values), np.triu_indices(4, 1)
    best = minimize(
        disagreement, np.full(4, 0.25), constraints={"type": "eq", "fun": lambda p: p.sum() - 1}, tol=1e-14
    )
    assert_allclose(coupled(wins), best.x, atol=1e-5)


@pytest.mark.parametrize("outputs", [np.zeros(8), np.full(8, 0.3), -np.arange(8.0)])
def test_outputs_that_tell_nothing_or_mislead_give_the_share_of_positives(outputs):
    sigmoids = Sigmoids.fit(outputs[:, None], np.array([0] * 6 + [1] * 2))
    assert sigmoids.slope == 0
    assert expit(sigmoids.offset) == pytest.approx((6 / 8 + 2 * 3 / 4) / 8)


@pytest.mark.parametrize("multiclass", ["ovo", "ovr"])
def test_missing_outputs_and_rows_without_class_or_weight_are_left_out(multiclass):
    rng, codes = np.random.default_rng(0), np.arange(60) % 3
    outputs = rng.normal(size=(60, 3)) + codes[:, None]
    more = np.vstack([outputs, np.full((1, 3), np.nan), np.full((2, 3), 50.0)])
    found = Sigmoids.fit(more, np.append(codes, [0, -1, 0]), multiclass, np.append(np.ones(62), 0))
    assert_allclose(found(outputs), Sigmoids.fit(outputs, codes, multiclass)(outputs))


@pytest.mark.parametrize("multiclass", ["ovo", "ovr"])
def test_extreme_outputs_give_probabilities(multiclass):
    outputs = np.random.default_rng(0).choice([-1e300, 0, 1e300], (50, 6))
    found = Sigmoids(slope=np.ones(6), offset=np.zeros(6), multiclass=multiclass)(outputs)
    assert found.min() >= 0
    assert_allclose(found.sum(axis=1), 1)
