"""The tests' marks, beside marks that were given by reading the code.

A language model wrote the answers in labelled/ from the questions' text alone. Each is of one
`kind`: "right", "near" (it has one fault) or "poor". Each `mark` is model-labelled: a second model
gave it from the question and the code, without knowing the kind, the tests or the prices.
"""

import tomllib
from itertools import permutations
from statistics import fmean

import pytest
from planting import CODED_LABS, HERE, given_imports, plant, with_marks_for_all

from facelab.course.checks.answers import attempt, local_value
from facelab.course.checks.credit import share_earned
from facelab.course.checks.grader import load_tests
from facelab.course.marking.master import code_cells

pytestmark = [pytest.mark.slow, pytest.mark.full]


def marked(lab, answer):
    """The answer, with its `share` of the marks, its `label` as a share, and its public hints."""
    question = next(each for each in lab.questions if each.name == answer["question"])
    namespace = {"__name__": "__main__"}
    exec(given_imports(lab), namespace)
    for cell in plant(lab, [answer]):
        if cell not in code_cells(lab.blank):
            exec(cell, namespace)

    def look_up(name):
        return local_value(name, namespace[name], question.allow, question.forbid)

    public, hidden = [], []
    functions = load_tests(lab.tests)["QUESTIONS"][question.name]["tests"]
    for test, function in zip(question.tests, functions, strict=True):
        (hidden if test.hidden else public).append(attempt(function, look_up))
    return answer | {
        "question": (lab.name, question.name),
        "share": share_earned(hidden),
        "label": answer["mark"] / answer["out_of"],
        "hints": [hint for outcome in public for hint in outcome.hints],
    }


@pytest.fixture(scope="module")
def answers():
    found = []
    for name in CODED_LABS:
        text = (HERE / "labelled" / f"{name}.toml").read_text(encoding="utf-8")
        found += [marked(with_marks_for_all(name), each) for each in tomllib.loads(text)["answer"]]
    return found


def test_every_right_answer_gets_full_marks(answers):
    right = [answer for answer in answers if answer["kind"] == "right"]
    assert len(right) >= 40
    assert [answer["name"] for answer in right if answer["share"] < 1 or answer["hints"]] == []


@pytest.mark.parametrize("kind", ["near", "poor"])
def test_most_marks_are_within_a_quarter_of_their_labels(answers, kind, record_property):
    gaps = [abs(each["share"] - each["label"]) for each in answers if each["kind"] == kind]
    agreement = fmean(round(gap, 6) <= 0.25 for gap in gaps)
    record_property("agreement", agreement)  # for the benchmarks page
    assert agreement >= 0.85


def test_nothing_passes_in_the_notebook_and_then_loses_marks(answers):
    assert [each["name"] for each in answers if not each["hints"] and each["share"] < 1] == []


def test_a_clearly_worse_answer_does_not_outscore_a_better_one(answers):
    inversions = [
        (worse["name"], better["name"])
        for worse, better in permutations(answers, 2)
        if worse["question"] == better["question"]
        and worse["label"] < better["label"] - 0.25
        and worse["share"] > better["share"]
    ]
    assert inversions == []
