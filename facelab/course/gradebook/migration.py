"""Folders of grades from earlier releases. No other module knows how they were laid out.

Format 1 had only tables, with a row for each file, and pages. It kept no submissions, so its typed
marks are carried over when those are graded again. Format 2 is converted as it is read.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from markupsafe import escape

from facelab.course.errors import CourseError
from facelab.course.files import digest
from facelab.course.gradebook.attempts import (
    Attempt,
    fingerprint_answers,
    marker_fingerprint,
    read_copy,
)
from facelab.course.gradebook.entries import (
    ACCEPT,
    GRADE,
    ID,
    OLD_TOTAL,
    Edit,
    comment_column,
    read_value,
)
from facelab.course.gradebook.people import Report
from facelab.course.gradebook.platforms.base import Stamp
from facelab.course.gradebook.spreadsheet import read_number, read_table
from facelab.course.gradebook.table import DESCRIPTIONS, SUMS
from facelab.course.marking.master import Lab
from facelab.course.marking.notebook import Refused
from facelab.course.marking.result import Mark
from facelab.course.marking.session import Limits

Json = dict[str, Any]


# Format 2


def from_format_2(state: Json, by_hand: Json, lab: Lab, out: Path) -> tuple[Json, Json]:
    """The contents of class.json and by_hand.json, as format 3 has them."""
    new_answers: dict[str, str] = {}  # An answer's fingerprint now covers its pictures and code.
    attempts = []
    for old in sorted(state["attempts"], key=lambda each: each["arrival"]):
        attempt = _attempt(old, state, lab, out)
        for question, fingerprint in old["answers"].items():
            new = attempt["answers"].get(question, fingerprint)
            new_answers.setdefault(f"{old['key']} {question} {fingerprint}", new)
        attempts.append(attempt)

    def answer(key: str, column: str, fingerprint: str) -> str:
        if column == ID:  # It was about all of a sender's files.
            return " ".join(digest(each["content"]) for each in attempts if each["key"] == key)
        return new_answers.get(f"{key} {column} {fingerprint}", fingerprint)

    entries: Json = defaultdict(dict)
    for key, columns in by_hand.items():
        for column, old in columns.items():
            if "comment" not in old:  # An upgrade was cut short after this file was written.
                entries[key][column] = old
                continue
            entry = {"value": old["value"], "at": old["at"]}
            entries[key][_renamed(column)] = entry | {"answer": answer(key, column, old["answer"])}
            if old["comment"]:
                entries[key][comment_column(column)] = entry | {"value": old["comment"]}

    versions = {}
    for code, old in state["versions"].items():
        key = old["key"]
        entered = {
            name for name, entry in entries.get(key, {}).items() if entry["value"] is not None
        }
        versions[code] = {
            "key": key,
            "cells": old["cells"],
            "seen": {name: cell for name, cell in old["cells"].items() if name in entered},
            "answers": {
                name: answer(key, name, old["answers"].get(name, "")) for name in old["cells"]
            },
            "other_keys": {},
        }
    changes = {"attempts": attempts, "versions": versions, "exported": _exported(out)}
    return state | changes | {"rules": _rules(state["rules"])}, dict(entries)


def _renamed(column: str) -> str:
    """An instructor may have added a column with a name that is now facelab's."""
    return f"{column} (yours)" if column == ACCEPT else column


def _attempt(old: Json, state: Json, lab: Lab, out: Path) -> Json:
    marks = {}
    for name, mark in old["result"]["marks"].items():
        renamed = {"stop_reason": mark.pop("trouble"), "review_reason": mark.pop("doubt")}
        marks[name] = mark | renamed
    for question in lab.autograded if marks else []:  # It left out the questions that were absent.
        marks.setdefault(question.name, asdict(Mark(is_absent=True)))

    answers = old["answers"]
    if answers:
        try:
            answers = fingerprint_answers(read_copy(old["name"], old["content"], lab, out), lab)
        except (Refused, OSError) as error:
            raise CourseError(
                f"The copy of {old['name']} in {out} cannot be read: {error}"
            ) from None
    sender = old["sender"]
    return {name: old[name] for name in ("key", "name", "place", "address", "content")} | {
        "sender": {name: sender[name] for name in ("platform", "id", "name")},
        "stamps": [asdict(_stamp(old, state["rules"]))],
        "sets": [f"{old['key']} {old['arrival']}"],
        "answers": answers,
        "result": old["result"] | {"marks": marks},
        "marked_by": marker_fingerprint(state["scheme"], Limits(), version=1),
    }


def _stamp(old: Json, rules: Json) -> Stamp:
    sender = old["sender"]
    if sender["platform"] == "Canvas":
        days = 1 if sender["late"] else 0
        return Stamp(serial=sender["upload"], days_late=days, is_estimate=sender["late"])
    if sender["platform"] == "Moodle" and old["arrival"] <= rules["roster_arrival"]:
        # That worksheet's lateness may have been a later submission's. On time is certain.
        for person in rules["roster"]["people"]:
            if person["ids"].get("identifier") == sender["id"] and person["late"] is not None:
                return Stamp(days_late=person["late"], is_estimate=person["late"] > 0)
    return Stamp(time=sender["when"])


