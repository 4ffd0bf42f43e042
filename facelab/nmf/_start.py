"""The start of `method="fast"`: a rough least-squares fit, which takes far bolder steps."""

from functools import partial

import numpy as np

from facelab._checks import Array
from facelab._threads import dot, parallel_sums, pieces
from facelab.nmf._hals import PASSES_OVER_W, improve_rows
from facelab.nmf._kernels import Divergence

SWEEPS = 32
MOMENTUM = 0.45
# The penalty grows to its full size over this many sweeps. Applied to random bases, it would remove
# some that were going to be useful.
PENALTY_SWEEPS = 16
LEAST_SHARE = 0.01  # of a row's mean. HALS leaves zeros, which KL updates could not move.
WORTH_SHARING = 100_000  # entries of V


def least_squares_start(divergence: Divergence, B: Array, W: Array) -> tuple[Array, Array]:
    """A least-squares fit, or else the given B and W if their objective is lower.

    Near a good fit, D ≈ Σ (V − BW)² / 2V. Replace the V in the denominator by its row's sum times
    its column's sum, over ΣV. That leaves plain least squares, on a V whose rows and columns are
    rescaled.
    """
    V, floor = divergence.V, divergence.floor
    given = B, W
    row_sums, column_sums = V.sum(axis=1), V.sum(axis=0)
    # BW must have V's sums first, or the rescaling would blow up its dark rows and columns.
    B = divergence.multiply(B, (row_sums / (B @ W.sum(axis=1)))[:, None])
    W = divergence.multiply(W, column_sums / (B.sum(axis=0) @ W))

    # A row's scale times a column's is the square root of that denominator.
    row_scales = np.sqrt(row_sums / divergence.V_sum**0.5)
    column_scales = np.sqrt(column_sums / divergence.V_sum**0.5)
    Bt, H = _least_squares(divergence, B, W, row_scales, column_scales)
    B = np.maximum((_without_zeros(Bt) * row_scales).T, floor, order="C")
    W = np.maximum(_without_zeros(H) * column_scales, floor, order="C")

    found = _balanced(divergence, B, W)
    return found if divergence.objective(*found) < divergence.objective(*given) else given


def _without_zeros(rows: Array) -> Array:
    return np.maximum(rows, LEAST_SHARE * rows.mean(axis=1, keepdims=True))


def _balanced(divergence: Divergence, B: Array, W: Array) -> tuple[Array, Array]:
    """Scale each basis up and its weights down, or the reverse, which leaves BW as it is.

    With both penalties, αΣB = βΣW makes their total least. The updates would get there too, but
    very slowly. Otherwise every basis gets the same sum, so that their weights can be compared.
    """
    B_sums = B.sum(axis=0, dtype=np.float64)
    W_sums = W.sum(axis=1, dtype=np.float64)
    if divergence.alpha > 0 and divergence.beta > 0:
        scales = np.sqrt(divergence.beta * W_sums / (divergence.alpha * B_sums))
    else:
        mean_image_sum = divergence.V_sum / W.shape[1]
        scales = mean_image_sum / B_sums
    scales = scales.astype(B.dtype)
    return divergence.multiply(B, scales), divergence.multiply(W, 1 / scales[:, None])


def _least_squares(
    divergence: Divergence, B: Array, W: Array, row_scales: Array, column_scales: Array
) -> tuple[Array, Array]:
    """Roughly minimise ½‖X − BH‖² plus the penalties, and return Bᵀ and H.

    X is the rescaled V, and the factors are rescaled with it. After each factor is solved for, it
    is carried a little further in the direction that it moved.
    """
    X = divergence.V / row_scales[:, None]
    X /= column_scales
    Bt = np.divide(B.T, row_scales, order="C")
    H = W / column_scales
    solved_Bt, solved_H = Bt.copy(), H

    def carried_further(new: Array, old: Array) -> Array:
        return np.maximum(new + MOMENTUM * (new - old), divergence.floor)

    def improve_bases(pixels: slice, prices: Array) -> tuple[Array, Array]:
        """Update these pixels of every basis, and return their parts of BᵀB and BᵀX."""
        cross = dot(H, X[pixels].T)
        if prices.any():
            cross -= np.outer(prices, row_scales[pixels])
        new = improve_rows(Bt[:, pixels], dot(H, H.T), cross)
        ahead = carried_further(new, solved_Bt[:, pixels])
        Bt[:, pixels] = ahead
        solved_Bt[:, pixels] = new
        return dot(ahead, ahead.T), dot(ahead, X[pixels])

    parts = pieces(len(X), 2 if X.size > WORTH_SHARING else 1)
    for sweep in range(1, SWEEPS + 1):
        # At its best scale, a basis of sum b whose weights sum to c pays 2√(αβ·bc). The slopes of
        # that are the prices: √(αβ·c/b) for each entry of the basis, and √(αβ·b/c) for each weight.
        root_alpha_beta = (divergence.alpha * divergence.beta) ** 0.5
        strength = min(sweep / PENALTY_SWEEPS, 1) * root_alpha_beta
        root_c_over_b = np.sqrt((H @ column_scales) / (Bt @ row_scales))
        basis_prices, weight_prices = strength * root_c_over_b, strength / root_c_over_b

        BtB, BtX = parallel_sums(partial(improve_bases, prices=basis_prices), parts)
        BtX -= np.outer(weight_prices, column_scales)
        new_H = improve_rows(H, BtB, BtX, PASSES_OVER_W)
        H = carried_further(new_H, solved_H)
        solved_H = new_H
    return Bt, solved_H  # These belong together: solved_H was solved for with this Bt.
