"""`facelab book`: run the chapters and build the site."""

import os
import shutil
import sys
import time
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from platformdirs import user_cache_path

from facelab.course.errors import CourseError
from facelab.course.files import PARTIAL, Folder, fingerprint, put
from facelab.course.material import PACKAGE, material
from facelab.course.processes import running
from facelab.course.site import launch, lite
from facelab.course.site.figures import figure_files
from facelab.course.student.manifest import read_manifest

MARKER = ".facelab-site"
PREVIEW = ".facelab-preview"  # in a site whose chapters were not all run


def build(
    out: Path,
    only: Sequence[str] = (),
    figures: Path | None = None,
    url: str | None = None,
    pyodide: Path | None = None,
) -> None:
    """Build into `out`, treating warnings as errors. If `only` names chapters, run just those."""
    if pyodide:
        lite.check_runtime(pyodide)
    folder = Folder(out, MARKER)
    files = (path for path in out.rglob("*") if not path.is_dir() and path.suffix != PARTIAL)
    if not folder.written and any(files):
        raise CourseError(
            f"{out} holds files that facelab did not write. Empty it, or change --out."
        )
    if only and folder.written and PREVIEW not in folder.written:
        raise CourseError(
            f"{out} holds a whole book, which --only would spoil. Choose another --out."
        )
    folder.require_free((name, None) for name in folder.written)
    # Someone who has edited a clone means that one, whichever copy is installed.
    source = Path.cwd() if Path("book/_toc.yml").is_file() else material()
    manifest = read_manifest(source)
    manifest.report_left_out()
    with TemporaryDirectory(prefix="facelab-book-") as scratch:
        put([(Path(scratch, name), manifest.read(name)) for name in manifest.for_the_site])
        book = Path(scratch, "book")
        ways = launch.Launch(manifest, book, url)
        ways.add_links()
        if only:
            _run_only(book, only)
        builder = "from jupyter_book.cli.main import main; main()"
        command = [sys.executable, "-c", builder, "build", "-W", "--keep-going", str(book)]
        settings = {"FACELAB_STATIC": "1", "FACELAB_PROGRESS": "0", "PYTHONUTF8": "1"}
        settings["FACELAB_OUTPUTS"] = str(_saved_outputs(book))
        with running(command, env=os.environ | settings) as process:
            if process.wait() != 0:
                raise CourseError(f"The book did not build, as told above. {out} is unchanged.")
        site = book / "_build" / "html"
        # MathJax comes in a dozen alternative bundles of 1 to 2 MB, and the pages load one.
        for bundle in site.glob("_static/mathjax/*.js"):
            if bundle.name != "tex-chtml.js":
                bundle.unlink()
        ways.write(site, pyodide)
        shutil.rmtree(site / "_sources", ignore_errors=True)  # downloads/ has the students' copies
        (site / ".nojekyll").touch()  # or GitHub Pages would hide _static
        if only:
            (site / PREVIEW).touch()
        files = (path for path in site.rglob("*") if path.is_file())
        built = {path.relative_to(site).as_posix(): path.read_bytes() for path in files}
        if figures:
            _export_figures(book / "_build" / "jupyter_execute", figures)
    withdrawn = dict.fromkeys(folder.written)
    put(folder.changes(withdrawn | built))
    print(f"The book is at {out.resolve() / 'index.html'}")


def _export_figures(chapters: Path, out: Path) -> None:
    files = {k: v for path in chapters.glob("*.ipynb") for k, v in figure_files(path).items()}
    folder = Folder(out)
    put(folder.changes(dict.fromkeys(folder.written) | files))
    print(f"The figures and movies are in {out.resolve()}")


def _saved_outputs(book: Path) -> Path:
    """Where chapters' outputs wait between builds. Jupyter Book reruns one whose code has changed.

    A change to anything else that a chapter could use, such as facelab, gives a new folder.
    """
    used = [path for path in PACKAGE.rglob("*") if PACKAGE / "course" not in path.parents]
    used += [path for path in book.rglob("[!_]*") if book / "_static" not in path.parents]
    used = [p for p in used if p.is_file() and p.suffix not in (".pyc", ".md", ".ipynb")]
    state = [fingerprint(path.read_bytes()) for path in used]
    state += {f"{library.name} {library.version}" for library in distributions()}
    folder = user_cache_path("facelab") / "book" / fingerprint(" ".join(sorted(state)).encode())
    folder.mkdir(parents=True, exist_ok=True)
    folder.touch()
    for other in folder.parent.iterdir():
        if other.stat().st_mtime < time.time() - 7 * 24 * 3600:
            shutil.rmtree(other, ignore_errors=True)
    return folder


def _run_only(book: Path, wanted: Sequence[str]) -> None:
    notebooks = {path.stem: path for path in book.glob("*.ipynb")}
    if unknown := set(wanted) - set(notebooks):
        raise CourseError(f"No chapter is called {min(unknown)}. Choose from {sorted(notebooks)}.")
    for name in set(notebooks) - set(wanted):
        notebook = nbformat.read(notebooks[name], as_version=4)
        notebook.metadata["mystnb"] = {"execution_mode": "off"}
        nbformat.write(notebook, notebooks[name])


def serve(site: Path) -> None:
    """Open the site in a browser, served to this computer alone, until interrupted."""
    handler = partial(SimpleHTTPRequestHandler, directory=str(site))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, suppress(KeyboardInterrupt):
        address = f"http://127.0.0.1:{server.server_port}/"
        print(f"Serving it at {address} until you press Ctrl+C.", flush=True)
        webbrowser.open(address)
        server.serve_forever()
