"""Who a file belongs to, which attempt counts, and what becomes of all that is typed."""

import json
import shutil
from pathlib import Path

import pytest
from mock_platforms import Canvas, columns, read_rows, save_rows, type_into, zipped

from facelab.course.cli import main
from facelab.course.gradebook.markup import markup
from facelab.course.gradebook.platforms import read_origin
from facelab.course.gradebook.roster import read_roster

WRONG = "def negate(x):\n    return x"
HERE = Path(__file__).parent


@pytest.mark.parametrize(
    "path",
    [
        "lab4_2026_10_anna.ipynb",
        "class_2026_10_09/anna.ipynb",
        "Lab4_AnnaLee_1234.ipynb",
        "a/b.txt",
    ],
)
def test_a_plain_name_is_no_platforms(path):
    assert read_origin(path) is None


def test_blackboard_by_the_latest_attempt_and_the_deadline(grade, handed_in):
    def attempt(user, name, time, **answers):
        stem = f"Lab_9_{user}_attempt_2026-10-{time}"
        receipt = f"Name: {name} ({user})\r\nAssignment: Lab_9\r\n"
        return {f"{stem}.txt": receipt, f"{stem}_lab9.ipynb": handed_in(**answers)}

    files = attempt("a_lee", "Ann Lee", "11-17-01-00") | attempt("b_lee", "Bo Lee", "10-17-00-40")
    files |= attempt("a_lee", "Ann Lee", "09-08-00-00", negate=WRONG)
    roster = "Last Name\tFirst Name\tUsername\nLee\tAnn\ta_lee\nLee\tBo\tb_lee\nOh\tCy\tcoh\n"
    rows = grade(files, "--due", "2026-10-10 17:00", "--penalty", "20", roster=roster)
    assert columns(rows, "student", "id", "total", "late", "grade", "status") == [
        ("Ann Lee", "a_lee", "6", "2", "2.4", "ok"),
        ("Bo Lee", "b_lee", "6", "0", "6", "ok"),
        ("Cy Oh", "coh", "0", "", "0", "missing"),
    ]


@pytest.mark.parametrize("joint", ["/", " - "])
def test_brightspace_by_date_and_not_by_alphabet(grade, handed_in, joint):
    files = {
        f"31-70 - Zoë Kim-Ito - Oct 10, 2026 905 AM{joint}lab9.ipynb": handed_in(negate=WRONG),
        f"31-70 - Zoë Kim-Ito - Oct 9, 2026 1159 PM{joint}lab9.ipynb": handed_in(),
        "index.html": "<table></table>",
    }
    roster = "OrgDefinedId,Last Name,First Name,End-of-Line Indicator\n#0071,Kim-Ito,Zoe,#\n"
    rows = grade(files, "--due", "2026-10-09", roster=roster)
    assert columns(rows, "id", "total", "late") == [("0071", "4", "1")]


def test_a_helper_in_a_flat_export_reaches_only_its_own_notebook(grade, handed_in):
    borrower = handed_in(negate="from mine import negate")
    files = {"a_1_10_lab9.ipynb": borrower, "a_1_11_mine.py": "def negate(x): return -x"}
    rows = grade(files | {"b_2_12_lab9.ipynb": borrower})
    assert columns(rows, "id", "total") == [("1", "6"), ("2", "4")]


def test_doubt_is_shown_and_settled_by_typing_an_id(grade, handed_in, run, out):
    roster = "Name,ID\nWei Li,1001\nWei Li,1002\nAnn Lee,1003\nAnn Leeson,1004\nBo Oh,1005\n"
    names = "WeiLi", "Lab9_LeeAnn", "Lab9_WeiLi_1002", "BoOh_1004", "scrap"
    rows = grade({f"{name}.ipynb": handed_in(name) for name in names}, roster=roster)
    owners = {row["file"][:-6]: row["id"] for row in rows if row["file"]}
    assert owners == dict.fromkeys(names, "") | {"Lab9_LeeAnn": "1003", "Lab9_WeiLi_1002": "1002"}
    assert (
        "Wei Li (1001) or Wei Li (1002)"
        in next(r for r in rows if r["student"] == "WeiLi")["to_do"]
    )
    assert all("may have sent" in row["to_do"] for row in rows if not row["file"])

    type_into(out / "grades.csv", "scrap", id="ignore")
    type_into(out / "grades.csv", "BoOh", id="1005", essay="2")
    rows = {row["id"]: row for row in grade({})}
    assert (rows["1005"]["grade"], rows["1004"]["to_do"], len(rows)) == ("8", "", 6)
    type_into(out / "grades.csv", "1005", id="77")
    assert run("grade") == 1


def test_two_moodle_accounts_are_never_one_person(grade, handed_in):
    files = {f"Wei Li_{id}_assignsubmission_file/lab9.ipynb": handed_in(id) for id in "12"}
    rows = grade(files, roster="First name,Last name,Email address\nWei,Li,w@x.edu\n")
    assert sorted(row["id"] for row in rows) == ["", "", "w@x.edu"] and all(
        r["to_do"] for r in rows
    )


