"""One student's attempts and entries by hand, and the grade that they come to."""

import math
import re
import sys
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from facelab.course.files import digest
from facelab.course.grading.result import Result
from facelab.course.master import Lab, Question
from facelab.course.records.attempts import Attempt
from facelab.course.records.roster import Person, Roster, same_id

IGNORE = "ignore"  # typed as a file's id
OLD_TOTAL = "old_total"  # typed over the total in an earlier release's table


@dataclass
class Entry:
    """What an instructor has put in one column, for one student."""

    value: Any = None
    comment: str = ""
    answer: str = ""  # the fingerprint of what was in front of them
    at: str = ""


Entries = dict[str, dict[str, Entry]]  # by an attempt's or a student's key, and then by column


@dataclass
class Rules:
    """What `facelab grade` has been told, which holds until it is told otherwise."""

    roster: Roster = field(default_factory=Roster)
    roster_arrival: int = 0
    due: str = ""
    penalty: float = 0  # per cent of the lab's points, for each day or part of one


@dataclass
class Student:
    lab: Lab
    rules: Rules
    entries: Entries
    person: Person
    attempts: list[Attempt] = field(default_factory=list)
    doubt: str = ""  # about who this is, or about a file that may be theirs

    @cached_property
    def latest(self) -> list[Attempt]:
        """The latest attempt that is this lab, or several if nothing tells their order."""
        usable = [each for each in self.attempts if each.answers] or self.attempts
        usable = [each for each in usable if each.result.refusal != "not a notebook"] or usable
        is_dated = all(each.sender.when or each.sender.upload for each in usable)

        def order(each: Attempt) -> tuple:
            return (each.sender.when, each.sender.upload) * is_dated, each.arrival

        last = max(map(order, usable), default=None)
        return [each for each in usable if order(each) == last]

    @cached_property
    def attempt(self) -> Attempt | None:
        return max(self.latest, key=lambda each: each.result.total, default=None)

    @property
    def result(self) -> Result:
        return self.attempt.result if self.attempt else Result(self.lab, {}, "missing")

    @property
    def label(self) -> str:
        return f"{self.person.name} ({self.person.id})" if self.person.id else self.person.name

    @property
    def key(self) -> str:
        return self.attempt.key if self.attempt else f"roster {self.person.id}"

    @property
    def keys(self) -> list[str]:
        return [*(each.key for each in self.attempts), f"roster {self.person.id}"]

    @property
    def page(self) -> str:
        """Safe on any system. A long name keeps its end, which is where a student's ID comes."""
        encoding = sys.getfilesystemencoding()
        label = self.label.encode(encoding, errors="replace").decode(encoding)
        words = re.sub(r"\W+", "_", label).strip("_")
        return f"feedback/{words[-60:]}_{digest(self.key)[:6]}.html"

    def entry(self, column: str) -> Entry:
        made = (self.entries.get(key, {}).get(column, Entry()) for key in self.keys)
        return max(made, key=lambda entry: entry.at)

    def answer(self, column: str) -> str:
        """A fingerprint of the work that an entry in this column is about."""
        if self.attempt is None:
            return ""
        whole = self.attempt.content if column in ("grade", "late") else ""
        return self.attempt.answers.get(column, whole)

    def has_changed(self, column: str) -> bool:
        entry = self.entry(column)
        return entry.value is not None and entry.answer != self.answer(column)

    def automatic(self, question: Question) -> float | None:
        if question.name in self.result.marks:
            return self.result.marks[question.name].points
        return 0 if self.result.refusal not in ("", "not marked") else None

    def points(self, question: Question) -> float | None:
        typed = self.entry(question.name).value
        return self.automatic(question) if typed is None else typed

    @property
    def asked(self) -> list[Question]:
        """A question that their copy of the lab lacks counts only if it has a mark by hand."""
        absent = self.result.absent
        return [q for q in self.lab.questions if q.name not in absent or self.points(q) is not None]

    @property
    def total(self) -> float | None:
        points = [self.points(q) for q in self.asked if not q.manual]
        return None if None in points else round(sum(filter(None, points)), 2)

    @property
    def possible(self) -> float:
        return sum(question.points for question in self.asked if not question.manual)

    @property
    def out_of(self) -> float:
        return sum(question.points for question in self.asked)

    @property
    def late(self) -> float | None:
        """Days, before any extension. None if nothing says."""
        if self.entry("late").value is not None and not self.has_changed("late"):
            return self.entry("late").value
        if self.attempt is None:
            return None
        sender = self.attempt.sender
        if sender.platform == "Canvas":  # Its one day must not replace more that were typed.
            return None if sender.late and self.has_changed("late") else int(sender.late)
        if sender.when and self.rules.due:
            delay = datetime.fromisoformat(sender.when) - datetime.fromisoformat(self.rules.due)
            return max(0, math.ceil(delay.total_seconds() / 86400))
        is_in_worksheet = sender.platform and self.attempt.arrival <= self.rules.roster_arrival
        return self.person.late if is_in_worksheet else None

    @property
    def penalty(self) -> float:
        late = self.entry("late").value if self.late is None else self.late
        days = max(0, math.ceil((late or 0) - (self.entry("extension").value or 0)))
        return round(days * self.rules.penalty / 100 * self.out_of, 2)

    @property
    def earned(self) -> float | None:
        """The grade, unless one was typed in its place."""
        marks = sum(self.points(question) or 0 for question in self.asked)
        return None if self.total is None else max(0, round(marks - self.penalty, 2))

    @property
    def grade(self) -> float | None:
        typed = self.entry("grade").value
        return self.earned if typed is None else typed

    def task(self, column: str) -> str:
        """What is left to do in this column."""
        if self.has_changed(column):
            return "changed since it was marked"
        question = next((q for q in self.asked if q.name == column), None)
        if question and (self.points(question) or 0) > question.points:
            return "more than the question is now worth"
        is_settled = any(self.entry(each).value is not None for each in (column, "grade"))
        if question is None or is_settled:
            return ""
        mark = self.result.marks.get(column)
        return (
            "needs a look" if mark and mark.doubt else "to mark" * (self.points(question) is None)
        )

    @property
    def to_do(self) -> list[str]:
        """All that keeps this grade from being given back."""
        columns = [*(question.name for question in self.asked), "grade"]
        tasks = [f"{column}: {self.task(column)}." for column in columns if self.task(column)]
        if self.rules.penalty and self.attempt and self.late is None:
            tasks.append("late: not known for this attempt, so type the days.")
        if self.entry(OLD_TOTAL).value is not None:
            tasks.append(f"{OLD_TOTAL}: you had typed this total. Correct grade, and empty it.")
        return [self.doubt] * bool(self.doubt) + tasks

    @property
    def notes(self) -> list[str]:
        notes = [self.result.note]
        if typed := [q.name for q in self.lab.autograded if self.entry(q.name).value is not None]:
            notes.append(f"Marked by hand: {', '.join(typed)}.")
        if self.attempt and self.attempt.sender.late and self.entry("late").value is None:
            notes.append("Canvas does not say how late, so it counts as one day.")
        rest = [a for a in self.attempts if a is not self.attempt]
        if others := [a.name for a in rest if a.answers or a.result.refusal == "unreadable"]:
            rule = "best" if self.attempt and self.attempt.answers and self.latest[1:] else "latest"
            notes.append(f"The {rule} readable notebook counts, and not {', '.join(others)}.")
        return [note for note in notes if note]


