"""Moodle. Its files are named NAME_NUMBER_assignsubmission_file/OWN, and have no time.

The roster is the assignment's grading worksheet. It describes each participant's latest submission,
so it dates only the files that were downloaded with it. In a group assignment, a file's name and
number are the group's.
"""

import re
from dataclasses import replace

from dateutil.parser import parse

from facelab.course.errors import CourseError
from facelab.course.gradebook.names import squashed
from facelab.course.gradebook.people import Person, Report, Roster, State
from facelab.course.gradebook.platforms.base import Origin, Platform, Row, Sender, Stamp, Table
from facelab.course.gradebook.spreadsheet import read_number

PATH = re.compile(r"(?P<name>[^/]*?)_(?P<number>\d+)_assignsubmission_[a-z]+(_?/|_)")
GRADE_HEADING = "Grade"

# A status is one of these, and then remarks, all joined by dashes.
STATES = {
    "No submission": State.NO_SUBMISSION,
    "Draft (not submitted)": State.DRAFT,
    "Submitted for grading": State.SUBMITTED,
    "Reopened": State.STILL_OPEN,
}
LATE = re.compile(r"(\d+ (year|day|hour|min|sec)s? )+late")
EXTENSION, OVERDUE = "Extension granted until", "Assignment is overdue by"
OTHER_REMARKS = ("Graded", "resubmitted")


class Moodle(Platform):
    name = "Moodle"
    id_column = "identifier"
    has_lasting_ids = False
    can_export = True
    upload_advice = (
        "Give it to Upload grading worksheet, and leave the box for updating more recently "
        "modified records empty. After that, give the zip to Upload feedback files in a zip."
    )

    def read_path(self, path: str) -> Origin | None:
        found = PATH.match(path)
        if not found:
            return None
        return Origin(Sender(self.name, found["number"], found["name"]), path[found.end() :])

    def stamp_from_roster(self, stamp: Stamp, person: Person) -> Stamp:
        if person.report.state not in (State.SUBMITTED, State.DRAFT):
            return stamp
        return replace(stamp, time=person.report.time, days_late=person.report.days_late)

    def is_own_roster(self, headings: set[str]) -> bool:
        return "identifier" in headings

    def read_row(self, row: Row, person: Person, roster: Roster) -> Person | None:
        if "Scale" in row:
            raise CourseError(
                "this assignment is graded on a scale, and facelab gives points. In Moodle, set "
                "its grade's type to Point, and download the worksheet again."
            )
        if "Full name" not in row:
            person.name, roster.is_anonymous = row["Identifier"], True
        person.id = person.ids["identifier"] = row["Identifier"].removeprefix("Participant ")
        person.group = row["Group"]
        roster.maxima = {GRADE_HEADING: read_number(row["Maximum Grade"])}
        if row[GRADE_HEADING]:
            person.grades = {GRADE_HEADING: row[GRADE_HEADING]}

        person.report = _read_status(row["Status"])
        person.report.time = _time(row["Last modified (submission)"])
        person.report.graded_wording = row["Last modified (grade)"]
        person.report.graded_time = _time(row["Last modified (grade)"])
        return person

    def owners(self, sender: Sender, roster: Roster) -> list[Person]:
        if any(person.group for person in roster.people):
            return [p for p in roster.people if squashed(p.group) == squashed(sender.name)]
        return super().owners(sender, roster)

    def require_roster(self, roster: Roster) -> None:
        if roster.platform != self.name:
            raise CourseError(
                "To export to Moodle, give the assignment's grading worksheet with --roster. Only "
                "that says whose each number is, the maximum, and which grades are there already."
            )

    def gradebook(self, grades: list[tuple[Person, float]], column: str, maximum: float) -> Table:
        """Moodle skips a row if its grade has changed there since the time that the row gives."""
        rows: Table = [["Identifier", GRADE_HEADING, "Last modified (grade)"]]
        for person, grade in grades:
            rows.append([f"Participant {person.id}", grade, person.report.graded_wording or "-"])
        return rows

    def feedback_name(self, person: Person, serial: int, lab_name: str) -> str | None:
        """Moodle splits this at its underscores, and takes the second piece as the participant."""
        name = re.sub(r"[\W\d_]+", " ", person.name).strip() or "student"
        return f"{name}_{person.id}_assignsubmission_file_{lab_name}_feedback.html"


def _read_status(status: str) -> Report:
    parts = [part.strip() for part in re.split(r"\s-(?=\s|$)", status) if part.strip()]
    if not parts:
        return Report()
    wording, (first, *remarks) = " - ".join(parts), parts
    if first not in STATES or not all(map(_is_understood, remarks)):
        return Report(State.NOT_UNDERSTOOD, wording)

    state = STATES[first]
    has_extension = any(remark.startswith(EXTENSION) for remark in remarks)
    is_overdue = any(remark.startswith(OVERDUE) for remark in remarks)
    if state == State.NO_SUBMISSION and has_extension and not is_overdue:
        state = State.STILL_OPEN
    lateness = next(filter(LATE.fullmatch, remarks), None)
    return Report(state, wording, days_late=_days_late(lateness) if lateness else 0)


def _is_understood(remark: str) -> bool:
    if LATE.fullmatch(remark):
        return True
    return remark in OTHER_REMARKS or remark.startswith((EXTENSION, OVERDUE))


def _days_late(remark: str) -> int:
    """Moodle rounds down: "1 day late" may be 24 hours 50 minutes, which is into a second day."""
    counts = {unit: int(count) for count, unit in re.findall(r"(\d+) (year|day)", remark)}
    return 365 * counts.get("year", 0) + counts.get("day", 0) + 1


def _time(text: str) -> str:
    try:
        return parse(text).isoformat()
    except (ValueError, OverflowError):  # It is "-" if there is no time.
        return ""
