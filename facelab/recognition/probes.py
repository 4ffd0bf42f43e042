"""Spoil probes as the world does: light from one side, something in the way, a noisy camera.

Each function takes images, (n, height, width) in [0, 1], and returns new ones in the same range.
"""

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats, check_amount, check_share


def side_light(images: ArrayLike, left: float = 0.3, right: float = 1.3) -> Array:
    """Multiply by a gain that runs evenly from `left` to `right`. Highlights clip at white.

    >>> side_light(np.full((1, 1, 3), 0.5))
    array([[[0.15, 0.4 , 0.65]]])
    """
    images = _as_images(images)
    check_amount(left, "left")
    check_amount(right, "right")
    gains = np.linspace(left, right, images.shape[2], dtype=images.dtype)
    return np.minimum(images * gains, 1)


def occlude(images: ArrayLike, share: float = 0.1, grey: float = 0.0, seed: int = 0) -> Array:
    """Hide a `share` of each image behind a rectangle of one `grey`, at a random place."""
    covered = _as_images(images).copy()
    check_share(share, "share")
    check_share(grey, "grey")
    n, image_height, image_width = covered.shape
    height, width = round(image_height * share**0.5), round(image_width * share**0.5)
    room = image_height - height + 1, image_width - width + 1
    corners = np.random.default_rng(seed).integers(room, size=(n, 2))
    for image, (top, left) in zip(covered, corners, strict=True):
        image[top : top + height, left : left + width] = grey
    return covered


def add_noise(images: ArrayLike, sd: float = 0.2, seed: int = 0) -> Array:
    """Add Gaussian noise of standard deviation `sd` to each pixel, clipping at black and white."""
    images = _as_images(images)
    check_amount(sd, "sd")
    noise = np.random.default_rng(seed).normal(0, sd, images.shape)
    return np.clip(images + noise.astype(images.dtype), 0, 1)


def _as_images(images: ArrayLike) -> Array:
    images = as_floats(images, "images", ("images", "height", "width"))
    if images.min() < 0 or images.max() > 1:
        raise ValueError(
            f"images must lie between 0 and 1, but run from {images.min():g} to {images.max():g}."
        )
    return images
