import csv
import json
import signal
import subprocess
import sys
import time
import zipfile
from functools import partial
from io import BytesIO

import psutil
import pytest
from mock_platforms import columns, read_rows, type_into, zipped

from facelab.course.cli import main
from facelab.course.gradebook import uploads
from facelab.course.marking.marker import Marker
from facelab.course.marking.notebook import Refused, read_notebook

WRONG = "def negate(x):\n    return x"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "class").mkdir()
    return tmp_path / "class"


@pytest.fixture
def grade(master, out):
    def run(*paths, options=("--trusted", "--jobs", "1")):
        common = ["--solutions", str(master.parent), "--out", str(out), *options]
        return main(["grade", "lab9", *map(str, paths), *common])

    return run


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["file"]: (row["total"], row["status"]) for row in csv.DictReader(file)}


def save(path, notebook):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), encoding="utf-8")
    return path


@pytest.mark.slow
def test_every_notebook_of_an_export_gets_a_row(bubblewrap, grade, answered, tmp_path, out):
    right = json.dumps(answered())
    files = {
        "Zoe\u0308 M_1/Lab9.ipynb": right,
        "Li Wei_2/Lab9.ipynb": json.dumps(answered(negate=WRONG)),
        "Li Wei_2/.ipynb_checkpoints/Lab9-checkpoint.ipynb": right,
        "__MACOSX/._Lab9.ipynb": "",
        "../outside.ipynb.txt": right,
        "crash.ipynb": json.dumps(answered(negate="def negate(x):\n import os; os.abort()")),
        "cut.ipynb": right[:500],
        "list.ipynb": '{"cells": [3]}',
        "other.ipynb": right.replace("lab9", "lab2").replace("def ", "def other_"),
        "report.pdf": b"%PDF\xff",
        "work.zip": zipped({"lab/mine.ipynb": right, "lab/notes.txt": ""}),
    }
    (tmp_path / "export.zip").write_bytes(zipped(files))
    assert grade(tmp_path / "export.zip", options=["--jobs", "2"]) == 0
    assert rows(out / "grades.csv") == {
        "Zoë M_1/Lab9.ipynb": ("6", "ok"),
        "Li Wei_2/Lab9.ipynb": ("4", "ok"),
        "../outside.ipynb.txt": ("6", "ok"),
        "crash.ipynb": ("4", "crashed"),
        "cut.ipynb": ("0", "unreadable"),
        "list.ipynb": ("0", "unreadable"),
        "other.ipynb": ("0", "wrong lab"),
        "work.zip/lab/mine.ipynb": ("6", "ok"),
    }
    assert len(list(out.glob("feedback/*.html"))) == 8
    assert "report.pdf" in (out / "summary.html").read_text(encoding="utf-8")
    assert "1×</strong> Not 1 itself." in (out / "summary.html").read_text(encoding="utf-8")


def test_files_of_one_name_stay_apart(grade, answered, folder, out):
    first = save(folder / "a" / "lab.ipynb", answered())
    assert grade(first, save(folder / "b" / "lab.ipynb", answered(negate=WRONG))) == 0
    assert rows(out / "grades.csv") == {"lab.ipynb": ("6", "ok"), "lab (2).ipynb": ("4", "ok")}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_notebook_saved_by_colab_or_windows_reads_the_same(lab, answered, cells, encoding):
    notebook = answered()
    notebook["metadata"], notebook["nbformat_minor"] = {"colab": {"provenance": []}}, 0
    for cell in notebook["cells"]:
        cell["metadata"] = {"id": cell.pop("id")}
        cell["source"] = cell["source"].replace("\n", "\r\n").splitlines(keepends=True)
    assert read_notebook("x.ipynb", json.dumps(notebook).encode(encoding), lab).code == cells()


def test_a_cell_of_unknown_type_is_not_passed_over(lab, answered):
    text = json.dumps(answered()).replace('"code"', '"Code"', 1)
    with pytest.raises(Refused, match="type 'Code'"):
        read_notebook("x.ipynb", text.encode(), lab)


