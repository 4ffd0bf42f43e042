"""Brightspace. Its files are named USER-FOLDER - NAME - Mar 1, 2027 505 PM - OWN.

Its gradebook does not have those users' numbers, so people are matched by name.
"""

import re

from dateutil.parser import parse

from facelab.course.gradebook.platforms.base import Origin, Platform, Sender, Stamp

PATH = re.compile(r"(?P<user>\d+)-\d+ - (?P<name>[^/]+?) ?- (?P<time>[^/-]*\d{4}[^/-]*?)(/| - )")


class Brightspace(Platform):
    name = "Brightspace"

    def read_path(self, path: str) -> Origin | None:
        found = PATH.match(path)
        if not found:
            return None
        sender = Sender(self.name, found["user"], found["name"])
        return Origin(sender, path[found.end() :], Stamp(_time(found["time"])))


def _time(text: str) -> str:
    # A file's name cannot have a colon, so 11:59 PM is written as 1159 PM.
    with_colon = re.sub(r"(\d\d?)\D?(\d\d)(\s*[AP]M)?$", r"\1:\2\3", text.strip())
    try:
        return parse(with_colon).isoformat()
    except (ValueError, OverflowError):
        return ""
