"""Any text survives grades.csv, Excel's damage is no edit, and a stale table overwrites nothing."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mock_platforms import columns, read_rows, save_rows, type_into

from facelab.course.gradebook.server import save
from facelab.course.gradebook.spreadsheet import read_table, table_bytes
from facelab.course.gradebook.store import opened

pytestmark = pytest.mark.usefixtures("instant_marker")
COMMENT = "comment_to_student"


@pytest.fixture
def table(grade, handed_in, out):
    grade({"a_1_10_x.ipynb": handed_in()})
    return out / "grades.csv"


@pytest.fixture
def comment(lab, out):
    def read():
        with opened(lab, out) as store:
            (student,) = store.write()
        return student.entry(COMMENT).text

    return read


@given(st.text(st.sampled_from("'=+-@ 1/.,;\"\n\taéα好😀?"), min_size=1) | st.text(min_size=1))
def test_a_cell_reads_back_exactly(tmp_path_factory, text):
    path, text = tmp_path_factory.getbasetemp() / "cell.csv", text.replace("\0", " ")
    path.write_bytes(table_bytes([["row", "text"], ["r1", text]]))
    assert read_table(path, ["row"]).rows == [{"row": "r1", "text": text}]


@pytest.mark.parametrize("text", ["3/4", "1-2", "50%", "Mar 5", "1e5", "(5)", "=A1", "- good"])
def test_text_that_excel_would_convert_is_protected(text):
    assert f'"\'{text}"' in table_bytes([["a"], [text]]).decode()


def test_any_change_to_a_comment_is_taken(table, comment):
    for text in (
        "Use α here",
        "Use β here",
        "Use β here?",
        "Хорошо",
        "Плохо",
        "好",
        "差",
        "  a\n b ",
    ):
        type_into(table, "1", **{COMMENT: text})
        assert comment() == text


@pytest.mark.parametrize("encoding", ["cp1252", "cp1250", "cp1251", "gbk", "mac_roman"])
def test_a_plain_csv_damages_no_comment_that_was_left_alone(table, comment, encoding):
    text = "Très bien, Łukasz: α → 好, хорошо 😀"
    type_into(table, "1", **{COMMENT: text})
    comment()
    save_rows(table, [row | {"essay": "2"} for row in read_rows(table)], encoding)
    assert comment() == text and columns(read_rows(table), "essay") == [("2",)]


def test_letters_typed_into_a_plain_csv_are_not_guessed_at(table, run, capsys):
    save_rows(table, [row | {COMMENT: "Хорошо"} for row in read_rows(table)], "cp1251")
    assert run("grade") == 1 and "CSV UTF-8" in capsys.readouterr().err


@pytest.mark.parametrize(("settling", "final"), [({"essay": "2"}, "2"), ({"accept": "x"}, "1")])
def test_a_stale_table_gives_a_conflict_with_both_values(table, grade, lab, out, settling, final):
    (stale,) = read_rows(table)
    with opened(lab, out) as store:
        (student,) = store.students()
    save(lab, out, student.key, "essay", "essay", "1", "", student.answer("essay"))
    save_rows(table, [stale | {"essay": "2"}])
    (row,) = grade({})
    assert row["essay"] == "1" and 'essay is "1"' in row["to_do"] and '"2"' in row["to_do"]
    type_into(table, "1", **settling)
    assert columns(grade({}), "essay", "to_do") == [(final, "")]


def test_a_second_copy_of_the_table_does_not_undo_the_first(table, grade):
    (row,) = read_rows(table)
    for typed in {"essay": "2"}, {COMMENT: "From the other marker"}:
        save_rows(table, [row | typed])
        rows = grade({})
    assert "conflict: " in rows[0]["to_do"]
    rows = grade({}, "--accept", "conflict")
    assert columns(rows, "essay", COMMENT, "to_do") == [("2", "From the other marker", "")]


def test_an_acceptance_does_not_cover_what_comes_later(grade, out):
    assert "no-notebook" in grade({"a_1_10_scan.pdf": "%PDF"})[0]["to_do"]
    type_into(out / "grades.csv", "1", accept="x")
    assert columns(grade({}), "to_do", "accept") == [("", "yes")]
    (row,) = grade({"a_1_20_lab.ipynb": "cut short"})
    assert "(unreadable)" in row["to_do"] and row["accept"] == ""


def test_an_override_does_not_hide_the_mark_of_a_corrected_answer(grade, handed_in, out):
    grade({"a_1_10_x.ipynb": handed_in(negate="def negate(x): return x")})
    type_into(out / "grades.csv", "1", negate="0.5")
    (row,) = grade({"a_1_20_x.ipynb": handed_in()})
    assert "negate: changed since it was marked, and the grader now gives 2" in row["to_do"]


def test_no_accepts_nothing(grade, out, run, capsys):
    grade({"a_1_10_scan.pdf": "%PDF"})
    type_into(out / "grades.csv", "1", accept="No")
    assert "no-notebook" in grade({})[0]["to_do"]
    type_into(out / "grades.csv", "1", accept="ask her")
    assert run("grade") == 1 and "x, yes, no or blank" in capsys.readouterr().err


def test_ignoring_a_file_does_not_hide_the_senders_later_work(grade, handed_in, out):
    grade({"a_1_10_scan.pdf": "%PDF", "b_2_20_x.ipynb": handed_in()})
    type_into(out / "grades.csv", "1", id="ignore")
    assert columns(grade({}), "id") == [("2",)]
    assert "scan.pdf" in (out / "summary.html").read_text(encoding="utf-8")
    assert columns(grade({"a_1_30_x.ipynb": handed_in()}), "id", "total") == [
        ("1", "6"),
        ("2", "6"),
    ]


@pytest.mark.parametrize("cells", [{"penalty": "1"}, {"total": "3"}, {"note": "Spoke to her"}])
def test_what_is_typed_over_a_result_is_not_dropped(table, run, cells):
    type_into(table, "1", negate="1", **cells)
    typed = table.read_bytes()
    assert run("grade") == 1 and table.read_bytes() == typed