def test_students_text_stays_text(grade, answered, folder, out):
    notebook = answered(negate="def negate(x):\n    raise ValueError('<script>1')")
    for cell in notebook["cells"]:
        cell["source"] = cell["source"].replace("_Type your answer", "<script>2 \ud800 é")
    html = '<script>3</script><img src="data:image/webp;base64,AAAA" onerror="x">'
    notebook["cells"][2]["outputs"] = [
        {"data": {"text/html": html, "text/plain": '"><script>4'}},
        {"data": {"image/png": 'BBBB\nBBBB"><script>5'}},
        {"name": "stdout", "text": ["<script>6"]},
    ]
    save(folder / "=1+1;=2 & 'x'.ipynb", notebook)
    assert grade(folder) == 0
    assert "\r\n\"'=1+1;=2 & 'x'\"," in (out / "grades.csv").read_bytes().decode()
    page = next(out.glob("feedback/*.html")).read_text(encoding="utf-8")
    assert "<script" not in page + (out / "summary.html").read_text(encoding="utf-8")
    assert all(f"&lt;script&gt;{number}" in page for number in (1, 2, 4, 6))
    assert 'base64,AAAA"' in page and 'base64,BBBBBBBB"' in page and "onerror" not in page
    assert "Explain." not in page and "The model essay" not in page


