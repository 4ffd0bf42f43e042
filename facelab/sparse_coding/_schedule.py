"""How hard each step of learning works, how far it goes, and when it repairs the bases."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facelab._checks import Array
from facelab.sparse_coding._fista import Convolution
from facelab.sparse_coding.hebbian import normalize, similarity

ROUGH_STEPS = 0.85  # of the run
ROUGH_EFFORT = 0.4  # of the full batch, or of the full number of iterations
LEAST_EFFORT = 8  # In fewer iterations, a weak spike never gets going under the Cauchy prior.
REPAIR_EVERY = 10
REPAIR_UNTIL = 0.75  # of the run, so that no basis ends half learned
MEMORY = 0.97  # of the running average of each basis's usage
DEAD_USAGE = 0.25  # of the average basis's
TWIN_SIMILARITY = 0.75
EMPTY_FRAME = 0.02  # of the basis's energy


class Schedule:
    """`usage` is a running average of each basis's ⟨a²⟩, and `revived` counts the restarts."""

    def __init__(self, n_steps: int, rate: float, n_bases: int) -> None:
        self.n_steps = n_steps
        self.rate = rate
        self.usage = np.zeros(n_bases)
        self.revived = 0

    def effort(self, step: int, full: int) -> int:
        """How many clips or iterations to spend on this step, out of the `full` number."""
        if step > ROUGH_STEPS * self.n_steps:
            return full
        return max(math.ceil(ROUGH_EFFORT * full), min(full, LEAST_EFFORT))

    def update_usage(self, step: int, a: Array) -> None:
        weight = max(1 - MEMORY, 1 / step)  # The first steps are simply averaged.
        self.usage += weight * (np.mean(a**2, axis=(0, 1)) - self.usage)

    def step_size(self, step: int, change: Array, a: Array) -> float:
        """The annealed rate over the code's energy, or less if that would overshoot."""
        n_clips, code_length = a.shape[:2]
        time = code_length - change.shape[1] + 1
        # The fit is a parabola along this direction, so its lowest point is known exactly.
        effect = Convolution(change, n_clips, time).synthesize(a.reshape(n_clips, -1))
        curvature = float(np.vdot(effect, effect)) / n_clips
        if curvature == 0:
            return 0.0
        lowest_point = np.sum(change**2, dtype=float) / curvature

        share_left = (self.n_steps - step + 1) / self.n_steps
        rate = self.rate * min(1, 2 * share_left)
        energy = code_length * max(self.usage.mean(), np.mean(a**2))
        return float(min(rate / energy, lowest_point))

    def repair(self, step: int, bases: Array, residual: Array) -> Array:
        """Now and then, recentre the bases, and restart those that are unused or repeat another."""
        if step % REPAIR_EVERY != 0 or step > REPAIR_UNTIL * self.n_steps:
            return bases
        # An unused basis gets no Hebbian update, and twins get the same one. Neither can recover.
        likeness_to_earlier = np.tril(similarity(bases, bases), -1).max(axis=1)
        is_twin = likeness_to_earlier > TWIN_SIMILARITY
        is_unused = self.usage <= DEAD_USAGE * self.usage.mean()
        starts = worst_stretches(residual, frames=bases.shape[1])
        restarted = np.flatnonzero(is_twin | is_unused)[: len(starts)]

        bases = recentre(bases)
        if len(restarted) > 0:
            bases[restarted] = normalize(starts[: len(restarted)])
            self.usage[restarted] = self.usage.mean()
            self.revived += len(restarted)
        return bases


def worst_stretches(residual: Array, frames: int) -> Array:
    """The worst-explained stretch of each clip, worst first: where an idle basis starts again."""
    windows = sliding_window_view(residual, frames, axis=1)
    stretches = np.moveaxis(windows, -1, 2)  # (clips, starts, frames, height, width)
    energy = np.sum(stretches**2, axis=(2, 3, 4))
    n_imperfect = np.count_nonzero(energy.any(axis=1))
    clips = np.argsort(-energy.max(axis=1))[:n_imperfect]
    return stretches[clips, energy[clips].argmax(axis=1)]


def recentre(bases: Array) -> Array:
    """Slide a basis by one frame if it is pressed against one end of its window in time.

    A shift in time costs the model nothing, so nothing else stops a basis from settling with one
    end empty and the other cut off.
    """
    energy = np.sum(normalize(bases) ** 2, axis=(2, 3))
    first, last = energy[:, 0], energy[:, -1]
    late = (first < EMPTY_FRAME) & (last > 5 * EMPTY_FRAME)
    early = (last < EMPTY_FRAME) & (first > 5 * EMPTY_FRAME)
    moved = bases.copy()
    moved[late] = np.roll(bases[late], -1, axis=1)
    moved[early] = np.roll(bases[early], 1, axis=1)
    return moved
