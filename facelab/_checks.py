"""Checks on what users pass in. Each error names the argument and the cause."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def as_floats(values: ArrayLike, name: str, axes: tuple[str, ...] | None = None) -> Array:
    """A finite, non-empty array: float32 if it was float32, and otherwise float64.

    `axes` says what each dimension means, such as ``("pixels", "images")``. Without it, any shape
    will do. The result may be the caller's own array, so it must not be written to.
    """
    array = _as_numbers(values, name)
    if axes is not None and array.ndim != len(axes):
        layout = " × ".join(axes)
        raise ValueError(f"{name} must be {len(axes)}-D ({layout}), but has shape {array.shape}.")
    if array.size == 0:
        raise ValueError(f"{name} is empty: its shape is {array.shape}.")
    if array.dtype != np.float32:
        array = array.astype(np.float64, copy=False)
    # A NaN spreads to the minimum and the maximum, and finding those needs no extra memory.
    if not (np.isfinite(array.min()) and np.isfinite(array.max())):
        where = tuple(np.argwhere(~np.isfinite(array))[0].tolist())
        raise ValueError(f"{name} contains NaN or infinity, first at index {where}.")
    return array


def _as_numbers(values: Any, name: str) -> Array:
    check_unmasked(values, name)
    if hasattr(values, "preparation"):
        raise TypeError(
            f"{name} must be an array. Pass faces.images, faces.data or faces.matrix()."
        )
    try:
        array = np.asarray(values)
        is_from_pandas = hasattr(values, "convert_dtypes")
        if is_from_pandas and array.dtype == object:  # as its nullable numbers are
            array = values.to_numpy(float, na_value=np.nan)
    except ValueError as error:
        raise ValueError(f"{name} must be a rectangular array of numbers.") from error
    if array.dtype.kind not in "biuf":
        found = type(values).__name__ if array.dtype == object else array.dtype
        raise TypeError(f"{name} must be a dense array of real numbers, not {found}.")
    return array


def with_samples_last(values: ArrayLike, name: str, axis: int) -> Array:
    """A matrix of signals × samples, from one whose samples run along `axis`."""
    check_axis(axis)
    if axis in (0, -2):
        return as_floats(values, name, ("samples", "signals")).T
    return as_floats(values, name, ("signals", "samples"))


def check_axis(axis: object) -> None:
    if isinstance(axis, bool) or axis not in (0, 1, -1, -2):
        raise ValueError(f"axis must be 0 or 1, not {axis!r}.")


def check_unmasked(values: object, name: str) -> None:
    parts = values if isinstance(values, list | tuple) else [values]
    if any(isinstance(part, np.ma.MaskedArray) and np.ma.is_masked(part) for part in parts):
        raise ValueError(f"{name} has masked entries. Fill them in, or leave those samples out.")


def check_count(value: object, name: str, minimum: int = 1) -> None:
    """Require a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if int(value) < minimum:
        raise ValueError(f"{name} must be at least {minimum}, not {value}.")


def check_amount(value: object, name: str, *, zero_allowed: bool = True) -> None:
    """Require a finite number that is not negative."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if not math.isfinite(value) or value < 0 or (value == 0 and not zero_allowed):
        kind = "non-negative" if zero_allowed else "positive"
        raise ValueError(f"{name} must be a finite, {kind} number, not {value}.")


def check_share(value: float, name: str) -> None:
    check_amount(value, name)
    if value > 1:
        raise ValueError(f"{name} must be between 0 and 1, not {value}.")


def check_choice(value: object, name: str, options: Collection[str]) -> None:
    """Require one of a few named options."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be {' or '.join(map(repr, options))}, not {value!r}.")
