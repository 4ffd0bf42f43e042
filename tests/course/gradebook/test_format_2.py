"""graded-format-2.zip is a Moodle class as that release left it. Never regenerate it.

It had been exported, and a grade for Ed had been typed in the table, but not yet read.
"""

import zipfile
from functools import partial
from pathlib import Path

import pytest
from mock_platforms import Moodle, columns, read_rows

from facelab.course.gradebook import batch
from facelab.course.gradebook.attempts import marker_fingerprint
from facelab.course.gradebook.store import opened


@pytest.fixture(autouse=True)
def folder(out):
    with zipfile.ZipFile(Path(__file__).with_name("graded-format-2.zip")) as archive:
        archive.extractall(out)


def test_it_opens_whole_with_no_grading(lab, out):
    before = read_rows(out / "grades.csv")
    with opened(lab, out) as store:
        store.write()
    after = read_rows(out / "grades.csv")
    typed = "id", "grade", "extension", "negate", "essay", "comment_to_student", "tutor"
    as_numbers = [tuple(cell.replace(",", ".") for cell in row) for row in columns(before, *typed)]
    assert columns(after, *typed) == sorted(as_numbers)
    assert "Say why." in next(out.glob("feedback/Bo_*")).read_text(encoding="utf-8")
    # That release guessed at these two, and could be wrong.
    causes = [row["to_do"].partition(":")[0] for row in after]
    assert causes == ["", "", "lateness", "fewer-questions", "", "negate"]


def test_under_its_own_rules_only_a_mark_that_needed_a_look_is_made_again(
    grade, instant_marker, monkeypatch
):
    monkeypatch.setattr(batch, "marker_fingerprint", partial(marker_fingerprint, version=1))
    grade({})
    (notebook,) = instant_marker
    assert "from absent import" in "".join(notebook.code)


def test_todays_rules_mark_it_afresh_and_keep_what_was_typed(
    grade, run, out, instant_marker, tmp_path
):
    grade({}, "--accept", "lateness", "--accept", "fewer-questions")
    assert len(instant_marker) > 1

    exported = Moodle().import_grades(out / "gradebook.csv")
    rows = [f"Participant {id},Someone {id},{grade},90" for id, grade in exported.items()]
    (tmp_path / "fresh.csv").write_text(
        "\n".join(["Identifier,Full name,Grade,Maximum Grade", *rows])
    )
    assert run("export", "--roster", tmp_path / "fresh.csv") == 0
    assert Moodle().import_grades(out / "gradebook.csv") == exported | {"15": 40}
