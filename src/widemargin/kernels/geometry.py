"""Sizes in a kernel's feature space: the R and the m of the capacity term R^2/m^2."""

from functools import lru_cache

import numpy as np

from widemargin.arrays import Floats
from widemargin.kernels import KernelMatrix, expand

CACHED_ENTRIES = 2**24


def weight_norm(K: KernelMatrix, coefficients: Floats) -> float:
    """|w| for w = sum c_j phi(x_j). A machine with y f >= r has the Euclidean margin m = r / |w|."""
    return float(np.sqrt(max(expand(K, coefficients[None])[0] @ coefficients, 0.0)))


def largest_norm(K: KernelMatrix) -> float:
    """The radius of the smallest ball about the origin that holds the samples."""
    return float(np.sqrt(K.diagonal().max()))


def enclosing_ball(K: KernelMatrix, tol: float = 1e-6) -> tuple[float, Floats]:
    """The smallest ball that holds the samples: its radius, and the weights whose mean is its centre.

    The weighted mean squared distance from such a centre is at most R^2, and the largest is at least R^2.
    Each step moves weight from the nearest sample to the farthest, until the two are within `tol`.
    """
    norms = K.diagonal()

    @lru_cache(CACHED_ENTRIES // len(norms) + 2)
    def squared_distances(i: int) -> Floats:
        return np.maximum(norms + norms[i] - 2 * K.block(slice(i, i + 1))[0], 0)

    weights = np.zeros(len(norms))
    weights[0] = 1
    reach = squared_distances(0).copy()  # from the centre, squared, plus the weighted mean of those
    while True:
        far, near = int(reach.argmax()), int(np.where(weights > 0, reach, np.inf).argmin())
        lower = weights @ reach / 2
        upper, apart = reach[far] - lower, squared_distances(far)[near]
        if upper - lower <= tol * upper + 1e-15 * norms.max() or not apart:
            return float(np.sqrt(upper)), weights
        moved = min(weights[near], (reach[far] - reach[near]) / (2 * apart))
        weights[[far, near]] += moved, -moved
        reach += moved * (squared_distances(far) - squared_distances(near))
