"""What the library says while it works: progress bars, warnings and printed text."""

import os
import sys
import warnings
from itertools import zip_longest
from types import FrameType
from typing import Any

from facelab._browser import IN_BROWSER

# A warning points at the first line that is outside all of these.
LIBRARIES = ("facelab", "sklearn", "joblib", "contextlib")


def progress_bar(total: int, label: str) -> Any:
    """A bar that appears after a second and then clears itself. FACELAB_PROGRESS=0 hides it."""
    from tqdm import tqdm

    if IN_BROWSER:
        tqdm.monitor_interval = 0  # The monitor would need a thread.
    options: dict[str, Any]
    if os.environ.get("FACELAB_PROGRESS") == "0":
        options = {"disable": True}
    elif hasattr(ipython_shell(), "kernel"):
        # The bar is plain text in a notebook too, since a saved widget would reopen as an error.
        options = {"file": sys.stdout}
    else:
        options = {"disable": None}  # tqdm then draws on a terminal, but not in a log file.
    return tqdm(total=total, desc=label, delay=1, leave=False, **options)


def ipython_shell() -> Any:
    """The IPython shell that is running this code, or None. IPython itself is slow to import."""
    if "IPython" not in sys.modules:
        return None
    return sys.modules["IPython"].get_ipython()


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Give a warning that points at the user's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and _is_in_a_library(frame):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def warn_of_convergence(message: str) -> None:
    from sklearn.exceptions import ConvergenceWarning  # scikit-learn is slow to import.

    warn(message, ConvergenceWarning)


def _is_in_a_library(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__", "")
    return module.split(".")[0] in LIBRARIES


def printable(text: str) -> str:
    """The text, with an escape such as \\u03b1 for each letter that the output cannot hold.

    On Windows, the output to a pipe or a file is often in an encoding that has no Greek.
    """
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, errors="backslashreplace").decode(encoding)


def in_columns(rows: list[list[str]], gap: str) -> str:
    """A table as plain text, with each cell padded to its column's width."""
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    lines = []
    for row in rows:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=False)]
        lines.append(gap.join(cells).rstrip())
    return "\n".join(lines)
