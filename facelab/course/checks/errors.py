"""Telling a student about an error in their code. Nothing is said that the error does not show."""

import inspect
import linecache
import re
import traceback
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise

import numpy as np

UNANSWERED = "There is no answer yet. Replace the ... and remember to return the result."
LACKING = "This needs a package or a file that is not on this computer."
BRACKETS = "The product needs brackets: Python reads x * y @ z as (x * y) @ z, and likewise for /."
# Patterns in an error and the line that raised it. The first that matches says what it means.
MEANINGS = {
    r"shape.*[(,]0[,)]|size 0\b": "An array is empty. Does a slice end at -0, or start below 0?",
    r"broadcast.*(\((\d+),\d+\) \(\2,\)|\((\d+),\) \(\3,\d+\))": (
        "A vector with an entry for each row is being lined up with the columns. "
        "With [:, None] it would line up with the rows."
    ),
    r"scalar index.*\n.*np\.max\(": (
        "The second argument of np.max is an axis. To compare entry by entry, use np.maximum."
    ),
    "bitwise_xor|unsupported operand.* for \\^": "In Python a power is written **, and not ^.",
    "index to scalar": "One number is used as an array. A sum or norm with no axis is one number.",
    "ValueError: matmul|not aligned": "The shapes in a matrix product do not fit.",
    "broadcast": "Two shapes do not fit.",
    "'ellipsis'": "There is still a ... to fill in.",
    "'NoneType'": "A value is None, which a function gives if it is unfinished or has no return.",
}


def missing(name: str) -> str:
    return f"{name} is not defined. Keep that name, and run the cell that defines it."


def is_blank(function: Callable) -> bool:
    """Whether a function still has one of the lab's `...` gaps."""
    with suppress(OSError, TypeError, ValueError):
        gap = r"^\s*([\w, ]+=|return)?\s*\.\.\.\s*$"
        return bool(re.search(gap, inspect.getsource(function), re.M))
    return False


def describe(error: BaseException, function: Callable | None = None) -> str:
    """What an error means, the error itself, the student's lines, and the shapes in them."""
    report = f"Your code raised {type(error).__name__}: {error}"[:500]
    if isinstance(error, SyntaxError):
        return f"Your code has a syntax error.\n{error.msg}: {(error.text or '').strip()}"[:500]
    if any(isinstance(each, ImportError | OSError) for each in (error, error.__cause__)):
        return f"{LACKING}\n{report}"
    theirs = getattr(function and inspect.unwrap(function), "__globals__", None)
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    steps = zip(traceback.extract_tb(error.__traceback__), frames, strict=False)
    stack = [(step, frame) for step, frame in steps if frame.f_globals is theirs]
    if not stack:
        return report
    last, frame = stack[-1]
    report += f"\nin the line: {last.line}"
    meaning = next((text for sign, text in MEANINGS.items() if re.search(sign, report)), "")
    if "broadcast" in report and _feeds_a_product(last):
        meaning = BRACKETS
    named = {word: frame.f_locals.get(word) for word in re.findall(r"\w+", last.line or "")}
    shapes = [f"{name} is {a.shape}" for name, a in named.items() if isinstance(a, np.ndarray)]
    lines = [meaning, report]
    if shapes:
        lines.append(f"where {', '.join(shapes)}")
    # The first step into another of their functions. A comprehension's name is in angle brackets.
    for (caller, _), (called, _) in pairwise(stack):
        if called.name != stack[0][0].name and not called.name.startswith("<"):
            lines.insert(0, f"The error arose inside {called.name}, or in what was passed to it.")
            lines.append(f"reached from the line: {caller.line}")
            break
    return "\n".join(filter(None, lines))


def _feeds_a_product(step: traceback.FrameSummary) -> bool:
    """Whether the operation that failed is followed at once by an @."""
    line = linecache.getline(step.filename, step.end_lineno or 0)
    return line.encode()[step.end_colno :].lstrip().startswith(b"@")
