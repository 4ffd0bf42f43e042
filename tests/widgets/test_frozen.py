from functools import cache

import numpy as np
import pytest

from facelab.recognition import Eigenfaces
from facelab.widgets._frozen import frozen

CELL = """
from functools import cache, partial
from itertools import count
data, calls = 10, count()

@cache
def fit(rank):
    next(calls)
    return rank * data

def plain(rank, *, extra=0):
    return sum(fit(r) for r in [rank]) + data + extra

class Drawer:
    def draw(self, rank):
        return plain(rank)
"""


@pytest.mark.parametrize(
    "draw", ["plain", "lambda rank: plain(rank)", "partial(plain, extra=0)", "cache(plain)"]
)
@pytest.mark.parametrize("later", ["data = 1000", "del data", "fit = None", CELL + "data = 3"])
def test_later_cells_change_nothing(draw, later):
    exec(CELL, notebook := {})
    draw = frozen(eval(draw, notebook))
    assert draw(rank=1) == 20
    exec(later, notebook)
    assert [draw(rank=1), draw(rank=2)] == [20, 30]


def test_a_rerun_explorer_never_shows_a_fit_to_earlier_data():
    exec(CELL + "fit(1)", notebook := {})
    exec("data = 100", notebook)
    draw = frozen(notebook["plain"])
    assert [draw(rank=1), draw(rank=2)] == [200, 300]


def test_later_cells_reuse_the_explorers_fits():
    exec(CELL, notebook := {})
    frozen(notebook["plain"])(rank=1)
    assert notebook["fit"](1) == 10 and next(notebook["calls"]) == 1


def test_a_cached_fit_does_not_see_an_array_that_was_overwritten():
    exec(CELL, notebook := {})
    notebook["data"] = np.ones(1)
    draw = frozen(notebook["plain"])
    notebook["data"] *= 5
    assert draw(rank=2) == [3]


def test_a_method_still_gets_its_object():
    exec(CELL, notebook := {})
    draw = frozen(notebook["Drawer"]().draw)
    notebook["unused"] = 0
    assert draw(rank=1) == 20


def test_a_refit_or_an_overwrite_in_place_changes_nothing():
    X = np.random.default_rng(0).random((6, 4))
    notebook = {"X": X, "code": Eigenfaces(2).fit(X)}
    draw = frozen(eval("lambda: code.transform(X)", notebook))
    before = draw()
    X *= X
    notebook["code"].fit(X)
    assert np.array_equal(draw(), before)


@pytest.mark.parametrize("later", ["box['n'] = 5", "box['X'][0] *= 2", "box['X'].clear()"])
@pytest.mark.parametrize("decorator", ["", "@cache"])
def test_a_change_inside_a_container_changes_nothing(later, decorator):
    notebook = {"box": {"n": 1, "X": [np.ones(2)]}, "cache": cache, "np": np}
    exec(f"{decorator}\ndef total(k):\n    return k * box['n'] * np.sum(box['X'])", notebook)
    draw = frozen(notebook["total"])
    exec(later, notebook)
    assert draw(k=3) == 6
