"""The files in saved/ are completed labs as released. Never regenerate one."""

import pytest
from planting import HERE, grader_after, with_marks_for_all

from facelab.course.marking.notebook import read_notebook
from facelab.course.marking.statements import statements


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(HERE.glob("saved/*.json")), ids=lambda path: path.stem)
def test_notebooks_from_earlier_releases_still_check_and_grade(path, markers):
    lab = with_marks_for_all(path.stem.partition("-")[0])
    notebook = read_notebook(path.name, path.read_bytes(), lab)
    marks = {
        name: mark.points
        for name, mark in markers(lab.name).mark(notebook).items()
        if not mark.is_absent
    }
    assert marks == {q.name: q.points for q in lab.autograded if q.name in notebook.questions}
    assert sum(marks.values()) >= 20

    skipped = [c for c in notebook.code if [*statements([c], lab.slow_cells)] != [*statements([c])]]
    assert 0 < len(skipped) <= len(lab.slow_cells)
    grader = grader_after(notebook.code, lab.slow_cells)
    assert grader.questions and not any(map(grader.hints, grader.questions))
