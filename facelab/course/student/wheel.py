"""What students install: a wheel with no answers, and a zip that sets that wheel up."""

import os
import sys
from datetime import UTC, datetime
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import yaml

from facelab.course.errors import CourseError
from facelab.course.files import Folder, put
from facelab.course.material import PACKAGE, material
from facelab.course.processes import running
from facelab.course.student.copy import without_instructors
from facelab.course.student.manifest import CONTENTS, CREDITS, SETTINGS, Manifest, package_files

PROJECT_FILES = ("pyproject.toml", "run.py", "README.md", "LICENSE")
READ_ME = """\
To open the course, install Python 3.11 or later. Then, in a terminal in this folder, run

    python run.py start

On macOS and Linux, Python may be called python3. The first time, this downloads JupyterLab and
the libraries into .venv. Your chapters and labs are in facelab-course.

To update, copy the files from a later zip into this folder, and run the same command. Notebooks
that you have edited are kept.
"""


def student_wheel(manifest: Manifest) -> tuple[str, bytes]:
    """The name and bytes of a wheel that holds what the manifest gives to students."""
    with TemporaryDirectory(prefix="facelab-wheel-") as scratch:
        stage = Path(scratch)
        put([(stage / name, data) for name, data in _project_and_book(manifest).items()])
        labs = {Path(name).name: manifest.read(name) for name in manifest.labs}
        put(Folder(stage / "labs").changes(labs))  # Its record is the installed manifest's list.

        # pip passes over a wheel whose version it already has, so each release gets a later one.
        edition = {"FACELAB_EDITION": f".post{datetime.now(UTC):%Y%m%d%H%M%S}"}
        command = [sys.executable, "-m", "hatchling", "build", "-t", "wheel"]
        with running(command, cwd=stage, env=os.environ | edition) as process:
            if process.wait():
                raise CourseError("The wheel did not build, as told above.")
        (wheel,) = stage.glob("dist/*.whl")
        return wheel.name, wheel.read_bytes()


def _project_and_book(manifest: Manifest) -> dict[str, bytes]:
    project, package = material(), PACKAGE
    if (manifest.source / "facelab/__init__.py").is_file():  # a clone, perhaps with changes
        project, package = manifest.source, manifest.source / "facelab"
    files = package_files(package)
    files |= {name: (project / name).read_bytes() for name in PROJECT_FILES}
    for name in *manifest.pages, *manifest.assets, SETTINGS:
        if name != CREDITS:
            files[name] = without_instructors(name, manifest.read(name), manifest)
    contents = yaml.safe_load(manifest.read(CONTENTS))
    _drop_pages(contents, {Path(page).stem for page in manifest.instructor_pages})
    files[CONTENTS] = yaml.safe_dump(contents).encode()
    return files


def _drop_pages(entry: dict[str, Any], pages: set[str]) -> None:
    """Take pages out of a table of contents, and any part that is then empty."""
    for key in {"parts", "chapters", "sections"} & entry.keys():
        kept = [each for each in entry[key] if Path(each.get("file", "")).stem not in pages]
        for child in kept:
            _drop_pages(child, pages)
        entry[key] = [child for child in kept if child.get("chapters") != []]


def student_zip(wheel_name: str, wheel: bytes) -> bytes:
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr("facelab/README.txt", READ_ME)
        archive.writestr("facelab/run.py", (material() / "run.py").read_bytes())
        archive.writestr(f"facelab/{wheel_name}", wheel)
    return buffer.getvalue()
