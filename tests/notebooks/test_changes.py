"""A student changes a number in view, and runs everything again."""

from pathlib import Path

import nbclient
import nbformat
import pytest

from facelab.course.student.copy import student_chapter

BOOK = Path(__file__).parents[2] / "book"


@pytest.mark.full
@pytest.mark.parametrize(
    ("chapter", "old", "new"),
    [
        ("01_faces", "m = 40  #", "m = 7  #"),
        ("02_infomax", "0.0005, 20", "0.001, 3"),
        ("03_architecture_1", "m = 40\n", "m = 20\n"),
        ("04_architecture_2", "m = 40\n", "m = 20\n"),
        ("05_nmf", "rank=40, max_iter=500", "rank=12, max_iter=25"),
    ],
)
def test_later_cells_survive(chapter, old, new):
    notebook = nbformat.reads(
        student_chapter((BOOK / f"{chapter}.ipynb").read_bytes()).decode(), as_version=4
    )
    (cell,) = (c for c in notebook.cells if c.cell_type == "code" and old in c.source)
    cell.source = cell.source.replace(old, new)
    nbclient.execute(notebook)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
