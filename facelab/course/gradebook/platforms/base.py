"""What facelab asks of a platform, and the answers that it assumes if a platform gives none."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from facelab.course.gradebook.names import same_name
from facelab.course.gradebook.people import Person, Roster, same_id
from facelab.course.gradebook.to_do import ToDo

Table = list[list[str | float]]


@dataclass(frozen=True)
class Sender:
    """The account that handed a file in. A plain file's sender is empty."""

    platform: str = ""
    id: str = ""
    name: str = ""


@dataclass(frozen=True)
class Stamp:
    """What a platform says about when a file was handed in. Any of it may be unknown."""

    time: str = ""  # in ISO form, by the platform's clock, with no time zone
    serial: int = 0  # a number that rises with each upload
    days_late: int | None = None  # A part of a day counts as a day.
    is_estimate: bool = False  # `days_late` is only the best guess.


@dataclass(frozen=True)
class Origin:
    """All that a file's path says."""

    sender: Sender
    own_path: str  # the part that the student chose
    stamp: Stamp = field(default_factory=Stamp)


class Row:
    """A row of a roster. Headings match in any letter case, and a missing one gives ""."""

    def __init__(self, cells: Mapping[str, str]) -> None:
        self.cells = {heading: cell.strip() for heading, cell in cells.items()}
        self._by_lower_case = {heading.lower(): cell for heading, cell in self.cells.items()}

    def __getitem__(self, heading: str) -> str:
        return self._by_lower_case.get(heading.lower(), "")

    def __contains__(self, heading: str) -> bool:
        return heading.lower() in self._by_lower_case


class Platform:
    """A new platform needs `name` and `read_path`.

    To match its files to people by ID, give `id_column`. To read the maximum and the grades that
    its roster has, add `is_own_roster` and `read_row`. To export, add `can_export` and `gradebook`.
    """

    name = ""
    id_column = ""  # the roster's column, in lower case, with the IDs that its files' names have
    has_lasting_ids = True  # A person's ID is the same in every assignment.
    can_export = False
    upload_advice = ""  # what to do with the exported file

    # Files

    def read_path(self, path: str) -> Origin | None:
        """The origin of a file, if its path starts as this platform's do."""
        return None

    def read_receipt(self, sender: Sender, files: Mapping[str, Callable[[], bytes]]) -> Sender:
        """The sender, corrected from a file that the platform has put among theirs."""
        return sender

    def key(self, sender: Sender) -> str:
        """What the instructor's entries for this sender are filed under."""
        return f"{self.name} {sender.id}"

    def stamp_from_roster(self, stamp: Stamp, person: Person) -> Stamp:
        """The stamp, completed from a roster that was downloaded together with the file."""
        return stamp

    # People

    def is_own_roster(self, headings: set[str]) -> bool:
        """The headings are in lower case."""
        return False

    def read_row(self, row: Row, person: Person, roster: Roster) -> Person | None:
        """Give the person, completed from the row, or None for a row that is no student's.

        They already have any name and IDs under the usual headings, which roster.py lists. Set
        `id` and `ids[id_column]` if this platform's are unusual. Put the assignment's maximum in
        `roster.maxima`, and the person's grade in `person.grades`, both under its heading.
        """
        return person

    def knows_senders(self, roster: Roster) -> bool:
        """Whether the roster has the IDs that the files' names have."""
        return any(self.id_column in person.ids for person in roster.people)

    def owners(self, sender: Sender, roster: Roster) -> list[Person]:
        """Those whose work this may be. Several are a group, or else a doubt."""
        if self.knows_senders(roster):
            return [p for p in roster.people if same_id(p.ids.get(self.id_column, ""), sender.id)]
        return [person for person in roster.people if same_name(person.name, sender.name)]

    def question_for_the_missing(self, senders: list[Sender], roster: Roster) -> ToDo | None:
        """A reason why those who have no file may have handed something in all the same."""
        return None

    # Giving back

    def grade_column(self, roster: Roster, lab_name: str, wanted: str) -> str | None:
        """The roster's column with this lab's grades, if that is clear."""
        return next(iter(roster.maxima)) if len(roster.maxima) == 1 else None

    def require_roster(self, roster: Roster) -> None:
        """Raise a CourseError if an export would be unsafe with this roster."""

    def gradebook(self, grades: list[tuple[Person, float]], column: str, maximum: float) -> Table:
        """The rows of the file that the platform imports, with its headings first."""
        raise NotImplementedError

    def feedback_name(self, person: Person, serial: int, lab_name: str) -> str | None:
        """The name under which the platform gives a page in a zip to this person, if it can."""
        return None
