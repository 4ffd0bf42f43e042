"""JupyterLite: the site's notebooks, run by a Python that lives in the reader's browser."""

import json
import os
import sys
from collections.abc import Mapping
from importlib.metadata import distribution
from io import BytesIO
from pathlib import Path
from subprocess import PIPE, STDOUT
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from jupyter_core.paths import jupyter_path

from facelab.course.errors import CourseError
from facelab.course.files import fingerprint, put
from facelab.course.processes import running

PYODIDE = "0.27.7"
PYODIDE_URL = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE}/full/pyodide.js"
FROM_PYODIDE = ["ipython", "jedi", "matplotlib", "micropip", "scikit-learn", "sqlite3", "ssl"]
# The site carries these as they are installed here, so each matches its browser extension.
FROM_HERE = "anywidget comm ipywidgets lazy_loader psygnal tqdm typing_extensions"
KERNEL = "@jupyterlite/pyodide-kernel-extension"
EXTENSIONS = ("anywidget", "@jupyter-widgets/jupyterlab-manager", KERNEL)
# Pyodide looks for a wheel from where the kernel's script is.
KERNEL_TO_LITE = "../../../../"
ASSETS = Path(__file__).parent / "jupyterlite"
APPS = ["notebooks", "tree", "edit"]  # its pages: a notebook, the list of files, and a text file
SCRATCH = "scratch.ipynb"


def address(notebook: str) -> str:
    """Where a notebook opens, from the top of the site."""
    return f"lite/notebooks/index.html?resume&path={notebook}"


def check_runtime(folder: Path) -> None:
    """Refuse a local Pyodide that would fail only once a reader had opened a notebook."""
    if not (folder / "pyodide-lock.json").is_file():
        raise CourseError(f"{folder} has no pyodide-lock.json. Unpack Pyodide {PYODIDE} there.")
    version = json.loads((folder / "pyodide-lock.json").read_bytes())["info"]["version"]
    if version != PYODIDE:
        raise CourseError(f"{folder} holds Pyodide {version}, and facelab needs {PYODIDE}.")
    if missing := [name for name in _needed(folder) if not (folder / name).is_file()]:
        raise CourseError(f"{folder} lacks {missing[0]}. Use Pyodide's full distribution.")


def _needed(folder: Path) -> set[str]:
    """The part of Pyodide that facelab loads."""
    packages = json.loads((folder / "pyodide-lock.json").read_bytes())["packages"]
    names = list(FROM_PYODIDE)
    for name in names:
        names += {each.replace("_", "-") for each in packages[name]["depends"]} - {*names}
    core = "pyodide.js pyodide.asm.js pyodide.asm.wasm pyodide-lock.json python_stdlib.zip"
    return {*core.split(), *(packages[name]["file_name"] for name in names)}


def build(out: Path, notebooks: Mapping[str, bytes], wheel: str, runtime: Path | None) -> None:
    """Build into `out`. `wheel` is facelab's address from there, and `runtime` a local Pyodide."""
    wheels = {f"wheels/{name}": data for name, data in map(_repacked, FROM_HERE.split())}
    files = {f"files/{name}": _stamped(name, data) for name, data in notebooks.items()}
    if runtime:
        files |= {f"static/pyodide/{n}": (runtime / n).read_bytes() for n in _needed(runtime)}
    with TemporaryDirectory(prefix="facelab-lite-") as work:
        files |= _settings([wheel, *wheels])
        put([(Path(work, name), data) for name, data in files.items()])
        command = [sys.executable, "-m", "jupyterlite_core", "build", "--output-dir", str(out)]
        options: dict[str, Any] = {"stdout": PIPE, "stderr": STDOUT, "encoding": "utf-8"}
        with running(command, cwd=work, env=os.environ | {"PYTHONUTF8": "1"}, **options) as process:
            log = process.communicate()[0]
            if process.returncode:
                raise CourseError(f"JupyterLite did not build:\n{log[-2000:]}")
    put([(out / name, data) for name, data in wheels.items()])
    _add_scripts(out)


def _add_scripts(out: Path) -> None:
    """Load facelab's scripts, which save the work, on every page."""
    scripts = {path.name: path.read_bytes() for path in sorted((ASSETS / "scripts").iterdir())}
    # A browser caches each script by itself, so it could otherwise mix those of two releases.
    folder = f"facelab-{fingerprint(b''.join(scripts.values()))[:8]}"
    tags = (
        f'<link rel="stylesheet" href="../{folder}/bar.css">'
        f'<script type="module" src="../{folder}/main.js"></script>'
    )
    files = {out / folder / name: data for name, data in scripts.items()}
    for app in APPS:
        page = out / app / "index.html"
        files[page] = page.read_bytes().replace(b"</head>", f"{tags}</head>".encode())
    put(list(files.items()))


def _settings(wheels: list[str]) -> dict[str, bytes]:
    """The kernel loads everything as it starts, so a notebook needs no cell to install facelab."""
    packages = FROM_PYODIDE + [KERNEL_TO_LITE + wheel for wheel in wheels]
    kernel = {"pyodideUrl": PYODIDE_URL, "loadPyodideOptions": {"packages": packages}}
    page = json.loads((ASSETS / "jupyter-lite.json").read_bytes())
    page["jupyter-config-data"]["litePluginSettings"] = {f"{KERNEL}:kernel": kernel}
    build = {
        "apps": APPS,
        "federated_extensions": [*map(_extension, EXTENSIONS)],
        "ignore_sys_prefix": True,
        "no_sourcemaps": True,
        "no_unused_shared_packages": True,
    }
    files = {"jupyter-lite.json": page, "jupyter_lite_config.json": {"LiteBuildConfig": build}}
    return {name: json.dumps(content).encode() for name, content in files.items()}


def _stamped(name: str, data: bytes) -> bytes:
    """By this stamp the page can tell that a student's copy is of an earlier version."""
    notebook = json.loads(data)
    notebook["metadata"].setdefault("facelab", {}).update(path=name, version=fingerprint(data))
    return json.dumps(notebook, indent=1).encode()


def _extension(name: str) -> str:
    """Only these are taken: the environment may have others that do not work in a browser."""
    return next(folder for folder in jupyter_path("labextensions", name) if Path(folder).is_dir())


def _repacked(name: str) -> tuple[str, bytes]:
    """An installed library as a wheel, less what was compiled for this computer."""
    library, buffer = distribution(name), BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED) as archive:
        for file in library.files or []:
            if ".." not in file.parts and file.suffix not in (".pyc", ".so", ".pyd"):
                archive.writestr(file.as_posix(), file.read_binary())
    return f"{name}-{library.version}-py3-none-any.whl", buffer.getvalue()
