"""Labs as students would hand them in, built from a solved lab and a description in right/.

Each `[[notebook]]` has a `name`, and may have:

    lab              in patterns.toml, the lab
    first, last      cells added at the very top, and just before "Handing in"
    answers.NAME     the cells that take the place of the master's answer
    after.NAME       cells added after that question's check
    files.FILE       the text of a file that is handed in beside the notebook
    delete_checks    true, to keep no check but the closing list
    colab            true, to lose the tags and metadata, as saving in Colab can
"""

import copy
import os
import re

from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

# The demonstrations, edited to take a second or two.
SMALLER = {
    "[2, 5, 10, 20, 40, 80, 199], [0, 1, 2, 3, 4, 5, 7, 10, 15, 20]": "[2], [4]",
    "[1e-6] * 40": "[1e-6] * 3",
    "[2e-3] * 40": "[2e-3] * 3",
    "[2e-3] * 10 + [2e-4] * 15 + [2e-5] * 15": "[2e-3, 2e-4, 2e-5]",
    "[1e-3] * 30 + [1e-4] * 30": "[1e-3, 1e-4]",
    "range(10):\n    known, asked = faces.split": "range(2):\n    known, asked = faces.split",
    "(V, 40, 500,": "(V, 40, 10,",
    "curvature, 500)": "curvature, 10)",
    "for _ in range(400)": "for _ in range(3)",
    "for _ in range(500)": "for _ in range(3)",
    "n_steps = sized(400,": "n_steps = sized(5,",
    "largest_curvature(bases), 100)": "largest_curvature(bases), 10)",
}


def fill_in(lab, student):
    def own(sources):
        return [new_code_cell(source.strip("\n")) for source in sources]

    notebook, question = copy.deepcopy(lab.solved), None
    cells = own(student.get("first", []))
    for cell in notebook.cells:
        if marker := re.search(r"<!-- question: (\w+) -->", cell.source):
            question = marker[1]
        if "## Handing in" in cell.source:
            # With its checks deleted and its names reused, a notebook would show no verdict.
            cells += own(["grader.check_all()  # in the kernel only", *student.get("last", [])])
        is_answer = "otter_assign_solution_cell" in cell.metadata.get("tags", [])
        if is_answer and question in student.get("answers", {}):
            cells += own(student["answers"][question])
        elif cell.source.startswith("grader.check("):
            cells += [] if student.get("delete_checks") else [cell]
            cells += own(student.get("after", {}).get(question, []))
        else:
            for full_size, small in SMALLER.items():
                cell.source = cell.source.replace(full_size, small)
            cells.append(cell)
    if student.get("colab"):
        for number, cell in enumerate(cells):
            cell.id, cell.metadata = f"c{number}", {"id": f"c{number}"}
    notebook.cells = cells
    return notebook


def run_in_kernel(notebook, student, folder, variables):
    """Run every cell, as the student would, with their files in `folder` and these variables."""
    for name, text in student.get("files", {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    resources = {"metadata": {"path": folder}}
    client = NotebookClient(notebook, allow_errors=True, resources=resources, timeout=300)
    return client.execute(env=os.environ | variables)
