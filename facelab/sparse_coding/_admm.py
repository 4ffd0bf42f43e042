"""The tuned solver for the lasso on still patches: ADMM (Boyd et al. 2011, section 6.4).

It keeps two copies of the code. One lowers the squared error, the other lowers the penalty, and a
pull of strength ρ draws them together. With one basis in each row of Φ, an iteration is

    x = (patch Φᵀ + ρ (a − u)) (ΦΦᵀ + ρI)⁻¹    the copy that fits the patch
    v = u + a + RELAXATION · (x − a)
    a = soft_threshold(v, λ / ρ)                the copy that is sparse
    u = v − a                                   what the threshold removed

Every patch shares the one inverse, so an iteration needs only one matrix product. Unlike FISTA, it
may raise the cost on its way to the minimum.
"""

import numpy as np
from scipy.linalg import inv

from facelab._checks import Array
from facelab._threads import dot
from facelab.sparse_coding.priors import l1_penalty

RELAXATION = 1.8  # Going beyond x saves iterations. It must be less than 2.
LEAST_PULL, MOST_PULL = 1e-3, 10  # ρ, for bases of unit length


class Admm:
    """It chooses ρ for `clips` and makes the inverse. Then it can solve any group of them."""

    def __init__(self, clips: Array, bases: Array, sparsity: float) -> None:
        self.phi = bases.reshape(len(bases), -1)
        self.sparsity = sparsity
        self.rho = _pull(clips.reshape(-1, self.phi.shape[1]), self.phi, sparsity)
        identity = np.eye(len(bases), dtype=bases.dtype)
        inverse = inv(dot(self.phi, self.phi.T) + self.rho * identity, check_finite=False)
        # Gathering the terms gives v ← (1 − RELAXATION / 2) v + (a − u) feedback + drive.
        self.feedback = RELAXATION * (self.rho * inverse - identity / 2)
        self.patch_to_drive = RELAXATION * dot(self.phi.T, inverse)

    def solve(
        self, clips: Array, start: Array, max_iter: int, with_costs: bool
    ) -> tuple[Array, Array, Array]:
        """The code, the residual, and the total fit and penalty, (max_iter + 1, 2).

        The costs take longer than the iterations. Unless they are wanted, they are left at zero.
        """
        patches = clips.reshape(-1, self.phi.shape[1])
        threshold = self.sparsity / self.rho
        drive = dot(patches, self.patch_to_drive)
        a = start.reshape(len(patches), -1)
        e = self._residual(patches, a) if a.any() else patches
        # At the minimum u has this value, so a code that is already the best stays as it is.
        u = np.clip(dot(e, self.phi.T) / self.rho, -threshold, threshold)
        v = a + u
        costs = np.zeros((max_iter + 1, 2))
        if with_costs:
            costs[0] = self._cost(patches, a)
        for iteration in range(1, max_iter + 1):
            v *= 1 - RELAXATION / 2
            v += dot(a - u, self.feedback)
            v += drive
            v.clip(-threshold, threshold, out=u)
            a = v - u
            if with_costs:
                costs[iteration] = self._cost(patches, a)
        return a.reshape(start.shape), self._residual(patches, a).reshape(clips.shape), costs

    def _residual(self, patches: Array, a: Array) -> Array:
        return patches - dot(a, self.phi)

    def _cost(self, patches: Array, a: Array) -> tuple[float, float]:
        e = self._residual(patches, a)
        return np.vecdot(e, e).sum(dtype=float) / 2, l1_penalty(a, self.sparsity).sum(dtype=float)


def _pull(patches: Array, phi: Array, sparsity: float) -> float:
    """ρ. Every value leads to the same minimum, and this rule gets there in few iterations.

    The pull should be strong if the penalty is strong for the patches' contrast, and if there are
    many bases for each pixel. The two powers were fitted to trials on photographs.
    """
    n_bases, n_pixels = phi.shape
    basis_length = float(np.linalg.norm(phi)) / n_bases**0.5 or 1.0
    patch_lengths = np.sqrt(np.vecdot(patches, patches))
    # A patch that is too faint to switch on any basis is solved at once, whatever ρ is.
    strong_lengths = patch_lengths[patch_lengths * basis_length > sparsity]
    if len(strong_lengths) == 0:
        return MOST_PULL * basis_length**2
    contrast = float(strong_lengths.mean()) / n_pixels**0.5
    strength = sparsity / (contrast * basis_length)
    pull = 0.7 * strength**0.75 * (n_bases / n_pixels) ** 0.5
    return min(max(pull, LEAST_PULL), MOST_PULL) * basis_length**2
