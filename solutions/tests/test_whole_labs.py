"""Each lab run through in a real kernel, with the full-size runs that marking skips."""

import copy

import pytest
from nbclient import NotebookClient
from planting import CODED_LABS, load

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("name", CODED_LABS)]


def run_all(notebook, folder):
    """Its outputs. As in Jupyter, an error that the lab lets through stops the run."""
    notebook = copy.deepcopy(notebook)
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.evalue for output in outputs if output.output_type == "error"] == []
    return outputs, "".join(output.get("text", "") for output in outputs)


@pytest.mark.full  # Without it, test_right_notebooks.py runs each lab with smaller demonstrations.
def test_solved_lab_runs_draws_and_passes_its_checks(name, tmp_path):
    lab = load(name)
    outputs, printed = run_all(lab.solved, tmp_path)
    assert printed.count("✓") == 2 * len(lab.autograded) and "✗" not in printed
    assert "Warning" not in printed and f"worth {lab.possible} of {lab.possible} points" in printed
    assert any("image/" in str(output.get("data")) for output in outputs)


def test_blank_lab_runs_to_its_closing_list(name, tmp_path):
    lab = load(name)
    printed = run_all(lab.blank, tmp_path)[1]
    assert f"worth 0 of {lab.possible} points" in printed and "not defined" not in printed
    required = [question.name for question in lab.autograded if question.points > 0]
    assert f"Unanswered: {', '.join(required)}." in printed
    for question in lab.questions:
        assert (f"the written question, {question.name}" in printed) == question.manual
