"""Who is in each picture. The user says so, or else the files are in one of two layouts.

    A folder for each person    anna/1.jpg, ben/beach.png     The label is the folder's name.
    Numbered names              anna_1.jpg, ben_1.jpg         The label comes before the number.

Either may sit inside wrapping folders. Files that fit neither layout are refused, and so are files
that fit both in ways that disagree.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import PurePosixPath
from posixpath import commonpath
from typing import Any
from unicodedata import normalize

from facelab.data._pictures import stem

WORDS = r"[^\W\d_]+(?:[ _.'’,-]+[^\W\d_]+)*"  # anna, Dr. Jones, mary_jane
CODE = r"[^\W\d_]*\d+"  # s1, subject01, 1234567
NUMBER = r"\d{4}-\d\d-\d\d|\d+"  # A date counts as a number.
NUMBERED = re.compile(rf"(?P<person>{WORDS}|{CODE})[ _.(-]+(?P<number>{NUMBER})\)?")  # anna_3
DOTTED = re.compile(rf"(?P<person>[^\W\d_]+\d+)\.(?P<number>{WORDS})")  # subject01.happy
JOINED = re.compile(r"(?P<person>[^\W\d_]+)(?P<number>\d+)")  # anna3
COPIED_FOLDER = re.compile(r"(?P<original>.+?) (- .+|\(.+\)|copy.*|\d)")  # anna - Kopie, anna (2)
STUDY_PARTS = re.compile(
    r"(?i)train(ing)?|test(ing)?|val(idation)?|gallery|probes?|session[ _-]?\d+|\d{4}-\d\d-\d\d"
)
CAMERA_DIGITS = 4  # A camera's counter has at least this many.
DATE_DIGITS = 8

ADVICE = """
Give each person a folder (anna/1.jpg), or start each name with its person (anna_1.jpg). Or leave
files out with exclude="group*", or pass person= one of these:
  lambda path: path.parts[-2]   each file's folder; -3 is the folder above, and path.stem its name
  r"([^/_]+)_[^/]*$"            its name as far as the first _, or any other regular expression
  "Anna"                        if they all show one person, or False for no labels"""


class UnclearLayout(Exception):
    """The paths do not say who is in each picture."""


def people_in(paths: Sequence[PurePosixPath], person: Any) -> list[str]:
    """Each picture's person. `person` is the argument of `load_faces`, but is not False."""
    try:
        if person is None:
            people = _read_layout(paths)
        else:
            people = [_ask_user(path, person) for path in paths]
    except UnclearLayout as problem:
        examples = ", ".join(str(path) for path in paths[:: 1 + len(paths) // 5])
        raise ValueError(
            f"{problem} The {len(paths)} pictures include {examples}.{ADVICE}"
        ) from None
    return with_one_spelling(people)


def with_one_spelling(people: Iterable[str]) -> list[str]:
    """Give each person their first spelling. Case, spacing and _ do not tell people apart."""
    first_spellings: dict[str, str] = {}
    return [first_spellings.setdefault(_plain(name), name) for name in people]


def is_rule(person: Any) -> bool:
    """Whether `person` is a function or a regular expression, and not somebody's name."""
    if callable(person) or isinstance(person, re.Pattern):
        return True
    return any(character in str(person) for character in r"([\*+^$|")


def _plain(name: str) -> str:
    return " ".join(normalize("NFKC", name).casefold().replace("_", " ").split())


def _ask_user(path: PurePosixPath, person: Any) -> str:
    if callable(person):
        answer = person(path)
    elif is_rule(person):
        answer = _first_group(re.search(person, str(path)))
    else:
        answer = person
    if answer is None or answer is False or answer == "":
        raise UnclearLayout(f"person= finds nobody in {path}.")
    return str(answer)


def _first_group(match: re.Match | None) -> str | None:
    """What the first group matched, or the whole match if the pattern has no group."""
    if match is None:
        return None
    return match[1] if match.re.groups else match[0]


def _read_layout(paths: Sequence[PurePosixPath]) -> list[str]:
    wrapping = commonpath([path.parent for path in paths])
    inner_paths = [path.relative_to(wrapping) for path in paths]
    has_folders = any(len(path.parts) > 1 for path in inner_paths)
    if not has_folders:
        return _read_numbered_names(paths)
    people = _read_folders(inner_paths)
    _refuse_people_in_names(inner_paths, people)
    _refuse_copied_folders(inner_paths)
    return people


def _read_folders(paths: Sequence[PurePosixPath]) -> list[str]:
    """A person's folder holds pictures. It may hold further folders too."""
    folders_with_pictures = {str(path.parent) for path in paths}
    for path in paths:
        folder = path.parts[0]
        if len(path.parts) == 1:
            raise UnclearLayout(f"{path} lies beside the people's folders, and not in one.")
        if folder not in folders_with_pictures:
            raise UnclearLayout(f"{path} might show {folder!r} or {path.parent.name!r}.")
        if STUDY_PARTS.fullmatch(folder):
            raise UnclearLayout(f"The folder {folder!r} names a part of a study, not a person.")
    return [path.parts[0] for path in paths]


def _refuse_people_in_names(paths: Sequence[PurePosixPath], folders: list[str]) -> None:
    """Refuse day1/anna_1.jpg beside day1/ben_1.jpg, where the names may be the people."""
    people = _people_suggested_by_names(paths, n_folders=len(set(folders)))
    if people is None:
        return
    people_in_folder = defaultdict(set)
    for folder, person in zip(folders, people, strict=True):
        people_in_folder[folder].add(_plain(person))
    n_mixed_folders = sum(len(names) > 1 for names in people_in_folder.values())
    if n_mixed_folders >= len(people_in_folder) / 2:
        raise UnclearLayout(f"{paths[0]} might show {folders[0]!r} or {people[0]!r}.")


def _people_suggested_by_names(paths: Sequence[PurePosixPath], n_folders: int) -> list[str] | None:
    with suppress(UnclearLayout):
        people = _read_numbered_names(paths)
        if not all(person.isdecimal() for person in people):
            return people
    # Other names may start with their person too, as s1_happy_2.jpg does.
    first_words = [_first_word(stem(path)) for path in paths]
    n_different = len(set(first_words))
    do_repeat = n_different <= len(paths) / 2
    if all(first_words) and do_repeat and n_different > n_folders:
        return first_words
    return None


def _first_word(name: str) -> str:
    """The first word of a name. It is "" if the name is only a count, a date or a camera's."""
    word, *rest = re.split(r"[ _.(-]+", name)
    if word.isdecimal():
        is_count_or_date = not rest or len(word) >= DATE_DIGITS
        return "" if is_count_or_date else word
    is_cameras = word.isalpha() and bool(rest) and _is_long_number(rest[0])
    return "" if is_cameras else word


def _refuse_copied_folders(paths: Sequence[PurePosixPath]) -> None:
    """Refuse "anna - Copy" beside "anna", if the two hold files of the same names."""
    contents = defaultdict(set)
    for path in paths:
        contents[path.parts[0]].add(path.parts[1:])
    for folder, files in contents.items():
        match = COPIED_FOLDER.fullmatch(folder)
        if match is not None and contents.get(match["original"]) == files:
            raise UnclearLayout(f"The folder {folder!r} might be a copy of {match['original']!r}.")


def _read_numbered_names(paths: Sequence[PurePosixPath]) -> list[str]:
    names = [stem(path) for path in paths]
    matches = [NUMBERED.fullmatch(name) or DOTTED.fullmatch(name) for name in names]
    if not any(matches):  # Beside s1_1.jpg, s2.jpg would not be the second picture of "s".
        matches = [JOINED.fullmatch(name) for name in names]
    numbers_of = defaultdict(list)
    person_named = {}
    for match in filter(None, matches):
        person_named[match.string] = match["person"]
        numbers_of[_plain(match["person"])].append(match["number"])

    people = []
    for path, name in zip(paths, names, strict=True):
        if _plain(name) in numbers_of:  # anna.jpg, beside anna (2).jpg
            people.append(name)
        else:
            people.append(_person_of_numbered_name(path, person_named))
    _check_numbering(with_one_spelling(people), numbers_of)
    return people


def _person_of_numbered_name(path: PurePosixPath, person_named: dict[str, str]) -> str:
    """A name may also add to another picture's name, as "anna_1 copy" does."""
    name = stem(path)
    word_ends = [separator.start() for separator in re.finditer(r"[ _.(-]", name)]
    for end in [len(name), *word_ends]:
        if name[:end] in person_named:
            return person_named[name[:end]]
    raise UnclearLayout(f"The name {path} does not say whom it shows.")


def _check_numbering(people: list[str], numbers_of: dict[str, list[str]]) -> None:
    """The numbers must count each person's own pictures, and not the whole collection's."""
    if len(set(people)) == 1:
        raise UnclearLayout(f"{people[0]!r} might be one person, or the name of a collection.")
    for person in dict.fromkeys(people):
        numbers = numbers_of[_plain(person)]
        # anna_0001 starts a person's own count, but IMG_4821 is a camera's.
        if numbers and all(_is_long_number(number) and int(number) > 1 for number in numbers):
            raise UnclearLayout(f"{person!r} is followed by long numbers, as a camera's name is.")
    all_numbers = {number for numbers in numbers_of.values() for number in numbers}
    if len(set(people)) == len(people) and len(all_numbers) > 1:
        raise UnclearLayout("No two names begin alike, so the last number might be the person.")


def _is_long_number(text: str) -> bool:
    return text.isdecimal() and len(text) >= CAMERA_DIGITS
