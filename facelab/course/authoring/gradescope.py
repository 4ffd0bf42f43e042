"""What a bundle runs: mark one upload, and let Otter report it."""

import json
import os
import pickle
from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from otter.plugins import AbstractOtterPlugin
from otter.run import AutograderConfig
from otter.test_files import GradingResults, create_test_file

from facelab.course.errors import CourseError
from facelab.course.files import put
from facelab.course.gradebook.intake import collect
from facelab.course.marking import sandbox
from facelab.course.marking.marker import Marker
from facelab.course.marking.master import Lab, Question, find_masters, read_lab
from facelab.course.marking.notebook import Notebook, Refused
from facelab.course.marking.result import Mark, Refusal, Result
from facelab.course.marking.session import Launcher, Limits

# Gradescope gives 768 MB, which the grader shares, and half a core for ten minutes.
LIMITS = Limits(megabytes=400, budget_factor=15)
# Two cases a question: the checks, which a student sees at once, and the marks, which come later.
CASES = """\
from otter.test_files import test_case
OK_FORMAT, name = False, {name!r}
checks = test_case("Checks in the notebook", points=0)(lambda: None)
marks = test_case("Hidden tests", points={points}, hidden=True)(lambda: None)
"""


def main(root: Path) -> None:
    """Mark what is in `root`/submission, and write `root`/results."""
    results = mark_upload(root, [root / "submission"])
    settings = json.loads((root / "source" / "otter_config.json").read_bytes())
    report = results.to_gradescope_dict(AutograderConfig(settings))
    for_gradescope, for_otter = root / "results/results.json", root / "results/results.pkl"
    put([(for_gradescope, json.dumps(report).encode()), (for_otter, pickle.dumps(results))])


class Plugin(AbstractOtterPlugin):
    """Makes `otter run`, which bypasses the entry script, give the same marks."""

    def before_execution(self, submission: nbformat.NotebookNode) -> nbformat.NotebookNode:
        return nbformat.v4.new_notebook()

    def after_grading(self, results: GradingResults) -> None:
        upload = Path(self.submission_path)
        marked = mark_upload(upload.parent.parent, [upload])
        results.results, results.output = marked.results, marked.output


def mark_upload(root: Path, paths: Sequence[Path]) -> GradingResults:
    lab = read_lab(*find_masters(root / "source" / "files" / "solutions"))
    result = Result()
    try:
        with closing(Marker(lab, _launcher(root), LIMITS)) as marker:
            result.marks = marker.mark(_the_notebook(lab, paths))
        note = result.note and f"Please ask your instructor to look at this.\n{result.note}"
    except Refused as refusal:
        note = f"Nothing was marked. {refusal}"
        result.marks = {question.name: Mark(0, [note]) for question in lab.autograded}
    results = GradingResults([_for_otter(q, result.marks[q.name]) for q in lab.autograded])
    results.output = note or None
    return results


def _the_notebook(lab: Lab, paths: Sequence[Path]) -> Notebook:
    notebooks, reasons = [], []
    with ExitStack() as archives:
        for upload in collect(paths, archives, one_student=True):
            try:
                notebooks.append(upload.notebook(lab))
            except Refused as refusal:
                reasons.append(f"{upload.name}: {refusal}")
    if len(notebooks) > 1:
        raise Refused(Refusal.SEVERAL_NOTEBOOKS, "Upload just one notebook for this lab.")
    if not notebooks:
        raise Refused(Refusal.NOT_A_NOTEBOOK, " ".join(reasons[:5]) or "The upload holds no files.")
    return notebooks[0]


def _launcher(root: Path) -> Launcher:
    reason = sandbox.why_not_confined()
    if not reason:
        return partial(sandbox.confined, LIMITS.megabytes)
    if os.name != "posix" or os.geteuid() != 0:
        raise CourseError(f"A bundle must run as root in a container, or with bubblewrap: {reason}")
    # The metadata repeats the results of a student's earlier uploads, hidden ones included.
    for private in "source", "results", "submission_metadata.json":
        if (root / private).exists():
            (root / private).chmod(0o700)
    return partial(sandbox.unprivileged, LIMITS.megabytes)


def _for_otter(question: Question, mark: Mark) -> Any:
    with TemporaryDirectory() as folder:
        path = Path(folder, "cases.py")
        path.write_text(CASES.format(name=question.name, points=question.points), encoding="utf-8")
        test = create_test_file(str(path), None)
    test.run({})
    lost = mark.hints if mark.points < question.points else []
    for case, hints in zip(test.test_case_results, [mark.public_hints, lost], strict=True):
        case.passed, case.message = not hints, "\n".join(hints) or "Passed"
    test.update_score(mark.points)
    return test
