"""The start of `method="fast"`: hierarchical alternating least squares (HALS)."""

import numpy as np

from facelab._checks import Array
from facelab._threads import parallel_sums, pieces
from facelab.nmf._kernels import Divergence

SWEEPS = 32
MOMENTUM = 0.45
PASSES_OVER_W = 4  # W is small, so solving for it more exactly costs almost nothing.
LEAST_SHARE = 0.01  # of a row's mean. HALS leaves zeros, which KL updates could not move.
WORTH_SHARING = 100_000  # entries of V


def least_squares_start(divergence: Divergence, B: Array, W: Array) -> tuple[Array, Array]:
    """A least-squares fit, or else the given B and W if their objective is lower.

    Near a good fit, D ≈ Σ (V − BW)² / 2V. Replace the V in the denominator by its row's mean times
    its column's mean. That leaves plain least squares, on a V whose rows and columns are rescaled.
    """
    V, floor = divergence.V, divergence.floor
    given = B, W
    row_sums, column_sums = V.sum(axis=1), V.sum(axis=0)
    # BW must have V's sums first, or the rescaling would blow up its dark rows and columns.
    B = divergence.multiply(B, (row_sums / (B @ W.sum(axis=1)))[:, None])
    W = divergence.multiply(W, column_sums / (B.sum(axis=0) @ W))

    row_scales = np.sqrt(row_sums / V.shape[1])
    column_scales = np.sqrt(column_sums / V.shape[0])
    X = V / row_scales[:, None]
    X /= column_scales
    Bt, H = _least_squares(X, np.divide(B.T, row_scales, order="C"), W / column_scales, floor)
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


def _least_squares(X: Array, Bt: Array, H: Array, floor: float) -> tuple[Array, Array]:
    """Roughly minimise ‖X − BH‖². Bt is Bᵀ, and is overwritten.

    After each factor is solved for, it is carried a little further in the direction that it moved.
    """
    solved_Bt, solved_H = Bt.copy(), H

    def carried_further(new: Array, old: Array) -> Array:
        return np.maximum(new + MOMENTUM * (new - old), floor)

    def improve_bases(pixels: slice) -> tuple[Array, Array]:
        """Update these pixels of every basis, and return their parts of BᵀB and BᵀX."""
        new = _improve_rows(Bt[:, pixels], H @ H.T, H @ X[pixels].T, floor)
        ahead = carried_further(new, solved_Bt[:, pixels])
        Bt[:, pixels] = ahead
        solved_Bt[:, pixels] = new
        return ahead @ ahead.T, ahead @ X[pixels]

    parts = pieces(len(X), 2 if X.size > WORTH_SHARING else 1)
    for _ in range(SWEEPS):
        BtB, BtX = parallel_sums(improve_bases, parts)
        new_H = _improve_rows(H, BtB, BtX, floor, PASSES_OVER_W)
        H = carried_further(new_H, solved_H)
        solved_H = new_H
    return Bt, solved_H


def _improve_rows(F: Array, gram: Array, cross: Array, floor: float, passes: int = 1) -> Array:
    """Set each row of F in turn to its best non-negative value, given all the others.

    The error is ½⟨F, gram F⟩ − ⟨F, cross⟩, plus a constant.
    """
    F = F.copy()
    curvature = np.diag(gram)[:, None]
    target = cross / curvature
    influence = gram / curvature
    np.fill_diagonal(influence, 0)
    # Skip row k if the other factor's component k is almost zero. Dividing would make it huge.
    movable = np.flatnonzero(curvature > floor)
    for _ in range(passes):
        for k in movable:
            np.maximum(target[k] - influence[k] @ F, floor, out=F[k])
    return F
