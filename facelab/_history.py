"""The record that every iterative fit keeps."""

from copy import deepcopy
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array


class History(np.ndarray):
    """An array of a fit's objective: entry 0 is at the start, and entry i is after iteration i.

    So it has `n_iter + 1` entries. Some fits record other quantities at the same moments. Each of
    those is an attribute, such as `history.gradient`, and is an array of the same length.

    >>> history = History([9.0, 4.0, 3.0], penalty=[0.0, 1.0, 2.0])
    >>> history[1:], history.penalty
    (array([4., 3.]), array([0., 1., 2.]))
    """

    def __new__(cls, objective: ArrayLike, **quantities: ArrayLike) -> Self:
        history = np.array(objective, dtype=np.float64).view(cls)
        for name, values in quantities.items():
            setattr(history, name, np.array(values, dtype=np.float64))
        return history

    def __getattr__(self, name: str) -> Array:
        recorded = ", ".join(["the objective", *vars(self)])
        raise AttributeError(f"This history has no {name!r}. It records {recorded}.")

    # A part of a history, or anything computed from one, is a plain array.

    def __getitem__(self, which: Any) -> Any:
        return np.asarray(self)[which]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        return plain[()] if return_scalar else plain

    # The modules pickle and copy would otherwise drop the attributes.

    def __reduce__(self) -> Any:
        return partial(History, **vars(self)), (np.asarray(self),)

    def __copy__(self) -> "History":
        return History(self, **vars(self))

    def __deepcopy__(self, memo: Any) -> "History":
        return History(self, **deepcopy(vars(self), memo))
