"""Direct-sequence CDMA signals: tell one user's bit from the 31 chips received while it is sent.

Chips are +-1 and a user's amplitude is the root of its power. The noise in a chip is Gaussian, with
variance 31 x 10^(noise_db / 10), so `noise_db` is relative to the energy in a bit of power 1 (0 dB).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

import numpy as np

Seed: TypeAlias = int | np.random.Generator | None
PathPower: TypeAlias = Literal["shared", "whole"]

CHIPS = 31
PREFERRED_PAIR = (2, 0), (4, 3, 2, 0)  # x^5 + x^2 + 1 and x^5 + x^4 + x^3 + x^2 + 1


def gold_codes() -> np.ndarray:
    """The 33 Gold codes of length 31, as rows of +-1. Any two correlate to -9, -1 or 7, at any shift."""
    u, v = map(_m_sequence, PREFERRED_PAIR)
    return np.array([*(u * np.roll(v, -shift) for shift in range(CHIPS)), u, v])


def noise_deviation(noise_db: float) -> float:
    """The standard deviation of the noise in one chip."""
    if not np.isfinite(noise_db):
        raise ValueError(f"noise_db must be a finite number; got {noise_db}.")
    return float(np.sqrt(CHIPS * 10 ** (noise_db / 10)))


@dataclass(frozen=True, eq=False)
class Channel:
    """What the receiver sees of each bit that reaches its window.

    Attributes
    ----------
    signatures : ndarray of shape (n_bits, 31)
        The chips that each bit adds when it is +1. The first is the wanted bit.

    Examples
    --------
    >>> channel = Channel.synchronous(powers_db=[0, 10, 20])
    >>> X, y = channel.transmit(200, noise_db=-16, seed=0)
    >>> bool(np.all(np.sign(X @ channel.mmse(noise_db=-16)) == y))
    True
    """

    signatures: np.ndarray

    @classmethod
    def synchronous(cls, powers_db: Sequence[float]) -> Self:
        """Users whose bits begin together.

        Parameters
        ----------
        powers_db : list of float
            Each user's power. The first user is the wanted one.

        Returns
        -------
        Channel
            With one signature for each user.
        """
        return cls(_spread(powers_db))

    @classmethod
    def asynchronous(
        cls,
        powers_db: Sequence[float],
        paths: int = 3,
        seed: Seed = None,
        *,
        path_power: PathPower = "shared",
    ) -> Self:
        """Users who each arrive by `paths` paths, with distinct random delays of whole chips.

        The window follows the wanted user's first path. A later path brings in the end of the user's
        previous bit: those bits' signatures follow the current ones.

        Parameters
        ----------
        powers_db : list of float
            Each user's power. The first user is the wanted one.
        paths : int
            How many paths each user has, from 1 to 31.
        seed : int, Generator or None
            Draws the delays.
        path_power : "shared" or "whole"
            Whether a user's paths share its power equally, or each has the whole of it.

        Returns
        -------
        Channel
            With two signatures for each user.

        Examples
        --------
        >>> Channel.asynchronous([0, 10], paths=3, seed=0, path_power="whole").signatures.shape
        (4, 31)
        """
        if not 1 <= paths <= CHIPS:
            raise ValueError(f"paths must be from 1 to {CHIPS}; got {paths}.")
        if path_power not in ("shared", "whole"):
            raise ValueError(f'path_power must be "shared" or "whole"; got {path_power!r}.')
        random = np.random.default_rng(seed)
        codes = _spread(powers_db) / np.sqrt(paths if path_power == "shared" else 1)
        delays = np.array([random.choice(CHIPS, paths, replace=False) for _ in codes])
        delays[0] = (delays[0] - delays[0, 0]) % CHIPS
        spans = np.zeros((len(codes), 2 * CHIPS))  # a bit's own window, then the next
        for span, code, own in zip(spans, codes, delays, strict=True):
            for delay in own:
                span[delay : delay + CHIPS] += code
        return cls(np.vstack(np.hsplit(spans, 2)))

    def transmit(self, size: int, noise_db: float, seed: Seed = None) -> tuple[np.ndarray, np.ndarray]:
        """Send random bits, each in a window of its own.

        Parameters
        ----------
        size : int
            How many windows.
        noise_db : float
            The noise's power, relative to the energy in a bit of power 1.
        seed : int, Generator or None
            Draws the bits and the noise.

        Returns
        -------
        X : ndarray of shape (size, 31)
            The chips received.
        y : ndarray of shape (size,)
            The wanted bits, which are +-1.
        """
        return self.receive(*self.draw(size, seed), noise_db)

    def draw(self, size: int, seed: Seed = None) -> tuple[np.ndarray, np.ndarray]:
        """Draw bits and noise for `receive`, which can then use them at several noise levels.

        Parameters
        ----------
        size : int
            How many windows.
        seed : int, Generator or None
            Draws the bits and the noise.

        Returns
        -------
        bits : ndarray of shape (size, n_bits)
            Each is +-1.
        noise : ndarray of shape (size, 31)
            Gaussian, with unit variance.
        """
        random = np.random.default_rng(seed)
        bits = random.choice(np.array([-1, 1], np.int8), (size, len(self.signatures)))
        return bits, random.standard_normal((size, CHIPS), np.float32)

    def receive(self, bits: np.ndarray, noise: np.ndarray, noise_db: float) -> tuple[np.ndarray, np.ndarray]:
        """Send these bits, with this noise scaled to `noise_db`.

        Parameters
        ----------
        bits, noise : ndarray
            As `draw` returns them.
        noise_db : float
            The noise's power, relative to the energy in a bit of power 1.

        Returns
        -------
        X : ndarray of shape (size, 31)
            The chips received.
        y : ndarray of shape (size,)
            The wanted bits, which are +-1.
        """
        X = bits @ self.signatures + noise_deviation(noise_db) * noise.astype(np.float64)
        return X, bits[:, 0].astype(int)

    def matched_filter(self) -> np.ndarray:
        """The detector that ignores the other bits.

        Returns
        -------
        ndarray of shape (31,)
            The w of the detector sign(w.x).
        """
        return self.signatures[0]

    def decorrelator(self) -> np.ndarray:
        """The detector that cancels the other bits, whatever that does to the noise.

        Returns
        -------
        ndarray of shape (31,)
            The w of the detector sign(w.x).
        """
        return np.linalg.pinv(self.signatures)[:, 0]

    def mmse(self, noise_db: float) -> np.ndarray:
        """The detector whose w.x is nearest to the wanted bit, in mean square.

        Parameters
        ----------
        noise_db : float
            The noise's power, relative to the energy in a bit of power 1.

        Returns
        -------
        ndarray of shape (31,)
            The w of the detector sign(w.x).
        """
        covariance = self.signatures.T @ self.signatures + noise_deviation(noise_db) ** 2 * np.eye(CHIPS)
        return np.linalg.solve(covariance, self.signatures[0])

    def single_user_bound(self, noise_db: float) -> float:
        """The least error rate from one window if every other bit were known.

        Parameters
        ----------
        noise_db : float
            The noise's power, relative to the energy in a bit of power 1.

        Returns
        -------
        float
            Q(|signature| / the noise's deviation).
        """
        return math.erfc(np.linalg.norm(self.signatures[0]) / noise_deviation(noise_db) / math.sqrt(2)) / 2


def _m_sequence(powers: tuple[int, ...]) -> np.ndarray:
    """The output of the shift register whose polynomial has x^5 and these lower powers."""
    bits = [1] * 5
    for start in range(CHIPS - 5):
        bits.append(sum(bits[start + power] for power in powers) % 2)
    return 1.0 - 2 * np.array(bits)


def _spread(powers_db: Sequence[float]) -> np.ndarray:
    powers, codes = np.asarray(powers_db, dtype=np.float64), gold_codes()
    if powers.ndim != 1 or not 1 <= len(powers) <= len(codes) or not np.isfinite(powers).all():
        raise ValueError(
            f"powers_db must list a finite power for each of 1 to {len(codes)} users; got {powers_db}."
        )
    return 10 ** (powers[:, None] / 20) * codes[: len(powers)]
