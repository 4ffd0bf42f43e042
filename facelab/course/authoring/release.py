"""`facelab release`: choose the labs that students have so far, and build their wheel."""

from collections.abc import Sequence
from pathlib import Path

from facelab.course.authoring.labs import generate
from facelab.course.errors import CourseError
from facelab.course.files import put
from facelab.course.marking.master import find_masters, lab_name
from facelab.course.student.manifest import read_manifest, released_labs
from facelab.course.student.wheel import student_wheel


def release(names: Sequence[str]) -> None:
    """With no names, the labs are those of the last release."""
    if not Path("pyproject.toml").is_file() or not Path("solutions").is_dir():
        raise CourseError("Run this at the top of your clone of the project.")
    if not names and not released_labs(Path("solutions")):
        raise CourseError("No lab has been released yet. Name them: facelab release lab1")
    chosen = [lab_name(path) for path in find_masters(None, names)] if names else None
    generate([], None, check=False, release=chosen)

    manifest = read_manifest(Path.cwd())
    name, wheel = student_wheel(manifest)
    put([(Path("dist", name), wheel)])
    manifest.report_left_out()
    print(f"Give students {Path('dist', name)}, which holds no answers.")
