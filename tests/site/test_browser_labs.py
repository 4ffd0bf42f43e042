"""Each lab's model answers, run to the end in the reader's browser."""

import numpy as np
import pytest
from planting import CODED_LABS, PROJECT, answers_by_place, load

pytestmark = pytest.mark.full


@pytest.mark.parametrize("name", CODED_LABS)
def test_model_answers_pass_every_check(student, name, record_property):
    lab = load(name)
    notebook = student.follow_link("intro", f"labs/{lab.path.name}")
    for index, answer in answers_by_place(lab).items():
        notebook.write(index, answer)
    record_property("slowest cell", round(np.diff(notebook.run()).max()))  # for the benchmarks page
    notebook.assert_ran_cleanly()
    printed = notebook.printed
    assert printed.count("✓") == 2 * len(lab.autograded) and "✗" not in printed
    assert f"worth {lab.possible} of {lab.possible} points" in printed
    is_sized = any("sized(" in cell.source for cell in lab.blank.cells)
    assert ("To be quick in a browser" in printed) == is_sized


def test_the_projects_starting_study_runs(student):
    notebook = student.follow_link("project", f"labs/{load(PROJECT).path.name}")
    notebook.run()
    notebook.assert_ran_cleanly()
