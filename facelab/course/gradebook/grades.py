"""One student's grade.

    The attempt that counts   the latest notebook that is this lab
    A question's points       the mark that was typed, or else the automatic one
    The penalty               days late, less any extension, at the class's rate for each day
    The grade                 the one that was typed, or else the points less the penalty

This gives a number wherever it can. Whether that number is known to be right is for review.py.
"""

import math
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property

from facelab.course.files import digest
from facelab.course.gradebook.attempts import Attempt
from facelab.course.gradebook.entries import ACCEPT, EXTENSION, GRADE, ID, LATE, Entries, Entry
from facelab.course.gradebook.order import credible_stamps, latest_of
from facelab.course.gradebook.people import Person, Roster
from facelab.course.gradebook.platforms import platform_named
from facelab.course.gradebook.platforms.base import Stamp
from facelab.course.gradebook.spreadsheet import read_number
from facelab.course.gradebook.to_do import Cause, ToDo
from facelab.course.marking.master import Lab, Question
from facelab.course.marking.result import Refusal, Result


@dataclass
class Rules:
    """What the commands have been told, which holds until they are told otherwise."""

    roster: Roster = field(default_factory=Roster)
    due: str = ""
    penalty: float = 0  # per cent of the lab's points, for each day or part of one
    column: str = ""  # part of the assignment's name on the platform
    maximum: float | None = None  # the assignment's points there, if the roster does not say


@dataclass
class Records:
    """What is on record for a whole class, in one lab."""

    lab: Lab
    rules: Rules = field(default_factory=Rules)
    entries: Entries = field(default_factory=dict)
    exported: dict[str, list[float]] = field(default_factory=dict)  # by person's ID, oldest first

    @property
    def platform_column(self) -> str | None:
        roster = self.rules.roster
        return platform_named(roster.platform).grade_column(
            roster, self.lab.name, self.rules.column
        )

    @property
    def platform_maximum(self) -> float | None:
        return self.rules.roster.maxima.get(self.platform_column or "") or self.rules.maximum

    def forget_superseded_exports(self) -> None:
        """Once an export is seen on the platform, only a person can bring back an earlier one."""
        for person in self.rules.roster.people:
            exported = self.exported.get(person.id, [])
            grade = read_number(person.grades.get(self.platform_column or "", ""))
            if grade is not None and grade in exported:
                del exported[: exported.index(grade)]

    def note_exported(self, id: str, grade: float) -> None:
        earlier = [each for each in self.exported.get(id, []) if each != grade]
        self.exported[id] = [*earlier, grade]


@dataclass(frozen=True)
class Lateness:
    days: float
    is_known: bool


