"""Move a window over a picture until what it shows lies nearest to face space (chapter 11).

Points are complex numbers, column + i·row. A pose (c, z) puts the window's point g at c + z·g in
the picture, so c shifts the window, and z scales and turns it. The window is 1 high.
"""

from functools import partial
from typing import Any

import numpy as np
import scipy  # It loads ndimage on first use, which keeps `import facelab.data` quick.

from facelab._checks import Array, check_count
from facelab._scaling import unit_rows
from facelab._threads import own_threads
from facelab.data.faces import Faces, after_step, as_brightness
from facelab.pca import PCAResult, pca

ROWS = 37  # of samples in a window: enough to place the eyes, and too few to tell people apart
BLUR = 2 / 112  # of the window's height
LIGHT = 2  # samples. Slower changes of brightness and contrast come from the lighting.
COMPONENTS = 20
COARSE_COMPONENTS = 3  # More would also reconstruct a face that is out of place.
STEPS_IN_A_PASS = 5
# Gauss–Newton steps fall short when a face is unlike any in the space, so they are doubled.
OVERSHOOT = 2
LONGEST_STEP = 0.03 * np.array([1, 1, 3.5, 3.5])  # across, down, in size and in angle


def window(shape: tuple[int, ...]) -> Array:
    """The points of a window with this many rows and columns of samples."""
    rows, columns = (np.arange(n) - (n - 1) / 2 for n in shape)
    return (columns + 1j * rows[:, None]) / shape[0]


def crop(picture: Array, pose: Any, shape: tuple[int, int]) -> Array:
    """What a window shows, as an image of this shape. The picture's edges repeat outwards.

    The pose is (c, z): the window's centre as column + i·row, and its height times exp(i·angle).
    """
    if picture.dtype.kind != "f":
        picture = as_brightness(picture)
    c, z = pose
    points = c + z * window(shape)
    rows = np.clip(points.imag, 0, picture.shape[0] - 1)
    columns = np.clip(points.real, 0, picture.shape[1] - 1)

    # Samples that are more than a pixel apart would alias, so blur the part that they cover.
    spacing = abs(z) / shape[0]
    margin = 2 * spacing
    top, left = int(max(rows.min() - margin, 0)), int(max(columns.min() - margin, 0))
    bottom, right = int(rows.max() + margin + 2), int(columns.max() + margin + 2)
    sigma = np.sqrt(max(spacing**2 - 1, 0)) / 2.5
    part = scipy.ndimage.gaussian_filter(picture[top:bottom, left:right], sigma)

    image = scipy.ndimage.map_coordinates(part, [rows - top, columns - left], mode="nearest")
    return image.clip(0, 1)


def blur(pictures: Array, height: float) -> Array:
    """Smooth away what would alias in a window of this height."""
    return scipy.ndimage.gaussian_filter(pictures, BLUR * height, axes=(-2, -1))


def views(blurred: Array, poses: Array, points: Array) -> Array:
    """What each window shows, less slow changes of brightness and contrast, at unit length."""
    seen = np.empty((len(poses), *points.shape), blurred.dtype)
    for view, picture, (c, z) in zip(seen, blurred, poses, strict=True):
        at = c + z * points
        rows_and_columns = [at.imag, at.real]
        view[:] = scipy.ndimage.map_coordinates(picture, rows_and_columns, order=1, mode="nearest")

    # On such small images, a matrix on each side is the quickest way to blur.
    blur_down = _blurring_matrix(points.shape[0], seen.dtype)
    blur_across = _blurring_matrix(points.shape[1], seen.dtype)
    detail = seen - blur_down.T @ seen @ blur_across
    local_energy = blur_down.T @ detail**2 @ blur_across
    mean_energy = np.mean(detail**2, axis=(1, 2), keepdims=True)
    # The mean energy keeps a flat region from being amplified into noise.
    detail /= np.sqrt(local_energy + 0.3 * mean_energy + 1e-9)
    return unit_rows(detail - detail.mean(axis=(1, 2), keepdims=True))


def _blurring_matrix(n: int, dtype: np.dtype) -> Array:
    return scipy.ndimage.gaussian_filter1d(np.eye(n, dtype=dtype), LIGHT, mode="nearest")


