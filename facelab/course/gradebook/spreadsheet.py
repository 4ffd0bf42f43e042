"""Tables as people and Excel save them."""

import codecs
import csv
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from io import StringIO
from pathlib import Path

from facelab.course.errors import CourseError

FORMULA_SIGNS = ("=", "+", "-", "@")
ROUNDED_NUMBER = re.compile(r"\d([.,]\d+)?E\+\d+")  # as Excel writes one of 12 digits or more
WORDS_IN_DATES = re.compile(
    r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|[ap]m|e"
)
# Excel's plain CSV is in the computer's code page, and the file does not say which that is.
CODE_PAGES = (
    *(f"cp{number}" for number in (874, 932, 936, 949, 950, *range(1250, 1259))),
    "mac_roman",
)


@dataclass
class Sheet:
    rows: list[dict[str, str]]
    is_unicode: bool  # False if it may be in a code page, as even a file of plain ASCII may.


def read_table(path: Path, known: Collection[str]) -> Sheet:
    """The rows below the first line that has a `known` heading, which is given in lower case."""
    text, is_unicode = _decode(path.read_bytes())
    if "\0" in text:
        raise CourseError(f"{path} is not a text file. In Excel, choose Save As, and CSV UTF-8.")
    lines = StringIO(text, newline="")
    for line in lines:
        for separator in ",;\t":
            header = [cell.strip() for cell in next(csv.reader([line], delimiter=separator), [])]
            if len(header) > 1 and any(cell.lower() in known for cell in header):
                body = csv.reader(lines, delimiter=separator)
                rows = [_as_row(header, cells) for cells in body if "".join(cells).strip()]
                return Sheet(rows, is_unicode)
    raise CourseError(
        f"{path} has no line of headings in English, with any of: {', '.join(known)}."
    )


def _decode(data: bytes) -> tuple[str, bool]:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace"), True
    try:
        return data.decode("utf-8-sig"), not data.isascii()
    except UnicodeDecodeError:
        return data.decode("cp1252", errors="replace"), False


def _as_row(header: list[str], cells: list[str]) -> dict[str, str]:
    row = dict.fromkeys(map(_unprotected, header), "")
    for heading, cell in zip(header, cells, strict=False):
        row[_unprotected(heading)] = _unprotected(cell)
    return row


def read_number(text: str) -> float | None:
    """With a decimal point or comma. None if it is not a number, or is negative."""
    text = text.strip()
    return float(text.replace(",", ".")) if re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", text) else None


def table_bytes(rows: Sequence[Iterable[float | str | None]], for_excel: bool = True) -> bytes:
    """The first row is the header. A platform's importer wants neither apostrophes nor a BOM."""

    def cell(value: float | str | None) -> float | str:
        if value is None:
            return ""
        if not isinstance(value, str):
            return int(value) if value == int(value) else round(value, 2)
        is_at_risk = _excel_would_alter(value) if for_excel else _is_formula(value)
        return f"'{value}" if is_at_risk else value

    text = StringIO()
    csv.writer(text).writerow(map(cell, rows[0]))
    # Quotes keep a name in one cell where the separator is a semicolon.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(cell, row) for row in rows[1:])
    return text.getvalue().encode("utf-8-sig" if for_excel else "utf-8", errors="replace")


def _is_formula(text: str) -> bool:
    return text.lstrip().startswith(FORMULA_SIGNS) and text != "-"


def _excel_would_alter(text: str) -> bool:
    """Whether it needs an apostrophe, to stay text and not become a formula, a date or a sum."""
    if text.startswith("'"):  # One more, so that reading can take exactly one away.
        return _excel_would_alter(text[1:])
    if read_number(text) is not None:
        return False
    has_digit = any(character.isdigit() for character in text)
    has_words = any(character.isalpha() for character in WORDS_IN_DATES.sub("", text))
    return text.lstrip().startswith(FORMULA_SIGNS) or (has_digit and not has_words)


def _unprotected(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _excel_would_alter(cell) else cell


def is_resaved(old: str, new: str, is_unicode: bool) -> bool:
    """Whether a cell that held `old` could hold `new` after Excel had saved it, with no edit."""
    old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
    if old == new or (new in ("TRUE", "FALSE") and old.upper() == new):
        return True
    if (number := read_number(old)) is not None:
        return number == read_number(new) or bool(ROUNDED_NUMBER.fullmatch(new))
    if old.isascii():
        return False
    if is_unicode:  # It may still have been through a plain CSV earlier.
        patterns = (
            re.escape(c) if c.isascii() else rf"(?:{re.escape(c)}|{_question_marks(c)})"
            for c in old
        )
        return bool(re.fullmatch("".join(patterns), new))
    return any(re.fullmatch(_as_saved_in(code_page, old), new) for code_page in CODE_PAGES)


def _as_saved_in(code_page: str, text: str) -> str:
    """A pattern for the text, saved in that code page and then read as cp1252."""
    pattern = ""
    for character in text:
        try:
            pattern += re.escape(character.encode(code_page).decode("cp1252", errors="replace"))
        except UnicodeEncodeError:
            if unicodedata.name(character, "").startswith(("LATIN", "GREEK")):
                pattern += "[A-Za-zß?]"  # Windows may put a look-alike, such as l for ł.
            else:
                pattern += _question_marks(character)
    return pattern


def _question_marks(character: str) -> str:
    """Windows counts an emoji as two characters."""
    return r"\?\??" if ord(character) > 0xFFFF else r"\?"
