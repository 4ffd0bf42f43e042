"""The files in folders and zips, ready to be read. Nothing is ever unpacked to disk."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import IO

from facelab.course.errors import CourseError
from facelab.course.gradebook.platforms.base import Sender, Stamp
from facelab.course.marking.master import Lab
from facelab.course.marking.notebook import Notebook, Refused, read_notebook
from facelab.course.marking.result import Refusal
from facelab.data._files import LITTER, open_zip, zipped

MOST_BYTES = 50_000_000
MOST_FILES = 1000
MOST_NOTEBOOKS_IN_A_STUDENTS_ZIP = 100


@dataclass
class Upload:
    """A file, or if its name ends in /, a folder."""

    name: str
    address: str  # its real path, which goes on through any zip that it came in
    open: Callable[[], IO[bytes]]
    place: str = ""  # its name, less what a platform has added
    sender: Sender = field(default_factory=Sender)
    stamp: Stamp = field(default_factory=Stamp)
    export: str = ""  # the zip or folder that the command was given
    companions: dict[str, "Upload"] = field(default_factory=dict)  # by their paths from its folder

    @property
    def is_notebook(self) -> bool:
        return self.name.lower().endswith(".ipynb")

    def read(self) -> bytes:
        if self.name.endswith("/"):
            raise Refused(Refusal.NO_FILES, "This folder is empty.")
        try:
            with self.open() as file:
                data = file.read(MOST_BYTES + 1)
        except Exception as error:  # A damaged zip fails in many ways.
            raise Refused(Refusal.UNREADABLE, f"This could not be read ({error}).") from None
        if len(data) > MOST_BYTES:
            raise Refused(Refusal.TOO_LARGE, f"This file is over {MOST_BYTES // 10**6} MB.")
        return data

    def notebook(self, lab: Lab) -> Notebook:
        """With its companions, as far as the limits allow. Code goes first."""
        notebook = read_notebook(self.name, self.read(), lab)
        room = MOST_BYTES
        code_first = sorted(self.companions, key=lambda name: not name.endswith(".py"))
        for name in code_first[:MOST_FILES]:
            try:
                data = self.companions[name].read()
            except Refused:
                continue
            room -= len(data)
            if room < 0:
                break
            if ".." not in name.split("/"):
                notebook.files[name] = data
        return notebook


def uploads_in(path: Path, archives: ExitStack, skip: Path | None) -> Iterator[Upload]:
    """All that is in a folder or a zip, and in the zips that students have put there."""
    if path.is_dir():
        files = [
            file for file in sorted(path.rglob("*")) if not (skip and file.is_relative_to(skip))
        ]
        found = [upload_of(file, file.relative_to(path).as_posix()) for file in files]
    else:
        try:
            members = dict(zipped(archives.enter_context(open_zip(path))))
        except Exception as error:
            raise CourseError(f"{path} cannot be opened as a zip ({error}).") from None
        found = [Upload(name, f"{path}/{name}", members[name]) for name in sorted(members)]
    for upload in found:
        for each in _unzipped(upload):
            if not LITTER.search(each.name):
                yield each


def upload_of(path: Path, name: str) -> Upload:
    def open_plain_file() -> IO[bytes]:
        # Unzipping can leave a link that points at the solutions.
        if path.is_symlink() or not path.is_file():
            raise OSError("it is a link or a device; to follow a link, name it in the command")
        return path.open("rb")

    is_folder = path.is_dir() and not path.is_symlink()
    return Upload(f"{name}/" if is_folder else name, str(path), open_plain_file)


def _unzipped(upload: Upload) -> list[Upload]:
    """The file itself, or what is in it if a student has zipped their work."""

    def open_member(name: str) -> IO[bytes]:
        return open_zip(BytesIO(upload.read())).open(name)

    if not upload.name.lower().endswith(".zip"):
        return [upload]
    names = []
    with suppress(Exception):  # A damaged zip gets a row of its own, as a file that is no notebook.
        names = sorted(open_zip(BytesIO(upload.read())).namelist())
    inside = [
        Upload(f"{upload.name}/{name}", f"{upload.address}/{name}", partial(open_member, name))
        for name in names
        if not name.endswith("/")
    ]
    notebooks = [each for each in inside if each.is_notebook]
    return inside if 0 < len(notebooks) <= MOST_NOTEBOOKS_IN_A_STUDENTS_ZIP else [upload]