def _rules(old: Json) -> Json:
    roster = old["roster"]
    people = [
        {name: person[name] for name in ("name", "id", "ids", "section")}
        | {"report": asdict(Report())}
        for person in roster["people"]
    ]
    # Moodle's gradebook was taken for the platform's own roster. Only its worksheet is now.
    is_worksheet = any("identifier" in person["ids"] for person in people)
    platform = "" if roster["platform"] == "Moodle" and not is_worksheet else roster["platform"]
    roster = roster | {"people": people, "platform": platform}
    return {"roster": roster, "due": old["due"], "penalty": old["penalty"]}


def _exported(out: Path) -> dict[str, list[float]]:
    """The grades in the last export, which may be on the platform by now."""
    if not (out / "gradebook.csv").exists():
        return {}
    exported = {}
    for row in read_table(out / "gradebook.csv", ["id", "identifier", "email address"]).rows:
        id = row.get("ID") or row.get("Identifier", "").removeprefix("Participant ")
        grade = read_number(row.get("Grade") or list(row.values())[-1])
        if id and grade is not None:
            exported[id] = [grade]
    return exported


# Format 1


def format_1_files(out: Path) -> list[Path]:
    """The tables, oldest first, and the pages that go with them."""
    tables = (path for path in out.iterdir() if re.fullmatch(r"grades(-\d+)?\.csv", path.name))
    pages = [*out.glob("summary*.html"), *out.glob("feedback/*.html")]
    return sorted(tables, key=lambda path: (len(path.name), path.name)) + pages


def format_1_rows(out: Path, names: Collection[str]) -> list[tuple[Path, str, dict[str, str]]]:
    """Each row, with its table and the name that its file has among the `names` of today."""
    rows = []
    for table in format_1_files(out):
        if table.suffix == ".csv":
            for row in read_table(table, ["file"]).rows:
                if row.get("file"):
                    rows.append((table, _name_today(row["file"], names, table), row))
    return rows


def _name_today(old: str, names: Collection[str], table: Path) -> str:
    if old in names:
        return old
    # Excel may have lost some letters, and a name gains a folder when several are graded.
    pattern = re.compile(r"(.*/)?" + re.escape(old).replace(r"\?", "."))
    found = [name for name in names if pattern.fullmatch(name) or old.endswith(f"/{name}")]
    if len(found) != 1:
        raise CourseError(
            f"{table} has a row for {old}, which is not one of these submissions. To carry "
            "its marks over, grade all that was graded there before, in one command."
        )
    return found[0]


def format_1_edits(lab: Lab, out: Path, owners: Mapping[str, Attempt | None]) -> Iterator[Edit]:
    """All that was typed in the tables. A later table has the last word.

    `owners` gives each file's attempt, which for an attachment is that of its notebook.
    """
    on_pages = _marks_on_pages(out)
    so_far: dict[tuple[str, str], Any] = {}
    for table, name, row in format_1_rows(out, owners):
        attempt, where = owners[name], f"In {table}, for {name}"
        todays_marks = attempt.result.marks if attempt and attempt.name == name else {}
        typed = _typed_cells(row, lab, on_pages[escape(row["file"])], todays_marks)
        for column, text in typed.items():
            if attempt is None:
                print(f"{where}, {column} is {text}, but that file has no row now. See earlier/.")
                continue
            answer = attempt.content if column == GRADE else attempt.answers.get(column, "")
            column = _renamed(column)
            value = read_value(lab, column, text, where)
            yield Edit(attempt.key, column, value, answer, so_far.get((attempt.key, column)))
            so_far[attempt.key, column] = value


def _typed_cells(
    row: dict[str, str], lab: Lab, on_pages: list[list[float]], todays_marks: dict[str, Mark]
) -> dict[str, str]:
    """A cell was typed if it is not what the grader gave, by the old pages or else by today's."""
    in_row = {q.name: read_number(row[q.name]) for q in lab.autograded if row.get(q.name)}
    given = [marks or [0] * len(in_row) for marks in on_pages]  # A refused file's page has none.
    given = [marks for marks in given if len(marks) == len(in_row)]
    if not given:
        given = [[todays_marks.get(column, Mark()).points for column in in_row]]

    typed = {column: text for column, text in row.items() if column and text.strip()}
    typed = {column: typed[column] for column in typed if column not in (*DESCRIPTIONS, *SUMS)}
    for place, (column, points) in enumerate(in_row.items()):
        if any(marks[place] == points for marks in given):
            typed.pop(column, None)

    true_sums = {round(sum(filter(None, marks)), 2) for marks in (in_row.values(), *given)}
    if row.get("total") and read_number(row["total"]) not in true_sums:
        typed[OLD_TOTAL] = row["total"]
    return typed


def _marks_on_pages(out: Path) -> dict[str, list[list[float]]]:
    """The feedback pages still have the marks that the grader gave to each file."""
    marks = defaultdict(list)
    for page in out.glob("feedback/*.html"):
        text = page.read_text(encoding="utf-8", errors="replace")
        if name := re.search("<bdi>(.*?)</bdi>", text):
            marks[name[1]].append([float(n) for n in re.findall(r'">[✓✗] ([\d.]+) / ', text)])
    return marks
