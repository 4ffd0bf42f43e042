"""Canvas. Its files are named NAME_USER_UPLOAD_OWN, with LATE_ before the user if they were late.

The roster is the gradebook's export, which has each assignment's maximum and grades, but nothing
about submissions. The facts here are from Canvas's content_zipper.rb and gradebook_exporter.rb.
"""

import re

from facelab.course.errors import CourseError
from facelab.course.gradebook.names import same_name
from facelab.course.gradebook.people import Person, Roster
from facelab.course.gradebook.platforms.base import Origin, Platform, Row, Sender, Stamp, Table
from facelab.course.gradebook.spreadsheet import read_number
from facelab.course.gradebook.to_do import Cause, ToDo

SENDER = r"(?!lab\d)(?P<name>[^/_]*)_(?P<late>(?i:late)_)?(?P<user>\d+)_"
# Only a file or a zip, since a folder such as class_2027_03_01 has this shape too.
UPLOAD = re.compile(SENDER + r"(?P<serial>\d+)_(?=[^/]*$|[^/]*\.zip/)")
TYPED_IN = re.compile(SENDER + r"(?P<serial>)(?=(text|link)\.html$)")
ANONYMOUS = re.compile(r"(LATE_)?anon_[A-Za-z0-9]{5}_\d+_")
ASSIGNMENT = re.compile(r".* \(\d+\)")  # A heading ends with the assignment's number.


class Canvas(Platform):
    name = "Canvas"
    id_column = "id"
    can_export = True
    upload_advice = "Import it under Grades, and give the zip to Re-Upload Submissions."

    def read_path(self, path: str) -> Origin | None:
        if ANONYMOUS.match(path):
            raise CourseError(
                f"{path} is from an anonymous assignment in Canvas, whose gradebook does not say "
                "whose it is. Turn anonymous grading off, and download the submissions again."
            )
        found = UPLOAD.match(path) or TYPED_IN.match(path)
        if not found:
            return None
        serial = int(found["serial"] or 0)
        if found["late"]:  # It does not say by how much.
            stamp = Stamp(serial=serial, days_late=1, is_estimate=True)
        else:
            stamp = Stamp(serial=serial, days_late=0)
        return Origin(Sender(self.name, found["user"], found["name"]), path[found.end() :], stamp)

    def key(self, sender: Sender) -> str:
        """A plain file's name can look like Canvas's, so here the name must agree as well."""
        return f"{self.name} {sender.id} {sender.name}".strip()

    def is_own_roster(self, headings: set[str]) -> bool:
        return {"id", "section"} <= headings and not headings.isdisjoint({"student", "lastname"})

    def read_row(self, row: Row, person: Person, roster: Roster) -> Person | None:
        cells = {key: cell for key, cell in row.cells.items() if ASSIGNMENT.fullmatch(key)}
        if person.name == "Points Possible":
            roster.maxima = {heading: read_number(cell) for heading, cell in cells.items()}
            return None
        if person.name in ("Student, Test", "Test Student"):
            return None
        person.section = row["Section"]
        # Besides numbers, these may be EX for excused, or N/A for a student who was not set it.
        person.grades = {heading: cell for heading, cell in cells.items() if cell}
        return person

    def knows_senders(self, roster: Roster) -> bool:
        """Any other list's column ID has the university's numbers, and not Canvas's."""
        return roster.platform == self.name

    def question_for_the_missing(self, senders: list[Sender], roster: Roster) -> ToDo | None:
        """A group's file has one member's ID and the group's name. The others are not named."""
        if not self.knows_senders(roster):
            return None
        for sender in senders:
            for person in self.owners(sender, roster):
                is_alike = _letters(sender.name) == _letters(person.name)
                if not (is_alike or same_name(sender.name, person.name)):
                    text = (
                        f'Canvas calls {person.name}\'s work "{sender.name}", so groups may have '
                        "handed in, and it does not say who is in them. Type this student's grade."
                    )
                    return ToDo(text, Cause.NO_NOTEBOOK, "give 0")
        return None

    def grade_column(self, roster: Roster, lab_name: str, wanted: str) -> str | None:
        number = lab_name.removeprefix("lab")
        pattern = re.escape(wanted) if wanted else rf"\blab\W*0?{number}\b"
        found = [heading for heading in roster.maxima if re.search(pattern, heading, re.IGNORECASE)]
        # A heading is the assignment's name, and then its number in brackets.
        whole_name = rf"{pattern} \(\d+\)"
        exact = [heading for heading in found if re.fullmatch(whole_name, heading, re.IGNORECASE)]
        if wanted and exact:
            found = exact
        return found[0] if len(found) == 1 else None

    def gradebook(self, grades: list[tuple[Person, float]], column: str, maximum: float) -> Table:
        rows: Table = [["Student", "ID", "Section", column], ["Points Possible", "", "", maximum]]
        for person, grade in grades:
            rows.append([person.name, person.id, person.section, grade])
        return rows

    def feedback_name(self, person: Person, serial: int, lab_name: str) -> str | None:
        """Canvas takes the first two numbers between underscores as the user and the upload."""
        if not serial:
            return None
        name = re.sub(r"[\W\d_]+", " ", person.name).strip() or "student"
        return f"{name}_{person.id}_{serial}_feedback.html"


def _letters(name: str) -> list[str]:
    """Only those that survive both Canvas and Excel, in an order that ignores the names' order."""
    return sorted(re.findall("[a-z0-9]", name.lower()))
