"""The CDMA signals behind Tables 4 and 5."""

import numpy as np

from widemargin.data.cdma import Channel
from widemargin.papers.zhou2002.settings import Users

Signals = dict[str, np.ndarray]


def generate(users: Users, train_size: int, test_size: int, seed: int, draws: int) -> Signals:
    """For each draw, a channel with its bits and unit noise. Every noise level scales the same noise."""
    each = []
    for random in np.random.default_rng(seed).spawn(draws):
        if users.paths is None:
            channel = Channel.synchronous(users.powers_db)
        else:
            channel = Channel.asynchronous(users.powers_db, users.paths, random, path_power=users.path_power)
        each.append((channel.signatures, *channel.draw(train_size, random), *channel.draw(test_size, random)))
    names = "signatures", "train_bits", "train_noise", "test_bits", "test_noise"
    return dict(zip(names, map(np.array, zip(*each, strict=True)), strict=True))
