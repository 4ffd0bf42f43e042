"""The generative model: a movie is a sum of space-time bases, convolved in time with coefficients.

Three arrays appear throughout, and this file holds the three ways to get one from the other two.

    clips   (n, time, height, width)
    bases   (n_bases, frames, height, width)
    a       (n, time + frames - 1, n_bases)

There are more coefficients than frames in a clip because a basis that began up to `frames - 1`
frames before the clip is still playing when it opens. So `a[:, j, i]` starts basis i at frame
`j - (frames - 1)`. With one frame a basis there is no lead-in, and this is the still-image model.
"""

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats
from facelab._threads import own_threads

CLIP_AXES = ("clips", "time", "height", "width")
BASIS_AXES = ("bases", "frames", "height", "width")
CODE_AXES = ("clips", "time", "bases")


@own_threads()
def synthesize(a: ArrayLike, bases: ArrayLike) -> Array:
    """Play the bases as the coefficients direct: I(x, y, t) = Σ_i Σ_τ a_i(t − τ) φ_i(x, y, τ).

    Explained in "Space-time sparse coding".

    Args:
        a: (n, time + frames - 1, n_bases). The first `frames - 1` steps precede the clip.
        bases: (n_bases, frames, height, width).

    Returns:
        Clips, (n, time, height, width), in the precision of `a`.

    One spike plays one basis:

    >>> bases = np.array([1.0, 2.0, 3.0]).reshape(1, 3, 1, 1)
    >>> a = np.zeros((1, 7, 1))
    >>> a[0, 3, 0] = 10
    >>> synthesize(a, bases).ravel()
    array([ 0., 10., 20., 30.,  0.])
    """
    a, bases = check_code(a, bases)
    frames = bases.shape[1]
    time = a.shape[1] - frames + 1
    clips = np.zeros((len(a), time, *bases.shape[2:]), a.dtype)
    for tau in range(frames):
        clips += np.tensordot(a[:, delayed(tau, frames, time)], bases[:, tau], axes=1)
    return clips


@own_threads()
def correlate(clips: ArrayLike, bases: ArrayLike) -> Array:
    """Use each basis as a linear filter: b_i(t) = Σ_{x,y,τ} φ_i(x, y, τ) I(x, y, t + τ).

    This is the adjoint of `synthesize`. On a clip it gives the plain filter outputs, and on a
    residual the direction in which the coefficients should move.

    Args:
        clips: (n, time, height, width), taken as zero before and after.
        bases: (n_bases, frames, height, width).

    Returns:
        (n, time + frames - 1, n_bases), aligned with the coefficients.
    """
    clips, bases = check_clips(clips, bases)
    n, time = clips.shape[:2]
    n_bases, frames = bases.shape[:2]
    b = np.zeros((n, time + frames - 1, n_bases), clips.dtype)
    for tau in range(frames):
        summed_over_pixels = np.tensordot(clips, bases[:, tau], axes=((2, 3), (1, 2)))
        b[:, delayed(tau, frames, time)] += summed_over_pixels
    return b


@own_threads()
def hebbian_term(a: ArrayLike, residual: ArrayLike) -> Array:
    """Correlate each coefficient with the residual: ⟨Σ_t a_i(t) e(x, y, t + τ)⟩.

    This is the Hebbian change Δφ_i(x, y, τ). It is minus the gradient of ½‖e‖² with respect to the
    bases, averaged over the clips.

    Args:
        a: (n, time + frames - 1, n_bases).
        residual: (n, time, height, width), the clips minus their synthesis.

    Returns:
        (n_bases, frames, height, width).
    """
    a, e = as_floats(a, "a", CODE_AXES), as_floats(residual, "residual", CLIP_AXES)
    n, time = e.shape[:2]
    frames = a.shape[1] - time + 1
    if len(a) != n or frames < 1:
        raise ValueError(f"a, of shape {a.shape}, is not a code for clips of shape {e.shape}.")
    change = np.empty((a.shape[2], frames, *e.shape[2:]), np.result_type(a, e))
    for tau in range(frames):
        a_delayed = a[:, delayed(tau, frames, time)]
        change[:, tau] = np.tensordot(a_delayed, e, axes=((0, 1), (0, 1)))  # over clips and time
    return change / n


def delayed(tau: int, frames: int, time: int) -> slice:
    """Where a(t − τ) is stored, for t = 0 to time − 1."""
    return slice(frames - 1 - tau, frames - 1 - tau + time)


def check_clips(clips: ArrayLike, bases: ArrayLike) -> tuple[Array, Array]:
    """Clips and bases whose frames are of one size, both in the precision of the clips."""
    clips, bases = as_floats(clips, "clips", CLIP_AXES), as_floats(bases, "bases", BASIS_AXES)
    if clips.shape[2:] != bases.shape[2:]:
        raise ValueError(
            f"The clips' frames are {clips.shape[2:]} but the bases' are {bases.shape[2:]}. "
            "Cut clips of the right size with sample_clips or tile."
        )
    return clips, bases.astype(clips.dtype, copy=False)


def zero_code(clips: Array, bases: Array) -> Array:
    """Coefficients of the right shape for these clips, all zero."""
    return np.zeros((len(clips), clips.shape[1] + bases.shape[1] - 1, len(bases)), clips.dtype)


def check_code_of(clips: Array, bases: Array, a: ArrayLike, name: str) -> Array:
    a = as_floats(a, name, CODE_AXES)
    shape = zero_code(clips, bases).shape
    if a.shape != shape:
        raise ValueError(f"Not a code for these clips: {name} must be {shape}, not {a.shape}.")
    return a.astype(clips.dtype, copy=False)


def check_code(a: ArrayLike, bases: ArrayLike) -> tuple[Array, Array]:
    """Coefficients and the bases they belong to, both in the precision of the coefficients."""
    a, bases = as_floats(a, "a", CODE_AXES), as_floats(bases, "bases", BASIS_AXES)
    if a.shape[2] != len(bases) or a.shape[1] < bases.shape[1]:
        shape = f"(n, time + {bases.shape[1] - 1}, {len(bases)})"
        raise ValueError(f"For these bases a must have shape {shape}, not {a.shape}.")
    return a, bases.astype(a.dtype, copy=False)
