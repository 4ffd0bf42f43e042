"""The project: its starting study, the worked example, and the way to a gradebook."""

import copy
import csv

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell
from planting import HERE, PROJECT, load

from facelab.course.cli import main

pytestmark = pytest.mark.slow

STARTERS_CLAIMS = """
for rival in "Baseline", "Control":
    gain, low, high = mean_and_interval(100 * (by_person["Mirrored"] - by_person[rival]))
    assert 1.5 < gain < 2.5 and low < 0 and high > 4
assert abs(by_person["Control"].mean() - by_person["Baseline"].mean()) < 0.003
"""
WORKED_CLAIMS = """
under_patch = [study.accuracy(code, "Black patch").value for code in codes]
assert np.allclose(under_patch, [0.52, 0.43, 0.24], atol=0.02)
assert np.allclose(gains["Black patch"], [0.09, 0.05, 0.13], atol=0.015)
assert np.allclose(gains["Black, scattered"], [0.005, -0.02, 0.03], atol=0.015)
assert np.allclose(gains["Grey patch"], [-0.03, -0.06, 0], atol=0.015)
assert all(low > 3 for _, low, _ in contrasts.values())
assert abs(faces.images.mean() - GREY) < 0.02
"""


def run(notebook, claims, folder):
    """The notebook with its outputs. The claims are what its text says."""
    notebook = copy.deepcopy(notebook)
    notebook.cells.append(new_code_cell(claims))
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.evalue for output in outputs if output.output_type == "error"] == []
    notebook.cells.pop()
    return notebook


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_starting_study_finds_what_it_says(tmp_path):
    run(load(PROJECT).blank, STARTERS_CLAIMS, tmp_path)


def test_the_worked_project_finds_what_it_says_and_reaches_a_gradebook(tmp_path):
    lab, out = load(PROJECT), tmp_path / "grades"
    worked = nbformat.read(HERE.parent / "project/worked_project.ipynb", as_version=4)
    handed_in = tmp_path / "studenta_101_7001_project.ipynb"
    nbformat.write(run(worked, WORKED_CLAIMS, tmp_path), handed_in)
    roster = tmp_path / "roster.csv"
    roster.write_text(
        "Student,ID,SIS User ID,SIS Login ID,Section,Project plan (54),Project (55)\n"
        "Points Possible,,,,,5,70\n"
        '"Student, A",101,s101,a,One,,\n',
        encoding="utf-8",
    )
    places = ["--out", str(out), "--solutions", str(lab.path.parent)]
    command = ["grade", PROJECT, str(handed_in), "--roster", str(roster), "--trusted"]
    assert main([*command, *places]) == 0
    (row,) = read_table(out / "grades.csv")
    assert row["status"] == "ok" and row["to_do"].count("to mark") == len(lab.questions)

    row |= {question.name: question.points - 1 for question in lab.questions}
    with (out / "grades.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, row)
        writer.writeheader()
        writer.writerow(row)
    assert main(["export", PROJECT, "--column", "Project", *places]) == 0
    assert float(read_table(out / "gradebook.csv")[-1]["Project (55)"]) == 2 * (35 - 6)
    (page,) = (out / "feedback").glob("*.html")
    assert "locality limits the harm" in page.read_text(encoding="utf-8")
