"""How well signals were unmixed, and how sparse, independent and local (chapters 2 to 4)."""

from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from facelab._checks import Array, as_floats, check_count
from facelab._scaling import unit_rows
from facelab.pca import centre


def amari_distance(unmixing: ArrayLike, mixing: ArrayLike) -> float:
    """How far unmixing @ mixing is from a scaled permutation: 0 if it is one, and at most 1.

    >>> amari_distance([[0, 2], [-3, 0]], np.eye(2)), amari_distance([[1, 1], [1, -1]], np.eye(2))
    (0.0, 1.0)
    """
    W = as_floats(unmixing, "unmixing", ("sources", "signals"))
    A = as_floats(mixing, "mixing", ("signals", "sources"))
    if W.shape != A.shape[::-1]:
        raise ValueError(f"unmixing, {W.shape}, needs the transposed shape of mixing, {A.shape}.")
    P = np.abs(W.astype(float) @ A)
    if not (P.any(axis=0).all() and P.any(axis=1).all()):
        raise ValueError("unmixing @ mixing has a row or column of zeros: a source has been lost.")
    # In a scaled permutation, each row and each column holds nothing but its largest entry.
    row_leaks = np.sum(P.sum(axis=1) / P.max(axis=1) - 1)
    column_leaks = np.sum(P.sum(axis=0) / P.max(axis=0) - 1)
    n = len(P)
    return float((row_leaks + column_leaks) / (2 * n * max(n - 1, 1)))


def kurtosis(U: ArrayLike) -> Array:
    """E[u⁴] / E[u²]² − 3 for each centred row: 0 if Gaussian, and positive if sparse.

    U is signals × samples, so pass `codes.T` for the coefficients of a face code.

    >>> kurtosis([[-1, 1, -1, 1]])
    array([-2.])
    """
    U = as_floats(U, "U", ("signals", "samples"))
    ranges = np.ptp(U, axis=1)
    if not ranges.all():
        raise ValueError(f"Signal {ranges.argmin()} is constant, so it has no kurtosis.")
    # A row of unit length has E[u²] = 1 / samples.
    return U.shape[1] * np.sum(unit_rows(centre(U)) ** 4, axis=1) - 3


def mutual_information(U: ArrayLike, bins: int | None = None) -> Array:
    """Estimate H(uᵢ) + H(uⱼ) − H(uᵢ, uⱼ), in bits, for each pair of rows.

    Each row is cut into equally full bins, so its units and its own distribution do not matter.
    Counting makes even independent signals seem to share some information. That bias is taken off
    (Miller and Madow's correction), so they score about 0, and sometimes a little below. Binning
    also hides fine dependence: compare only estimates made with the same bins and samples.

    Args:
        U: (signals, samples).
        bins: Bins for each signal. The default leaves about 8 samples in each cell of a pair's
            table, and is at most 16.

    Returns:
        (signals, signals), symmetric, with zeros on the diagonal.
    """
    U = as_floats(U, "U", ("signals", "samples"))
    n_signals, n_samples = U.shape
    if bins is None:
        bins = int(np.clip(np.sqrt(n_samples / 8), 2, 16))
    check_count(bins, "bins", minimum=2)
    if bins**2 > n_samples:
        raise ValueError(
            f"{bins} bins need at least {bins**2} samples (columns), but U has {n_samples}."
        )
    binned = _equally_full_bins(U, bins)
    entropies = [_entropy(row) for row in binned]
    degrees_of_freedom = [len(np.unique(row)) - 1 for row in binned]

    information = np.zeros((n_signals, n_signals))
    for i, j in combinations(range(n_signals), 2):
        joint_entropy = _entropy(binned[i] * bins + binned[j])
        bias = degrees_of_freedom[i] * degrees_of_freedom[j] / (2 * n_samples)
        information[i, j] = entropies[i] + entropies[j] - joint_entropy - bias
    return (information + information.T) / np.log(2)


def _equally_full_bins(U: Array, bins: int) -> Array:
    """The number of each sample's bin."""
    from scipy.stats import rankdata

    # With ties, u and −u could be binned differently. So give every row a positive skew first.
    skew = np.sum(unit_rows(centre(U)) ** 3, axis=1, keepdims=True)
    ranks = rankdata(np.where(skew < 0, -U, U), axis=1)
    return ((ranks - 0.5) * bins // U.shape[1]).astype(np.intp)


def _entropy(cells: Array) -> float:
    """In nats, of the shares of the samples that fall in each cell."""
    return entr(np.bincount(cells) / len(cells)).sum()


def mean_mutual_information(U: ArrayLike, bins: int | None = None) -> float:
    """The mean of `mutual_information` over all pairs of different rows, in bits."""
    information = mutual_information(U, bins)
    if len(information) < 2:
        raise ValueError("Mutual information needs at least 2 signals (rows), but U has 1.")
    return float(information[np.triu_indices(len(information), 1)].mean())


def levelled(bases: Array) -> Array:
    """Each image of a stack less its own mean, which is how Infomax sees it in Architecture I."""
    return bases - bases.mean(axis=(1, 2), keepdims=True)


def cores(bases: Array) -> Array:
    """For each levelled basis, a mask of the fewest pixels that hold half its sum of squares."""
    energy = np.square(levelled(bases), dtype=float).reshape(len(bases), -1)
    order = np.argsort(-energy, axis=1)
    largest_first = np.take_along_axis(energy, order, axis=1)
    held_before = largest_first.cumsum(axis=1) - largest_first
    is_needed = held_before < largest_first.sum(axis=1, keepdims=True) / 2
    masks = np.empty(energy.shape, bool)
    np.put_along_axis(masks, order, is_needed, axis=1)
    return masks.reshape(bases.shape)
