import json
import shutil

import pytest

from facelab.course.cli import main
from facelab.course.errors import CourseError
from facelab.course.material import material
from facelab.course.site import lite
from facelab.course.site.launch import Launch
from facelab.course.student.manifest import Manifest

CHAPTER = "book/05_nmf.ipynb"


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Gives what a site with these settings offers, and the top of its one chapter."""
    monkeypatch.setattr("facelab.course.site.launch.student_wheel", lambda _: ("facelab.whl", b""))
    (tmp_path / "book").mkdir()

    def prepare(repository="", url=None, in_browser=()):
        shutil.copyfile(material() / CHAPTER, tmp_path / CHAPTER)
        settings = {"repository": {"url": repository, "branch": "autumn"}}
        settings["browser_chapters"] = in_browser
        (tmp_path / "book/_config.yml").write_text(json.dumps(settings))
        ways = Launch(Manifest(tmp_path, [CHAPTER], [], [], []), tmp_path / "book", url)
        ways.add_links()
        top = json.loads((tmp_path / CHAPTER).read_bytes())["cells"][0]["source"]
        return ways, "".join(top)

    return prepare


def test_no_setting_gives_no_outside_links_and_no_install(launch):
    ways, top = launch()
    assert "https://" not in top and "lite/" not in top and "downloads/05_nmf.ipynb" in top
    assert b"pip" not in ways.notebooks[CHAPTER]


def test_a_listed_chapter_opens_in_the_browser(launch):
    assert f"lite/notebooks/index.html?resume&path={CHAPTER}" in launch(in_browser=["05_nmf"])[1]
    with pytest.raises(CourseError, match="05_mnf"):
        launch(in_browser=["05_mnf"])


@pytest.mark.parametrize("ending", ["", "/", ".git"])
def test_both_links_follow_the_setting(launch, ending):
    top = launch(f"https://github.com/OWNER/NAME{ending}")[1]
    assert f"mybinder.org/v2/gh/OWNER/NAME/autumn?labpath=facelab-course/{CHAPTER}" in top
    assert f"colab.research.google.com/github/OWNER/NAME/blob/autumn/{CHAPTER}" in top


@pytest.mark.parametrize("ending", ["", "/", "/index.html", "/intro.html"])
def test_the_sites_address_goes_into_the_first_code_cell(launch, ending):
    notebook = json.loads(launch(url=f"https://example.org/a{ending}")[0].notebooks[CHAPTER])
    first = next(cell["source"] for cell in notebook["cells"] if cell["cell_type"] == "code")
    assert first.startswith("#") and "'https://example.org/a/downloads/'" in first


def test_another_kind_of_address_is_refused(launch, capsys):
    with pytest.raises(CourseError, match="OWNER/NAME"):
        launch("git@example.org:course")
    with pytest.raises(SystemExit):
        main(["book", "--url", "example.org/course"])
    assert "https://" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("version", "cause"),
    [(None, "no pyodide-lock"), ("0.26.0", "holds Pyodide 0.26.0"), (lite.PYODIDE, "lacks")],
)
def test_a_runtime_that_would_not_work_is_refused_at_once(tmp_path, capsys, version, cause):
    packages = {name: {"depends": [], "file_name": f"{name}.whl"} for name in lite.FROM_PYODIDE}
    if version:
        lock = {"info": {"version": version}, "packages": packages}
        (tmp_path / "pyodide-lock.json").write_text(json.dumps(lock))
    assert main(["book", "--pyodide", str(tmp_path), "--out", str(tmp_path / "site")]) == 1
    assert cause in capsys.readouterr().err


@pytest.mark.slow
def test_by_default_the_runtime_is_pyodides_own_at_the_tested_version(tmp_path):
    lite.build(tmp_path, {}, "facelab.whl", None)
    settings = json.loads((tmp_path / "jupyter-lite.json").read_bytes())["jupyter-config-data"]
    (kernel,) = settings["litePluginSettings"].values()
    assert kernel["pyodideUrl"] == "https://cdn.jsdelivr.net/pyodide/v0.27.7/full/pyodide.js"
    assert not (tmp_path / "static/pyodide").exists()
