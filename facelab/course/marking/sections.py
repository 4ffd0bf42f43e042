"""What a person reads when they mark a notebook: its writing, its pictures and its saved output."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from facelab.course.checks.grader import MARKER, PLACEHOLDER
from facelab.course.marking.master import Lab

MOST_PRINTED = 1500
PICTURE = r"data:image/[\w.+-]+;base64,[A-Za-z0-9+/=]+"
# Jupyter pastes a picture as an attachment, and Colab as a data address. Either may be in HTML.
PASTED = re.compile(
    r"!\[[^]]*\]\((?:attachment:[^)]*|data:image/[^)]*)\)"
    r"|<img\b[^>]*\b(?:attachment:|data:image/)[^>]*>"
    rf"|{PICTURE}"
)
Cell = dict[str, Any]


@dataclass(frozen=True)
class Output:
    text: str
    picture: str = ""  # a data address


@dataclass
class Section:
    """The cells from one question's heading to the next."""

    writing: str = ""  # the student's own text
    code: list[str] = field(default_factory=list)  # the cells that the lab did not give
    pasted: list[str] = field(default_factory=list)  # pictures in the text, as data addresses
    outputs: list[Output] = field(default_factory=list)  # of `code`

    # These have the lab's own cells too, so that they stay the same when a master is edited.
    all_text: list[str] = field(default_factory=list)  # word by word
    all_code: list[str] = field(default_factory=list)

    @property
    def pictures(self) -> list[str]:
        return self.pasted + [output.picture for output in self.outputs if output.picture]


def text_of(value: str | list[str]) -> str:
    return "".join(value).replace("\r\n", "\n")


def read_sections(cells: list[Cell], lab: Lab) -> dict[str, Section]:
    """Each question's section by its name. All that is outside the questions is under ""."""
    names = {question.name for question in lab.questions}
    given_lines = {line.strip() for cell in lab.blank.cells for line in cell.source.splitlines()}
    given_cells = {cell.source.strip() for cell in lab.blank.cells}
    sections: dict[str, Section] = defaultdict(Section)
    section = sections[""]
    for cell in cells:
        source = text_of(cell.get("source", ""))
        if cell["cell_type"] == "code":
            section.all_code.append(source)
            if source.strip() and source.strip() not in given_cells:
                section.code.append(source)
                section.outputs += saved_outputs(cell)
            continue

        # Cells can be merged, so one may hold the end of an answer and the next heading.
        before, *after_markers = MARKER.split(source)
        _add_text(section, before, given_lines, is_the_labs=False)
        for name, text in zip(after_markers[::2], after_markers[1::2], strict=True):
            if before.strip():  # Its pictures may belong to the text on either side.
                section.pasted += _attachments(cell)
            section = sections[name if name in names else ""]
            _add_text(section, text, given_lines, is_the_labs=True)
        section.pasted += _attachments(cell)
    return dict(sections)


def _add_text(section: Section, text: str, given_lines: set[str], is_the_labs: bool) -> None:
    section.pasted += re.findall(PICTURE, text)
    text = PASTED.sub("(See the picture below.)", text)
    section.all_text += text.split()

    text = text.replace(PLACEHOLDER, "").strip("\n")
    lines = text.splitlines()
    own_lines = [line for line in lines if not line or line.strip() not in given_lines]
    # A student's own cell keeps the lines that it happens to share with the lab, such as $$.
    is_mostly_given = len("".join(own_lines)) < len("".join(lines)) / 2
    kept = "\n".join(own_lines if is_the_labs or is_mostly_given else lines)
    section.writing = re.sub(r"\n{3,}", "\n\n", f"{section.writing}\n\n{kept}").strip()


def _attachments(cell: Cell) -> list[str]:
    attachments = (cell.get("attachments") or {}).values()
    return [picture for data in attachments for picture in _pictures_in(data)[:1]]


def _pictures_in(data: dict[str, Any]) -> list[str]:
    """Pictures are lifted out of a student's HTML. The HTML itself is never shown."""
    addresses = [
        f"data:{kind};base64,{''.join(text_of(content).split())}"
        for kind, content in data.items()
        if kind.startswith("image/")
    ]
    return re.findall(PICTURE, " ".join([*addresses, text_of(data.get("text/html", ""))]))


def saved_outputs(cell: Cell) -> Iterator[Output]:
    if re.match(r"grader\.check|# @title Run this", text_of(cell.get("source", ""))):
        return
    for output in _with_streams_joined(cell.get("outputs") or []):
        data = output.get("data", {})
        text = text_of(data.get("text/plain", output.get("text", "")))
        # A progress bar redraws its line after each carriage return. Only the last drawing shows.
        text = "\n".join(line.rpartition("\r")[2] for line in text.split("\n")).rstrip()
        if len(text) > MOST_PRINTED:
            text = text[:MOST_PRINTED] + " …"
        if pictures := _pictures_in(data):
            yield Output(text, pictures[0])
        elif text and output.get("name") != "stderr":
            yield Output(text)


def _with_streams_joined(outputs: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Some editors save each piece of printed text as an output of its own."""
    for name, run in groupby(outputs, key=lambda output: output.get("name")):
        if name is None:
            yield from run
        else:
            yield {"name": name, "text": "".join(text_of(each.get("text", "")) for each in run)}
