"""The prices of slips, near misses and parts, on a question that returns a matrix and a vector."""

import numpy as np
import pytest

from facelab.course.checks import expect, near_misses, part, slips, unpack
from facelab.course.checks.answers import attempt, local_value
from facelab.course.checks.credit import share_earned

X = np.random.default_rng(0).normal(size=(6, 8))
SQUARES, MEANS = X**2, X.mean(axis=0)
NOISE = np.random.default_rng(1).normal(size=X.shape)
MOSTLY_SQUARES = np.vstack([SQUARES[:4], 100 * SQUARES[4:]])


def check(answer):
    squares, means = unpack(answer(X), "squares", "means", like=(SQUARES, MEANS))
    with part():
        mistakes = {"That is the size.": abs(X)} | near_misses({"That is the cube.": X**3})
        expect(squares, SQUARES, "squares", mistakes)
    with part():
        expect(means, MEANS, "means", slips({"Divide by n.": X.sum(axis=0) / 5}))


def outcome(result):
    return attempt(check, lambda _: local_value("answer", lambda X: result, [], []))


@pytest.mark.parametrize(
    ("result", "hint"),
    [
        ((SQUARES.T, MEANS), "squares is transposed"),
        ((MEANS, SQUARES), "swapped"),
        ((SQUARES, MEANS[None]), "spare axis"),
        ((SQUARES, X.sum(axis=0) / 5), "Divide by n"),
        ((X.sum(axis=0)[None] / 5, SQUARES.T), "swapped"),
    ],
)
def test_any_number_of_slips_costs_a_quarter(result, hint):
    assert share_earned([outcome(result)]) == 0.75
    assert hint in outcome(result).hints[0]


@pytest.mark.parametrize(
    ("result", "share"),
    [
        ((SQUARES, MEANS), 1),
        ((X**3, MEANS), 0.75),  # It would be 0.8, but a mistake must not beat a slip.
        ((X**3, -MEANS), 0.6),
        ((2 * SQUARES + 1, 3 * MEANS), 0.6),
        ((MOSTLY_SQUARES, -MEANS), 0.6),
        ((NOISE, MEANS), 0.5),
        ((None, MEANS), 0.5),
        ((NOISE, MEANS[None]), 0.375),
        ((X**3, 0 * MEANS), 0.3),
        ((NOISE, NOISE[0]), 0),
        (SQUARES, 0),
    ],
)
def test_each_part_earns_its_own_share(result, share):
    assert share_earned([outcome(result)]) == pytest.approx(share)


def test_a_result_that_is_nearer_to_a_worthless_one_earns_nothing():
    nearly_the_size = abs(X) + 0.01
    assert np.corrcoef(nearly_the_size.ravel(), SQUARES.ravel())[0, 1] > 0.9
    assert share_earned([outcome((nearly_the_size, MEANS))]) == 0.5


def test_hidden_tests_share_the_marks_equally():
    right, wrong = outcome((SQUARES, MEANS)), outcome(None)
    assert share_earned([right, wrong, wrong]) == pytest.approx(1 / 3)


def test_a_test_that_is_called_by_hand_still_fails():
    with pytest.raises(AssertionError, match="That is the cube"):
        check(lambda X: (X**3, MEANS))
