"""The outcome of one submitted notebook."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum


class StopReason(StrEnum):
    """Why a student's code had to be stopped."""

    TIMEOUT = "timeout"
    CRASHED = "crashed"
    OUT_OF_MEMORY = "out of memory"


class Refusal(StrEnum):
    """Why there are no automatic marks."""

    MISSING = "missing"
    NO_FILES = "no files"
    NOT_A_NOTEBOOK = "not a notebook"
    SEVERAL_NOTEBOOKS = "several notebooks"
    UNREADABLE = "unreadable"
    TOO_LARGE = "too large"
    WRONG_LAB = "wrong lab"
    NOT_MARKED = "not marked"  # The grader itself failed.


@dataclass
class Mark:
    """The outcome of one question."""

    points: float = 0
    public_hints: list[str] = field(default_factory=list)  # what the student's own checks say
    hidden_hints: list[str] = field(default_factory=list)  # what the hidden tests say besides
    stop_reason: StopReason | None = None
    helped: list[str] = field(default_factory=list)  # functions for which the model's stood in
    review_reason: str = ""  # why this computer, and not the student, may have lost the marks
    is_absent: bool = False  # The notebook has no trace of this question.

    @property
    def hints(self) -> list[str]:
        return self.public_hints + self.hidden_hints


@dataclass
class Result:
    """It has either a mark for every coded question, or a refusal."""

    marks: dict[str, Mark] = field(default_factory=dict)
    refusal: Refusal | None = None
    reason: str = ""  # the refusal, in a sentence

    @property
    def absent(self) -> list[str]:
        return [name for name, mark in self.marks.items() if mark.is_absent]

    @property
    def total(self) -> float:
        return round(sum(mark.points for mark in self.marks.values()), 2)

    @property
    def is_final(self) -> bool:
        """Whether marking again would give the same. It may not if this computer was the cause."""
        if self.refusal == Refusal.NOT_MARKED:
            return False
        passing = StopReason.CRASHED, StopReason.OUT_OF_MEMORY
        return not any(m.review_reason or m.stop_reason in passing for m in self.marks.values())

    @property
    def status(self) -> str:
        if self.refusal:
            return self.refusal
        parts = []
        if any(mark.review_reason for mark in self.marks.values()):
            parts.append("needs a look")
        parts += sorted({mark.stop_reason for mark in self.marks.values() if mark.stop_reason})
        if self.absent:
            parts.append("fewer questions")
        return " and ".join(parts) or "ok"

    @property
    def note(self) -> str:
        if self.refusal:
            return self.reason
        questions_by_problem = defaultdict(list)
        for name, mark in self.marks.items():
            if mark.review_reason:
                questions_by_problem[mark.review_reason].append(name)
            elif mark.stop_reason:
                questions_by_problem[mark.hints[-1]].append(name)
        notes = [f"{', '.join(names)}: {text}" for text, names in questions_by_problem.items()]
        if self.absent:
            notes.append(f"This notebook does not have the questions {', '.join(self.absent)}.")
        return "\n\n".join(notes)
