import linecache

import numpy as np
import pytest
from sklearn.preprocessing import normalize

from facelab.course.checks.answers import call
from facelab.pca import pca

SOURCE = """\
def product(B, W):
    return B @ W

def answer(V, W, B):
    return {}
"""


@pytest.fixture
def hint(monkeypatch):
    """What a student is told when their answer is this expression."""

    def run(expression):
        source, namespace = (
            SOURCE.format(expression),
            {"np": np, "normalize": normalize, "pca": pca},
        )
        monkeypatch.setitem(linecache.cache, "cell", (0, None, source.splitlines(True), "cell"))
        exec(compile(source, "cell", "exec"), namespace)
        arguments = np.ones((6, 5)), np.ones((3, 5)), np.ones((6, 3))
        with pytest.raises(AssertionError) as caught:
            call(namespace["answer"], arguments, {}, [], [])
        return str(caught.value).splitlines()

    return run


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ("V / B @ W", "needs brackets"),
        ("V / (B @ W) @ W.T / W", "Two shapes do not fit"),
        ("W / B.sum(axis=0)", "[:, None]"),
        ("B * (V / (B @ W)) @ W.T", "needs brackets"),
        ("W * V + B @ W", "Two shapes do not fit"),
        ("B.sum(axis=0) * W", "[:, None]"),
        ("B / W.sum(axis=0)", "Two shapes do not fit"),
        ("V + V[:, :-0]", "end at -0"),
        ("np.ones((10, 20)) + V", "Two shapes do not fit"),
        ("np.max(0, V)", "np.maximum"),
        ("np.linalg.norm(V)[:, None]", "no axis"),
        ("np.matmul(W, B)", "matrix product"),
        ("np.matmul(B, W) + W", "Two shapes do not fit"),
        ("list(W @ B for _ in V)", "matrix product"),
    ],
)
def test_an_error_gets_the_advice_that_fits_it(hint, expression, advice):
    lines = hint(expression)
    assert advice in lines[0] and f"in the line: return {expression}" in lines


@pytest.mark.parametrize(("name", "package"), [("normalize", "sklearn"), ("pca", "facelab")])
def test_a_library_call_is_quoted_as_the_student_wrote_it(hint, name, package):
    assert hint(f"{name}(V)") == [
        f"This answer calls {package}, but the question asks you to write it yourself.",
        f"in the line: return {name}(V)",
    ]


@pytest.mark.parametrize("expression", ["product(W, B)", "list(product(W, B) for _ in V)"])
def test_an_error_inside_an_earlier_function_quotes_both_lines(hint, expression):
    lines = hint(expression)
    assert "inside product" in lines[0]
    assert lines[-3:] == [
        "in the line: return B @ W",
        "where B is (3, 5), W is (6, 3)",
        f"reached from the line: return {expression}",
    ]
