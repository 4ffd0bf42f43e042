"""The tuned solver for the lasso on still patches: ADMM (Boyd et al. 2011, section 6.4).

It keeps two copies of the code. One lowers the squared error, the other lowers the penalty, and a
pull of strength ρ draws them together. With one basis in each row of Φ, an iteration is

    x = (patch Φᵀ + ρ (a − u)) (ΦΦᵀ + ρI)⁻¹    the copy that fits the patch
    v = u + a + RELAXATION · (x − a)
    a = soft_threshold(v, λ / ρ)                the copy that is sparse
    u = v − a                                   what the threshold removed

Patches share the inverse, so an iteration needs only one matrix product. Unlike FISTA, it
may raise the cost on its way to the minimum.
"""

import numpy as np
from scipy.linalg import inv

from facelab._checks import Array
from facelab._threads import dot
from facelab.sparse_coding.hebbian import basis_norms
from facelab.sparse_coding.priors import l1_penalty

RELAXATION = 1.8  # Going beyond x saves iterations. It must be less than 2.
LEAST_PULL, MOST_PULL = 1e-3, 10  # ρ, for bases of unit length
CONTRAST_STEP = 50  # So the usual ρ serves from a seventh of the usual contrast to 7 times it.


class Admm:
    """It makes the inverse for one value of ρ. Then it can solve any number of clips."""

    def __init__(self, bases: Array, sparsity: float, rho: float) -> None:
        self.phi = bases.reshape(len(bases), -1)
        self.sparsity = sparsity
        self.rho = rho
        identity = np.eye(len(bases), dtype=bases.dtype)
        inverse = inv(dot(self.phi, self.phi.T) + self.rho * identity, check_finite=False)
        # Since v = a + u, gathering the terms gives
        # v ← (1 − RELAXATION / 2) v + (a − u) feedback + drive.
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
            v.clip(-threshold, threshold, out=u)  # This is what a soft threshold removes.
            a = v - u
            if with_costs:
                costs[iteration] = self._cost(patches, a)
        return a.reshape(start.shape), self._residual(patches, a).reshape(clips.shape), costs

    def _residual(self, patches: Array, a: Array) -> Array:
        return patches - dot(a, self.phi)

    def _cost(self, patches: Array, a: Array) -> tuple[float, float]:
        e = self._residual(patches, a)
        return np.vecdot(e, e).sum(dtype=float) / 2, l1_penalty(a, self.sparsity).sum(dtype=float)


def choose_pulls(clips: Array, bases: Array, sparsity: float) -> Array:
    """ρ for each clip. Every value leads to the same minimum, but a good one gets there sooner.

    The pull should be strong if the penalty is strong for the clip's contrast, and if there are
    many bases for each pixel. The constants of this rule were fitted to trials on photographs.
    """
    n_bases, n_pixels = len(bases), bases[0].size
    basis_length = float(basis_norms(bases).mean())
    patches = clips.reshape(len(clips), -1, n_pixels)
    clip_lengths = np.sqrt(np.vecdot(patches, patches, dtype=float).max(axis=1))
    # A clip that is too faint to switch on any basis is solved at once, whatever ρ is.
    is_strong = clip_lengths * basis_length > sparsity
    if not is_strong.any():
        return np.full(len(clips), MOST_PULL * basis_length**2)
    usual_length = np.median(clip_lengths[is_strong])

    # Each ρ needs an inverse. So a clip shares the usual one, unless its contrast is far from that.
    steps = np.zeros(len(clips))
    ratios = clip_lengths[is_strong] / usual_length
    steps[is_strong] = np.round(np.log(ratios) / np.log(CONTRAST_STEP))
    contrasts = usual_length * CONTRAST_STEP**steps / n_pixels**0.5
    strengths = sparsity / (contrasts * basis_length)
    pulls = 0.7 * strengths**0.75 * (n_bases / n_pixels) ** 0.5
    return np.clip(pulls, LEAST_PULL, MOST_PULL) * basis_length**2
