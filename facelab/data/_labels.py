"""Labels in a file of arrays: what they are called there, and how they are stored."""

import re
from collections.abc import Iterable

import numpy as np

from facelab._checks import Array
from facelab.data._people import with_one_spelling

# An array or a column of people has one of these names. An "s" or an "id" may follow.
PEOPLE = re.compile(
    r"(?i)gnd|y|arr_1|people|identities|classes|(label|target|class|person|subject|identity)s?"
    r"([_ ]?ids?)?"
)
NAMES = re.compile(r"(?i)names?")


def find_labels(names: Iterable[str]) -> str | None:
    """The array or column that holds the people. "names" is used only if there is no other."""
    names = list(names)
    for pattern in PEOPLE, NAMES:
        found = [name for name in names if pattern.fullmatch(name)]
        if len(found) > 1:
            raise ValueError(f"both {found[0]!r} and {found[1]!r} could be the people. Rename one")
        if found:
            return found[0]
    return None


def tidy_labels(labels: Array) -> Array:
    """Integers if the labels are all whole numbers, and otherwise text.

    MATLAB stores whole numbers as floats, and pads text with spaces. A CSV holds only text.
    """
    texts = [" ".join(text.split()) for text in labels.ravel().astype(str).tolist()]
    for number, text in enumerate(texts, start=1):
        if text in ("", "nan"):
            raise ValueError(f"Image {number} has no label. Give it one, or remove it.")
    if all(_is_whole_number(text) for text in texts):
        return np.array([int(text.removesuffix(".0")) for text in texts])
    return np.array(with_one_spelling(texts))


def _is_whole_number(text: str) -> bool:
    """A code such as 007 is not one, since it would lose its zeros."""
    return bool(re.fullmatch(r"-?(0|[1-9][0-9]{0,17})(\.0)?", text))
