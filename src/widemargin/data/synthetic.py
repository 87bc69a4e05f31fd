"""The plane problems of Zhou, Zhang & Jiao (2002). Labels are -1 and +1."""

import numpy as np


def two_squares(size: int, seed: int | np.random.Generator | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Uniform points, half in each of two unit squares that stand on a corner and meet on x + y = sqrt 2.

    Parameters
    ----------
    size : int
        The number of points.
    seed : int or numpy.random.Generator, optional
        The source of the random numbers.

    Returns
    -------
    X : ndarray of shape (size, 2)
    y : ndarray of shape (size,)
        The labels, -1 and +1 in turn.

    Examples
    --------
    >>> from widemargin.data.synthetic import two_squares
    >>> X, y = two_squares(100, seed=0)
    >>> bool(all((X.sum(axis=1) > 2**0.5) == (y == 1)))
    True
    """
    y = np.resize([-1, 1], size)
    upright = np.random.default_rng(seed).random((size, 2))
    upright[y > 0, 0] += 1
    return upright @ np.array([[1, 1], [-1, 1]]) / np.sqrt(2), y


def two_spirals(size: int, turns: float = 3.0) -> tuple[np.ndarray, np.ndarray]:
    """Points at evenly spaced angles t, half at radius 4t + 1 and half at radius 4t + 10.

    Parameters
    ----------
    size : int
        The number of points, which must be even.
    turns : float, default=3.0
        How many times each spiral goes round.

    Returns
    -------
    X : ndarray of shape (size, 2)
    y : ndarray of shape (size,)
        The labels: -1 for the inner spiral, which comes first, and +1 for the outer one.

    Examples
    --------
    >>> from widemargin.data.synthetic import two_spirals
    >>> X, y = two_spirals(252)
    >>> X[[0, 126]].tolist(), y[[0, 126]].tolist()
    ([[1.0, 0.0], [10.0, 0.0]], [-1, 1])
    """
    if size % 2:
        raise ValueError(f"The two spirals have equally many points, so size must be even; got {size}.")
    t = np.tile(np.linspace(0, 2 * np.pi * turns, size // 2), 2)
    y = np.repeat([-1, 1], size // 2)
    radius = 4 * t + np.where(y > 0, 10, 1)
    return radius[:, None] * np.column_stack([np.cos(t), np.sin(t)]), y
