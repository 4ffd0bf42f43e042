"""`facelab labs`: make the students' notebooks and the Gradescope bundles from the masters."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from facelab.course.authoring.bundle import bundle
from facelab.course.errors import CourseError
from facelab.course.files import Folder, put
from facelab.course.gradebook.table import FIXED_COLUMNS
from facelab.course.marking.marker import Marker
from facelab.course.marking.master import Lab, code_cells, find_masters, read_lab
from facelab.course.marking.notebook import Notebook
from facelab.course.marking.sandbox import unconfined
from facelab.course.student.manifest import RELEASED, released_labs


def verify(lab: Lab) -> None:
    """Refuse a lab whose names clash, whose own answers lose marks, or whose blanks earn any."""
    if taken := {question.name for question in lab.questions} & {*FIXED_COLUMNS}:
        raise CourseError(f"In {lab.path.name}, rename {min(taken)}: grades.csv has such a column.")
    with closing(Marker(lab, unconfined)) as marker:
        solved = marker.mark(Notebook(code_cells(lab.solved)))
        blank = marker.mark(Notebook(code_cells(lab.blank)))
    for name, mark in solved.items():
        if mark.hints:
            hints = "\n".join(mark.hints)
            raise CourseError(f"In {lab.path.name}, the answer to {name} fails its tests:\n{hints}")
    for name, mark in blank.items():
        if mark.points or not mark.public_hints:
            raise CourseError(f"In {lab.path.name}, a blank answer to {name} passes tests.")


def generate(
    names: Sequence[str], solutions: Path | None, check: bool, release: Sequence[str] | None = None
) -> None:
    """`release` replaces the list of the labs that students have."""
    labs = [read_lab(path) for path in find_masters(solutions, names)]
    masters = labs[0].path.parent
    students, bundles = Folder(masters.parent / "labs"), Folder(masters / "gradescope")
    if students.root.resolve() == masters:
        raise CourseError(f"Students' copies go in {masters}, so keep the masters somewhere else.")
    released = released_labs(masters) if release is None else release
    copies = {lab.path.name: lab.student_copy if lab.name in released else None for lab in labs}
    zips = {f"{lab.name}.zip": bundle(lab) for lab in labs if lab.autograded}
    if check:
        # Bundles are not kept in Git, so a fresh clone has none to be out of date.
        built = {name: data for name, data in zips.items() if (bundles.root / name).exists()}
        if stale := students.stale(copies) + bundles.stale(built):
            command = " ".join(["facelab labs", *names])
            raise CourseError(f"Out of date: {', '.join(stale)}. Run: {command}")
        print("The labs are up to date.")
        return

    changes = [*students.changes(copies), *bundles.changes(zips)]
    if release is not None:
        changes.append((masters / RELEASED, "".join(f"{name}\n" for name in release).encode()))
    for lab in labs:
        verify(lab)
    put(changes)
    for lab in labs:
        by_hand = lab.out_of - lab.possible
        print(f"{lab.title} ({lab.possible:g} points autograded, {by_hand:g} by hand)")
        if lab.name in released:
            print(f"  for students:   {students.root / lab.path.name}")
        else:
            print(f"  for students:   not yet, since {masters / RELEASED} does not name it")
        if lab.autograded:
            print(f"  for Gradescope: {bundles.root / lab.name}.zip")
