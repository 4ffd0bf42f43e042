"""grades.csv: writing it, and finding what has been typed into it since.

Each row ends with the code of a `Version`, which records how that row was written. So an edit is
known for what it is, even in a sorted table, or in one that sat open while the class was marked.
"""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

from facelab.course.errors import CourseError
from facelab.course.files import digest
from facelab.course.gradebook import review
from facelab.course.gradebook.entries import (
    ACCEPT,
    COMMENT,
    COMMENT_ON,
    EXTENSION,
    GRADE,
    ID,
    LATE,
    OLD_TOTAL,
    YES,
    Edit,
    Value,
    as_text,
    read_value,
)
from facelab.course.gradebook.grades import Records, Student
from facelab.course.gradebook.people import same_id
from facelab.course.gradebook.spreadsheet import is_resaved, read_number, read_table, table_bytes
from facelab.course.marking.master import Lab

TABLE = "grades.csv"
INPUTS = (ID, GRADE, LATE, EXTENSION, ACCEPT, COMMENT)  # and one for each question
SUMS = ("total", "possible", "out_of", "penalty")
DESCRIPTIONS = ("student", "file", "status", "to_do", "note", "row")
FIXED_COLUMNS = (*INPUTS, OLD_TOTAL, *SUMS, *DESCRIPTIONS)


@dataclass
class Version:
    """One row as it was written. The dictionaries are by column, and leave out what is blank."""

    key: str
    cells: dict[str, Value]  # updated with each edit that is read, so that it is read once
    seen: dict[str, Value]  # the entries' values
    answers: dict[str, str]
    other_keys: dict[str, str]  # for the columns whose entries are not filed under `key`


def write_table(records: Records, students: list[Student]) -> tuple[bytes, dict[str, Version]]:
    own_columns = _own_columns(records)
    header, rows, versions = [ID, "row"], [], {}
    for student in students:
        row = _row(student, own_columns)
        version = _version(student, row)
        # With the times in it, a code never comes back after an entry is made and then undone.
        times = [student.entry(column).at for column in row]
        row["row"] = code = f"r{digest([asdict(version), times])[:10]}"  # Excel leaves it as text.
        versions[code] = version
        header = list(row)
        rows.append(row.values())
    return table_bytes([header, *rows]), versions


def _own_columns(records: Records) -> list[str]:
    """Those that the instructor has added, or that belong to a question that has gone."""
    ours = {*INPUTS, *(question.name for question in records.lab.questions)}
    columns = dict.fromkeys(column for entries in records.entries.values() for column in entries)
    return [each for each in columns if each not in ours and not each.startswith(COMMENT_ON)]


def _row(student: Student, own_columns: list[str]) -> dict[str, Value]:
    lateness = student.lateness
    has_lateness = student.entry(LATE).value is not None or student.attempt is not None
    row: dict[str, Value] = {
        "student": student.person.name,
        ID: student.person.id,
        GRADE: student.grade,
        "out_of": student.out_of,
        "to_do": review.to_do_text(student),
        ACCEPT: YES if review.has_accepted_all(student) else None,
        LATE: lateness.days if has_lateness and lateness.is_known else None,
        EXTENSION: student.entry(EXTENSION).value,
        "penalty": student.penalty,
        "total": student.total,
        "possible": student.possible,
        "status": student.result.status,
    }
    for question in student.records.lab.questions:
        # A question that the notebook lacks is left blank, so that a 0 can be typed there.
        is_blank = question.name in student.unmarked_absent
        row[question.name] = None if is_blank else student.points(question)
    for column in COMMENT, *own_columns:
        row[column] = student.entry(column).value
    row["file"] = student.attempt.name if student.attempt else ""
    row["note"] = " ".join(" ".join(review.notes(student)).split())[:1000]
    return row


def _version(student: Student, row: dict[str, Value]) -> Version:
    version = Version(student.key, cells={}, seen={}, answers={}, other_keys={})
    for column in row:
        if column in DESCRIPTIONS:
            continue
        if row[column] is not None:
            version.cells[column] = row[column]
        if (value := student.entry(column).value) is not None:
            version.seen[column] = value
        if answer := student.answer(column):
            version.answers[column] = answer
        if (key := student.key_for(column)) != student.key:
            version.other_keys[column] = key
    version.cells["note"] = row["note"]
    version.answers[ACCEPT] = " ".join(review.acceptable(student))
    return version


