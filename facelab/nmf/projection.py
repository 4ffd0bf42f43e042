"""Hoyer's measure of sparseness, and the nearest vector that has a given sparseness."""

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats, check_axis, check_share
from facelab._scaling import unit_rows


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
    return np.moveaxis(project_rows(unit_rows(rows), target), 1, axis)


def check_target(target: float, name: str, length: int) -> None:
    check_share(target, name)
    if length < 2:
        raise ValueError(f"{name} needs vectors of at least two entries, and these have one.")


def project_rows(X: Array, target: float) -> Array:
    """Hoyer's projection. Each round fixes the entries that came out negative at zero."""
    root_n = X.shape[1] ** 0.5
    l1 = root_n - target * (root_n - 1)  # A unit vector of this sparseness has this sum.
    free = np.ones_like(X)  # 1 for an entry that is free, and 0 for one that is fixed at zero
    while True:
        # Free entries that sum to l1 and have length 1 lie on a circle. Go from its centre to X.
        n_free = free.sum(axis=1, keepdims=True)
        centre = free * (l1 / n_free)
        radius = np.sqrt(np.maximum(1 - l1**2 / n_free, 0))
        Y = centre + radius * _direction(X, free, n_free)
        if Y.min() >= 0:
            return Y
        free[Y <= 0] = 0


def _direction(X: Array, free: Array, n_free: Array) -> Array:
    """For each row, the unit vector along its free entries less their mean."""
    away = free * (X - np.vecdot(X, free)[:, None] / n_free)
    away -= free * (away.sum(axis=1, keepdims=True) / n_free)  # what rounding left of the mean
    # If a row's free entries are all equal, every direction is as near. Favour the earlier entries.
    tied = ~away.any(axis=1)
    if tied.any():
        place_among_free = free[tied].cumsum(axis=1)
        away[tied] = free[tied] * ((n_free[tied] + 1) / 2 - place_among_free)
    length = np.sqrt(np.vecdot(away, away))[:, None]
    return away / np.where(length > 0, length, 1)
