"""Printing on a computer whose encoding lacks some letters, as in a pipe on Windows."""

import sys


def printable(text: str) -> str:
    """The text, with an escape such as \\u03b1 for each letter that the output cannot hold."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return text.encode(encoding, errors="backslashreplace").decode(encoding)
