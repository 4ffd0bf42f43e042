import json
import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image

from facelab.course.cli import main
from facelab.course.files import PARTIAL
from facelab.course.material import material


def test_refuses_a_folder_of_other_files(tmp_path, capsys):
    (tmp_path / "index.html").write_text("my home page")
    assert main(["book", "--out", str(tmp_path)]) == 1
    assert "did not write" in capsys.readouterr().err
    assert (tmp_path / "index.html").read_text() == "my home page"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "builds"),
    [
        (new_code_cell("6 * 7"), True),
        (new_code_cell("1 / 0"), False),
        (new_markdown_cell("[gone](gone.ipynb)"), False),
    ],
    ids=["sound", "exception", "broken link"],
)
def test_only_a_sound_book_is_written(write_book, tmp_path, cell, builds):
    write_book(page=cell)
    assert (main(["book"]) == 0) == builds
    assert (tmp_path / "site/index.html").exists() == builds


@pytest.mark.slow
def test_a_rebuild_drops_withdrawn_pages_and_nothing_else(write_book, tmp_path, capsys):
    site, text = tmp_path / "site", new_markdown_cell("Text")
    site.mkdir()
    (site / f".left-by-a-kill{PARTIAL}").touch()
    write_book(page=text, withdrawn=text)
    assert main(["book"]) == 0 and (site / "withdrawn.html").exists()
    (site / "CNAME").write_text("mine")
    (tmp_path / "book/withdrawn.ipynb").unlink()
    write_book(page=text)
    assert main(["book"]) == 0 and not [*site.rglob("withdrawn*")]
    assert (site / "CNAME").read_text() == "mine"

    assert main(["book", "--only", "page"]) == 1 and "whole book" in capsys.readouterr().err
    (site / "page.html").write_text("edited")
    assert main(["book"]) == 1 and "page.html has been edited" in capsys.readouterr().err
    assert (site / "page.html").read_text() == "edited"


@pytest.mark.slow
def test_a_rebuild_reruns_only_what_changed(write_book, tmp_path):
    log = tmp_path / "log"

    def chapter(letter):
        return new_code_cell(f"print({letter!r}, end='', file=open({str(log)!r}, 'a'), flush=True)")

    for second, data, runs in ("b", "1", "ab"), ("c", "1", "c"), ("c", "2", "ac"):
        log.write_text("")
        (tmp_path / "book/data.csv").write_text(data)
        write_book(page=chapter("a"), second=chapter(second))
        assert main(["book"]) == 0 and log.read_text() == runs


@pytest.mark.slow
def test_figures_are_saved_with_captions_and_an_unreleased_lab_is_no_link(write_book, tmp_path):
    draw = """
from facelab import plots, widgets
plots.diagram("nmf")
plots.show(plots.montage([[[0, 1]]]), "Still")
widgets.animate((plots.montage([[[k, 1]]], scale="photo") for k in (0, 1)), "Moving")"""
    write_book(page=new_code_cell(draw))
    page = nbformat.read(tmp_path / "book/page.ipynb", as_version=4)
    page.cells.append(
        new_markdown_cell("**Figure 1.** Of $x$.\n\nSee [Lab 7](../labs/lab7.ipynb).")
    )
    nbformat.write(page, tmp_path / "book/page.ipynb")
    assert main(["book", "--figures", "slides"]) == 0
    assert "Lab 7 (to come)" in (tmp_path / "site/page.html").read_text(encoding="utf-8")
    files = sorted(path.name for path in tmp_path.glob("slides/page/*"))
    assert files == ["captions.md", "figure_01a.svg", "figure_01b.png", "figure_01c.gif"]
    assert (tmp_path / "slides/page/captions.md").read_text().endswith("**Figure 1.** Of $x$.")
    assert Image.open(tmp_path / "slides/page/figure_01c.gif").n_frames == 2


@pytest.fixture
def write_book(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        "facelab.course.site.lite.build", lambda *_: None
    )  # tests/site/ has its tests
    monkeypatch.setattr("facelab.course.site.launch.student_wheel", lambda _: ("facelab.whl", b""))
    book = shutil.copytree(material() / "book", tmp_path / "book", ignore=lambda _, names: [
        name for name in names if name.endswith((".md", ".ipynb"))
    ])  # fmt: skip
    settings = (book / "_config.yml").read_text(encoding="utf-8")
    (book / "_config.yml").write_text(
        settings.replace("browser_chapters:", "unused:").replace("assets: [", "assets: [data.csv, ")
    )
    (book / "data.csv").write_text("0")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}

    def write(**pages):
        chapters = [{"file": name} for name in pages if name != "page"]
        toc = {"format": "jb-book", "root": "page"} | ({"chapters": chapters} if chapters else {})
        (book / "_toc.yml").write_text(json.dumps(toc))
        for name, cell in pages.items():
            page = new_notebook(cells=[new_markdown_cell("# Page"), cell], metadata=kernel)
            nbformat.write(page, book / f"{name}.ipynb")

    return write
