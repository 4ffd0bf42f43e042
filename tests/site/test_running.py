"""Running Python in the browser: a lab from its link to its grade, one's own data, and chapters."""

import csv
import time
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pytest
import yaml
from PIL import Image
from planting import answers_by_place, load
from playwright.sync_api import expect

from facelab.course.cli import main

pytestmark = pytest.mark.slow
CONFIG = yaml.safe_load((Path(__file__).parents[2] / "book/_config.yml").read_bytes())
LAB = "labs/lab2_infomax.ipynb"


def test_from_a_hint_through_a_reload_to_full_marks(student, tmp_path, record_property):
    lab, clicked = load("lab2"), time.perf_counter()
    notebook = student.follow_link("02_infomax", LAB)
    cells = lab.solved.cells
    first = next(i for i, cell in enumerate(cells) if cell.source.startswith("grader.check("))
    notebook.type("centre = lambda X: X - X.mean(axis=0)")
    notebook.run(through=first + 1)
    record_property("seconds", round(time.perf_counter() - clicked))  # for the benchmarks page
    assert "✗ centre: not yet.\n  • " in notebook.printed and "row" in notebook.printed

    notebook.type("def centre(X)", in_place_of="centre = lambda")
    notebook.run()  # It shows the error, and goes on to the closing list.
    assert "SyntaxError" in notebook.printed and f"worth 0 of {lab.possible}" in notebook.printed

    for index, answer in answers_by_place(lab).items():
        notebook.write(index, answer)
    written, printed = notebook.sources, notebook.printed
    notebook.wait_until("Saved")
    notebook = notebook.reload()
    assert (notebook.sources, notebook.printed) == (written, printed)

    with notebook.page.expect_download() as download:
        notebook.page.get_by_role("button", name="Save a copy").click()
    download.value.save_as(handed_in := tmp_path / download.value.suggested_filename)
    command = ["grade", "lab2", str(handed_in), "--out", str(tmp_path / "out")]
    assert main([*command, "--solutions", str(lab.path.parent), "--trusted"]) == 0
    with (tmp_path / "out/grades.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["status"], float(row["total"])) == ("ok", lab.possible)


OWN_FACES = """
from facelab.widgets import Slider, explore
mine = data.load_faces("mine.zip")
print(mine)
for path, options in [("mine.zip", {"detect": True}), (".", {}), (".", {"exclude": "*.zip"})]:
    try:
        data.load_faces(path, **options)
    except (ImportError, ValueError) as error:
        print(error)
explore(lambda n: plots.montage(mine.images[:n], scale="photo"), "Mine", n=Slider([2, 4]))"""


def test_the_scratch_notebook_reads_ones_own_faces_and_has_live_sliders(student, orl, tmp_path):
    pictures = [Image.fromarray((image * 255).astype("uint8")) for image in orl.images[:12]]
    with ZipFile(tmp_path / "mine.zip", "w") as archive:
        for index in 0, 1, 10, 11:
            with archive.open(f"person{orl.labels[index]}/{index}.jpg", "w") as file:
                pictures[index].save(file, "jpeg")
    pictures[0].save(tmp_path / "anna_1.png")
    pictures[10].resize((60, 70)).save(tmp_path / "ben_1.png")
    notebook = student.follow_link("troubleshooting", "scratch.ipynb")
    notebook.open_copy(*tmp_path.iterdir())
    expect(notebook.bar).to_contain_text("Your code can now read")
    notebook.write(2, OWN_FACES)
    notebook.run()
    notebook.assert_ran_cleanly()
    loaded, detecting, with_zip, two_sizes = notebook.printed.splitlines()
    assert "4 images of 2 people" in loaded and "on your computer" in detecting
    assert "mine.zip is a zip" in with_zip
    assert "size=" in two_sizes and "detect" not in two_sizes

    explorer = notebook.page.locator(".facelab-explorer")
    explorer.get_by_role("slider").press("End")
    picture = explorer.locator("img:not([hidden])")
    expect(picture).to_have_attribute("alt", "Mine (n: 4)", timeout=60_000)


@pytest.mark.full
@pytest.mark.parametrize("name", CONFIG["browser_chapters"])
def test_a_chapter_that_is_offered_runs_whole(student, name, record_property):
    notebook = student.follow_link(name, f"book/{name}.ipynb")
    seconds = np.diff(notebook.run()).round()
    record_property("seconds of each cell", seconds.tolist())  # for the benchmarks page
    notebook.assert_ran_cleanly()
    assert all(cell["execution_count"] for cell in notebook.cells if cell["cell_type"] == "code")
