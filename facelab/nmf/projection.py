"""Hoyer's measure of sparseness, and the nearest vector that has a given sparseness."""

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats, check_axis, check_share
from facelab._scaling import unit_rows

ROUNDING = 1e-15  # A squared radius that is smaller than this should be zero.


def sparseness(x: ArrayLike, axis: int = 0) -> Array:
    """Hoyer's measure (√n − ‖x‖₁ / ‖x‖₂) / (√n − 1), of a vector or of each column of a matrix.

    It is 0 if all entries are the same size, 1 if only one is non-zero, and NaN if none is.
    With `axis=1` it measures each row.

    >>> sparseness([[1, 0], [1, 0], [1, 0], [1, 7]]).tolist()
    [0.0, 1.0]
    """
    axes = ("entries",) if np.ndim(x) <= 1 else ("entries", "vectors")
    x = np.abs(as_floats(x, "x", axes))
    root_n = x.shape[axis] ** 0.5
    if root_n == 1:
        raise ValueError("Sparseness needs vectors of at least two entries.")
    with np.errstate(invalid="ignore"):  # A vector of zeros gives NaN.
        x /= x.max(axis=axis, keepdims=True)
    return (root_n - x.sum(axis=axis) / np.linalg.norm(x, axis=axis)) / (root_n - 1)


def project_sparseness(X: ArrayLike, target: float, axis: int = 1) -> Array:
    """For each row of X, the nearest non-negative unit vector whose sparseness is `target`.

    With `axis=0` it projects each column, such as each basis of B.

    >>> B = np.random.default_rng(0).random((9, 2))
    >>> sparseness(project_sparseness(B, 0.8, axis=0), axis=0).round(6).tolist()
    [0.8, 0.8]
    """
    check_axis(axis)
    X = as_floats(X, "X", ("rows", "columns"))
    rows = np.moveaxis(X, axis, 1)
    check_target(target, "target", length=rows.shape[1])
    projected = np.array([project(row, target) for row in unit_rows(rows)])
    return np.moveaxis(projected, 1, axis)


def check_target(target: float, name: str, length: int) -> None:
    check_share(target, name)
    if length < 2:
        raise ValueError(f"{name} needs vectors of at least two entries, and these have one.")


def project(x: Array, target: float) -> Array:
    """The nearest non-negative unit vector of this sparseness.

    It is x less a threshold, clipped at zero and rescaled. Hoyer finds the entries that survive in
    several rounds, and here one sort finds them.
    """
    root_n = len(x) ** 0.5
    l1 = root_n - target * (root_n - 1)  # A unit vector of this sparseness has this sum.
    largest_first = np.sort(x)[::-1]
    # Measuring down from the largest entry keeps the digits in which close entries differ.
    depths = np.subtract(largest_first[0], largest_first, dtype=np.float64)
    kept = depths[: _count_survivors(depths, l1)]
    if kept[-1] == 0 and len(kept) > 1:
        # The survivors are all equal, so many vectors are equally near to x. Break the tie in
        # favour of the earlier entries, and put the other entries too far below to survive.
        is_largest = x == largest_first[0]
        far_below = -(len(x) ** 2)
        ranks = np.where(is_largest, np.arange(len(x), 0, -1), far_below)
        return project(ranks.astype(x.dtype), target)

    # Survivors that sum to l1 and have length 1 lie on a circle. Go from its centre towards x.
    centre = l1 / len(kept)
    radius = max(1 - l1 * centre - ROUNDING, 0) ** 0.5
    mean_depth = float(kept.mean())
    spread = float(np.linalg.norm(kept - mean_depth))
    if spread == 0:  # A single survivor
        return (x == largest_first[0]).astype(x.dtype)
    away = (x - largest_first[0] + mean_depth) / spread
    return np.where(x >= largest_first[len(kept) - 1], np.maximum(centre + radius * away, 0), 0)


def _count_survivors(depths: Array, l1: float) -> int:
    """How many of the largest entries are above the threshold.

    Try each entry as the threshold, and find the sum and the squared length of what is left above
    it. Sum over length grows as the threshold falls, and must not be more than l1.
    """
    counts = np.arange(1, len(depths) + 1)
    depth_sums = depths.cumsum()
    sums = counts * depths - depth_sums  # Σ (dₖ − dᵢ), over the entries i above entry k
    squared_lengths = (sums - depth_sums) * depths + (depths**2).cumsum()  # Σ (dₖ − dᵢ)²
    return int(np.count_nonzero(sums**2 <= l1**2 * squared_lengths))
