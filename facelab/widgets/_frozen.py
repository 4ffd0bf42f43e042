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
        """A copy of data, or a version of a notebook's function that reads such copies."""
        function = _unwrapped(value)
        if not isinstance(function, FunctionType) or function.__globals__ is not self.notebook:
            return _copied(value)
        twin = self._reading_the_copies(function)
        if isinstance(value, partial):
            return partial(twin, *_copied(value.args), **_copied(value.keywords))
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
        """Call the original while the variables are unchanged, and the twin after that.

        Later cells can then reuse the explorer's fits, which are in the original's cache.
        """
        # The results in that cache now may have been computed from earlier data.
        original.cache_clear()
        cached_twin = cache(twin)

        def call(*args: Any, **options: Any) -> Any:
            chosen = original if self._is_current() else cached_twin
            return chosen(*args, **options)

        return call

    def _is_current(self) -> bool:
        """Whether no variable has been rebound, or changed in place."""
        for name, original in self.originals.items():
            if self.notebook.get(name) is not original or _has_changed(original, self.copies[name]):
                return False
        return True


def _copied(value: Any) -> Any:
    """Copy arrays, estimators, and the containers that hold them. Other objects are shared."""
    if type(value) in (np.ndarray, set):
        return value.copy()
    if type(value) in (list, tuple):
        return type(value)(_copied(item) for item in value)
    if type(value) is dict:
        return {key: _copied(item) for key, item in value.items()}
    if _is_estimator(value):
        estimator = copy(value)
        vars(estimator).update(_copied(vars(value)))
        return estimator
    return value


def _has_changed(value: Any, kept: Any) -> bool:
    """Whether a value now differs from what `_copied` made of it."""
    if value is kept or isinstance(_unwrapped(value), FunctionType):
        return False
    if type(value) is not type(kept):
        return True
    if type(value) is np.ndarray:
        return value.shape != kept.shape or value.tobytes() != kept.tobytes()
    if type(value) is set:
        return value != kept
    if type(value) in (list, tuple):
        return len(value) != len(kept) or any(map(_has_changed, value, kept))
    if type(value) is dict:
        return _has_changed(list(value.items()), list(kept.items()))
    return not _is_estimator(value) or _has_changed(vars(value), vars(kept))


def _is_estimator(value: Any) -> bool:
    return hasattr(type(value), "get_params")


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
