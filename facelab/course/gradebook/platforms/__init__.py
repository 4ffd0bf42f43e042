"""The learning platforms. To add one, subclass `base.Platform` in a module here, and list it."""

import re

from facelab.course.gradebook.platforms import blackboard, brightspace, canvas, moodle
from facelab.course.gradebook.platforms.base import Origin, Platform

# They are tried in this order. Canvas's names have the least to tell them by, so it comes last.
_LISTED = [
    moodle.Moodle(),
    blackboard.Blackboard(),
    brightspace.Brightspace(),
    canvas.Canvas(),
]
PLATFORMS = {platform.name: platform for platform in _LISTED}


def platform_named(name: str) -> Platform:
    """Plain files and plain rosters have no platform, and get the defaults."""
    return PLATFORMS.get(name, Platform())


def read_origin(path: str) -> Origin | None:
    """What a platform has written into any part of this path. It is None for a plain file."""
    starts = [0, *(slash.end() for slash in re.finditer("/", path))]
    for start in starts:
        for platform in PLATFORMS.values():
            if origin := platform.read_path(path[start:]):
                return origin
    return None
