"""A three-question lab that marks in a fraction of a second, and ways to answer it."""

import json
from base64 import b64encode
from contextlib import closing
from io import BytesIO

import nbformat
import pytest
from mock_platforms import read_rows, zipped
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell
from PIL import Image

from facelab.course.checks.grader import PLACEHOLDER
from facelab.course.cli import main
from facelab.course.marking.marker import Marker
from facelab.course.marking.master import read_lab
from facelab.course.marking.notebook import Notebook
from facelab.course.marking.result import Mark
from facelab.course.marking.sandbox import unconfined, why_not_confined
from facelab.course.marking.session import Limits

ANSWERS = {
    "double": "def double(x):\n    return 2 * np.asarray(x)",
    "quadruple": "def quadruple(x):\n    return double(double(x))",
    "negate": "def negate(x):\n    return -x",
}
DEMONSTRATION = """\
results = [quadruple(number) for number in range(3)]
print("Four times each number, from zero upwards:", sum(results))"""


def question(name, factor):
    header, body = ANSWERS[name].split("\n")
    test = 'def test_{0}_{1}({0}):\n    expect({0}({1}), {2}, "It", {{"Not {1} itself.": {1}}})'
    return [
        new_raw_cell(f"# BEGIN QUESTION\nname: {name}\npoints: 2"),
        new_markdown_cell(f"## {name.title()} a number"),
        new_raw_cell("# BEGIN SOLUTION"),
        new_code_cell(f"{header}\n    # BEGIN SOLUTION\n{body}\n    # END SOLUTION"),
        new_raw_cell("# END SOLUTION"),
        new_raw_cell("# BEGIN TESTS"),
        new_code_cell(test.format(name, 1, factor)),
        *(new_code_cell("# HIDDEN\n" + test.format(name, x, x * factor)) for x in (7, 271828)),
        new_raw_cell("# END TESTS"),
        new_raw_cell("# END QUESTION"),
    ]


@pytest.fixture
def master(tmp_path):
    cells = [
        new_markdown_cell("# Lab 9: Arithmetic"),
        new_code_cell("import numpy as np"),
        new_code_cell("from facelab.course.checks import expect", metadata={"tags": ["checks"]}),
        *question("double", 2),
        *question("quadruple", 4),
        new_code_cell(DEMONSTRATION, metadata={"tags": ["slow"]}),
        *question("negate", -1),
        new_code_cell("print(negate(3) + 1)"),
        new_raw_cell("# BEGIN QUESTION\nname: essay\npoints: 3\nmanual: true"),
        new_markdown_cell("## Why?\n\nExplain."),
        new_raw_cell("# BEGIN SOLUTION"),
        new_markdown_cell("The model essay."),
        new_raw_cell("# END SOLUTION"),
        new_raw_cell("# END QUESTION"),
    ]
    path = tmp_path / "course" / "solutions" / "lab9_arithmetic.ipynb"
    path.parent.mkdir(parents=True)
    nbformat.write(new_notebook(cells=cells), path)
    (path.parent / "released.txt").write_text("lab9\n")
    return path


@pytest.fixture
def lab(master):
    return read_lab(master)


@pytest.fixture
def answered(lab):
    """Makes the lab as a student would hand it in: right, but for the answers given."""

    def fill_in(**answers):
        notebook = json.loads(json.dumps(lab.blank))
        for cell in notebook["cells"]:
            for name, code in (ANSWERS | answers).items():
                if cell["source"].startswith(f"def {name}("):
                    cell["source"] = code
                    break
        return notebook

    return fill_in


@pytest.fixture
def cells(answered):
    return lambda **answers: [
        cell["source"] for cell in answered(**answers)["cells"] if cell["cell_type"] == "code"
    ]


@pytest.fixture
def mark(lab):
    """Marks code cells, with a second for each step."""
    with closing(Marker(lab, unconfined, Limits(seconds=1, megabytes=300))) as marker:
        yield lambda code, **more: marker.mark(Notebook(code, **more))


@pytest.fixture(scope="session")
def bubblewrap():
    if reason := why_not_confined():
        pytest.skip(reason)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(master, out):
    """Runs one of the commands for a class, on Lab 9."""

    def run(command, *arguments):
        common = ["--solutions", master.parent, "--out", out, *["--trusted"] * (command == "grade")]
        return main([command, "lab9", *map(str, [*arguments, *common])])

    return run


@pytest.fixture
def handed_in(answered):
    """Makes the text of a finished lab, with an essay and a figure."""
    Image.new("L", (3, 2)).save(picture := BytesIO(), "png")
    figure = {"data": {"image/png": b64encode(picture.getvalue()).decode()}}

    def write(essay="Because.", **answers):
        notebook = answered(**answers)
        notebook["cells"][2]["outputs"] = [figure]
        for cell in notebook["cells"]:
            cell["source"] = essay if PLACEHOLDER in cell["source"] else cell["source"]
        return json.dumps(notebook)

    return write


@pytest.fixture
def instant_marker(monkeypatch):
    """Marks by looking at the code, for tests of what becomes of marks. Gives the calls."""

    def mark(marker, notebook):
        calls.append(notebook)
        code = "\n".join(notebook.code)
        return {
            name: Mark(2 if answer in code else 0, is_absent=name not in notebook.questions)
            for name, answer in ANSWERS.items()
        }

    calls = []
    monkeypatch.setattr(Marker, "mark", mark)
    return calls


@pytest.fixture
def grade(run, tmp_path, out):
    """Grades these files as a new download, and gives the table's rows."""

    def grade(files, *options, roster=None):
        path = tmp_path / f"export{len([*tmp_path.glob('export*')])}.zip"
        path.write_bytes(zipped(files))
        if isinstance(roster, str):
            (tmp_path / "roster.csv").write_text(roster, encoding="utf-8")
            roster = tmp_path / "roster.csv"
        if roster:
            options += "--roster", roster
        assert run("grade", *([path] if files else []), *options) == 0
        return read_rows(out / "grades.csv")

    return grade
