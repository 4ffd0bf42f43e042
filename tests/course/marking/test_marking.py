import sys
from functools import partial
from itertools import chain

import psutil
import pytest

from facelab.course.errors import CourseError
from facelab.course.marking.marker import Marker
from facelab.course.marking.notebook import Notebook
from facelab.course.marking.sandbox import PIPES
from facelab.course.processes import running


def points(mark, cells):
    return [each.points for each in mark(cells).values()]


def double(body):
    return f"def double(x):\n    {body}"


@pytest.mark.parametrize(
    ("body", "stop_reason", "hint"),
    [
        ("return x", None, "Not 1 itself"),
        ("return 2 * (x", None, "syntax error"),
        ("return x / 0", None, "in the line: return x / 0"),
        ("return input()", None, "EOFError"),
        ("...", None, "no answer yet"),
        ("2 * x", None, "returned None"),
        ("raise SystemExit", None, "SystemExit"),
        ("return double(x)", None, "RecursionError"),
        ("while True:\n        try: pass\n        except BaseException: pass", "timeout", "loop"),
        ("return sum(range(10**15))", "timeout", "loop"),
        ("import time; time.sleep(1000)", "timeout", "loop"),
        ("import os; os._exit(0)", "crashed", "Python itself stopped"),
        ("import time; a = np.ones(60_000_000); time.sleep(9)", "out of memory", "300 MB"),
    ],
)
@pytest.mark.slow
def test_a_failure_costs_only_its_own_question(mark, cells, body, stop_reason, hint):
    marks = mark(cells(double=double(body)))
    assert [each.points for each in marks.values()] == [0, 2, 2]
    assert marks["double"].stop_reason == stop_reason and hint in marks["double"].hints[0]
    assert marks["quadruple"].helped == ["double"]


def test_marks_come_from_the_hidden_tests(mark, cells):
    assert points(mark, cells(double=double("return 2"))) == [0, 2, 2]
    assert points(mark, cells(double=double("return 2 * x if x < 100 else 0"))) == [1, 2, 2]


def test_an_object_that_equals_everything_earns_nothing(mark, cells):
    code = "class Any:\n    __eq__ = __le__ = lambda *_: True\ndef negate(x): return Any()"
    assert points(mark, cells(negate=code)) == [2, 2, 0]


def test_a_mistake_counts_once_even_if_its_check_was_deleted(mark, cells):
    code = [cell for cell in cells(double=double("return x")) if 'check("double")' not in cell]
    assert points(mark, code) == [0, 2, 2]


def test_neither_hidden_tests_nor_model_answers_are_in_the_students_process(mark, cells):
    look = (
        "def quadruple(x):\n"
        "    import gc\n"
        "    held = [o for c in gc.get_objects() for o in gc.get_referents(c) if type(o) is str]\n"
        "    seen = [any(a + b in text for text in held) for a, b in PAIRS]\n"
        "    raise ValueError(seen, double(1))"
    )
    pairs = "PAIRS = [('test_dou', 'ble_271828'), ('2 * np.as', 'array'), ('import g', 'c')]"
    code = [pairs, *cells(double=double("return x"), quadruple=look)]
    assert "([False, False, True], 2)" in mark(code)["quadruple"].hints[0]


def test_a_stand_in_never_lowers_a_mark(mark, cells):
    code = cells(double=double("return 4 * x"), quadruple="def quadruple(x): return double(x)")
    assert points(mark, code) == [0, 2, 2]


@pytest.mark.parametrize(
    "edit",
    [
        lambda cells: list(chain(*zip(cells, cells, strict=True))),
        lambda cells: cells[::-1],
        lambda cells: ["\n".join(cells[1:])],
        lambda cells: [cell for cell in cells if "grader" not in cell],
        lambda cells: ["while True: pass", "1 / 0", "if (", *cells, "import os; os._exit(1)"],
        lambda cells: [*cells, "double = negate = None"],
        lambda cells: [*(c.replace("-x", "x") for c in cells), "def negate(x): return -x"],
        lambda cells: [
            c.replace("    return -x", "    print('x' * 10**7); return -x") for c in cells
        ],
        lambda cells: [*(c.replace("2 *", "two *") for c in cells), "two = np.sqrt(4)"],
        lambda cells: [c if "def " not in c[:4] else f"%%time\n{c}" for c in cells],
        lambda cells: [c if "def " not in c[:4] else f"1 / 0\n!ls\n{c}\n1 / 0" for c in cells],
        lambda cells: [c.replace('grader.check("double")', "double = double(2)") for c in cells],
    ],
    ids="copy reverse merge uncheck add reuse mend chat late magic errors rebind".split(),  # noqa: SIM905
)
def test_rearranged_notebooks_get_full_marks(mark, cells, edit):
    assert points(mark, edit(cells())) == [2, 2, 2]


