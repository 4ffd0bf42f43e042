"""`facelab term`: every lab's grades in one table."""

from collections import Counter, defaultdict
from pathlib import Path

from facelab.course.errors import CourseError
from facelab.course.files import Folder, put
from facelab.course.gradebook import review
from facelab.course.gradebook.entries import Value
from facelab.course.gradebook.grades import Student
from facelab.course.gradebook.platforms import platform_named
from facelab.course.gradebook.spreadsheet import table_bytes
from facelab.course.gradebook.store import EARLIER, OWNER, opened
from facelab.course.marking.master import find_masters, read_lab

TERM = "term.csv"


def add_up(grades: Path, solutions: Path | None) -> None:
    folders = sorted(path.parents[1] for path in grades.glob(f"*/{OWNER}"))
    if not folders:
        raise CourseError(f"{grades} holds no folders that `facelab grade` has written.")
    people: dict[str, dict[str, Student]] = defaultdict(dict)
    points: dict[str, float] = {}
    anonymous = []
    for out in folders:
        lab = read_lab(*find_masters(solutions, [(out / OWNER).read_text(encoding="utf-8")]))
        if lab.name in points:
            raise CourseError(f"Two folders in {grades} hold {lab.name}. Move one of them away.")
        points[lab.name] = lab.out_of
        with opened(lab, out) as store:
            students = store.write()
        if store.records.rules.roster.is_anonymous:
            anonymous.append(lab.name)
            continue
        counts = Counter(map(_lasting_id, students))
        for student in students:
            id = _lasting_id(student)
            is_certain = id != "" and counts[id] == 1
            people[id if is_certain else f"{lab.name} {student.key}"][lab.name] = student

    header = ["student", "id", "email", *points, "total", "out_of", "per_cent", "to_do"]
    rows = [_row(labs, points, anonymous) for labs in people.values()]
    rows.sort(key=lambda row: str(row[0]).lower())
    files = {TERM: table_bytes([header, *rows])}
    folder = Folder(grades)
    put([*folder.set_aside(files, EARLIER), *folder.changes(files)])
    print(f"{grades / TERM} has {len(rows)} rows, for {', '.join(points)}.")
    for name in anonymous:
        print(
            f"{name} is anonymous, so its grades are not in it. Reveal the identities on the "
            f"platform, and run: facelab grade {name} --roster NEW_ROSTER"
        )


def _row(labs: dict[str, Student], points: dict[str, float], anonymous: list[str]) -> list[Value]:
    grades = {name: student.scaled_to(points[name]) for name, student in labs.items()}
    notes = []
    for name in points:
        if name in anonymous:
            notes.append(f"{name}: it is still anonymous.")
        elif name not in labs:
            notes.append(f"{name}: no row is known to be theirs.")
        elif text := review.to_do_text(labs[name]):
            notes.append(f"{name}: {text}")
    total, out_of = sum(grade or 0 for grade in grades.values()), sum(points.values())
    person = list(labs.values())[-1].person
    figures = [*map(grades.get, points), total, out_of, 100 * total / out_of]
    return [person.name, person.id, person.email, *figures, " ".join(notes)]


def _lasting_id(student: Student) -> str:
    """What is the same for this person in every lab, or "" if it is not known who they are."""
    person = student.person
    if not person.id:
        return ""
    names = {student.records.rules.roster.platform, *(a.sender.platform for a in student.attempts)}
    is_lasting = all(platform_named(name).has_lasting_ids for name in names)
    if not is_lasting or "email address" in person.ids:
        return person.email or person.name
    return person.id