@dataclass
class Student:
    records: Records
    person: Person
    attempts: list[Attempt] = field(default_factory=list)
    identity_doubt: ToDo | None = None  # about who this is, or about a file that may be theirs
    doubt_if_missing: ToDo | None = None  # why having no file may not mean that they sent none

    # The attempt that counts

    @cached_property
    def candidates(self) -> list[Attempt]:
        """Their notebooks of this lab. Failing that, whatever best shows what they sent."""
        labs = [each for each in self.attempts if each.is_the_lab]
        notebooks = [a for a in self.attempts if a.result.refusal != Refusal.NOT_A_NOTEBOOK]
        return labs or notebooks or self.attempts

    @cached_property
    def attempt(self) -> Attempt | None:
        """Of several that were handed in together, the best counts."""
        if not self.candidates:
            return None
        latest, _ = latest_of(self.candidates)
        return max(latest, key=lambda each: (each.result.total, each.content, each.place))

    @property
    def result(self) -> Result:
        return self.attempt.result if self.attempt else Result(refusal=Refusal.MISSING)

    # Entries

    @property
    def key(self) -> str:
        return self.attempt.key if self.attempt else self.personal_key

    @property
    def personal_key(self) -> str:
        return f"roster {self.person.id}"

    @cached_property
    def keys(self) -> list[str]:
        """All under which something may have been entered for them."""
        keys = [attempt.key for attempt in self.attempts]
        keys += [f"roster {id}" for id in (self.person.id, self.person.email) if id]
        return list(dict.fromkeys(keys))

    def key_for(self, column: str) -> str:
        """A group's members share the marks and comments for its notebook, but no decisions."""
        if self.person.group and column in (GRADE, EXTENSION, ACCEPT):
            return self.personal_key
        return self.key

    def entry(self, column: str) -> Entry:
        made = (self.records.entries.get(key, {}).get(column, Entry()) for key in self.keys)
        return max(made, key=lambda entry: entry.at)

    def answer(self, column: str) -> str:
        """A fingerprint of the work that an entry in this column is about."""
        if self.attempt is None:
            return ""
        if column == ID:
            return " ".join(sorted(digest(attempt.content) for attempt in self.attempts))
        if column in (GRADE, LATE):
            return self.attempt.content
        return self.attempt.answers.get(column, "")

    def has_changed(self, column: str) -> bool:
        """Whether the work has changed since the entry in this column was made."""
        entry = self.entry(column)
        return entry.value is not None and entry.answer != self.answer(column)

    def token(self, cause: Cause, detail: str = "") -> str:
        """What is entered to accept a to_do. It holds only for this work and these details."""
        return f"{cause}:{digest([self.answer(GRADE), detail])[:8]}"

    def has_accepted(self, token: str) -> bool:
        entry = self.entry(ACCEPT)
        return entry.value is not None and token in entry.answer.split()

    # Points

    def automatic(self, question: Question) -> float | None:
        """None if it is for the instructor to give."""
        if question.name in self.result.marks:
            return self.result.marks[question.name].points
        has_nothing_to_mark = self.result.refusal not in (None, Refusal.NOT_MARKED)
        return 0 if has_nothing_to_mark else None

    def points(self, question: Question) -> float | None:
        typed = self.entry(question.name).number
        return self.automatic(question) if typed is None else typed

    @property
    def unmarked_absent(self) -> list[str]:
        """The questions that their notebook lacks, and that have no mark by hand."""
        return [name for name in self.result.absent if self.entry(name).value is None]

    @property
    def questions(self) -> list[Question]:
        """Those of today's master, unless the instructor has accepted that they were set fewer."""
        questions = self.records.lab.questions
        if self.has_accepted(self.token(Cause.FEWER_QUESTIONS)):
            return [each for each in questions if each.name not in self.unmarked_absent]
        return questions

    @property
    def total(self) -> float | None:
        """The points for code."""
        points = [self.points(question) for question in self.questions if not question.manual]
        return None if None in points else round(sum(each or 0 for each in points), 2)

    @property
    def possible(self) -> float:
        return sum(question.points for question in self.questions if not question.manual)

    @property
    def out_of(self) -> float:
        return sum(question.points for question in self.questions)

    # Lateness

    @property
    def lateness(self) -> Lateness:
        """That of the attempt that counts, before any extension."""
        if self.attempt is None or not self.attempt.is_the_lab:
            return Lateness(self.entry(LATE).number or 0, is_known=True)
        typed = self.entry(LATE).number
        if typed is not None and not self.has_changed(LATE):
            return Lateness(typed, is_known=True)

        stated = self._stated_lateness(self.attempt)
        if typed is None:
            return stated
        # The days were typed for an earlier attempt, and may or may not be meant for this one.
        if stated.is_known:
            return Lateness(stated.days, is_known=typed == stated.days)
        return Lateness(max(typed, stated.days), is_known=False)

    def _stated_lateness(self, attempt: Attempt) -> Lateness:
        """If the same work was handed in twice, the first time is the one that matters."""
        stamps = credible_stamps(attempt, self.attempts)
        stated = [each for each in map(self._lateness_of, stamps) if each]
        known_first = sorted(stated, key=lambda each: not each.is_known)
        return min(known_first, key=lambda each: each.days, default=Lateness(0, is_known=False))

    def _lateness_of(self, stamp: Stamp) -> Lateness | None:
        if stamp.days_late is not None:
            days, report = stamp.days_late, self.person.report
            if stamp.time and stamp.time == report.time and report.days_late is not None:
                days = min(days, report.days_late)  # An extension may have been granted since.
            return Lateness(days, is_known=not stamp.is_estimate)
        if stamp.time and self.records.rules.due:
            delay = datetime.fromisoformat(stamp.time) - datetime.fromisoformat(
                self.records.rules.due
            )
            return Lateness(max(0, math.ceil(delay / timedelta(days=1))), is_known=True)
        return None

    @property
    def penalty(self) -> float:
        days = math.ceil(self.lateness.days - (self.entry(EXTENSION).number or 0))
        return round(max(0, days) * self.records.rules.penalty / 100 * self.out_of, 2)

    # The grade

    @property
    def earned(self) -> float | None:
        """The grade, unless one was typed in its place."""
        if self.total is None:
            return None
        points = sum(self.points(question) or 0 for question in self.questions)
        return max(0, round(points - self.penalty, 2))

    @property
    def grade(self) -> float | None:
        typed = self.entry(GRADE).number
        return self.earned if typed is None else typed

    def scaled_to(self, maximum: float) -> float | None:
        return None if self.grade is None else round(self.grade / self.out_of * maximum, 2)
