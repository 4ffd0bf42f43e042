"""The `grader` in a student's notebook."""

import json
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from IPython import get_ipython

from facelab._browser import IN_BROWSER
from facelab._messages import printable
from facelab.course.checks.answers import attempt, local_value, parameters
from facelab.course.checks.errors import UNANSWERED, missing

# The first line of each cell that the lab gives, from its first question on.
USES_ANSWERS = "# This cell needs the answers above."
SLOW = f"{USES_ANSWERS} It is slow, so marking skips it."
PLACEHOLDER = "_Type your answer here, replacing this text._"
MARKER = re.compile(r"<!-- (?:question: (\w+)|end of questions) -->")


def load_tests(source: str) -> dict[str, Any]:
    namespace: dict[str, Any] = {"__name__": "checks", "WRITTEN": {}}
    exec(compile(source, "<checks>", "exec", optimize=0), namespace)
    return namespace


def headline(hint: str) -> str:
    return hint.partition("\n")[0]


def distinct(hints: Iterable[str]) -> list[str]:
    """The first hint of each kind."""
    kinds: dict[str, str] = {}
    for hint in hints:
        kinds.setdefault(headline(hint), hint)
    return list(kinds.values())


def lengths_of_text(cells: Iterable[Any]) -> Counter[str]:
    """How many words of text a notebook has under each question."""
    lengths, question = Counter[str](), ""
    for cell in cells:
        if cell["cell_type"] != "code":
            text = "".join(cell["source"]).replace(PLACEHOLDER, "")
            question = marker[1] if (marker := MARKER.search(text)) else question
            lengths[question] += len(text.split())
    return lengths


class Grader:
    """The checks that come with a lab notebook.

    Args:
        lab: Which lab this is, such as "lab4".
        namespace: The notebook's variables.
        source: Code that defines the tests, and lists them by question in `QUESTIONS`. It may
            give the written questions in `WRITTEN`, each with its `lengths_of_text` when blank.
    """

    def __init__(self, lab: str, namespace: dict[str, Any], source: str) -> None:
        tests = load_tests(source)
        self.lab, self.namespace = lab, namespace
        self.questions, self.written = tests["QUESTIONS"], tests["WRITTEN"]
        self._answers = {
            name: {answer for test in entry["tests"] for answer in parameters(test)}
            for name, entry in self.questions.items()
        }
        if shell := get_ipython():
            self._carry_on_past_errors(shell)
        print(f"The checks for {lab} are ready.")

    def hints(self, question: str) -> list[str]:
        """What is wrong with the answer to a question. An empty list means that it passes."""
        if question not in self.questions:
            raise ValueError(f"No question is called {question!r}: try {list(self.questions)}.")
        entry = self.questions[question]

        def look_up(name: str) -> Any:
            assert name in self.namespace, missing(name)
            return local_value(name, self.namespace[name], entry["allow"], entry["forbid"])

        return distinct(hint for test in entry["tests"] for hint in attempt(test, look_up).hints)

    def check(self, question: str) -> None:
        """Say whether an answer passes, and if not, what is wrong."""
        hints = self.hints(question)
        self._report(question, hints, lambda other: bool(self.hints(other)))

    def _report(self, question: str, hints: list[str], fails: Callable[[str], bool]) -> None:
        verdict = f"✗ {question}: not yet." if hints else f"✓ {question}: all checks pass."
        print(printable(verdict))
        for hint in hints:
            print(printable("  • " + hint.replace("\n", "\n    ")))
        if hints and (cause := next(filter(fails, self._used_by(question)), "")):
            print(f"  This uses your answer to {cause}, which fails too. Mend that one first.")

    def _used_by(self, question: str) -> list[str]:
        """The earlier questions whose functions this question's functions or tests call."""
        used = set(self._answers[question])
        for name in self._answers[question]:
            with suppress(KeyError, AttributeError):
                used.update(self.namespace[name].__code__.co_names)
        earlier = list(self._answers)[: list(self._answers).index(question)]
        return [other for other in earlier if self._answers[other] & used]

    def check_all(self) -> None:
        """Check every question, and say what is left to do."""
        if self.questions:  # A project has only written ones.
            self._check_code()
        lengths = self._saved_lengths()
        for question, blank in self.written.items():
            if lengths is None:
                print(f"Make sure that you have answered the written question, {question}.")
            elif lengths[question] <= blank:
                print(f"Unanswered in the saved notebook: the written question, {question}.")
            else:
                print(f"The saved notebook has an answer to {question}.")

    def _check_code(self) -> None:
        hints = {question: self.hints(question) for question in self.questions}
        # The first release's checks give no points. A question that is worth 0 is optional.
        points = {name: entry.get("points") for name, entry in self.questions.items()}
        required = [question for question in hints if points[question] != 0]
        unanswered = [
            question
            for question, names in self._answers.items()
            if UNANSWERED in hints[question] or not names <= self.namespace.keys()
        ]
        for question, own in hints.items():
            if question in required or question not in unanswered:
                self._report(question, list(map(headline, own)), lambda other: bool(hints[other]))

        passed = [question for question in required if not hints[question]]
        worth = ""
        if None not in points.values():
            worth = f", worth {sum(points[q] for q in passed):g} of {sum(points.values()):g} points"
        print(f"\n{len(passed)} of {len(required)} required coded answers pass{worth}.")
        if len(passed) < len(required):
            print("The others may earn marks too, for each part that is right or nearly right.")
        if left_to_do := [question for question in unanswered if question in required]:
            print(f"Unanswered: {', '.join(left_to_do)}.")

    def _saved_lengths(self) -> Counter[str] | None:
        """JupyterLab and VS Code tell a kernel which notebook it serves. Other editors do not."""
        path = self.namespace.get("__session__") or self.namespace.get("__vsc_ipynb_file__", "")
        with suppress(OSError, ValueError, KeyError):
            return lengths_of_text(json.loads(Path(Path(path).name).read_bytes())["cells"])
        return None

    def _carry_on_past_errors(self, shell: Any) -> None:
        """Let Run All reach the closing list, and have a cell that lacks an answer say so."""
        running = [""]

        def remember(info: Any) -> None:
            running[0] = info.raw_cell or ""

        def show(_: Any, *error: Any, tb_offset: int | None = None) -> None:
            # Only the questions that have been reached: those whose cells have been run.
            reached = [q for q, names in self._answers.items() if names <= self.namespace.keys()]
            given = running[0].startswith(USES_ANSWERS)
            if failing := [question for question in reached if given and self.hints(question)]:
                print(f"This cell could not finish. Not passing yet: {', '.join(failing)}.")
            else:
                shell.showtraceback(error, tb_offset=tb_offset)

        def forget(result: Any) -> None:
            if result and isinstance(result.error_before_exec or result.error_in_exec, Exception):
                result.error_before_exec = result.error_in_exec = None
            if IN_BROWSER and shell._last_traceback:  # That kernel would stop on finding this.
                print(*shell._last_traceback["traceback"], sep="\n", file=sys.stderr)
                shell._last_traceback = None

        shell.set_custom_exc((Exception,), show)
        shell.events.register("pre_run_cell", remember)
        shell.events.register("post_run_cell", forget)
