"""Only what is listed leaves the instructor's clone."""

import shutil
import subprocess

import pytest

from facelab.course.cli import main
from facelab.course.errors import CourseError
from facelab.course.material import PACKAGE, material
from facelab.course.student.copy import student_files
from facelab.course.student.manifest import package_files, read_manifest

LAB = "labs/lab4_nmf.ipynb"


@pytest.fixture
def clone(tmp_path):
    for folder in "book", "labs":
        shutil.copytree(material() / folder, tmp_path / folder)
    (tmp_path / "solutions").mkdir()
    (tmp_path / "solutions/released.txt").write_text("lab4\n")
    return tmp_path


def add_to(path, old, new):
    path.write_text(path.read_text(encoding="utf-8").replace(old, old + new), encoding="utf-8")


def test_stray_files_stay_behind(clone):
    before = read_manifest(clone).for_the_site
    for name in "labs/lab4_nmf-Copy1.ipynb", "book/people/anna/1.jpg", "book/_static/exam.pdf":
        (clone / name).parent.mkdir(parents=True, exist_ok=True)
        (clone / name).write_text("private")
    assert read_manifest(clone).for_the_site == before and read_manifest(clone).labs == [LAB]


def test_with_no_list_no_lab_is_released(clone):
    (clone / "solutions/released.txt").unlink()
    assert read_manifest(clone).labs == []


def test_a_lab_that_was_filled_in_where_it_lies_stops_the_build(clone, monkeypatch, capsys):
    (clone / LAB).write_bytes((material() / "solutions/lab4_nmf.ipynb").read_bytes())
    monkeypatch.chdir(clone)
    assert main(["book"]) == 1 and "may hold answers" in capsys.readouterr().err
    assert not (clone / "site").exists()


def test_a_chapter_and_its_data_take_a_line_each(clone):
    shutil.copy(clone / "book/05_nmf.ipynb", clone / "book/13_mine.ipynb")
    (clone / "book/mine.csv").write_text("1,2")
    add_to(clone / "book/_toc.yml", "      - file: 12_autoencoders\n", "      - file: 13_mine\n")
    add_to(clone / "book/_config.yml", "assets: [", "mine.csv, ")
    files = student_files(read_manifest(clone))
    assert files["book/mine.csv"] == b"1,2" and b"Run All" in files["book/13_mine.ipynb"]


def test_students_get_neither_the_instructors_pages_nor_links_to_them(clone):
    manifest = read_manifest(clone)
    files = student_files(manifest)
    assert manifest.instructor_pages
    for page in manifest.instructor_pages:
        link = f"({page.removeprefix('book/')}".encode()
        assert page not in files and not any(link in data for data in files.values())


@pytest.mark.parametrize(
    ("asset", "cause"), [("absent.csv", "no such file"), ("../solutions/*", "outside book/")]
)
def test_a_wrong_asset_is_refused(clone, asset, cause):
    add_to(clone / "book/_config.yml", "assets: [", f"{asset}, ")
    with pytest.raises(CourseError, match=cause):
        read_manifest(clone)


def test_every_file_of_the_package_that_git_has_is_listed():
    if not (shutil.which("git") and (material() / ".git").exists()):
        pytest.skip("This is not a Git clone")
    tracked = subprocess.check_output(["git", "ls-files", "facelab"], cwd=material(), text=True)
    assert set(tracked.splitlines()) - set(package_files(PACKAGE)) == set()
