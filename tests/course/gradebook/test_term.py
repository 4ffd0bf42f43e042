"""A lab from the platform's export to its gradebook, with the marking done in a real browser."""

import re
import zipfile
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from mock_platforms import Canvas, Moodle, marking_server, read_rows, save_rows, type_into, zipped
from playwright.sync_api import expect

ON_TIME, LATE = "Submitted for grading -  - ", "Submitted for grading - 3 hours 5 mins late - "
PEOPLE = [
    ("Zoë Müller", "11", ON_TIME),
    ("Wei Li", "12", ON_TIME),
    ("Wei Li", "13", LATE),
    ("Łukasz O'Neil", "14", LATE),
    ("Ana Ruiz", "15", "No submission"),
    ("Sam Absent", "16", "No submission"),
    ("Pat Paper", "17", ON_TIME),
]
WRONG = "def negate(x):\n    return x"
NEARLY = "def negate(x):\n    return -x if x < 1000 else 0"


def enter(page, *entries):
    for mark, comment in entries:
        page.keyboard.type(mark)
        page.keyboard.press("Tab")
        page.keyboard.type(comment)
        page.keyboard.press("Enter")
    page.wait_for_function("() => unsaved.size === 0")
    page.evaluate("queue")


@pytest.mark.slow
@pytest.mark.parametrize("platform", [Canvas(), Moodle()], ids=["Canvas", "Moodle"])
def test_from_export_to_gradebook(platform, page, run, handed_in, master, out, tmp_path):
    sent, table, roster = [], out / "grades.csv", tmp_path / "roster.csv"

    def file(number, upload, name="lab9.ipynb"):
        person, id, status = PEOPLE[number]
        return platform.name(person, id, upload, name, status == LATE)

    def download(name, files):
        sent.extend(files)
        (tmp_path / name).write_bytes(zipped(files | {"__MACOSX/._x": "", ".DS_Store": ""}))
        return tmp_path / name

    def column(name):
        return {row["id"]: row[name] for row in read_rows(table)}

    first = {
        file(0, 501): handed_in("secret11 has $\\frac{a}{b}$ and **weight** <script>x()</script>"),
        file(0, 502, "report.pdf"): b"%PDF",
        platform.text_entry(*PEOPLE[0][:2]): "<p>Sorry</p>",
        file(1, 503): handed_in("secret12 at first", negate=WRONG),
        file(2, 504, "work.zip"): zipped(
            {"c/labs/lab9.ipynb": handed_in("secret13"), "c/book/01.ipynb": '{"cells": []}'}
        ),
        file(3, 505): handed_in("secret14", negate=NEARLY),
        file(6, 506, "scan.pdf"): b"%PDF",
    }
    save_rows(roster, platform.roster(PEOPLE))
    assert run("grade", download("first.zip", first), "--roster", roster, "--penalty", "10") == 0
    statuses = dict.fromkeys(["11", "12", "13", "14"], "ok") | {"17": "not a notebook"}
    assert column("status") == statuses | dict.fromkeys(["15", "16"], "missing")
    if isinstance(platform, Canvas):  # It does not say how late.
        assert "lateness: " in column("to_do")["13"] and column("late")["13"] == ""
    assert run("grade", "--accept", "lateness", "--accept", "no-notebook") == 0
    assert [column("penalty")[id] for id in ("11", "12", "13", "14")] == ["0", "0", "0.9", "0.9"]
    open_in_excel = read_rows(table)

    with marking_server(master, out) as address:
        with pytest.raises(HTTPError, match="404"):
            urlopen(re.sub(r"[^/]+/$", "guess/", address))
        page.goto(address)
        expect(page.locator("aside")).to_contain_text("The model essay.")
        card = page.locator("section[aria-label$='(11)']")
        expect(card.locator(".writing").first.locator("mfrac, strong")).to_have_count(2)
        expect(card).to_contain_text("<script>x()</script>")
        card.scroll_into_view_if_needed()
        assert card.locator("img").evaluate("i => i.decode().then(() => i.naturalWidth)") == 3
        page.reload()
        left = page.locator("section[data-task='to mark']")
        order = [each.get_attribute("aria-label")[-3:-1] for each in left.all()]
        marks = {"11": "3", "12": "1", "13": "2,5", "14": "2"}
        enter(page, *((marks[id], f"Bien, é secret{id}") for id in order))
        page.get_by_role("link", name="double").click()
        card.get_by_label("Mark").focus()
        enter(page, ("1", ""))
        # A comment made on a page that is out of date leaves the newer mark alone.
        type_into(table, "11", double="1.5")
        card.get_by_label("Comment").fill("Copied?")
        enter(page)
    assert [p for p in page.problems if not p.startswith("400 ")] == []
    assert column("grade")["11"] == "8.5" and column("total")["11"] == "5.5"

    # The table that was open in Excel all along is now saved, with an extension typed in.
    for row in open_in_excel:
        row |= {"extension": "2", "comment_to_student": "Get well"} if row["id"] == "13" else {}
    save_rows(table, open_in_excel)
    master.write_text(master.read_text().replace("-271828", "-27").replace("te(271828", "te(27"))
    assert run("export") == 1 and run("grade") == 0 and column("negate")["14"] == "2"

    second = {file(1, 601): handed_in("secret12 again"), file(4, 602): handed_in("secret15")}
    second = {name.replace("_15_602", "_LATE_15_602"): text for name, text in second.items()}
    people = [*PEOPLE[:4], ("Ana Ruiz", "15", LATE), *PEOPLE[5:]]
    save_rows(roster, platform.roster(people, resubmitted=["12", "15"]))
    assert run("grade", download("second.zip", second), "--roster", roster) == 0
    assert run("grade", tmp_path / "first.zip") == run("export") == 0
    assert "changed since" in column("to_do")["12"] and column("essay")["12"] == "1"
    assert platform.import_grades(out / "gradebook.csv").keys().isdisjoint({"12", "15"})

    type_into(table, "15", essay="3", late="3")
    with marking_server(master, out) as address:
        page.goto(address)
        expect(page.locator("section:focus-within")).to_contain_text("secret12 again")
        page.keyboard.press("Enter")
        expect(page.locator("section[aria-label$='(12)'] output")).to_have_text("Saved")
    assert run("export") == 1  # It has been exported before.
    assert run("export", "--roster", roster) == 0 and not any(column("to_do").values())
    grades = {"11": 8.5, "12": 7, "13": 8.5, "14": 7.1, "15": 6.3, "16": 0, "17": 0}
    assert {id: float(grade) for id, grade in column("grade").items()} == grades
    imported = platform.import_grades(out / "gradebook.csv")
    assert imported == pytest.approx({id: 10 * grade for id, grade in grades.items()})

    with zipfile.ZipFile(out / "feedback.zip") as archive:
        pages = {platform.recipient(n, sent): archive.read(n).decode() for n in archive.namelist()}
        assert len(archive.namelist()) == len(pages) == 6
    for id, text in pages.items():
        assert set(re.findall(r"secret(\d+)", text)) == {id} - {"17"}
        assert f"{grades[id]:g} out of 9<" in text and "<script" not in text
    assert all(f"Bien, é secret{id}" in pages[id] for id in marks)
    assert "Copied?" in pages["11"] and "Get well" in pages["13"] and "is 0.9" in pages["14"]
