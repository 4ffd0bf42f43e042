"""Rules that keep one notebook readable both in JupyterLab and in the book."""

import re
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

CHAPTERS = sorted(Path(__file__).parents[2].glob("book/[0-9]*.ipynb"))
FOLDING_TAGS = {"hide-input", "hide-cell", "remove-cell"}
pytestmark = pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)


def cells(path, kind):
    return [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == kind]


def prose(path):
    return "\n\n".join(cell.source for cell in cells(path, "markdown"))


def test_is_committed_without_outputs(path):
    assert not any(cell.outputs or cell.execution_count for cell in cells(path, "code"))


def test_has_no_directive_that_jupyterlab_would_show_raw(path):
    assert not re.findall(r"```\{|:::|\{(?:cite|ref|doc|numref|eq|term)[\w:]*\}`", prose(path))


def test_solutions_are_folded_in_both_places(path):
    solutions = [cell for cell in cells(path, "code") if cell.source.startswith("# Solution")]
    for cell in solutions:
        assert "hide-cell" in cell.metadata.tags and cell.metadata.jupyter.source_hidden


def test_figures_are_numbered_in_order(path):
    numbers = [int(number) for number in re.findall(r"\*\*Figure (\d+)\.\*\*", prose(path))]
    assert numbers == list(range(1, len(numbers) + 1))


def test_code_is_folded_in_both_places_or_in_neither(path):
    for cell in cells(path, "code"):
        is_folded = cell.metadata.get("jupyter", {}).get("source_hidden", False)
        assert is_folded == bool(FOLDING_TAGS.intersection(cell.metadata.get("tags", [])))


def test_each_solution_needs_no_other_and_none_is_needed_by_the_text(path):
    code = [cell.source for cell in cells(path, "code")]
    text = [source for source in code if not source.startswith(("# Solution", "# Checks on"))]
    for solution in (source for source in code if source.startswith("# Solution")):
        undefined_names = [
            sys.executable,
            "-m",
            "ruff",
            "check",
            "--isolated",
            "--select=F821",
            "-",
        ]
        subprocess.run(undefined_names, input="\n".join([*text, solution]).encode(), check=True)


def test_a_quick_question_has_one_right_choice_and_feedback_for_all(path):
    for question in re.findall(r'(?s)<div class="alert" [^>]*>\n\n(.*?)</div>', prose(path)):
        choices = re.findall(r"(?s)<summary>([^$`]*?)</summary>\n\n(.+?)\n\n</details>", question)
        assert len(choices) == question.count("<details>")
        assert sum(feedback.startswith("**Right.**") for _, feedback in choices) == 1


def test_equations_are_numbered_in_order(path):
    numbers = re.findall(r"\\tag\{(\d+)\}", prose(path))
    assert numbers == [str(n) for n in range(1, len(numbers) + 1)]


def test_every_link_leads_to_a_file(path):
    targets = re.findall(r"\]\(([\w./]+\.(?:ipynb|md))[#)]", prose(path))
    # A lab that is not released yet has only its master.
    files = (path.parent / target.replace("../labs/", "../solutions/") for target in targets)
    assert [file for file in files if not file.is_file()] == []
