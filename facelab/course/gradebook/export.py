"""`facelab export`: the grades that are known, and their pages, as the platform imports them."""

from dataclasses import replace
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from facelab.course.errors import CourseError
from facelab.course.gradebook import pages, review
from facelab.course.gradebook.grades import Records, Student
from facelab.course.gradebook.people import Person, Roster
from facelab.course.gradebook.platforms import PLATFORMS, platform_named
from facelab.course.gradebook.platforms.base import Platform
from facelab.course.gradebook.spreadsheet import table_bytes
from facelab.course.gradebook.store import Store, opened
from facelab.course.gradebook.table import TABLE
from facelab.course.marking.master import Lab

GRADEBOOK, FEEDBACK = "gradebook.csv", "feedback.zip"


def export(
    lab: Lab, out: Path, roster: Roster | None, column: str | None, out_of: float | None
) -> None:
    with opened(lab, out) as store:
        records = store.records
        records.rules.column = column or records.rules.column
        records.rules.maximum = out_of or records.rules.maximum
        _take_fresh_roster(store, roster)
        platform = _platform_of(store)
        platform.require_roster(records.rules.roster)
        column, maximum = _column(records), _maximum(records)
        if out_of and out_of != maximum:
            raise CourseError(
                f"The roster gives a maximum of {maximum:g}. Run it without --out-of."
            )

        students = store.students()
        grades: list[tuple[Person, float]] = []
        feedback: dict[str, bytes] = {}
        left_out, to_send = [], []
        for student in students:
            account, grade = _account(student, platform), student.scaled_to(maximum)
            if review.to_do(student) or grade is None or account is None:
                reason = review.to_do_text(student) or f"No {platform.name} ID is known."
                left_out.append(f"{student.person.label}: {reason}")
                continue
            grades.append((account, grade))
            records.note_exported(student.person.id, grade)
            if student.attempt is None:
                continue
            serial = max(stamp.serial for each in student.attempts for stamp in each.stamps)
            if name := platform.feedback_name(account, serial, lab.name):
                feedback[name] = pages.feedback(student, out)
            else:
                to_send.append(f"{student.person.label}: {pages.page_name(student)}")

        table = table_bytes(platform.gradebook(grades, column, maximum), for_excel=False)
        store.write(more={GRADEBOOK: table, FEEDBACK: _zipped(feedback)})

    print(f"For {platform.name}, out of {maximum:g}, in the column {column!r}:")
    print(f"  {out / GRADEBOOK} has {len(grades)} of {len(students)} students' grades")
    print(f"  {out / FEEDBACK} has {len(feedback)} pages")
    print(platform.upload_advice)
    zeros = [
        f"{student.person.label}: {student.result.refusal}"
        for student in students
        if student.result.refusal and student.grade == 0 and not review.to_do(student)
    ]
    lists = {"Given 0:": zeros, "Send these pages yourself:": to_send, "Left out:": left_out}
    for heading, lines in lists.items():
        if lines:
            print(heading, *lines, sep="\n  ")


def _take_fresh_roster(store: Store, roster: Roster | None) -> None:
    if roster is None and store.records.exported:
        raise CourseError(
            "These grades have been exported before, and some may have been changed on the "
            "platform since. Download the roster again, and give it with --roster. If you have "
            "not uploaded anything yet, the roster that you have will do."
        )
    if roster and not store.take_roster(roster):
        raise CourseError(
            "That roster is older than the one that this class has. Download it again."
        )


def _platform_of(store: Store) -> Platform:
    names = {attempt.sender.platform for attempt in store.attempts} - {""}
    if len(names) > 1:
        raise CourseError(f"This class has files from {' and '.join(sorted(names))}.")
    platform = platform_named(names.pop() if names else store.records.rules.roster.platform)
    if not platform.can_export:
        choices = " or ".join(name for name, each in PLATFORMS.items() if each.can_export)
        raise CourseError(
            f"This needs an export or a roster from {choices}. For any other platform, the "
            f"grades are in {store.out / TABLE}, and the pages in feedback/."
        )
    return platform


def _column(records: Records) -> str:
    """The assignment's heading, as in the roster. Failing that, it is the lab's title."""
    headings = records.rules.roster.maxima
    if records.platform_column is None and headings:
        choices = "".join(f"\n  {heading}" for heading in headings)
        raise CourseError(f"Which of the roster's columns is this lab's? Give --column:{choices}")
    return records.platform_column or records.rules.column or records.lab.title


def _maximum(records: Records) -> float:
    if not records.platform_maximum:
        raise CourseError(
            "The assignment's maximum on the platform is not known. Give a roster that has it, or "
            f"give --out-of. The lab itself has {records.lab.out_of:g} points."
        )
    return records.platform_maximum


def _account(student: Student, platform: Platform) -> Person | None:
    """The student, with the ID that the platform knows them by."""
    if platform.knows_senders(student.records.rules.roster):
        return replace(student.person, id=student.person.ids.get(platform.id_column, ""))
    for attempt in student.attempts:
        if attempt.sender.platform == platform.name:
            return replace(student.person, id=attempt.sender.id)
    return None


def _zipped(files: dict[str, bytes]) -> bytes:
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, page in files.items():
            archive.writestr(ZipInfo(name), page, ZIP_DEFLATED)
    return buffer.getvalue()
