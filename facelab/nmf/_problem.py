"""What every NMF solver begins with: checked data in safe units, and a start."""

import math

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats, check_count
from facelab._scaling import unit_rows
from facelab.nmf._kernels import positive

Start = tuple[ArrayLike, ArrayLike]

SMALLEST_LIVE_SHARE = 1e-6  # A basis that supplies less of the reconstruction than this is dead.


def random_start(shape: tuple[int, int], rank: int, seed: int = 0) -> tuple[Array, Array]:
    """Uniform random (B, W) for a V of this shape, with each column of W summing to 1."""
    rng = np.random.default_rng(seed)
    B = rng.random((shape[0], rank))
    W = rng.random((rank, shape[1]))
    return B, W / W.sum(axis=0)


def as_non_negative(values: ArrayLike, name: str, axes: tuple[str, str]) -> Array:
    array = as_floats(values, name, axes)
    if array.min() < 0:
        raise ValueError(
            f"{name} has negative entries (the lowest is {array.min():.3g}), "
            "and NMF needs non-negative ones. Was it centred?"
        )
    return array


def as_data(V: ArrayLike) -> Array:
    return as_non_negative(V, "V", ("pixels", "images"))


def as_factors(V: Array, B: ArrayLike, W: ArrayLike) -> tuple[Array, Array]:
    B = as_non_negative(B, "B", ("pixels", "rank"))
    W = as_non_negative(W, "W", ("rank", "images"))
    if B.shape[1] != W.shape[0] or (B.shape[0], W.shape[1]) != V.shape:
        raise ValueError(
            f"V has shape {V.shape}, so B must be ({V.shape[0]}, rank) and W (rank, {V.shape[1]}), "
            f"not {B.shape} and {W.shape}. Are they swapped or transposed?"
        )
    return B, W


def shares(B: Array, W: Array) -> Array:
    """The fraction of BW's total brightness that each basis supplies."""
    brightness = B.sum(axis=0, dtype=np.float64) * W.sum(axis=1, dtype=np.float64)
    total = brightness.sum()
    return brightness / total if total > 0 else brightness


class Problem:
    """V and a start (B, W), all positive, in units in which V and W peak at about 1.

    In those units nothing overflows. They are powers of two, so rescaling loses no digits.
    """

    def __init__(self, V: ArrayLike, rank: int, init: Start | None, seed: int) -> None:
        V = as_data(V)
        if V.max() == 0:
            raise ValueError("V is all zeros, so there is nothing to factorise.")
        check_count(rank, "rank")
        if rank > min(V.shape):
            raise ValueError(
                f"rank {rank} is too high for a V of shape {V.shape}: the most is {min(V.shape)}."
            )
        if init is None:
            B, W = random_start(V.shape, rank, seed)
        else:
            B, W = _checked_start(V, rank, init)

        self.V_unit = _nearest_power_of_two(V.max())
        self.W_unit = _nearest_power_of_two(W.max())
        self.B_unit = self.V_unit / self.W_unit
        self.V = positive(V / self.V_unit, V.dtype)
        self.B = positive(B.astype(np.float64) / self.B_unit, V.dtype)
        self.W = positive(W / self.W_unit, V.dtype)
        self.black_pixels = ~V.any(axis=1)
        self.black_images: Array = np.logical_not(V.any(axis=0))

    def in_given_units(self, B: Array, W: Array) -> tuple[Array, Array]:
        """New copies of the factors, in which a black row or column of V is exactly zero again."""
        B, W = B * self.B_unit, W * self.W_unit
        B[self.black_pixels] = 0
        W[:, self.black_images] = 0
        return B, W


def _nearest_power_of_two(value: float) -> float:
    return 2.0 ** round(math.log2(value))


def _checked_start(V: Array, rank: int, init: Start) -> tuple[Array, Array]:
    if not isinstance(init, tuple | list) or len(init) != 2:
        raise TypeError("init must be a pair of arrays, (B, W).")
    B, W = as_factors(V, *init)
    if B.shape[1] != rank:
        raise ValueError(f"init has {B.shape[1]} bases, but rank is {rank}.")
    if B.max() == 0 or W.max() == 0:
        raise ValueError("init has a factor that is all zeros, which no update can grow from.")
    # A component is a basis with its weights. Two that are alike get the same update for ever.
    components = np.hstack([unit_rows(B.T), unit_rows(W)]).round(6)
    live_components = components[shares(B, W) >= SMALLEST_LIVE_SHARE]
    if len({component.tobytes() for component in live_components}) < len(live_components):
        raise ValueError("init has bases that are alike, with like weights, and would stay so.")
    return B, W
