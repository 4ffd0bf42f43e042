"""The learning rule, and the two ways to stop the bases growing.

With the MAP code standing in for a sample of the posterior, longer bases always lower the cost:
they explain the same clip with smaller coefficients. So their lengths must be held in some way.
"""

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats, check_count
from facelab._scaling import unit_rows
from facelab.sparse_coding.model import BASIS_AXES, correlate, hebbian_term


def random_bases(n_bases: int, patch: int = 10, frames: int = 5, seed: int | None = 0) -> Array:
    """White noise of unit length, (n_bases, frames, patch, patch): where learning starts."""
    check_count(n_bases, "n_bases")
    check_count(patch, "patch")
    check_count(frames, "frames")
    return normalize(np.random.default_rng(seed).standard_normal((n_bases, frames, patch, patch)))


def hebbian_step(bases: Array, a: Array, residual: Array, rate: float) -> Array:
    """One step of learning: φ_i(x, y, τ) ← φ_i(x, y, τ) + rate·⟨Σ_t a_i(t) e(x, y, t + τ)⟩."""
    return bases + rate * hebbian_term(a, residual)


def basis_norms(bases: ArrayLike) -> Array:
    """The length ‖φ_i‖ of each basis, over all its pixels and frames: (n_bases,)."""
    bases = as_floats(bases, "bases", BASIS_AXES)
    return np.linalg.vector_norm(bases.astype(float), axis=(1, 2, 3)).astype(bases.dtype)


def normalize(bases: ArrayLike, gains: float | Array = 1.0) -> Array:
    """Norm control: φ_i ← g_i φ_i / ‖φ_i‖. A basis that is all zero stays so."""
    bases = as_floats(bases, "bases", BASIS_AXES)
    return per_basis(gains).astype(bases.dtype) * unit_rows(bases)


def similarity(bases: Array, others: Array) -> Array:
    """The cosine between each of `bases` and each of `others`, at the best sign and time shift.

    The model cannot tell a basis from its negative or from a delayed copy, so this is the way to
    compare two sets. The result is (len(bases), len(others)), from 0 to 1.
    """
    return np.abs(correlate(normalize(bases), normalize(others))).max(axis=1)


def adapt_gains(gains: Array, variances: Array, target: float, exponent: float = 0.02) -> Array:
    """Gain control: g_i ← g_i (⟨a_i²⟩ / target)^exponent.

    A basis whose coefficients run large is lengthened, so that smaller ones will do. Under a sharp
    prior this runs away: the longer basis is cheaper, takes its neighbours' work, and is lengthened
    again. That is why `learn_bases` holds the norms fixed.
    """
    return gains * (variances / target) ** exponent


def per_basis(values: ArrayLike) -> Array:
    """Shape one number for each basis so that it multiplies the whole of that basis."""
    return np.reshape(values, (-1, 1, 1, 1))
