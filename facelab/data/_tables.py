"""Images from a CSV file, which has one image a row.

With a header, the pixels are the numbered columns, such as pixel0, pixel1 and so on. Or they are
all in one column, with spaces between them. A column such as "label" holds the people.

With no header, every column is a pixel, except for a first column of text, which holds the people.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from facelab._checks import Array
from facelab._messages import warn
from facelab.data._labels import find_labels
from facelab.data._pictures import MAX_TOTAL_PIXELS, natural_key

FIRST_LINES = 30  # The table must start within these.
TITLE_CELLS = 2  # A line above the table has at most this many filled cells.
FEWEST_PIXELS = 4
LONGEST_CELL = 50_000_000  # characters. One cell may hold a whole image.

Row = tuple[int, list[str]]  # a line's number, and its cells


@dataclass(frozen=True)
class Columns:
    """Where things are in each row. One pixel column means that it holds the whole image."""

    pixels: list[int]
    label: int | None
    count: int


def read_table(path: Path) -> dict[str, Array]:
    """The table's "images", (rows, pixels), and its "labels" if it has any."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    with path.open(encoding="utf-8-sig", newline="") as file:
        first_lines = list(islice(file, FIRST_LINES))
        separator = _separator(first_lines)
        rows = _below_titles(_filled_rows(chain(first_lines, file), separator))
        top_rows = list(islice(rows, 2))
        top_cells = [cells for _, cells in top_rows]
        if len(top_rows) == 2 and _is_header(top_cells[0]):
            columns = _columns_by_heading(header=top_cells[0], first_row=top_cells[1])
            del top_rows[0]
        else:
            columns = _columns_without_heading(top_cells[0])
        return _read_rows(chain(top_rows, rows), columns, decimal_comma=separator != ",")


def _separator(lines: list[str]) -> str:
    """The first of tab, semicolon and comma that both of the two longest lines hold."""
    longest = sorted(lines, key=len)[-2:]
    for separator in "\t;,":
        if all(separator in line for line in longest if line.strip()):
            return separator
    return " "


def _filled_rows(lines: Iterator[str], separator: str) -> Iterator[Row]:
    """The rows that are not blank, each without the empty cells at its end."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        while cells and not cells[-1].strip():
            cells.pop()
        if cells:
            yield reader.line_num, cells


def _below_titles(rows: Iterator[Row]) -> Iterator[Row]:
    first_rows = list(islice(rows, FIRST_LINES))
    if not first_rows:
        raise ValueError("it is empty")
    widths = [sum(1 for cell in cells if cell.strip()) for _, cells in first_rows]
    start = 0
    while widths[start] <= TITLE_CELLS and widths[start] < max(widths):
        start += 1
    return chain(first_rows[start:], rows)


def _is_header(cells: list[str]) -> bool:
    """A header holds no numbers, or else its numbers count the columns from 0 or from 1."""
    if any(_holds_an_image(cell) for cell in cells):
        return False
    numbers = sorted(float(cell.replace(",", ".")) for cell in cells if _is_number(cell))
    if not numbers:
        return True
    counts = [list(range(start, start + len(numbers))) for start in (0, 1)]
    return len(numbers) >= FEWEST_PIXELS and numbers in counts


def _columns_by_heading(header: list[str], first_row: list[str]) -> Columns:
    headings = [" ".join(heading.split()) for heading in header]
    label_heading = find_labels(headings)
    label = None if label_heading is None else headings.index(label_heading)
    # pandas writes a table's index first, under no heading.
    has_an_index_of_names = headings[0] == "" and first_row[0] and not _is_number(first_row[0])
    if label is None and has_an_index_of_names:
        label = 0
    pixels = [place for place, cell in enumerate(first_row) if _holds_an_image(cell)]
    if len(pixels) != 1:
        pixels = _numbered_columns(headings)

    used = {*pixels, label}
    unused = [repr(name) for place, name in enumerate(headings) if name and place not in used]
    if unused:
        warn(f"Left out the columns {', '.join(unused[:10])}, as they are not pixels or people.")
    return Columns(pixels, label, len(headings))


def _numbered_columns(headings: list[str]) -> list[int]:
    """The largest group of columns whose headings differ only in their numbers, in their order."""
    forms = [re.sub(r"\d+", "#", heading.casefold()) for heading in headings]
    numbered_forms = Counter(form for form in forms if "#" in form)
    if not numbered_forms or numbered_forms.most_common(1)[0][1] < FEWEST_PIXELS:
        raise ValueError("its header names no pixels. Head them pixel0, pixel1 and so on")
    pixel_form = numbered_forms.most_common(1)[0][0]
    places = [place for place, form in enumerate(forms) if form == pixel_form]
    return sorted(places, key=lambda place: natural_key(headings[place]))


def _columns_without_heading(first_row: list[str]) -> Columns:
    first = next(place for place, cell in enumerate(first_row) if cell.strip())
    places = list(range(first, len(first_row)))
    is_text = not _is_number(first_row[first]) and not _holds_an_image(first_row[first])
    is_beside_an_image = len(places) == 2 and _holds_an_image(first_row[-1])
    if is_text or is_beside_an_image:
        return Columns(places[1:], first, len(first_row))
    return Columns(places, None, len(first_row))


def _read_rows(rows: Iterator[Row], columns: Columns, decimal_comma: bool) -> dict[str, Array]:
    images: list[Array] = []
    labels = []
    for line, cells in rows:
        if len(cells) > columns.count:
            raise ValueError(
                f"line {line} has {len(cells)} cells, but the first has {columns.count}"
            )
        cells += [""] * (columns.count - len(cells))
        pixels = [cells[place] for place in columns.pixels]
        if len(pixels) == 1:
            pixels = pixels[0].split()
        images.append(_as_numbers(pixels, line, decimal_comma))
        if len(images[-1]) != len(images[0]):
            raise ValueError(f"line {line} has {len(pixels)} pixels, and not {len(images[0])}")
        if len(images) * len(pixels) > MAX_TOTAL_PIXELS:
            raise ValueError(f"it passes the limit of {MAX_TOTAL_PIXELS:,} pixels")
        if columns.label is not None:
            labels.append(cells[columns.label])
    if len(images[0]) < FEWEST_PIXELS:
        raise ValueError("it has no rows of pixels. It needs a column for each pixel")
    if columns.label is None:
        return {"images": np.stack(images)}
    return {"images": np.stack(images), "labels": np.array(labels)}


def _as_numbers(cells: list[str], line: int, decimal_comma: bool) -> Array:
    if decimal_comma:
        cells = [cell.replace(",", ".") for cell in cells]
    try:
        return np.array(cells, np.float32)
    except ValueError:
        bad_cell = next((cell for cell in cells if not _is_number(cell) or "," in cell), "")
        found = f"{bad_cell[:30]!r}" if bad_cell.strip() else "an empty cell"
        raise ValueError(
            f"line {line} has {found} where a pixel should be. Below the header, each line must "
            "be one image. Head any column of people 'label'"
        ) from None


def _is_number(cell: str) -> bool:
    try:
        float(cell.replace(",", "."))
    except ValueError:
        return False
    return True


def _holds_an_image(cell: str) -> bool:
    words = cell.split(maxsplit=FEWEST_PIXELS)[:FEWEST_PIXELS]
    return len(words) == FEWEST_PIXELS and all(_is_number(word) for word in words)
