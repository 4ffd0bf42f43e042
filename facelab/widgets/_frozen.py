"""Keep a function reading the notebook's variables as they were when its cell ran.

An explorer calls its function long after that, when a slider moves. By then a later cell may have
rebound, refitted or overwritten what the function reads.
"""

from collections.abc import Callable, Iterator
from copy import copy
from functools import cache, partial
from types import CodeType, FunctionType
from typing import Any

import numpy as np

CachedFunction = type(cache(print))


def frozen(function: Callable) -> Callable:
    notebook = getattr(_unwrapped(function), "__globals__", {})
    return _Snapshot(notebook).keep(function)


class _Snapshot:
    """Copies of the variables that some of a notebook's functions read."""

    def __init__(self, notebook: dict[str, Any]) -> None:
        self.notebook = notebook
        self.originals: dict[str, Any] = {}
        self.copies: dict[str, Any] = {"__builtins__": __builtins__}

    def keep(self, value: Any) -> Any:
        """A version of this value that later cells cannot change."""
        is_estimator = hasattr(type(value), "get_params")
        if type(value) in (np.ndarray, list, dict, set) or is_estimator:
            return copy(value)
        function = _unwrapped(value)
        if not isinstance(function, FunctionType) or function.__globals__ is not self.notebook:
            return value
        twin = self._reading_the_copies(function)
        if isinstance(value, partial):
            return partial(twin, *value.args, **value.keywords)
        if isinstance(value, CachedFunction):
            return self._with_cache(value, twin)
        return twin

    def _reading_the_copies(self, function: FunctionType) -> FunctionType:
        for name in _global_names(function.__code__):
            if name in self.notebook and name not in self.originals:
                self.originals[name] = self.notebook[name]
                self.copies[name] = self.keep(self.notebook[name])
        twin = FunctionType(
            function.__code__, self.copies, None, function.__defaults__, function.__closure__
        )
        twin.__kwdefaults__ = function.__kwdefaults__
        return twin

    def _with_cache(self, original: Any, twin: FunctionType) -> Callable:
        """Share the original's cache with later cells, for as long as the variables stand."""
        # What it holds now may have been computed from earlier values of the variables.
        original.cache_clear()
        cached_twin = cache(twin)

        def call(*args: Any, **options: Any) -> Any:
            chosen = original if self._is_current() else cached_twin
            return chosen(*args, **options)

        return call

    def _is_current(self) -> bool:
        """Whether no variable has been rebound, and no array overwritten or estimator refitted."""
        for name, original in self.originals.items():
            if self.notebook.get(name) is not original or _has_changed(original, self.copies[name]):
                return False
        return True


def _has_changed(original: Any, kept: Any) -> bool:
    if type(original) is np.ndarray:
        return original.shape != kept.shape or original.tobytes() != kept.tobytes()
    if hasattr(type(original), "get_params"):
        return any(vars(kept).get(name) is not value for name, value in vars(original).items())
    return False


def _unwrapped(value: Any) -> Any:
    if isinstance(value, partial):
        return value.func
    if isinstance(value, CachedFunction):
        return value.__wrapped__
    return value


def _global_names(code: CodeType) -> Iterator[str]:
    """The names that this code may look up, and those of any function defined inside it."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)
