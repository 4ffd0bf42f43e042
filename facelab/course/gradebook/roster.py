"""Reading who is in the class, from a platform's own file or any list of names and IDs."""

from collections import Counter
from pathlib import Path

from facelab.course.errors import CourseError
from facelab.course.gradebook.people import Person, Roster
from facelab.course.gradebook.platforms import PLATFORMS
from facelab.course.gradebook.platforms.base import Platform, Row
from facelab.course.gradebook.spreadsheet import ROUNDED_NUMBER, read_table

# A person's main ID is the first of these that they have.
ID_COLUMNS = (
    "id",
    "identifier",
    "username",
    "orgdefinedid",
    "id number",
    "student id",
    "email address",
    "email",
    "sis user id",
    "sis login id",
)
WHOLE_NAME_COLUMNS = ("student", "full name", "name")
NAME_PART_COLUMNS = ("first name", "firstname", "last name", "lastname", "surname")


def read_roster(path: Path) -> Roster:
    known = [*WHOLE_NAME_COLUMNS, *NAME_PART_COLUMNS, *ID_COLUMNS]
    known += [each.id_column for each in PLATFORMS.values() if each.id_column not in (*known, "")]
    rows = read_table(path, known).rows
    headings = {heading.lower() for row in rows[:1] for heading in row}
    platform = next((p for p in PLATFORMS.values() if p.is_own_roster(headings)), Platform())
    roster = Roster(platform=platform.name)
    for written in rows:
        row = Row(written)
        try:
            person = platform.read_row(row, _person_in(row), roster)
        except CourseError as error:
            raise CourseError(f"In {path}: {error}") from None
        if person and (person.name or person.id):
            roster.people.append(person)

    # Canvas can list a student once for each of their sections.
    roster.people = list({(person.id, person.name): person for person in roster.people}.values())
    _check(roster, path)
    for person in roster.people:
        person.name = person.name or person.id
    return roster


def _person_in(row: Row) -> Person:
    whole_names = [row[column] for column in WHOLE_NAME_COLUMNS if row[column]]
    parts = [row[column] for column in NAME_PART_COLUMNS if row[column]]
    name = whole_names[0] if whole_names else " ".join(parts)
    ids = {column: row[column].removeprefix("#") for column in ID_COLUMNS if row[column]}
    return Person(name, next(iter(ids.values()), ""), ids)


def _check(roster: Roster, path: Path) -> None:
    if not roster.people:
        raise CourseError(f"{path} lists nobody.")
    if not any(person.name for person in roster.people):
        raise CourseError(
            f"{path} has no column of names. Its headings must be in English. If it comes from "
            "a platform, set your language there to English, and download it again. Keep that "
            "language when you upload the grades."
        )
    for person in roster.people:
        if not person.id:
            raise CourseError(f"In {path}, {person.name} has no ID.")
        if ROUNDED_NUMBER.fullmatch(person.id):
            raise CourseError(f"In {path}, Excel has rounded {person.name}'s ID to {person.id}.")
    for id, count in Counter(person.id for person in roster.people).items():
        if count > 1:
            raise CourseError(f"In {path}, two people have the ID {id}.")
