"""The files that a real Moodle 4.5 wrote for a made-up class. The lab has 9 points."""

import zipfile

import pytest
from mock_platforms import Moodle, read_rows, type_into, zipped

from facelab.course.cli import main

pytestmark = pytest.mark.usefixtures("instant_marker")
WRONG = "def negate(x):\n    return x"


@pytest.fixture
def moodle(reference_data):
    return reference_data / "moodle"


@pytest.fixture
def files_of(moodle, handed_in):
    """An export's real names, each with a notebook. Rui mends his between the two rounds."""
    listing = (moodle / "zip-entries.txt").read_text(encoding="utf-8")
    exports = {names[0]: names[1:] for part in listing.split("# ") if (names := part.splitlines())}

    def content(export, name):
        if name.endswith(".py"):
            return "# helpers"
        if "lab1" in name:
            return handed_in().replace("lab9", "lab1").replace("def ", "def other_")
        is_wrong = "Team B" in name or ("Rui" in name and export != "main2.zip")
        return handed_in(name[:6], negate=WRONG) if is_wrong else handed_in(name[:6])

    return lambda export: {name: content(export, name) for name in exports[export]}


@pytest.fixture
def finish(run, out):
    """Gives every essay 3, exports, and gives the exported grades and each row's to_do."""

    def finish(*options):
        for row in read_rows(out / "grades.csv"):
            if row["status"] == "ok" and row["essay"] == "" and row["id"]:
                type_into(out / "grades.csv", row["id"], essay="3")
        assert run("export", *options) == 0
        exported = Moodle().import_grades(out / "gradebook.csv")
        to_do = {row["id"]: row["to_do"] for row in read_rows(out / "grades.csv") if row["to_do"]}
        assert exported.keys().isdisjoint(to_do)
        return exported, to_do

    return finish


def causes(to_do):
    return {id: text.partition(":")[0] for id, text in to_do.items()}


FIRST_ROUND = dict.fromkeys(["13", "14", "16", "19", "20", "21", "22"], 100.0)
FIRST_ROUND |= {"12": 80.0, "15": 77.78, "17": 0.0}  # 24 h 50 min late, one wrong answer, nothing


@pytest.mark.parametrize("export", ["main.zip", "main-flat.zip"])
def test_a_first_round(grade, finish, files_of, moodle, export):
    grade(files_of(export), "--penalty", "10", roster=moodle / "worksheet.csv")
    exported, to_do = finish()
    assert exported == FIRST_ROUND and causes(to_do) == {"18": "still-open"}


@pytest.mark.parametrize("is_in_order", [True, False])
@pytest.mark.parametrize("second", ["worksheet-second-round.csv", "worksheet-decimal-comma.csv"])
def test_a_second_round_in_either_order(grade, files_of, moodle, is_in_order, second):
    rounds = [("main.zip", "worksheet.csv"), ("main2.zip", second)]
    for export, worksheet in rounds if is_in_order else rounds[::-1]:
        rows = grade(files_of(export), "--penalty", "10", roster=moodle / worksheet)
    rows = {row["id"]: row for row in rows}
    # Luis's extension came later. 王 sent a wrong file late, and Sam's attempt was only reopened.
    late = {id: rows[id]["late"] for id in ("12", "14", "15", "18", "19")}
    assert late == {"12": "0", "14": "0", "15": "5", "18": "0", "19": "0"}
    assert rows["15"]["total"] == "6" and "still-open: " in rows["14"]["to_do"]
    assert "lab1_eigenfaces.ipynb (wrong lab, 2027-01-03 05:04)" in rows["19"]["note"]


def test_an_export_undoes_no_grade_that_was_changed_in_moodle(grade, finish, files_of, moodle, out):
    second = moodle / "worksheet-second-round.csv"
    grade(files_of("main.zip"), "--penalty", "10", roster=moodle / "worksheet.csv")
    type_into(out / "grades.csv", "21", essay="2.5")
    for id in "13", "16", "19", "20", "22":
        type_into(
            out / "grades.csv", id, grade="8.74"
        )  # It is 97.11 of 100: nearly Moodle's 97.14.
    assert finish()[0]["21"] == 94.44
    grade(files_of("main2.zip"), roster=second)
    exported, to_do = finish("--roster", second)
    assert "The platform has 100.00" in to_do["21"] and "The platform has 60.00" in to_do["17"]
    assert exported.keys() >= {"13", "16", "19", "20", "22"}

    type_into(out / "grades.csv", "17", grade="5.4")
    type_into(out / "grades.csv", "21", accept="x")
    exported, _ = finish("--roster", second)
    assert (exported["17"], exported["21"]) == (60, 94.44)
    # With this time in the row, Moodle itself skips a grade that has changed since the download.
    rows = {row["Identifier"]: row for row in read_rows(out / "gradebook.csv")}
    assert rows["Participant 21"]["Last modified (grade)"] == "Sunday, 3 January 2027, 5:04 AM"


