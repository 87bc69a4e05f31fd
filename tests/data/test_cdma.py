from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import binom, norm

from widemargin.data.cdma import Channel, gold_codes


def correlations(u, v):
    return [u @ np.roll(v, shift) for shift in range(31)]


def test_gold_codes_have_three_cross_correlations():
    codes = gold_codes()
    assert codes.shape == (33, 31)
    assert {value for u, v in combinations(codes, 2) for value in correlations(u, v)} == {-9, -1, 7}
    assert correlations(codes[-1], codes[-1]) == correlations(codes[-2], codes[-2]) == [31] + [-1] * 30


@pytest.mark.parametrize(("power_db", "noise_db"), [(0, 0), (0, -8), (3, -2)])
def test_a_lone_users_error_rate_is_the_closed_form(power_db, noise_db):
    channel, size = Channel.synchronous([power_db]), 100_000
    X, y = channel.transmit(size, noise_db, seed=0)
    rate = norm.sf(10 ** ((power_db - noise_db) / 20))
    low, high = binom.interval(0.999, size, rate)
    assert low <= np.sum(np.sign(X @ channel.matched_filter()) != y) <= high
    assert channel.single_user_bound(noise_db) == pytest.approx(rate)


def test_powers_are_in_decibels():
    assert_allclose((Channel.synchronous([0, 10, 20]).signatures ** 2).mean(axis=1), [1, 10, 100])


def test_a_window_is_cut_from_the_stream_that_the_paths_would_deliver():
    channel = Channel.asynchronous([0, 20], paths=3, seed=0)
    for user, (code, amplitude) in enumerate(zip(gold_codes(), [1, 10], strict=False)):
        current, previous = channel.signatures[[user, user + 2]]
        echoes = np.array([np.convolve(np.eye(32)[delay], code) for delay in range(31)])
        gains = np.linalg.lstsq(echoes.T, np.append(current, previous))[0]
        assert_allclose(np.sort(gains), [0] * 28 + [amplitude / 3**0.5] * 3, atol=1e-9)
        stream = np.convolve(np.append(-code, code), gains)  # a bit of -1, then one of +1
        assert_allclose(stream[31:62], current - previous, atol=1e-9)
        assert user or gains[0] > 0.5


def test_classical_detectors_do_what_defines_them():
    channel = Channel.asynchronous([0, 10, 20], seed=1)
    assert_allclose(channel.signatures @ channel.decorrelator(), np.eye(6)[0], atol=1e-12)
    X, y = channel.transmit(100_000, -8, seed=0)
    assert_allclose(channel.mmse(-8), np.linalg.lstsq(X, y)[0], atol=2e-3)


def test_a_seed_fixes_the_signals():
    one, same, other = (Channel.asynchronous([0, 10], seed=s).transmit(9, -8, s)[0] for s in (1, 1, 2))
    assert_array_equal(one, same)
    assert not np.allclose(one, other)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Channel.synchronous([]), "1 to 33 users"),
        (lambda: Channel.synchronous([0] * 34), "1 to 33 users"),
        (lambda: Channel.synchronous([0, np.nan]), "finite power"),
        (lambda: Channel.asynchronous([0], paths=0), "paths must be"),
        (lambda: Channel.synchronous([0]).transmit(5, np.nan), "noise_db"),
    ],
)
def test_bad_settings_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_each_path_can_have_the_users_whole_power():
    shared, whole = (Channel.asynchronous([0, 10], 3, 0, path_power=power) for power in ("shared", "whole"))
    assert np.array_equal(shared.signatures, Channel.asynchronous([0, 10], 3, 0).signatures)
    assert np.allclose(whole.signatures, np.sqrt(3) * shared.signatures)
    with pytest.raises(ValueError, match="path_power must be"):
        Channel.asynchronous([0], path_power="each")
