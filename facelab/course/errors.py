"""Errors that are meant for the person who typed the command."""

from importlib.util import find_spec


class CourseError(Exception):
    """A problem that the user can mend. The command prints it without a traceback."""


def require(module: str, extra: str = "course") -> None:
    if find_spec(module) is None:
        raise CourseError(
            f"This command needs {module}, which is not installed. "
            f'Install facelab again with that extra: pip install ".[{extra}]" in a clone, '
            f'or pip install "FILE.whl[{extra}]".'
        )
