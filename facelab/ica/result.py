"""The result of Infomax."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats
from facelab._history import History
from facelab._threads import matmul


@dataclass(frozen=True, eq=False, repr=False)
class InfomaxResult:
    """sources = unmixing @ (X − mean). The sources' order and signs are arbitrary.

    Attributes:
        unmixing: (signals, signals), the whole matrix W_I = W·W_z.
        sources: (signals, samples).
        mean: (signals, 1), each signal's mean.
        sphering: (signals, signals), W_z.
        weights: (signals, signals), W: the part that was learned, which acts on sphered data.
        history: The log-likelihood of the sphered data, at the start and after each sweep or
            iteration. It is also `history.log_likelihood`. `history.gradient` is the relative
            gradient's largest entry, and `history.change` is ‖ΔW‖². `history.angle` is in degrees
            from the previous ΔW. `history.rate` is the learning rate, or the share of L-BFGS's step
            that was taken. Those that describe a step are 0 at the start.
        converged: Whether the last gradient is below `tol`, so that W is near a maximum.
        separated: Whether the outputs pass for independent sources. The fit must have converged.
            Every two outputs must pass the test of `stability`, which flat and Gaussian ones fail.
            And none may be correlated with a delayed copy of another. Faces are not mixtures of
            independent sources, so for them it is usually False.
    """

    unmixing: Array
    sources: Array
    mean: Array
    sphering: Array
    weights: Array
    history: History
    converged: bool
    separated: bool

    @property
    def mixing(self) -> Array:
        """The inverse of `unmixing`: column k is how source k shows in the signals."""
        return np.linalg.inv(self.unmixing)

    @property
    def n_iter(self) -> int:
        """The number of sweeps or iterations made."""
        return len(self.history) - 1

    def transform(self, X: ArrayLike) -> Array:
        """The sources of new samples of the same signals. Both are (signals, samples)."""
        X = as_floats(X, "X", ("signals", "samples"))
        if len(X) != len(self.mean):
            raise ValueError(f"X has {len(X)} signals (rows), but the fit had {len(self.mean)}.")
        return matmul(self.unmixing, X - self.mean).astype(X.dtype, copy=False)

    def __repr__(self) -> str:
        if not self.converged:
            ending = "not converged"
        elif not self.separated:
            ending = "converged, not separated"
        else:
            ending = "converged"
        return f"InfomaxResult({len(self.sources)} sources after {self.n_iter} steps, {ending})"
