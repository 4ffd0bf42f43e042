"""Blackboard. Its files are named TITLE_USER_attempt_2027-03-01-17-05-00_OWN."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from facelab.course.gradebook.platforms.base import Origin, Platform, Sender, Stamp

PATH = re.compile(r"[^/_]*_(?P<user>[^/]+?)_attempt_(?P<time>\d{4}(-\d\d){5})(_|(?=\.txt$))")
RECEIPT = ".txt"  # Its whole name is the attempt's, so this is all that is left of it.
NAME_LINE = re.compile(r"^Name: *(?P<name>.*) \((?P<user>.+)\)\s*$", re.MULTILINE)


class Blackboard(Platform):
    name = "Blackboard"
    id_column = "username"

    def read_path(self, path: str) -> Origin | None:
        found = PATH.match(path)
        if not found:
            return None
        time = ""
        with suppress(ValueError):
            time = datetime.strptime(found["time"], "%Y-%m-%d-%H-%M-%S").isoformat()
        return Origin(Sender(self.name, found["user"]), path[found.end() :], Stamp(time))

    def read_receipt(self, sender: Sender, files: Mapping[str, Callable[[], bytes]]) -> Sender:
        """Both the title and the user name may have underscores, so a path can be misread."""
        if RECEIPT not in files:
            return sender
        found = NAME_LINE.search(files[RECEIPT]().decode(errors="replace"))
        return replace(sender, id=found["user"], name=found["name"]) if found else sender
