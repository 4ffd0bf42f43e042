"""The log-likelihood and its derivatives in one tuned pass over the data.

The values are those of equations.py. Here the samples are cut into pieces that stay in the
processor's cache, the pieces are shared among the cores, and one exponential serves every quantity.
"""

from typing import NamedTuple

import numpy as np

from facelab._checks import Array
from facelab._threads import parallel_sums

PIECE_BYTES = 300_000
# Factors between 1 and 2 can be multiplied this many at a time without overflowing float32.
FACTORS = 120


class Evaluation(NamedTuple):
    """The log-likelihood, the relative gradient and, if asked for, E[ψ′(uᵢ)·uⱼ²]."""

    value: float
    gradient: Array
    curvature: Array | None

    @property
    def steepness(self) -> float:
        return float(np.abs(self.gradient).max())


class Likelihood:
    """The likelihood of fixed data X, as a function of W. Here ψ(u) = tanh(u/2)."""

    def __init__(self, X: Array) -> None:
        self.n_samples = X.shape[1]
        n_pairs = round(X.nbytes / PIECE_BYTES / 2)  # An even number shares out well.
        n_pieces = max(2 * n_pairs, 1)
        pieces = np.array_split(X, min(n_pieces, self.n_samples), axis=1)
        self.pieces = [np.ascontiguousarray(piece) for piece in pieces]

    def __call__(self, W: Array, with_curvature: bool = False) -> Evaluation:
        sums = parallel_sums(lambda piece: _sums(W @ piece, with_curvature), self.pieces)
        log_p, products, curvature = (total / self.n_samples for total in sums)
        value = np.linalg.slogdet(W.astype(np.float64)).logabsdet + log_p
        gradient = np.eye(len(W), dtype=W.dtype) - products
        return Evaluation(float(value), gradient, curvature if with_curvature else None)


def _sums(U: Array, with_curvature: bool) -> tuple[float, Array, Array | float]:
    """Sum log p(u), ψuᵀ and ψ′(u²)ᵀ over the samples of U, which is overwritten."""
    # ψ = 1 − 2 / (1 + exp u) takes half the time of np.tanh, and is right even if exp overflows.
    with np.errstate(over="ignore"):
        psi = np.exp(U)
    psi += 1
    np.divide(-2, psi, out=psi)
    psi += 1
    products = psi @ U.T
    curvatures = (1 - psi * psi) @ (U * U).T / 2 if with_curvature else 0.0
    # log p(u) = 2·log(1 + |ψ|) − |u| − log 4, and a sum of logs is the log of a product.
    np.abs(psi, out=psi)
    psi += 1
    log_p = -np.abs(U, out=U).sum(axis=0).sum(dtype=np.float64) - U.size * np.log(4)
    for start in range(0, len(U), FACTORS):
        log_p += 2 * np.log(psi[start : start + FACTORS].prod(axis=0)).sum(dtype=np.float64)
    return log_p, products, curvatures
