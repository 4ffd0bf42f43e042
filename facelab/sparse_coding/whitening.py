"""Flatten the spatial spectrum of natural images, so that fine detail counts as much as coarse."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.fft import dctn, idctn

from facelab._checks import Array, as_floats, check_amount, check_count
from facelab._scaling import largest_magnitude, root_mean_square

MOVIE_AXES = ("frames", "height", "width")
PATCH = 16  # pixels. A whitened picture has a mean of about zero over a patch of this side.
SMALLEST_PATCH = 4  # The mean of a smaller one says nothing.


def whitening_filter(f: Array, cutoff: float = 0.4) -> Array:
    """The gain R(f) = |f| exp(−(|f|/cutoff)⁴) at spatial frequency f, in cycles per pixel.

    The ramp cancels the 1/f amplitude of natural images. The roll-off leaves out the highest
    frequencies, which are mostly noise.
    """
    return np.abs(f) * np.exp(-((f / cutoff) ** 4))


def whiten(video: ArrayLike, cutoff: float = 0.4, border: int = 4) -> Array:
    """Filter each frame with `whitening_filter`, trim its border, and scale to unit variance.

    Explained in "Sparse coding of still patches". Nothing is filtered in time, so a stack of
    photographs is whitened in the same way.

    Args:
        video: (frames, height, width), in any units. If the frames are last, as in MATLAB, pass
            `np.moveaxis(video, -1, 0)`.
        cutoff: Where the filter rolls off, in cycles per pixel.
        border: Pixels to drop from each side, where the filter reached outside the frame.

    Returns:
        (frames, height - 2·border, width - 2·border), with a mean square of 1.

    >>> whiten(np.random.default_rng(0).random((3, 40, 50))).shape
    (3, 32, 42)
    """
    video = as_floats(video, "video", MOVIE_AXES)
    check_amount(cutoff, "cutoff", zero_allowed=False)
    check_count(border, "border", minimum=0)
    _, height, width = video.shape
    if min(height, width) <= 2 * border:
        raise ValueError(
            f"The frames are too small: nothing of {height} × {width} pixels is left once a "
            f"border of {border} is trimmed. The axes must be frames × height × width."
        )
    # The cosine transform mirrors a frame at its edges. A Fourier transform would join opposite
    # edges, and the filter would take the join for a long, straight, motionless contour.
    spectrum = dctn(video / (largest_magnitude(video) or 1), axes=(1, 2), norm="ortho")
    spectrum *= whitening_filter(_frequencies(height, width), cutoff).astype(video.dtype)
    white = idctn(spectrum, axes=(1, 2), norm="ortho", overwrite_x=True)
    white = white[:, border : height - border, border : width - border]
    size = root_mean_square(white)
    if size <= np.finfo(video.dtype).eps:
        raise ValueError("The video is blank: no frame has any contrast to whiten.")
    return white / size


def amplitude_spectrum(images: ArrayLike, rings: int = 14) -> tuple[Array, Array]:
    """Frequencies in cycles per pixel, and a stack's root-mean-square amplitude at each."""
    images = as_floats(images, "images", ("images", "height", "width"))
    f = _frequencies(*images.shape[1:])
    power = np.mean(dctn(images.astype(float), axes=(1, 2), norm="ortho") ** 2, axis=0)
    edges = np.geomspace(2 / min(f.shape), 0.5, rings + 1)
    counts, _ = np.histogram(f, edges)
    f_sums, _ = np.histogram(f, edges, weights=f)
    power_sums, _ = np.histogram(f, edges, weights=power)
    used = counts > 0
    return f_sums[used] / counts[used], np.sqrt(power_sums[used] / counts[used])


def _frequencies(height: int, width: int) -> Array:
    """|f| for each coefficient of a frame's cosine transform."""
    down = np.arange(height) / (2 * height)
    across = np.arange(width) / (2 * width)
    return np.hypot(down[:, None], across)


def is_whitened(frames: Array) -> bool:
    """Whether the means of patches hold under half of the energy. Frames are the last two axes.

    Whitening takes out slow changes of brightness. In a natural picture, those hold most of it.
    """
    height, width = frames.shape[-2:]
    side = min(PATCH, height, width)
    if side < SMALLEST_PATCH:
        return True
    rows, columns = height // side, width // side
    patches = frames[..., : rows * side, : columns * side].reshape(-1, rows, side, columns, side)
    patch_means = patches.mean(axis=(2, 4), dtype=np.float64)
    return root_mean_square(patch_means) <= np.sqrt(0.5) * root_mean_square(patches)
