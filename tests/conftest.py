import os
import shutil
import threading
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from hypothesis import settings

from facelab.data import load_orl

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def orl():
    return load_orl()


@pytest.fixture(scope="session")
def reference_data():
    folder = os.environ.get("FACELAB_REFERENCE_DATA")
    if not folder:
        pytest.skip("FACELAB_REFERENCE_DATA does not name the folder of reference data")
    return Path(folder)


@pytest.fixture
def published(monkeypatch):
    """The HTML that a test puts on the page."""
    pages = []
    monkeypatch.setattr("facelab.plots.display.in_notebook", lambda: True)
    monkeypatch.setattr(
        "IPython.display.display", lambda bundle, raw: pages.append(bundle["text/html"])
    )
    return pages


@pytest.fixture
def hold_open():
    """Holds a file open as Excel does. Windows then refuses to replace it, and others pretend."""

    @contextmanager
    def hold(held):
        def replace_unless_held(path, target):
            if Path(target) == held:
                raise PermissionError(13, "Access is denied")
            return replace(path, target)

        replace = Path.replace
        with held.open("rb"), pytest.MonkeyPatch.context() as patch:
            if os.name != "nt":
                patch.setattr(Path, "replace", replace_unless_held)
            yield

    return hold


@pytest.fixture
def symlink():
    """Makes a symbolic link, or skips the test where users may not, as is usual on Windows."""

    def make(link, target):
        with suppress(OSError):
            link.symlink_to(target)
        if not link.is_symlink():
            pytest.skip("This system makes no symbolic links")

    return make


class LikePages(SimpleHTTPRequestHandler):
    """Serves a site from the sub-folder /course, and nothing from outside that."""

    def translate_path(self, path):
        return super().translate_path(path[7:] if path.startswith("/course/") else "/nowhere")

    def handle(self):
        with suppress(ConnectionError):  # A tab can close while it is loading.
            super().handle()

    def log_message(self, *_):
        pass


class WithoutPython(LikePages):
    """A site whose kernel never finishes starting. That saves ten seconds where no cell is run."""

    def do_GET(self):
        if not self.path.endswith("/pyodide.js"):
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Type", "text/javascript")
        self.end_headers()
        self.wfile.write(b"self.loadPyodide = () => new Promise(() => {});")


@pytest.fixture(scope="session")
def serve():
    with ExitStack() as stack:

        def start(folder, with_python=True):
            handler = partial(LikePages if with_python else WithoutPython, directory=folder)
            server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
            stack.enter_context(server)
            threading.Thread(target=server.serve_forever, daemon=True).start()
            stack.callback(server.shutdown)
            return f"http://127.0.0.1:{server.server_port}/course"

        yield start


@pytest.fixture(scope="session")
def site_folder():
    folder = os.environ.get("FACELAB_SITE")
    if not folder:
        pytest.skip("FACELAB_SITE does not name a book built by `facelab book`")
    return Path(folder)


@pytest.fixture(scope="session")
def site(serve, site_folder):
    return serve(site_folder)


@pytest.fixture(scope="module")
def browser():
    names = "chromium", "chromium-browser", "google-chrome"
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    """A page that may reach this computer alone, and lists what went wrong in `problems`."""
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.problems = []

    def refuse(route):
        page.problems.append(f"outside request to {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith(("http://127.0.0.1:", "http://localhost:")), refuse)
    page.on("response", lambda r: r.status >= 400 and page.problems.append(f"{r.status} {r.url}"))
    page.on("pageerror", lambda e: page.problems.append(str(e)))
    yield page
    page.close()
