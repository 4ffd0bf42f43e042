"""Rescaling that is safe in any units: nothing overflows, and zeros stay zeros."""

import numpy as np

from facelab._checks import Array


def unit_peaks(rows: Array) -> Array:
    """Each row, or each image of a stack, divided by its largest magnitude."""
    within_row = tuple(range(1, rows.ndim))
    peaks = np.abs(rows).max(axis=within_row, keepdims=True)
    return rows / np.where(peaks > 0, peaks, 1)


def unit_rows(rows: Array) -> Array:
    """Each row, or each image of a stack, divided by its length."""
    # Squaring very large or very small numbers would overflow or vanish, so scale them first.
    flat = unit_peaks(rows).reshape(len(rows), -1)
    lengths = np.linalg.norm(flat, axis=1, keepdims=True)
    return (flat / np.where(lengths > 0, lengths, 1)).reshape(rows.shape)


def largest_magnitude(values: Array) -> float:
    """The largest |x|, found without a copy of the array."""
    return float(max(values.max(), -values.min()))


def root_mean_square(values: Array) -> float:
    peak = largest_magnitude(values)
    if peak == 0:
        return 0.0
    return peak * float(np.sqrt(np.mean((values / peak) ** 2, dtype=np.float64)))
