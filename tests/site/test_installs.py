"""From the built site alone to running code, in clean environments. These download from PyPI."""

import json
import os
import re
import runpy
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest
import urllib3
from nbclient import NotebookClient
from planting import MASTERS, answers_by_place, load

from facelab.course.processes import running

pytestmark = pytest.mark.slow
CHAPTERS = sorted(path.name for path in Path(__file__).parents[2].glob("book/*.ipynb"))
PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"


def fetch(address):
    # JupyterLab prints its address a moment before it listens there.
    return urllib3.request("GET", address, retries=urllib3.Retry(8, backoff_factor=0.2)).data


def installed(python):
    freeze = subprocess.check_output([python, "-m", "pip", "list", "--format=freeze"], text=True)
    return set(freeze.lower().split())


def run_all(notebook, python, folder, monkeypatch, *options):
    """What a notebook prints in a kernel of this Python. An error fails the test."""
    kernel = {"argv": [str(python), "-m", "ipykernel", "-f", "{connection_file}", *options]}
    (folder / "kernels/clean").mkdir(parents=True)
    (folder / "kernels/clean/kernel.json").write_text(json.dumps(kernel))
    monkeypatch.setenv("JUPYTER_PATH", str(folder))
    resources = {"metadata": {"path": folder}}
    NotebookClient(notebook, kernel_name="clean", resources=resources).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [output.evalue for output in outputs if "evalue" in output] == []
    assert any("data:image/" in str(output.get("data")) for output in outputs)
    printed = "".join(output.get("text", "") for output in outputs)
    assert "Warning" not in printed
    return printed


def test_the_zip_opens_the_course_with_one_command(site, tmp_path, monkeypatch):
    ZipFile(BytesIO(fetch(f"{site}/downloads/facelab-course.zip"))).extractall(tmp_path)
    home = tmp_path / "facelab"
    inside = ZipFile(*home.glob("*.whl")).namelist()
    assert not [name for name in inside if re.search("instructors|solutions", name)]

    command = [sys.executable, "run.py", "start", "--no-browser"]
    with running(command, cwd=home, stderr=subprocess.PIPE, text=True) as server:
        found = (re.search(r"(http://127.0.0.1:\d+)\S*(\?token=\w+)", x) for x in server.stderr)
        address, token = next(filter(None, found)).groups()
        labs = json.loads(fetch(f"{address}/api/contents/labs{token}"))["content"]
    assert len(labs) == len(MASTERS)
    python = home / ".venv" / PYTHON
    assert not re.findall("otter|jupyter.book|sphinx|playwright|lite", " ".join(installed(python)))
    assert not [
        p for p in home.glob("facelab-course/book/*.md") if b"instructors.md" in p.read_bytes()
    ]
    # Windows has Lib where other systems have lib/python3.N. Cached bytecode may be left out.
    paths = (str(path) for path in (home / ".venv").rglob("*") if path.suffix != ".pyc")
    longest = max(len(re.sub(r"lib/python[\d.]+", "Lib", path)) for path in paths) - len(str(home))
    assert longest <= runpy.run_path(str(home / "run.py"))["LONGEST_INSTALLED_PATH"]
    chapter = nbformat.read(home / "facelab-course/book/01_faces.ipynb", as_version=4)
    run_all(chapter, python, tmp_path, monkeypatch)


@pytest.fixture(scope="module")
def colab(site, tmp_path_factory):
    """A Python with Colab's packages, and the list of them."""
    folder = tmp_path_factory.mktemp("colab")
    python = os.environ.get("FACELAB_COLAB_PYTHON", sys.executable)
    subprocess.check_call([python, "-m", "venv", folder])
    pins = Path(__file__).with_name("colab.txt")
    subprocess.check_call([folder / PYTHON, "-m", "pip", "install", "-q", "-r", pins])
    return folder / PYTHON, installed(folder / PYTHON)


@pytest.mark.full
def test_pip_would_replace_nothing_on_colab(colab, site_folder):
    (wheel,) = site_folder.glob("downloads/*.whl")
    command = [colab[0], "-m", "pip", "install", "-q", "--dry-run", "--report=-", wheel]
    wanted = json.loads(subprocess.check_output(command))["install"]
    assert {each["metadata"]["name"] for each in wanted} <= {"facelab"}


@pytest.mark.full
@pytest.mark.parametrize("name", [*CHAPTERS, *MASTERS])
def test_a_download_installs_facelab_on_colab_and_runs(colab, site, name, tmp_path, monkeypatch):
    lab = load(name) if name in MASTERS else None
    text = fetch(f"{site}/downloads/{lab.path.name if lab else name}").decode()
    text, addresses = re.subn(r"https?://[^']*(?=/downloads/')", site, text)
    if not addresses:
        pytest.skip("The site was built without --url")
    notebook = nbformat.reads(text, as_version=4)
    if lab:
        for index, answer in answers_by_place(lab).items():
            notebook.cells[index].source = answer
    python, before = colab
    pretend = "--IPKernelApp.exec_lines=import sys; sys.modules['google.colab'] = sys"
    printed = run_all(notebook, python, tmp_path, monkeypatch, pretend)
    assert (
        not (lab and lab.autograded) or f"worth {lab.possible} of {lab.possible} points" in printed
    )
    assert [each.partition("==")[0] for each in installed(python) ^ before] == ["facelab"]