def test_an_unknown_lateness_is_not_taken_for_none(grade, handed_in):
    (row,) = grade({"A_1_assignsubmission_file/lab9.ipynb": handed_in()}, "--penalty", "5")
    assert "lateness: " in row["to_do"]


@pytest.mark.parametrize(
    ("encoding", "separator"), [("cp1252", ";"), ("utf-8-sig", ","), ("utf-16", "\t")]
)
def test_a_roster_reads_the_same_however_it_was_saved(tmp_path, encoding, separator):
    rows = Canvas().roster([("Zoë Müller", "11", ""), ("Zoë Müller", "12", "")])
    save_rows(tmp_path / "plain.csv", rows, "utf-8", ",")
    save_rows(tmp_path / "resaved.csv", rows, encoding, separator)
    roster = read_roster(tmp_path / "resaved.csv")
    assert roster == read_roster(tmp_path / "plain.csv")
    assert [(p.name, p.id) for p in roster.people] == [("Müller, Zoë", id) for id in ("11", "12")]


def test_typed_cells_survive_and_an_emptied_one_gives_way(grade, handed_in, out):
    grade({"a.ipynb": handed_in(negate=WRONG)})
    type_into(out / "grades.csv", "a.ipynb", negate="1", total="5", essay="2.5", tutor="=Jo")
    for _ in range(2):
        assert columns(grade({}), "total", "grade", "tutor") == [("5", "7.5", "'=Jo")]
    assert "7.5 out of 9" in next(out.glob("feedback/*")).read_text(encoding="utf-8")
    type_into(out / "grades.csv", "a.ipynb", negate="")
    assert columns(grade({}), "grade") == [("6.5",)]
    type_into(out / "grades.csv", "a.ipynb", grade="9")
    (out / "summary.html").write_text("mine")
    assert columns(grade({}), "grade") == [("9",)] and (out / "earlier/summary.html").exists()


def test_the_table_may_be_held_open_all_along(grade, handed_in, run, out, hold_open, capsys):
    table = out / "grades.csv"
    grade({"a_1_10_x.ipynb": handed_in()})
    type_into(table, "1", essay="2")
    as_typed = table.read_bytes()
    with hold_open(table):
        grade({"b_2_20_x.ipynb": handed_in()})
        assert run("export", "--out-of", "9") == 0 and table.read_bytes() == as_typed
    assert "grades.csv is open in another program" in capsys.readouterr().out
    assert read_rows(out / "gradebook.csv")[1]["Lab 9: Arithmetic"] == "8"
    type_into(table, "1", comment_to_student="Typed later")
    rows = columns(grade({}), "id", "essay", "comment_to_student")
    assert rows == [("1", "2", "Typed later"), ("2", "", "")]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"essay": "4"}, "from 0 to 3"),
        ({"essay": "good"}, "'good'"),
        ({"total": "1"}, "worked out"),
        ({"grade": "85"}, "from 0 to 9"),
    ],
)
def test_a_bad_cell_is_named_and_nothing_changes(grade, handed_in, run, out, capsys, cells, cause):
    grade({"a.ipynb": handed_in()})
    type_into(out / "grades.csv", "a.ipynb", **cells)
    typed = (out / "grades.csv").read_bytes()
    assert run("grade") == 1 and cause in capsys.readouterr().err
    assert (out / "grades.csv").read_bytes() == typed


@pytest.mark.parametrize(("negate", "expected"), [("2", "7"), ("1", "8")])
def test_a_folder_graded_by_the_first_release(
    grade, handed_in, run, out, tmp_path, negate, expected
):
    """Its 2 for negate came from a test that has since been mended. A 1 must have been typed."""
    shutil.copytree(HERE / "graded-0.1.0", out)
    type_into(out / "grades.csv", "a.ipynb", negate=negate, tutor="Jo")
    before = {p.relative_to(out): p.read_bytes() for p in out.glob("[!.]*") if p.is_file()}
    (tmp_path / "b.ipynb").write_text(handed_in())
    assert run("grade", tmp_path / "b.ipynb") == 1
    rows = grade({"a.ipynb": handed_in(negate=WRONG)})
    assert columns(rows, "essay", "grade", "tutor", "to_do") == [("3", expected, "Jo", "")]
    assert all((out / "earlier" / name).read_bytes() == data for name, data in before.items())
    assert len([*out.glob("feedback/*")]) == len([*out.glob("earlier/feedback/*")]) == 1


def test_an_old_tables_override_lasts_until_it_is_cancelled(grade, handed_in, out):
    shutil.copytree(HERE / "graded-0.1.0", out)
    # That release wrote a fresh table beside one that had been edited. It cancels nothing.
    shutil.copy(out / "grades.csv", out / "grades-2.csv")
    type_into(out / "grades.csv", "a.ipynb", negate="1")
    files = {"a.ipynb": handed_in()}
    assert columns(grade(files), "negate", "grade") == [("1", "8")]
    type_into(out / "grades.csv", "a.ipynb", negate="")
    for again in {}, files:
        assert columns(grade(again), "negate", "grade") == [("2", "9")]


