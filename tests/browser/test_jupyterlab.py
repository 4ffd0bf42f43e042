"""`facelab start`, and then what a student does in the JupyterLab that it opens."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from types import SimpleNamespace

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

PATIENCE = 180_000  # milliseconds: the longest that a picture may take on a busy machine
CHAPTERS = sorted(path.name for path in Path(__file__).parents[2].glob("book/*.ipynb"))
QUICK = "04_"  # Without --full, nbval alone runs the others.
NOTEBOOK = "jupyterapp.shell.currentWidget"
expect.set_options(timeout=15_000)


@contextmanager
def jupyterlab(home, *options):
    config = {
        "LabApp": {"expose_app_in_browser": True, "news_url": None},
        "ServerApp": {"ip": "127.0.0.1"},
    }
    (home / "jupyter_server_config.json").write_text(json.dumps(config))
    folders = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR"], str(home))
    with subprocess.Popen(
        [sys.executable, "-m", "facelab", "start", str(home / "course"), "--no-browser", *options],
        env=os.environ | folders | {"FACELAB_PROGRESS": "1", "FACELAB_STATIC": "0"},
        stderr=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            found = (re.search(r"(http://127.0.0.1:\d+)\S*token=(\w+)", x) for x in server.stderr)
            address, token = next(filter(None, found)).groups()
            Thread(target=server.stderr.read, daemon=True).start()  # A full pipe would stop it.
            yield SimpleNamespace(address=address, token=token, folder=home / "course")
        finally:
            server.terminate()
            server.wait()


@pytest.fixture(scope="module")
def lab(tmp_path_factory, browser):
    with jupyterlab(tmp_path_factory.mktemp("jupyter")) as lab:
        yield lab


def open_notebook(page, lab, name):
    page.goto(f"{lab.address}/lab/workspaces/{Path(name).stem}/tree/{name}?token={lab.token}")
    wait_for_kernel(page)


def wait_for_kernel(page):
    idle = f"window.{NOTEBOOK.replace('.', '?.')}?.sessionContext?.kernelDisplayStatus === 'idle'"
    page.wait_for_function(idle, timeout=PATIENCE)


def command(page, name):
    page.evaluate(f"jupyterapp.commands.execute('{name}').then(() => null)")


def shut_down_kernel(page):
    page.evaluate(f"{NOTEBOOK}.sessionContext.shutdown()")


def settle(explorer):
    """The setting that the visible picture was drawn for, once it agrees with the sliders."""
    expect(explorer).to_have_attribute("aria-busy", "false", timeout=PATIENCE)
    drawn = explorer.locator("img:not([hidden])").get_attribute("alt")
    for slider in explorer.get_by_role("slider").all():
        label, value = (slider.get_attribute(f"aria-{key}") for key in ("label", "valuetext"))
        assert re.search(re.escape(f"{label}: {value}") + "[,)]", drawn)
    return explorer.get_by_role("status").last.inner_text()


def type_value(box, value):
    box.press_sequentially(str(value))
    box.press("Enter")


@pytest.mark.parametrize(
    "name",
    [c if c.startswith(QUICK) else pytest.param(c, marks=pytest.mark.full) for c in CHAPTERS],
)
def test_a_chapter_survives_a_student(page, lab, name, record_property):
    open_notebook(page, lab, f"book/{name}")
    began = time.perf_counter()
    command(page, "notebook:run-all-cells")
    record_property("seconds", round(time.perf_counter() - began))  # for the benchmarks page
    explorers = page.locator(".facelab-explorer").all()
    for explorer in explorers:
        explorer.scroll_into_view_if_needed()
        for slider in explorer.get_by_role("slider").all():
            for key in "Home", "End":
                slider.press(key)
                assert settle(explorer) == ""
        for box in explorer.get_by_role("spinbutton").all():
            slider = box.locator("xpath=..").get_by_role("slider")
            top = slider.get_attribute("aria-valuetext")
            for value in float(top) + 1, 2.5, -1e6, 1e6:
                type_value(box, value)
                assert re.fullmatch(
                    r"(Not redrawn\. .* must be .*from .* to .*)?", settle(explorer)
                )
            type_value(box, top)
            assert settle(explorer) == "" and slider.get_attribute("aria-valuetext") == top

    command(page, "docmanager:save")
    cells = nbformat.read(lab.folder / "book" / name, as_version=4).cells
    assert all(cell.execution_count for cell in cells if cell.cell_type == "code")
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    assert [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"] == []
    saved = [output.get("data", {}) for output in outputs]
    assert not any("widget-view" in kind for data in saved for kind in data)
    html = "".join(data.get("text/html", "") for data in saved)
    assert html.count("facelab-widget facelab-explorer") == len(explorers)

    shut_down_kernel(page)
    open_notebook(page, lab, f"book/{name}")
    expect(page.locator(".jp-OutputArea img[src^='data:']")).to_have_count(html.count("<img "))
    assert "model not found" not in page.locator(".jp-Notebook").text_content()
    for widget in page.locator(".facelab-widget").all():
        widget.scroll_into_view_if_needed()
        expect(
            widget.locator("input, select, button").locator("visible=true").first
        ).to_be_visible()
    shut_down_kernel(page)


SWATCH = """
import time
from functools import cache
from facelab import plots
from facelab.widgets import Slider, explore

