import shutil

import nbformat
import pytest

from facelab.course.cli import main
from facelab.course.files import Folder, put
from facelab.course.material import material
from facelab.course.student import start

NMF = "book/05_nmf.ipynb"


def test_a_copy_has_no_asserts_and_no_solution_that_runs(tmp_path):
    assert main(["start", str(tmp_path / "my course"), "--copy-only"]) == 0
    assert {p.name for p in (tmp_path / "my course").iterdir()} == {"book", "labs", ".facelab"}
    assert (tmp_path / "my course/book/credits.md").is_file()
    for path in material().glob("book/*.ipynb"):
        copy = nbformat.read(tmp_path / "my course/book" / path.name, as_version=4)
        nbformat.validate(copy)
        code = "\n".join(cell.source for cell in copy.cells if cell.cell_type == "code")
        folded = [cell.source for cell in copy.cells if cell.source.startswith("<details>")]
        assert "# Checks on" not in code and "# Solution" not in code
        for cell in nbformat.read(path, as_version=4).cells:
            if cell.source.startswith("# Solution"):
                assert any(cell.source.partition("\n")[2].strip() in text for text in folded)


def edit(path, change):
    notebook = nbformat.read(path, as_version=4)
    change(notebook.cells)
    nbformat.write(notebook, path)


def withdraw(course, page):
    contents = course / "book/_toc.yml"
    contents.write_text(contents.read_text().replace(f"      - file: {page}\n", ""))


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A course that can change, as a new release would change it."""
    for part in "book", "labs":
        shutil.copytree(material() / part, tmp_path / "course" / part)
    monkeypatch.setattr(start, "material", lambda: tmp_path / "course")
    return tmp_path / "course"


def test_an_update_reaches_what_was_only_run_and_spares_what_was_edited(course, tmp_path):
    mine, lab = tmp_path / "mine", "labs/lab4_nmf.ipynb"
    start.update_copy(mine)
    edit(mine / NMF, lambda cells: cells[1].update(execution_count=1))
    edit(mine / lab, lambda cells: cells[3].update(source="my answer"))
    (mine / "book/notation.md").write_text("my notes")
    ran, answered = (mine / NMF).read_bytes(), (mine / lab).read_bytes()
    assert start.update_copy(mine) == start.Outcome() and (mine / NMF).read_bytes() == ran

    for name in NMF, lab:
        edit(course / name, lambda cells: cells[0].update(source="# Corrected"))
    labs = Folder(course / "labs")
    labs.set_aside(["lab4_nmf.ipynb"], "unused")  # as if `facelab labs` had written it
    put(labs.changes({"lab4_nmf.ipynb": (course / lab).read_bytes()}))
    for name in "notation", "glossary":
        withdraw(course, name)
    outcome = start.update_copy(mine)
    (corrected,) = mine.glob("labs/lab4_nmf_new_*")
    assert outcome == start.Outcome(
        updated=[NMF], removed=["book/glossary.md"], new_versions={lab: f"labs/{corrected.name}"}
    )
    assert corrected.read_bytes() == (course / lab).read_bytes()
    assert b"# Corrected" in (mine / NMF).read_bytes() and (mine / lab).read_bytes() == answered
    assert (mine / "book/notation.md").read_text() == "my notes"
    corrected.unlink()
    assert start.update_copy(mine) == start.Outcome()


def test_a_notebook_with_outputs_is_kept_whenever_it_is_replaced_or_removed(course, tmp_path):
    mine, withdrawn, kept = tmp_path / "mine", "book/06_sparse_nmf.ipynb", set()

    def run(name, result):
        output = nbformat.v4.new_output("stream", text=result)
        edit(mine / name, lambda cells: cells[1].update(outputs=[output]))
        kept.add((mine / name).read_bytes())

    start.update_copy(mine)
    run(withdrawn, "an hour's fit")
    withdraw(course, "06_sparse_nmf")
    for edition in "first", "second":
        run(NMF, f"the {edition} run")
        edit(course / NMF, lambda cells, title=edition: cells[0].update(source=f"# {title}"))
        assert main(["start", str(mine), "--copy-only"]) == 0
    assert b"# second" in (mine / NMF).read_bytes() and not (mine / withdrawn).exists()
    assert {path.read_bytes() for path in mine.glob("earlier/book/*")} == kept


def test_in_a_copy_with_no_record_nothing_is_replaced(tmp_path):
    theirs = {"book/notation.md": "old", "labs/lab4_nmf.ipynb": '{"cells": [{"source": "mine"}]}'}
    for name, text in theirs.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    outcome = start.update_copy(tmp_path)
    assert outcome.updated == [] and outcome.new_versions.keys() == theirs.keys()
    assert {name: (tmp_path / name).read_text() for name in theirs} == theirs


def test_inside_a_copy_no_second_one_is_made(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["start", "--copy-only"])
    monkeypatch.chdir(tmp_path / "facelab-course/labs")
    assert main(["start", "--copy-only"]) == 0 and len([*tmp_path.rglob("05_nmf.ipynb")]) == 1


def test_the_courses_own_source_is_not_taken_for_a_copy(course, capsys):
    assert main(["start", str(course), "--copy-only"]) == 1
    assert "source" in capsys.readouterr().err


def test_never_overwrites_but_restores_what_is_missing(tmp_path):
    main(["start", str(tmp_path), "--copy-only"])
    edited, deleted = tmp_path / "book/05_nmf.ipynb", tmp_path / "book/06_sparse_nmf.ipynb"
    edited.write_text("my work")
    deleted.unlink()
    main(["start", str(tmp_path), "--copy-only"])
    assert edited.read_text() == "my work" and deleted.exists()


@pytest.mark.parametrize("name", ["5", "05", "nmf", "05_nmf", "05_nmf.ipynb"])
def test_a_chapter_by_number_or_name(name):
    assert start.find_notebook(name) == NMF


@pytest.mark.parametrize("name", ["4", "Lab4", "nmf", "lab4_nmf.ipynb"])
def test_a_lab_by_number_or_name(name):
    assert start.find_notebook(name, "lab") == "labs/lab4_nmf.ipynb"


def test_mistakes_get_a_message_not_a_traceback(tmp_path, capsys):
    assert main(["start", str(tmp_path), "--chapter", "99"]) == 1
    assert "no chapter '99'" in capsys.readouterr().err
    (tmp_path / "file").write_text("mine")
    assert main(["start", str(tmp_path / "file"), "--copy-only"]) == 1
    assert (tmp_path / "file").read_text() == "mine"
