"""Grade the graders, with the answers that `planting` describes."""

from unittest.mock import patch

import pytest
from planting import (
    CODED_LABS,
    MASTERS,
    grader_after,
    load,
    plant,
    planted,
    with_marks_for_all,
    within_reach,
)

from facelab.course.authoring import labs
from facelab.course.checks.grader import USES_ANSWERS
from facelab.course.files import Folder
from facelab.course.marking.marker import Run
from facelab.course.marking.notebook import Notebook
from facelab.course.marking.result import Mark
from facelab.course.student.manifest import released_labs

every_lab = pytest.mark.parametrize("name", MASTERS)
pytestmark = pytest.mark.slow


@pytest.fixture
def try_out(request, markers):
    """Gives the marks, and the notebook's own `grader`, with these answers planted.

    A question that cannot reach the planted code would only repeat the master's full marks, which
    have a test of their own. Those that can reach a wrong answer are given the master's in its
    place, so they are tested for one wrong answer to each question. --full tests them all, always.
    """

    def run(name, cases):
        def test_if_reached(marking, question, unfit):
            if question.name in reached or request.config.option.full:
                return test(marking, question, unfit)
            return Mark(question.points)

        lab, test = load(name), Run.test
        cells = plant(lab, cases)
        reached = {case["question"] for case in cases}
        if not all(is_a_later_wrong_answer(name, case) for case in cases):
            reached |= within_reach(lab, cells)
        # The demonstrations only take time here. test_right_notebooks.py keeps them.
        cells = [cell for cell in cells if not cell.startswith(USES_ANSWERS)]
        with patch.object(Run, "test", test_if_reached):
            return markers(name).mark(Notebook(cells)), grader_after(cells)

    return run


def is_a_later_wrong_answer(name, case):
    answers = planted(name)
    wrong = [each for kind in ("mistake", "slip", "delegate") for each in answers.get(kind, [])]
    to_its_question = [each for each in wrong if each["question"] == case["question"]]
    return case in to_its_question[1:] and "also_costs" not in case


def every(kind):
    cases = [
        pytest.param(name, case, id=f"{name}-{case['question']}-{case['name']}".replace(" ", "_"))
        for name in MASTERS
        for case in planted(name).get(kind, [])
    ]
    return pytest.mark.parametrize(("name", "case"), cases)


def find(lab, name):
    return next(question for question in lab.questions if question.name == name)


def assert_others_keep_their_marks(lab, marks, case):
    lost = {name: m.hints for name, m in marks.items() if m.points < find(lab, name).points}
    assert lost.keys() == {case["question"], *case.get("also_costs", [])}, lost


@every_lab
def test_student_notebook_is_up_to_date(name):
    lab = load(name)
    folder = Folder(lab.path.parents[1] / "labs")
    is_released = name in released_labs(lab.path.parent)
    is_current = not folder.stale({lab.path.name: lab.student_copy if is_released else None})
    assert is_current and folder.is_free(lab.path.name), f"Run: facelab labs {name}"


@every_lab
def test_student_notebook_holds_no_answer_or_hidden_test(name):
    lab = load(name)
    text = "\n".join(cell.source for cell in lab.blank.cells)
    assert "SOLUTION" not in text and "HIDDEN" not in text
    for question in lab.questions:
        for test in question.tests:
            assert (f"def {test.name}(" in text) != test.hidden
    for cell in lab.solved.cells:
        if "otter_assign_solution_cell" in cell.metadata.get("tags", []):
            assert cell.source not in text


@every_lab
def test_solution_gets_full_marks_and_blank_gets_none(name):
    labs.verify(load(name))


@pytest.mark.parametrize("name", CODED_LABS)
def test_differently_written_answers_get_full_marks(try_out, name):
    cases = [{"question": q, "code": code} for q, code in planted(name).get("right", {}).items()]
    marks, grader = try_out(name, cases)
    assert {name: m.hints for name, m in marks.items() if m.hints} == {}
    assert sum(m.points for m in marks.values()) == with_marks_for_all(name).possible
    assert not any(map(grader.hints, marks))


@every("fair")
def test_what_the_question_does_not_state_costs_nothing(try_out, name, case):
    marks, grader = try_out(name, [case])
    assert {name: m.hints for name, m in marks.items() if m.hints} == {}
    assert grader.hints(case["question"]) == []


@every("mistake")
def test_mistake_costs_its_own_question_and_is_named(try_out, name, case):
    marks, grader = try_out(name, [case])
    assert case["hint"] in "\n".join(marks[case["question"]].hints[:1])
    assert_others_keep_their_marks(with_marks_for_all(name), marks, case)
    seen = grader.hints(case["question"])
    assert seen == [] if case.get("hidden") else case["hint"] in "\n".join(seen[:1])


@every("slip")
def test_slip_costs_a_quarter_in_every_lab(try_out, name, case):
    (marks, grader), question = (
        try_out(name, [case]),
        find(with_marks_for_all(name), case["question"]),
    )
    assert marks[question.name].points == 0.75 * question.points
    assert case["hint"] in marks[question.name].hints[0]
    assert case["hint"] in grader.hints(question.name)[0]
    assert_others_keep_their_marks(with_marks_for_all(name), marks, case)


@every("delegate")
def test_delegating_scores_nothing(try_out, name, case):
    marks, grader = try_out(name, [case])
    assert marks[case["question"]].points == 0
    for hint in marks[case["question"]].hints[0], grader.hints(case["question"])[0]:
        assert "write it yourself" in hint and "<locals>" not in hint
    assert_others_keep_their_marks(with_marks_for_all(name), marks, case)


@every("numerical")
def test_a_numerical_stand_in_does_not_earn_a_derivation(try_out, name, case):
    marks, grader = try_out(name, [case])
    question = find(with_marks_for_all(name), case["question"])
    assert marks[question.name].points == pytest.approx(case["share"] * question.points, abs=0.01)
    assert "Derive a formula" in grader.hints(question.name)[0]
