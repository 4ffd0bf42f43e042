"""The folder of one lab's grades: reading it, making entries, and writing it again.

The fields of the dataclasses that are stored are the keys in the files. If you change one, raise
FORMAT, and add a step to migration.py.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from facelab.course.errors import CourseError
from facelab.course.files import Folder, fingerprint, is_held_open, put
from facelab.course.gradebook import migration, pages, review
from facelab.course.gradebook.attempts import Attempt, marking_scheme
from facelab.course.gradebook.entries import ACCEPT, ID, YES, Edit, Entry, Value, as_text
from facelab.course.gradebook.grades import Records, Rules, Student
from facelab.course.gradebook.identity import checked_id, gather, is_ignored, require_right_roster
from facelab.course.gradebook.people import Person, Report, Roster, State
from facelab.course.gradebook.platforms.base import Sender, Stamp
from facelab.course.gradebook.table import TABLE, Version, read_edits, write_table
from facelab.course.marking.master import Lab
from facelab.course.marking.result import Mark, Refusal, Result, StopReason

FORMAT = 3
STATE = ".facelab"
CLASS, OWNER, WRITTEN = f"{STATE}/class.json", f"{STATE}/lab", f"{STATE}/written.json"
BY_HAND = "by_hand.json"
EARLIER = "earlier"  # for copies of files that had been edited


class Store:
    """Get one from `opened`, which keeps other commands out until it is written."""

    def __init__(self, lab: Lab, out: Path) -> None:
        self.lab, self.out = lab, out
        state, by_hand = _read_json(out / CLASS), _read_json(out / BY_HAND)
        self.exists = bool(state)
        if state.get("format", FORMAT) > FORMAT:
            raise CourseError(f"{out} was written by a later facelab. Upgrade this one.")
        if state.get("format") == 2:
            state, by_hand = migration.from_format_2(state, by_hand, lab, out)

        self.scheme: str = state.get("scheme", "")
        self.passed_over: list[str] = state.get("passed_over", [])
        self.replaced_rosters: list[str] = state.get("replaced_rosters", [])  # their fingerprints
        self.attempts = [_attempt_from(each) for each in state.get("attempts", [])]
        self.versions = {code: Version(**row) for code, row in state.get("versions", {}).items()}
        entries = {
            key: {column: Entry(**entry) for column, entry in columns.items()}
            for key, columns in by_hand.items()
        }
        rules = _rules_from(state["rules"]) if state else Rules()
        self.records = Records(lab, rules, entries, state.get("exported", {}))
        self._table_was_edited = False

    def students(self) -> list[Student]:
        return gather(self.records, self.attempts)

    def take_roster(self, roster: Roster) -> bool:
        """Make this the class's roster, unless the class has a later one. Gives whether it did."""
        require_right_roster(roster, self.attempts)
        current = self.records.rules.roster
        if roster.is_older_than(current) or _fingerprint(roster) in self.replaced_rosters:
            return False
        if current.maxima and roster != current:  # Canvas's has no times to tell its age by.
            self.replaced_rosters.append(_fingerprint(current))
        self.records.rules.roster = roster
        self.records.forget_superseded_exports()
        return True

    def enter(self, key: str, column: str, value: Value, answer: str) -> None:
        self._put(key, column, Entry(value, answer))

    def _put(self, key: str, column: str, entry: Entry) -> None:
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        self.records.entries.setdefault(key, {})[column] = replace(entry, at=now)

    def accept(self, student: Student, cause: str) -> bool:
        """Accept a student's to_do of this kind. Gives whether they had one."""
        tokens = review.acceptable(student)
        accepted = [token for token in tokens if student.has_accepted(token)]
        new = [t for t in tokens if tokens[t].cause == cause and t not in accepted]
        if new:
            self.enter(student.key_for(ACCEPT), ACCEPT, YES, " ".join(accepted + new))
        return bool(new)

    def take_edits(self, edits: Iterable[Edit]) -> None:
        """Enter what was typed in a table. Where an entry has changed since, both are kept."""
        owners = {key: student for student in self.students() for key in student.keys}
        for edit in edits:
            self._table_was_edited = True
            current = self.records.entries.get(edit.key, {}).get(edit.column, Entry())
            if edit.key in owners and edit.column != ID:
                current = owners[edit.key].entry(edit.column)

            value = edit.value
            if edit.column == ID and value:
                attempt = next((each for each in self.attempts if each.key == edit.key), None)
                roster = self.records.rules.roster
                value = checked_id(as_text(value), attempt, roster, f"In {self.out / TABLE}")
            is_conflict = current.value not in (edit.seen, value) and edit.column != ACCEPT
            if is_conflict:
                rivals = [*current.rivals, as_text(value)]
                self._put(edit.key, edit.column, replace(current, rivals=rivals))
            else:
                self.enter(edit.key, edit.column, value, edit.answer)

    def write(
        self, only: str | None = None, more: dict[str, bytes | None] | None = None
    ) -> list[Student]:
        """Write the records, the table, the pages and any `more` files, all or none.

        If `only` is a key, the other students' pages are left as they are.
        """
        folder, students = Folder(self.out, WRITTEN), self.students()
        files = (more or {}) | self._pages(students, folder, only)
        table, versions = write_table(self.records, students)
        # A table that stays as it is can still be typed in, since its rows carry their versions.
        if not (self.exists and is_held_open(self.out / TABLE)):
            files[TABLE] = table
            self.versions |= versions
        elif only is None:
            print(
                f"{self.out / TABLE} is open in another program, so it does not show the latest "
                f"marks. They are saved. Close it, and run: facelab grade {self.lab.name}"
            )

        state = {
            "format": FORMAT,
            "scheme": self.scheme,
            "rules": self.records.rules,
            "exported": self.records.exported,
            "replaced_rosters": self.replaced_rosters,
            "passed_over": self.passed_over,
            "attempts": self.attempts,
            "versions": self.versions,
        }
        stored = [
            (self.out / BY_HAND, _json(self.records.entries, indent=1)),
            (self.out / CLASS, _json(state)),
        ]
        copies = folder.set_aside(files, EARLIER, everything=not self.exists)
        put([*copies, *stored, *folder.changes(files)])
        return students

    def _pages(
        self, students: list[Student], folder: Folder, only: str | None
    ) -> dict[str, bytes | None]:
        files: dict[str, bytes | None] = {}
        is_every_page = only is None or self._table_was_edited
        if is_every_page:  # Pages that no student has now are removed.
            files = dict.fromkeys(name for name in folder.written if name.startswith("feedback/"))
        for student in students:
            if student.attempt and (is_every_page or only in student.keys):
                files[pages.page_name(student)] = pages.feedback(student, self.out)
        ignored = [each.name for each in self.attempts if is_ignored(self.records, each)]
        files["summary.html"] = pages.summary(self.lab, students, self.passed_over + ignored)
        return files


