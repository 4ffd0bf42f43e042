"""What a lab's checks are written with, and how a student runs them.

    grader      The `grader` in a student's notebook
    answers     Calling an answer, and running a test
    comparing   Comparing a result with the right one
    credit      What an answer earns
    showing     The input and the result, as a hint shows them
    errors      What to say when an answer raises an error
    wire        Values as they pass between a test and an answer

Every saved lab notebook imports this module, so its names and their meanings must never change.
"""

from typing import Any

from facelab._browser import IN_BROWSER
from facelab.course.checks.comparing import (
    as_array,
    close,
    expect,
    expect_guarded,
    should_be_array,
    should_leave_arguments,
    unpack,
)
from facelab.course.checks.credit import near_miss, near_misses, part, slip, slips
from facelab.course.checks.grader import Grader
from facelab.course.checks.showing import evidence

__all__ = [
    "Grader",
    "as_array",
    "close",
    "evidence",
    "expect",
    "expect_guarded",
    "near_miss",
    "near_misses",
    "part",
    "should_be_array",
    "should_leave_arguments",
    "sized",
    "slip",
    "slips",
    "unpack",
]


def sized(full: Any, small: Any, what: str) -> Any:
    """A demonstration's setting: `full`, or in a browser `small`, with a note of `what` that means.

    >>> sized(500, 100, "100 iterations, not 500")
    500
    """
    if not IN_BROWSER:
        return full
    print(f"To be quick in a browser, this uses {what}.")
    return small
