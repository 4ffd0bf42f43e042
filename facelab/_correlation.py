"""How alike an array's neighbouring slices are."""

import numpy as np

from facelab._checks import Array
from facelab._scaling import largest_magnitude

ENOUGH_ENTRIES = 300_000


def neighbour_correlation(values: Array, axis: int) -> float:
    """The cosine between an array and itself one step further along an axis."""
    slices = np.moveaxis(values, axis, 0)
    sample = slices[:, :: 1 + slices.size // ENOUGH_ENTRIES].astype(np.float64)
    sample /= largest_magnitude(sample) or 1
    earlier, later = sample[:-1], sample[1:]
    lengths = np.sqrt(np.sum(earlier**2) * np.sum(later**2))
    return float(np.sum(earlier * later) / lengths) if lengths > 0 else 0.0
