"""`facelab mark`, in a real browser, and what it shows of an answer."""

import json
from base64 import b64encode
from io import BytesIO

import pytest
from mock_platforms import columns, marking_server, read_rows, type_into
from PIL import Image
from playwright.sync_api import expect

from facelab.course.gradebook.markup import markup

pytestmark = pytest.mark.usefixtures("instant_marker")


def png(width):
    Image.new("L", (width, 2)).save(buffer := BytesIO(), "png")
    return b64encode(buffer.getvalue()).decode()


@pytest.fixture
def with_picture(handed_in):
    def write(how, width):
        if how == "Colab":
            return handed_in(f"See ![image.png](data:image/png;base64,{png(width)})")
        notebook = json.loads(handed_in("See ![a](attachment:a.png)"))
        place = next(n for n, cell in enumerate(notebook["cells"]) if "See !" in cell["source"])
        if how == "Jupyter":
            notebook["cells"][place]["attachments"] = {"a.png": {"image/png": png(width)}}
        else:
            drawn = [{"data": {"image/png": png(width)}}]
            notebook["cells"][place] = {"cell_type": "code", "source": "# See", "outputs": drawn}
        return json.dumps(notebook)

    return write


@pytest.mark.parametrize("how", ["Colab", "Jupyter", "a code cell"])
def test_a_picture_is_shown_and_a_change_to_it_is_flagged(grade, with_picture, out, how):
    grade({"a_1_10_x.ipynb": with_picture(how, 5)})
    page = next(out.glob("feedback/*")).read_text(encoding="utf-8")
    essay = page[page.index("Why?") : page.index("Your figures")]
    assert (
        "See" in essay
        and essay.count(png(5)) == 1
        and f'src="data:image/png;base64,{png(5)}' in essay
    )
    type_into(out / "grades.csv", "1", essay="3")
    assert "essay: changed" in grade({"a_1_20_x.ipynb": with_picture(how, 6)})[0]["to_do"]


def test_simple_html_and_links_are_rendered_and_the_rest_is_shown():
    html = markup("a<br><b>b</b> [c](https://example.org) if x<y and <span>z</span>")
    assert "<br><b>b</b>" in html and '<a href="https://example.org"' in html
    assert "x&lt;y and &lt;span&gt;z" in html


@pytest.fixture
def marking(page, grade, handed_in, with_picture, master, out):
    """The page for the essays of four students."""
    essays = [with_picture("Colab", 5), handed_in("A long answer.\n\n" * 200), handed_in()]
    essays.append(handed_in("The last."))
    grade({f"{name}_{n}_{n}0_x.ipynb": essays[n - 1] for n, name in enumerate("abcd", 1)})
    with marking_server(master, out) as address:
        page.goto(address)
        yield page


def enter(page, mark, comment=""):
    page.keyboard.type(mark, delay=200)
    page.keyboard.press("Tab")
    page.keyboard.type(comment)
    page.keyboard.press("Enter")
    page.evaluate("queue")


@pytest.mark.slow
def test_a_mistyped_mark_sends_nothing_to_the_wrong_student(marking, out):
    assert marking.locator(".writing img").evaluate("i => i.decode().then(() => i.width)") == 5
    enter(marking, "25", "for a")
    expect(marking.get_by_role("alert")).to_contain_text("from 0 to 3, not '25'")
    long_answer = marking.locator("section:focus-within")
    expect(long_answer.get_by_role("heading", name="b (2)")).to_be_in_viewport()
    expect(long_answer.get_by_text("A long answer.").first).to_be_in_viewport()
    enter(marking, "1", "for b")
    assert columns(read_rows(out / "grades.csv"), "essay") == [("",), ("1",), ("",), ("",)]
    assert "for a" in next(out.glob("feedback/a_*")).read_text(encoding="utf-8")
    expect(marking.get_by_role("link", name="essay")).to_contain_text("3 to do")

    marking.get_by_role("button", name="Go there").click()
    enter(marking, "2,5")
    expect(marking.get_by_role("alert")).to_be_empty()
    assert read_rows(out / "grades.csv")[0]["essay"] == "2.5"


@pytest.mark.slow
def test_a_stale_page_shows_both_values_and_overwrites_neither(marking, out):
    for id in "1", "2":
        type_into(out / "grades.csv", id, essay="0.75")
    enter(marking, "0")
    enter(marking, "3")
    expect(marking.get_by_role("alert")).to_contain_text('has "0", but "0.75" has been entered')
    marking.get_by_role("button", name="Use this page's").last.click()
    expect(marking.get_by_role("button", name="Keep the other")).to_have_count(1)
    marking.get_by_role("button", name="Keep the other").click()
    expect(marking.get_by_role("alert")).to_be_empty()
    assert columns(read_rows(out / "grades.csv")[:2], "essay") == [("0.75",), ("3",)]


@pytest.mark.slow
def test_one_key_accepts_a_to_do(marking, grade, out):
    grade({"e_5_50_scan.pdf": "%PDF"})
    marking.get_by_role("link", name="grade").click()
    expect(marking.locator("section:focus-within")).to_contain_text("no-notebook")
    marking.get_by_label("Accept").press("Space")
    expect(marking.locator("section:focus-within output")).to_have_text("Saved")
    assert columns(read_rows(out / "grades.csv")[4:], "grade", "to_do") == [("0", "")]
