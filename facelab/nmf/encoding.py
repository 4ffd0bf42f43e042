"""The weights of new images, on bases that have been learned already."""

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, check_amount, check_count
from facelab._iterations import Iterations
from facelab._scaling import unit_peaks
from facelab.nmf._kernels import Divergence, positive
from facelab.nmf._problem import as_data, as_non_negative


def encode(V: ArrayLike, B: ArrayLike, max_iter: int = 100, *, beta: float = 0.0) -> Array:
    """Fit weights, (rank, images), to new images and fixed bases, by lowering D + β ΣW.

    Each column gets `max_iter` updates from equal weights, whatever the other columns hold.

    >>> encode([[2.0], [6.0]], B=[[1.0, 0.0], [0.0, 2.0]]).round(6).tolist()
    [[2.0], [3.0]]
    """
    V, B = as_data_and_bases(V, B)
    check_count(max_iter, "max_iter")
    check_amount(beta, "beta")
    W = np.zeros((B.shape[1], V.shape[1]), V.dtype)
    # A pixel that no basis covers says nothing about the weights, and a blank basis needs none.
    covered, used = B.any(axis=1), B.any(axis=0)
    V, B = V[covered], B[np.ix_(covered, used)]
    if not V.any():
        return W

    # Give each image and each basis a peak of 1, so that faint ones are not lost below the floor.
    image_peaks, basis_peaks = V.max(axis=0), B.max(axis=0)[:, None]
    V, B = positive(unit_peaks(V.T).T, V.dtype), positive(unit_peaks(B.T).T, V.dtype)
    divergence = Divergence(V, beta=beta / basis_peaks)
    weights = np.ones_like(W[used])
    with Iterations("NMF weights", max_iter) as run:
        for _ in run:
            weights = divergence.multiply(weights, divergence.weights_multiplier(B, weights))
    W[used] = weights * image_peaks / basis_peaks
    return W


def least_squares_weights(V: Array, B: Array) -> Array:
    """The non-negative weights, (rank, images), that minimise ‖V − BW‖² exactly."""
    from scipy.optimize import nnls

    # With B = QR, ‖v − Bw‖² is ‖Qᵀv − Rw‖² plus a constant, which is a far smaller problem.
    Q, R = np.linalg.qr(B.astype(np.float64))
    targets = Q.T @ V
    most_steps = 30 * B.shape[1]
    columns = [nnls(R, target, maxiter=most_steps)[0] for target in targets.T]
    return np.column_stack(columns).astype(V.dtype)


def as_data_and_bases(V: ArrayLike, B: ArrayLike) -> tuple[Array, Array]:
    V = as_data(V)
    B = as_non_negative(B, "B", ("pixels", "rank"))
    if len(B) != len(V):
        raise ValueError(f"B has {len(B)} pixels (rows), but V has {len(V)}.")
    return V, B
