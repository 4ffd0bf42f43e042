"""Right notebooks, written in many ways, get the same full marks in a kernel and from the grader.

Those in right/ were written by a language model from the blank labs alone, without sight of the
masters or the marker. right/patterns.toml adds habits that a marker can easily get wrong.
"""

import csv
import re
import tomllib

import nbformat
import pytest
from planting import HERE, MASTERS, load
from students import fill_in, run_in_kernel

from facelab.course.checks.grader import USES_ANSWERS
from facelab.course.cli import main
from facelab.course.marking.sandbox import why_not_confined


def read(name):
    path = HERE / "right" / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8"))["notebook"] if path.exists() else []


STUDENTS = [(name, student) for name in MASTERS for student in read(name)]
STUDENTS += [(student["lab"], student) for student in read("patterns")]
# One notebook for each lab. The labs list their styles in much the same order, so these differ.
SAMPLE = [
    (name, read(name)[place % len(read(name))]) for place, name in enumerate(MASTERS) if read(name)
]


def case(name, student):
    marks = [] if (name, student) in SAMPLE else [pytest.mark.full]
    id = f"{name}-{student['name']}".replace(" ", "_")
    return pytest.param(name, student, id=id, marks=marks)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "student"), [case(*each) for each in STUDENTS])
def test_kernel_and_grader_agree_on_full_marks(name, student, tmp_path, cp1252):
    lab, folder = load(name), tmp_path / "class" / "student"
    folder.mkdir(parents=True)
    notebook = run_in_kernel(fill_in(lab, student), student, folder, cp1252)
    printed = "".join(o.get("text", "") for cell in notebook.cells for o in cell.get("outputs", []))
    assert set(re.findall(r"✓ (\w+)", printed)) == {q.name for q in lab.autograded}, printed

    given = [cell for cell in notebook.cells if cell.source.startswith(USES_ANSWERS)]
    failures = [
        o
        for cell in given
        for o in cell.outputs
        if "ename" in o or "not finish" in o.get("text", "")
    ]
    assert given and not failures

    # What the grader gives must not rest on the saved checks.
    for cell in notebook.cells:
        cell.update({"outputs": []} if cell.cell_type == "code" else {})
    notebook.cells = [cell for cell in notebook.cells if "# in the kernel only" not in cell.source]
    nbformat.write(notebook, folder / lab.path.name)
    command = ["grade", name, str(folder.parent), "--out", str(tmp_path / "out")]
    command += ["--solutions", str(lab.path.parent), *["--trusted"] * bool(why_not_confined())]
    assert main(command) == 0
    with (tmp_path / "out" / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert {q.name: float(row[q.name]) for q in lab.autograded} == {
        q.name: q.points for q in lab.autograded
    }
    assert row["status"] == "ok"