def gather(lab: Lab, rules: Rules, entries: Entries, attempts: list[Attempt]) -> list[Student]:
    """One for each person. A file that could be somebody else's stays apart, with its doubt."""
    roster = rules.roster
    known = {person.id: Student(lab, rules, entries, person) for person in roster.people}
    apart: dict[str, Student] = {}
    typed = {a.key: entries.get(a.key, {}).get("id", Entry()).value for a in attempts}
    claims = [(a, _claimants(a, typed[a.key], roster)) for a in attempts if typed[a.key] != IGNORE]
    senders = defaultdict(set)
    for attempt, people in claims:
        if attempt.sender.platform and len(people) == 1:
            senders[people[0].id].add(attempt.key)

    for attempt, people in claims:
        # Two accounts on a platform are two people, even if the roster has one of that name.
        is_shared = attempt.sender.platform and people and len(senders[people[0].id]) > 1
        is_vague = not attempt.sender.platform and not any(
            p.is_all_of(attempt.name) for p in people
        )
        if len(people) == 1 and (typed[attempt.key] or not (is_shared or is_vague)):
            student = known.setdefault(people[0].id, Student(lab, rules, entries, people[0]))
        else:
            unknown = Student(lab, rules, entries, Person(_label(attempt)))
            student = apart.setdefault(attempt.key, unknown)
            if people or roster.people:
                choices = " or ".join(f"{p.name} ({p.id})" for p in people)
                guess = f"It could be {choices}" if people else "It matches nobody on the roster"
                student.doubt = f"Whose is this? {guess}. Type an id, or {IGNORE}."
        student.attempts.append(attempt)

    for attempt, people in claims:
        if attempt.key in apart:
            missing = [each for each in known.values() if not each.attempts]
            missing *= not roster.knows_ids_of(attempt.sender)
            for student in [known[p.id] for p in people if p.id in known] or missing:
                student.doubt = student.doubt or f"They may have sent {attempt.name}."
    return sorted([*known.values(), *apart.values()], key=lambda s: (s.person.name.lower(), s.key))


def _claimants(attempt: Attempt, typed: str | None, roster: Roster) -> list[Person]:
    if roster.people:
        return roster.with_id(typed) if typed else roster.candidates(attempt.sender, attempt.name)
    is_as_sent = not typed or same_id(attempt.sender.id, typed)
    id = attempt.sender.id if is_as_sent else typed
    return [Person(_label(attempt), id)] if id else []


def _label(attempt: Attempt) -> str:
    return attempt.sender.name or attempt.sender.id or attempt.name.removesuffix(".ipynb")
