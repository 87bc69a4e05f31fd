"""The paper's bounds, as functions of epsilon. Each is relative to the full SVM's value."""

import numpy as np

from widemargin.arrays import Floats


def most_drp_error(epsilon: Floats) -> Floats:
    """(16) and (23), on |w - w*| / |w*|. It is infinite where the theorem says nothing."""
    return np.divide(epsilon, 1 - epsilon, out=np.full(len(epsilon), np.inf), where=epsilon < 1)


def least_drp_margin(epsilon: Floats) -> Floats:
    """(33), on the squared margin."""
    return 1 - 2 * epsilon


def least_rp_margin(epsilon: Floats) -> Floats:
    """(33), on the squared margin in the projected space."""
    return 1 - most_drp_error(epsilon)


def most_projected_ball(epsilon: Floats) -> Floats:
    """(38), on the squared radius."""
    return 1 + epsilon


def most_distorted(distortion: float, k: int) -> float:
    """(6) with its exponent corrected: the chance that a squared length changes by more than `distortion`."""
    return float(2 * np.exp(-k * (distortion**2 - distortion**3) / 4))
