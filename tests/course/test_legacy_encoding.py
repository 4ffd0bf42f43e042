"""The commands as Windows runs them: in cp1252, into a pipe, in a path with spaces and accents."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from urllib.request import urlopen

import nbformat
import pytest
from mock_platforms import read_rows, type_into, zipped
from planting import load

pytestmark = pytest.mark.slow
NAME = "Łukasz 王"  # cp1252 has neither Ł nor 王.


@pytest.fixture
def settings(cp1252):
    if not cp1252:
        pytest.skip("localedef cannot make a cp1252 locale here. On Debian, install `locales`.")
    return os.environ | cp1252


@pytest.fixture
def home(tmp_path):
    # Linux takes a name's bytes to be in the locale's encoding, and Windows has no such trouble.
    name = "Zoë's cours d'été"
    folder = tmp_path / (name if os.name == "nt" else os.fsdecode(name.encode("cp1252")))
    folder.mkdir()
    return folder


@pytest.fixture
def python(settings, home):
    def run(*arguments, **more):
        command = [sys.executable, *arguments]
        result = subprocess.run(command, cwd=home, env=settings | more, capture_output=True)
        assert result.returncode == 0, result.stderr.decode("cp1252", errors="replace")
        return result.stdout.decode("cp1252")

    return run


def test_the_encoding_is_really_cp1252(python):
    script = "import locale, sys; print(locale.getencoding(), sys.stdout.encoding)"
    assert python("-c", script).lower().split() == ["cp1252", "cp1252"]


def test_a_lab_from_its_master_to_the_terms_table(python, settings, home):
    lab = load("lab2")
    assert "ℓ" in lab.tests
    (home / "solutions").mkdir()
    shutil.copy(lab.path, home / "solutions")
    (home / "solutions/released.txt").write_text("lab2\n")
    python("-m", "facelab", "labs")
    assert (home / "labs" / lab.path.name).read_bytes() == lab.student_copy

    files = {f"{NAME}_7_assignsubmission_file/lab2.ipynb": nbformat.writes(lab.solved)}
    (home / "export.zip").write_bytes(zipped(files))
    worksheet = (
        "Identifier,Full name,Email address,Status,Grade,Maximum Grade\n"
        f"Participant 7,{NAME},l@example.org,Submitted for grading -  - ,,35.00\n"
    )
    (home / "worksheet.csv").write_text(worksheet, encoding="utf-8")
    python("-m", "facelab", "grade", "lab2", "export.zip", "--roster", "worksheet.csv", "--trusted")
    assert r"\u0141ukasz \u738b" in python("-m", "facelab", "export", "lab2")  # It is left out.

    mark = [sys.executable, "-m", "facelab", "mark", "lab2", "--no-browser"]
    with subprocess.Popen(mark, cwd=home, env=settings, stdout=subprocess.PIPE) as server:
        try:
            address = server.stdout.readline().split()[-1].decode()
            assert NAME in urlopen(address).read().decode()
        finally:
            server.kill()
    typed = {lab.questions[-1].name: "4", "comment_to_student": "Use α"}
    type_into(home / "grades/lab2/grades.csv", "7", **typed)
    python("-m", "facelab", "export", "lab2")
    assert read_rows(home / "grades/lab2/gradebook.csv")[0]["Grade"] == "34"
    with zipfile.ZipFile(home / "grades/lab2/feedback.zip") as archive:
        (page,) = archive.namelist()
        assert page.startswith(NAME) and "Use α" in archive.read(page).decode()
    python("-m", "facelab", "term")
    assert read_rows(home / "grades/term.csv")[0]["student"] == NAME


def test_start_reports_a_new_version_beside_an_edited_file(python, home):
    python("-m", "facelab", "start", "--copy-only")
    record = home / "facelab-course/.facelab/copied.json"
    record.write_text(json.dumps(json.loads(record.read_bytes()) | {"book/notation.md": "older"}))
    (home / "facelab-course/book/notation.md").write_text("My notes")
    printed = python("-m", "facelab", "start", "--copy-only")
    assert "Zoë's cours d'été" in printed and "book/notation_new_" in printed


def test_what_the_library_prints_needs_only_ascii(python):
    script = """
from facelab import data, plots, sparse_coding
from facelab.course.checks import Grader
print(data.load_orl())
movie = sparse_coding.whiten(data.load_video()[:20])
print(sparse_coding.learn_bases(movie, 4, 5, 2, n_steps=1))
plots.table(["\\u03b1"], [[1]])
Grader("lab9", {}, "QUESTIONS = {'a': dict(tests=[], allow=[], forbid=[])}").check("a")
"""
    printed = python("-c", script, PYTHONIOENCODING="ascii")
    assert "112 high by 92 wide" in printed and r"\u03b1" in printed and "checks pass" in printed