def test_an_old_tables_total_and_its_rows_for_attachments_are_carried_over(grade, handed_in, out):
    shutil.copytree(HERE / "graded-0.1.0", out)
    (row,) = read_rows(out / "grades.csv")
    pdf = dict.fromkeys(row, "0") | {"file": "report.pdf", "essay": "2"}
    save_rows(out / "grades.csv", [row | {"total": "4", "essay": ""}, pdf])
    (row,) = grade({"a.ipynb": handed_in("See report.pdf"), "report.pdf": "%PDF"})
    assert (row["grade"], row["old_total"]) == ("8", "4") and "old_total" in row["to_do"]
    type_into(out / "grades.csv", "a.ipynb", grade="6", old_total="")
    assert columns(grade({}), "grade", "to_do") == [("6", "")]


def test_handing_in_again_does_not_cut_a_typed_lateness(grade, handed_in, out):
    grade({"a_LATE_1_10_x.ipynb": handed_in()}, "--penalty", "10")
    type_into(out / "grades.csv", "1", late="3", essay="3")
    (row,) = grade({"a_LATE_1_20_x.ipynb": handed_in() + " "})
    assert row["penalty"] == "2.7" and "lateness: " in row["to_do"]


def test_a_blackboard_attempt_needs_no_receipt(grade, handed_in):
    stem = "Lab 9_jd_attempt_2026-10-0{}-08-00-00".format
    grade({f"{stem(1)}.txt": "Name: J D (jd)", f"{stem(1)}_x.ipynb": handed_in(negate=WRONG)})
    assert columns(grade({f"{stem(2)}_x.ipynb": handed_in()}), "id", "total") == [("jd", "6")]


@pytest.mark.parametrize(
    ("file", "id"), [("Lee Chan-Wu", ""), ("Lab 9 Lee Chan", "7"), ("lee_chan_final", "7")]
)
def test_part_of_a_longer_name_is_not_enough(grade, handed_in, file, id):
    rows = grade({f"{file}.ipynb": handed_in()}, roster="Name,ID\nLee Chan,7\n")
    assert [row["id"] for row in rows if row["file"]] == [id]


def test_an_added_student_is_not_passed_over(grade, handed_in, run, out, capsys):
    save_rows(out / "grades.csv", [*grade({"a.ipynb": handed_in()}), {"id": "5", "grade": "9"}])
    assert run("grade") == 1 and "a new row, for 5" in capsys.readouterr().err


def test_a_term_joins_moodles_labs_by_email(master, handed_in, tmp_path):
    shutil.copy(master, master.with_name("lab8_again.ipynb"))
    common = ["--solutions", str(master.parent)]
    for lab, ids in ("lab8", "12"), ("lab9", "21"):
        work = {ids[0]: handed_in(), ids[1]: handed_in(negate=WRONG)}
        files = {f"Wei Li_{id}_assignsubmission_file/x.ipynb": text for id, text in work.items()}
        (export := tmp_path / f"{lab}.zip").write_bytes(zipped(files))
        people = [f"Participant {id},Wei Li,{mail}" for id, mail in zip(ids, "ab", strict=True)]
        (tmp_path / "r.csv").write_text("\n".join(["Identifier,Full name,Email address", *people]))
        options = ["--out", tmp_path / "grades" / lab, "--roster", tmp_path / "r.csv", "--trusted"]
        assert main(["grade", lab, *map(str, [export, *options]), *common]) == 0
    type_into(tmp_path / "grades/lab8/grades.csv", "Li_1_", essay="3")
    assert main(["term", str(tmp_path / "grades"), *common]) == 0
    rows = columns(read_rows(tmp_path / "grades/term.csv"), "email", "lab8", "lab9", "total")
    assert sorted(rows) == [("a", "9", "6", "15"), ("b", "4", "4", "8")]


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x onerror=x()>",
        "![a](http://x.test/a.png) [a](javascript:x()) <http://x.test>",
        r"$\text{<img src=x onerror=x()>}$",
        r"$$\href{javascript:x()}{a} \style{position:fixed}{b}$$",
        r"$\frac{<img src=x>$",
    ],
)
def test_students_markup_can_only_be_read(text):
    assert not any(danger in markup(text) for danger in ("<img", 'href="j', "<mrow href", "style="))


def test_an_answer_keeps_its_display_maths_and_indented_code(grade, handed_in, out):
    notebook = json.loads(
        handed_in("Since\n$$\nx^2\n$$\nExplain.", negate="  negate = lambda x: -x")
    )
    grade({"a.ipynb": json.dumps(notebook)})
    page = next(out.glob("feedback/*")).read_text(encoding="utf-8")
    assert "<msup>" in page and "negate = lambda" in page and "Type your answer" not in page
