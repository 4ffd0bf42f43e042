"""How every command writes: whole or not at all, and never over someone's work."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from uuid import uuid4

from facelab.course.errors import CourseError

PARTIAL = ".facelab-partial"
WRITTEN = ".facelab-written"  # a folder's record of what was written in it
RETRY_PAUSES = (0.02, 0.05, 0.1, 0.3)
Change = tuple[Path, bytes | None]  # None removes the file


def put(changes: Sequence[Change]) -> None:
    """Make all of these changes, in order, or make none.

    None is made if the disk fills, if a file is held open, or if the user interrupts.
    """
    staged = [path.with_name(f".{uuid4().hex}{PARTIAL}") for path, _ in changes]

    def move_into_place() -> None:
        for (path, data), temporary in zip(changes, staged, strict=True):
            if data is None:
                _patiently(partial(path.unlink, missing_ok=True))
            else:
                _patiently(partial(temporary.replace, path))

    try:
        for (path, data), temporary in zip(changes, staged, strict=True):
            if data is not None:
                path.parent.mkdir(parents=True, exist_ok=True)
                temporary.write_bytes(data)
        for path, _ in changes:
            if is_held_open(path):
                raise CourseError(
                    f"{path} is open in another program, so nothing was changed. "
                    "Close it there, and try again."
                )
        with ThreadPoolExecutor(1) as pool:  # Ctrl+C reaches only the main thread.
            pool.submit(move_into_place).result()
    finally:
        for temporary in staged:
            with suppress(OSError):
                temporary.unlink()


def is_held_open(path: Path) -> bool:
    """Whether a program such as Excel keeps this file from being replaced, as Windows lets it."""
    if not path.is_file():
        return False
    try:
        _patiently(partial(path.replace, path))  # This needs the same right, and changes nothing.
    except PermissionError:
        return True
    return False


def _patiently(action: Callable[[], object]) -> None:
    """On Windows, a virus scanner or OneDrive holds each new file open for a moment."""
    for seconds in RETRY_PAUSES:
        with suppress(PermissionError):
            action()
            return
        time.sleep(seconds)
    action()


def fingerprint(data: bytes) -> str:
    """Line endings are left out of it, since Git may change them."""
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()[:20]


def digest(value: object) -> str:
    return fingerprint(json.dumps(value).encode())


class Folder:
    """A folder that keeps a record of what a command has written in it."""

    def __init__(self, root: Path, record: str = WRITTEN) -> None:
        self.root, self.record = root, root / record
        self.written: dict[str, list[str]] = {}
        with suppress(FileNotFoundError, ValueError):  # With no record, no file counts as ours.
            self.written = json.loads(self.record.read_bytes())

    def _now(self, name: str) -> str:
        path = self.root / name
        return fingerprint(path.read_bytes()) if path.is_file() and not path.is_symlink() else ""

    def stale(self, files: Mapping[str, bytes | None]) -> list[str]:
        wanted = {name: "" if data is None else fingerprint(data) for name, data in files.items()}
        return [str(self.root / name) for name in files if self._now(name) != wanted[name]]

    def is_as_written(self, name: str) -> bool:
        return self._now(name) in self.written.get(name, [])

    def is_free(self, name: str, data: bytes | None = None) -> bool:
        """Whether nothing would be lost by putting `data` there."""
        if not os.path.lexists(self.root / name) or self.is_as_written(name):
            return True
        return data is not None and self._now(name) == fingerprint(data)

    def require_free(self, files: Iterable[tuple[str, bytes | None]]) -> None:
        if taken := [name for name, data in files if not self.is_free(name, data)]:
            others = f" The same goes for {len(taken) - 1} more." if taken[1:] else ""
            raise CourseError(
                f"{self.root / taken[0]} has been edited, or facelab has no record of writing it."
                f"{others} Nothing was changed. Move it away or delete it, and try again."
            )

    def set_aside(self, names: Iterable[str], into: str, everything: bool = False) -> list[Change]:
        """Copies of those files that have been edited, after which they may be replaced."""
        copies: list[Change] = []
        for name in names:
            if self._now(name) and (everything or not self.is_free(name)):
                copy, data = self.root / into / name, (self.root / name).read_bytes()
                if copy.exists():
                    copy = copy.with_stem(f"{copy.stem}-{fingerprint(data)[:6]}")
                copies.append((copy, data))
                self.written[name] = [fingerprint(data)]
        return copies

    def changes(self, files: Mapping[str, bytes | None]) -> list[Change]:
        """What to `put`, to have these files written and recorded."""
        self.require_free(files.items())
        after = {name: [fingerprint(data)] for name, data in files.items() if data is not None}
        # Should the command be killed half way, both the old and the new files are known as ours.
        during = {name: self.written.get(name, []) + after.get(name, []) for name in files}
        others = {name: known for name, known in self.written.items() if name not in files}
        writes = [(self.root / name, data) for name, data in files.items()]
        return [self._recording(others | during), *writes, self._recording(others | after)]

    def _recording(self, written: dict[str, list[str]]) -> Change:
        return self.record, json.dumps(written, indent=0, sort_keys=True).encode() + b"\n"
