"""Finding a person in a file's name, where accents, spaces and the order of names all vary."""

import re
import unicodedata
from functools import cache

from facelab.course.gradebook.people import Person


def same_name(one: str, other: str) -> bool:
    return not _spellings(one).isdisjoint(_spellings(other))


def squashed(name: str) -> str:
    """Only its letters and digits, in lower case and without accents."""
    return "".join(_words(name))


def has_name_of(file: str, person: Person) -> bool:
    """Their name is in it, though perhaps as part of a longer one."""
    return not _spellings(person.name).isdisjoint(_runs(_words(file)))


def has_whole_name_of(file: str, person: Person) -> bool:
    """Their name fills some of the parts between separators. Lee Chan is not Lee Chan-Wu."""
    parts = []
    for part in re.split(r"[_/.()]| - ", file):
        words = [word for word in _words(part) if word != "lab" and not re.search(r"\d", word)]
        parts.append("".join(words))
    return not _spellings(person.name).isdisjoint(_runs(parts))


def has_id_of(file: str, person: Person) -> bool:
    """One of their IDs is in it. A run of one or two characters could be there by chance."""
    runs = {run.lstrip("0") for run in _runs(_words(file)) if len(run) > 2}
    without_domains = (id.partition("@")[0] for id in person.ids.values())
    return any(squashed(id).lstrip("0") in runs for id in without_domains)


@cache
def _words(text: str) -> list[str]:
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return re.findall(r"[^\W_]+", "".join(letters).casefold())


def _runs(words: list[str]) -> set[str]:
    """Every stretch of neighbouring words, run together."""
    return {"".join(words[start:end]) for end in range(len(words) + 1) for start in range(end)}


@cache
def _spellings(name: str) -> set[str]:
    """A name run together, with the family name at either end."""
    words = _words(name)
    return {"".join(words[split:] + words[:split]) for split in range(len(words))}
