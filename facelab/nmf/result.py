"""The result of a factorisation."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats
from facelab._history import History
from facelab._scaling import unit_rows
from facelab.nmf._problem import SMALLEST_LIVE_SHARE, shares
from facelab.nmf.encoding import as_data_and_bases, encode, least_squares_weights

Callback = Callable[[int, Array, Array], object]


@dataclass(frozen=True, eq=False, repr=False)
class Factorisation:
    """V ≈ BW.

    Attributes:
        B: The bases, (pixels, rank).
        W: The weights, (rank, images).
        history: The objective at the start and after each iteration.
        converged: Whether the second half of the run lowered the objective by under 2%, and
            was slowing down. It takes 8 iterations to tell. With `tol`, whether that was met.
        loss: "kl" for the KL divergence, or "squared" for the squared error of `nmf_hoyer`.
        beta: The penalty on W.
    """

    B: Array
    W: Array
    history: History
    converged: bool
    loss: str = "kl"
    beta: float = 0.0

    @property
    def n_iter(self) -> int:
        """The number of iterations made."""
        return len(self.history) - 1

    @property
    def shares(self) -> Array:
        """The fraction of the reconstruction's total brightness that each basis supplies."""
        return shares(self.B, self.W)

    @property
    def alive(self) -> Array:
        """For each basis, whether it supplies at least a millionth of the reconstruction."""
        return self.shares >= SMALLEST_LIVE_SHARE

    def transform(self, V: ArrayLike, max_iter: int = 300) -> Array:
        """The weights, (rank, images), of new images, (pixels, images), in the fitted V's units.

        They are fitted under this fit's own loss and penalty: by `max_iter` updates for the KL
        divergence, or exactly for the squared error. A dead basis gets no weight. `unit_sum` and
        `sparseness_W` are not applied to new images.
        """
        V, live_bases = as_data_and_bases(V, np.where(self.alive, self.B, 0))
        if self.loss == "squared":
            return least_squares_weights(V, live_bases)
        return encode(V, live_bases, max_iter, beta=self.beta)

    def __repr__(self) -> str:
        ending = "converged" if self.converged else "not converged"
        return (
            f"Factorisation(objective {self.history[-1]:,.6g} after {self.n_iter} iterations, "
            f"{ending}, {self.alive.sum()} of {len(self.W)} bases alive)"
        )


def match_bases(B: Array, other: Array) -> tuple[Array, Array]:
    """Pair the columns of two sets of bases so that their total cosine is largest.

    Returns:
        `order` and `cosines`: `other[:, order[k]]` goes with `B[:, k]`, at cosine `cosines[k]`.
    """
    from scipy.optimize import linear_sum_assignment

    B = as_floats(B, "B", ("pixels", "rank"))
    other = as_floats(other, "other", ("pixels", "rank"))
    if B.shape != other.shape:
        raise ValueError(f"Both sets of bases need one shape, not {B.shape} and {other.shape}.")
    cosines = unit_rows(B.T) @ unit_rows(other.T).T
    rows, order = linear_sum_assignment(cosines, maximize=True)
    return order, cosines[rows, order]
