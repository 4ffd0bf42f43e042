"""Finding the submissions among the folders, zips and notebooks that a command is given."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from unicodedata import normalize

from facelab.course.errors import CourseError
from facelab.course.gradebook.companions import give_companions, mentioned_by
from facelab.course.gradebook.platforms import platform_named, read_origin
from facelab.course.gradebook.uploads import Upload, upload_of, uploads_in
from facelab.course.marking.notebook import Refused


def collect(
    paths: Sequence[Path], archives: ExitStack, skip: Path | None = None, one_student: bool = False
) -> list[Upload]:
    """Every submission, under a name that no other has. `archives` keeps the zips open."""
    submissions: list[Upload] = []
    for path in dict.fromkeys(paths):
        if not path.exists():
            raise CourseError(f"There is no file or folder {path}.")
        if path.is_dir() or path.suffix.lower() == ".zip":
            found = _from_export(path.resolve(), archives, skip, one_student)
            if len(paths) > 1:
                for upload in found:
                    upload.name = f"{path.resolve().name}/{upload.name}"
        else:
            found = [_from_file(path)]
        for upload in found:
            upload.export = str(path.resolve())
        submissions += found
    _give_distinct_names(submissions)
    return submissions


def _from_export(
    path: Path, archives: ExitStack, skip: Path | None, one_student: bool
) -> list[Upload]:
    # A folder that is named in the command may itself be one student's, from a platform.
    outer_folder = path.name if path.is_dir() else ""
    handed_in_together = defaultdict(list)  # All the plain files count as one such set.
    for upload in uploads_in(path, archives, skip):
        _read_path(upload, outer_folder)
        handed_in_together[upload.sender, upload.stamp.time].append(upload)

    submissions = []
    for (sender, _), uploads in handed_in_together.items():
        files = {upload.place: upload.read for upload in uploads}
        with suppress(Refused):
            sender = platform_named(sender.platform).read_receipt(sender, files)
        for upload in uploads:
            upload.sender = sender
        submissions += give_companions(uploads, one_student or bool(sender.platform))
    return submissions


def _from_file(path: Path) -> Upload:
    upload = upload_of(path.resolve(), path.name)
    _read_path(upload, outer_folder="")
    modules = {file.name: upload_of(file, file.name) for file in path.parent.glob("*.py")}
    upload.companions = mentioned_by(upload, modules)
    return upload


def _read_path(upload: Upload, outer_folder: str) -> None:
    upload.place = normalize("NFC", upload.name)
    if origin := read_origin(f"{outer_folder}/{upload.place}"):
        upload.sender, upload.place, upload.stamp = origin.sender, origin.own_path, origin.stamp


def _give_distinct_names(uploads: list[Upload]) -> None:
    taken = set()
    for upload in uploads:
        name = normalize("NFC", upload.name.encode(errors="replace").decode())
        stem, dot, suffix = name.rpartition(".") if "." in name else (name, "", "")
        upload.name, number = name, 1
        while upload.name in taken:
            number += 1
            upload.name = f"{stem} ({number}){dot}{suffix}"
        taken.add(upload.name)
