"""The feedback pages and the summary."""

import re
import sys
from collections import Counter
from pathlib import Path
from statistics import mean, median
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from facelab.course.checks.grader import headline
from facelab.course.files import digest
from facelab.course.gradebook import review
from facelab.course.gradebook.entries import as_text, comment_column
from facelab.course.gradebook.grades import Student
from facelab.course.gradebook.markup import markup
from facelab.course.marking.master import Lab


def page_name(student: Student) -> str:
    """Safe on any system. A long name keeps its end, which is where a student's ID comes."""
    encoding = sys.getfilesystemencoding()
    label = student.person.label.encode(encoding, errors="replace").decode(encoding)
    words = re.sub(r"\W+", "_", label).strip("_")
    return f"feedback/{words[-60:]}_{digest(student.key)[:6]}.html"


TEMPLATES = Environment(
    loader=PackageLoader("facelab.course.gradebook"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
)
TEMPLATES.filters |= {"number": as_text, "markup": markup}
TEMPLATES.globals |= {"review": review, "comment_column": comment_column, "page_name": page_name}


def render(template: str, **values: Any) -> bytes:
    return TEMPLATES.get_template(template).render(**values).encode(errors="replace")


def feedback(student: Student, out: Path) -> bytes:
    assert student.attempt
    lab = student.records.lab
    notebook = student.attempt.notebook(lab, out)
    return render(
        "feedback.html",
        lab=lab,
        student=student,
        notebook=notebook,
        picture_address=lambda _, data_address: data_address,  # The page must stand alone.
    )


def summary(lab: Lab, students: list[Student], passed_over: list[str]) -> bytes:
    marked = [student for student in students if not student.result.refusal]
    questions = []
    for question in lab.questions:
        points = [p for student in marked if (p := student.points(question)) is not None]
        marks = [student.result.marks.get(question.name) for student in marked]
        hints = Counter(headline(mark.hints[0]) for mark in marks if mark and mark.hints)
        if points:
            full_marks = points.count(question.points)
            questions.append((question, mean(points), full_marks, hints.most_common(4)))

    rows, in_doubt = [], []
    for student in students:
        to_do = review.to_do(student)
        rows.append((student, [*map(str, to_do), *review.notes(student)]))
        if not all(item.is_routine for item in to_do):
            in_doubt.append(rows[-1])
    return render(
        "summary.html",
        lab=lab,
        rows=rows,
        in_doubt=in_doubt,
        marked=marked,
        median=median(student.grade or 0 for student in marked) if marked else 0,
        questions=questions,
        passed_over=passed_over,
    )