def refine(
    blurred: Array, poses: Array, points: Array, space: PCAResult, m: int, steps: int
) -> tuple[Array, Array]:
    """Better poses, and each one's squared distance from the space of `m` eigenfaces."""
    P = space.components[:m]

    def view_and_residual(poses: Array) -> tuple[Array, Array]:
        x = views(blurred, poses, points)
        centred = x.reshape(len(x), -1) - space.mean
        return x, centred - centred @ P.T @ P

    x, e = view_and_residual(poses)
    for _ in range(steps):
        J = _jacobian(x, points, P)
        damping = 1e-3 * np.eye(4)  # A blank window has no gradients, and J Jᵀ then no inverse.
        step = -np.linalg.solve(J @ J.mT + damping, J @ e[..., None])[..., 0]
        across, down, growth, turn = np.clip(OVERSHOOT * step, -LONGEST_STEP, LONGEST_STEP).T
        c, z = poses.T
        poses = np.column_stack([c + z * (across + 1j * down), z + z * (growth + 1j * turn)])
        x, e = view_and_residual(poses)
    return poses, np.vecdot(e, e)


def _jacobian(x: Array, points: Array, P: Array) -> Array:
    """(n, 4, samples): how each residual changes as its window goes across, down, grows, turns."""
    down, across = np.gradient(x, 1 / ROWS, axis=(1, 2))
    right_of_centre, below_centre = points.real.astype(x.dtype), points.imag.astype(x.dtype)
    growth = across * right_of_centre + down * below_centre
    turn = down * right_of_centre - across * below_centre
    J = np.stack([across, down, growth, turn], axis=1).reshape(len(x), 4, -1)
    # A change along the view itself, or within face space, leaves the residual as it is.
    flat = x.reshape(len(x), 1, -1)
    return J - J @ flat.mT @ flat - J @ P.T @ P


@own_threads()
def congeal(images: Array, passes: int) -> tuple[Array, Array, PCAResult]:
    """Fit faces to their own mean, and then to their own space. Gives poses, window and space."""
    height, width = images.shape[1:]
    points = window((ROWS, max(3, round(ROWS * width / height))))
    blurred = blur(images, height)
    start = _whole_image_poses(images)
    poses = start
    for passes_done in range(passes):
        space = _face_space(views(blurred, poses, points))
        m = min(passes_done, COARSE_COMPONENTS)  # With m = 0, the target is the mean face.
        poses, _ = refine(blurred, poses, points, space, m, STEPS_IN_A_PASS)
        poses += start - poses.mean(axis=0)  # Otherwise they could all drift off together.
    return poses, points, _face_space(views(blurred, poses, points))


def _whole_image_poses(images: Array) -> Array:
    n, height, width = images.shape
    centre = complex(width - 1, height - 1) / 2
    return np.tile([centre, height], (n, 1))


def _face_space(x: Array) -> PCAResult:
    with_mirror_images = np.concatenate([x, x[:, :, ::-1]])  # These keep the space upright.
    return pca(with_mirror_images.reshape(2 * len(x), -1), COMPONENTS, at_most=True)


def align(faces: Faces, passes: int = 3) -> Faces:
    """Shift, scale and turn each face to agree with the rest (chapter 11). No labels are used.

    The faces must be cropped already, to within about a tenth of their size. For whole
    photographs, use `load_faces` with `detect=True`.

    Args:
        faces: Some tens of faces, or more.
        passes: How often to fit every face and learn their space again.
    """
    check_count(passes, "passes")
    poses, points, space = congeal(faces.images, passes)
    step = partial(_align_to_space, points=points, space=space, passes=passes)
    return after_step(faces, step, _crop_each(faces.images, poses))


def _align_to_space(images: Array, points: Array, space: PCAResult, passes: int) -> Array:
    """Align new images with those that `align` has treated already."""
    blurred = blur(images, images.shape[1])
    poses = _whole_image_poses(images)
    for passes_done in range(passes):
        m = min(passes_done, COARSE_COMPONENTS)
        poses, _ = refine(blurred, poses, points, space, m, STEPS_IN_A_PASS)
    return _crop_each(images, poses)


def _crop_each(images: Array, poses: Array) -> Array:
    pairs = zip(images, poses, strict=True)
    return np.array([crop(image, pose, image.shape) for image, pose in pairs])