@contextmanager
def opened(lab: Lab, out: Path, to_grade: bool = False) -> Iterator[Store]:
    """The store, with all that has been typed into its table."""
    owner = out / OWNER
    if owner.exists() and (other := owner.read_text(encoding="utf-8")) != lab.name:
        raise CourseError(f"{out} holds the grades for {other}. Choose another --out.")
    if not to_grade and not (out / CLASS).exists():
        raise CourseError(f"First run: facelab grade {lab.name} SUBMISSIONS --out {out}")
    if not owner.exists():
        put([(owner, lab.name.encode())])
    with FileLock(out / STATE / "lock"):
        store = Store(lab, out)
        if not to_grade and store.scheme != marking_scheme(lab):
            raise CourseError(f"The master has changed. Run: facelab grade {lab.name} --out {out}")
        if store.exists:
            store.take_edits(read_edits(lab, out / TABLE, store.versions))
        yield store


def _read_json(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise CourseError(f"{path} is damaged, so nothing was changed: {error}") from None


def _json(value: Any, indent: int | None = None) -> bytes:
    text = json.dumps(value, default=vars, indent=indent, ensure_ascii=False)
    return text.encode(errors="replace")


def _fingerprint(roster: Roster) -> str:
    return fingerprint(_json(roster))


def result_bytes(result: Result) -> bytes:
    return _json(result)


def result_from(stored: dict[str, Any]) -> Result:
    result = Result(reason=stored["reason"])
    if stored["refusal"]:
        result.refusal = Refusal(stored["refusal"])
    for name, fields in stored["marks"].items():
        mark = result.marks[name] = Mark(**fields)
        mark.stop_reason = StopReason(mark.stop_reason) if mark.stop_reason else None
    return result


def _attempt_from(stored: dict[str, Any]) -> Attempt:
    parts: dict[str, Any] = {
        "sender": Sender(**stored["sender"]),
        "stamps": [Stamp(**stamp) for stamp in stored["stamps"]],
        "result": result_from(stored["result"]),
    }
    return Attempt(**stored | parts)


def _rules_from(stored: dict[str, Any]) -> Rules:
    people = []
    for fields in stored["roster"]["people"]:
        report = Report(**fields["report"])
        report.state = State(report.state)
        people.append(Person(**fields | {"report": report}))
    rules = Rules(**stored)
    rules.roster = Roster(**stored["roster"] | {"people": people})
    return rules
