"""What the instructor types: marks, comments and decisions. Each is one entry, in one column."""

from dataclasses import dataclass, field

from facelab.course.errors import CourseError
from facelab.course.gradebook.spreadsheet import read_number
from facelab.course.marking.master import Lab

# The columns besides one for each question, and any that the instructor adds.
ID, GRADE, LATE, EXTENSION, ACCEPT = "id", "grade", "late", "extension", "accept"
COMMENT = "comment_to_student"
OLD_TOTAL = "old_total"  # typed over the total in a table of format 1

IGNORE = "ignore"  # typed as an id, to pass over the files that a row has so far
YES = "yes"  # the value of an entry under ACCEPT
COMMENT_ON = "comment on "  # and a question's name. These are on the marking page alone.
LONGEST_TEXT = 32_000  # Excel cuts a cell at 32,767 characters.

Value = float | str | None


@dataclass
class Entry:
    value: Value = None
    # What was in front of the instructor: the fingerprint of an answer or a notebook. Under ID
    # there is one for each file, and under ACCEPT a token for each to_do, with spaces between.
    answer: str = ""
    at: str = ""
    rivals: list[str] = field(default_factory=list)  # typed in a table that did not have `value`

    @property
    def number(self) -> float | None:
        return None if isinstance(self.value, str) else self.value

    @property
    def text(self) -> str:
        return as_text(self.value)


Entries = dict[str, dict[str, Entry]]  # by an attempt's or a person's key, and then by column


@dataclass(frozen=True)
class Edit:
    """Something that has been typed, and the state of things that the instructor saw."""

    key: str
    column: str
    value: Value
    answer: str
    seen: Value  # the entry's value when the table or the page was made


def comment_column(column: str) -> str:
    return COMMENT if column == GRADE else COMMENT_ON + column


def as_text(value: Value) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else f"{round(value, 2):g}"


def read_value(lab: Lab, column: str, text: str, where: str) -> Value:
    """The number or the text that has been typed, or None if it is blank."""
    if not text.strip():
        return None
    maxima = {question.name: question.points for question in lab.questions}
    maxima[GRADE] = lab.out_of
    if column == ID:
        return text.strip()
    if column == ACCEPT:
        return _read_acceptance(text, where)
    if column not in (*maxima, LATE, EXTENSION):
        if len(text) > LONGEST_TEXT or "\0" in text:
            raise CourseError(
                f"{where}, {column} must be text of {LONGEST_TEXT:,} letters at most."
            )
        return text.replace("\r\n", "\n")

    number = read_number(text)
    if number is None or number > maxima.get(column, number):
        limit = f"from 0 to {maxima[column]:g}" if column in maxima else "of 0 or more"
        raise CourseError(f"{where}, {column} must be a number {limit}, not {text.strip()!r}.")
    return round(number, 2)


def _read_acceptance(text: str, where: str) -> str | None:
    word = text.strip().lower()
    if word not in ("x", "y", YES, "n", "no"):
        raise CourseError(f"{where}, {ACCEPT} must be x, yes, no or blank, not {text.strip()!r}.")
    return None if word in ("n", "no") else YES
