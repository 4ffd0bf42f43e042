"""A student in the built site's JupyterLite, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

PATIENCE = 900_000  # milliseconds: a whole notebook, on a busy machine
PANEL = "jupyterapp.shell.currentWidget"


class Notebook:
    """A page on which a file has opened, and is ready to be typed in."""

    def __init__(self, page):
        self.page = page
        self.bar = page.locator(".facelab-bar")
        self.state = page.locator(".facelab-state")
        expect(self.state).to_have_text(re.compile("Saved|Saving|Not saved"), timeout=120_000)

    @property
    def path(self):
        return self.page.evaluate(f"{PANEL}.context.path")

    @property
    def cells(self):
        return self.page.evaluate(f"{PANEL}.context.model.toJSON().cells")

    @property
    def sources(self):
        return "\n".join(cell["source"] for cell in self.cells)

    @property
    def outputs(self):
        return [output for cell in self.cells for output in cell.get("outputs", [])]

    @property
    def printed(self):
        return "".join("".join(output.get("text", "")) for output in self.outputs)

    def type(self, text, in_place_of="def centre("):
        """Select a code cell by what it holds, and type over it, one key at a time."""
        self.page.locator(".jp-CodeCell .cm-content", has_text=in_place_of).last.click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.type(text)

    def write(self, index, source):
        cell = f"{PANEL}.content.widgets[index].model.sharedModel"
        self.page.evaluate(f"([index, source]) => {cell}.setSource(source)", [index, source])

    def wait_until(self, state):
        expect(self.state).to_have_text(state, timeout=60_000)

    def reload(self):
        self.page.reload()
        return Notebook(self.page)

    def rename(self, name):
        self.page.locator("#jp-title h1").click()
        self.page.locator(".jp-Dialog input").fill(name)
        self.page.get_by_role("button", name="Rename").click()

    def open_copy(self, *paths):
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name="Open a copy").click()
        chooser.value.set_files(paths)

    def run(self, through=None):
        """Run every cell, or those above this index. Gives the times at which cells ended."""
        command = "notebook:run-all-cells" if through is None else "notebook:run-all-above"
        script = f"""async () => {{
            await {PANEL}.sessionContext.ready;
            window.ends = [];
            {PANEL}.sessionContext.statusChanged.connect((_, status) => {{
                if (status === "idle") ends.push(performance.now() / 1000);
            }});
            {PANEL}.content.activeCellIndex = {through or 0};
            await jupyterapp.commands.execute("{command}");
            window.finished = true;
        }}"""
        self.page.evaluate(f"window.finished = false; void ({script})()")
        self.page.wait_for_function("window.finished", timeout=PATIENCE, polling=250)
        return self.page.evaluate("ends")

    def assert_ran_cleanly(self):
        assert [each["evalue"] for each in self.outputs if "evalue" in each] == []
        assert not re.search("Warning|Traceback|could not finish|font cache", self.printed)
        pictures = self.page.locator(".jp-OutputArea-output img")
        widths = pictures.evaluate_all("all => all.map(image => image.naturalWidth)")
        assert widths and min(widths) > 100


class Student:
    """One person's browser, which may reach this computer alone. It notes what went wrong."""

    def __init__(self, browser, site):
        self.site = site
        self.problems, self.dialogs = [], []
        self.browser = browser.new_context(viewport={"width": 1280, "height": 900})
        self.browser.route(lambda url: not url.startswith("http://127.0.0.1:"), self._refuse)
        self.browser.on("weberror", self._note_error)
        self.browser.on("dialog", self._accept)

    def _refuse(self, route):
        self.problems.append(f"outside request to {route.request.url}")
        route.abort()

    def _note_error(self, event):
        if "_pingServiceWorker" not in str(event.error):  # JupyterLite's, under a false clock
            self.problems.append(str(event.error))

    def _accept(self, dialog):
        self.dialogs.append(dialog.type)
        dialog.accept()

    def follow_link(self, page_name, notebook):
        """Open a notebook from a page of the book."""
        book = self.visit(f"{page_name}.html")
        with book.expect_popup() as popup:
            book.locator(f"article a[href$='path={notebook}']").first.click()
        book.close()
        return Notebook(popup.value)

    def resume(self, path):
        """Go straight to where the book's link leads."""
        return Notebook(self.visit(f"lite/notebooks/index.html?resume&path={path}"))

    def open(self, path, app="notebooks"):
        """Open this very file, as the list of files does."""
        return Notebook(self.visit(f"lite/{app}/?path={path}"))

    def visit(self, address):
        page = self.browser.new_page()
        page.goto(f"{self.site}/{address}")
        return page

    @staticmethod
    def look_at(page):
        return Notebook(page)

    def leave(self):
        for page in self.browser.pages:
            expect(page.locator(".jp-Dialog, dialog[open]")).to_have_count(0)
        self.browser.close()
        assert self.problems == [] and self.dialogs == []


@pytest.fixture(scope="session")
def lite_folder(site_folder):
    if not (site_folder / "lite/static/pyodide").is_dir():
        pytest.skip("The site was built without --pyodide")
    return site_folder


@pytest.fixture
def student(browser, site, lite_folder):
    student = Student(browser, site)
    yield student
    student.leave()


@pytest.fixture
def typist(browser, serve, lite_folder):
    """A student who runs no cell, and so need not wait for Python."""
    student = Student(browser, serve(lite_folder, with_python=False))
    yield student
    student.leave()
