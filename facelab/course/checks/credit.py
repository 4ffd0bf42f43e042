"""What an answer earns. These rules are the same in every lab.

    Right                                    100% of the marks
    A slip: right, but not quite as asked     75%
    A near miss: one step is wrong            60%
    Anything else                              0%

The hidden tests share a question's marks equally, and a test's parts share that test's.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, TypeVar

from facelab.course.errors import CourseError

Value = TypeVar("Value")

SLIP_SHARE = 0.75
NEAR_MISS_SHARE = 0.6


class NearMiss(str):
    """The hint for an answer that has the right method, but one wrong step."""


class Slip(str):
    """The hint for an answer that is right, but for a small departure from the question."""


@dataclass
class Attempt:
    """One run of a test. It passed if it has no `mistakes`, though perhaps with `slips`."""

    mistakes: list[str] = field(default_factory=list)
    slips: list[str] = field(default_factory=list)
    calls: list[tuple[str, dict[str, Any], Any]] = field(default_factory=list)
    part_shares: list[float] = field(default_factory=list)
    outer_share: float = 1.0  # It is lower if the test failed outside all of its parts.

    @property
    def hints(self) -> list[str]:
        return [*self.mistakes, *self.slips]

    @property
    def share(self) -> float:
        """The share of this test's marks that was earned, before any slip is counted."""
        return self.outer_share * fmean(self.part_shares or [1.0])

    def note_failure(self, error: Exception) -> float:
        """Keep the error's hint, and return the share of the marks that is left."""
        if isinstance(error, CourseError):  # The grader has failed, and not the answer.
            raise error
        self.mistakes.append(_hint_for(error))
        is_near_miss = any(isinstance(hint, NearMiss) for hint in error.args)
        return NEAR_MISS_SHARE if is_near_miss else 0.0


CURRENT: ContextVar[Attempt] = ContextVar("attempt")


def current() -> Attempt:
    return CURRENT.get(Attempt())


def share_earned(attempts: Sequence[Attempt]) -> float:
    """The share of a question's marks, from the runs of its hidden tests."""
    share = fmean(attempt.share for attempt in attempts)
    if any(attempt.slips for attempt in attempts):
        return share * SLIP_SHARE
    if any(attempt.mistakes for attempt in attempts):
        return min(share, SLIP_SHARE)  # A mistake in one small part never costs less than a slip.
    return share


def slip(hint: str) -> None:
    """Note a small departure from the question, and go on with the test.

    However many slips an answer has, they cost it a quarter of its marks, in every lab.
    """
    current().slips.append(hint)


def near_miss(hint: str) -> str:
    """Use it as an `assert`'s message, and that failure is a near miss."""
    return NearMiss(hint)


def near_misses(mistakes: Mapping[str, Value]) -> dict[str, Value]:
    """Mistakes for `expect` that are near misses."""
    return {NearMiss(hint): value for hint, value in mistakes.items()}


def slips(mistakes: Mapping[str, Value]) -> dict[str, Value]:
    """Mistakes for `expect` that are only slips."""
    return {Slip(hint): value for hint, value in mistakes.items()}


@contextmanager
def part() -> Iterator[None]:
    """Check one part of a result in a `with`. If it fails, the test goes on to the next part."""
    attempt = CURRENT.get(None)
    if attempt is None:  # A test that is called by hand has nowhere to keep a failure.
        yield
        return
    try:
        yield
    except Exception as error:
        attempt.part_shares.append(attempt.note_failure(error))
    else:
        attempt.part_shares.append(1.0)


def _hint_for(error: Exception) -> str:
    if isinstance(error, AssertionError):
        return str(error) or "This is not the expected result."
    if str(error).endswith("object is not callable"):
        return "The answer's name now holds something that is not a function."
    return f"The result is not in the form that the question asks for.\n{error!r:.300}"
