"""The equations of `equations.py`, tuned for speed.

V ⊘ BW is as large as V. So it is made a few rows at a time, and used while those rows are in the
processor's cache. The cores share these blocks of rows.
"""

import math

import numpy as np

from facelab._checks import Array
from facelab._threads import MAX_THREADS, dot, parallel_sums, pieces

BLOCK_ENTRIES = 2**19
FEWEST_ROWS = 64  # in a block


def floor(dtype: np.dtype) -> float:
    """The least value that an entry may take when V's largest is about 1.

    With this floor there is no 0/0 or log 0, and the product of two entries is never one of the
    subnormal numbers that processors are slow on. It is about 1e-15 in float32.
    """
    return float(np.finfo(dtype).tiny) ** 0.4


def positive(array: Array, dtype: np.dtype) -> Array:
    """A copy whose zeros are raised to the floor, relative to its largest entry."""
    return np.maximum(array, floor(dtype) * array.max(), order="C").astype(dtype, copy=False)


class Divergence:
    """D + α ΣB + β ΣW for one V, and the multipliers with which Lee and Seung's updates lower it.

    V, B and W must be positive, and V's largest entry about 1. The objective is reported times
    `unit`, which puts it back in the user's units. For `weights_multiplier` alone, β may be a
    column with an entry for each basis.
    """

    def __init__(
        self, V: Array, alpha: float = 0.0, beta: float | Array = 0.0, unit: float = 1.0
    ) -> None:
        self.V = V
        self.alpha = alpha
        self.beta = beta
        self.unit = unit
        self.floor = floor(V.dtype)
        self.V_sum = float(V.sum(dtype=np.float64))
        self.blocks = _blocks_of_rows(V)

    def multiply(self, factor: Array, multiplier: Array) -> Array:
        """factor ⊙ multiplier, kept above the floor."""
        product = factor * multiplier
        return product.clip(self.floor, np.inf, out=product)  # It is quicker than np.maximum.

    def weights_multiplier(self, B: Array, W: Array) -> Array:
        """[Bᵀ (V ⊘ BW)] ⊘ (Bᵀ1 + β)."""

        def one_block(rows: slice) -> tuple[Array, Array]:
            return dot(B[rows].T, self._ratio(rows, B, W)), _column_sums(B[rows])

        top, B_sums = parallel_sums(one_block, self.blocks)
        return (top / (B_sums[:, None] + self.beta)).astype(W.dtype)

    def objective(self, B: Array, W: Array) -> float:
        def one_block(rows: slice) -> tuple[float, Array]:
            return self._log_term(rows, self._ratio(rows, B, W)), _column_sums(B[rows])

        log_term, B_sums = parallel_sums(one_block, self.blocks)
        return self._add_terms(log_term, B_sums, W)

    def objective_and_bases_multiplier(self, B: Array, W: Array) -> tuple[float, Array]:
        """The objective, and [(V ⊘ BW) Wᵀ] ⊘ (1Wᵀ + α). Both need V ⊘ BW, which is made once."""
        scaled_WT = self._scaled_transpose(W)
        multiplier = np.empty_like(B)

        def one_block(rows: slice) -> tuple[float, Array]:
            ratio = self._ratio(rows, B, W)
            multiplier[rows] = dot(ratio, scaled_WT)
            return self._log_term(rows, ratio), _column_sums(B[rows])

        log_term, B_sums = parallel_sums(one_block, self.blocks)
        return self._add_terms(log_term, B_sums, W), multiplier

    def _ratio(self, rows: slice, B: Array, W: Array) -> Array:
        """These rows of V ⊘ BW."""
        product = dot(B[rows], W)
        return np.divide(self.V[rows], product, out=product)

    def _scaled_transpose(self, W: Array) -> Array:
        """Wᵀ ⊘ (1Wᵀ + α). Dividing this small matrix is quicker than dividing the large product."""
        return (W.T / (_row_sums(W) + self.alpha)).astype(W.dtype)

    def _log_term(self, rows: slice, ratio: Array) -> float:
        """Σ V log(V ⊘ BW) over these rows. It overwrites `ratio`."""
        log_ratio = np.log(ratio, out=ratio)
        return float(np.vecdot(self.V[rows], log_ratio).sum(dtype=np.float64))

    def _add_terms(self, log_term: float, B_sums: Array, W: Array) -> float:
        W_sums = _row_sums(W)
        divergence = log_term - self.V_sum + B_sums @ W_sums  # The last term is Σ BW.
        penalties = self.alpha * B_sums.sum() + self.beta * W_sums.sum()
        # Rounding can take an exact fit just below zero.
        return self.unit * max(float(divergence + penalties), 0.0)


def _blocks_of_rows(V: Array) -> list[slice]:
    if V.size <= BLOCK_ENTRIES:
        return pieces(len(V), 1)
    blocks_for_each_thread = math.ceil(V.size / BLOCK_ENTRIES / MAX_THREADS)
    return pieces(len(V), min(MAX_THREADS * blocks_for_each_thread, len(V) // FEWEST_ROWS))


# Long sums are in float64. In float32, their rounding would set off the stopping rule.


def _column_sums(B: Array) -> Array:
    return B.sum(axis=0, dtype=np.float64)


def _row_sums(W: Array) -> Array:
    return W.sum(axis=1, dtype=np.float64)