def test_an_interrupted_run_resumes_and_changes_are_marked_afresh(
    grade, answered, folder, out, master, monkeypatch
):
    calls, mark = [], Marker.mark

    def counted(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise KeyboardInterrupt
        return mark(*arguments)

    monkeypatch.setattr(Marker, "mark", counted)
    for name in "ab":
        save(folder / f"{name}.ipynb", answered())
    assert grade(folder) == 130
    assert grade(folder) == 0 and len(calls) == 3
    save(folder / "b.ipynb", answered(negate=WRONG))
    assert grade(folder) == 0 and len(calls) == 4
    assert rows(out / "grades.csv") == {"a.ipynb": ("6", "ok"), "b.ipynb": ("4", "ok")}
    master.write_text(master.read_text().replace("points: 2", "points: 1"))
    assert grade(folder) == 0
    assert rows(out / "grades.csv") == {"a.ipynb": ("3", "ok"), "b.ipynb": ("2", "ok")}


def test_a_late_submission_joins_the_class(grade, answered, folder, out):
    grade(save(folder / "a.ipynb", answered()))
    grade(save(folder / "late.ipynb", answered()))
    assert [*rows(out / "grades.csv")] == ["a.ipynb", "late.ipynb"]


def test_a_folder_that_has_moved_adds_no_rows(grade, answered, folder, out):
    grade(save(folder / "a.ipynb", answered()).parent)
    grade(folder.rename(folder.with_name("moved")))
    assert len(read_rows(out / "grades.csv")) == 1


def test_links_and_huge_files_are_not_read(grade, master, folder, out, monkeypatch, symlink):
    monkeypatch.setattr(uploads, "MOST_BYTES", 10**6)
    symlink(folder / "link.ipynb", master)
    (folder / "huge.ipynb").write_bytes(bytes(10**6 + 1))
    assert grade(folder) == 0
    expected = {"huge.ipynb": ("0", "too large"), "link.ipynb": ("0", "unreadable")}
    assert rows(out / "grades.csv") == expected


def test_a_fault_in_the_grader_leaves_the_grade_empty(grade, answered, folder, out, monkeypatch):
    monkeypatch.setattr(Marker, "mark", None)
    assert grade(save(folder / "a.ipynb", answered())) == 1
    assert rows(out / "grades.csv") == {"a.ipynb": ("", "not marked")}


def test_without_bubblewrap_nothing_runs(grade, answered, folder, out, monkeypatch, capsys):
    monkeypatch.setenv("PATH", "")
    assert grade(save(folder / "a.ipynb", answered()), options=[]) == 1
    message = capsys.readouterr().err
    assert all(choice in message for choice in ("Gradescope", "Docker", "--trusted"))
    assert not out.exists()


def test_bad_requests_name_their_cause(grade, folder, master, capsys):
    (folder.parent / "bad.zip").write_text("?")
    for path, cause in [
        (folder, "no files"),
        (folder / "absent", "no file or folder"),
        (folder.parent / "bad.zip", "cannot be opened as a zip"),
    ]:
        assert grade(path) == 1 and cause in capsys.readouterr().err
    assert main(["grade", "lab7", "x", "--solutions", str(master.parent)]) == 1
    assert "The labs are lab9" in capsys.readouterr().err
    master.unlink()
    assert grade(folder) == 1 and "master notebooks" in capsys.readouterr().err


def test_a_second_students_file_of_the_same_name_replaces_nothing(grade, answered, folder, out):
    for name in "ab":
        grade(save(folder / name / "lab9.ipynb", answered()).parent)
    assert len(read_rows(out / "grades.csv")) == len([*out.glob("feedback/*")]) == 2


def test_empty_and_linked_folders_get_rows(grade, answered, folder, out, tmp_path, symlink):
    symlink(folder / "linked", save(tmp_path / "elsewhere" / "a.ipynb", answered()).parent)
    (folder / "empty").mkdir()
    save(folder / "litter" / ".DS_Store", "")
    assert grade(folder) == 0
    empty = ("0", "no files")
    assert rows(out / "grades.csv") == {
        "empty/": empty,
        "linked": ("0", "unreadable"),
        "litter/": empty,
    }


@pytest.mark.parametrize("layout", ["own folder", "own zip", "shared folder", "named"])
def test_files_beside_a_notebook_are_used(grade, answered, folder, out, layout):
    files = {
        "lab.ipynb": json.dumps(answered(negate="from mine import negate")),
        "mine.py": "from signs import MINUS\ndef negate(x): return MINUS * x",
        "signs.py": "MINUS = -1",
    }
    if layout == "own zip":
        (folder / "work.zip").write_bytes(zipped(files | {"../escape.py": ""}))
    else:
        zipfile.ZipFile(BytesIO(zipped(files))).extractall(
            folder / ("a" * (layout == "own folder"))
        )
    if layout == "shared folder":
        save(folder / "other.ipynb", answered())
    assert grade(folder / "lab.ipynb" if layout == "named" else folder) == 0
    assert set(rows(out / "grades.csv").values()) == {("6", "ok")}
    assert any("MINUS * x" in page.read_text("utf-8") for page in out.glob("feedback/*"))


def test_a_changed_helper_file_is_marked_afresh(grade, answered, folder, out):
    save(folder / "a" / "lab.ipynb", answered(negate="from mine import negate"))
    for sign, total in ("-", "6"), ("+", "4"):
        (folder / "a" / "mine.py").write_text(f"def negate(x): return {sign}x")
        assert grade(folder) == 0 and rows(out / "grades.csv") == {"a/lab.ipynb": (total, "ok")}
    type_into(out / "grades.csv", "a/lab", double="1")
    (folder / "a" / "mine.py").write_text("def negate(x): return -x")
    assert grade(folder) == 0 and "double: changed" in read_rows(out / "grades.csv")[0]["to_do"]


def test_a_notebook_cannot_ask_for_other_students_files(grade, answered, folder, out):
    look = (
        "def negate(x):\n    import os\n    raise ValueError(os.listdir())  # b.ipynb c.pdf d/e.py"
    )
    save(folder / "a.ipynb", answered(negate=look))
    for name in "b.ipynb", "d/lab.ipynb":
        save(folder / name, answered())
    for name in "c.pdf", "d/e.py":
        save(folder / name, "")
    assert grade(folder) == 0
    assert "ValueError: [&#39;.ipython&#39;]" in next(out.glob("feedback/a_*")).read_text("utf-8")


def test_a_doubtful_mark_says_why_and_comes_first(grade, answered, folder, out):
    save(folder / "a.ipynb", "damaged")
    notebook = answered(negate="def negate(x): return np.gone(x)")
    notebook["cells"][-1]["outputs"] = [{"text": ["✓ negate: all checks pass.\n"]}]
    save(folder / "z.ipynb", notebook)
    assert grade(folder) == 0 and rows(out / "grades.csv")["z.ipynb"] == ("4", "needs a look")
    for path in out / "grades.csv", out / "summary.html", *out.glob("feedback/z_*"):
        assert "has no attribute" in path.read_text(encoding="utf-8")
    summary = (out / "summary.html").read_text(encoding="utf-8")
    assert max(summary.index(">z<"), summary.index(">a<")) < summary.index("By question")


def test_fewer_questions_raise_no_grade_until_that_is_accepted(grade, answered, folder, out):
    notebook = answered()
    notebook["cells"][2:] = [c for c in notebook["cells"][2:] if "negate" not in c["source"]]
    save(folder / "deleted.ipynb", notebook)
    notebook["cells"][1]["source"] = notebook["cells"][1]["source"].replace("    'negate': ", "#")
    save(folder / "earlier.ipynb", notebook)
    assert grade(folder) == 0
    deleted, earlier = read_rows(out / "grades.csv")
    names = "total", "possible", "out_of", "status", "negate"
    assert [deleted[name] for name in names] == ["4", "6", "9", "ok", "0"]
    assert [earlier[name] for name in names] == ["4", "6", "9", "fewer questions", ""]
    assert "fewer-questions: The notebook lacks negate" in earlier["to_do"]

    type_into(out / "grades.csv", "earlier", negate="0", essay="3")
    assert grade() == 0
    assert columns(read_rows(out / "grades.csv")[1:], "grade", "out_of", "to_do") == [
        ("7", "9", "")
    ]
    type_into(out / "grades.csv", "earlier", negate="")
    assert grade(options=["--trusted", "--accept", "fewer-questions"]) == 0
    assert columns(read_rows(out / "grades.csv")[1:], "grade", "out_of", "to_do") == [
        ("7", "7", "")
    ]


@pytest.mark.slow
@pytest.mark.skipif(not psutil.LINUX, reason="sends signals")
@pytest.mark.parametrize("options", [[], ["--trusted"]], ids=["confined", "trusted"])
@pytest.mark.parametrize("stop", ["SIGINT", "SIGKILL"])
def test_no_process_is_left_behind(bubblewrap, master, answered, folder, out, stop, options):
    spin = (
        "def negate(x):\n import subprocess; subprocess.Popen(['sleep', '99'])\n while True: pass"
    )
    save(folder / "a.ipynb", answered(negate=spin, double="def double(x): return x"))
    command = [sys.executable, "-m", "facelab", "grade", "lab9", folder, "--out", out, *options]
    command += ["--solutions", master.parent, "--timeout", "99"]
    # A shell's background job starts with Ctrl+C ignored.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with psutil.Popen(command, stdout=subprocess.DEVNULL, preexec_fn=heed) as process:
        family = []
        while not any(member.name() == "sleep" for member in family):
            assert process.poll() is None
            time.sleep(0.2)
            family = process.children(recursive=True)
        process.send_signal(getattr(signal, stop))
    left = psutil.wait_procs(family, timeout=5)[1]
    assert all(member.status() == "zombie" for member in left) and not [*out.glob("*.csv")]


def test_other_notebooks_in_a_students_folder_are_helpers_or_scraps(grade, answered, folder, out):
    code = "def negate(x): return x * int(open('sign.txt').read())"
    helper = {
        "cell_type": "code",
        "source": code,
        "metadata": {},
        "outputs": [],
        "execution_count": 1,
    }
    scrap = {"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 0}
    for student in "ab":
        save(folder / student / "lab.ipynb", answered(negate="%run mine.ipynb"))
    save(folder / "a" / "mine.ipynb", scrap | {"cells": [helper]})
    save(folder / "a" / "Untitled.ipynb", scrap)
    save(folder / "a" / "sign.txt", -1)
    assert grade(folder) == 0
    assert rows(out / "grades.csv") == {
        "a/lab.ipynb": ("6", "ok"),
        "b/lab.ipynb": ("4", "needs a look"),
    }
    assert "mine.ipynb" in (out / "summary.html").read_text(encoding="utf-8")
