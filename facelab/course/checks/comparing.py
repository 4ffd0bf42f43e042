"""Taking an answer's result apart, and comparing it with the right one.

A result that is transposed, that has a spare axis, or whose parts are in another order is put
straight here, and that counts as a slip. So those cost the same in every lab.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import permutations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facelab.course.checks.answers import Answer
from facelab.course.checks.credit import NearMiss, Slip, slip
from facelab.course.checks.showing import evidence

NOTHING = "The function returned None. It ended without reaching a return that gives a value."

# A wrong result that no hint explains is a near miss if it meets one of these limits.
MOST_ERROR = 0.1  # in any entry, as a share of the largest
LEAST_RIGHT = 0.5  # the share of the non-zero entries that are right
LEAST_CORRELATION = 0.9
FEWEST_TO_CORRELATE = 5  # entries. Fewer would often correlate by chance.


def should_be_array(got: Any, what: str) -> Any:
    """Give `got` back. It is a slip if it is a list or a tuple."""
    if isinstance(got, list | tuple):
        slip(f"{what} is a {type(got).__name__}, and should be a NumPy array. Use np.array.")
    return got


def should_leave_arguments(answer: Answer) -> None:
    """It is a slip if the latest call of `answer` altered an argument."""
    if answer.changed:
        slip("This alters its arguments. Write x = x * y, not x *= y, or work on a copy.")


def unpack(result: Any, *names: str, like: Sequence[ArrayLike] = ()) -> tuple:
    """The parts of a result that should be a tuple with these names.

    `like` has the right parts, or any arrays of their shapes. If the result fits those better in
    another order, it is put in that order, and that is a slip.
    """
    assert result is not None, NOTHING
    in_order = f"in this order: {', '.join(names)}."
    is_row = isinstance(result, np.ndarray) and result.ndim == 1
    is_sequence = isinstance(result, tuple | list) or is_row
    assert is_sequence and len(result) == len(names), f"Return {len(names)} things, {in_order}"
    if len(like) == 0:
        return tuple(result)

    fits = [[_fit(part, want) for want in like] for part in result]
    given_order = tuple(range(len(names)))  # It comes first, so it wins a tie.
    best_order = max(
        permutations(given_order),
        key=lambda order: sum(fits[index][place] for place, index in enumerate(order)),
    )
    if best_order != given_order:
        slip(f"The results are swapped. Return them {in_order}")
    return tuple(result[index] for index in best_order)


def _fit(part: Any, want: ArrayLike) -> int:
    """2 if a part has the right values, 1 if it has only as many of them, and otherwise 0."""
    try:
        array = _numbers(part, "A part")
    except AssertionError:
        return 0
    if close(array, want, 1e-3):
        return 2
    return int(array.size == np.size(want))


def as_array(got: Any, what: str, shape: tuple[int, ...] | None = None) -> np.ndarray:
    """`got` as finite float64 numbers of the given shape. `what` names it in a hint."""
    array = _numbers(got, what)
    if shape is not None:
        array = _straightened(array, what, shape)
        assert array.shape == shape, _wrong_shape(array, what, shape) + evidence(array)
    assert np.isfinite(array).all(), f"{what} contains NaN or infinity." + evidence(array)
    return array


def _straightened(array: np.ndarray, what: str, shape: tuple[int, ...]) -> np.ndarray:
    """The array in this shape, if only a transpose or axes of length 1 stand in the way."""
    if array.shape == shape:
        return array
    shapes = f"\nIts shape is {array.shape}, and should be {shape}."
    if array.ndim == 2 and array.shape == shape[::-1]:
        slip(f"{what} is transposed.{shapes}")
        return array.T
    if array.squeeze().shape == tuple(length for length in shape if length != 1):
        fault = "has a spare" if array.ndim > len(shape) else "lacks an"
        slip(f"{what} {fault} axis of length 1.{shapes}")
        return array.reshape(shape)
    return array


def _wrong_shape(array: np.ndarray, what: str, shape: tuple[int, ...]) -> str:
    if shape == ():
        return f"{what} should be one number, not an array."
    return f"{what} has the wrong shape.\nIt is {array.shape}, not {shape}."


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
        mistakes: Hints, each with the value that its mistake would give. They earn nothing,
            unless they come from `near_misses` or `slips`.
        otherwise: What the question asks for, said when none of those explains the value.
            The input, the result and the expected value follow it.
        tol: As in `close`.

    >>> expect(-2.0, 2.0, "The slope", {"Check the sign.": -2.0})
    Traceback (most recent call last):
    AssertionError: Check the sign.
    """
    got, want = _numbers(got, what), np.asarray(want, np.float64)
    mistakes = mistakes or {}
    if close(got, want, tol):
        return
    if not any(close(got, value, tol) for value in mistakes.values()):
        got = _straightened(got, what, want.shape)
    if close(got, want, tol):
        return
    hints = [hint for hint, value in mistakes.items() if close(got, value, tol)]
    for hint in hints:
        if isinstance(hint, Slip):  # If a slip explains the result, assume nothing worse.
            return slip(hint)
    assert not hints, hints[0]
    if got.ndim == 2 and close(got.T, want, tol):
        return slip(f"{what} is transposed.")

    assert got.shape == want.shape, _wrong_shape(got, what, want.shape) + evidence(got, want)
    as_array(got, what)
    worst = np.unravel_index(np.abs(got - want).argmax(), want.shape)
    place = f"Entry {list(map(int, worst))}" if worst else "It"
    hint = (
        f"{what} is not right. {otherwise}".strip()
        + f"\n{place} is {got[worst]:.6g}, and should be {want[worst]:.6g}."
        + evidence(got, want)
    )
    raise AssertionError(NearMiss(hint) if _is_near(got, want, mistakes) else hint)


def _is_near(got: np.ndarray, want: np.ndarray, mistakes: Mapping[str, ArrayLike]) -> bool:
    """Whether `got` resembles `want`, and is nearer to it than to any result that earns nothing."""
    for hint, value in mistakes.items():
        earns_nothing = not isinstance(hint, NearMiss | Slip)
        if not earns_nothing or np.shape(value) != got.shape:
            continue
        if np.linalg.norm(got - value) < np.linalg.norm(got - want):
            return False
    if close(got, want, MOST_ERROR):
        return True
    is_right = np.isclose(got, want, rtol=1e-3, atol=0)[want != 0]
    if is_right.any() and is_right.mean() >= LEAST_RIGHT:
        return True
    if want.size < FEWEST_TO_CORRELATE or np.ptp(got) == 0 or np.ptp(want) == 0:
        return False
    correlation = np.corrcoef(got.ravel(), want.ravel())[0, 1]
    return bool(abs(correlation) >= LEAST_CORRELATION)  # A wrong sign is one wrong step.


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
