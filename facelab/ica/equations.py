"""The equations of Infomax, one function each (chapter 2, "Infomax").

X is signals × samples, already centred. W is the square unmixing matrix, and U = WX.
"""

import numpy as np

from facelab._checks import Array


def logistic(u: Array) -> Array:
    """σ(u) = 1 / (1 + exp(−u)), in a form that cannot overflow."""
    return (1 + np.tanh(u / 2)) / 2


def log_density(u: Array) -> Array:
    """log p(u) for the logistic density, p = σ′ = σ(u)·σ(−u)."""
    return -np.abs(u) - 2 * np.log1p(np.exp(-np.abs(u)))


def log_likelihood(W: Array, X: Array) -> float:
    """log|det W| + E[Σ log p(u)]: what Infomax maximises, in nats a sample."""
    mean_log_density = log_density(W @ X).sum(dtype=np.float64) / X.shape[1]
    return float(np.linalg.slogdet(W).logabsdet + mean_log_density)


def relative_gradient(U: Array) -> Array:
    """I + E[(1 − 2σ(u))uᵀ], which is zero at a maximum. Note that 1 − 2σ(u) = −tanh(u/2)."""
    return np.eye(len(U), dtype=U.dtype) - np.tanh(U / 2) @ U.T / U.shape[1]


def gradient(W: Array, X: Array) -> Array:
    """W⁻ᵀ + E[(1 − 2σ(u))xᵀ]: the ordinary gradient of the log-likelihood."""
    return np.linalg.inv(W).T - np.tanh(W @ X / 2) @ X.T / X.shape[1]


def natural_gradient(W: Array, X: Array) -> Array:
    """(I + E[(1 − 2σ(u))uᵀ])·W: the gradient times WᵀW, which needs no inverse."""
    return relative_gradient(W @ X) @ W


def block_update(W: Array, block: Array, rate: float) -> Array:
    """W + η·(bI + (1 − 2σ(U))Uᵀ)·W: one step at learning rate η on a block of b samples."""
    return W + rate * block.shape[1] * natural_gradient(W, block)


def sweep(W: Array, X: Array, rate: float, block_size: int = 50) -> Array:
    """W after one pass through the columns of X, in order. The last block may be short."""
    for start in range(0, X.shape[1], block_size):
        W = block_update(W, X[:, start : start + block_size], rate)
    return W


def stability(U: Array) -> Array:
    """κ = E[ψ′(u)]·E[u²] − E[ψ(u)·u] for each row, with ψ(u) = tanh(u/2).

    It is positive for a peaked source and negative for a flat one. Infomax can separate two
    sources only if their κs add up to more than zero.
    """
    psi = np.tanh(U / 2)
    return np.mean(1 - psi**2, axis=1) / 2 * np.mean(U**2, axis=1) - np.mean(psi * U, axis=1)


def change(delta: Array) -> float:
    """‖ΔW‖², the squared length of a sweep's step."""
    return float(np.vdot(delta.astype(float), delta))


def angle(delta: Array, previous: Array) -> float:
    """The angle in degrees between two steps, or 0 if either has no length."""
    lengths = np.sqrt(change(delta) * change(previous))
    if lengths == 0:
        return 0.0
    cosine = np.vdot(delta.astype(float), previous) / lengths
    return float(np.degrees(np.arccos(np.clip(cosine, -1, 1))))
