"""The folder of one lab's grades: reading it, making entries, and writing it again."""

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from facelab.course.files import Folder, digest, is_held_open, put
from facelab.course.grading.marking import Mark
from facelab.course.grading.result import Result
from facelab.course.grading.senders import Sender
from facelab.course.master import Lab, code_cells
from facelab.course.records import pages
from facelab.course.records.attempts import Attempt
from facelab.course.records.roster import Person, Roster
from facelab.course.records.students import IGNORE, Entries, Entry, Rules, Student, gather
from facelab.course.records.table import COMMENT, TABLE, Versions, read_edits, write_table
from facelab.course.support import CourseError

STATE = ".facelab"
CLASS, BY_HAND = f"{STATE}/class.json", "by_hand.json"
OWNER, WRITTEN = f"{STATE}/lab", f"{STATE}/written.json"
FORMAT = 2


def marking_scheme(lab: Lab) -> str:
    """A fingerprint of all in a master that could change an automatic mark."""
    return digest([lab.tests, repr(lab.questions), code_cells(lab.solved)])


class Register:
    """Open one with `opened`, which keeps other commands out until it is written."""

    def __init__(self, lab: Lab, out: Path) -> None:
        self.lab, self.out = lab, out
        state, by_hand = _read(out / CLASS), _read(out / BY_HAND)
        if state.get("format", FORMAT) > FORMAT:
            raise CourseError(f"{out} was written by a later facelab. Upgrade this one.")
        self.exists = bool(state)
        self.scheme: str = state.get("scheme", "")
        self.passed_over: list[str] = state.get("passed_over", [])
        self.versions: Versions = state.get("versions", {})
        self.attempts = [self._attempt(**each) for each in state.get("attempts", [])]
        self.rules = Rules(**state.get("rules", {}))
        if roster := state.get("rules", {}).get("roster"):
            self.rules.roster = Roster(
                **roster | {"people": [Person(**p) for p in roster["people"]]}
            )
        self.entries: Entries = {
            key: {column: Entry(**entry) for column, entry in columns.items()}
            for key, columns in by_hand.items()
        }
        self.was_edited = False

    def _attempt(self, sender: dict, result: dict, **rest: Any) -> Attempt:
        marks = {name: Mark(**mark) for name, mark in result.pop("marks").items()}
        return Attempt(sender=Sender(**sender), result=Result(self.lab, marks, **result), **rest)

    def students(self) -> list[Student]:
        return gather(self.lab, self.rules, self.entries, self.attempts)

    def enter(self, key: str, column: str, value: Any, answer: str, comment: str) -> None:
        now = datetime.now(UTC).isoformat(timespec="microseconds")
        self.entries.setdefault(key, {})[column] = Entry(value, comment, answer, now)

    def take(self, edits: Iterable[tuple[str, str, Any, str]]) -> None:
        """Make entries of what has been typed into a table."""
        owners = {key: student for student in self.students() for key in student.keys}
        for key, column, value, answer in edits:
            kept = "grade" if column == COMMENT else column
            old = owners[key].entry(kept) if key in owners else Entry()
            if column == COMMENT:
                self.enter(key, kept, old.value, old.answer, value or "")
                continue
            if column == "id" and value:
                value = self._checked_id(key, value)
            self.enter(key, column, value, answer, old.comment)
            self.was_edited = True

    def _checked_id(self, key: str, typed: str) -> str:
        roster, where = self.rules.roster, f"In {self.out / TABLE}, the id {typed}"
        attempt = next((each for each in self.attempts if each.key == key), None)
        if attempt is None:
            raise CourseError(f"{where} is in a row with no file. Type it in the file's row.")
        if typed.lower() == IGNORE:
            return IGNORE
        is_fixed = roster.knows_ids_of(attempt.sender) or (attempt.sender.id and not roster.people)
        # With no receipt, a Blackboard user name may have been misread.
        if is_fixed and (attempt.sender.platform != "Blackboard" or attempt.sender.name):
            raise CourseError(f"{where} is not that of the account that sent {attempt.name}.")
        if roster.people and len(roster.with_id(typed)) != 1:
            raise CourseError(f"{where} is not that of one person on the roster.")
        return typed

    def write(self, only: str | None = None, moved: Iterable[Path] = ()) -> list[Student]:
        """Write the records, the table and the pages: of students, `only` the one with that key."""
        folder, students = Folder(self.out, WRITTEN), self.students()
        table, versions = write_table(self.lab, students, self.entries)
        self.versions |= versions
        files: dict[str, bytes | None] = {}
        every_page = only is None or self.was_edited
        if every_page:
            files = dict.fromkeys(name for name in folder.written if name.startswith("feedback/"))
        for student in students:
            if student.attempt and (every_page or student.key == only):
                files[student.page] = pages.feedback(student, student.attempt.notebook(self.out))
        files["summary.html"] = pages.summary(self.lab, students, self.passed_over)
        # A table that stays as it is can still be typed in, since its rows carry their versions.
        table_can_wait = self.exists and is_held_open(self.out / TABLE)
        if not table_can_wait:
            files[TABLE] = table
        elif only is None:
            print(
                f"{self.out / TABLE} is open in another program, so it does not show the latest "
                f"marks. They are saved. Close it, and run: facelab grade {self.lab.name}"
            )
        state = {
            "format": FORMAT,
            "scheme": self.scheme,
            "rules": self.rules,
            "passed_over": self.passed_over,
            "attempts": self.attempts,
            "versions": self.versions,
        }
        records = [(self.out / BY_HAND, _json(self.entries, 1)), (self.out / CLASS, _json(state))]
        files = dict.fromkeys(path.relative_to(self.out).as_posix() for path in moved) | files
        copies = folder.set_aside(files, "earlier", everything=not self.exists)
        put([*copies, *records, *folder.changes(files)])
        return students


@contextmanager
def opened(lab: Lab, out: Path, to_grade: bool = False) -> Iterator[Register]:
    """The register, with all that has been typed into its table."""
    owner = out / OWNER
    if owner.exists() and (other := owner.read_text(encoding="utf-8")) != lab.name:
        raise CourseError(f"{out} holds the grades for {other}. Choose another --out.")
    if not to_grade and not (out / CLASS).exists():
        raise CourseError(f"First run: facelab grade {lab.name} SUBMISSIONS --out {out}")
    put([(owner, lab.name.encode())])
    with FileLock(out / STATE / "lock"):
        register = Register(lab, out)
        if not to_grade and register.scheme != marking_scheme(lab):
            raise CourseError(f"The master has changed. Run: facelab grade {lab.name} --out {out}")
        if register.exists:
            register.take(read_edits(lab, out / TABLE, register.versions))
        yield register


def _read(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise CourseError(f"{path} is damaged, so nothing was changed: {error}") from None


def _json(value: Any, indent: int | None = None) -> bytes:
    def fields(item: Any) -> dict[str, Any]:
        if isinstance(item, Attempt | Result):
            return {name: each for name, each in vars(item).items() if name != "lab"}
        return asdict(item)

    text = json.dumps(value, default=fields, indent=indent, ensure_ascii=False)
    return text.encode(errors="replace")
