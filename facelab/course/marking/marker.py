"""Marking one notebook: run it from the top, and test each answer as it appears."""

import re
from collections.abc import Callable
from contextlib import closing
from functools import cache, partial
from itertools import pairwise
from threading import Event, Lock
from typing import Any

from facelab.course.checks.answers import Answer, attempt
from facelab.course.checks.credit import Attempt, share_earned
from facelab.course.checks.errors import LACKING, UNANSWERED, missing
from facelab.course.checks.grader import distinct, load_tests
from facelab.course.checks.wire import encode
from facelab.course.marking.master import Lab, Question, code_cells
from facelab.course.marking.notebook import Notebook
from facelab.course.marking.result import Mark, StopReason
from facelab.course.marking.sandbox import unconfined
from facelab.course.marking.session import Launcher, Limits, Session, Stopped
from facelab.course.marking.statements import defines, statements

# Raise this whenever a notebook could get other marks than before. Classes are then marked afresh.
MARKING_VERSION = 2
CHECK = re.compile(r"\bgrader\.check\(['\"](\w+)['\"]\)")
UNDEFINED = re.compile(r"(\w+)'? is not defined")
# When an answer is tested. Of equal marks, that from the higher of these gives the hints.
AT_THE_END, AS_DEFINED, AT_ITS_CHECK = range(3)


class Marker:
    """Marks notebooks for one lab, from any number of threads. Close it afterwards."""

    def __init__(self, lab: Lab, launch: Launcher, limits: Limits | None = None) -> None:
        self.lab, self.launch, self.limits = lab, launch, limits or Limits()
        self.tests = load_tests(lab.tests)["QUESTIONS"]
        self.halt = Event()
        # The model answers have a worker of their own, which no submission can see.
        self._model, self._lock = Session(unconfined, Limits(), self.halt), Lock()
        allow = [package for question in lab.autograded for package in question.allow]
        self._model_answer = cache(partial(self._model.look_up, allow=allow))
        solved = list(statements(code_cells(lab.solved), lab.slow_cells))
        self.functions = {name for s in solved for name in re.findall(r"^def (\w+)", s, re.M)}
        self._unrun, self._defined = iter(solved), set[str]()

    def mark(self, notebook: Notebook) -> dict[str, Mark]:
        """A mark for every coded question of the master, whether or not the notebook has it."""
        with closing(Session(self.launch, self.limits, self.halt)) as student:
            return Run(self, notebook, student).mark_all()

    def call_model(self, student: Session, name: str, /, *args: Any, **kwargs: Any) -> Any:
        """Call a model answer, on a student's time."""
        with self._lock:
            while name not in self._defined:
                self._model.spent = 0
                self._defined.update(_run(self._model, next(self._unrun), list(self.functions))[1])
            self._model.spent = 0
            try:
                return self._model_answer(name)(*args, **kwargs)
            finally:
                student.spent += self._model.spent

    def close(self) -> None:
        self._model.close()


