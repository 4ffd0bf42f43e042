"""What a submitted notebook holds: code, writing, and the output that was saved with it."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from facelab.course.checks.grader import MARKER
from facelab.course.files import fingerprint
from facelab.course.marking.master import Lab, Question
from facelab.course.marking.result import Refusal
from facelab.course.marking.sections import Output, Section, read_sections, saved_outputs, text_of
from facelab.course.marking.statements import defines

MOST_CODE = 500_000
MOST_LINES = 20_000
SET_UP = re.compile(r"\bGrader\(\s*['\"](\w+)['\"]")
INDEX = re.compile(r"^    ['\"](\w+)['\"]: dict\(tests=", re.M)
VERDICT = re.compile(r"^([✓✗]) (\w+): (?:all checks pass|not yet)", re.M)


class Refused(Exception):
    """Why a file cannot be marked. `status` is the short form, for the table of grades."""

    def __init__(self, status: Refusal, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass
class Notebook:
    code: list[str]
    files: dict[str, bytes] = field(default_factory=dict)  # handed in beside it
    questions: list[str] = field(default_factory=list)  # those of its version of the lab, if known
    passed: dict[str, bool] = field(default_factory=dict)  # what its saved checks say
    sections: dict[str, Section] = field(default_factory=dict)  # by question, and "" for the rest
    outputs: list[Output] = field(default_factory=list)

    def section(self, name: str) -> Section:
        return self.sections.get(name, Section())

    @property
    def pictures(self) -> list[str]:
        pasted = [picture for section in self.sections.values() for picture in section.pasted]
        return pasted + [output.picture for output in self.outputs if output.picture]

    def code_for(self, question: Question) -> list[str]:
        """The cells and modules that seem to hold its answer."""
        modules = [v.decode(errors="replace") for k, v in self.files.items() if k.endswith(".py")]
        cells = [cell for cell in self.code + modules if not SET_UP.search(cell[-100:])]
        return [cell for cell in cells if any(defines(cell, name) for name in question.answers)]

    def answer(self, question: Question) -> list[Any]:
        """All that a mark by hand is given for. If any of it changes, the mark needs a look."""
        section = self.section(question.name)
        if not question.manual:
            # Any cell or module may hold a helper that the answer calls.
            modules = [
                fingerprint(data) for name, data in self.files.items() if name.endswith(".py")
            ]
            return [self.code, modules, section.all_text, section.pasted]
        notes = self.section("")
        return [section.all_text, section.all_code, section.pictures, notes.all_text, notes.pasted]


def read_notebook(name: str, data: bytes, lab: Lab) -> Notebook:
    try:
        cells = json.loads(data)["cells"]
        sources = [(cell["cell_type"], text_of(cell.get("source", ""))) for cell in cells]
        if strange := {kind for kind, _ in sources} - {"code", "markdown", "raw"}:
            raise ValueError(f"no cell can be of type {strange.pop()!r}")
        outputs = [output for cell in cells for output in saved_outputs(cell)]
        sections = read_sections(cells, lab)
        printed = [text_of(o.get("text", "")) for cell in cells for o in cell.get("outputs") or []]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        if not name.lower().endswith(".ipynb"):
            raise Refused(Refusal.NOT_A_NOTEBOOK, "This file is not a Jupyter notebook.") from None
        reason = f"This file is damaged, or is not a Jupyter notebook ({error!s:.200})."
        raise Refused(Refusal.UNREADABLE, reason) from None
    code = [source for kind, source in sources if kind == "code"]
    _check_code(code, lab)
    prose = [source for kind, source in sources if kind != "code"]
    listed = INDEX.findall("\n".join(code))
    questions = listed + MARKER.findall("\n".join(prose)) if listed else []
    # A name may have been reused before the closing list, so one pass outweighs any failure.
    verdicts = sorted(VERDICT.findall("\n".join(printed)), reverse=True)
    passed = {question: sign == "✓" for sign, question in verdicts}
    return Notebook(code, {}, questions, passed, sections, outputs)


def _check_code(code: list[str], lab: Lab) -> None:
    """The answers' names say which lab this is, since a file's name and metadata get changed."""
    text = "\n".join(code)
    if len(text) > MOST_CODE or text.count("\n") > MOST_LINES:
        limits = f"{MOST_CODE:,} characters or {MOST_LINES:,} lines"
        raise Refused(Refusal.TOO_LARGE, f"This notebook has more than {limits} of code.")
    answers = {name for question in lab.autograded for name in question.answers}
    found = [name for name in answers if defines(text, name)]
    claimed = set(SET_UP.findall(text))
    if lab.name in claimed:
        return
    if claimed and len(found) <= len(answers) / 2:
        raise Refused(Refusal.WRONG_LAB, f"This is a notebook for {min(claimed)}, not {lab.name}.")
    if not found:
        raise Refused(
            Refusal.WRONG_LAB, f"This notebook defines none of the answers to {lab.name}."
        )
