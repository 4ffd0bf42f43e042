"""The course's files as a student gets them."""

import json
import re
from pathlib import PurePosixPath
from typing import Any

from facelab.course.student.manifest import Manifest

RUN_IT = "> To draw the figures, choose **Run → Run All Cells**."
FOLDED = "<details><summary>Show the code</summary>\n\n```python\n{}\n```\n\n</details>"


def student_files(manifest: Manifest) -> dict[str, bytes]:
    """Each file's name in the student's folder, and its bytes."""
    files = {}
    for name in manifest.for_students:
        if name.startswith("book/_static/"):  # Only the site has a use for these.
            continue
        data = manifest.read(name)
        if name in manifest.pages and name.endswith(".ipynb"):
            data = student_chapter(data)
        elif (
            name == "book/reference.md"
        ):  # Its sections are directives that only the book can fill.
            data = data.partition(b"\n## ")[0]
        files[name] = without_instructors(name, data, manifest)
    return files


def without_instructors(name: str, data: bytes, manifest: Manifest) -> bytes:
    """A file in which any link to an instructor's page has become plain words."""
    if name not in manifest.pages:
        return data
    for page in manifest.instructor_pages:
        target = re.escape(PurePosixPath(page).name).encode()
        data = re.sub(rb"\[([^][]*)\]\(%b[^)]*\)" % target, rb"\1", data)
    return data


def student_chapter(chapter: bytes) -> bytes:
    """A chapter with no cell of asserts, and its solutions as folded text that cannot run."""
    notebook = json.loads(chapter)
    notebook["cells"] = [made for cell in notebook["cells"] for made in _for_students(cell)]
    title, _, rest = "".join(notebook["cells"][0]["source"]).partition("\n")
    notebook["cells"][0]["source"] = f"{title}\n\n{RUN_IT}\n{rest}"
    return json.dumps(notebook, indent=1, ensure_ascii=False).encode() + b"\n"


def _for_students(cell: dict[str, Any]) -> list[dict[str, Any]]:
    if "remove-cell" in cell["metadata"].get("tags", []):
        return []
    title, _, code = "".join(cell["source"]).partition("\n")
    if cell["cell_type"] != "code" or not title.startswith("# Solution"):
        return [cell]
    answer = cell | {"metadata": {}, "source": title.replace("Solution", "Your answer") + "\n"}
    solution = {"cell_type": "markdown", "metadata": {}, "source": FOLDED.format(code.strip())}
    if "id" in cell:
        solution["id"] = f"{cell['id'][:60]}-s"
    return [answer, solution]