def test_exports_that_nothing_dates_are_not_put_in_order(grade, files_of):
    grade(files_of("main2.zip"))
    to_do = {row["id"]: row["to_do"] for row in grade(files_of("main.zip"))}
    assert [id for id in to_do if "order: " in to_do[id]] == ["15"]


def test_a_wrong_worksheet_is_mended_by_grading_again(grade, files_of, moodle):
    grade(files_of("main.zip"), "--penalty", "10", roster=moodle / "worksheet.csv")
    for worksheet, late, is_ordered in (
        ("worksheet", "0", False),
        ("worksheet-second-round", "5", True),
    ):
        rows = grade(files_of("main2.zip"), roster=moodle / f"{worksheet}.csv")
        (rui,) = (row for row in rows if row["id"] == "15")
        assert rui["late"] == late and ("order: " not in rui["to_do"]) == is_ordered


def test_a_worksheet_that_is_ahead_of_the_files_says_so(grade, files_of, moodle):
    grade(files_of("main.zip"), roster=moodle / "worksheet.csv")
    rows = grade({}, roster=moodle / "worksheet-second-round.csv")
    assert {row["id"] for row in rows if "no-notebook: " in row["to_do"]} == {"15", "18", "19"}


@pytest.mark.parametrize(
    ("worksheet", "team_a", "team_b"),
    [("groups", ["54", "48"], ["55", "52"]), ("groups-ids-collide", ["9", "6"], ["8", "11"])],
)
def test_each_member_gets_the_groups_grade_and_page(
    grade, finish, files_of, moodle, out, worksheet, team_a, team_b
):
    grade(files_of("teams.zip"), roster=moodle / f"worksheet-{worksheet}.csv")
    exported, to_do = finish()
    expected = dict.fromkeys(team_a, 100.0) | dict.fromkeys(team_b, 77.78)
    assert {id: grade for id, grade in exported.items() if grade} == expected
    assert len(exported) == 11 and to_do == {}
    with zipfile.ZipFile(out / "feedback.zip") as archive:
        pages = {Moodle().recipient(name, []): archive.read(name) for name in archive.namelist()}
    assert pages.keys() == expected.keys()
    assert all(b"Team A" in pages[id] and b"Team B" not in pages[id] for id in team_a)

    type_into(out / "grades.csv", team_a[0], essay="2")
    type_into(out / "grades.csv", team_b[0], grade="1")
    grades = {row["id"]: row["grade"] for row in grade({})}
    assert [grades[id] for id in team_a + team_b] == ["8", "8", "1", "7"]


def test_an_anonymous_lab_with_a_draft(grade, finish, files_of, moodle, out, master, capsys):
    worksheet = moodle / "worksheet-anonymous-and-draft.csv"
    grade(files_of("anon.zip"), "--penalty", "10", roster=worksheet)
    exported, to_do = finish()
    assert exported["33"] == 20 and causes(to_do) == {"27": "draft"}
    grade({}, "--accept", "draft")
    assert finish("--roster", worksheet)[0]["27"] == 18

    assert main(["term", str(out.parent), "--solutions", str(master.parent)]) == 0
    assert "lab9 is anonymous" in capsys.readouterr().out
    assert read_rows(out.parent / "term.csv") == []


@pytest.mark.parametrize(
    ("export", "worksheet", "cause"),
    [
        ("scale.zip", "worksheet-scale.csv", "graded on a scale"),
        ("main.zip", "worksheet-partial-german.csv", "must be in English"),
        ("main.zip", "worksheet-anonymous-and-draft.csv", "for another assignment"),
        ("main.zip", "worksheet-groups.csv", "for another assignment"),
        ("teams.zip", "worksheet.csv", "for another assignment"),
    ],
)
def test_a_worksheet_that_will_not_do(run, files_of, moodle, out, capsys, export, worksheet, cause):
    (path := out.with_name(export)).write_bytes(zipped(files_of(export)))
    assert run("grade", path, "--roster", moodle / worksheet) == 1
    assert cause in capsys.readouterr().err and not (out / "grades.csv").exists()


@pytest.mark.parametrize("roster", ["gradebook-export.csv", None])
def test_only_a_worksheet_is_exported_to(grade, run, files_of, moodle, capsys, roster):
    grade(files_of("main.zip"), roster=roster and moodle / roster)
    assert run("export", "--out-of", "100") == 1
    assert "grading worksheet" in capsys.readouterr().err


def test_a_status_that_is_not_understood_holds_its_row(grade, files_of, moodle):
    worksheet = (moodle / "worksheet.csv").read_text(encoding="utf-8-sig")
    rows = grade(files_of("main.zip"), roster=worksheet.replace("1 day late", "1 Tag zu spät"))
    assert [row["id"] for row in rows if "unknown-status: " in row["to_do"]] == ["12"]
