"""A reason why a grade is not known yet, and so is not exported."""

from dataclasses import dataclass
from enum import StrEnum


class Cause(StrEnum):
    """The kinds that an instructor can settle by accepting what facelab proposes."""

    FEWER_QUESTIONS = "fewer-questions"
    NO_NOTEBOOK = "no-notebook"
    ORDER = "order"
    LATENESS = "lateness"
    STILL_OPEN = "still-open"
    DRAFT = "draft"
    UNKNOWN_STATUS = "unknown-status"
    CHANGED_ON_PLATFORM = "changed-on-platform"
    CONFLICT = "conflict"


@dataclass(frozen=True)
class ToDo:
    """With no cause it cannot be accepted, and its text says what to type."""

    text: str
    cause: Cause | None = None
    proposal: str = ""  # what accepting does, such as "give 0"
    question: str = ""  # the one whose mark settles it, if any
    is_routine: bool = False  # It is only that a written answer has no mark yet.

    def __str__(self) -> str:
        if self.cause is None:
            return self.text
        return f"{self.cause}: {self.text} Accept to {self.proposal}."
