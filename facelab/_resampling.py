"""Resampling a sparse autoencoder's dead features.

The usual trap is one feature that stands for two similar sources. A fresh feature elsewhere cannot
compete with it. So a dead feature is reused to split a struggling one in two.
"""

import numpy as np

from facelab._checks import Array
from facelab._scaling import unit_rows

EVERY = 100  # steps
UNTIL = 0.75  # of the run, so that no feature ends half learned
FAINT = 0.05  # of the median feature's Σa²
SAME = 0.9  # the cosine above which one feature repeats another
WIDEST_SPLIT = 0.7


class Resampler:
    """It changes the encoder E, the bias b and the decoder D in place."""

    def __init__(self, E: Array, b: Array, D: Array, n_steps: int) -> None:
        self.E, self.b, self.D = E, b, D
        self.last_step = UNTIL * n_steps
        self.energy = np.zeros(len(D))  # each feature's Σa², since the last resampling
        self.n_resampled = 0
        # n directions in d dimensions can be about n^(−1/(d − 1)) radians apart, or a little more.
        n_features, dimensions = D.shape
        self.close_angle = n_features ** (-1 / max(dimensions - 1, 1))

    def after_step(self, step: int, A: Array, R: Array) -> None:
        """A is the step's code, and R its residual."""
        if step > self.last_step:
            return
        self.energy += np.einsum("ij,ij->j", A, A)
        if step % EVERY == 0:
            self._split_struggling_features(A, R)
            self.energy[:] = 0

    def _is_idle(self) -> Array:
        """Whether each feature is faint, or repeats one that is used more."""
        cosines = self.D @ self.D.T
        are_alike = cosines > max(SAME, np.cos(self.close_angle))
        is_used_less = self.energy[:, None] < self.energy
        is_repeat = (are_alike & is_used_less).any(axis=1)
        return is_repeat | (self.energy <= FAINT * np.median(self.energy))

    def _split_struggling_features(self, A: Array, R: Array) -> None:
        is_idle = self._is_idle()
        # A working feature is blamed for the squared error of each sample that uses it.
        blame = np.where((A > 0) & ~is_idle, np.vecdot(R, R)[:, None], 0)
        count = int(min(is_idle.sum(), blame.any(axis=0).sum()))
        if count == 0:
            return
        idle = np.flatnonzero(is_idle)[:count]
        struggling = np.argsort(-blame.sum(axis=0))[:count]
        worst_residuals = R[blame[:, struggling].argmax(axis=0)]
        apart = min(WIDEST_SPLIT, self.close_angle) * unit_rows(worst_residuals)

        E, b, D = self.E, self.b, self.D
        D[idle] = unit_rows(D[struggling] + apart)
        D[struggling] = unit_rows(D[struggling] - apart)
        E[:, idle] = E[:, struggling] + apart.T
        E[:, struggling] -= apart.T
        b[idle] = b[struggling]
        self.n_resampled += count
