"""The paper's preparation of digits: centring, de-slanting and smoothing."""

import numpy as np
from scipy import ndimage


def deslant(image: np.ndarray) -> np.ndarray:
    """Move the ink's centre to the middle, and shear its rows until it leans neither way. Paper is zero."""
    if not image.any():
        return image
    places = np.indices(image.shape).reshape(2, -1)
    ink = image.ravel() / image.sum()
    centre = places @ ink
    down, across = places - centre[:, None]
    height = ink @ down**2
    slant = ink @ (down * across) / height if height > 1e-12 else 0.0
    shear = np.array([[1.0, 0.0], [slant, 1.0]])
    middle = (np.array(image.shape) - 1) / 2
    return ndimage.affine_transform(image, shear, centre - shear @ middle, order=1, mode="grid-constant")


def smooth(images: np.ndarray, sigma: float) -> np.ndarray:
    """Blur each image of a stack with a Gaussian."""
    return ndimage.gaussian_filter(images, (0, sigma, sigma), mode="constant")
