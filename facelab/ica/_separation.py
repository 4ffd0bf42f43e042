"""Two tests of whether Infomax's outputs are the sources. Neither needs to know the sources."""

import numpy as np

from facelab._checks import Array
from facelab._scaling import unit_rows
from facelab.ica.equations import stability

DELAYS = (1, 2, 4, 8, 16, 32, 64, 128)  # samples
# Separate recordings of a few seconds correlate by less than this. Mixtures of them nearly always
# correlate by more.
MOST_CORRELATION = 0.18


def are_peaked(U: Array) -> bool:
    """Whether every pair of outputs has κs that add up to clearly more than zero."""
    n_outputs, n_samples = U.shape
    if n_outputs < 2:
        return True
    two_flattest = np.sort(stability(U))[:2]
    by_chance = 1 / np.sqrt(n_samples)
    return bool(two_flattest.sum() > 2 * by_chance)


def are_uncorrelated_at_delays(U: Array) -> bool:
    """Independent sources are uncorrelated even when one is delayed.

    Two mixtures of the same sounds are not, although sphering has made them so with no delay.
    """
    n_samples = U.shape[1]
    limit = max(MOST_CORRELATION, 5 / np.sqrt(n_samples))  # Few samples correlate by chance.
    U = unit_rows(U)
    for delay in DELAYS:
        correlations = U[:, delay:] @ U[:, :-delay].T
        either_way = (correlations + correlations.T) / 2
        np.fill_diagonal(either_way, 0)
        if np.abs(either_way).max() > limit:
            return False
    return True
