import json
import subprocess
import sys
from base64 import b64encode
from io import BytesIO

import nbformat
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbclient import NotebookClient

from facelab.course.checks import expect, unpack
from facelab.course.checks.answers import attempt, local_value
from facelab.course.checks.wire import Other, decode, encode

plain = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@given(plain)
def test_plain_data_crosses_the_wire_unchanged(value):
    assert decode(json.loads(json.dumps(encode(value)))) == value


def test_arrays_keep_their_type_and_other_objects_do_not_cross():
    array = np.arange(6, dtype=np.float32).reshape(2, 3).T
    np.testing.assert_array_equal(decode(encode(array)), array, strict=True)
    assert decode(encode([object(), print])) == [Other("object"), Other(type(print).__name__)]


def test_a_pickle_is_never_loaded():
    buffer = BytesIO()
    np.save(buffer, np.array([{}]), allow_pickle=True)
    with pytest.raises(ValueError, match="pickle"):
        decode(["array", b64encode(buffer.getvalue()).decode()])


@pytest.mark.parametrize(
    ("got", "hint"),
    [
        (None, "returned None"),
        ("12", "should be a number"),
        ([[1], [2, 3]], "should be a number"),
        ([[1j, 2]], "complex"),
        ([1, 2, 3], "wrong shape"),
        ([[np.nan, 2]], "NaN"),
        ([[-1, -2]], "The sign"),
        ([[1, 2.001]], r"Entry \[0, 1\] is 2.001, and should be 2"),
    ],
)
def test_expect_says_what_is_wrong(got, hint):
    with pytest.raises(AssertionError, match=hint):
        expect(got, [[1, 2]], "X", {"The sign": [[-1, -2]]})


def test_an_unexplained_result_is_shown_with_its_own_input():
    def test(scale):
        first = scale(np.array([1.0, 2.0]), 3)
        scale(np.array([7.0]), 8)
        expect(first, [3, 6], "X")

    answer = local_value("scale", lambda x, by: x + by, [], [])
    assert attempt(test, lambda _: answer).hints[0].splitlines()[2:] == [
        "scale was called with",
        "  x = [1. 2.]",
        "  by = 3",
        "Yours:    [4. 5.]",
        "Expected: [3. 6.]",
    ]


def test_the_tolerance_follows_the_units():
    expect(1.00001e9, 1e9, "X")
    with pytest.raises(AssertionError):
        expect(2e-9, 1e-9, "X")


def test_unpack_names_the_parts():
    with pytest.raises(AssertionError, match="2 things, in this order: B, W"):
        unpack(np.eye(2), "B", "W")


def test_checks_run_with_no_file_and_no_otter(cells, tmp_path):
    code = cells(negate="def negate(x):\n    return x")
    script = "\n".join(["import sys; sys.modules['otter'] = sys.modules['psutil'] = None", *code])
    command = [sys.executable, "-X", "utf8", "-c", script]
    printed = subprocess.check_output(command, cwd=tmp_path, encoding="utf-8")
    assert printed.endswith(
        "✓ quadruple: all checks pass.\n✗ negate: not yet.\n  • Not 1 itself.\n\n"
        "2 of 3 required coded answers pass, worth 4 of 6 points.\n"
        "The others may earn marks too, for each part that is right or nearly right.\n"
        "Make sure that you have answered the written question, essay.\n"
    )


def test_a_check_points_to_an_earlier_answer_that_fails(cells, capsys):
    exec("\n".join(cells(double="def double(x):\n    return x")[:-1]), {})
    printed = capsys.readouterr().out
    assert printed.count("uses your answer to double") == 1
    assert printed.index("✗ quadruple") < printed.index("uses your") < printed.index("✓ negate")


@pytest.mark.parametrize(("essay", "is_named"), [("", True), ("Because.", False)])
def test_the_closing_list_names_an_unanswered_essay(
    answered, cells, essay, is_named, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    saved = json.dumps(answered()).replace("this text._", f"this text._ {essay}")
    (tmp_path / "mine.ipynb").write_text(saved)
    exec("\n".join(cells()), {"__session__": "labs/mine.ipynb"})
    assert ("written question, essay" in capsys.readouterr().out) == is_named


@pytest.mark.slow
def test_run_all_gets_past_unfinished_answers_and_shows_real_errors(answered):
    unfinished = answered(double="def double(x):\n    ...", negate="def negate(x):\n    return (")
    notebook = nbformat.from_dict(unfinished)
    notebook.cells.insert(-2, nbformat.v4.new_code_cell("1 / 0"))
    NotebookClient(notebook).execute()  # which, like Run All, stops at an error
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [o.ename for o in outputs if "ename" in o] == ["SyntaxError", "ZeroDivisionError"]
    printed = "".join(output.get("text", "") for output in outputs)
    assert "Not passing yet: double" in printed and "Unanswered: double" in printed