class Run:
    """One notebook being marked. An answer keeps the best mark that it has had."""

    def __init__(self, marker: Marker, notebook: Notebook, student: Session) -> None:
        self.marker, self.notebook, self.student = marker, notebook, student
        self.questions = marker.lab.autograded
        self.marks: dict[str, Mark] = {}
        self.when: dict[str, int] = {}
        self.replaced: set[str] = set()  # names bound anew since they got their best mark
        self.usable: dict[str, bool] = {}  # for each name bound so far, whether it can be an answer
        self.failures: dict[str, str] = {}  # errors, by statement

    def mark_all(self) -> dict[str, Mark]:
        for name, data in self.notebook.files.items():
            self.student.write(name, data)
        names = [name for question in self.questions for name in question.answers]
        program = statements(self.notebook.code, self.marker.lab.slow_cells)
        for statement, following in pairwise([*program, ""]):
            if all(map(self.is_right, self.questions)):
                break
            error, bound = _run(self.student, statement, names)
            if error:
                self.failures[statement] = error
            self.usable |= {n: can or n not in self.marker.functions for n, can in bound.items()}
            self.replaced.update(bound)
            for question in self.questions:
                is_checked_next = following == f'grader.check("{question.name}")\n'
                if question.name in CHECK.findall(statement):
                    self.consider(question, AT_ITS_CHECK)
                elif bound.keys() & question.answers and not is_checked_next:
                    self.consider(question, AS_DEFINED)
        for question in self.questions:
            self.consider(question, AT_THE_END)
        return {q.name: self.finish(q) for q in self.questions}

    def is_right(self, question: Question) -> bool:
        return question.name in self.marks and not self.marks[question.name].hints

    def is_absent(self, question: Question) -> bool:
        """Whether the notebook has no trace of it. It may be older, or have been cut."""
        listed = self.notebook.questions
        is_answered = bool(self.usable.keys() & question.answers)
        return bool(listed) and question.name not in listed and not is_answered

    def consider(self, question: Question, when: int) -> None:
        best = self.marks.get(question.name)
        is_ready = all(map(self.usable.get, question.answers)) or (when == AT_THE_END and not best)
        would_hang = best and best.stop_reason and self.replaced.isdisjoint(question.answers)
        if self.is_right(question) or would_hang or not is_ready:
            return
        mark = self.test(question, self.unfit_before(question))
        if (
            mark.helped
            and mark.hints
            and not any(m.stop_reason for m in [mark, *self.marks.values()])
        ):
            # Two answers can share a convention of their own, and be right together.
            mark = max(mark, self.test(question, []), key=lambda each: each.points)
        if not best or (mark.points, when) >= (best.points, self.when[question.name]):
            self.marks[question.name], self.when[question.name] = mark, when
            self.replaced -= set(question.answers)

    def unfit_before(self, question: Question) -> list[str]:
        """The earlier questions' functions that are wrong, or whose names have been reused."""
        return [
            name
            for earlier in self.questions[: self.questions.index(question)]
            for name in self.marker.functions.intersection(earlier.answers) - set(question.answers)
            if name in self.replaced or not self.is_right(earlier)
        ]

    def test(self, question: Question, unfit: list[str]) -> Mark:
        """Run the tests, with the model answer's functions standing in for the `unfit` ones."""
        mark = Mark()

        def stand_in(name: str, /, *args: Any, **kwargs: Any) -> Any:
            mark.helped = sorted({*mark.helped, name})
            return self.marker.call_model(self.student, name, *args, **kwargs)

        stand_ins = {name: partial(stand_in, name) for name in unfit}

        def look_up(name: str) -> Any:
            if name in stand_ins:
                return Answer(name, [], lambda a, k: (encode(stand_in(name, *a, **k)), False, []))
            try:
                return self.student.look_up(name, question.allow, question.forbid, stand_ins)
            except KeyError:
                raise AssertionError(missing(name)) from None

        hidden_outcomes = self.run_tests(question, look_up, mark)  # Only these earn points.
        mark.points = round(question.points * share_earned(hidden_outcomes), 2)
        return mark

    def run_tests(
        self, question: Question, look_up: Callable[[str], Any], mark: Mark
    ) -> list[Attempt]:
        """Add the hints and any stop reason to `mark`, and return the hidden tests' outcomes."""
        hidden_outcomes = []
        functions = self.marker.tests[question.name]["tests"]
        for test, function in zip(question.tests, functions, strict=True):
            outcome = Attempt(outer_share=0)
            if not mark.stop_reason:  # Otherwise it would only be stopped again.
                try:
                    outcome = attempt(function, look_up)
                except Stopped as stop:
                    outcome.mistakes.append(str(stop))
                    mark.stop_reason = stop.reason
            if any("MemoryError" in hint for hint in outcome.mistakes):
                mark.stop_reason = StopReason.OUT_OF_MEMORY
            new = distinct(mark.hints + outcome.hints)[len(mark.hints) :]
            if test.hidden:
                hidden_outcomes.append(outcome)
                mark.hidden_hints += new
            else:
                mark.public_hints += new
        return hidden_outcomes

    def finish(self, question: Question) -> Mark:
        """Add what is only known at the end: why a name was undefined, and what to review."""
        mark = self.marks[question.name]
        right = {name for q in self.questions if self.is_right(q) for name in q.answers}
        mark.helped = [name for name in mark.helped if name not in right]
        mark.public_hints = list(map(self.with_cause, mark.public_hints))
        mark.is_absent = self.is_absent(question)
        if mark.points < question.points and not mark.is_absent:
            mark.review_reason = self.review_reason(mark, self.notebook.passed.get(question.name))
        return mark

    def with_cause(self, hint: str) -> str:
        for name in UNDEFINED.findall(hint)[:1]:
            for statement, error in reversed(self.failures.items()):
                if defines(statement, name):
                    return f"{error}\nThat left {name} undefined, at: {_first_line(statement)}"
        return hint

    def review_reason(self, mark: Mark, passed_when_saved: bool | None) -> str:
        """The error to show an instructor, if the student's own computer may have done better."""
        obstacles = [
            f"This did not run here: {_first_line(statement)} ({error.splitlines()[-1]})"
            for statement, error in self.failures.items()
            if error.startswith((LACKING, "Stopped"))
        ][:3]
        if any(LACKING in hint for hint in mark.hints):
            return next(hint for hint in mark.hints if LACKING in hint)
        if not mark.public_hints or passed_when_saved is False:
            return ""
        if passed_when_saved:
            obstacles.insert(0, "Its check passed when the notebook was saved.")
        elif UNANSWERED in mark.hints or mark.stop_reason:
            return ""
        return "\n".join([mark.hints[0], *obstacles]) if obstacles else ""


def _run(session: Session, statement: str, names: list[str]) -> tuple[str, dict[str, bool]]:
    try:
        return session.run(statement, names)
    except (Stopped, AssertionError) as stop:
        return f"Stopped: {stop}", {}


def _first_line(statement: str) -> str:
    return statement.strip().partition("\n")[0][:200]
