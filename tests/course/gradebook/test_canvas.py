"""What Canvas does not say is not guessed. Names and cells are as its source code writes them."""

import pytest
from mock_platforms import Canvas, read_rows, type_into, zipped

pytestmark = pytest.mark.usefixtures("instant_marker")


def roster(*grades):
    names = ["Lee, Ann", "Oh, Bo", "Ray, Cy"]
    rows = [f'"{names[n]}",{n + 1},A,{grade}' for n, grade in enumerate(grades)]
    return "\n".join([f"Student,ID,Section,{Canvas.ASSIGNMENT}", "Points Possible,,,90", *rows])


def test_days_late_are_asked_for_only_if_there_is_a_penalty(grade, handed_in, out):
    files = {"leeann_LATE_1_10_x.ipynb": handed_in()}
    assert "lateness" not in grade(files)[0]["to_do"]
    assert "lateness: " in grade({}, "--penalty", "10")[0]["to_do"]
    type_into(out / "grades.csv", "1", late="4", essay="3")
    assert [(row["grade"], row["to_do"]) for row in grade({})] == [("5.4", "")]


@pytest.mark.parametrize("theirs", ["75.00", "EX", "N/A"])
def test_what_someone_put_in_the_gradebook_is_left_there(
    grade, run, out, tmp_path, theirs, handed_in
):
    grade({"leeann_1_10_x.ipynb": handed_in()}, roster=roster("", ""))
    type_into(out / "grades.csv", "1", essay="3")
    assert run("export") == 0 and Canvas().import_grades(out / "gradebook.csv") == {"1": 90, "2": 0}
    type_into(out / "grades.csv", "1", essay="2")
    (tmp_path / "fresh.csv").write_text(roster("90.00", theirs))
    assert run("export", "--roster", tmp_path / "fresh.csv") == 0
    assert Canvas().import_grades(out / "gradebook.csv") == {"1": 80}
    assert run("export", "--roster", tmp_path / "roster.csv") == 1  # It is the older one.
    assert f"The platform has {theirs}" in read_rows(out / "grades.csv")[1]["to_do"]


def test_a_groups_other_members_are_not_given_0(grade, handed_in):
    rows = grade({"teamalpha_1_10_x.ipynb": handed_in()}, roster=roster("", ""))
    assert "groups may have handed in" in rows[1]["to_do"]


def test_an_unknown_maximum_stops_the_export(grade, run, handed_in, capsys):
    grade({"leeann_1_10_x.ipynb": handed_in()})
    assert run("export") == 1 and "--out-of" in capsys.readouterr().err


def test_anonymous_files_are_refused(run, handed_in, tmp_path, capsys):
    (tmp_path / "x.zip").write_bytes(zipped({"anon_Ab3dE_10_x.ipynb": handed_in()}))
    assert run("grade", tmp_path / "x.zip") == 1 and "anonymous" in capsys.readouterr().err


def test_of_two_notebooks_in_one_submission_the_best_counts(grade, handed_in):
    files = {"leeann_1_10_mine.ipynb": handed_in(), "leeann_1_11_old.ipynb": handed_in(negate="")}
    assert grade(files)[0]["total"] == "6"


def test_a_damaged_resubmission_is_not_passed_over(grade, handed_in):
    grade({"leeann_1_10_x.ipynb": handed_in()})
    assert "cannot be read" in grade({"leeann_1_20_x.ipynb": handed_in()[:99]})[0]["to_do"]


def test_the_rosters_maximum_cannot_be_overruled(grade, run, handed_in, capsys):
    grade({"leeann_1_10_x.ipynb": handed_in()}, roster=roster(""))
    assert run("export", "--out-of", "10") == 1 and "maximum of 90" in capsys.readouterr().err


def test_days_typed_for_an_earlier_notebook_are_not_dropped_in_silence(grade, handed_in, out):
    grade({"leeann_1_10_x.ipynb": handed_in()}, "--penalty", "10")
    type_into(out / "grades.csv", "1", late="2")
    (row,) = grade({"leeann_1_20_x.ipynb": handed_in("Again.")})
    assert "The 2 that you typed was for an earlier one" in row["to_do"]