def read_edits(lab: Lab, path: Path, versions: dict[str, Version]) -> Iterator[Edit]:
    if not path.exists():
        return
    sheet = read_table(path, ["row", GRADE])
    for row in sheet.rows:
        version = _version_of(row, versions, path)
        if version is None:
            continue
        where = f"In {path}, for {row.get('student', '')} {row.get(ID, '')}".strip()
        typed = _typed_cells(row, version, sheet.is_unicode, where)

        _refuse_edits_to_sums(row, typed, lab, where)
        _refuse_edit_to_note(row, version, sheet.is_unicode, where)
        for column, text in typed.items():
            value = read_value(lab, column, text, where)
            # The next reading of this same row must find no edit.
            version.cells[column] = text.strip() if column == ACCEPT else value
            if column not in SUMS:
                key = version.other_keys.get(column, version.key)
                answer = version.answers.get(column, "")
                yield Edit(key, column, value, answer, version.seen.get(column))


def _refuse_edits_to_sums(row: dict[str, str], typed: dict[str, str], lab: Lab, where: str) -> None:
    """The total may be corrected along with a mark, if it is then the sum of the marks."""
    marks = [read_number(row.get(question.name, "")) or 0 for question in lab.autograded]
    is_true_total = read_number(typed.get("total", "")) == round(sum(marks), 2)
    for column in SUMS:
        if column in typed and not (column == "total" and is_true_total):
            raise CourseError(
                f"{where}, {column} has been changed, but it is worked out. Put it back, and "
                "type under a question, late, extension or grade."
            )


def _refuse_edit_to_note(
    row: dict[str, str], version: Version, is_unicode: bool, where: str
) -> None:
    note, written = row.get("note", ""), version.cells.get("note")
    if (
        written is not None
        and note.strip()
        and not _is_unchanged("note", written, note, is_unicode)
    ):
        raise CourseError(
            f"{where}, note is written by facelab, so what you typed there would be lost. "
            "Move it to a column of your own, and empty that cell."
        )


def _version_of(row: dict[str, str], versions: dict[str, Version], path: Path) -> Version | None:
    """None for a row that is no student's, such as one of averages."""
    code = row["row"].strip() if "row" in row else None
    if code == "" and not row.get(ID, "").strip():
        return None
    if code == "":
        raise CourseError(
            f"{path} has a new row, for {row[ID]}. Remove it, and add them to the roster or "
            "grade a file of theirs. Then they will have a row to type in."
        )
    if code is None or code not in versions:
        raise CourseError(
            f"{path} needs its column `row` as facelab wrote it. Undo the change, or move the "
            "file away, and a new one will be written with all that was read from it before."
        )
    return versions[code]


def _typed_cells(
    row: dict[str, str], version: Version, is_unicode: bool, where: str
) -> dict[str, str]:
    typed = {}
    for column, text in row.items():
        old = version.cells.get(column)
        if not column or column in DESCRIPTIONS or _is_unchanged(column, old, text, is_unicode):
            continue
        has_lost_letters = "?" in text and not as_text(old).isascii()
        if not is_unicode and (has_lost_letters or not text.isascii()):
            raise CourseError(
                f"{where}, {column} has letters that a plain CSV file does not keep for certain. "
                "In Excel, check that cell, and then choose Save As, and CSV UTF-8."
            )
        typed[column] = text
    return typed


def _is_unchanged(column: str, old: Value, new: str, is_unicode: bool) -> bool:
    if not new.strip() or old in (None, ""):
        return not new.strip() and old in (None, "")
    if isinstance(old, int | float):
        return read_number(new) == round(old, 2)
    if column in (ID, ACCEPT):
        new = new.strip()
    if column == ID and same_id(as_text(old), new):
        return True
    return is_resaved(as_text(old), new, is_unicode)
