import json
import os
import pickle
import shutil
import site
import subprocess
import sys
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

import nbformat
import pytest
from otter.api import grade_submission
from planting import CODED_LABS

from facelab.course.authoring.bundle import bundle
from facelab.course.marking.master import find_masters, lab_name, read_lab

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("bubblewrap")]
MASTERS = find_masters(Path(__file__).parents[3] / "solutions", CODED_LABS)


def run_bundle(lab, upload, tmp_path, programs=None, files=()):
    """Lay out a container's /autograder, run the entry script, and read the results."""
    root = tmp_path / "autograder"
    with ZipFile(BytesIO(bundle(lab))) as archive:
        archive.extractall(root / "source")
    shutil.copy(root / "source" / "run_autograder", root)
    (root / "submission").mkdir()
    (root / "submission" / "Lab_Zoë M_1.ipynb").write_text(upload, encoding="utf-8")
    for name, text in files:
        (root / "submission" / name).write_text(text)
    path = programs or os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    subprocess.run([shutil.which("bash"), root / "run_autograder"], env=os.environ | {"PATH": path})
    return json.loads((root / "results" / "results.json").read_bytes())


@pytest.mark.parametrize(
    "path",
    [MASTERS[0], *(pytest.param(path, marks=pytest.mark.full) for path in MASTERS[1:])],
    ids=lab_name,
)
def test_each_bundle_gives_its_solution_full_marks(path, tmp_path):
    lab = read_lab(path)
    public, *tests = run_bundle(lab, nbformat.writes(lab.solved), tmp_path)["tests"]
    assert public["status"] == "passed"
    scores = [(test["name"], test["score"], test["max_score"]) for test in tests]
    assert scores == [(q.name, q.points, q.points) for q in lab.autograded]


def test_hidden_results_wait_and_the_bundles_own_facelab_is_used(lab, answered, tmp_path):
    where = "def negate(x):\n    import facelab\n    raise ValueError(facelab.__file__)"
    notebook = answered(double="def double(x):\n    return 2", negate=where)
    public, *tests = run_bundle(lab, json.dumps(notebook), tmp_path)["tests"]
    assert "source/files/facelab" in public["output"] and "should be 14" not in public["output"]
    assert [test["score"] for test in tests] == [0, 2, 0] and "should be 14" in tests[0]["output"]
    assert {test["visibility"] for test in tests} == {"after_published"}
    results = pickle.loads((tmp_path / "autograder" / "results" / "results.pkl").read_bytes())
    assert (results.total, results.possible) == (2, 6)


def test_a_damaged_upload_is_told_so(lab, tmp_path):
    results = run_bundle(lab, "{", tmp_path)
    assert "damaged" in results["output"]
    assert [test["score"] for test in results["tests"][1:]] == [0, 0, 0]


def test_otter_run_gives_the_same_marks(lab, answered, tmp_path):
    (tmp_path / "bundle.zip").write_bytes(bundle(lab))
    (tmp_path / "a.ipynb").write_text(json.dumps(answered(negate="def negate(x): return x")))
    results = grade_submission(str(tmp_path / "a.ipynb"), str(tmp_path / "bundle.zip"), quiet=True)
    assert (results.total, results.possible) == (4, 6)


def only(folder, python):
    """A PATH with the entry script's needs, and no bubblewrap."""
    (folder / "bin").mkdir()
    for name in "dirname", "mkdir":
        (folder / "bin" / name).symlink_to(shutil.which(name))
    (folder / "bin" / "python3").write_text(f"#!/bin/sh\n{python}")
    (folder / "bin" / "python3").chmod(0o755)
    return str(folder / "bin")


def test_a_grader_that_is_killed_leaves_a_result_that_says_so(lab, tmp_path):
    results = run_bundle(lab, "", tmp_path, only(tmp_path, "kill -9 $$"))
    assert results["score"] == 0 and "not your mark" in results["output"]


def test_helper_files_are_used_and_doubts_are_told(lab, answered, tmp_path):
    notebook = answered(double="from mine import double", negate="from absent import negate")
    files = [("mine.py", "def double(x): return 2 * x")]
    results = run_bundle(lab, json.dumps(notebook), tmp_path, files=files)
    assert [test["score"] for test in results["tests"][1:]] == [2, 2, 0]
    assert "instructor" in results["output"] and "No module named 'absent'" in results["output"]


def python_for_all(folder):
    """The system's Python with our libraries, since our own may be in root's home."""
    version = "python{}.{}".format(*sys.version_info)
    if not Path("/usr/bin", version).exists():
        pytest.skip(f"needs /usr/bin/{version}")
    subprocess.run([f"/usr/bin/{version}", "-m", "venv", "--without-pip", folder], check=True)
    (folder / "lib" / version / "site-packages/ours.pth").write_text(site.getsitepackages()[0])
    if subprocess.run([folder / "bin/python", "-c", "import psutil"], user=65534).returncode:
        pytest.skip("needs libraries that any user can read")
    return folder / "bin/python"


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="needs root, as in a container")
def test_without_bubblewrap_students_are_nobody_and_the_model_is_not(lab, answered):
    pry = """def quadruple(x):
    import os, psutil
    double(1)  # This starts the model's worker.
    ours = [p for p in psutil.Process().parent().children() if p.uids().real == os.getuid()]
    raise ValueError(os.getuid(), len(ours), os.access({!r}, os.R_OK))"""
    with TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        master = folder / "autograder/source/files/solutions" / lab.path.name
        notebook = answered(double="def double(x): return x", quadruple=pry.format(str(master)))
        programs = only(folder, f'exec {python_for_all(folder / "env")} "$@"')
        results = run_bundle(lab, json.dumps(notebook), folder, programs)
    assert "(65534, 1, False)" in results["tests"][0]["output"]
