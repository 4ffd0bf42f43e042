"""Maximise the Infomax likelihood by preconditioned L-BFGS.

The method is that of Ablin, Cardoso and Gramfort (2018). Steps are relative, W ← (I + D)·W. If the
sources were independent, the Hessian would couple each Dᵢⱼ with Dⱼᵢ alone, and so be cheap to
invert. L-BFGS starts from that approximation and corrects it with the last few steps.
"""

from collections import deque
from typing import NamedTuple

import numpy as np

from facelab._checks import Array
from facelab.ica._likelihood import Evaluation, Likelihood

MEMORY = 7
# The Hessian changes slowly and costs half as much again as a gradient, so it is reused.
HESSIAN_EVERY = 5
# Far from a maximum the approximation is nearly flat in some directions, and suggests wild steps.
# With these two limits the first step tried is nearly always taken.
MIN_CURVATURE = 0.1
LONGEST_STEP = 0.5
HALVINGS = 12


class PastStep(NamedTuple):
    """A step, the fall in the gradient across it, and their inner product."""

    step: Array
    fall: Array
    product: float


class Landing(NamedTuple):
    """Where a line search ended, and the share of the full step that took it there."""

    W: Array
    there: Evaluation
    share: float


class LBFGS:
    """Takes one step at a time. `here` is the likelihood and its gradient at the latest `W`."""

    def __init__(self, W: Array, likelihood: Likelihood) -> None:
        self.W = W
        self.likelihood = likelihood
        self.here = likelihood(W, with_curvature=True)
        self.n_steps = 0
        self.memory: deque[PastStep] = deque(maxlen=MEMORY)

    def step(self) -> float:
        """Move W, and return the share of the full step that it took: 0 if nothing improves."""
        self.n_steps += 1
        here = self.here
        if here.curvature is not None:
            self.hessian = PairwiseHessian(here.curvature)
        wants_hessian = self.n_steps < HESSIAN_EVERY or self.n_steps % HESSIAN_EVERY == 0

        D = _direction(here.gradient, self.hessian, self.memory)
        landing = self._line_search(D, with_curvature=wants_hessian)
        if landing is None:  # Forget the past steps, and try the plain gradient.
            self.memory.clear()
            D = here.gradient
            landing = self._line_search(D, with_curvature=True)
        if landing is None:
            return 0.0

        step, fall = landing.share * D, here.gradient - landing.there.gradient
        product = float(np.vdot(step, fall))
        if product > 0:  # Otherwise this step would spoil the estimate of the curvature.
            self.memory.append(PastStep(step, fall, product))
        self.W, self.here = landing.W, landing.there
        return landing.share

    def _line_search(self, D: Array, with_curvature: bool) -> Landing | None:
        """Halve the step D until the likelihood rises."""
        rounding = 10 * len(self.W) * float(np.finfo(self.W.dtype).eps)
        largest_entry = float(np.abs(D).max())
        share = LONGEST_STEP / max(largest_entry, LONGEST_STEP)
        full_step = D @ self.W
        for _ in range(HALVINGS):
            W = self.W + share * full_step
            there = self.likelihood(W, with_curvature)
            gain = there.value - self.here.value
            if abs(gain) < rounding:
                # It is too small to see in the likelihood itself, so integrate the gradient.
                gain = share * float(np.vdot(self.here.gradient + there.gradient, D)) / 2
            if gain > 0:
                return Landing(W, there, share)
            share /= 2
        return None


class PairwiseHessian:
    """Minus the Hessian, as 2 × 2 blocks [[hᵢⱼ, 1], [1, hⱼᵢ]], each made positive definite."""

    def __init__(self, h: Array) -> None:
        self.diagonal = np.diag(h) + 1
        least_eigenvalue = (h + h.T - np.sqrt((h - h.T) ** 2 + 4)) / 2
        self.h = h + np.maximum(MIN_CURVATURE - least_eigenvalue, 0)
        self.determinant = self.h * self.h.T - 1

    def solve(self, G: Array) -> Array:
        D = (self.h.T * G - G.T) / self.determinant
        np.fill_diagonal(D, np.diag(G) / self.diagonal)
        return D


def _direction(gradient: Array, hessian: PairwiseHessian, memory: deque[PastStep]) -> Array:
    """L-BFGS's two loops, which estimate the Newton step."""
    G = gradient.copy()
    weights = []
    for past in reversed(memory):
        weight = float(np.vdot(past.step, G)) / past.product
        G -= weight * past.fall
        weights.append(weight)
    D = hessian.solve(G)
    for past, weight in zip(memory, reversed(weights), strict=True):
        D += (weight - float(np.vdot(past.fall, D)) / past.product) * past.step
    return D
