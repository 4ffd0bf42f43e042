"""What a lab's checks are written with, and how a student runs them.

Every saved lab notebook imports this module, so its names and their meanings must never change.
"""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facelab._browser import IN_BROWSER
from facelab.course.checks.answers import CURRENT, Answer, Attempt
from facelab.course.checks.grader import Grader

__all__ = [
    "Grader",
    "as_array",
    "close",
    "evidence",
    "expect",
    "expect_guarded",
    "should_be_array",
    "should_leave_arguments",
    "sized",
    "slip",
    "unpack",
]

NOTHING = "The function returned None. It ended without reaching a return that gives a value."


def sized(full: Any, small: Any, what: str) -> Any:
    """A demonstration's setting: `full`, or in a browser `small`, with a note of `what` that means.

    >>> sized(500, 100, "100 iterations, not 500")
    500
    """
    if not IN_BROWSER:
        return full
    print(f"To be quick in a browser, this uses {what}.")
    return small


def slip(hint: str) -> None:
    """Note a small departure from the question, and go on with the test.

    However many slips an answer has, they cost it a quarter of its marks, in every lab.
    """
    CURRENT.get(Attempt()).slips.append(hint)


def should_be_array(got: Any, what: str) -> Any:
    """Give `got` back. It is a slip if it is a list or a tuple."""
    if isinstance(got, list | tuple):
        slip(f"{what} is a {type(got).__name__}, and should be a NumPy array. Use np.array.")
    return got


def should_leave_arguments(answer: Answer) -> None:
    """It is a slip if the latest call of `answer` altered an argument."""
    if answer.changed:
        slip("This alters its arguments. Write x = x * y, not x *= y, or work on a copy.")


def evidence(got: Any, want: Any = None) -> str:
    """Lines for a hint that can name no mistake: the input that gave `got`, `got` and `want`."""
    calls = CURRENT.get(Attempt()).calls
    sources = [call for call in calls if _holds(call[2], got)] or calls
    lines = []
    for name, given, _ in sources[-1:]:
        lines += [f"{name} was called with", *(_shown(f"  {k} = ", v) for k, v in given.items())]
    lines.append(_shown("Yours:    ", got))
    if want is not None:
        lines.append(_shown("Expected: ", want))
    return "".join(f"\n{line}" for line in lines)


def _holds(result: Any, got: Any) -> bool:
    parts = [result, *result] if isinstance(result, tuple) else [result]
    return any(isinstance(part, np.ndarray | float) and np.array_equal(part, got) for part in parts)


def _shown(label: str, value: Any) -> str:
    if callable(value):
        return f"{label}a function"
    if not isinstance(value, np.ndarray):
        return f"{label}{value!r:.200}"
    edge = 2 if value.ndim < 3 else 1
    text = np.array2string(value, 88, 4, prefix=label, threshold=30, edgeitems=edge)
    shape = f", of shape {value.shape}" if value.size > 30 else ""
    return label + text.replace("\n\n", "\n") + shape


def unpack(result: Any, *names: str) -> tuple:
    """The parts of a result that should be a tuple with these names."""
    assert result is not None, NOTHING
    is_row = isinstance(result, np.ndarray) and result.ndim == 1
    assert (isinstance(result, tuple | list) or is_row) and len(result) == len(names), (
        f"Return {len(names)} things, in this order: {', '.join(names)}."
    )
    return tuple(result)


def as_array(got: Any, what: str, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """`got` as finite float64 numbers of the given shape. `what` names it in a hint."""
    array = _numbers(got, what)
    if shape is not None and array.shape != shape:
        raise AssertionError(_wrong_shape(array, what, shape) + evidence(array))
    assert np.isfinite(array).all(), f"{what} contains NaN or infinity." + evidence(array)
    return array


def _wrong_shape(array: np.ndarray, what: str, shape: tuple[int, ...]) -> str:
    if shape == ():
        return f"{what} should be one number, not an array."
    hint = " Is it transposed?" if array.shape == shape[::-1] else ""
    return f"{what} has the wrong shape.{hint}\nIt is {array.shape}, not {shape}."


def _numbers(got: Any, what: str) -> np.ndarray:
    assert got is not None, NOTHING
    try:
        array = np.asarray(got)
    except ValueError:
        array = np.asarray(None)
    assert array.dtype.kind != "c", f"{what} is complex, and should be real."
    assert array.dtype.kind in "biuf", f"{what} should be a number or an array of numbers."
    return array.astype(np.float64)


def close(got: ArrayLike, want: ArrayLike, tol: float = 1e-4) -> bool:
    """Whether the shapes agree, and no entry is out by more than `tol` times `want`'s largest."""
    got, want = np.asarray(got, np.float64), np.asarray(want, np.float64)
    scale = np.abs(want[np.isfinite(want)]).max(initial=0) or 1.0
    return got.shape == want.shape and np.allclose(got, want, 0, tol * scale, equal_nan=True)


def expect(
    got: Any,
    want: ArrayLike,
    what: str,
    mistakes: Mapping[str, ArrayLike] | None = None,
    otherwise: str = "",
    tol: float = 1e-4,
) -> None:
    """Fail with a hint unless `got` is close to `want`.

    Args:
        got: What the student's code gave.
        want: The right value.
        what: Its name in a hint.
        mistakes: Hints, each with the value that its mistake would give.
        otherwise: What the question asks for, said when none of those explains the value.
            The input, the result and the expected value follow it.
        tol: As in `close`.

    >>> expect(-2.0, 2.0, "The slope", {"Check the sign.": -2.0})
    Traceback (most recent call last):
    AssertionError: Check the sign.
    """
    got, want = _numbers(got, what), np.asarray(want, np.float64)
    if close(got, want, tol):
        return
    for hint, value in (mistakes or {}).items():
        assert not close(got, value, tol), hint
    assert got.shape == want.shape, _wrong_shape(got, what, want.shape) + evidence(got, want)
    as_array(got, what)
    worst = np.unravel_index(np.abs(got - want).argmax(), want.shape)
    place = f"Entry {list(map(int, worst))}" if worst else "It"
    raise AssertionError(
        f"{what} is not right. {otherwise}".strip()
        + f"\n{place} is {got[worst]:.6g}, and should be {want[worst]:.6g}."
        + evidence(got, want)
    )


def expect_guarded(
    got: Any,
    want: ArrayLike,
    guarded: Callable[[float], Iterable[ArrayLike]],
    what: str,
    mistakes: Mapping[str, ArrayLike] | None = None,
) -> None:
    """As `expect`, but it is only a slip to match one of `guarded(eps)`, for a large epsilon."""
    try:
        expect(got, want, what, mistakes)
    except AssertionError:
        sizes = np.outer(np.logspace(-8, -2, 7), [1, 2, 5]).flat
        if not any(close(_numbers(got, what), value) for eps in sizes for value in guarded(eps)):
            raise
        slip("Your epsilon is so large that it changes the result. Use 1e-9 or less, or none.")
