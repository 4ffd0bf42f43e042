"""Treat a code as a list of spikes: keep the largest, and see how much of the movie they hold."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator, cg

from facelab._checks import Array, as_floats, check_count
from facelab._scaling import root_mean_square
from facelab._threads import own_threads
from facelab.sparse_coding import model
from facelab.sparse_coding.model import CLIP_AXES, CODE_AXES, correlate, synthesize


def keep_largest(a: ArrayLike, k: int) -> Array:
    """Set to zero all but the k coefficients of largest magnitude, counted over all the clips.

    >>> keep_largest([[[1.0, -5.0], [3.0, 2.0]]], 2).tolist()
    [[[0.0, -5.0], [3.0, 0.0]]]
    """
    a = as_floats(a, "a", CODE_AXES)
    check_count(k, "k", minimum=0)
    k = min(k, a.size)
    smallest = np.argpartition(np.abs(a), -k, axis=None)[: a.size - k]
    kept = a.copy()
    kept.flat[smallest] = 0
    return kept


@own_threads()
def refit_spikes(clips: ArrayLike, a: ArrayLike, bases: ArrayLike, max_iter: int = 15) -> Array:
    """Keep the spikes where they are, and choose their heights to minimise ‖e‖² alone.

    A prior shrinks every spike, and `keep_largest` drops spikes that the others relied on. This
    undoes both, by conjugate gradients on the coefficients that are not zero.
    """
    clips, bases = model.check_clips(clips, bases)
    a = model.check_code_of(clips, bases, a, "a").copy()
    check_count(max_iter, "max_iter")
    spikes = a != 0
    e = clips - synthesize(a, bases)

    def overlaps(heights: Array) -> Array:
        a_alone = np.zeros_like(a)
        a_alone[spikes] = heights
        return correlate(synthesize(a_alone, bases), bases)[spikes]

    unit = root_mean_square(e) or 1
    gradient = correlate(e / unit, bases)[spikes]
    hessian = LinearOperator((len(gradient), len(gradient)), overlaps, dtype=a.dtype)
    correction, _ = cg(hessian, gradient, rtol=10 * np.finfo(a.dtype).eps, maxiter=max_iter)
    a[spikes] += unit * correction
    return a


def variance_explained(clips: ArrayLike, rebuilt: ArrayLike) -> float:
    """1 − ‖clips − rebuilt‖² / ‖clips − their mean‖². It is 1 if the two are equal."""
    clips, rebuilt = as_floats(clips, "clips", CLIP_AXES), as_floats(rebuilt, "rebuilt", CLIP_AXES)
    if clips.shape != rebuilt.shape:
        raise ValueError(f"clips is {clips.shape} but rebuilt is {rebuilt.shape}.")
    if np.ptp(clips) == 0:
        raise ValueError("The clips are blank, so there is no variance to explain.")
    spread = root_mean_square(clips - float(clips.mean(dtype=np.float64)))
    return 1 - (root_mean_square(clips - rebuilt) / spread) ** 2
