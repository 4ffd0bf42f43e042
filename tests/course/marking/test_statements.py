import ast

import pytest
from planting import MASTERS, load

from facelab.course.marking.master import code_cells
from facelab.course.marking.statements import defines, statements

SLOW = """\
# This cell needs the answers above. It is slow, so marking skips it.
def helper(x): return fit(x)
B, W, history = fit(V, rank=40, max_iter=500, tol=0.001)
plots.show(plots.bases(B), alt="The bases that it finds.")"""


@pytest.mark.parametrize("name", MASTERS)
def test_splitting_loses_and_changes_no_code(name):
    cells = code_cells(load(name).solved)
    assert ast.dump(ast.parse("".join(statements(cells)))) == ast.dump(ast.parse("\n".join(cells)))


def test_statements_keep_their_lines_together():
    parts = ["a = 1; b = (\n2); c = 3\n", "@cache\ndef f():\n    return '\x0c'\n", "f()\n"]
    assert list(statements(["# note\n".join(parts)])) == parts


@pytest.mark.parametrize(
    "edit",
    [
        lambda cell: cell,
        lambda cell: cell.partition("\n")[2],
        lambda cell: cell.replace("500", "2000").replace("it finds", "I find"),
        lambda cell: cell.replace("(V, rank", "(\n    V, rank").replace('"', "'"),
        lambda cell: f"%%time\n{cell}",
    ],
    ids=["as given", "without its comment", "with other settings", "reformatted", "timed"],
)
def test_a_demonstration_is_skipped_but_not_what_is_added_to_it(edit):
    run = "".join(statements([edit(SLOW) + "\nEPS = float(tiny)"], [SLOW]))
    assert "def helper" in run and "EPS" in run and "max_iter" not in run and "plots" not in run


def test_a_students_own_cell_is_run_however_like_a_demonstration():
    own = "B, W, history = fit(V, rank=4, max_iter=50, tol=0.001)\n"
    assert list(statements([own], [SLOW])) == [own]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("def sp(x:", True),
        ("import seaborn as sns, scipy.special as sp", True),
        ("a, sp = f()", True),
        ("def spin(sp):", False),
        ("f(sp=1)", False),
        ("sp == 1", False),
    ],
)
def test_what_defines_a_name(source, expected):
    assert defines(source, "sp") == expected
