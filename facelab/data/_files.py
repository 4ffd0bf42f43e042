"""List the files of a folder or a zip. The gradebook also uses LITTER, open_zip and zipped."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple
from unicodedata import normalize
from zipfile import BadZipFile, ZipFile, is_zipfile

# What systems and editors leave behind. Any part of a path may match.
LITTER = re.compile(
    r"""(^|/)(
        \.(?!\.?/)  # a hidden file or folder, but not ./ or ../
        | ~\$       # the lock file of an open Office document
        | (__macosx|__pycache__|@eadir|\$recycle\.bin|system\ volume\ information)(/|$)
        | (thumbs\.db|desktop\.ini)(/|$)
    )""",
    re.IGNORECASE | re.VERBOSE,
)


class File(NamedTuple):
    """A file's place below the folder or zip, and a way to read it."""

    path: PurePosixPath
    open: Callable[[], IO]


@contextmanager
def files_in(root: Path) -> Iterator[list[File]]:
    """The files of a folder or a zip, less litter, or a lone file. Open them inside the `with`."""
    with ExitStack() as archives:
        if root.is_dir():
            files = list(_walk(root, PurePosixPath(), above=()))
        elif root.suffix.lower() == ".zip" or is_zipfile(root):
            try:
                archive = archives.enter_context(open_zip(root))
            except BadZipFile as error:
                raise ValueError(f"{root} is not a complete zip.") from error
            members = [(name, opener) for name, opener in zipped(archive) if not name.endswith("/")]
            files = [File(PurePosixPath(name), opener) for name, opener in members]
        else:
            files = [as_file(root)]
        # macOS stores é as e and an accent, but a keyboard types it as one character.
        files = [File(PurePosixPath(normalize("NFC", str(file.path))), file.open) for file in files]
        yield [file for file in files if not _is_litter(file.path)]


def as_file(path: Path) -> File:
    return File(PurePosixPath(path.name), partial(path.open, "rb"))


def _is_litter(path: PurePosixPath) -> bool:
    # A file that is still in iCloud leaves a hidden stub, which the loaders must see.
    return bool(LITTER.search(str(path))) and path.suffix != ".icloud"


def open_zip(source: Path | IO[bytes]) -> ZipFile:
    try:  # Finder and the zip command write UTF-8 names without marking them so.
        return ZipFile(source, metadata_encoding="utf-8")
    except UnicodeDecodeError:
        return ZipFile(source)


def zipped(archive: ZipFile) -> list[tuple[str, Callable[[], IO]]]:
    """Each member's name, even if Windows wrote it with backslashes, and a way to read it."""
    members: list[tuple[str, Callable[[], IO]]] = []
    for member in archive.infolist():
        name = member.filename.replace("\\", "/").lstrip("/")
        if name:
            members.append((name, partial(archive.open, member)))
    return members


def locate(location: str | os.PathLike[str]) -> Path:
    typed = os.fspath(location)
    # "Copy as path" and dragging into a terminal add quotes and spaces.
    unquoted = typed.strip().strip("\"'")
    for text in typed, unquoted:
        path = Path(text).expanduser()
        if text and path.exists():
            return path
    raise FileNotFoundError(f"There is no file or folder at {typed!r} (looking from {Path.cwd()}).")


def _walk(folder: Path, place: PurePosixPath, above: tuple[Path, ...]) -> Iterator[File]:
    # Path.rglob would pass over linked and unreadable folders without a word.
    if folder.resolve() in above:
        raise ValueError(f"{folder} is a link to a folder that contains it. Remove the link.")
    for child in folder.iterdir():
        path = place / child.name
        if not child.is_dir():
            yield File(path, partial(child.open, "rb"))
        elif not LITTER.search(child.name):
            yield from _walk(child, path, (*above, folder.resolve()))