@cache
def colour(red):
    time.sleep(600 * (red == 7))
    return red / 255, 0, blue

def swatch(red):
    figure, ax = plots.panels(height=0.5, width=0.5)
    ax.remove()
    figure.set_facecolor(colour(red))
    return figure

blue = 1
explore(swatch, "A swatch", red=Slider([0, 100, 200], "Red", editable=True))
"""


def test_an_explorer_stays_right_through_rebinding_typing_interrupts_and_a_restart(page, lab):
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = new_notebook(cells=[*map(new_code_cell, [SWATCH, "blue = 0"])], metadata=kernel)
    nbformat.write(notebook, lab.folder / "swatch.ipynb")
    open_notebook(page, lab, "swatch.ipynb")
    command(page, "notebook:run-all-cells")
    explorer = page.locator(".facelab-explorer")
    slider, box = explorer.get_by_role("slider"), explorer.get_by_role("spinbutton")

    def assert_drawn(red):
        assert settle(explorer) == ""
        pixel = explorer.locator("img:not([hidden])").evaluate(
            """async image => {
                await image.decode();
                const pen = new OffscreenCanvas(1, 1).getContext("2d");
                return pen.drawImage(image, 0, 0), [...pen.getImageData(0, 0, 1, 1).data];
            }"""
        )
        assert pixel[:3] == pytest.approx([red, 0, 255], abs=4)

    type_value(box, 250)
    assert_drawn(250)
    for key, red in ("ArrowLeft", 200), ("ArrowDown", 100), ("End", 250):
        slider.press(key)
        assert_drawn(red)
    slider.press("ControlOrMeta+s")
    page.wait_for_function(f"!{NOTEBOOK}.context.model.dirty", timeout=10_000)
    type_value(box, 999)
    assert "RGBA" in settle(explorer) and slider.get_attribute("max") == "3"

    type_value(box, 7)
    expect(explorer).to_contain_text("Working…")
    command(page, "notebook:interrupt-kernel")
    assert "Interrupted" in settle(explorer)
    type_value(box, 50)
    assert_drawn(50)

    type_value(box, 7)
    page.evaluate(f"{NOTEBOOK}.sessionContext.restartKernel()")
    assert "Run this cell" in settle(explorer)
    wait_for_kernel(page)
    command(page, "notebook:run-all-cells")
    slider.press("End")
    assert_drawn(200)

    shut_down_kernel(page)
    type_value(box, 30)
    assert "Run this cell" in settle(explorer)


def test_start_opens_a_lab_and_next_time_returns_to_a_rendered_page(page, tmp_path):
    with jupyterlab(tmp_path, "--lab", "nmf") as lab:
        page.goto(f"{lab.address}/?token={lab.token}")
        wait_for_kernel(page)
        assert page.evaluate(f"{NOTEBOOK}.title.label") == "lab4_nmf.ipynb"
        with page.expect_request(lambda r: r.method == "PUT" and "glossary" in (r.post_data or "")):
            page.evaluate(
                "void jupyterapp.commands.execute('docmanager:open', {path: 'book/glossary.md'})"
            )
        page.wait_for_timeout(1500)
    with jupyterlab(tmp_path) as lab:
        page.goto(f"{lab.address}/?token={lab.token}")
        expect(page.locator(".jp-MarkdownViewer h1")).to_be_visible()
        expect(page.locator(".jp-MarkdownViewer h1")).to_contain_text("Glossary")
        expect(page.get_by_role("tab", name="01_faces")).to_have_count(0)


def test_a_student_checks_a_wrong_answer_and_reads_its_hint(page, lab):
    notebook = nbformat.read(lab.folder / "labs/lab4_nmf.ipynb", as_version=4)
    setup = next(cell for cell in notebook.cells if cell.cell_type == "code")
    notebook.cells = [setup, new_code_cell(""), new_code_cell('grader.check("objective")')]
    nbformat.write(notebook, lab.folder / "labs/attempt.ipynb")

    open_notebook(page, lab, "labs/attempt.ipynb")
    page.locator(".jp-CodeCell").nth(1).locator(".cm-content").fill(
        "import numpy as np\n"
        "compute_objective = lambda V, W, B: np.sum(V * np.log(V / (B @ W)) + V - B @ W)"
    )
    command(page, "notebook:run-all-cells")
    expect(page.locator(".jp-OutputArea").last).to_contain_text("signs of the last two terms")
