"""The people in a class, and what their platform's roster says about each."""

from dataclasses import dataclass, field
from enum import StrEnum


class State(StrEnum):
    NOT_STATED = "not stated"  # The roster says nothing about submissions.
    NOT_UNDERSTOOD = "not understood"
    NO_SUBMISSION = "no submission"
    STILL_OPEN = "still open"  # The student has been given more time, or another attempt.
    DRAFT = "draft"
    SUBMITTED = "submitted"


@dataclass
class Report:
    """A student's latest submission, as it stood when the roster was downloaded."""

    state: State = State.NOT_STATED
    wording: str = ""  # the platform's own
    time: str = ""  # in ISO form, by the platform's clock
    days_late: int | None = None
    graded_time: str = ""  # when the grade last changed, in ISO form
    graded_wording: str = ""  # the same, as the platform wrote it


@dataclass
class Person:
    name: str
    id: str = ""
    ids: dict[str, str] = field(default_factory=dict)  # by their columns in the roster
    section: str = ""
    group: str = ""  # in an assignment that groups hand in together
    report: Report = field(default_factory=Report)
    grades: dict[str, str] = field(default_factory=dict)  # on the platform, by the roster's columns

    @property
    def email(self) -> str:
        return self.ids.get("email address") or self.ids.get("email", "")

    @property
    def label(self) -> str:
        return f"{self.name} ({self.id})" if self.id else self.name


@dataclass
class Roster:
    people: list[Person] = field(default_factory=list)
    platform: str = ""  # the name of the platform whose own file this is, if any
    maxima: dict[str, float | None] = field(default_factory=dict)  # of its columns of grades
    is_anonymous: bool = False

    def with_id(self, text: str) -> list[Person]:
        """Those who have this as their main ID, or failing that as another."""
        by_main_id = [person for person in self.people if same_id(person.id, text)]
        if by_main_id:
            return by_main_id
        return [p for p in self.people if any(same_id(id, text) for id in p.ids.values())]

    def is_older_than(self, other: "Roster") -> bool:
        """Whether the times in the two show that this one was downloaded first."""
        theirs = {person.id: person.report for person in other.people}
        pairs = []
        for person in self.people:
            if report := theirs.get(person.id):
                pairs.append((person.report.time, report.time))
                pairs.append((person.report.graded_time, report.graded_time))
        has_earlier = any(ours < other for ours, other in pairs)
        has_later = any(ours > other for ours, other in pairs)
        return self.platform == other.platform and has_earlier and not has_later


def same_id(one: str, other: str) -> bool:
    """Excel drops an ID's leading zeros."""
    return bool(one) and one.lower().lstrip("#0") == other.lower().lstrip("#0")
