"""Gratings, and movies whose motion is known exactly, to test measurements and models on."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter1d, map_coordinates

from facelab._checks import Array, as_floats, check_amount, check_count

FREQUENCIES = np.linspace(-0.3, 0.3, 31)  # of `gratings`, in cycles per pixel
PHASES = np.arange(0, 360, 30)


def grating(shape: tuple[int, ...], f: ArrayLike, speed: float, phase: ArrayLike) -> Array:
    """A drifting cosine of `shape` (frames, height, width), whose phase is that at the centre.

    `f` is the spatial frequency as a complex number, rightwards + i·upwards. If it and `phase`
    are arrays, they broadcast, and their axes come first.
    """
    t, down, right = _from_centre(shape)
    f, phase = np.expand_dims(f, (-3, -2, -1)), np.expand_dims(phase, (-3, -2, -1))
    cycles = f.real * right - f.imag * down - np.abs(f) * speed * t
    return np.cos(2 * np.pi * cycles + np.radians(phase))


def gratings(side: int) -> Array:
    """Stripes of unit mean square: (vertical frequency, horizontal frequency, phase, pixels)."""
    f_up, f_right, phase = np.ix_(-FREQUENCIES, FREQUENCIES, PHASES)
    stripes = np.sqrt(2) * grating((1, side, side), f_right + 1j * f_up, 0, phase)
    return stripes.reshape(*stripes.shape[:3], -1)


def _from_centre(shape: tuple[int, ...]) -> tuple[Array, ...]:
    return np.ix_(*(np.arange(n) - (n - 1) / 2 for n in shape))


def drifting_gabor(
    direction: float = 0.0,
    frequency: float = 0.2,
    speed: float = 1.0,
    *,
    patch: int = 10,
    frames: int = 5,
    width: float | None = None,
    phase: float = 0.0,
) -> Array:
    """Stripes under a Gaussian window, moving together and passing the centre halfway through.

    Args:
        direction: Degrees anticlockwise from rightwards. The stripes lie across it.
        frequency: Cycles per pixel. Once frequency × speed passes ½, the motion aliases.
        speed: Pixels per frame.
        patch: The side, in pixels.
        frames: The length.
        width: The window's standard deviation in pixels; a fifth of `patch` if not given.
            `np.inf` leaves a plain grating.
        phase: Degrees. 0 is a bright bar and 90 an edge.

    Returns:
        (frames, patch, patch), of unit length.
    """
    check_count(patch, "patch")
    check_count(frames, "frames")
    check_amount(frequency, "frequency")
    check_amount(speed, "speed")
    width = patch / 5 if width is None else width
    if not width > 0:
        raise ValueError(f"width must be positive, not {width}.")
    shape = frames, patch, patch
    heading = np.exp(1j * np.radians(direction))
    t, down, right = _from_centre(shape)
    distance = np.abs(right - 1j * down - speed * t * heading)
    window = np.exp(-(distance**2) / (2 * width**2))
    gabor = window * grating(shape, frequency * heading, speed, phase)
    return gabor / (np.linalg.vector_norm(gabor) or 1)


def wandering_window(
    image: ArrayLike, n_frames: int, patch: int = 10, speed: float = 0.5, seed: int = 0
) -> tuple[Array, Array]:
    """Film a photograph through a small window that glides about it, bouncing off the edges.

    Args:
        image: (height, width).
        n_frames: The movie's length.
        patch: The window's side, in pixels.
        speed: The root-mean-square speed in pixels per frame. The velocity changes smoothly.
        seed: Chooses the path.

    Returns:
        The movie, (n_frames, patch, patch), and the row and column of the window's top left
        corner in each frame, (n_frames, 2).
    """
    image = as_floats(image, "image", ("height", "width"))
    check_count(n_frames, "n_frames")
    check_count(patch, "patch")
    check_amount(speed, "speed")
    room = np.array(image.shape) - patch
    if room.min() < 1:
        raise ValueError(f"The image, {image.shape}, is too small for a window of side {patch}.")
    rng = np.random.default_rng(seed)
    velocity = gaussian_filter1d(rng.standard_normal((n_frames, 2)), 10, axis=0)
    velocity *= speed / np.sqrt(np.mean(np.sum(velocity**2, axis=1)))
    unbounded = room * rng.random(2) + np.cumsum(velocity, axis=0)
    path = room - np.abs(unbounded % (2 * room) - room)  # folded back at each edge
    down, across = np.indices((patch, patch))
    rows, columns = path[:, 0, None, None] + down, path[:, 1, None, None] + across
    return map_coordinates(image, [rows, columns], order=3, mode="mirror"), path