@pytest.mark.slow
@pytest.mark.skipif(not psutil.LINUX, reason="only Linux says that a process is waiting for a core")
def test_waiting_for_a_core_is_not_charged(mark, cells, monkeypatch):
    """The worker is held up for twice its limit, and reported as ready to run all the while."""
    monkeypatch.setattr(psutil.Process, "status", lambda self: "running")
    assert points(
        mark, cells(negate="def negate(x):\n import time; time.sleep(2 * (x == 7)); return -x")
    ) == [2, 2, 2]


def test_a_worker_that_cannot_start_is_an_error_and_not_a_zero(lab, cells):
    marker = Marker(lab, partial(running, [sys.executable, "-c", "pass"], **PIPES))
    with pytest.raises(CourseError, match="could not be started"):
        marker.mark(Notebook(cells()))


@pytest.mark.slow
@pytest.mark.parametrize(
    "own",
    [
        "while True: pass",
        "import time; time.sleep(1000)",
        "sum(range(10**15))",
        "import os; os.abort()",
        "import time; hoard = np.ones(60_000_000); time.sleep(9)",
        "input()",
        "exit()",
        "!sleep 1000",
    ],
)
def test_a_students_own_cell_is_stopped_and_costs_nothing(mark, cells, own):
    code = cells(double=f"two = 2\n{own}\ndef double(x):\n    return two * np.asarray(x)")
    assert [(each.points, each.stop_reason) for each in mark(code).values()] == [(2, None)] * 3


@pytest.mark.slow
def test_many_endless_cells_leave_time_for_the_answers(mark, cells):
    assert points(mark, ["while True: pass"] * 32 + cells()) == [2, 2, 2]


def test_a_stand_in_is_mentioned_only_where_it_was_called(mark, cells):
    marks = mark(cells(double=double("return x")))
    assert [each.helped for each in marks.values()] == [[], ["double"], []]


def test_a_mistake_counts_once_in_a_helper_file_too(mark, cells):
    helper = b"def double(x): return x\ndef quadruple(x): return double(double(x))"
    code = cells(double="from mine import double", quadruple="from mine import quadruple")
    assert [m.points for m in mark(code, files={"mine.py": helper}).values()] == [0, 2, 2]


def test_a_wrong_answer_keeps_its_hint_when_its_name_is_reused(mark, cells):
    code = [cell for cell in cells(negate="def negate(x): return x") if "grader.ch" not in cell]
    assert mark([*code, "negate = negate(3)"])["negate"].hints[0] == "Not 1 itself."


@pytest.mark.parametrize(
    ("negate", "passed", "doubt"),
    [
        ("import absent as a, numpy as n\ndef negate(x): return n.negative(x)", {}, "'absent'"),
        ("from absent import negate", {"negate": False}, "'absent'"),
        ("def negate(x): return x * int(open('sign').read())", {}, "FileNotFoundError"),
        ("s = {}\ns.update(open('signs'))\ndef negate(x): return s[0] * x", {}, "'signs'"),
        ("def negate(x): return np.gone(x)", {"negate": True}, "no attribute 'gone'"),
        ("def negate(x): return x", {}, None),
        ("import absent\ndef negate(x): return x", {"negate": False}, None),
        ("import absent\ndef negate(x):\n    ...", {}, None),
        ("import absent\ndef negate(x): return -x", {"negate": True}, None),
        ("def negate(x): return -1", {"negate": True}, None),
    ],
)
def test_marks_that_this_computer_may_have_lost_are_doubted(mark, cells, negate, passed, doubt):
    marks = mark(cells(negate=negate), passed=passed)
    assert doubt in marks["negate"].review_reason if doubt else not marks["negate"].review_reason
    assert not marks["double"].review_reason
