"""Sparse priors, P(a) ∝ exp(−S(a)): each one's penalty S, and a step that lowers it.

Explained in "Sparse coding of still patches". The functions act on each coefficient separately.
"""

from dataclasses import dataclass

import numpy as np

from facelab._checks import Array, check_amount, check_choice

# These suit data of unit variance and bases of unit length.
DEFAULT_SPARSITY = {"cauchy": 0.7, "l1": 2.5}
# A single frame gives a basis less to match, so the same penalty would silence too many.
DEFAULT_STILL_SPARSITY = {"cauchy": 0.3, "l1": 1.5}
DEFAULT_SIGMA = 0.1


def l1_penalty(a: Array, sparsity: float) -> Array:
    """The lasso's S(a) = λ|a|, with λ = `sparsity`."""
    return sparsity * np.abs(a)


def cauchy_penalty(a: Array, sparsity: float, sigma: float = DEFAULT_SIGMA) -> Array:
    """The non-convex S(a) = β log(1 + (a/σ)²), with β = `sparsity`."""
    return sparsity * np.log(1 + (a / sigma) ** 2)


def cauchy_slope(a: Array, sparsity: float, sigma: float = DEFAULT_SIGMA) -> Array:
    """S′(a) = 2βa / (σ² + a²): strongest at |a| = σ, and fading for large a."""
    return 2 * sparsity * a / (sigma**2 + a**2)


def soft_threshold(v: Array, threshold: float | Array) -> Array:
    """Move v towards zero by `threshold`, and stop there: argmin_a ½(a − v)² + threshold·|a|.

    >>> soft_threshold(np.array([-3.0, 0.5, 2.0]), 1.0)
    array([-2.,  0.,  1.])
    """
    return v - np.minimum(np.maximum(v, -threshold), threshold)


def cauchy_shrink(
    v: Array, near: Array, weight: float | Array, sigma: float = DEFAULT_SIGMA
) -> Array:
    """The Cauchy prior's counterpart of the soft threshold.

    A parabola touches weight·log(1 + (a/σ)²) at a = `near` and lies above it everywhere else.
    This is the a that minimises ½(a − v)² plus that parabola.
    """
    return v / (1 + 2 * weight / (sigma**2 + near**2))


@dataclass(frozen=True)
class Prior:
    """A prior with its constants filled in. `make_prior` builds one from a user's options."""

    name: str
    sparsity: float
    sigma: float

    def penalty(self, a: Array) -> Array:
        """S(a)."""
        if self.name == "l1":
            return l1_penalty(a, self.sparsity)
        return cauchy_penalty(a, self.sparsity, self.sigma)

    def shrink(self, v: Array, near: Array, step: float | Array) -> Array:
        """The prior's half of a step that began at `near` and has reached v."""
        if self.name == "l1":
            return soft_threshold(v, step * self.sparsity)
        return cauchy_shrink(v, near, step * self.sparsity, self.sigma)


def make_prior(name: str, sparsity: float | None, sigma: float, frames: int) -> Prior:
    """Check the options. No `sparsity` means the default for bases of this many frames."""
    check_choice(name, "prior", DEFAULT_SPARSITY)
    if sparsity is None:
        defaults = DEFAULT_STILL_SPARSITY if frames == 1 else DEFAULT_SPARSITY
        sparsity = defaults[name]
    check_amount(sparsity, "sparsity")
    check_amount(sigma, "sigma", zero_allowed=False)
    return Prior(name, float(sparsity), float(sigma))
