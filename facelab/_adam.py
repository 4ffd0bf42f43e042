"""Adam (Kingma and Ba 2015): step by each gradient's running mean over its root mean square."""

from collections.abc import Sequence

import numpy as np

from facelab._checks import Array

MEAN_MEMORY = 0.9
SQUARE_MEMORY = 0.99
EPSILON = 1e-8


class Adam:
    """It changes the arrays in `weights` in place."""

    def __init__(self, weights: Sequence[Array]) -> None:
        self.weights = weights
        self.means = [np.zeros_like(array) for array in weights]
        self.squares = [np.zeros_like(array) for array in weights]
        self.n_steps = 0

    def step(self, gradients: Sequence[Array], rate: float) -> None:
        self.n_steps += 1
        # The running averages start at zero, which makes the early ones too small.
        mean_shortfall = 1 - MEAN_MEMORY**self.n_steps
        square_shortfall = 1 - SQUARE_MEMORY**self.n_steps
        rate *= square_shortfall**0.5 / mean_shortfall
        for weights, gradient, mean, square in zip(
            self.weights, gradients, self.means, self.squares, strict=True
        ):
            mean += (1 - MEAN_MEMORY) * (gradient - mean)
            square += (1 - SQUARE_MEMORY) * (gradient * gradient - square)
            weights -= rate * mean / (np.sqrt(square) + EPSILON)
